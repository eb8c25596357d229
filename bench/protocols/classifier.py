"""The `classifier` protocol: a small CNN names the class of each labelled object from its crop."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from bench.protocols.backbones import conv_block
from bench.protocols.frames import Pixels, Views, device_of, large_enough, to_images
from bench.protocols.protocol import Objective, Protocol, Scores, TaskSettings
from bench.seeding import derive_seed
from bench_datasets.dataset import DataError, DatasetInfo
from bench_datasets.image_set import ImageSet

CONTEXT = 0.1  # a crop reaches this share of its box's side beyond each edge


class ClassifierSettings(TaskSettings):
    batch_size: int = Field(default=32, ge=1)
    width: int = Field(default=16, ge=1, le=256)
    crop_size: int = Field(default=24, ge=16, le=256)
    min_box: float = Field(default=8.0, ge=1)  # the shorter side, in pixels


class Crop(NamedTuple):
    frame: int
    box: list[float]
    label: int


class Classifier(Protocol[ClassifierSettings]):
    title = "Classifier"
    kind = "classification"
    metrics = ("balanced_accuracy", "accuracy")
    libraries = ("pillow", "torchmetrics")
    Settings = ClassifierSettings

    @classmethod
    def unsupported(cls, info: DatasetInfo) -> str | None:
        if len(info.object_classes) < 2:
            return f"{info.title} has no boxes of two or more classes"
        return None

    @classmethod
    def describe_network(cls, settings: ClassifierSettings) -> str:
        return (
            f"A small CNN with no outside pretraining, on {settings.crop_size} px crops of the "
            "labelled objects in class-balanced batches"
        )

    @classmethod
    def describe_scoring(cls, settings: ClassifierSettings) -> str:
        return f"objects with a side under {settings.min_box:g} px are left out"

    def build_network(self, *, fresh: bool) -> nn.Module:
        width = self.settings.width
        return nn.Sequential(
            conv_block(3, width, stride=2),
            conv_block(width, 2 * width),
            conv_block(2 * width, 4 * width, stride=2),
            conv_block(4 * width, 4 * width, stride=2),
            conv_block(4 * width, 4 * width),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Linear(4 * width, len(self.info.object_classes)),
        )

    def objective(
        self, network: nn.Module, train: ImageSet, usable: NDArray[np.int64], seed: int
    ) -> Objective:
        settings, device = self.settings, device_of(network)
        crops = self._crops(train, usable)
        if not crops:
            raise DataError(
                f"{train.folder}: no labelled object of {settings.min_box:g} px or more to train on"
            )
        labels = np.array([crop.label for crop in crops])
        chances = balanced_chances(labels)

        def losses(pixels: Pixels, step: int) -> dict[str, Tensor]:
            generator = np.random.default_rng(derive_seed(seed, "crops", step))
            chosen = generator.choice(len(crops), settings.batch_size, p=chances)
            cut = cut_out(pixels, [crops[index] for index in chosen], settings.crop_size)
            views = Views.draw(np.arange(len(cut)), len(cut), settings.jitter, seed, step)
            truth = torch.from_numpy(labels[chosen[views.indices]]).to(device)
            return {"cross_entropy": F.cross_entropy(network(views.images(cut, device)), truth)}

        return losses

    def score(self, network: nn.Module, test: ImageSet, batches: Iterable[range]) -> Scores:
        from bench.protocols.metrics import classification_scores

        def pairs() -> Iterator[tuple[Tensor, Tensor]]:
            for batch in batches:
                if crops := self._crops(test, batch):
                    cut = cut_out(test.images, crops, self.settings.crop_size)
                    logits = network(to_images(cut, range(len(cut)), device_of(network)))
                    yield logits.argmax(dim=1), torch.tensor([crop.label for crop in crops])

        return classification_scores(pairs(), self.info.object_classes)

    def _crops(self, frames: ImageSet, indices: Iterable[int]) -> list[Crop]:
        crops = []
        for index in indices:
            objects = frames.objects(index)
            counted = ~objects.ignored & large_enough(objects.boxes, self.settings.min_box)
            for box, label in zip(objects.boxes[counted], objects.classes[counted], strict=True):
                crops.append(Crop(index, box.tolist(), int(label)))
        return crops


def balanced_chances(labels: NDArray[np.int64]) -> NDArray[np.float64]:
    """Each item's chance of being drawn, such that all the classes present are equally likely."""
    weights = 1 / np.bincount(labels)[labels]
    return weights / weights.sum()


def cut_out(pixels: Pixels, crops: Sequence[Crop], side: int) -> Pixels:
    """Each crop with a little context, stretched to a square."""
    squares = []
    for frame, (left, top, right, bottom), _ in crops:
        rows, columns = _with_context(top, bottom), _with_context(left, right)
        patch = Image.fromarray(pixels[frame, rows, columns])
        squares.append(np.asarray(patch.resize((side, side), Image.Resampling.BILINEAR)))
    return np.stack(squares)


def _with_context(low: float, high: float) -> slice:
    margin = CONTEXT * (high - low)
    return slice(max(0, math.floor(low - margin)), math.ceil(high + margin))
