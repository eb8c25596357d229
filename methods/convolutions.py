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
INSTRUCTIONS = torch.backends.cpu.get_cpu_capability()


def _is_large_float32_work(maps: Tensor, weight: Tensor, channels: int) -> bool:
    return (
        min(weight.shape[:2]) >= channels
        and maps.device.type == "cpu"
        and maps.dtype == torch.float32
        and not torch.is_autocast_enabled("cpu")
        and maps.numel() >= MANY_PIXELS * maps.shape[1]
    )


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


class Conv2d(nn.Conv2d):
    _fixed_kernels: Tensor | None = None
    weights_are_fixed = False  # a promise that lets it keep what it derives from them

    def forward(self, maps: Tensor) -> Tensor:
        padding, reflect = self.padding, self.padding_mode == "reflect"
        if self._suits_winograd(maps):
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

    def _suits_winograd(self, maps: Tensor) -> bool:
        return (
            (self.kernel_size, self.stride, self.padding) == ((3, 3), (1, 1), (1, 1))
            and INSTRUCTIONS.startswith("AVX")
            and _is_large_float32_work(maps, self.weight, WINOGRAD_CHANNELS)
        )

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
        bias = None if self.bias is None else self.bias[:, None].expand(-1, 4).flatten()
        return torch.stack(kernels, dim=1).flatten(0, 1), bias


class DoublingConv2d(nn.ConvTranspose2d):
    def __init__(self, inputs: int, outputs: int, bias: bool) -> None:
        super().__init__(inputs, outputs, 3, stride=2, padding=1, output_padding=1, bias=bias)

    def forward(self, maps: Tensor, output_size: list[int] | None = None) -> Tensor:
        # Inside the convolution, the bias's gradient costs as much as the weight's and the input's.
        if _wants_planar_gradient(maps, self.weight):
            geometry = _Geometry((2, 2), (1, 1), transposed=True, output_padding=(1, 1))
            return _with_bias(_PlanarWeightGradient.apply(maps, self.weight, geometry), self.bias)
        return _with_bias(functional.conv_transpose2d(maps, self.weight, None, 2, 1, 1), self.bias)
