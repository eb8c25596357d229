"""Checks boxes against their image, and brings them into its pixels."""

import numpy as np

from bench_datasets.custom.classes import Classes
from bench_datasets.custom.listing import BoxLabels
from bench_datasets.custom.problems import Problems
from bench_datasets.decoding import same_shape
from bench_datasets.samples import Objects, Size

_OVERHANG = 0.5  # of the image's side. A box that reaches further was drawn on another image


def to_objects(labels: BoxLabels, size: Size, classes: Classes, problems: Problems) -> Objects:
    """Clips boxes to the image, and drops repeated ones and those without area."""
    drawn_on = Size(1, 1) if labels.fractions else labels.scale or size
    rows: dict[tuple[float, ...], None] = {}
    if labels.boxes and labels.scale and not same_shape(labels.scale, size):
        turned = same_shape(Size(*labels.scale[::-1]), size)
        cause = "it was labelled before its rotation" if turned else "it was cropped or stretched"
        problems.add(
            "sizes",
            f"{labels.where(labels.boxes[0])}: is for a {labels.scale} image, but the image is "
            f"{size}: {cause}, or the stated size is wrong",
        )
    else:
        width, height = drawn_on
        for box in labels.boxes:
            left, top, right, bottom = box.corners
            left, top, right, bottom = left / width, top / height, right / width, bottom / height
            if right < left or bottom < top:
                cause = "has a negative width or height"
            elif not (left <= 1 and top <= 1 and right >= 0 and bottom >= 0):
                cause = "lies outside the image"
            elif min(left, top) < -_OVERHANG or max(right, bottom) > 1 + _OVERHANG:
                cause = "reaches far over the image's edge"
            elif not labels.fractions and 0 < max(box.corners) < 1:
                cause = "is in fractions of the image, where this format has pixels"
            else:
                if (index := classes.index(box.name)) is not None:
                    corners = max(left, 0), max(top, 0), min(right, 1), min(bottom, 1)
                    if corners[0] < corners[2] and corners[1] < corners[3]:
                        rows[*corners, index, box.ignored] = None
                continue
            problems.add("boxes", f"{labels.where(box)}: the box {cause}")
    table = np.array(list(rows), np.float64).reshape(-1, 6)
    pixels = (table[:, :4] * (*size, *size)).astype(np.float32)
    return Objects(pixels, table[:, 4].astype(np.int64), table[:, 5].astype(np.bool_))
