"""Which of an image's labels a detector finds, and which detections belong to no label."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torchvision.ops import box_iou

from bench.protocols.detector import Found
from bench_datasets.samples import Objects

LEAST_IOU = 0.5
# A detection is on a labelled object, however badly, from this IoU or this share of its own area.
TOUCHING_IOU, INSIDE_SHARE = 0.1, 0.5

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Outcome:
    labels: NDArray[np.float32]  # the boxes that count
    lost: Flags  # for each label
    detections: NDArray[np.float32]  # the most confident first
    confidences: NDArray[np.float32]
    hits: Flags  # for each detection: it found a label
    excused: Flags  # it found none, but lies in an ignored region
    invented: Flags  # it is on nothing that is labelled, so is no second or badly placed box


def areas(boxes: NDArray[np.float32]) -> NDArray[Any]:
    return (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)


def match(found: Found, objects: Objects, confidence: float) -> Outcome:
    """As in COCO: each detection in turn takes the free label of its class that it fits best."""
    boxes, classes, confidences = (part.cpu() for part in found)
    order = confidences.argsort(descending=True, stable=True)
    order = order[confidences[order] >= confidence]
    detections = boxes[order].float().numpy()
    iou = np.nan_to_num(box_iou(torch.tensor(detections), torch.tensor(objects.boxes)).numpy())
    own = areas(detections)[:, None]
    shared = iou * (own + areas(objects.boxes)) / (1 + iou)
    inside = shared >= INSIDE_SHARE * own.clip(min=1e-6)

    free, hits = ~objects.ignored, np.zeros(len(order), np.bool_)
    for index, kind in enumerate(classes[order].tolist()):
        fits = iou[index] * (free & (objects.classes == kind))
        if fits.max(initial=0) >= LEAST_IOU:
            free[fits.argmax()], hits[index] = False, True
    return Outcome(
        labels=objects.boxes[~objects.ignored],
        lost=free[~objects.ignored],
        detections=detections,
        confidences=confidences[order].float().numpy(),
        hits=hits,
        excused=~hits & inside[:, objects.ignored].any(axis=1),
        invented=~(inside | (iou >= TOUCHING_IOU)).any(axis=1),
    )
