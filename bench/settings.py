"""The typed contents of suite and profile files."""

from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from bench.translator.settings import SMALLEST_SIDE, TranslatorSettings
from bench_datasets.samples import Size

LARGEST_SIDE = 4096

Limit = Annotated[PositiveInt | None, BeforeValidator(lambda n: None if n == "all" else n)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class MaxImages(Section):
    train: Limit = None  # of each domain
    scored: Limit = None


class Settings(Section):
    """A profile, with the suite's settings and `--set` laid over it."""

    notice: str = ""
    seeds: list[NonNegativeInt] = Field(default=[0], min_length=1)
    image_size: Size
    max_images: MaxImages = MaxImages()
    split: Literal["val", "test"] = "test"
    target_labels: Limit = None
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    threads: PositiveInt = 1
    translator: TranslatorSettings
    methods: dict[str, dict[str, Any]] = {}
    protocols: dict[str, dict[str, Any]] = {}

    @field_validator("image_size", mode="before")
    @classmethod
    def _parse_size(cls, text: object) -> Size:
        sides = [side.strip() for side in str(text).lower().split("x")]
        if len(sides) != 2 or not all(side.isdecimal() for side in sides):
            raise ValueError("write it as WIDTHxHEIGHT, such as 160x96")
        if not all(SMALLEST_SIDE <= int(side) <= LARGEST_SIDE for side in sides):
            raise ValueError(f"each side must be from {SMALLEST_SIDE} to {LARGEST_SIDE} pixels")
        return Size(*map(int, sides))


class MethodEntry(Section):
    """One row of the tables. A bare name stands for an entry with nothing else in it."""

    method: str
    variant: str = ""
    settings: dict[str, Any] = {}
    translator: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, entry: object) -> object:
        return {"method": entry} if isinstance(entry, str) else entry


class Suite(Section):
    description: str = ""
    datasets: list[str] = Field(min_length=1)
    protocols: list[str] = Field(min_length=1)
    methods: list[MethodEntry] = Field(min_length=1)
    settings: dict[str, Any] = {}

    @field_validator("methods")
    @classmethod
    def _distinct_rows(cls, entries: list[MethodEntry]) -> list[MethodEntry]:
        names = [(entry.method, entry.variant) for entry in entries]
        for method, variant in names:
            if names.count((method, variant)) > 1:
                raise ValueError(f"'{method}' is listed twice: give each its own `variant`")
        return entries
