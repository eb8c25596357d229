"""What a suite may say about the user's own data, under `datasets.custom`."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from bench_datasets.dataset import DatasetOptions, Split

Format = Literal["yolo", "coco", "voc", "masks", "folders", "images"]
PATH_KEYS = ("path", "train", "val", "test", "unlabelled")

# Absolute, as frames carry their paths to worker processes.
Place = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
Names = Annotated[
    dict[int, str], BeforeValidator(lambda it: dict(enumerate(it)) if isinstance(it, list) else it)
]


class SetOptions(DatasetOptions):
    """The source or the target. A bare path stands for `path`."""

    path: Place | None = None  # a whole set, with or without splits of its own
    train: Place | None = None  # or its parts, one by one
    val: Place | None = None
    test: Place | None = None
    unlabelled: Place | None = None
    name: str | None = None  # in captions: "day", "night"
    format: Format | None = None
    names: Names | None = None  # of the ids in YOLO labels or masks
    missing_labels: Literal["empty", "unlabelled"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: object) -> object:
        return {"path": value} if isinstance(value, str | Path) else value


class CustomOptions(DatasetOptions):
    source: SetOptions = SetOptions()
    target: SetOptions = SetOptions()
    title: str = "Own data"
    groups: re.Pattern[str] | None = None
    shares: dict[Split, Annotated[float, Field(ge=0)]] | None = None
    classes: list[str] | None = Field(default=None, min_length=1)
    rename: dict[str, str] = Field(default_factory=dict)
    leaks: Literal["refuse", "drop"] = "refuse"  # drop: leave the training copies out
    mirror: bool | None = None  # whether training may flip images. None: all but class folders

    @field_validator("shares")
    @classmethod
    def _whole(cls, shares: dict[Split, float] | None) -> dict[Split, float] | None:
        if shares is None:
            return None
        if abs(sum(shares.values()) - 1) > 1e-6:
            raise ValueError("the shares must add up to 1")
        order: tuple[Split, ...] = ("train", "val", "test")  # the order typed must not matter
        return {split: shares[split] for split in order if shares.get(split)}

    @model_validator(mode="after")
    def _shares_need_groups(self) -> Self:
        if self.shares and not self.groups:
            raise ValueError("`shares` needs `groups`, the pattern by which images are split")
        return self
