"""What a protocol declares. The loop, the optimiser and the files belong to `fit` and `score`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, NotRequired, TypedDict, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn

from bench.protocols.batches import Pools
from bench.protocols.frames import Pixels, Views
from bench_datasets.dataset import DatasetInfo
from bench_datasets.image_set import ImageSet

MODEL_FILE = "model.pt"


class TaskSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # The warm start does not read these, so changing one does not train it again.
    row_fields: ClassVar[frozenset[str]] = frozenset({"steps", "learning_rate", "sampled_share"})

    warm_steps: int = Field(default=0, ge=0)
    warm_learning_rate: float = Field(default=1.5e-3, gt=0, le=1)
    steps: int = Field(default=1000, ge=1)
    learning_rate: float = Field(default=1e-3, gt=0, le=1)
    sampled_share: float = Field(default=0.1, ge=0, le=1)
    batch_size: int = Field(default=8, ge=1)
    optimizer: Literal["adamw", "sgd"] = "adamw"
    weight_decay: float = Field(default=0.01, ge=0, le=1)
    drop_at: float | None = Field(default=None, gt=0, le=1)  # see `fit.rate_factor`
    jitter: float = Field(default=0.0, ge=0, le=0.5)  # random zoom and shift, as a share of a side

    @property
    def start_file(self) -> Path | None:
        """The user's own weights, which a fresh network holds."""
        return None


class NothingToScoreError(Exception):
    """The test labels hold nothing that counts."""


class Scores(TypedDict):
    """All in percent."""

    metrics: dict[str, float]
    per_class: dict[str, dict[str, float]]
    resamples: dict[str, Any]
    precision_recall: NotRequired[dict[str, list[float]]]  # from 0 to 1
    confusion: NotRequired[dict[str, Any]]


S = TypeVar("S", bound=TaskSettings)

Objective = Callable[[Pixels, int], dict[str, Tensor]]
"""The named losses of a step's batch. The pixels have no say in which batch that is."""


class Protocol(ABC, Generic[S]):
    title: ClassVar[str]
    kind: ClassVar[Literal["detection", "segmentation", "classification"]]
    metrics: ClassVar[tuple[str, ...]]  # the first one ranks the rows
    libraries: ClassVar[tuple[str, ...]]
    Settings: ClassVar[type[TaskSettings]]

    def __init__(self, settings: S, info: DatasetInfo) -> None:
        self.settings = settings
        self.info = info

    @classmethod
    @abstractmethod
    def unsupported(cls, info: DatasetInfo) -> str | None:
        """Why this protocol cannot run on that dataset, if it cannot."""

    @classmethod
    def check(cls, settings: S, info: DatasetInfo) -> None:
        """Raise, before any training, if these settings cannot work on that dataset."""

    @classmethod
    def metrics_on(cls, info: DatasetInfo) -> tuple[str, ...]:
        return cls.metrics

    @classmethod
    def describe(cls, settings: S, info: DatasetInfo) -> str:
        """One sentence for a table's caption."""
        training = cls.describe_training(settings)
        return (
            f"{cls.describe_network(settings)}, {training}; {cls.describe_scoring(settings, info)}."
        )

    @classmethod
    def describe_training(cls, settings: S) -> str:
        training = f"trained for {settings.steps:,} steps of batch {settings.batch_size} a row"
        if settings.warm_steps:
            training += f" from a shared start of {settings.warm_steps:,} steps on source images"
        return training

    @classmethod
    @abstractmethod
    def describe_network(cls, settings: S) -> str: ...

    @classmethod
    @abstractmethod
    def describe_scoring(cls, settings: S, info: DatasetInfo) -> str: ...

    def views(self, indices: NDArray[np.int64], seed: int, step: int) -> Views:
        return Views.draw(indices, self.settings.jitter, seed, step, mirror=self.info.may_mirror)

    @abstractmethod
    def build_network(self, *, fresh: bool) -> nn.Module:
        """Unless `fresh`, the weights are about to be replaced, so none are downloaded."""

    @abstractmethod
    def objective(self, network: nn.Module, train: ImageSet, usable: Pools, seed: int) -> Objective:
        """The training objective on the labels of the `usable` frames of `train`."""

    @abstractmethod
    def score(self, network: nn.Module, test: ImageSet, batches: Iterable[range]) -> Scores:
        """Score a network on the frames of `test`, taken in these `batches`."""
