"""What the detection protocols ask of a network, and the cut-offs that all networks share."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from torch import Tensor, nn

LOWEST_CONFIDENCE = 0.01
MOST_DETECTIONS = 100
NMS_IOU = 0.5


class Labelled(NamedTuple):
    """The objects that one training image is to teach."""

    boxes: Tensor
    classes: Tensor


class Truth(NamedTuple):
    boxes: Tensor  # M x 4 corners
    classes: Tensor  # M
    ignored: Tensor  # M


class Found(NamedTuple):
    boxes: Tensor
    classes: Tensor
    confidences: Tensor


class Detector(nn.Module, ABC):
    """Images are N x 3 x H x W in [0, 1], of any size. Boxes are float32 corners in pixels."""

    @abstractmethod
    def losses(self, images: Tensor, targets: list[Labelled]) -> dict[str, Tensor]: ...

    @abstractmethod
    def detect(self, images: Tensor) -> list[Found]: ...
