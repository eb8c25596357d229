"""Runs a method on pixels, and checks what it returns."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from bench.loop import DivergedError
from bench.seeding import derive_seed
from bench.transfer import to_device
from bench.translator.batches import to_floats, to_pixels
from bench.translator.build import WEIGHTS_FILE
from bench.work import Runtime
from bench_datasets.samples import VOID, Batch
from methods import Method

LARGEST_VALUE = 1.5  # a little overshoot is clipped; more means that the scale is wrong

Pixels = NDArray[np.uint8]


class Inference:
    """`weights` is the weights file, or the folder that holds it."""

    def __init__(self, method: Method, weights: Path | None, runtime: Runtime) -> None:
        self.method, self.runtime = method.eval(), runtime
        self.declaration = method.declare(method.settings)
        if self.declaration.learns:
            if weights is None:
                raise ValueError(f"{method.name} must be trained before it translates")
            file = weights / WEIGHTS_FILE if weights.is_dir() else weights
            method.load_state_dict(torch.load(file, map_location="cpu", weights_only=True))

    def styles(self, count: int, *seed: int | str) -> Tensor:
        random = torch.Generator().manual_seed(derive_seed(*seed))
        return torch.randn(count, self.declaration.style_size, generator=random)

    def __call__(
        self, pixels: Pixels, styles: Tensor, names: Sequence[str], labels: Pixels | None
    ) -> Pixels:
        """N x H x W x 3 bytes in and out. `labels` are N x H x W label maps."""
        return to_pixels(self.floats(pixels, styles, names, labels))

    def floats(
        self, pixels: Pixels, styles: Tensor, names: Sequence[str], labels: Pixels | None
    ) -> Tensor:
        batch = self._padded_batch(pixels, names, labels)
        with torch.no_grad(), self.runtime.autocast():
            output = self.method.translate(batch, styles.to(self.runtime.device))
        height, width = pixels.shape[1:3]
        return self._check(output, batch)[..., :height, :width]

    def _padded_batch(self, pixels: Pixels, names: Sequence[str], labels: Pixels | None) -> Batch:
        device, multiple = self.runtime.device, self.method.size_multiple
        height, width = pixels.shape[1:3]
        padding = (0, -width % multiple, 0, -height % multiple)
        images = to_floats(pixels, device)
        images = functional.pad(images, padding, "replicate") if any(padding) else images
        maps = None
        if labels is not None:
            maps = functional.pad(to_device(labels, device).long(), padding, value=VOID)
        # Else the usual layout, so that a plug-in may call `view`.
        images = images if self.method.channels_last else images.contiguous()
        return Batch(images, maps, tuple(names))

    def _check(self, output: object, batch: Batch) -> Tensor:
        said = f"{self.method.name}: translate returned"
        if not isinstance(output, Tensor):
            raise TypeError(f"{said} {type(output).__name__}, not a tensor")
        if output.shape != batch.images.shape:
            shapes = f"{tuple(output.shape)} for images of shape {tuple(batch.images.shape)}"
            raise ValueError(f"{said} the shape {shapes}")
        extremes = torch.stack([output.amin(), output.amax()])  # both are NaN if any value is
        if not extremes.isfinite().all():
            raise DivergedError(f"{said} values that are not finite (NaN or infinity)")
        low, high = extremes.tolist()
        if max(-low, high) > LARGEST_VALUE:
            raise ValueError(f"{said} values from {low:.3g} to {high:.3g}; the range is [-1, 1]")
        return output
