"""The layers from which the generators are built, and the aids that change them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from methods.convolutions import Conv2d, DoublingConv2d, Upsampled5x5
from methods.image_aids import Relight
from methods.interface import LayerAids
from methods.norms import InstanceNorm, StyledNorm

Norm = Callable[[int], nn.Module] | None


class Conv(NamedTuple):
    """One layer of a plan. In a decoder, stride 2 doubles the size."""

    kernel: int
    width: int
    stride: int = 1


class ToImage(nn.Module):
    def forward(self, maps: Tensor) -> Tensor:
        # Near -1, where night lies, bfloat16 is about as coarse as a grey level.
        return maps.float().tanh()


class Stack(nn.Sequential):
    """A sequence that hands a style, and the image being translated, to layers that take them."""

    def forward(
        self, maps: Tensor, style: Tensor | None = None, original: Tensor | None = None
    ) -> Tensor:
        for layer in self:
            if isinstance(layer, Stack):
                maps = layer(maps, style, original)
            elif isinstance(layer, StyledNorm):
                maps = layer(maps, style)
            elif isinstance(layer, Relight):
                maps = layer(maps, original)
            else:
                maps = layer(maps)
        return maps


class Residual(Stack):
    def forward(
        self, maps: Tensor, style: Tensor | None = None, original: Tensor | None = None
    ) -> Tensor:
        return maps + super().forward(maps, style)


class ImageToImage(Stack):
    """A whole generator, whose input is the original."""

    def forward(
        self, maps: Tensor, style: Tensor | None = None, original: Tensor | None = None
    ) -> Tensor:
        return super().forward(maps, style, original=maps)


@dataclass(frozen=True)
class Layers:
    """Builds layers in one paper's manner, except where an aid says otherwise."""

    aids: LayerAids
    norm: Norm = InstanceNorm
    slope: float = 0.0  # of the leaky ReLU
    reflect: bool = True  # how 7x7 layers and residual blocks pad
    reflect_everywhere: bool = False
    bias_before_norm: bool = True
    kaiming: bool = False  # otherwise N(0, 0.02)

    def activation(self) -> nn.Module:
        return nn.LeakyReLU(self.slope, inplace=True) if self.slope else nn.ReLU(inplace=True)

    def conv(
        self,
        inputs: int,
        layer: Conv,
        *,
        normed: bool = False,
        last: bool = False,
        reflect: bool = False,
        padding: int | None = None,
    ) -> nn.Conv2d:
        reflect = self.reflect_everywhere or (self.reflect and (reflect or layer.kernel == 7))
        conv = Conv2d(
            inputs,
            layer.width,
            layer.kernel,
            layer.stride,
            padding=(layer.kernel - 1) // 2 if padding is None else padding,
            padding_mode="reflect" if reflect and not self.aids.zero_padding else "zeros",
            bias=self.bias_before_norm or not normed,
        )
        self.initialise(conv, normed=normed, last=last)
        return conv

    def initialise(
        self, layer: nn.Conv2d | nn.ConvTranspose2d | nn.Linear, *, normed: bool, last: bool
    ) -> None:
        # N(0, 0.02) suits wide layers. In narrow ones with no norm, the signal dies out.
        if self.aids.scaled_init and not normed and not last:
            nn.init.kaiming_normal_(layer.weight, self.slope)
        elif self.kaiming and not self.aids.scaled_init:
            nn.init.kaiming_normal_(layer.weight)
        else:
            nn.init.normal_(layer.weight, std=0.02)
        if layer.bias is not None:
            nn.init.zeros_(layer.bias)

    def _norm(self, width: int) -> list[nn.Module]:
        return [self.norm(width)] if self.norm else []

    def unit(
        self, inputs: int, layer: Conv, *, reflect: bool = False, padding: int | None = None
    ) -> Stack:
        """Convolution, norm, activation."""
        conv = self.conv(inputs, layer, normed=bool(self.norm), reflect=reflect, padding=padding)
        return Stack(conv, *self._norm(layer.width), self.activation())

    def chain(self, inputs: int, plan: Sequence[Conv]) -> Stack:
        widths = [inputs, *(layer.width for layer in plan)]
        return Stack(*map(self.unit, widths, plan))

    def block(self, width: int, *, first: "Layers | None" = None, dropout: float = 0) -> Residual:
        """A residual block; `first` builds its first half, if that differs."""
        layer = Conv(3, width)
        return Residual(
            (first or self).unit(width, layer, reflect=True),
            self.conv(width, layer, normed=bool(self.norm), reflect=True),
            *self._norm(width),
            *([nn.Dropout(dropout)] if dropout else []),
        )

    def blocks(self, width: int, count: int, dropout: float = 0) -> Stack:
        return Stack(*(self.block(width, dropout=dropout) for _ in range(count)))

    def encoder(self, *plan: Conv) -> Stack:
        """From an image down to the width of the residual blocks."""
        if self.aids.light_ends:
            plan = (Conv(4, plan[-1].width // 2, 2), plan[-1])
        return self.chain(3, plan)

    def _sub_pixel(self, inputs: int, width: int, *, normed: bool, last: bool) -> list[nn.Module]:
        conv = self.conv(inputs, Conv(3, 4 * width), normed=normed, last=last)
        with torch.no_grad():  # ICNR: the four sub-pixels start alike, so there is no checkerboard
            conv.weight.copy_(conv.weight[::4].repeat_interleave(4, dim=0))
        return [conv, nn.PixelShuffle(2)]

    def _doubling(self, inputs: int, layer: Conv, resize: bool) -> Stack:
        normed = bool(self.norm)
        doubling: list[nn.Module]
        if self.aids.pixel_shuffle:
            doubling = self._sub_pixel(inputs, layer.width, normed=normed, last=False)
        elif resize:
            conv = self.conv(inputs, layer._replace(stride=1), normed=normed)
            doubling = (
                [Upsampled5x5(conv)] if layer.kernel == 5 else [nn.Upsample(scale_factor=2), conv]
            )
        else:
            bias = self.bias_before_norm or not normed
            transposed = DoublingConv2d(inputs, layer.width, bias)
            self.initialise(transposed, normed=normed, last=False)
            doubling = [transposed]
        return Stack(*doubling, *self._norm(layer.width), self.activation())

    def upsampler(self, inputs: int, *plan: Conv, resize: bool = False) -> tuple[Stack, int]:
        """From the residual blocks up to the last layer, and the width that it ends with."""
        if self.aids.light_ends:
            plan = (plan[0]._replace(width=inputs // 2),)
        stack = Stack()
        for layer in plan:
            doubles = layer.stride == 2
            stack.append(
                self._doubling(inputs, layer, resize) if doubles else self.unit(inputs, layer)
            )
            inputs = layer.width
        return stack, inputs

    def image_decoder(
        self, inputs: int, *plan: Conv, kernel: int = 7, resize: bool = False
    ) -> Stack:
        """An upsampler, then the layer that makes pixels."""
        upsampler, width = self.upsampler(inputs, *plan, resize=resize)
        if self.aids.input_skip:
            layer = Conv(3 if self.aids.light_ends else kernel, 7 if self.aids.skip_blur else 6)
            return Stack(upsampler, self.conv(width, layer, last=True), Relight())
        if self.aids.light_ends:
            last = self._sub_pixel(width, 3, normed=False, last=True)
        else:
            last = [self.conv(width, Conv(kernel, 3), last=True)]
        return Stack(upsampler, *last, ToImage())

    def class_layer(self, classes: int) -> Conv:
        """What follows an upsampler in a mask decoder. With light ends, masks are half size."""
        return Conv(3 if self.aids.light_ends else 7, classes)


def down_plan(width: int, kernel: int = 3) -> tuple[Conv, ...]:
    """The encoder of CycleGAN and of most of its successors."""
    return Conv(7, width), Conv(kernel, 2 * width, 2), Conv(kernel, 4 * width, 2)


def up_plan(width: int, kernel: int = 3) -> tuple[Conv, ...]:
    return Conv(kernel, 2 * width, 2), Conv(kernel, width, 2)


def random_style(images: Tensor, size: int) -> Tensor:
    return torch.randn(len(images), size, device=images.device)


def resize_labels(labels: Tensor, like: Tensor) -> Tensor:
    """Label maps at the size of the maps `like`, by nearest neighbour."""
    if labels.shape[-2:] == like.shape[-2:]:
        return labels
    resized = functional.interpolate(labels[:, None].float(), like.shape[-2:], mode="nearest-exact")
    return resized[:, 0].long()
