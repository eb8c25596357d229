"""The one form in which labels reach a translation method: a map of classes."""

import numpy as np
from numpy.typing import NDArray

from bench_datasets.samples import VOID, Objects, Sample


def label_map(sample: Sample) -> NDArray[np.uint8]:
    """The mask where there is one, else filled boxes, else the image's class or void throughout."""
    if sample.mask is not None:
        return sample.mask
    shape = sample.image.shape[:2]
    if sample.objects is None:
        return np.full(shape, VOID if sample.image_class is None else sample.image_class, np.uint8)
    return filled_boxes(sample.objects, shape)


def filled_boxes(objects: Objects, shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """0 is background, an object its class + 1, an ignored region void. Small boxes lie on top."""
    filled = np.zeros(shape, np.uint8)
    starts, ends = objects.boxes[:, :2], objects.boxes[:, 2:]
    # A byte holds no more: further classes share the last value.
    values = np.where(objects.ignored, VOID, np.minimum(objects.classes + 1, VOID - 1))
    # A box fills the pixels whose centres it covers.
    corners = np.ceil(objects.boxes - 0.5).clip(min=0).astype(int)
    for index in np.argsort(-(ends - starts).prod(axis=1), kind="stable"):
        left, top, right, bottom = corners[index]
        filled[top:bottom, left:right] = values[index]
    return filled
