"""Day: sun, cast shadows, clouds and haze."""

import math
from random import Random

import numpy as np
from PIL import Image, ImageDraw

from bench_datasets.samples import Size
from bench_datasets.streets.camera import NEAR, Floats
from bench_datasets.streets.geometry import Scene
from bench_datasets.streets.raster import View
from bench_datasets.streets.texture import clouds, planes, surface_grain


def light_by_day(scene: Scene, view: View, rng: Random) -> Floats:
    overcast = rng.random() ** 2
    azimuth, elevation = rng.uniform(-2, 2), rng.uniform(0.6, 1.2)
    level = math.cos(elevation)
    sun = np.array(
        [level * math.sin(azimuth), math.sin(elevation), -level * math.cos(azimuth)], np.float32
    )
    sunlight = (1 - 0.85 * overcast) * np.array([0.85, 0.76, rng.uniform(0.5, 0.68)], np.float32)
    skylight = np.array([0.42, 0.46, 0.55], np.float32) * (1 - overcast) + 0.74 * overcast
    from_sky = (0.9 + 0.1 * view.normals[1, :, None]) * skylight
    from_sun = np.maximum((view.normals.T * sun).sum(axis=1, keepdims=True), 0) * sunlight
    surfaces, solid = view.smooth(
        view.panels["colour"] * np.sqrt(from_sky + from_sun), view.is_solid
    )

    in_shade = np.sqrt(skylight / (skylight + sun[1] * sunlight))[:, None, None]
    shadows = _ground_shadows(scene, view.size, sun) * view.is_ground.take(view.ids)
    surfaces *= surface_grain(view, rng) * (1 - shadows * (1 - in_shade))

    horizon = planes((0.8, 0.86, rng.uniform(0.86, 0.95)))
    haze = 1 - np.exp(view.positions[2] / -rng.uniform(110, 380))
    image = surfaces + haze * (solid * horizon - surfaces)
    image += (1 - solid) * _sky(view, horizon, overcast, rng)
    return image * rng.uniform(0.92, 1.1)


def _sky(view: View, horizon: Floats, overcast: float, rng: Random) -> Floats:
    zenith = planes((0.3, 0.52, 0.88)) * (1 - overcast) + planes((0.62, 0.68, 0.76)) * overcast
    altitude = np.clip(3 * view.rays[1], 0, 1)
    clear = horizon + altitude * (zenith - horizon)
    density = clouds(view, rng) + 2 * overcast - 0.3
    cover = np.clip(density, 0, 1) * np.minimum(4 * altitude, 1)
    return clear + cover * (0.98 - 0.08 * np.clip(density - 0.7, 0, 3) - clear)


def _ground_shadows(scene: Scene, size: Size, sun: Floats) -> Floats:
    """H x W, 1 in shadow. A box's shadow is its footprint swept away from the sun: a hexagon."""
    drift_x, drift_z = -sun[0] / sun[1], -sun[2] / sun[1]
    x, y, z = np.array(scene.shadow_casters, np.float32).transpose(1, 0, 2)
    x, z = x[:, :: 1 if drift_x > 0 else -1], z[:, :: 1 if drift_z > 0 else -1]
    heights = y[:, [0, 0, 1, 1, 1, 0]]
    xs = x[:, [0, 1, 1, 1, 0, 0]] + drift_x * heights
    zs = z[:, [0, 0, 0, 1, 1, 1]] + drift_z * heights
    hexagons = np.stack([xs, np.zeros_like(xs), np.maximum(zs, NEAR)], axis=-1)
    fine = Size(2 * size.width, 2 * size.height)
    image = Image.new("L", fine)
    draw = ImageDraw.Draw(image)
    for outline in scene.camera.project(hexagons, fine).reshape(-1, 12).tolist():
        draw.polygon(outline, fill=255)
    return np.asarray(image.reduce(2), np.float32) / 255
