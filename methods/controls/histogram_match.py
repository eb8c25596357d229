"""Histogram matching."""

import torch
from torch import Tensor

from bench_datasets.samples import Batch
from methods import Method, register


def match_histogram(image: Tensor, reference: Tensor) -> Tensor:
    """Give each pixel the reference's value of the same rank, channel by channel."""
    pixels = image.flatten(1).contiguous()
    ordered = pixels.sort().values
    # Equal pixels share their middle rank, so that a flat area stays flat.
    below = torch.searchsorted(ordered, pixels)
    up_to = torch.searchsorted(ordered, pixels, right=True)
    values = reference.flatten(1).sort().values
    ranks = (below + up_to) * values.shape[1] // (2 * pixels.shape[1])
    return values.gather(1, ranks).reshape(image.shape)


@register("histogram-match")
class HistogramMatch(Method):
    """Each image takes the colour histograms of a random target training image."""

    title = "Histogram match"
    control = True
    reads_target_images = True

    def translate(self, batch: Batch, style: Tensor) -> Tensor:
        references = self.context.random_target_images(len(batch.images))
        return torch.stack(list(map(match_histogram, batch.images, references)))
