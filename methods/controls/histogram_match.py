"""Histogram matching."""

import torch
from torch import Tensor

from bench_datasets.samples import Batch
from methods import Method, register

TOP_LEVEL = 255


def _levels(images: Tensor) -> tuple[Tensor, Tensor]:
    """For each channel of each image: its pixels' 8-bit levels, and how many pixels have each."""
    levels = ((images.flatten(2) + 1) * (TOP_LEVEL / 2)).round().long().contiguous()
    counts = levels.new_zeros(*levels.shape[:2], TOP_LEVEL + 1)
    return levels, counts.scatter_add_(2, levels, torch.ones_like(levels))


def match_histograms(images: Tensor, references: Tensor) -> Tensor:
    """Give each pixel its reference's level of the same rank, channel by channel."""
    levels, counts = _levels(images)
    reference_levels, reference_counts = _levels(references)
    # Equal pixels share their middle rank, so that a flat area stays flat.
    ranks = (2 * counts.cumsum(2) - counts) * reference_levels.shape[2] // (2 * levels.shape[2])
    matched = torch.searchsorted(reference_counts.cumsum(2), ranks, right=True)
    return (matched / (TOP_LEVEL / 2) - 1).gather(2, levels).view(images.shape)


@register("histogram-match")
class HistogramMatch(Method):
    """Each image takes the colour histograms of a random target training image."""

    title = "Histogram match"
    control = True
    reads_target_images = True

    def translate(self, batch: Batch, style: Tensor) -> Tensor:
        references = self.context.random_target_images(len(batch.images))
        return match_histograms(batch.images, references)
