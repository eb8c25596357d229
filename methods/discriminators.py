"""Discriminators that score patches of an image, at one scale or several."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from torch import Tensor, nn
from torch.nn import functional

from bench_datasets.samples import Size
from methods.blocks import Conv, Layers, Stack
from methods.image_aids import LocalContrast

SMALL_SIDE = 64
SMALLEST_MAP = 4


def fitting_depth(depth: int, size: Size, trimmed: int = 0) -> int:
    """How many stride-2 layers to keep: on small images, those that leave 4x4 scores.

    `trimmed` is what the layers after them take off each side's length.
    """
    side = min(size)
    while side < SMALL_SIDE and depth > 1 and (side >> depth) - trimmed < SMALLEST_MAP:
        depth -= 1
    return depth


def halving_plan(kernel: int, width: int, depth: int, widest: int = 8) -> list[Conv]:
    """Stride-2 layers whose width doubles, up to `widest` times the first."""
    return [Conv(kernel, width * min(2**index, widest), 2) for index in range(depth)]


def image_filters(layers: Layers) -> list[nn.Module]:
    """What the aids put before an image discriminator's first layer."""
    return [LocalContrast()] if layers.aids.contrast_discriminators else []


def patch_scorer(
    layers: Layers,
    plan: Sequence[Conv],
    last_kernel: int,
    *,
    last_padding: int | None = None,
    norm_first: bool = False,
) -> Stack:
    plain = replace(layers, norm=None)
    if layers.aids.plain_discriminators:
        layers = plain
    return Stack(
        *image_filters(layers),
        (layers if norm_first else plain).unit(3, plan[0]),
        layers.chain(plan[0].width, plan[1:]),
        layers.conv(plan[-1].width, Conv(last_kernel, 1), last=True, padding=last_padding),
    )


class Discriminator(nn.Module):
    """Gives one map of logits for each scorer; each sees the image at half the size of the last."""

    def __init__(self, *scorers: nn.Module) -> None:
        super().__init__()
        self.scorers = nn.ModuleList(scorers)
        self.mixes_samples = any(
            isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d) for layer in self.modules()
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        scores = []
        for index, scorer in enumerate(self.scorers):
            if index:
                images = functional.avg_pool2d(images, 3, 2, 1, count_include_pad=False)
            scores.append(scorer(images).float())
        return scores


def multi_scale(scorer: Callable[[], nn.Module], scales: int, size: Size) -> Discriminator:
    return Discriminator(*(scorer() for _ in range(scales if min(size) >= SMALL_SIDE else 1)))
