"""One labelled image, and a batch of images as methods see it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from torch import Tensor

VOID = 255
"""The value in a label map that no loss or score counts."""


class Size(NamedTuple):
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


@dataclass(frozen=True)
class Objects:
    """The labelled objects of one image."""

    boxes: NDArray[np.float32]  # M x 4: x1, y1, x2, y2 in pixels
    classes: NDArray[np.int64]  # indices into DatasetInfo.object_classes
    ignored: NDArray[np.bool_]  # regions that count neither as hits nor as misses


@dataclass(frozen=True)
class Sample:
    image: NDArray[np.uint8]  # H x W x 3, RGB
    mask: NDArray[np.uint8] | None = None  # H x W, indices into DatasetInfo.map_classes
    objects: Objects | None = None
    image_class: int | None = None  # an index into DatasetInfo.map_classes


@dataclass(frozen=True)
class Batch:
    images: Tensor  # N x 3 x H x W, floats in [-1, 1]
    labels: Tensor | None = (
        None  # N x H x W label maps, int64; None unless the method declared them
    )
    names: tuple[str, ...] = ()
