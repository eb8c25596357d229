"""What a reader or renderer provides."""

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import ClassVar, Literal, Protocol, get_args

from pydantic import BaseModel, ConfigDict

from bench_datasets.samples import Sample, Size

Domain = Literal["source", "target"]
Split = Literal["train", "val", "test"]
MapKind = Literal["masks", "boxes", "classes"]


class DataError(Exception):
    """The user's data cannot be read. The message names the file and the cause."""


class NoImages(DataError):
    """A split is empty."""


@dataclass(frozen=True, kw_only=True)
class DatasetInfo:
    name: str
    title: str
    source: str  # the domains as captions name them: "day", "night"
    target: str
    map_kind: MapKind  # what the label maps are made from
    map_classes: tuple[str, ...]  # for filled boxes: background, then the object classes
    object_classes: tuple[str, ...] = ()  # empty where there are no boxes
    may_mirror: bool = True  # false where a left-right flip spoils an image, as it does a digit
    detect_each_class: bool = False  # by default; else a detector takes all objects for one class
    minor_classes: tuple[str, ...] = ()  # those that an imbalanced experiment cuts by default
    split_note: str  # one sentence for captions: how the splits were made
    credit: str  # who made and labelled it


class DatasetOptions(BaseModel):
    """The settings under `datasets.NAME`. A reader that takes any extends this."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Frame(Protocol):
    """One image before it is decoded. Frames are sent to worker processes, so they must pickle."""

    @property
    def name(self) -> str: ...

    @property
    def group(self) -> str:
        """The ride, sequence or person: a group lies in one split."""

    def image_fingerprint(self) -> str:
        """Changes with the image's content, and never with its path or its labels."""

    def label_fingerprint(self) -> str: ...

    def load(self, size: Size) -> Sample: ...


class Dataset(ABC):
    Options: ClassVar[type[DatasetOptions]] = DatasetOptions
    info: DatasetInfo

    @abstractmethod
    def frames(self, domain: Domain, split: Split, limit: int | None) -> list[Frame]:
        """At most `limit` frames, in a fixed shuffled order: a smaller limit gives a prefix."""

    def unlabelled(self, domain: Domain, split: Split, limit: int | None) -> list[Frame]:
        """Frames that nobody labelled, in a fixed shuffled order. `frames` never gives them."""
        return []

    def held_out_groups(self) -> set[str]:
        """Those of the val and test splits, in either domain."""
        splits: tuple[Split, ...] = ("val", "test")
        groups: set[str] = set()
        for domain, split in product(get_args(Domain), splits):
            with suppress(NoImages):
                groups.update(frame.group for frame in self.frames(domain, split, None))
        return groups

    def for_translator(self) -> "Dataset":
        """The dataset whose train split the translator learns on.

        Where it is another one, it has no group of this one's val and test splits, and its label
        maps may have other classes.
        """
        return self
