"""Night: pools of lamplight, our own headlights, lit surfaces, glare and a noisy sensor."""

from random import Random

import numpy as np

from bench_datasets.streets.camera import Floats
from bench_datasets.streets.geometry import Scene
from bench_datasets.streets.glare import glare
from bench_datasets.streets.materials import COOL_WHITE, WARM_WHITE, Label
from bench_datasets.streets.raster import View
from bench_datasets.streets.texture import clouds, planes, surface_grain

AMBIENT_TINTS = ((0.55, 0.7, 1.3), (1.25, 0.85, 0.55), (0.8, 0.95, 0.95), (0.9, 0.75, 1.1))


def light_by_night(scene: Scene, view: View, rng: Random) -> Floats:
    ambient = planes(rng.choice(AMBIENT_TINTS)) * (0.012 * 4 ** rng.random())
    colours, solid = view.smooth(view.panels["colour"], view.is_solid)
    # Smoothed as square roots, as eight linear bits are too coarse for a dim glow.
    glow, ground = view.smooth(np.sqrt(view.panels["glow"]), view.is_ground)
    colours += 0.25 * (colours.mean(axis=0) - colours)  # lamplight renders colour poorly
    grain = surface_grain(view, rng)

    normals = view.normals.take(view.ids, axis=1)
    lamplight = _lamplight(scene, view, normals) * rng.uniform(0.5, 1.3)
    light = ambient + lamplight + _own_headlights(view, rng)
    radiance = (colours * grain) ** 2 * light + 1.5 * glow**2

    skyglow = ambient * (0.16 * 3 ** rng.random())
    mist = 1 - np.exp(view.positions[2] / -rng.uniform(90, 300))
    sky = (1 + 0.15 * clouds(view, rng)) / (0.7 + 4 * np.maximum(view.rays[1], 0))
    radiance += skyglow * (mist * solid + (1 - solid) * sky)
    radiance += glare(scene, view, ground * grain**4, rng)
    return _expose(radiance, rng)


def _lamplight(scene: Scene, view: View, normals: Floats) -> Floats:
    light = np.zeros_like(view.positions)
    for lamp in scene.lamps:
        offset = planes(lamp.position) - view.positions
        closeness = 1 / ((offset * offset).sum(axis=0) + 1)
        root = np.sqrt(closeness)
        facing = 0.2 + np.maximum((offset * normals).sum(axis=0) * root, 0)
        downward = np.maximum(offset[1] * root, 0.15)
        light += planes(lamp.colour) * (facing * downward * closeness)
    return light


def _own_headlights(view: View, rng: Random) -> Floats:
    x, y, z = view.positions
    spread = np.exp(-np.minimum(((x - 0.03 * z) / (0.7 + 0.2 * z)) ** 2, 30))
    dipped = np.clip((0.95 - y) * 1.2, 0.04, 1)
    reach = np.clip(z / 3 - 0.8, 0, 1) / (1 + (z / 10) ** 2)
    # Road paint throws light back to where it came from.
    sheen = np.where(view.panels["label"] == Label.LANE_MARKING, np.float32(1.6), np.float32(1))
    beam = spread * dipped * reach * sheen.take(view.ids) * rng.uniform(0.35, 1.1)
    return planes(rng.choice((WARM_WHITE, COOL_WHITE, (1.0, 0.95, 0.8)))) * beam


def _expose(radiance: Floats, rng: Random) -> Floats:
    # A saturated channel spills into the others, so the brightest lights have white cores.
    radiance = np.maximum(radiance, 0) + 0.05 * np.maximum(radiance.max(axis=0) - 1, 0)
    image = np.sqrt(1 - np.exp(radiance * -rng.uniform(0.9, 1.6)))
    strength = rng.uniform(0.008, 0.022)
    noise = np.random.default_rng(rng.getrandbits(64)).standard_normal(image.shape, np.float32)
    return image + strength * (0.6 * noise + 0.6 * noise[1]) * (1.1 - image)
