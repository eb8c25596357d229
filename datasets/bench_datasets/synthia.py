"""SYNTHIA-SEQS (Ros et al., CVPR 2016): rendered drives, spring to night, with masks and cars."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from bench_datasets.dataset import DataError, Dataset, DatasetInfo, Domain, Split
from bench_datasets.decoding import load_image, resize_mask, resize_objects
from bench_datasets.files import (
    IMAGE_SUFFIXES,
    content_hash,
    dataset_folder,
    files_by_stem,
    pair,
    read_bytes,
)
from bench_datasets.masks import instance_boxes, renumbered
from bench_datasets.samples import VOID, Sample, Size
from bench_datasets.splits import ListedDataset, Placed

_IDS = {
    "sky": 1,
    "building": 2,
    "road": 3,
    "sidewalk": 4,
    "fence": 5,
    "vegetation": 6,
    "pole": 7,
    "car": 8,
    "traffic sign": 9,
    "pedestrian": 10,
    "bicycle": 11,
    "lane marking": 12,
    "traffic light": 15,
}
_CLASS_OF_ID = dict.fromkeys(range(16), VOID) | {
    stored: index for index, stored in enumerate(_IDS.values())
}
_DOMAINS: dict[str, Domain] = {"SPRING": "source", "NIGHT": "target"}
_FOLDER = re.compile(r"SYNTHIA-SEQS-(\d\d)-(SPRING|NIGHT)", re.IGNORECASE)
_IMAGES, _LABELS = "RGB/Stereo_Left", "GT/LABELS/Stereo_Left"
_CAMERAS = ("Omni_F", "Omni_B", "Omni_L", "Omni_R")
_TASK_SEQUENCE = "01"
# Shares of the drive, as its two recordings differ in length.
_BLOCKS: dict[Split, tuple[float, float]] = {
    "train": (0, 0.5),
    "val": (0.55, 0.65),
    "test": (0.7, 1),
}
_INFO = DatasetInfo(
    name="synthia",
    title="SYNTHIA",
    source="spring",
    target="night",
    map_kind="masks",
    map_classes=tuple(_IDS),
    object_classes=("car",),
    split_note=(
        "Sequence 01 is a single drive, cut in both domains into training, validation and test "
        "blocks in time with gaps between them; translators learn on the other sequences."
    ),
    credit="SYNTHIA was made by Ros et al., Computer Vision Center, Barcelona (CVPR 2016).",
)


@dataclass(frozen=True)
class SynthiaFrame:
    name: str
    group: str
    image: Path
    labels: Path

    def image_fingerprint(self) -> str:
        return content_hash(self.image)

    def label_fingerprint(self) -> str:
        return content_hash(self.labels)

    def load(self, size: Size) -> Sample:
        image, original = load_image(self.image, size)
        ids, instances = _read_labels(self.labels, original)
        cars = instance_boxes(ids, instances, {_IDS["car"]: 0}, {})
        mask = resize_mask(renumbered(ids, _CLASS_OF_ID, self.labels), size)
        return Sample(image, mask, resize_objects(cars, original, size))


class Synthia(ListedDataset):
    def __init__(self, root: Path) -> None:
        wanted = "folders named like SYNTHIA-SEQS-01-SPRING and SYNTHIA-SEQS-01-NIGHT"
        root = dataset_folder(root, "synthia", lambda it: any(_recordings(it)), wanted)
        super().__init__(_INFO, root, _task_frames(root))

    def for_translator(self) -> Dataset:
        placed: list[Placed] = [
            (domain, "train", SynthiaFrame(name, f"SYNTHIA {sequence}", image, labels))
            for sequence, domain, folder in _recordings(self._root)
            if sequence != _TASK_SEQUENCE
            for name, _, image, labels in _files(folder)
        ]
        if {domain for domain, _, _ in placed} != set(_DOMAINS.values()):
            raise DataError(
                f"{self._root}: translators learn on sequences other than {_TASK_SEQUENCE}; "
                "add the SPRING and NIGHT folders of 02, 04, 05 or 06"
            )
        return ListedDataset(_INFO, self._root, placed)


def _recordings(root: Path) -> Iterator[tuple[str, Domain, Path]]:
    for folder in sorted(root.iterdir()) if root.is_dir() else ():
        if (match := _FOLDER.fullmatch(folder.name)) and folder.is_dir():
            yield match[1], _DOMAINS[match[2].upper()], folder


def _task_frames(root: Path) -> Iterator[Placed]:
    for sequence, domain, folder in _recordings(root):
        if sequence != _TASK_SEQUENCE:
            continue
        files = list(_files(folder))
        last = max(number for _, number, _, _ in files)
        for name, number, image, labels in files:
            for split, (start, end) in _BLOCKS.items():
                if start <= number / max(last, 1) <= end:
                    group = f"SYNTHIA {sequence} from {start:.0%}"
                    yield domain, split, SynthiaFrame(name, group, image, labels)


def _files(recording: Path) -> Iterator[tuple[str, int, Path, Path]]:
    """Each frame's name, number, image and labels, for the four views of the left camera."""
    # An archive unpacked into a folder of its own name.
    folder = dataset_folder(recording, recording.name, lambda it: (it / _IMAGES).is_dir(), _IMAGES)

    def by_name(below: str, suffixes: tuple[str, ...]) -> dict[str, Path]:
        return {
            f"{recording.name.upper()}-{camera}-{stem}": path
            for camera in _CAMERAS
            for stem, path in files_by_stem([folder / below / camera], suffixes).items()
        }

    images, masks = by_name(_IMAGES, IMAGE_SUFFIXES), by_name(_LABELS, (".png",))
    for name, image, labels in pair(images, masks, folder):
        if not image.stem.isdecimal():
            raise DataError(f"{image}: its place in the drive is unknown; name it like 000123.png")
        yield name, int(image.stem), image, labels


def _read_labels(path: Path, image_size: Size) -> tuple[np.ndarray, np.ndarray]:
    """Class ids and instances. Pillow reads these 16-bit files as zeros, and reports no error."""
    content = np.frombuffer(read_bytes(path), np.uint8)
    labels = cv2.imdecode(content, cv2.IMREAD_UNCHANGED) if content.size else None
    if labels is None:
        raise DataError(f"{path}: cannot be decoded")
    if labels.ndim < 3 or not labels[..., 2].any():  # OpenCV's order is blue, green, red
        raise DataError(
            f"{path}: holds no classes in a red channel; SYNTHIA's labels are 16-bit RGB, which "
            "most image programs lose on saving"
        )
    if (stored := Size(*labels.shape[1::-1])) != image_size:
        raise DataError(f"{path}: the labels are {stored}, but their image is {image_size}")
    return labels[..., 2], labels[..., 1]
