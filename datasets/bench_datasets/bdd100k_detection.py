"""BDD100K's detection set: the 100K images, with boxes and a time of day."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bench_datasets.bdd100k_labels import DOMAINS, FrameLabels, read_labels, ride_of, vehicles
from bench_datasets.dataset import DataError, Domain, Frame
from bench_datasets.decoding import load_image, resize_objects
from bench_datasets.files import IMAGE_SUFFIXES, content_hash, files_by_stem, pair
from bench_datasets.samples import Objects, Sample, Size

IMAGES = "images/100k"

_LABEL_FORMS = (  # the makers' recommendation first
    "labels/det_20/det_{part}.json",
    "labels/bdd100k_labels_images_{part}.json",
    "labels/100k/{part}",
)
OFFICIAL_SIZE = Size(1280, 720)
_OVERHANG = 1.25  # a box that reaches further than this was drawn on a larger image


@dataclass(frozen=True)
class Bdd100kFrame:
    name: str
    image: Path
    labelled: Objects  # as stored
    all_classes: bool

    @property
    def objects(self) -> Objects:
        return self.labelled if self.all_classes else vehicles(self.labelled)

    @property
    def group(self) -> str:
        return ride_of(self.name)

    def image_fingerprint(self) -> str:
        return content_hash(self.image)

    def label_fingerprint(self) -> str:
        arrays = vars(self.objects).values()
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()

    def load(self, size: Size) -> Sample:
        image, original = load_image(self.image, size)
        objects = self.objects
        boxes = objects.boxes.copy()
        right, bottom = boxes[:, 2:].max(axis=0, initial=0)
        if right > _OVERHANG * original.width or bottom > _OVERHANG * original.height:
            raise DataError(
                f"{self.image}: the image is {original} but its boxes reach x={right:.0f}, "
                f"y={bottom:.0f}; images and labels must be at the same scale"
            )
        # The makers count the last pixel as inside. In a shrunken copy that pixel has shrunk too.
        boxes[:, 2:] += np.divide(original, OFFICIAL_SIZE)
        return Sample(image, objects=resize_objects(replace(objects, boxes=boxes), original, size))


class DetectionSet:
    """The official train or val set. Its labels are empty where the folder holds none."""

    def __init__(self, root: Path, part: str, all_classes: bool) -> None:
        self._root, self._part, self._all_classes = root, part, all_classes
        forms = (root / form.format(part=part) for form in _LABEL_FORMS)
        self._source = next(filter(Path.exists, forms), None)
        self.labels: dict[str, FrameLabels] = read_labels(self._source) if self._source else {}

    @property
    def rides(self) -> set[str]:
        return set(map(ride_of, self.labels))

    def frames(self) -> Iterator[tuple[Domain, Frame]]:
        images = files_by_stem([self._root / IMAGES / self._part], IMAGE_SUFFIXES)
        if not images or self._source is None:
            forms = ", ".join(form.format(part=self._part) for form in _LABEL_FORMS)
            raise DataError(
                f"{self._root}: no labelled images of the official {self._part} set; this split "
                f"needs images in {IMAGES}/{self._part} and one of {forms}"
            )
        frames = pair(images, self.labels, self._source)
        if not any(labels.time_of_day in DOMAINS for _, _, labels in frames):
            raise DataError(
                f'{self._source}: no frame has an attributes.timeofday of "daytime" or "night"'
            )
        if not any(len(vehicles(labels.objects).boxes) for _, _, labels in frames):
            raise DataError(f"{self._source}: no frame has a box2d of a car, truck or bus")
        for name, image, labels in frames:
            if domain := DOMAINS.get(labels.time_of_day):
                yield domain, Bdd100kFrame(name, image, labels.objects, self._all_classes)
