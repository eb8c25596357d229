"""One of the user's images, with its labels in the classes of the whole dataset."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench_datasets.custom.masks import mask_values
from bench_datasets.decoding import load_image, resize_mask, resize_objects
from bench_datasets.files import content_hash
from bench_datasets.samples import VOID, Objects, Sample, Size


@dataclass(frozen=True)
class Mask:
    file: Path
    coloured: bool
    classes: dict[int, int]  # for each value in the file

    def load(self, size: Size) -> NDArray[np.uint8]:
        values = mask_values(self.file, self.coloured)
        mask = np.full(values.shape, VOID, np.uint8)
        for value, index in self.classes.items():
            mask[values == value] = index
        return resize_mask(mask, size)


Labelling = Objects | Mask | int  # boxes in the image's pixels, a mask, or the image's class


@dataclass(frozen=True)
class CustomFrame:
    name: str
    group: str
    image: Path
    size: Size
    content: str
    labels: Labelling | None

    @property
    def label(self) -> int:
        """The class of an image from a class folder."""
        assert isinstance(self.labels, int)
        return self.labels

    def image_fingerprint(self) -> str:
        return self.content

    def label_fingerprint(self) -> str:
        match self.labels:
            case Objects(boxes, classes, ignored):
                arrays = boxes.tobytes() + classes.tobytes() + ignored.tobytes()
                return hashlib.sha256(arrays).hexdigest()
            case Mask(file, coloured, classes):
                return f"{content_hash(file)} {coloured} {classes}"
        return str(self.labels)

    def load(self, size: Size) -> Sample:
        image, original = load_image(self.image, size)
        if isinstance(self.labels, Objects):
            return Sample(image, objects=resize_objects(self.labels, original, size))
        if isinstance(self.labels, Mask):
            return Sample(image, mask=self.labels.load(size))
        return Sample(image, image_class=self.labels)
