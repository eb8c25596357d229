"""Night by hand."""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor
from torchvision.transforms.v2.functional import gaussian_blur

from bench_datasets.samples import Batch
from methods import Method, register

Gamma = Annotated[float, Field(gt=0, le=10)]


@register("darken")
class Darken(Method):
    """A random gamma curve, blur and noise for each image. It never sees the target."""

    title = "Darken"
    control = True

    class Settings(Method.Settings):
        gamma: tuple[Gamma, Gamma] = (2.0, 4.0)  # drawn between the two
        blur: float = Field(0.8, ge=0, le=5)  # the largest standard deviation, in pixels
        noise: float = Field(0.03, ge=0, le=1)  # the largest standard deviation; white is 1

    def translate(self, batch: Batch, style: Tensor) -> Tensor:
        return torch.stack([self.darken((image + 1) / 2) for image in batch.images]) * 2 - 1

    def darken(self, image: Tensor) -> Tensor:
        gamma, blur, noise = torch.rand(3).tolist()
        low, high = self.settings.gamma
        image = image ** (low + gamma * (high - low))
        if sigma := blur * self.settings.blur:
            image = gaussian_blur(image, 2 * round(2 * sigma) + 1, sigma).float()
        return (image + noise * self.settings.noise * torch.randn_like(image)).clamp(0, 1)
