"""Average precision in percent, from torchmetrics."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torchmetrics.detection import MeanAveragePrecision

from bench.protocols.detector import Found
from bench.protocols.protocol import NothingToScoreError, Scores

COCO_RECALL_POINTS = 101


class Truth(NamedTuple):
    boxes: Tensor  # M x 4 corners
    classes: Tensor  # M
    ignored: Tensor  # M


def _target(truth: Truth, class_count: int) -> dict[str, Tensor]:
    """COCO's ignore region holds for one class, so each is repeated for all of them."""
    regions = truth.boxes[truth.ignored]
    region_classes = torch.arange(class_count).repeat_interleave(len(regions))
    classes = truth.classes[~truth.ignored]
    return {
        "boxes": torch.cat([truth.boxes[~truth.ignored], regions.repeat(class_count, 1)]),
        "labels": torch.cat([classes, region_classes]),
        "iscrowd": torch.cat([torch.zeros_like(classes), torch.ones_like(region_classes)]),
    }


def detection_scores(
    found: Sequence[Found], truths: Sequence[Truth], classes: Sequence[str], recall_points: int
) -> Scores:
    """Means over the classes that the labels hold. `map` is always by COCO's rule."""
    if all(truth.ignored.all() for truth in truths):
        raise NothingToScoreError("every box is ignored or too small, or there is none")
    predictions = [{"boxes": f.boxes, "scores": f.confidences, "labels": f.classes} for f in found]
    targets = [_target(truth, len(classes)) for truth in truths]
    by_class = {}
    for points in {recall_points, COCO_RECALL_POINTS}:
        # The default thresholds are rounded to float32, where a recall of 1/10 falls short of 0.1.
        metric = MeanAveragePrecision(
            iou_thresholds=[percent / 100 for percent in range(50, 100, 5)],
            rec_thresholds=[point / (points - 1) for point in range(points)],
            extended_summary=True,
            backend="faster_coco_eval",
        )
        metric.update(predictions, targets)
        result = metric.compute()
        # IoU threshold x recall point x class, for boxes of any size and the most detections.
        precision = 100 * result["precision"][..., 0, -1].mean(1)
        names = [classes[index] for index in result["classes"].view(-1)]
        by_class[points] = {
            name: column for name, column in zip(names, precision.T, strict=True) if column[0] >= 0
        }
    per_class = {
        "ap50": {name: ap[0].item() for name, ap in by_class[recall_points].items()},
        "map": {name: ap.mean().item() for name, ap in by_class[COCO_RECALL_POINTS].items()},
    }
    metrics = {name: sum(each.values()) / len(each) for name, each in per_class.items()}
    return {"metrics": metrics, "per_class": per_class if len(classes) > 1 else {}}
