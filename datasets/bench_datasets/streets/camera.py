"""A dashboard camera above the origin. In metres, x is right, y is up and z is along the road."""

import math
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.typing import NDArray

from bench_datasets.samples import Size

Floats = NDArray[np.floating]

ASPECT = 5 / 3
"""Every size shows the same view, stretched as a resized photograph would be."""

NEAR = 1.5
"""Nothing is built nearer than this, so no surface needs clipping."""


@dataclass(frozen=True)
class Camera:
    height: float
    focal_length: float  # in image heights
    vanishing_x: float  # where the road vanishes, as shares of the image's width and height
    vanishing_y: float
    roll: float

    @classmethod
    def random(cls, rng: Random) -> "Camera":
        return cls(
            height=rng.uniform(1.3, 1.85),
            focal_length=rng.uniform(1.25, 1.6),
            vanishing_x=rng.uniform(0.38, 0.62),
            vanishing_y=rng.uniform(0.46, 0.6),
            roll=rng.gauss(0, 0.012),
        )

    def project(self, points: Floats, size: Size) -> Floats:
        """The pixel coordinates (... x 2) of points (... x 3)."""
        scale = self.focal_length / np.maximum(points[..., 2], NEAR / 2)
        right, down = points[..., 0] * scale, (self.height - points[..., 1]) * scale
        cos, sin = math.cos(self.roll), math.sin(self.roll)
        x = (cos * right - sin * down) / ASPECT + self.vanishing_x
        y = sin * right + cos * down + self.vanishing_y
        return np.stack([x * size.width, y * size.height], axis=-1)

    def rays(self, size: Size) -> Floats:
        """3 x H x W: each pixel's line of sight, scaled to z = 1."""
        x = (pixel_centres(size.width) - self.vanishing_x) * (ASPECT / self.focal_length)
        y = (pixel_centres(size.height)[:, None] - self.vanishing_y) / self.focal_length
        cos, sin = math.cos(self.roll), math.sin(self.roll)
        right, up = cos * x + sin * y, sin * x - cos * y
        return np.stack([right, up, np.ones_like(up)])


def pixel_centres(count: int) -> Floats:
    return (np.arange(count, dtype=np.float32) + 0.5) / count
