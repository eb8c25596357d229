"""Loss terms that several methods share. All are means over elements, in float32."""

from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional

from bench_datasets.samples import VOID
from methods.blocks import resize_labels
from methods.discriminators import Discriminator

GanLoss = Literal["least-squares", "cross-entropy"]


def l1(first: Tensor, second: Tensor) -> Tensor:
    return functional.l1_loss(first.float(), second.float())


def _distance(scores: list[Tensor], goal: float, form: GanLoss) -> Tensor:
    """Summed over scales."""
    loss = (
        functional.mse_loss
        if form == "least-squares"
        else functional.binary_cross_entropy_with_logits
    )
    return torch.stack([loss(scale, torch.full_like(scale, goal)) for scale in scores]).sum()


def fooling_loss(
    discriminator: Discriminator, fake: Tensor, form: GanLoss = "least-squares"
) -> Tensor:
    """The generator's side of the game."""
    return _distance(discriminator(fake), 1.0, form)


def telling_loss(
    discriminator: Discriminator, real: Tensor, fake: Tensor, form: GanLoss = "least-squares"
) -> Tensor:
    """The discriminator's side: the term for real images plus the term for fakes."""
    if discriminator.mixes_samples:
        on_real, on_fake = discriminator(real), discriminator(fake)
    else:
        scores = discriminator(torch.cat([real, fake]))
        on_real = [scale[: len(real)] for scale in scores]
        on_fake = [scale[len(real) :] for scale in scores]
    return _distance(on_real, 1.0, form) + _distance(on_fake, 0.0, form)


def declared(labels: Tensor | None) -> Tensor:
    if labels is None:
        raise ValueError("these labels are withheld: name their domain in the method's `labels`")
    return labels


def label_loss(logits: Tensor, labels: Tensor | None) -> Tensor:
    """Cross-entropy over the pixels that are not void, and exactly 0 if there are none."""
    labels = resize_labels(declared(labels), logits)
    total = functional.cross_entropy(
        logits.float().contiguous(), labels, ignore_index=VOID, reduction="sum"
    )
    return total / (labels != VOID).sum().clamp(min=1)


def one_hot(labels: Tensor | None, classes: int, like: Tensor) -> Tensor:
    """One plane a class at the size of the maps `like`; a void pixel is 0 in all of them."""
    labels = resize_labels(declared(labels), like)
    planes = labels[..., None] == torch.arange(classes, device=labels.device)
    return planes.permute(0, 3, 1, 2).to(like.dtype)
