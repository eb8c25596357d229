"""Halos around bright lights, and their streaks on the road."""

from random import Random

import numpy as np

from bench_datasets.samples import Size
from bench_datasets.streets.camera import ASPECT, Floats, pixel_centres
from bench_datasets.streets.geometry import Scene
from bench_datasets.streets.raster import View

MAX_LIGHTS = 24
UNIT = Size(1, 1)


def glare(scene: Scene, view: View, ground: Floats, rng: Random) -> Floats:
    """3 x H x W of added light. A light dazzles only as far as it is in view."""
    area = np.bincount(view.fine_ids.ravel(), minlength=len(view.panels)) / view.fine_ids.size
    # The root keeps near lights from flooding the picture, and far ones from vanishing.
    power = view.panels["flare"] * np.sqrt(area) * view.panels["glow"].any(axis=1)
    lights = np.argsort(-power, kind="stable")[: min(MAX_LIGHTS, np.count_nonzero(power))]
    colours = view.panels["glow"][lights] * power[lights, None]
    centres = view.corners[lights].mean(axis=1)
    x, y = scene.camera.project(centres, UNIT).T
    radius = 0.006 + 0.5 * np.sqrt(area[lights])

    dazzle = rng.uniform(0.6, 1.5)
    halos = [
        (colours * gain, x, y, radius * wide, radius * tall)
        for gain, wide, tall in (
            (9, 1, 1),
            (0.9 * dazzle, 2.8, 2.8),
            (0.07 * dazzle, 9, 9),
            (0.5 * rng.random() ** 2, 9, 0.5),
        )
    ]
    foot = scene.camera.project(centres * np.array([1, 0, 1], np.float32), UNIT)[:, 1]
    length = 0.05 + 0.55 * (foot - y)
    wetness = 0.12 + 2.4 * rng.random() ** 3
    streaks = _blobs(view.size, colours * wetness, x, foot + 1.2 * length, 1.2 * radius, length)
    return _blobs(view.size, *map(np.concatenate, zip(*halos, strict=True))) + ground * streaks


def _blobs(
    size: Size,
    colours: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    wide: np.ndarray,
    tall: np.ndarray,
) -> Floats:
    """A sum of Gaussians, as one product of their rows and columns."""
    across = np.exp(
        -np.minimum(((pixel_centres(size.width)[:, None] - x) * ASPECT / wide) ** 2, 30)
    )
    down = np.exp(-np.minimum(((pixel_centres(size.height)[:, None] - y) / tall) ** 2, 30))
    # In double precision, so that the order of summation cannot show in the picture.
    return ((down * colours.T[:, None]).astype(np.float64) @ across.T).astype(np.float32)
