"""Batches of frames for task models. Augmentation is geometric only: a change of brightness or
colour would itself be a crude translation."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from bench.seeding import derive_seed
from bench.transfer import to_device
from bench_datasets.samples import VOID

Pixels = NDArray[np.uint8]  # N x H x W x 3
Boxes = NDArray[np.float32]  # M x 4 corners

IMAGENET_MEAN_AND_STD = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])


def device_of(network: nn.Module) -> torch.device:
    return next(network.parameters()).device


def to_images(pixels: Pixels, indices: Iterable[int], device: torch.device) -> Tensor:
    """N x 3 x H x W floats in [0, 1], channels last."""
    return to_device(pixels[list(indices)], device).permute(0, 3, 1, 2).float().div_(255)


def standardize(images: Tensor) -> Tensor:
    mean, std = to_device(IMAGENET_MEAN_AND_STD, images.device)[..., None, None]
    return (images - mean) / std


def pad_to_multiple(images: Tensor, multiple: int) -> Tensor:
    """Pad on the right and below, which leaves coordinates as they were."""
    below, right = (-side % multiple for side in images.shape[-2:])
    return F.pad(images, (0, right, 0, below)) if below or right else images


def large_enough(boxes: Boxes, min_side: float) -> NDArray[np.bool_]:
    # The allowance keeps a box of exactly that size from flickering with rounding.
    return (boxes[:, 2:] - boxes[:, :2]).min(axis=1) >= min_side - 1e-3


@dataclass(frozen=True)
class Views:
    """A step's frames, and how each is mirrored, zoomed and shifted.

    With coordinates from -1 to 1, a frame's point `p` is seen at `p * scale + shift`.
    """

    indices: NDArray[np.int64]
    scale: Tensor  # N x 2, x then y; x is negative where the frame is mirrored
    shift: Tensor  # N x 2

    @classmethod
    def draw(
        cls, indices: NDArray[np.int64], jitter: float, seed: int, step: int, *, mirror: bool = True
    ) -> "Views":
        count = len(indices)
        generator = np.random.default_rng(derive_seed(seed, "views", step))
        sign = generator.choice([-1.0 if mirror else 1.0, 1.0], count)
        zoom = generator.uniform(1 - jitter, 1 + jitter, count)
        return cls(
            indices=indices,
            scale=torch.from_numpy(np.stack([sign * zoom, zoom], axis=1)).float(),
            shift=torch.from_numpy(generator.uniform(-jitter, jitter, (count, 2))).float(),
        )

    def images(self, pixels: Pixels, device: torch.device) -> Tensor:
        images = self._warp(to_images(pixels, self.indices, device), "bilinear", outside=0.5)
        return images.contiguous(memory_format=torch.channels_last)

    def label_maps(self, maps: NDArray[np.uint8], device: torch.device) -> Tensor:
        chosen = to_device(maps[self.indices], device)
        return self._warp(chosen[:, None].float(), "nearest", outside=VOID)[:, 0].long()

    def boxes(self, slot: int, boxes: Boxes, size: tuple[int, int]) -> Boxes:
        """The boxes of the batch's frame `slot` as they are seen, cut off at the frame's edge."""
        half = np.array(size, np.float32) / 2
        scale, shift = self.scale[slot].numpy(), self.shift[slot].numpy()
        corners = (boxes.reshape(-1, 2, 2) / half - 1) * scale + shift
        return np.sort((corners.clip(-1, 1) + 1) * half, axis=1).reshape(-1, 4)

    def _warp(self, planes: Tensor, mode: str, outside: float) -> Tensor:
        """Changes `planes` in place where it can."""
        if not self.shift.any() and (self.scale.abs() == 1).all():
            for plane, mirrored in zip(planes, self.scale[:, 0] < 0, strict=True):
                if mirrored:
                    plane.copy_(plane.flip(-1))
            return planes
        # The axes are independent, so this grid costs a fraction of `affine_grid`'s.
        x, y = (
            to_device(self._origins(axis, length), planes.device)
            for axis, length in enumerate(reversed(planes.shape[-2:]))
        )
        grid = torch.stack(torch.broadcast_tensors(x[:, None, :], y[:, :, None]), dim=3)
        return F.grid_sample(planes.sub_(outside), grid, mode, align_corners=False).add_(outside)

    def _origins(self, axis: int, length: int) -> Tensor:
        """N x `length`: where in its frame each column or row of a view comes from."""
        centres = (2 * torch.arange(length) + 1) / length - 1
        return (centres - self.shift[:, axis, None]) / self.scale[:, axis, None]
