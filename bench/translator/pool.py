"""A memory of earlier fakes, so that a discriminator does not forget them."""

import torch
from torch import Tensor


class ImagePool:
    def __init__(self, size: int) -> None:
        self.size = size
        self.images: list[Tensor] = []

    def exchange(self, fakes: Tensor) -> Tensor:
        """Once the pool is full, each fake is swapped for a stored one with probability 0.5."""
        if not self.size:
            return fakes
        shown = []
        slots = torch.randint(2 * self.size, (len(fakes),)).tolist()
        for fake, slot in zip(fakes.split(1), slots, strict=True):
            if len(self.images) < self.size:
                self.images.append(fake.clone())
            elif slot < self.size:
                fake, self.images[slot] = self.images[slot].to(fake.device), fake.clone()
            shown.append(fake)
        return torch.cat(shown)

    def state_dict(self) -> list[Tensor]:
        return self.images

    def load_state_dict(self, state: list[Tensor]) -> None:
        self.images = state
