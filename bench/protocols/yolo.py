"""The `yolo` protocol: Ultralytics' one-stage detector."""

from pydantic import Field
from torch import nn

from bench.protocols.detection import Detection, DetectionSettings


class YoloSettings(DetectionSettings):
    network: str = Field(default="yolov8n", pattern=r"^yolo(v8|11)[nsmlx]$")
    batch_size: int = Field(default=8, ge=2)  # batch norm meets 1x1 maps in small images


class Yolo(Detection[YoloSettings]):
    title = "YOLO"
    libraries = ("ultralytics", "torchvision", "torchmetrics", "faster-coco-eval")
    Settings = YoloSettings

    @classmethod
    def describe_network(cls, settings: YoloSettings) -> str:
        return f"{settings.network.replace('yolo', 'YOLO')} with no outside pretraining"

    def build_network(self, *, fresh: bool) -> nn.Module:
        from bench.protocols.yolo_network import YoloDetector

        return YoloDetector(self.settings.network, len(self.class_names))
