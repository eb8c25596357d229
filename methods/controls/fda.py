"""Fourier domain adaptation."""

import torch
from pydantic import Field
from torch import Tensor

from bench_datasets.samples import Batch
from methods import Method, register


@register("fda")
class Fda(Method):
    """Yang and Soatto, "FDA: Fourier Domain Adaptation for Semantic Segmentation", CVPR 2020.

    Each image keeps its phases and takes the lowest amplitudes of a random target training image.
    Only that image transform is here, not the paper's self-training. On images whose shorter side
    is under 1 / `beta` pixels, only the mean colour changes.
    """

    title = "FDA"
    control = True
    reads_target_images = True

    class Settings(Method.Settings):
        beta: float = Field(0.01, ge=0, le=0.5)  # the highest swapped frequency / the shorter side

    def translate(self, batch: Batch, style: Tensor) -> Tensor:
        height, width = batch.images.shape[-2:]
        references = self.context.random_target_images(len(batch.images))
        # From black = 0, so that the mean brightness is an amplitude and not a sign.
        spectrum, other = torch.fft.rfft2(batch.images + 1), torch.fft.rfft2(references + 1)
        highest = int(self.settings.beta * min(height, width))
        rows = torch.arange(height, device=spectrum.device)[:, None]
        columns = torch.arange(spectrum.shape[-1], device=spectrum.device)
        low = (torch.minimum(rows, height - rows) <= highest) & (columns <= highest)
        swapped = torch.where(low, torch.polar(other.abs(), spectrum.angle()), spectrum)
        return (torch.fft.irfft2(swapped, (height, width)) - 1).clamp(-1, 1)
