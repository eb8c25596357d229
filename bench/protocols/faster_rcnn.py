"""The `faster-rcnn` protocol: torchvision's two-stage detector (Ren et al., 2015)."""

from pydantic import Field, PositiveInt
from torch import nn

from bench.protocols.backbones import BackboneSettings
from bench.protocols.detection import Detection, DetectionSettings


class FasterRcnnSettings(DetectionSettings, BackboneSettings):
    anchor_sizes: tuple[PositiveInt, ...] = Field(default=(8, 14, 25, 44), min_length=1)
    proposals: int = Field(default=48, ge=4)  # regions an image that the second stage sees


class FasterRcnn(Detection[FasterRcnnSettings]):
    title = "Faster R-CNN"
    libraries = ("torchvision", "torchmetrics", "faster-coco-eval")
    Settings = FasterRcnnSettings

    @classmethod
    def describe_network(cls, settings: FasterRcnnSettings) -> str:
        return f"Faster R-CNN on {settings.describe_backbone()}"

    def build_network(self, *, fresh: bool) -> nn.Module:
        from bench.protocols.faster_rcnn_network import FasterRcnnDetector, light_parts, vgg16_parts

        settings = self.settings
        if settings.backbone == "vgg16":
            parts = vgg16_parts(download=settings.pretrained and fresh, freeze=settings.pretrained)
        else:
            parts = light_parts(settings.width)
        classes = len(self.class_names)
        return FasterRcnnDetector(parts, classes, settings.anchor_sizes, settings.proposals)
