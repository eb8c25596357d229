"""FCN-8s (Long, Shelhamer and Darrell, 2015): class scores at strides 32, 16 and 8, fused by sums.

Upsampling is fixed and bilinear, and the three streams are trained at once.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bench.protocols.backbones import build_vgg16, conv_block, light_stem
from bench.protocols.frames import pad_to_multiple, standardize


class Fcn8s(nn.Module):
    def __init__(self, stages: Sequence[nn.Module], channels: Sequence[int], classes: int) -> None:
        """The three `stages` end at strides 8, 16 and 32, with these numbers of `channels`."""
        super().__init__()
        self.stages = nn.ModuleList(stages)
        self.scorers = nn.ModuleList(nn.Conv2d(count, classes, 1) for count in channels)

    def forward(self, images: Tensor) -> Tensor:
        """N x classes x H x W logits in float32, for images in [0, 1] of any size."""
        features = pad_to_multiple(standardize(images), 32)
        scores = []
        for stage, scorer in zip(self.stages, self.scorers, strict=True):
            features = stage(features)
            scores.append(scorer(features).float())
        at_8, at_16, at_32 = scores
        logits = _upsample(at_8 + _upsample(at_16 + _upsample(at_32, 2), 2), 8)
        return logits[..., : images.shape[-2], : images.shape[-1]]


def light_fcn8s(width: int, classes: int) -> Fcn8s:
    at_8, at_16, at_32 = channels = (4 * width, 6 * width, 8 * width)
    stages = [
        light_stem(width),
        nn.Sequential(conv_block(at_8, at_16, stride=2), conv_block(at_16, at_16)),
        nn.Sequential(conv_block(at_16, at_32, stride=2), conv_block(at_32, at_32)),
    ]
    return Fcn8s(stages, channels, classes)


def vgg16_fcn8s(classes: int, *, download: bool) -> Fcn8s:
    """Scores pool3, pool4 and fc7, with the fully connected layers recast as convolutions."""
    vgg = build_vgg16(download)
    fc6, relu6, drop6, fc7, relu7, drop7, _ = vgg.classifier
    top = [_as_convolution(fc6, 7), relu6, drop6, _as_convolution(fc7, 1), relu7, drop7]
    stages = [vgg.features[:17], vgg.features[17:24], nn.Sequential(*vgg.features[24:], *top)]
    network = Fcn8s(stages, (256, 512, 4096), classes)
    for parameter in network.scorers.parameters():
        nn.init.zeros_(parameter)  # as published: random scores would disturb pretrained features
    return network


def _as_convolution(linear: nn.Linear, side: int) -> nn.Conv2d:
    inputs = linear.in_features // side**2
    convolution = nn.Conv2d(inputs, linear.out_features, side, padding=side // 2, device="meta")
    convolution.weight = nn.Parameter(linear.weight.detach().view(-1, inputs, side, side))
    convolution.bias = linear.bias
    return convolution


def _upsample(scores: Tensor, factor: int) -> Tensor:
    """Bilinear, as two matrix products: `interpolate` is several times slower to differentiate."""
    down, across = (
        F.interpolate(
            torch.eye(side, device=scores.device)[None], scale_factor=factor, mode="linear"
        )[0]
        for side in scores.shape[-2:]
    )
    with torch.autocast(scores.device.type, enabled=False):
        return down.T @ (scores @ across)
