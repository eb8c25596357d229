"""PNGs with boxes beside them as data, in the form of the records' `Picture`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from torch import nn

from bench.diagnosis.matching import Outcome, match
from bench.protocols.detection import Detection
from bench.protocols.detector import Detector
from bench.protocols.frames import device_of, to_images
from bench_datasets.image_set import ImageSet

SHOWN_IMAGES = 4
SHOWN_CONFIDENCE = 0.25

Picture = dict[str, Any]


def save(pixels: NDArray[np.uint8], folder: Path, name: str) -> str:
    Image.fromarray(pixels).save(folder / name)
    return name


def box(corners: NDArray[np.float32], kind: str, **more: object) -> dict[str, Any]:
    return {"xyxy": [round(edge, 1) for edge in corners.tolist()], "kind": kind, **more}


def boxes_of(outcome: Outcome, false: NDArray[np.bool_]) -> Iterator[dict[str, Any]]:
    """Every label, every hit, and the detections marked in `false`."""
    for corners, lost in zip(outcome.labels, outcome.lost, strict=True):
        yield box(corners, "lost" if lost else "label")
    for kind, chosen in (("found", outcome.hits), ("false", false)):
        for index in np.flatnonzero(chosen):
            score = round(float(outcome.confidences[index]), 2)
            yield box(outcome.detections[index], kind, score=score)


def detection_pictures(
    protocol: Detection[Any], network: nn.Module, frames: ImageSet, folder: Path
) -> list[Picture]:
    """The labels alone choose the images, so every row of a table shows the same ones."""
    truths = (protocol.counted(frames.objects(index)) for index in range(len(frames)))
    pictures: list[Picture] = []
    for index, objects in enumerate(truths):
        if len(pictures) == SHOWN_IMAGES:
            break
        if not objects.ignored.all():
            image = to_images(frames.images, [index], device_of(network))
            (found,) = cast(Detector, network).detect(image)
            outcome = match(found, objects, SHOWN_CONFIDENCE)
            pictures.append(
                {
                    "file": save(frames.images[index], folder, f"detections-{index}.png"),
                    "boxes": list(boxes_of(outcome, ~outcome.hits & ~outcome.excused)),
                    "note": frames.names[index],
                }
            )
    return pictures
