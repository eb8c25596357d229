"""TownCentre's head images (Benfold and Reid, Oxford): pedestrians seen by a street camera."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

from bench_datasets.dataset import DataError, DatasetOptions, Frame, Split
from bench_datasets.files import IMAGE_SUFFIXES, files_by_stem, read_bytes
from bench_datasets.heads.poses import FULL_CIRCLE, both_ways
from bench_datasets.heads.real import Photo, ToPhotos
from bench_datasets.heads.rendered import STREET, Heads
from bench_datasets.splits import split_of

_LABEL_NAME = re.compile(r"\d+_\d+")  # frame, person
_FIELD = re.compile(r"^\s*(pan|valid)\s*=\s*([+-]?\d+(?:\.\d*)?)\s*$", re.MULTILINE)
_SHARES: dict[Split, float] = {"test": 0.1, "val": 0.1, "train": 0.8}
_INFO = replace(
    Heads.info,
    name="towncentre",
    title="TownCentre",
    target="street camera",
    credit=(
        "TownCentre was made and labelled by Benfold and Reid, Oxford. The simulated heads are "
        "from i2i-bench's procedural renderer."
    ),
)


class TownCentreOptions(DatasetOptions):
    # Where a nose points in the picture at a pan of 90. No copy was at hand to see it in.
    pan_90: Literal["left", "right"] = "left"


class TownCentre(ToPhotos):
    Options = TownCentreOptions

    def __init__(self, root: Path, options: TownCentreOptions) -> None:
        note = f"{_INFO.split_note} A pan of 90 is read as facing the picture's {options.pan_90}."
        frames = _placed_frames(root, sign=1 if options.pan_90 == "left" else -1)
        super().__init__(replace(_INFO, split_note=note), root, STREET, frames)


def _placed_frames(root: Path, sign: int) -> Iterator[tuple[Split, Frame]]:
    images = defaultdict(list)
    for stem, path in files_by_stem([root], IMAGE_SUFFIXES).items():
        images["_".join(stem.split("_")[:2])].append(path)
    texts = files_by_stem([root], (".txt",))
    labels = {stem: path for stem, path in texts.items() if _LABEL_NAME.fullmatch(stem)}
    if not labels:
        raise DataError(f"{root}: holds no labels named FRAME_PERSON.txt")
    for stem, path in labels.items():
        if (pan := _pan(path)) is None:
            continue
        if len(images[stem]) != 1:
            raise DataError(f"{path}: {len(images[stem])} images are named {stem}_..., not one")
        person = f"person{int(stem.partition('_')[2])}"
        for frame in both_ways(stem, person, Photo(images[stem][0]), sign * pan, FULL_CIRCLE):
            yield split_of(person, _SHARES), frame


def _pan(path: Path) -> float | None:
    """None where the label is marked as not valid."""
    text = "\n".join(read_bytes(path).decode("utf-8-sig", errors="replace").splitlines())
    fields = {name: float(value) for name, value in _FIELD.findall(text)}
    if fields.get("valid") == 0:
        return None
    if len(fields) < 2:
        raise DataError(f"{path}: needs two lines such as 'pan = -45.000' and 'valid = 1'")
    return fields["pan"]
