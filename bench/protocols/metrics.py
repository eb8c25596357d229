"""Scores in percent, from torchmetrics.

Means over classes take the classes that the test labels hold, whatever was predicted, so that
every row of a table is averaged over the same ones.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torchmetrics.classification import MulticlassConfusionMatrix
from torchmetrics.detection import MeanAveragePrecision

from bench.protocols.protocol import NothingToScoreError, Scores
from bench_datasets.samples import VOID

COCO_RECALL_POINTS = 101


class Truth(NamedTuple):
    boxes: Tensor  # M x 4 corners
    ignored: Tensor  # M


def detection_scores(
    found: Sequence[tuple[Tensor, Tensor]], truths: Sequence[Truth], recall_points: int
) -> Scores:
    """Single-class AP from each image's (boxes, confidences). `map` is always by COCO's rule."""
    if all(truth.ignored.all() for truth in truths):
        raise NothingToScoreError("every box is ignored or too small, or there is none")
    predictions = [
        {"boxes": boxes, "scores": confidences, "labels": torch.zeros(len(boxes), dtype=torch.long)}
        for boxes, confidences in found
    ]
    targets = [
        {"boxes": boxes, "iscrowd": ignored.long(), "labels": torch.zeros_like(ignored).long()}
        for boxes, ignored in truths
    ]
    results = {}
    for points in {recall_points, COCO_RECALL_POINTS}:
        # The default thresholds are rounded to float32, where a recall of 1/10 falls short of 0.1.
        metric = MeanAveragePrecision(
            iou_thresholds=[percent / 100 for percent in range(50, 100, 5)],
            rec_thresholds=[point / (points - 1) for point in range(points)],
            backend="faster_coco_eval",
        )
        metric.update(predictions, targets)
        results[points] = metric.compute()
    metrics = {
        "ap50": 100 * results[recall_points]["map_50"].item(),
        "map": 100 * results[COCO_RECALL_POINTS]["map"].item(),
    }
    return {"metrics": metrics, "per_class": {}}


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


def classification_scores(pairs: Iterable[tuple[Tensor, Tensor]], classes: Sequence[str]) -> Scores:
    """From batches of (predicted, true) classes."""
    counts = _count(pairs, classes, "every object is ignored or too small, or there is none")
    return {
        "metrics": {
            "balanced_accuracy": counts.recall.mean().item(),
            "accuracy": (100 * counts.hits.sum() / counts.true.sum()).item(),
        },
        "per_class": {"balanced_accuracy": counts.by_name(counts.recall)},
    }


class _Counts(NamedTuple):
    """A confusion matrix's diagonal and margins, for the classes that the labels hold."""

    names: list[str]
    hits: Tensor
    true: Tensor
    predicted: Tensor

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
    )
