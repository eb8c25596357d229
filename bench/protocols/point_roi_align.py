"""RoIAlign with one sample a bin, for the light Faster R-CNN."""

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import MultiScaleRoIAlign


class PointRoIAlign(MultiScaleRoIAlign):
    """torchvision's values for boxes inside the image, with a several times faster backward pass.

    Each sample is a weighted sum of four positions' feature vectors, which is an embedding bag.
    """

    def __init__(self, side: int, stride: int) -> None:
        super().__init__(["0"], side, sampling_ratio=1)
        self.side, self.stride = side, stride

    def forward(self, features: dict[str, Tensor], boxes: list[Tensor], sizes: object) -> Tensor:
        maps = features["0"]
        channels, height, width = maps.shape[1:]
        corners = torch.cat(boxes) / self.stride
        rows, row_weights = self._neighbours(corners[:, 1], corners[:, 3], height)
        columns, column_weights = self._neighbours(corners[:, 0], corners[:, 2], width)
        owners = torch.cat([rows.new_full((len(each),), i) for i, each in enumerate(boxes)])
        rows = rows + height * owners[:, None, None]
        positions = width * rows[:, :, None, :, None] + columns[:, None, :, None, :]
        weights = row_weights[:, :, None, :, None] * column_weights[:, None, :, None, :]
        samples = functional.embedding_bag(
            positions.view(-1, 4),
            maps.permute(0, 2, 3, 1).reshape(-1, channels),
            per_sample_weights=weights.view(-1, 4),
            mode="sum",
        )
        return samples.view(-1, self.side, self.side, channels).permute(0, 3, 1, 2)

    def _neighbours(self, starts: Tensor, ends: Tensor, length: int) -> tuple[Tensor, Tensor]:
        """Along one axis, boxes x bins x 2: the positions around each centre, and their weights."""
        shares = (torch.arange(self.side, device=starts.device) + 0.5) / self.side
        centres = starts[:, None] + (ends - starts).clamp(min=1)[:, None] * shares
        before = centres.floor()
        positions = torch.stack([before, before + 1], dim=2).long().clamp(max=length - 1)
        return positions, torch.stack([before + 1 - centres, centres - before], dim=2)
