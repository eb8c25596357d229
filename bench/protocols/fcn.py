"""The `fcn` protocol: semantic segmentation by FCN-8s, whose results are the "FCN scores"."""

from collections.abc import Iterable, Iterator
from typing import Self

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn import functional as F

from bench.protocols.backbones import BackboneSettings
from bench.protocols.batches import Pools
from bench.protocols.fcn_network import light_fcn8s, vgg16_fcn8s
from bench.protocols.frames import Pixels, device_of, to_images
from bench.protocols.protocol import Objective, Protocol, Scores
from bench.protocols.resampling import Resampling
from bench_datasets.dataset import DatasetInfo
from bench_datasets.image_set import ImageSet
from bench_datasets.samples import VOID


class FcnSettings(BackboneSettings):
    # The side of the square that images are stretched to. Labels and scores keep their own size.
    input_size: int | None = Field(default=None, ge=32, le=4096)

    @model_validator(mode="after")
    def _batch_norm_has_a_batch(self) -> Self:
        if self.backbone == "light" and self.batch_size < 2:
            raise ValueError("the light backbone's batch norm needs a batch_size of at least 2")
        return self


class Fcn(Protocol[FcnSettings]):
    title = "FCN-8s"
    kind = "segmentation"
    metrics = ("miou", "class_acc", "fwiou")
    libraries = ("torchvision", "torchmetrics")
    Settings = FcnSettings

    @classmethod
    def unsupported(cls, info: DatasetInfo) -> str | None:
        return None if info.map_kind == "masks" else f"{info.title} has no segmentation masks"

    @classmethod
    def describe_network(cls, settings: FcnSettings) -> str:
        side = settings.input_size
        return f"FCN-8s{f' at {side}x{side}' if side else ''} on {settings.describe_backbone()}"

    @classmethod
    def describe_scoring(cls, settings: FcnSettings, info: DatasetInfo) -> str:
        return "means are over the classes in the test labels, and void pixels are ignored"

    def build_network(self, *, fresh: bool) -> nn.Module:
        classes = len(self.info.map_classes)
        if self.settings.backbone == "vgg16":
            return vgg16_fcn8s(classes, download=self.settings.pretrained and fresh)
        return light_fcn8s(self.settings.width, classes)

    def _logits(self, network: nn.Module, images: Tensor) -> Tensor:
        if not (side := self.settings.input_size):
            return network(images)
        logits = network(F.interpolate(images, (side, side), mode="bilinear"))
        return F.interpolate(logits, images.shape[-2:], mode="bilinear")

    def objective(self, network: nn.Module, train: ImageSet, usable: Pools, seed: int) -> Objective:
        settings, device = self.settings, device_of(network)

        def losses(pixels: Pixels, step: int) -> dict[str, Tensor]:
            views = self.views(usable.draw(settings.batch_size, step, seed), seed, step)
            labels = views.label_maps(train.label_maps, device)
            logits = self._logits(network, views.images(pixels, device))
            # A plain mean would be NaN for a batch that is all void.
            total = F.cross_entropy(logits, labels, ignore_index=VOID, reduction="sum")
            return {"cross_entropy": total / (labels != VOID).sum().clamp(min=1)}

        return losses

    def score(self, network: nn.Module, test: ImageSet, batches: Iterable[range]) -> Scores:
        from bench.protocols.metrics import Predictions, segmentation_scores

        def predictions() -> Iterator[Predictions]:
            for batch in batches:
                logits = self._logits(network, to_images(test.images, batch, device_of(network)))
                true = torch.tensor(test.label_maps[batch], dtype=torch.long)
                yield Predictions(logits.argmax(dim=1), true, batch)

        return segmentation_scores(predictions(), self.info.map_classes, Resampling.of(test.groups))
