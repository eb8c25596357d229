"""The shapes of the ten digits, as pen strokes in a unit square whose y points down."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]  # N x 2: x, y

# A stroke is a smooth curve through its points "xy", in tenths; "a" is ten. Strokes end at "|".
PRINTED = (
    ("50 11 05 19 5a 99 a5 91 50", "50 10 03 07 1a 5a 9a a7 a3 90 50"),
    ("50 5a", "22 60|60 6a", "22 50|50 5a|1a 9a"),
    ("12 30 70 93 56 0a|0a aa", "13 21 50 81 93 75 27 1a|1a 9a"),
    ("11 50 81 83 45|45 86 98 5a 09", "10 90|90 44|44 85 98 5a 09"),
    ("7a 70|70 07|07 a7", "40 07|07 a7|74 7a"),
    ("90 20|20 15|15 54 96 98 5a 09", "90 10|10 14|14 64 96 98 6a 1a"),
    ("91 60 21 06 29 5a 89 97 85 54 16", "60 33 17 29 5a 89 97 85 54 25"),
    ("00 a0|a0 3a", "02 00|00 a0|a0 65 4a"),
    ("55 23 21 50 81 83 55|55 16 19 5a 99 96 55", "55 14 11 50 91 94 55|55 06 09 5a a9 a6 55"),
    ("19 4a 89 a4 81 50 21 13 25 56 94", "4a 77 93 81 50 21 13 25 56 85"),
)
WRITTEN = (
    ("50 12 06 3a 78 a4 80 41", "70 32 16 29 5a 97 93 60 21", "40 14 19 5a 98 a4 71 42"),
    ("50 55 5a", "50 45 5a", "60 55 5a", "33 60|60 5a", "32 50|50 5a|2a 8a"),
    (
        "12 40 81 74 1a|1a 59 aa",
        "21 50 82 76 4a 19 27 57 9a",
        "00 40 81|81 45 19|19 59 a9",
        "33 31 60 82 67 29 08 36 78 a8",
    ),
    ("11 50 81 73 45|45 86 88 4a 09", "20 70 72 34|34 74 97 6a 2a", "10 80|80 44|44 86 79 3a 18"),
    (
        "20 13 06|06 56 a5|80 75 7a",
        "60 06|06 a6|62 6a",
        "10 14 46 84|90 85 6a",
        "40 15 55 95|72 5a",
    ),
    ("30 24|24 64 87 5a 19|30 60 a0", "a0 51 23 45 77 6a 19", "31 25|25 75 88 4a 08|41 a0"),
    ("70 33 17 4a 88 86 56 39", "50 24 28 5a 98 85 46 27", "80 42 16 29 69 77 57 28"),
    ("01 50 90|90 65 4a", "13 10|10 51 90|90 75 6a", "10 80|80 65 4a|26 95", "11 60 82 66 5a"),
    (
        "81 50 21 34 77 6a 29 36 73 91",
        "55 23 30 70 73 55|55 27 3a 7a 87 55",
        "70 31 33 66 69 3a 18 45 a1",
    ),
    ("81 50 12 25 64 81|81 75 6a", "82 60 21 14 45 83|82 86 8a", "81 40 12 34 82|81 86 6a 29"),
)
_STEPS = 4  # line pieces between two of a stroke's points
_FRACTION_BITS = 4


@cache
def strokes(glyph: str) -> tuple[Points, ...]:
    return tuple(
        _spline(np.array([[int(digit, 11) for digit in point] for point in stroke.split()]) / 10)
        for stroke in glyph.split("|")
    )


def _spline(points: Points) -> Points:
    """Catmull-Rom: the curve passes through every point."""
    padded = np.concatenate([2 * points[:1] - points[1:2], points, 2 * points[-1:] - points[-2:-1]])
    before, start, end, after = (padded[i : i + len(points) - 1, None] for i in range(4))
    t = np.arange(_STEPS)[:, None] / _STEPS
    curve = start + t / 2 * (
        end
        - before
        + t * (2 * before - 5 * start + 4 * end - after)
        + t**2 * (3 * (start - end) + after - before)
    )
    return np.concatenate([curve.reshape(-1, 2), points[-1:]])


def draw(canvas: NDArray[np.uint8], lines: list[Points], thickness: int, ink: int = 255) -> None:
    """Draws lines, given in pixels, with a round pen."""
    fixed = [(line * 2**_FRACTION_BITS).astype(np.int32) for line in lines]
    cv2.polylines(canvas, fixed, False, (ink,), thickness, cv2.LINE_8, _FRACTION_BITS)
