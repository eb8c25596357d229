"""What the detection protocols share: one class, the same ignore regions, cut-offs and scorer."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar, Literal, TypeVar, cast

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor, nn

from bench.protocols.frames import Pixels, Views, device_of, large_enough, to_images
from bench.protocols.protocol import Objective, Protocol, Scores, TaskSettings
from bench_datasets.dataset import DatasetInfo
from bench_datasets.image_set import ImageSet

LOWEST_CONFIDENCE = 0.01
MOST_DETECTIONS = 100
NMS_IOU = 0.5


class DetectionSettings(TaskSettings):
    row_fields: ClassVar[frozenset[str]] = TaskSettings.row_fields | {"recall_points"}

    min_box: float = Field(default=6.0, ge=1)  # the shorter side, in pixels
    recall_points: Literal[11, 101] = 101


class Detector(nn.Module, ABC):
    """Images are N x 3 x H x W in [0, 1], of any size. Boxes are float32 corners in pixels."""

    @abstractmethod
    def losses(self, images: Tensor, boxes: list[Tensor]) -> dict[str, Tensor]: ...

    @abstractmethod
    def detect(self, images: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Each image's boxes and their confidences."""


S = TypeVar("S", bound=DetectionSettings)


class Detection(Protocol[S]):
    kind = "detection"
    metrics = ("ap50", "map")

    @classmethod
    def unsupported(cls, info: DatasetInfo) -> str | None:
        return None if info.object_classes else f"{info.title} has no boxes"

    @classmethod
    def describe_scoring(cls, settings: S) -> str:
        return (
            f"all vehicles are one class, AP50 has {settings.recall_points} recall points, "
            f"and boxes with a side under {settings.min_box:g} px are ignored"
        )

    def objective(
        self, network: nn.Module, train: ImageSet, usable: NDArray[np.int64], seed: int
    ) -> Objective:
        settings, device = self.settings, device_of(network)

        def losses(pixels: Pixels, step: int) -> dict[str, Tensor]:
            views = Views.draw(usable, settings.batch_size, settings.jitter, seed, step)
            targets = []
            for slot, index in enumerate(views.indices):
                objects = train.objects(index)
                boxes = torch.from_numpy(objects.boxes[~objects.ignored])
                seen = views.boxes(slot, boxes, train.size).numpy()
                counted = seen[large_enough(seen, settings.min_box)]
                targets.append(torch.from_numpy(counted).to(device))
            return cast(Detector, network).losses(views.images(pixels, device), targets)

        return losses

    def score(self, network: nn.Module, test: ImageSet, batches: Iterable[range]) -> Scores:
        from bench.protocols.metrics import Truth, detection_scores

        found = []
        for batch in batches:
            images = to_images(test.images, batch, device_of(network))
            for boxes, confidences in cast(Detector, network).detect(images):
                found.append((boxes.cpu(), confidences.cpu()))
        truths = []
        for objects in map(test.objects, range(len(test))):
            ignored = objects.ignored | ~large_enough(objects.boxes, self.settings.min_box)
            truths.append(Truth(torch.from_numpy(objects.boxes), torch.from_numpy(ignored)))
        return detection_scores(found, truths, self.settings.recall_points)
