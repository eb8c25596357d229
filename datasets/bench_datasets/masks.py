"""Frames with a mask file, masks of class ids, and boxes from masks of instances."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bench_datasets.dataset import DataError
from bench_datasets.decoding import load_image, load_mask, resize_mask
from bench_datasets.files import content_hash
from bench_datasets.samples import Objects, Sample, Size


@dataclass(frozen=True)
class MaskedFrame:
    name: str
    group: str
    image: Path
    mask: Path
    to_classes: Callable[[Image.Image, Path], NDArray[np.uint8]]

    def image_fingerprint(self) -> str:
        return content_hash(self.image)

    def label_fingerprint(self) -> str:
        return f"{self.to_classes.__name__}:{content_hash(self.mask)}"

    def load(self, size: Size) -> Sample:
        image, original = load_image(self.image, size)
        classes = self.to_classes(load_mask(self.mask, original), self.mask)
        return Sample(image, mask=resize_mask(classes, size))


def stored_ids(mask: Image.Image, path: Path) -> np.ndarray:
    """A palette's indices are the ids. So are the values of a grey picture saved as RGB."""
    ids = np.atleast_3d(np.asarray(mask))
    if mask.mode in ("RGB", "RGBA") and (ids[..., 1:3] != ids[..., :1]).any():
        raise DataError(f"{path}: holds colours, but the masks in this folder must hold class ids")
    return ids[..., 0]


def renumbered(ids: np.ndarray, classes: Mapping[int, int], path: Path) -> NDArray[np.uint8]:
    """`classes` gives the class, or VOID, for each id that the dataset uses."""
    # Its ends catch the ids out of range.
    table = np.array([classes.get(each, -1) for each in range(-1, 257)], np.int16)
    found = table.take(ids.astype(np.int32) + 1, mode="clip")
    if (unknown := ids[found < 0]).size:
        raise DataError(f"{path}: holds the id {unknown[0]}, which is none of this dataset's")
    return found.astype(np.uint8)


def instance_boxes(
    ids: np.ndarray, instances: np.ndarray, classes: Mapping[int, int], ignored: Mapping[int, int]
) -> Objects:
    """A box around all pixels of each pair of class id and instance, even if they lie apart.

    `classes` and `ignored` give the object class for the ids that are wanted. Pixels with the
    instance 0 may be several objects, so their box is ignored too.
    """
    object_class = {**classes, **ignored}
    rows, columns = np.nonzero(np.isin(ids, list(object_class)))
    owners = ids[rows, columns].astype(np.int64) << 16 | instances[rows, columns]
    keys, owner = np.unique(owners, return_inverse=True)
    boxes = np.tile([ids.size, ids.size, 0, 0], (len(keys), 1))
    for axis, positions in enumerate((columns, rows)):
        np.minimum.at(boxes[:, axis], owner, positions)
        np.maximum.at(boxes[:, axis + 2], owner, positions + 1)
    return Objects(
        boxes.astype(np.float32),
        np.array([object_class[each] for each in keys >> 16], np.int64),
        np.isin(keys >> 16, list(ignored)) | (keys & 0xFFFF == 0),
    )
