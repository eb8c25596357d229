"""What the reader of each format makes of a set, before any image is opened."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bench_datasets.custom.problems import at_line
from bench_datasets.dataset import Split
from bench_datasets.samples import Size


class Box(NamedTuple):
    name: str
    corners: tuple[float, float, float, float]
    ignored: bool
    place: int | str  # its line, or words that find it in a file without lines


@dataclass(frozen=True)
class BoxLabels:
    file: Path
    boxes: list[Box]
    scale: Size | None  # the image size that the corners refer to, where the file states one
    fractions: bool = False  # the corners are fractions of the image's sides

    def where(self, box: Box) -> str:
        if isinstance(box.place, int):
            return at_line(self.file, box.place)
        return f"{self.file}, {box.place}"


@dataclass(frozen=True)
class Legend:
    """What the values in a set's masks mean."""

    names: dict[int, str] | None  # None where the set names no classes
    coloured: bool = False  # the values are colours, as 0xRRGGBB


@dataclass(frozen=True)
class MaskLabels:
    file: Path
    legend: Legend


@dataclass(frozen=True)
class ClassLabel:
    file: Path  # the class's folder
    name: str


Labels = BoxLabels | MaskLabels | ClassLabel


@dataclass
class Item:
    image: Path
    key: tuple[str, ...]  # its folders below the set's, then its stem
    split: Split | None  # as the user's folders or lists give it
    labels: Labels | None  # None: nobody labelled it, which is not to say that it shows nothing
