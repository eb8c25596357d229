"""Wide 3x3 convolutions with a quarter of the multiplications, for weights that no longer change.

This is F(4x4, 3x3) of Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks", 2016.
It is for float32 on a processor: bfloat16 has too few digits for it, and cuDNN has its own.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional

from methods.convolutions import Conv2d

FEWEST_CHANNELS = 128  # with fewer, the additions cost more than the multiplications saved
FEWEST_PIXELS = 1024  # with fewer, reading four times the weights does

_KERNEL_TRANSFORM = (
    torch.tensor([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
)


def use_winograd(network: nn.Module) -> None:
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return
    for parent in list(network.modules()):
        for name, layer in parent.named_children():
            if (
                isinstance(layer, Conv2d)
                and (layer.kernel_size, layer.stride, layer.padding) == ((3, 3), (1, 1), (1, 1))
                and min(layer.in_channels, layer.out_channels) >= FEWEST_CHANNELS
            ):
                setattr(parent, name, WinogradConv2d(layer))


class WinogradConv2d(nn.Module):
    def __init__(self, plain: Conv2d) -> None:
        super().__init__()
        self.plain = plain

    @cached_property
    def _matrices(self) -> list[list[Tensor]]:
        """For each of a tile's 6x6 places. Made on first use, as most networks are never run."""
        both = _KERNEL_TRANSFORM, _KERNEL_TRANSFORM, self.plain.weight.detach()
        places = torch.einsum("ay,bx,oiyx->aboi", *both).contiguous()
        # oneDNN's product with packed weights is twice as fast as that of `functional.linear`.
        return [[torch.ops.mkldnn._reorder_linear_weight(one) for one in row] for row in places]

    def forward(self, maps: Tensor) -> Tensor:
        count, _, height, width = maps.shape
        if height * width < FEWEST_PIXELS or min(height, width) <= 4:
            return self.plain(maps)
        mode = "reflect" if self.plain.padding_mode == "reflect" else "constant"
        # Whole tiles. The padding past the first pixel only reaches outputs that are cut off.
        padding = 1, 1 + -width % 4, 1, 1 + -height % 4
        pixels = functional.pad(maps, padding, mode).permute(0, 2, 3, 1).contiguous()
        product = torch.ops.mkldnn._linear_pointwise
        rows = []
        for row, matrices in zip(_spread(pixels, 1), self._matrices, strict=True):
            places = zip(_spread(row, 2), matrices, strict=True)
            rows.append(_gather([product(*place, None, "none", [], "") for place in places]))

        _, down, across, channels = rows[0][0].shape
        tiles = maps.new_empty(count, down, 4, across, 4, channels)
        for x, column in enumerate(zip(*rows, strict=True)):
            for y, values in enumerate(_gather(column)):
                tiles[:, :, y, :, x] = values
        result = tiles.view(count, 4 * down, 4 * across, channels)[:, :height, :width]
        result = result.contiguous() if self.plain.bias is None else result + self.plain.bias
        return result.permute(0, 3, 1, 2)


def _spread(pixels: Tensor, axis: int) -> Iterator[Tensor]:
    """The input transform along one axis, of tiles that are 6 long and begin every 4."""
    p0, p1, p2, p3, p4, p5 = pixels.unfold(axis, 6, 4).unbind(-1)
    even, odd = p4 - p2, p3 - p1
    far_even, far_odd = p4.sub(p2, alpha=4), p3.sub(p1, alpha=4)
    yield even.add(p0 - p2, alpha=4)
    yield far_even + far_odd
    yield far_even - far_odd
    yield even.add(odd, alpha=2)
    yield even.sub(odd, alpha=2)
    yield (p5 - p3).sub_(odd, alpha=4)


def _gather(products: Sequence[Tensor]) -> list[Tensor]:
    """The output transform: 6 products to 4 pixels."""
    m0, m1, m2, m3, m4, m5 = products
    near_sum, near_gap, far_sum, far_gap = m1 + m2, m1 - m2, m3 + m4, m3 - m4
    return [
        (m0 + near_sum).add_(far_sum),
        near_gap.add(far_gap, alpha=2),
        near_sum.add(far_sum, alpha=4),
        near_gap.add(far_gap, alpha=8).add_(m5),
    ]
