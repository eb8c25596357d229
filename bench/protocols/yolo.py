"""The `yolo` protocol: Ultralytics' one-stage detector."""

from pathlib import Path
from typing import Any

from pydantic import Field, model_validator
from torch import nn

from bench.errors import UsageError
from bench.protocols.detection import Detection, DetectionSettings
from bench.weights_file import WeightsFile
from bench_datasets.dataset import DatasetInfo


class YoloSettings(DetectionSettings):
    network: str = Field(default="yolov8n", pattern=r"^yolo(v8|11)[nsmlx]$")
    weights: WeightsFile | None = None  # the user's own, in place of `network` and the warm start
    batch_size: int = Field(default=8, ge=2)  # batch norm meets 1x1 maps in small images

    @model_validator(mode="before")
    @classmethod
    def _weights_replace_the_warm_start(cls, values: dict[str, Any]) -> dict[str, Any]:
        return values | {"warm_steps": 0} if values.get("weights") else values

    @property
    def start_file(self) -> Path | None:
        return self.weights

    def each_class(self, info: DatasetInfo) -> bool:
        return super().each_class(info) or (self.classes == "auto" and self.has_several_outputs())

    def has_several_outputs(self) -> bool:
        if not self.weights:
            return False
        from bench.protocols.yolo_own import summary_of

        return len(summary_of(self.weights).classes) > 1


class Yolo(Detection[YoloSettings]):
    title = "YOLO"
    libraries = ("ultralytics", "torchvision", "torchmetrics", "faster-coco-eval")
    Settings = YoloSettings

    @classmethod
    def check(cls, settings: YoloSettings, info: DatasetInfo) -> None:
        if not settings.weights:
            return
        from bench.protocols.yolo_own import outputs_for

        if settings.classes == "one" and settings.has_several_outputs():
            raise UsageError(
                f"{settings.weights} has several classes: set protocols.yolo.classes=all"
            )
        outputs_for(settings.weights, cls(settings, info).class_names)

    @classmethod
    def describe_network(cls, settings: YoloSettings) -> str:
        if not settings.weights:
            return f"{settings.network.replace('yolo', 'YOLO')} with no outside pretraining"
        from bench.protocols.yolo_own import summary_of

        side = summary_of(settings.weights).trained_at
        scale = f", which were trained at {side} px" if side else ""
        return f"YOLO from the weights in {settings.weights.name}{scale}"

    def build_network(self, *, fresh: bool) -> nn.Module:
        from bench.protocols.yolo_network import YoloDetector, new_model
        from bench.protocols.yolo_own import OwnYolo

        if self.settings.weights:
            return OwnYolo(self.settings.weights, self.class_names)
        return YoloDetector(new_model(self.settings.network, self.class_names))
