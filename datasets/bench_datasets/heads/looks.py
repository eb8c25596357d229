"""A figure as a simulator shows it, or as a street camera does."""

from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from bench_datasets.heads.figure import Floats, Surface
from bench_datasets.samples import Size


def simulated(surface: Surface, size: Size, rng: Random) -> NDArray[np.uint8]:
    """Sharp, evenly lit from the front, against a plain backdrop."""
    image = np.empty((*surface.covered.shape, 3), np.float32)
    image[:] = np.array([0.5, 0.64, 0.8]) + [rng.gauss(0, 0.04) for _ in "rgb"]
    image[surface.covered] = _lit(surface, (rng.gauss(0, 0.2), 0.4, 1), ambient=0.55)
    return _to_bytes(cv2.resize(image, size, interpolation=cv2.INTER_AREA))


def filmed(surface: Surface, size: Size, rng: Random) -> NDArray[np.uint8]:
    """Lit from any side, against clutter, then dulled, tinted, blurred and made noisy."""
    noise = np.random.default_rng(rng.getrandbits(32))
    height, width = surface.covered.shape

    def blotches(cells: int, planes: int) -> Floats:
        coarse = noise.standard_normal((cells, cells, planes), np.float32)
        fine = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
        return np.asarray(fine, np.float32).reshape(height, width, planes)

    image = rng.uniform(0.3, 0.6) + 0.1 * np.tanh(3 * blotches(4, 1)) + 0.04 * blotches(3, 3)
    sun = rng.gauss(0, 0.7), rng.uniform(0.4, 1.2), rng.uniform(0.1, 0.9)
    image[surface.covered] = _lit(surface, sun, ambient=rng.uniform(0.35, 0.6))
    image *= 1 + 0.07 * blotches(14, 1)

    small = np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.float32)
    grey = small @ np.full((3, 1), 1 / 3, np.float32)
    tint = rng.uniform(0.65, 1.05) * noise.normal((1.0, 1.0, 0.92), 0.04)
    dull = (grey + rng.uniform(0.35, 0.75) * (small - grey)) * tint + rng.uniform(0.02, 0.1)
    blurred = cv2.GaussianBlur(dull, (0, 0), size.height * rng.uniform(0.015, 0.035))
    return _to_bytes(blurred + noise.normal(0, rng.uniform(0.008, 0.025), grey.shape))


def _lit(surface: Surface, light: tuple[float, float, float], ambient: float) -> Floats:
    facing = surface.normals @ (np.array(light) / np.linalg.norm(light)).astype(np.float32)
    return surface.colours * (ambient + (1.05 - ambient) * facing.clip(min=0))[:, None]


def _to_bytes(image: np.ndarray) -> NDArray[np.uint8]:
    return (image * 255 + 0.5).clip(0, 255).astype(np.uint8)
