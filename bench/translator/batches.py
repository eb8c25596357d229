"""Stored images as the tensors that methods see, with only the labels that they may read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from bench.seeding import batch_indices, derive_seed
from bench.transfer import to_device
from bench_datasets.image_set import ImageSet
from bench_datasets.samples import VOID, Batch, Size


def to_floats(pixels: NDArray[np.uint8], device: str) -> Tensor:
    """N x H x W x 3 bytes as N x 3 x H x W in [-1, 1], laid out channels-last."""
    return to_device(pixels, device).permute(0, 3, 1, 2).float() / 127.5 - 1


def to_pixels(images: Tensor) -> NDArray[np.uint8]:
    levels = ((images.float() + 1) * 127.5).round().clamp(0, 255)
    return levels.byte().permute(0, 2, 3, 1).cpu().numpy()


class TargetImages(Sequence[Tensor]):
    """A set's images, read one at a time. None: the method did not ask for them."""

    def __init__(self, images: ImageSet | None, device: str) -> None:
        self._pixels = None if images is None else images.images
        self._device = device

    def _declared(self) -> NDArray[np.uint8]:
        if self._pixels is None:
            raise ValueError(
                "the target's images are withheld: set `reads_target_images = True` on the method"
            )
        return self._pixels

    def __len__(self) -> int:
        return len(self._declared())

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return to_floats(self._declared()[index], self._device).contiguous()
        return to_floats(self._declared()[index][None], self._device)[0].contiguous()


@dataclass(frozen=True)
class Sampler:
    """Training batches of one domain, as a function of the seed and the step alone."""

    images: ImageSet
    labelled: NDArray[np.int64] | None  # frames whose labels may be read; None: not declared
    size: Size
    flip: bool
    device: str
    seed: int
    layout: torch.memory_format = torch.channels_last

    def draw(self, stream: str, step: int, count: int, labelled_only: bool = False) -> Batch:
        if labelled_only and self.labelled is not None and len(self.labelled):
            places = batch_indices(len(self.labelled), count, step, self.seed, stream)
            frames = self.labelled[places]
        else:
            frames = batch_indices(len(self.images), count, step, self.seed, stream)

        random = np.random.default_rng(derive_seed(self.seed, stream, "crops", step))
        width, height = self.size
        pixels = np.empty((count, height, width, 3), np.uint8)
        maps = np.full((count, height, width), VOID, np.uint8)
        for slot, frame in enumerate(frames):
            left, top = random.integers(np.subtract(self.images.size, self.size), endpoint=True)
            window = frame, slice(top, top + height), slice(left, left + width)
            direction = -1 if self.flip and random.random() < 0.5 else 1
            pixels[slot] = self.images.images[window][:, ::direction]
            if self.labelled is not None and frame in self.labelled:
                maps[slot] = self.images.label_maps[window][:, ::direction]
        labels = None if self.labelled is None else to_device(maps, self.device).long()
        names = tuple(self.images.names[frame] for frame in frames)
        images = to_floats(pixels, self.device).contiguous(memory_format=self.layout)
        return Batch(images, labels, names)
