"""Scores in percent, from torchmetrics.

Means over classes take the classes that the test labels hold, whatever was predicted, so that
every row of a table is averaged over the same ones.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torchmetrics.classification import MulticlassConfusionMatrix

from bench.protocols.protocol import NothingToScoreError, Scores
from bench_datasets.samples import VOID


def segmentation_scores(pairs: Iterable[tuple[Tensor, Tensor]], classes: Sequence[str]) -> Scores:
    """From batches of (predicted, true) label maps."""
    counts = _count(pairs, classes, "every pixel is void")
    iou = 100 * counts.hits / (counts.true + counts.predicted - counts.hits)
    return {
        "metrics": {
            "miou": iou.mean().item(),
            "class_acc": counts.recall.mean().item(),
            "fwiou": ((iou * counts.true).sum() / counts.true.sum()).item(),
        },
        "per_class": {"miou": counts.by_name(iou), "class_acc": counts.by_name(counts.recall)},
    }


def classification_scores(
    pairs: Iterable[tuple[Tensor, Tensor]], classes: Sequence[str], minor: Sequence[str] = ()
) -> Scores:
    """From batches of (predicted, true) classes."""
    counts = _count(pairs, classes, "every object is ignored or too small, or there is none")
    metrics = {
        "balanced_accuracy": counts.recall.mean().item(),
        "accuracy": (100 * counts.hits.sum() / counts.true.sum()).item(),
    }
    if minor:
        is_minor = torch.tensor([name in minor for name in counts.names])
        if not is_minor.any():
            raise NothingToScoreError(f"no image is of a minor class ({', '.join(minor)})")
        metrics["minor_accuracy"] = counts.recall[is_minor].mean().item()
    return {
        "metrics": metrics,
        "per_class": {"balanced_accuracy": counts.by_name(counts.recall)},
        "confusion": {"classes": list(classes), "counts": counts.matrix},
    }


class _Counts(NamedTuple):
    """A confusion matrix's diagonal and margins, for the classes that the labels hold."""

    names: list[str]
    hits: Tensor
    true: Tensor
    predicted: Tensor
    matrix: list[list[int]]  # of all classes

    @property
    def recall(self) -> Tensor:
        return 100 * self.hits / self.true

    def by_name(self, values: Tensor) -> dict[str, float]:
        return dict(zip(self.names, values.tolist(), strict=True))


def _count(pairs: Iterable[tuple[Tensor, Tensor]], classes: Sequence[str], if_none: str) -> _Counts:
    matrix = MulticlassConfusionMatrix(len(classes), ignore_index=VOID, validate_args=False)
    for predicted, true in pairs:
        matrix.update(predicted.cpu(), true.cpu())
    if not matrix.confmat.any():
        raise NothingToScoreError(if_none)
    confusion = matrix.compute().double()
    present = confusion.sum(dim=1) > 0
    return _Counts(
        names=[name for name, held in zip(classes, present, strict=True) if held],
        hits=confusion.diagonal()[present],
        true=confusion.sum(dim=1)[present],
        predicted=confusion.sum(dim=0)[present],
        matrix=confusion.long().tolist(),
    )
