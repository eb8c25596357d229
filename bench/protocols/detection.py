"""What the detection protocols share: the same classes, ignore regions and scorer."""

from collections.abc import Iterable
from typing import ClassVar, Literal, TypeVar, cast

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor, nn

from bench.protocols.batches import Pools
from bench.protocols.detector import Detector, Found, Labelled, Truth
from bench.protocols.frames import Pixels, Views, device_of, large_enough, to_images
from bench.protocols.protocol import Objective, Protocol, Scores, TaskSettings
from bench.protocols.resampling import Resampling
from bench.transfer import to_device
from bench_datasets.dataset import DatasetInfo
from bench_datasets.image_set import ImageSet
from bench_datasets.samples import Objects


class DetectionSettings(TaskSettings):
    row_fields: ClassVar[frozenset[str]] = TaskSettings.row_fields | {"recall_points"}

    classes: Literal["auto", "one", "all"] = "auto"  # auto: as suits the dataset
    min_box: float = Field(default=6.0, ge=1)  # the shorter side, in pixels
    recall_points: Literal[11, 101] = 101

    def each_class(self, info: DatasetInfo) -> bool:
        return info.detect_each_class if self.classes == "auto" else self.classes == "all"


S = TypeVar("S", bound=DetectionSettings)


class Detection(Protocol[S]):
    kind = "detection"
    metrics = ("ap50", "map")

    @classmethod
    def unsupported(cls, info: DatasetInfo) -> str | None:
        return None if info.object_classes else f"{info.title} has no boxes"

    @classmethod
    def describe_scoring(cls, settings: S, info: DatasetInfo) -> str:
        one = not settings.each_class(info)
        return (
            f"{'all labelled objects are one class' if one else 'AP is a mean over classes'}, "
            f"AP50 has {settings.recall_points} recall points, "
            f"and boxes with a side under {settings.min_box:g} px are ignored"
        )

    @property
    def class_names(self) -> tuple[str, ...]:
        return self.info.object_classes if self.settings.each_class(self.info) else ("object",)

    def _classes(self, objects: Objects) -> NDArray[np.int64]:
        return (
            objects.classes
            if self.settings.each_class(self.info)
            else np.zeros_like(objects.classes)
        )

    def counted(self, objects: Objects) -> Objects:
        """In the detector's classes, with the boxes that are too small ignored."""
        ignored = objects.ignored | ~large_enough(objects.boxes, self.settings.min_box)
        return Objects(objects.boxes, self._classes(objects), ignored)

    def targets(self, train: ImageSet, views: Views, device: torch.device) -> list[Labelled]:
        targets = []
        for slot, objects in enumerate(map(train.objects, views.indices)):
            boxes = views.boxes(slot, objects.boxes, train.size)
            counted = ~objects.ignored & large_enough(boxes, self.settings.min_box)
            parts = boxes[counted], self._classes(objects)[counted]
            targets.append(Labelled(*(to_device(part, device) for part in parts)))
        return targets

    def objective(self, network: nn.Module, train: ImageSet, usable: Pools, seed: int) -> Objective:
        settings, device = self.settings, device_of(network)

        def losses(pixels: Pixels, step: int) -> dict[str, Tensor]:
            views = self.views(usable.draw(settings.batch_size, step, seed), seed, step)
            images, targets = views.images(pixels, device), self.targets(train, views, device)
            return cast(Detector, network).losses(images, targets)

        return losses

    def score(self, network: nn.Module, test: ImageSet, batches: Iterable[range]) -> Scores:
        from bench.protocols.detection_scores import detection_scores

        found = []
        for batch in batches:
            images = to_images(test.images, batch, device_of(network))
            for each in cast(Detector, network).detect(images):
                found.append(Found(*(part.cpu() for part in each)))
        truths = []
        for objects in map(self.counted, map(test.objects, range(len(test)))):
            parts = objects.boxes, objects.classes, objects.ignored
            truths.append(Truth(*map(torch.from_numpy, parts)))
        points, resampling = self.settings.recall_points, Resampling.of(test.groups)
        return detection_scores(found, truths, self.class_names, points, resampling)
