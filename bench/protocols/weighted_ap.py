"""COCO's average precision under many weightings of the test groups, from one matching.

Whether a detection is a hit depends on its own image alone, so a resample changes only how often
it counts. Running torchmetrics for each resample would take minutes a cell.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from bench.protocols.detector import Found, Truth
from bench.protocols.resampling import Floats, Resampling, mean_over_classes

IOU_THRESHOLDS = [percent / 100 for percent in range(50, 100, 5)]
FALSE, HIT, IGNORED = range(3)


class Matches(NamedTuple):
    """Of one class, with the most confident detection first."""

    groups: NDArray[np.intp]  # of each detection
    outcomes: NDArray[np.int8]  # detections x IoU thresholds
    object_groups: NDArray[np.intp]  # of each labelled object


def resampled_ap(
    found: Sequence[Found],
    truths: Sequence[Truth],
    resampling: Resampling,
    ap50_points: int,
    map_points: int,
) -> dict[str, Floats]:
    """In percent, over the classes that each resample's labels hold."""
    weights = resampling.weights
    ap50, coco, present = [], [], []
    for matches in _match_classes(found, truths, resampling.group_of_frame):
        objects = np.bincount(matches.object_groups, minlength=len(weights)) @ weights
        present.append(objects > 0)
        total = np.zeros_like(objects)
        for threshold, outcomes in enumerate(matches.outcomes.T):
            hits, precision = _curves(matches.groups, outcomes, weights)
            total += _average_precision(hits, precision, objects, map_points)
            if threshold == 0:
                ap50.append(_average_precision(hits, precision, objects, ap50_points))
        coco.append(total / len(IOU_THRESHOLDS))
    return {
        name: 100 * mean_over_classes(np.array(by_class), np.array(present))
        for name, by_class in (("ap50", ap50), ("map", coco))
    }


def _curves(
    groups: NDArray[np.intp], outcomes: NDArray[np.int8], weights: Floats
) -> tuple[Floats, Floats]:
    """Hits x resamples: the count up to each hit, and the best precision from there on."""
    is_hit, is_false = outcomes == HIT, outcomes == FALSE
    hits = weights[groups[is_hit]].cumsum(axis=0)
    # False detections are many, and matter only as a sum between one hit and the next.
    next_hit = is_hit.cumsum()[is_false]
    shape = len(hits) + 1, len(weights)
    between = csr_array((np.ones(len(next_hit)), (next_hit, groups[is_false])), shape)[:-1]
    precision = hits / np.maximum(hits + (between @ weights).cumsum(axis=0), 1)
    return hits, np.maximum.accumulate(precision[::-1])[::-1]


def _average_precision(hits: Floats, precision: Floats, objects: Floats, points: int) -> Floats:
    points_reached = np.floor(hits * (points - 1) / np.maximum(objects, 1)) + 1
    return (np.diff(points_reached, axis=0, prepend=0) * precision).sum(axis=0) / points


def _match_classes(
    found: Sequence[Found], truths: Sequence[Truth], group_of_frame: NDArray[np.intp]
) -> list[Matches]:
    """For each class that the labels hold."""
    images = [_match_image(*pair) for pair in zip(found, truths, strict=True)]
    classes, confidences, outcomes = map(np.concatenate, zip(*images, strict=True))
    groups = np.repeat(group_of_frame, [len(image[0]) for image in images])
    labels = [truth.classes.numpy()[~truth.ignored.numpy()] for truth in truths]
    object_groups = np.repeat(group_of_frame, list(map(len, labels)))
    object_classes = np.concatenate(labels)

    ranked = np.argsort(-confidences, kind="stable")
    by_class = []
    for label in np.unique(object_classes):
        own = ranked[classes[ranked] == label]
        by_class.append(Matches(groups[own], outcomes[own], object_groups[object_classes == label]))
    return by_class


def _match_image(found: Found, truth: Truth) -> tuple[NDArray, NDArray, NDArray]:
    """The class, confidence and outcomes of each detection, the most confident first."""
    confidences = found.confidences.float().numpy()
    order = np.argsort(-confidences, kind="stable")
    classes, regions = found.classes.numpy()[order], truth.ignored.numpy()
    overlaps = _overlaps(found.boxes.numpy()[order], truth.boxes.numpy(), regions)

    # An ignored region takes any number of detections, of any class, that hit nothing else.
    covered = overlaps[:, regions].max(axis=1, initial=0)[:, None] >= IOU_THRESHOLDS
    outcomes = np.where(covered, IGNORED, FALSE).astype(np.int8)
    eligible = (classes[:, None] == truth.classes.numpy()) & ~regions
    detections, objects = np.nonzero(eligible & (overlaps >= IOU_THRESHOLDS[0]))
    pairs = zip(
        detections.tolist(), overlaps[detections, objects].tolist(), objects.tolist(), strict=True
    )
    # Each detection in turn takes the free object that it overlaps most; of equals, the last.
    candidates = sorted(pairs, key=lambda pair: (pair[0], -pair[1], -pair[2]))
    for column, threshold in enumerate(IOU_THRESHOLDS):
        taken, latest = set(), None
        for detection, overlap, labelled in candidates:
            if overlap >= threshold and detection != latest and labelled not in taken:
                taken.add(labelled)
                latest = detection
                outcomes[detection, column] = HIT
    return classes, confidences[order], outcomes


def _overlaps(found: NDArray, labelled: NDArray, regions: NDArray[np.bool_]) -> Floats:
    """IoU, or for an ignored region the share of the detection that lies in it."""
    a, b = found.astype(np.float64)[:, None], labelled.astype(np.float64)
    sides = np.minimum(a[..., 2:], b[:, 2:]) - np.maximum(a[..., :2], b[:, :2])
    shared = sides.clip(min=0).prod(axis=-1)
    area_a, area_b = ((box[..., 2:] - box[..., :2]).prod(axis=-1) for box in (a, b))
    whole = np.where(regions, area_a, area_a + area_b - shared)
    return np.divide(shared, whole, out=np.zeros_like(shared), where=shared > 0)
