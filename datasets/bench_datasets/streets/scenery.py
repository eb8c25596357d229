"""What stands on the pavement: trees, hedges, street lamps, signs and traffic lights."""

import math
from random import Random

from bench_datasets.streets.geometry import Lamp, Scene, ShadowCaster, around
from bench_datasets.streets.materials import (
    GREEN_LIGHT,
    RED_LIGHT,
    SIGN_COLOURS,
    Colour,
    Label,
    Material,
    scaled,
)

STEEL = Material(Label.POLE, (0.3, 0.32, 0.34))
BARK = Material(Label.VEGETATION, (0.3, 0.24, 0.18), 0.2)


def add_tree(scene: Scene, x: float, z: float, rng: Random) -> None:
    radius, trunk = rng.uniform(1.4, 2.5), rng.uniform(2.2, 3.2)
    crown = (trunk, trunk + radius * rng.uniform(1.8, 2.6))
    scene.paint(scene.wall_across(around(x, radius * 0.08), (0, trunk + radius), z), BARK)
    _add_foliage(scene, scene.wall_across(around(x, radius), crown, z), z, rng)
    scene.shadow_casters.append(ShadowCaster(around(x, radius / 2), crown, around(z, radius / 2)))


def add_bush(scene: Scene, x: float, z: float, rng: Random) -> None:
    face = scene.wall_across(around(x, rng.uniform(1, 2)), (-0.2, rng.uniform(1.2, 2.4)), z)
    _add_foliage(scene, face, 2 * z, rng)


def _add_foliage(scene: Scene, face: int, distance: float, rng: Random) -> None:
    green = (rng.uniform(0.24, 0.44), rng.uniform(0.42, 0.52), rng.uniform(0.14, 0.24))
    scene.paint(
        face, Material(Label.VEGETATION, scaled(green, 0.6), 0.4), (0.1, 0.9), (0.08, 0.9), True
    )
    clumps = int(min(32, 3 + 320 / distance))
    size = 0.62 / math.sqrt(clumps)
    for _ in range(clumps):
        angle, reach = rng.random() * math.tau, 0.42 * rng.random() ** 0.4
        u, v = 0.5 + reach * math.cos(angle), 0.5 + reach * math.sin(angle)
        leaves = Material(
            Label.VEGETATION, scaled(green, 0.5 + 0.45 * v + 0.25 * rng.random()), 0.4
        )
        scene.paint(face, leaves, around(u, size), around(v, 0.8 * size), True)


def add_street_lamp(
    scene: Scene, x: float, z: float, height: float, light: Colour, rng: Random
) -> None:
    head = x - math.copysign(1.8, x)
    _add_pole(scene, x, z, height - 0.3, 0.09)
    arm = ((x, height - 0.4, z), (head, height, z), (head, height + 0.1, z), (x, height - 0.3, z))
    scene.paint(scene.face(*arm), STEEL)
    power = rng.uniform(0.6, 1.3) if rng.random() < 0.85 else 0.0
    bulb = Material(Label.POLE, (0.7, 0.7, 0.68), glow=scaled(light, power > 0), flare=14 * power)
    scene.paint(scene.wall_across(around(head, 0.36), around(height, 0.13), z), bulb, oval=True)
    if power and z < 60:
        scene.lamps.append(Lamp((head, height, z), scaled(light, 20 * power)))


def add_road_sign(scene: Scene, x: float, z: float, rng: Random) -> None:
    height, oval, colour = rng.uniform(2.4, 3), rng.random() < 0.5, rng.choice(SIGN_COLOURS)
    _add_pole(scene, x, z, height, 0.05)
    face = scene.wall_across(around(x, 0.42), around(height, 0.42), z)
    scene.paint(face, Material(Label.SIGN, colour, glow=scaled(colour, 0.08)), oval=oval)
    symbol = Material(Label.SIGN, (0.92, 0.92, 0.9), glow=(0.12, 0.12, 0.1))
    scene.paint(face, symbol, (0.25, 0.75), around(0.5, rng.choice((0.08, 0.25))), oval)


def add_traffic_light(scene: Scene, x: float, z: float, stop: bool) -> None:
    overhead = x - math.copysign(min(4.0, abs(x)), x)
    _add_pole(scene, x, z, 5.5, 0.09)
    scene.paint(scene.wall_across((x, overhead), (5.4, 5.5), z), STEEL)
    light = RED_LIGHT if stop else GREEN_LIGHT
    for centre, height in ((x, 3.0), (overhead, 5.3)):
        face = scene.wall_across(around(centre, 0.24), around(height, 0.6), z)
        scene.paint(face, Material(Label.SIGN, (0.12, 0.12, 0.1)))
        lens = Material(Label.SIGN, light, glow=light, flare=12)
        scene.paint(face, lens, (0.22, 0.78), around(0.8 if stop else 0.2, 0.12), True)


def _add_pole(scene: Scene, x: float, z: float, height: float, radius: float) -> None:
    scene.paint(scene.wall_across(around(x, radius), (0, height), z), STEEL)
    scene.shadow_casters.append(ShadowCaster(around(x, radius), (0, height), around(z, radius)))
