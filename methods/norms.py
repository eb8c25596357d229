"""Normalisation layers, plain and steered by a style code."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional


def instance_norm(maps: Tensor, scale: Tensor | None = None, shift: Tensor | None = None) -> Tensor:
    """Normalise each map of each sample, then apply an N x C scale and shift."""
    # Not functional.instance_norm: for one sample in channels-last layout, its gradient is wrong.
    if maps.device.type != "cpu":
        normal = functional.group_norm(maps, maps.shape[1])
        if scale is None or shift is None:
            return normal
        return torch.addcmul(shift[..., None, None], normal, scale[..., None, None])
    # The same values; on a CPU this keeps the channels-last layout and is twice as fast.
    scales = [None] * len(maps) if scale is None else scale.float().unbind()
    shifts = [None] * len(maps) if shift is None else shift.float().unbind()
    normalise = partial(functional.batch_norm, running_mean=None, running_var=None, training=True)
    if len(maps) == 1:  # splitting and joining would each copy
        return normalise(maps, weight=scales[0], bias=shifts[0])
    return torch.cat(
        [
            normalise(sample, weight=weight, bias=bias)
            for sample, weight, bias in zip(maps.split(1), scales, shifts, strict=True)
        ]
    )


class InstanceNorm(nn.Module):
    """With no running statistics, so that training and evaluation agree."""

    def __init__(self, width: int) -> None:
        super().__init__()

    def forward(self, maps: Tensor) -> Tensor:
        return instance_norm(maps)


class AffineInstanceNorm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.ones(width))
        self.shift = nn.Parameter(torch.zeros(width))

    def forward(self, maps: Tensor) -> Tensor:
        count = len(maps)
        return instance_norm(maps, self.scale.expand(count, -1), self.shift.expand(count, -1))


class StyledNorm(nn.Module):
    """Instance normalisation whose scale and shift are functions of a style."""

    def scale_and_shift(self, style: Tensor) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def forward(self, maps: Tensor, style: Tensor) -> Tensor:
        return instance_norm(maps, *self.scale_and_shift(style))


class ConditionalNorm(StyledNorm):
    """Scale 1 + linear(z) and shift linear(z), so that z = 0 is a working network."""

    def __init__(self, width: int, style_size: int) -> None:
        super().__init__()
        self.linear = nn.Linear(style_size, 2 * width)
        nn.init.normal_(self.linear.weight, std=0.02)
        nn.init.zeros_(self.linear.bias)

    def scale_and_shift(self, style: Tensor) -> tuple[Tensor, Tensor]:
        scale, shift = self.linear(style).float().chunk(2, dim=1)
        return 1 + scale, shift


class LayerNorm(nn.Module):
    """Statistics over each sample's channels and positions; a scale and shift for each channel."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.rand(width))
        self.shift = nn.Parameter(torch.zeros(width))

    def forward(self, maps: Tensor) -> Tensor:
        # GroupNorm with one group is the same, but several times slower in bfloat16 on a CPU.
        pixels = maps.permute(0, 2, 3, 1)
        normal = functional.layer_norm(pixels, pixels.shape[1:]).permute(0, 3, 1, 2)
        scale, shift = (part.to(normal.dtype)[:, None, None] for part in (self.scale, self.shift))
        return normal * scale + shift
