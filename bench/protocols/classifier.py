"""The `classifier` protocol: a small CNN names the class of an image, or of a labelled object."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from bench.protocols.backbones import conv_block
from bench.protocols.batches import Pool, Pools, balanced_chances
from bench.protocols.frames import Pixels, device_of, large_enough, to_images
from bench.protocols.protocol import Objective, Protocol, Scores, TaskSettings
from bench.protocols.resampling import Resampling
from bench.transfer import to_device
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
        if len(classes_of(info)) < 2:
            return f"{info.title} has no boxes of two or more classes"
        return None

    @classmethod
    def metrics_on(cls, info: DatasetInfo) -> tuple[str, ...]:
        return (*cls.metrics, "minor_accuracy") if info.minor_classes else cls.metrics

    @classmethod
    def describe(cls, settings: ClassifierSettings, info: DatasetInfo) -> str:
        if info.map_kind != "classes":
            return super().describe(settings, info)
        return f"A small CNN with no outside pretraining, {cls.describe_training(settings)}."

    @classmethod
    def describe_network(cls, settings: ClassifierSettings) -> str:
        return (
            f"A small CNN with no outside pretraining, on {settings.crop_size} px crops of the "
            "labelled objects in class-balanced batches"
        )

    @classmethod
    def describe_scoring(cls, settings: ClassifierSettings, info: DatasetInfo) -> str:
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
            nn.Linear(4 * width, len(classes_of(self.info))),
        )

    def objective(self, network: nn.Module, train: ImageSet, usable: Pools, seed: int) -> Objective:
        settings, device = self.settings, device_of(network)
        whole = self.info.map_kind == "classes"
        crops, pools = ([], usable) if whole else self._crop_pools(train, usable)

        def losses(pixels: Pixels, step: int) -> dict[str, Tensor]:
            chosen = pools.draw(settings.batch_size, step, seed)
            if whole:
                cut, labels = pixels[chosen], train.label_maps[chosen][:, 0, 0].tolist()
            else:
                cut = cut_out(pixels, [crops[index] for index in chosen], settings.crop_size)
                labels = [crops[index].label for index in chosen]
            views = self.views(np.arange(len(cut)), seed, step)
            truth = to_device(np.array(labels), device)
            return {"cross_entropy": F.cross_entropy(network(views.images(cut, device)), truth)}

        return losses

    def score(self, network: nn.Module, test: ImageSet, batches: Iterable[range]) -> Scores:
        from bench.protocols.metrics import Predictions, classification_scores

        def predict(pixels: Pixels, indices: range) -> Tensor:
            return network(to_images(pixels, indices, device_of(network))).argmax(dim=1)

        def predictions() -> Iterator[Predictions]:
            for batch in batches:
                if self.info.map_kind == "classes":
                    true = torch.tensor(test.classes[batch])
                    yield Predictions(predict(test.images, batch), true, batch)
                elif crops := self._crops(test, batch):
                    cut = cut_out(test.images, crops, self.settings.crop_size)
                    true, frames = torch.tensor([c.label for c in crops]), [c.frame for c in crops]
                    yield Predictions(predict(cut, range(len(cut))), true, frames)

        classes, resampling = classes_of(self.info), Resampling.of(test.groups)
        return classification_scores(predictions(), classes, resampling, self.info.minor_classes)

    def _crop_pools(self, train: ImageSet, usable: Pools) -> tuple[list[Crop], Pools]:
        """The objects of each pool of frames, as a class-balanced pool."""
        crops: list[Crop] = []
        pools = []
        for pool in usable.pools:
            if not (found := self._crops(train, pool.items)):
                raise DataError(
                    f"{train.folder}: no labelled object of {self.settings.min_box:g} px or more "
                    "to train on"
                )
            chances = balanced_chances(np.array([crop.label for crop in found]))
            pools.append(Pool(len(crops) + np.arange(len(found)), pool.parts, chances))
            crops += found
        return crops, Pools(*pools)

    def _crops(self, frames: ImageSet, indices: Iterable[int]) -> list[Crop]:
        crops = []
        for index in indices:
            objects = frames.objects(index)
            counted = ~objects.ignored & large_enough(objects.boxes, self.settings.min_box)
            for box, label in zip(objects.boxes[counted], objects.classes[counted], strict=True):
                crops.append(Crop(index, box.tolist(), int(label)))
        return crops


def classes_of(info: DatasetInfo) -> tuple[str, ...]:
    return info.map_classes if info.map_kind == "classes" else info.object_classes


def cut_out(pixels: Pixels, crops: Sequence[Crop], side: int) -> Pixels:
    """Each crop with a little context, stretched to a square."""
    squares = []
    for frame, (left, top, right, bottom), _ in crops:
        rows, columns = _with_context(top, bottom), _with_context(left, right)
        patch = Image.fromarray(pixels[frame][rows, columns])
        squares.append(np.asarray(patch.resize((side, side), Image.Resampling.BILINEAR)))
    return np.stack(squares)


def _with_context(low: float, high: float) -> slice:
    margin = CONTEXT * (high - low)
    return slice(max(0, math.floor(low - margin)), math.ceil(high + margin))
