"""A 3x3 convolution with a quarter of the multiplications, in its gradients too.

This is F(4x4, 3x3) of Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks", 2016.
It is for float32 on a processor: bfloat16 has too few digits for it, and cuDNN has its own.
"""

import torch
from torch import Tensor
from torch.nn import functional


def _along_both_axes(rows: list[list[int]], divisor: int = 1) -> Tensor:
    matrix = torch.tensor(rows, dtype=torch.double) / divisor
    return torch.kron(matrix, matrix)


_OF_KERNEL = _along_both_axes(
    [[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]], divisor=24
)
_OF_TILE = _along_both_axes(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
_TO_PIXELS = _along_both_axes(
    [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
)


def winograd_kernels(weight: Tensor) -> Tensor:
    """36 x inputs x outputs: a matrix for each of a tile's places."""
    outputs, inputs = weight.shape[:2]
    kernels = _OF_KERNEL.to(weight.dtype) @ weight.permute(2, 3, 1, 0).reshape(9, -1)
    return kernels.view(36, inputs, outputs)


def winograd_conv2d(maps: Tensor, kernels: Tensor, bias: Tensor | None, reflect: bool) -> Tensor:
    """With stride 1, and padding 1 by zeros or by reflection."""
    count, inputs, height, width = maps.shape
    pixels = maps.permute(0, 2, 3, 1).reshape(-1, inputs)
    if not reflect:
        pixels = functional.pad(pixels, (0, 0, 0, 1))
    places = _tile_places(count, height, width, reflect)
    tiles = _OF_TILE.to(maps.dtype) @ pixels.index_select(0, places.flatten()).view(36, -1)
    products = torch.bmm(tiles.view(36, -1, inputs), kernels)
    made = (_TO_PIXELS.to(maps.dtype) @ products.view(36, -1)).view(4, 4, *places.shape[2:], -1)
    whole = made.permute(2, 3, 0, 4, 1, 5).flatten(3, 4).flatten(1, 2)[:, :height, :width]
    return (whole.contiguous() if bias is None else whole + bias).permute(0, 3, 1, 2)


def _tile_places(count: int, height: int, width: int, reflect: bool) -> Tensor:
    """6 x 6 x images x tiles down x tiles across: each pixel's number, or the next for a zero."""
    total = count * height * width
    numbers = torch.arange(total).view(count, height, width)
    if reflect:
        numbers = functional.pad(numbers, (1, 1, 1, 1), "reflect")
    else:
        numbers = functional.pad(numbers, (1, 1, 1, 1), value=total)
    # What fills the last tiles only reaches outputs that are cut off.
    numbers = functional.pad(numbers, (0, -width % 4, 0, -height % 4))
    return numbers.unfold(1, 6, 4).unfold(2, 6, 4).permute(3, 4, 0, 1, 2)
