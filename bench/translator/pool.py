"""A memory of earlier fakes, so that a discriminator does not forget them."""

import torch
from torch import Tensor


class ImagePool:
    """Its choices are made by tensor operations, so that a recorded step can replay them."""

    def __init__(self, size: int, device: str) -> None:
        self.size = size
        self.images = torch.empty(0, device=device)  # the last row takes what is not to be kept
        self.seen = torch.zeros(1, dtype=torch.long, device=device)

    def exchange(self, fakes: Tensor) -> Tensor:
        """Once the pool is full, each fake is swapped for a stored one with probability 0.5."""
        if not self.size:
            return fakes
        if not len(self.images):
            self.images = fakes.new_zeros(self.size + 1, *fakes.shape[1:])
        shown = torch.empty_like(fakes)
        for fake, place in zip(fakes.split(1), shown.split(1), strict=True):
            full = self.seen >= self.size
            drawn = torch.randint_like(self.seen, 2 * self.size).clamp(max=self.size)
            slot = torch.where(full, drawn, self.seen)
            place.copy_(torch.where(full & (slot < self.size), self.images[slot], fake))
            self.images[slot] = fake
            self.seen += 1
        return shown

    def state_dict(self) -> list[Tensor]:
        return [self.images, self.seen]

    def load_state_dict(self, state: list[Tensor]) -> None:
        self.images, self.seen = (part.to(self.seen.device) for part in state)
