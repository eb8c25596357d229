"""BDD100K (Yu et al., CVPR 2020): day to night, with vehicle boxes."""

import hashlib
import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bench_datasets.bdd100k_labels import CLASSES, FrameLabels, read_labels
from bench_datasets.dataset import DataError, DatasetInfo, Domain, Frame, Split
from bench_datasets.decoding import load_image, resize_objects
from bench_datasets.files import IMAGE_SUFFIXES, content_hash, dataset_folder, files_by_stem, pair
from bench_datasets.samples import Objects, Sample, Size
from bench_datasets.splits import ListedDataset, split_of

_IMAGES = "images/100k"
_LABEL_FORMS = (  # the makers' recommendation first
    "labels/det_20/det_{part}.json",
    "labels/bdd100k_labels_images_{part}.json",
    "labels/100k/{part}",
)
_DOMAINS: dict[str, Domain] = {"daytime": "source", "night": "target"}
_SHARES_OF_ONE_PART: dict[Split, float] = {"train": 0.55, "val": 0.10, "test": 0.35}
_SHARES_OF_OFFICIAL_TRAIN: dict[Split, float] = {"train": 0.95, "val": 0.05}
_OFFICIAL_SIZE = Size(1280, 720)
_OVERHANG = 1.25  # a box that reaches further than this was drawn on a larger image

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Bdd100kFrame:
    name: str
    image: Path
    objects: Objects  # as stored

    @property
    def group(self) -> str:
        return _ride(self.name)

    def image_fingerprint(self) -> str:
        return content_hash(self.image)

    def label_fingerprint(self) -> str:
        arrays = (self.objects.boxes, self.objects.classes, self.objects.ignored)
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()

    def load(self, size: Size) -> Sample:
        image, original = load_image(self.image, size)
        boxes = self.objects.boxes.copy()
        right, bottom = boxes[:, 2:].max(axis=0, initial=0)
        if right > _OVERHANG * original.width or bottom > _OVERHANG * original.height:
            raise DataError(
                f"{self.image}: the image is {original} but its boxes reach x={right:.0f}, "
                f"y={bottom:.0f}; images and labels must be at the same scale"
            )
        # The makers count the last pixel as inside. In a shrunken copy that pixel has shrunk too.
        boxes[:, 2:] += np.divide(original, _OFFICIAL_SIZE)
        objects = resize_objects(replace(self.objects, boxes=boxes), original, size)
        return Sample(image, objects=objects)


class Bdd100k(ListedDataset):
    def __init__(self, root: Path) -> None:
        root = dataset_folder(root, "bdd100k", lambda it: (it / _IMAGES).is_dir(), _IMAGES)
        parts = {part: frames for part in ("train", "val") if (frames := _read_part(root, part))}
        if not parts:
            forms = ", ".join(form.format(part="val") for form in _LABEL_FORMS)
            raise DataError(
                f"{root}: no labelled images; it needs images in {_IMAGES}/val and one of {forms} "
                "(or the same for train)"
            )
        split_of_ride, split_note = _split_rule(parts)
        placed: list[tuple[Domain, Split, Frame]] = []
        for part, frames in parts.items():
            for name, image, labels in frames:
                domain, split = _DOMAINS.get(labels.time_of_day), split_of_ride(_ride(name))
                # Official train frames of a test ride are neither trained nor tested on.
                leaks = len(parts) == 2 and part == "train" and split == "test"
                if domain and not leaks:
                    placed.append((domain, split, Bdd100kFrame(name, image, labels.objects)))
        info = DatasetInfo(
            name="bdd100k",
            title="BDD100K",
            source="day",
            target="night",
            map_kind="boxes",
            map_classes=("background", *CLASSES),
            object_classes=CLASSES,
            split_note=split_note,
            credit="BDD100K was made and labelled by Yu et al., UC Berkeley (CVPR 2020).",
        )
        super().__init__(info, root, placed)


_Part = list[tuple[str, Path, FrameLabels]]


def _ride(name: str) -> str:
    return name.partition("-")[0]


def _read_part(root: Path, part: str) -> _Part:
    """The official train or val set; empty unless both its images and its labels are there."""
    images = files_by_stem([root / _IMAGES / part], IMAGE_SUFFIXES)
    forms = (root / form.format(part=part) for form in _LABEL_FORMS)
    source = next(filter(Path.exists, forms), None)
    if not images:
        return []
    if source is None:
        _log.warning("%s: left out, as there are no labels for it", root / _IMAGES / part)
        return []
    frames = pair(images, read_labels(source), source)
    if not any(labels.time_of_day in _DOMAINS for _, _, labels in frames):
        raise DataError(f'{source}: no frame has an attributes.timeofday of "daytime" or "night"')
    if not any(len(labels.objects.boxes) for _, _, labels in frames):
        raise DataError(f"{source}: no frame has a box2d of a car, truck or bus")
    return frames


def _split_rule(parts: dict[str, _Part]) -> tuple[Callable[[str], Split], str]:
    """Each ride's split, and the sentence that says so in captions."""
    if len(parts) == 1:
        (part,) = parts
        return (
            lambda ride: split_of(ride, _SHARES_OF_ONE_PART),
            f"The official {part} set is split by ride, about 55/10/35 into training, validation "
            "and test.",
        )
    test_rides = {_ride(name) for name, _, _ in parts["val"]}
    return (
        lambda ride: "test" if ride in test_rides else split_of(ride, _SHARES_OF_OFFICIAL_TRAIN),
        "The official val set is the test set; the official train set, less any ride that is in "
        "both, is split by ride, about 95/5 into training and validation.",
    )
