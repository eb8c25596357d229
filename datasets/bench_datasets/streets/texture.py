"""Noise for surfaces and clouds."""

from functools import cache
from random import Random

import numpy as np

from bench_datasets.streets.camera import Floats
from bench_datasets.streets.materials import Colour
from bench_datasets.streets.raster import View

TILE = 256


def planes(colour: Colour) -> Floats:
    """A colour that broadcasts over an image."""
    return np.array(colour, np.float32)[:, None, None]


def surface_grain(view: View, rng: Random) -> Floats:
    """H x W factors around 1. The pattern is fixed to the world, so it shrinks with distance."""
    x, y, z = view.positions
    noise = _sample(_noise_tile(0.9), 14 * x + 5 * z, 14 * y + 9 * z, rng)
    return 1 + 0.55 * view.panels["roughness"].take(view.ids) * noise


def clouds(view: View, rng: Random) -> Floats:
    """H x W densities around 0, of a flat layer seen in perspective."""
    distance = 34 / (np.maximum(view.rays[1], 0) + 0.2)
    return _sample(_noise_tile(1.7), 1.5 * view.rays[0] * distance, 1.5 * distance, rng)


def _sample(tile: Floats, u: Floats, v: Floats, rng: Random) -> Floats:
    column = (u + rng.uniform(40, 41) * TILE).astype(np.int32) & (TILE - 1)
    row = (v + rng.uniform(40, 41) * TILE).astype(np.int32) & (TILE - 1)
    return tile.take(row * TILE + column)


@cache
def _noise_tile(smoothness: float) -> Floats:
    """Seamless noise of unit variance, whose amplitude falls as a power of the frequency."""
    frequency = np.hypot(np.fft.fftfreq(TILE)[:, None], np.fft.rfftfreq(TILE))
    spectrum = np.fft.rfft2(np.random.default_rng(0).standard_normal((TILE, TILE)))
    noise = np.fft.irfft2(spectrum / np.maximum(frequency, 3 / TILE) ** smoothness)
    return ((noise - noise.mean()) / noise.std()).astype(np.float32)
