"""The choice between VGG-16 and a light network, and the parts that both are made from."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator
from torch import nn

from bench.protocols.protocol import TaskSettings


class BackboneSettings(TaskSettings):
    backbone: Literal["light", "vgg16"] = "light"
    width: int = Field(default=16, ge=1, le=256)  # the light backbone's first layer
    pretrained: bool = False  # torchvision downloads VGG-16's ImageNet weights

    @model_validator(mode="after")
    def _only_vgg_is_pretrained(self) -> Self:
        if self.pretrained and self.backbone != "vgg16":
            raise ValueError("pretrained weights exist only for backbone=vgg16")
        return self

    def describe_backbone(self) -> str:
        name = "VGG-16" if self.backbone == "vgg16" else "a light backbone"
        origin = "pretrained on ImageNet" if self.pretrained else "with no outside pretraining"
        return f"{name} {origin}"


def conv_block(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, padding=dilation, dilation=dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def light_stem(width: int) -> nn.Sequential:
    """Five convolutions down to stride 8, ending in `4 * width` channels."""
    return nn.Sequential(
        conv_block(3, width, stride=2),
        conv_block(width, 2 * width, stride=2),
        conv_block(2 * width, 2 * width),
        conv_block(2 * width, 4 * width, stride=2),
        conv_block(4 * width, 4 * width),
    )


def build_vgg16(pretrained: bool) -> Any:
    from torchvision.models import VGG16_Weights, vgg16

    if not pretrained:
        return vgg16()
    weights = VGG16_Weights.IMAGENET1K_V1
    try:
        return vgg16(weights=weights, progress=False)
    except OSError as error:
        raise OSError(
            f"cannot get VGG-16's ImageNet weights from {weights.url} ({error}): put that file in "
            "torch's cache ($TORCH_HOME/hub/checkpoints), or set the protocol's pretrained=false"
        ) from error
