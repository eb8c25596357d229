"""A digit as a house number in print, or written by hand."""

from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from bench_datasets.digits.glyphs import PRINTED, WRITTEN, Points, draw, strokes
from bench_datasets.samples import Size

SIDE = 96  # of the canvas, which is then averaged down
_LUMA = np.array([0.3, 0.59, 0.11])


def printed(digit: int, size: Size, rng: Random) -> NDArray[np.uint8]:
    """In colour, dark on light or light on dark, between parts of other digits."""
    height = SIDE * rng.uniform(0.55, 0.8)
    width = height * rng.uniform(0.42, 0.65)
    thickness = round(height * rng.uniform(0.09, 0.18))
    pitch = width + thickness + SIDE * rng.uniform(0.03, 0.12)
    turn, slant = rng.gauss(0, 0.06), rng.gauss(0.02, 0.08)
    placing = np.array([[1, turn], [-turn - slant, 1]])
    centre = [SIDE * rng.gauss(0.5, 0.025) for _ in "xy"]
    row = {0: digit} | {place: rng.randrange(10) for place in (-1, 1) if rng.random() < 0.5}
    lines = [
        ((stroke - 0.5) * (width, height) + (place * pitch, 0)) @ placing + centre
        for place, shown in row.items()
        for stroke in strokes(rng.choice(PRINTED[shown]))
    ]
    canvas = np.zeros((SIDE, SIDE), np.uint8)
    if rng.random() < 0.4:  # the edge of the plate
        edge = rng.choice((-1, 1)) * height * rng.uniform(0.65, 0.8)
        plate = np.array([[-SIDE, edge], [SIDE, edge]]) @ placing + centre
        draw(canvas, [plate], rng.randint(3, 12), ink=rng.randint(60, 220))
    draw(canvas, lines, thickness)

    ink = cv2.resize(canvas, size, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    ink = cv2.GaussianBlur(ink, (0, 0), size.height * rng.uniform(0.01, 0.03))
    dark, light = _colour(rng, rng.uniform(20, 100)), _colour(rng, rng.uniform(150, 225))
    paint, wall = (dark, light) if rng.random() < 0.6 else (light, dark)
    shade = np.add.outer(*(np.arange(n) / n * rng.gauss(0, 18) for n in size[::-1]))
    grain = np.random.default_rng(rng.getrandbits(32)).normal(0, rng.uniform(1, 6), shade.shape)
    image = wall + ink[..., None] * (paint - wall) + (shade + grain)[..., None]
    return image.clip(0, 255).astype(np.uint8)


def _colour(rng: Random, brightness: float) -> NDArray[np.float64]:
    tint = np.array([rng.gauss(0, 28) for _ in "rgb"])
    return brightness + tint - tint @ _LUMA


def handwritten(digit: int, size: Size, rng: Random) -> NDArray[np.uint8]:
    """White on black, scaled and centred as MNIST's digits are."""
    lines = [_unsteady(stroke, rng) for stroke in strokes(rng.choice(WRITTEN[digit]))]
    points = np.concatenate(lines) - 0.5
    # Slow waves bend the whole digit, so loops swell or close and strokes stay joined.
    noise = np.random.default_rng(rng.getrandbits(32))
    waves = np.sin(points @ noise.normal(0, 3.5, (2, 4)) + noise.uniform(0, 2 * np.pi, 4))
    points += waves @ noise.normal(0, 0.048, (4, 2))
    turn, slant = rng.gauss(0, 0.12), rng.gauss(0.12, 0.22)
    points = (points * (rng.uniform(0.5, 1.05), 1)) @ np.array([[1, turn], [-turn - slant, 1]])

    thickness = round(rng.triangular(4, 14, 7))
    points *= (SIDE * 20 / 28 - thickness) / np.ptp(points, axis=0).max()
    points += SIDE / 2 - points.mean(axis=0)
    canvas = np.zeros((SIDE, SIDE), np.uint8)
    draw(
        canvas,
        np.split(points, np.cumsum([len(line) for line in lines[:-1]], dtype=int)),
        thickness,
    )
    ink = cv2.resize(canvas, size, interpolation=cv2.INTER_AREA)
    ink = cv2.GaussianBlur(ink, (0, 0), size.height * 0.016)
    return np.repeat(np.asarray(ink, np.uint8)[..., None], 3, axis=2)


def _unsteady(stroke: Points, rng: Random) -> Points:
    """The pen lands and lifts a little off its marks, and may lift early."""
    stroke = stroke[: len(stroke) - rng.randint(0, len(stroke) // 9)]
    start, end = (np.array([rng.gauss(0, 0.035), rng.gauss(0, 0.035)]) for _ in range(2))
    return stroke + start + np.arange(len(stroke))[:, None] / len(stroke) * (end - start)
