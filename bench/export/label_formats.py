"""Writes a training set's images and labels in the forms that other programs read."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import yaml
from numpy.typing import NDArray

from bench.export.image_files import save_image
from bench_datasets.image_folders import file_stem
from bench_datasets.image_set import ImageSet
from bench_datasets.samples import Objects, Size

LabelFormat = Literal["yolo", "coco", "masks", "folders", "images"]


class Group(NamedTuple):
    """The images of one subfolder."""

    name: str
    frames: ImageSet
    pixels: NDArray[np.uint8]
    indices: NDArray[np.int64]
    share: float = 1.0  # of the task model's batches


@dataclass(frozen=True)
class TrainingSet:
    groups: Sequence[Group]
    map_classes: Sequence[str] = ()
    object_classes: Sequence[str] = ()
    objects: Callable[[ImageSet, int], Objects] = ImageSet.objects  # those that are taught
    progress: Callable[[int, int], None] = lambda done, count: None

    def __len__(self) -> int:
        return sum(len(group.indices) for group in self.groups)

    @property
    def size(self) -> Size:
        return self.groups[0].frames.size

    def __iter__(self) -> Iterator[tuple[Group, int, str]]:
        """Each image's group, its index there, and its path without an extension."""
        places = ((group, int(index)) for group in self.groups for index in group.indices)
        for done, (group, index) in enumerate(places, 1):
            yield group, index, f"{group.name}/{file_stem(group.frames.names[index])}"
            self.progress(done, len(self))


def write_images(training: TrainingSet, out: Path) -> None:
    for group, index, name in training:
        save_image(group.pixels[index], out / f"{name}.png")


def write_yolo(training: TrainingSet, out: Path) -> None:
    # Ultralytics draws every listed image equally often, so a small group is listed many times.
    weights = {group.name: group.share / len(group.indices) for group in training.groups}
    repeats = {name: round(weight / min(weights.values())) for name, weight in weights.items()}
    listed: Counter[str] = Counter()
    for group, index, name in training:
        save_image(group.pixels[index], out / "images" / f"{name}.png")
        listed[f"./images/{name}.png"] = repeats[group.name]
        objects = training.objects(group.frames, index)
        low, high = (objects.boxes.reshape(-1, 2, 2) / training.size).transpose(1, 0, 2)
        rows = zip(objects.classes, np.hstack([(low + high) / 2, high - low]), strict=True)
        lines = [f"{kind} {' '.join(f'{value:.6f}' for value in box)}" for kind, box in rows]
        _write_lines(out / "labels" / f"{name}.txt", lines)
    balanced = max(repeats.values()) == 1
    if not balanced:
        _write_lines(out / "train.txt", list(listed.elements()))
    content = {
        "train": "images" if balanced else "train.txt",
        "val": "images",
        "names": dict(enumerate(training.object_classes)),
    }
    note = "# `val` is the training images, as Ultralytics needs one. Give it held-out images."
    text = yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
    _write_lines(out / "data.yaml", [note, text.rstrip()])


def write_coco(training: TrainingSet, out: Path) -> None:
    images, annotations = [], []
    for number, (group, index, name) in enumerate(training, 1):
        save_image(group.pixels[index], out / "images" / f"{name}.png")
        images.append({"id": number, "file_name": f"{name}.png", **training.size._asdict()})
        objects = training.objects(group.frames, index)
        for (left, top, right, bottom), kind in zip(
            objects.boxes.tolist(), objects.classes.tolist(), strict=True
        ):
            box = [round(value, 3) for value in (left, top, right - left, bottom - top)]
            annotations.append(
                {"image_id": number, "category_id": kind + 1, "bbox": box}
                | {"area": round(box[2] * box[3], 3), "iscrowd": 0}
            )
    content = {
        "info": {},
        "images": images,
        "annotations": [{"id": number, **each} for number, each in enumerate(annotations, 1)],
        "categories": [
            {"id": n, "name": name} for n, name in enumerate(training.object_classes, 1)
        ],
    }
    _write_lines(out / "annotations.json", [json.dumps(content)])


def write_masks(training: TrainingSet, out: Path) -> None:
    for group, index, name in training:
        save_image(group.pixels[index], out / "images" / f"{name}.png")
        save_image(group.frames.label_maps[index], out / "masks" / f"{name}.png")
    _write_lines(out / "classes.txt", training.map_classes)


def write_folders(training: TrainingSet, out: Path) -> None:
    for group, index, name in training:
        kind = file_stem(training.map_classes[group.frames.classes[index]])
        save_image(group.pixels[index], out / kind / f"{name.replace('/', '-')}.png")


WRITERS: dict[LabelFormat, Callable[[TrainingSet, Path], None]] = {
    "yolo": write_yolo,
    "coco": write_coco,
    "masks": write_masks,
    "folders": write_folders,
    "images": write_images,
}


def _write_lines(file: Path, lines: Sequence[str]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("x", encoding="utf-8", newline="") as stream:
        stream.writelines(f"{line}\n" for line in lines)
