"""Average precision in percent, from torchmetrics, and the same on resamples of the groups."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torchmetrics.detection import MeanAveragePrecision

from bench.protocols.detector import Found, Truth
from bench.protocols.protocol import NothingToScoreError, Scores
from bench.protocols.resampling import Resampling
from bench.protocols.weighted_ap import IOU_THRESHOLDS, resampled_ap

COCO_RECALL_POINTS = 101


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
    found: Sequence[Found],
    truths: Sequence[Truth],
    classes: Sequence[str],
    recall_points: int,
    resampling: Resampling,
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
            iou_thresholds=IOU_THRESHOLDS,
            rec_thresholds=[point / (points - 1) for point in range(points)],
            extended_summary=True,
            backend="faster_coco_eval",
        )
        metric.update(predictions, targets)
        result = metric.compute()
        # IoU threshold x recall point x class, for boxes of any size and the most detections.
        precision = result["precision"][..., 0, -1].permute(2, 0, 1).double()
        names = [classes[index] for index in result["classes"].view(-1)]
        by_class[points] = {
            name: curves for name, curves in zip(names, precision, strict=True) if curves[0, 0] >= 0
        }
    chosen, coco = by_class[recall_points], by_class[COCO_RECALL_POINTS]
    per_class = {
        "ap50": {name: 100 * curves[0].mean().item() for name, curves in chosen.items()},
        "map": {name: 100 * curves.mean().item() for name, curves in coco.items()},
    }
    resampled = resampled_ap(found, truths, resampling, recall_points, COCO_RECALL_POINTS)
    return {
        "metrics": {name: sum(each.values()) / len(each) for name, each in per_class.items()},
        "per_class": per_class if len(classes) > 1 else {},
        "resamples": resampling.stored(resampled),
        "precision_recall": {
            name: curves[0].numpy().round(3).tolist() for name, curves in coco.items()
        },
    }
