"""torch's convolutions, with the same weights and values, around the paths that are slow."""

import torch
from torch import Tensor, nn
from torch.nn import functional

FEW_OUTPUTS = 4  # a processor computes 16 output channels at once, whether they are there or not
MANY_INPUTS = 32


class Conv2d(nn.Conv2d):
    def forward(self, maps: Tensor) -> Tensor:
        padding = self.padding
        if self.padding_mode == "reflect":
            # On a CPU, autocast would pad in float32, between two copies.
            with torch.autocast("cpu", enabled=False):
                maps = functional.pad(maps, self._reversed_padding_repeated_twice, "reflect")
            padding = (0, 0)
        if self._makes_pixels(maps):
            return functional.pixel_shuffle(
                functional.conv2d(maps, *self._for_blocks_of_four(), 2, padding), 2
            )
        return functional.conv2d(maps, self.weight, self.bias, self.stride, padding)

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
        maps = functional.conv_transpose2d(maps, self.weight, None, 2, 1, 1)
        return maps if self.bias is None else maps.add_(self.bias.to(maps.dtype)[:, None, None])
