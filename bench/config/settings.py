"""The settings of a run: the typed contents of a profile."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from bench.diagnosis.settings import DiagnosisSettings
from bench.outside.settings import OutsideFolder
from bench.protocols.batches import Batches
from bench.translator.settings import SMALLEST_SIDE, TranslatorSettings
from bench_datasets.samples import Size

LARGEST_SIDE = 4096
TASK_DATASET = "task"  # in `translator_data`: the dataset that is scored


def _parse_size(text: object) -> Size:
    sides = [side.strip() for side in str(text).lower().split("x")]
    if len(sides) != 2 or not all(side.isdecimal() for side in sides):
        raise ValueError("write it as WIDTHxHEIGHT, such as 160x96")
    if not all(SMALLEST_SIDE <= int(side) <= LARGEST_SIDE for side in sides):
        raise ValueError(f"each side must be from {SMALLEST_SIDE} to {LARGEST_SIDE} pixels")
    return Size(*map(int, sides))


def _as_list(value: object) -> object:
    """`a` and `a,b` stand for lists too."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return [value] if isinstance(value, int) else value


ImageSize = Annotated[Size, BeforeValidator(_parse_size)]
Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
ALL_IS_NONE = BeforeValidator(lambda count: None if count == "all" else count)
Limit = Annotated[PositiveInt | None, ALL_IS_NONE]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class MaxImages(Section):
    train: Limit = None  # of each domain
    scored: Limit = None


class RowSettings(Section):
    """The settings that may differ between the rows and columns of one table."""

    target_labels: Annotated[NonNegativeInt | None, ALL_IS_NONE] = None
    minor_cut: float = Field(default=0.0, ge=0, lt=100)  # in percent
    translator_data: Names = Field(default=(TASK_DATASET,), min_length=1)
    batches: Batches = Batches()
    translator: TranslatorSettings
    methods: dict[str, dict[str, Any]] = {}


class Settings(RowSettings):
    """A profile, with the suite's settings and `--set` laid over it."""

    notice: str = ""
    seeds: list[NonNegativeInt] = Field(default=[0], min_length=1)
    image_size: ImageSize
    dataset_sizes: dict[str, ImageSize] | None = None  # exceptions to `image_size`
    max_images: MaxImages = MaxImages()
    split: Literal["val", "test"] = "test"
    score_source: bool = False  # on held-out source images too
    minor_classes: Names | None = None  # None: those that the dataset names
    download: bool = False
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    threads: PositiveInt = 1
    datasets: dict[str, dict[str, Any]] = {}
    protocols: dict[str, dict[str, Any]] = {}
    translations: dict[str, OutsideFolder] = {}  # made elsewhere; each is a row
    diagnosis: DiagnosisSettings = DiagnosisSettings()

    @model_validator(mode="after")
    def _can_diagnose(self) -> Self:
        self.diagnosis.require_features(may_download=self.download)
        return self

    def size_for(self, dataset: str) -> Size:
        return (self.dataset_sizes or {}).get(dataset, self.image_size)
