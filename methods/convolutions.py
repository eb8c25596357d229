"""torch's convolutions, with the same weights and values, around the paths that are slow."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from methods.winograd import winograd_conv2d, winograd_kernels

FEW_OUTPUTS = 4  # a processor computes 16 output channels at once, whether they are there or not
MANY_INPUTS = 32
WIDE = 64
WINOGRAD_CHANNELS = 128  # with fewer, the additions cost more than the multiplications saved
MANY_PIXELS = 1024  # with fewer, reading four times the weights does
SHORTEST_FOLDED_SIDE = 16  # of less, the edges are most of the work
INSTRUCTIONS = torch.backends.cpu.get_cpu_capability()


def _is_large_float32_work(maps: Tensor, weight: Tensor, channels: int) -> bool:
    return (
        min(weight.shape[:2]) >= channels
        and maps.device.type == "cpu"
        and maps.dtype == torch.float32
        and not torch.is_autocast_enabled("cpu")
        and maps.numel() >= MANY_PIXELS * maps.shape[1]
    )


def _suits_winograd(maps: Tensor, weight: Tensor) -> bool:
    has_avx = INSTRUCTIONS.startswith("AVX")
    return has_avx and _is_large_float32_work(maps, weight, WINOGRAD_CHANNELS)


def _wants_planar_gradient(maps: Tensor, weight: Tensor) -> bool:
    return INSTRUCTIONS == "AVX2" and _is_large_float32_work(maps, weight, WIDE)


class _Geometry(NamedTuple):
    """The last arguments of `torch.convolution`."""

    stride: Sequence[int]
    padding: Any
    dilation: Sequence[int] = (1, 1)
    transposed: bool = False
    output_padding: Sequence[int] = (0, 0)
    groups: int = 1


class _PlanarWeightGradient(torch.autograd.Function):
    """With AVX2 alone, oneDNN takes up to four times as long over that gradient channels-last."""

    @staticmethod
    def forward(context: Any, maps: Tensor, weight: Tensor, geometry: _Geometry) -> Tensor:
        context.save_for_backward(maps, weight)
        context.geometry = geometry
        return torch.convolution(maps, weight, None, *geometry)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None, None]:
        def gradients(tensors: Sequence[Tensor], *wanted: bool) -> Sequence[Tensor]:
            return torch.ops.aten.convolution_backward(*tensors, None, *context.geometry, wanted)

        tensors = gradient, *context.saved_tensors
        of_maps = of_weight = None
        if context.needs_input_grad[0]:
            of_maps = gradients(tensors, True, False, False)[0]
        if context.needs_input_grad[1]:
            of_weight = gradients([each.contiguous() for each in tensors], False, True, False)[1]
        return of_maps, of_weight, None


def _with_bias(maps: Tensor, bias: Tensor | None) -> Tensor:
    return maps if bias is None else maps.add_(bias.to(maps.dtype)[:, None, None])


def _for_four(bias: Tensor | None) -> Tensor | None:
    return None if bias is None else bias[:, None].expand(-1, 4).flatten()


class Conv2d(nn.Conv2d):
    _fixed_kernels: Tensor | None = None
    weights_are_fixed = False  # a promise that lets it keep what it derives from them

    def forward(self, maps: Tensor) -> Tensor:
        padding, reflect = self.padding, self.padding_mode == "reflect"
        is_3x3 = (self.kernel_size, self.stride, padding) == ((3, 3), (1, 1), (1, 1))
        if is_3x3 and _suits_winograd(maps, self.weight):
            return winograd_conv2d(maps, self._winograd_kernels(), self.bias, reflect)
        if reflect:
            # On a CPU, autocast would pad in float32, between two copies.
            with torch.autocast("cpu", enabled=False):
                maps = functional.pad(maps, self._reversed_padding_repeated_twice, "reflect")
            padding = (0, 0)
        if self._makes_pixels(maps):
            return functional.pixel_shuffle(
                functional.conv2d(maps, *self._for_blocks_of_four(), 2, padding), 2
            )
        if _wants_planar_gradient(maps, self.weight):
            geometry = _Geometry(self.stride, padding)
            return _with_bias(_PlanarWeightGradient.apply(maps, self.weight, geometry), self.bias)
        return functional.conv2d(maps, self.weight, self.bias, self.stride, padding)

    def _winograd_kernels(self) -> Tensor:
        if not self.weights_are_fixed:
            return winograd_kernels(self.weight)
        if self._fixed_kernels is None:
            self._fixed_kernels = winograd_kernels(self.weight.detach())
        return self._fixed_kernels

    def _makes_pixels(self, maps: Tensor) -> bool:
        narrowing = self.out_channels <= FEW_OUTPUTS and self.in_channels >= MANY_INPUTS
        even = not any(side % 2 for side in maps.shape[-2:])
        return narrowing and even and self.kernel_size == (7, 7) and self.stride == (1, 1)

    def _for_blocks_of_four(self) -> tuple[Tensor, Tensor | None]:
        """The kernel at four offsets, so that one step of stride 2 makes 2x2 outputs."""
        kernels = [
            functional.pad(self.weight, (right, 1 - right, down, 1 - down))
            for down in (0, 1)
            for right in (0, 1)
        ]
        return torch.stack(kernels, dim=1).flatten(0, 1), _for_four(self.bias)


class Upsampled5x5(nn.Module):
    """Nearest-neighbour doubling, then a 5x5 convolution, in a third of the multiplications.

    Such a kernel covers only 3x3 of the pixels before the doubling.
    """

    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        self.conv = conv

    def plainly(self, maps: Tensor) -> Tensor:
        return self.conv(functional.interpolate(maps, scale_factor=2))

    def forward(self, maps: Tensor) -> Tensor:
        if min(maps.shape[-2:]) < SHORTEST_FOLDED_SIDE:
            return self.plainly(maps)
        weight, bias = _folded(_folded(self.conv.weight, -2), -1), _for_four(self.conv.bias)
        if _suits_winograd(maps, weight):
            made = winograd_conv2d(maps, winograd_kernels(weight), bias, reflect=False)
        else:
            made = functional.conv2d(maps, weight, bias, padding=1)
        made = functional.pixel_shuffle(made, 2)
        if self.conv.padding_mode == "reflect":  # which is no doubled pixel, so edges are redone
            for edge in (slice(None, 2), slice(-2, None)):
                made[..., edge, :] = self.plainly(maps[..., edge, :])[..., edge, :]
                made[..., edge] = self.plainly(maps[..., edge])[..., edge]
        return made


def _folded(weight: Tensor, axis: int) -> Tensor:
    """Five taps on doubled pixels as three on single ones, for the even and the odd output."""
    a, b, c, d, e = weight.unbind(axis)
    even, odd = torch.stack([a + b, c + d, e], axis), torch.stack([a, b + c, d + e], axis)
    return torch.stack([even, odd], dim=1).flatten(0, 1)


class DoublingConv2d(nn.ConvTranspose2d):
    def __init__(self, inputs: int, outputs: int, bias: bool) -> None:
        super().__init__(inputs, outputs, 3, stride=2, padding=1, output_padding=1, bias=bias)

    def forward(self, maps: Tensor, output_size: list[int] | None = None) -> Tensor:
        # Inside the convolution, the bias's gradient costs as much as the weight's and the input's.
        if _wants_planar_gradient(maps, self.weight):
            geometry = _Geometry((2, 2), (1, 1), transposed=True, output_padding=(1, 1))
            return _with_bias(_PlanarWeightGradient.apply(maps, self.weight, geometry), self.bias)
        return _with_bias(functional.conv_transpose2d(maps, self.weight, None, 2, 1, 1), self.bias)
