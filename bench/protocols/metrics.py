"""Scores in percent, from torchmetrics' confusion matrix, and the same on resamples of the groups.

Means over classes take the classes that the test labels hold, whatever was predicted, so that
every row of a table is averaged over the same ones.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor
from torchmetrics.classification import MulticlassConfusionMatrix

from bench.protocols.protocol import NothingToScoreError, Scores
from bench.protocols.resampling import Floats, Resampling, mean_over_classes
from bench_datasets.samples import VOID


class Predictions(NamedTuple):
    """A batch of N classes, or of N label maps."""

    predicted: Tensor
    true: Tensor
    frames: Sequence[int]  # the test frame of each of the N


class _Counts(NamedTuple):
    """A confusion matrix's diagonal and margins. Each has classes along its first axis."""

    hits: Floats
    true: Floats
    predicted: Floats

    @property
    def recall(self) -> Floats:
        return 100 * self.hits / np.maximum(self.true, 1)

    @property
    def iou(self) -> Floats:
        return 100 * self.hits / np.maximum(self.true + self.predicted - self.hits, 1)


class _Tally(NamedTuple):
    matrix: NDArray[np.int64]
    resampled: _Counts

    @property
    def whole(self) -> _Counts:
        matrix = self.matrix.astype(np.float64)
        return _Counts(matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0))

    def by_name(self, values: Floats, classes: Sequence[str]) -> dict[str, float]:
        return {classes[i]: values[i].item() for i in np.flatnonzero(self.whole.true).tolist()}


def segmentation_scores(
    batches: Iterable[Predictions], classes: Sequence[str], resampling: Resampling
) -> Scores:
    def metrics(counts: _Counts) -> dict[str, Floats]:
        return {
            "miou": mean_over_classes(counts.iou, counts.true > 0),
            "class_acc": mean_over_classes(counts.recall, counts.true > 0),
            "fwiou": mean_over_classes(counts.iou, counts.true),
        }

    tally = _count(batches, len(classes), resampling, "every pixel is void")
    per_class = {
        "miou": tally.by_name(tally.whole.iou, classes),
        "class_acc": tally.by_name(tally.whole.recall, classes),
    }
    return _scores(metrics, tally, per_class, resampling)


def classification_scores(
    batches: Iterable[Predictions],
    classes: Sequence[str],
    resampling: Resampling,
    minor: Sequence[str] = (),
) -> Scores:
    is_minor = np.isin(classes, minor)

    def metrics(counts: _Counts) -> dict[str, Floats]:
        recall, held = counts.recall, counts.true > 0
        values = {
            "balanced_accuracy": mean_over_classes(recall, held),
            "accuracy": mean_over_classes(recall, counts.true),
        }
        if minor:
            values["minor_accuracy"] = mean_over_classes(recall[is_minor], held[is_minor])
        return values

    if_none = "every object is ignored or too small, or there is none"
    tally = _count(batches, len(classes), resampling, if_none)
    if minor and not tally.matrix[is_minor].any():
        raise NothingToScoreError(f"no image is of a minor class ({', '.join(minor)})")
    per_class = {"balanced_accuracy": tally.by_name(tally.whole.recall, classes)}
    scores = _scores(metrics, tally, per_class, resampling)
    scores["confusion"] = {"classes": list(classes), "counts": tally.matrix.tolist()}
    return scores


def _scores(
    metrics: Callable[[_Counts], dict[str, Floats]],
    tally: _Tally,
    per_class: dict[str, dict[str, float]],
    resampling: Resampling,
) -> Scores:
    return {
        "metrics": {name: value.item() for name, value in metrics(tally.whole).items()},
        "per_class": per_class,
        "resamples": resampling.stored(metrics(tally.resampled)),
    }


def _count(
    batches: Iterable[Predictions], classes: int, resampling: Resampling, if_none: str
) -> _Tally:
    matrix = MulticlassConfusionMatrix(classes, ignore_index=VOID, validate_args=False)
    by_group = np.zeros((len(resampling.weights), 3, classes))
    for predicted, true, frames in batches:
        predicted, true = predicted.cpu(), true.cpu()
        matrix.update(predicted, true)
        groups = resampling.group_of_frame[list(frames)]
        np.add.at(by_group, groups, _item_counts(predicted, true, classes))
    if not matrix.confmat.any():
        raise NothingToScoreError(if_none)
    resampled = _Counts(*by_group.transpose(1, 2, 0) @ resampling.weights)
    return _Tally(matrix.compute().numpy(), resampled)


def _item_counts(predicted: Tensor, true: Tensor, classes: int) -> NDArray[np.intp]:
    """Items x 3 x classes, in the order of `_Counts`."""
    items = len(true)
    said, labels = predicted.numpy().reshape(items, -1), true.numpy().reshape(items, -1)
    counted, offsets = labels != VOID, classes * np.arange(items)[:, None]
    said, labels = (said + offsets)[counted], (labels + offsets)[counted]
    parts = labels[said == labels], labels, said
    counts = [np.bincount(part, minlength=items * classes) for part in parts]
    return np.reshape(counts, (3, items, classes)).swapaxes(0, 1)
