"""Houses, shops and the skyline."""

from random import Random

from bench_datasets.streets.geometry import Lamp, Scene, ShadowCaster, Span, around
from bench_datasets.streets.materials import (
    COOL_WHITE,
    SIGN_COLOURS,
    WARM_WHITE,
    Label,
    Material,
    scaled,
)
from bench_datasets.streets.road import FAR, Roadside

WALL_COLOURS = (
    (0.62, 0.36, 0.28),
    (0.5, 0.3, 0.25),
    (0.8, 0.72, 0.58),
    (0.86, 0.83, 0.76),
    (0.6, 0.6, 0.6),
    (0.74, 0.56, 0.4),
    (0.48, 0.54, 0.6),
    (0.82, 0.68, 0.62),
    (0.66, 0.7, 0.62),
)
STOREY = 3.1
DEPTH = 12.0
DETAIL_WITHIN = 45.0


def add_skyline(scene: Scene, rng: Random) -> None:
    tallest = rng.uniform(12, 42)
    x = -130.0
    while x < 130:
        width, height = rng.uniform(9, 22), rng.uniform(6, tallest)
        face = scene.wall_across((x, x + width), (0, height), FAR)
        wall = Material(Label.BUILDING, rng.choice(WALL_COLOURS))
        scene.paint(face, wall)
        if abs(x) < 35:
            for level in range(4, int(height) - 1, 4):
                v = around(level / height, 0.6 / height)
                scene.paint(face, _window(rng, 0), (0.1, 0.9), v)
                scene.paint(face, _window(rng, 0.7), around(rng.uniform(0.2, 0.8), 0.06), v)
        x += width


def add_building(scene: Scene, side: Roadside, z: Span, storeys: int, rng: Random) -> None:
    setback = side.pavement_width + rng.choice((0, 0, 0, 0.5, 1.5))
    x = (side.beyond_kerb(setback), side.beyond_kerb(setback + DEPTH))
    y = (0.0, storeys * STOREY + 0.8)
    wall = Material(Label.BUILDING, scaled(rng.choice(WALL_COLOURS), rng.uniform(0.85, 1.1)), 0.07)
    trim = wall._replace(colour=scaled(wall.colour, rng.choice((0.7, 1.18))))
    scene.shadow_casters.append(ShadowCaster((min(x), max(x)), y, z))
    detailed = z[0] < DETAIL_WITHIN
    bay, glazing, lit_share = rng.uniform(2.4, 3.4), rng.uniform(0.2, 0.36), rng.uniform(0.05, 0.5)
    storey = STOREY / y[1]
    # The top of a near building is out of view.
    storeys_in_view = min(storeys, int(z[1] * 0.5 / STOREY) + 2)

    def facade(face: int, bays: int, bays_in_view: int, first_level: int) -> None:
        scene.paint(face, wall)
        scene.paint(face, trim, v=(1 - 0.15 * storey, 1))
        for level in range(first_level, storeys_in_view):
            v = ((level + 0.3) * storey, (level + 0.82) * storey)
            if detailed:
                scene.paint(face, trim, v=(v[0] - 0.06 * storey, v[0]))
            for column in range(bays_in_view):
                u = around((column + 0.5) / bays, glazing / bays)
                scene.paint(face, _window(rng, lit_share), u, v)

    if z[0] > abs(x[0]):
        facade(scene.wall_across(x, y, z[0]), 4, 4 if detailed else 2, first_level=0)
    bays = max(2, round((z[1] - z[0]) / (bay if detailed else 3 * bay)))
    facade(scene.wall_along(x[0], y, z), bays, bays, first_level=1)
    ground_floor = scene.wall_along(x[0], (0, STOREY * 1.15), z)
    if rng.random() < 0.6:
        _add_shop(scene, ground_floor, side, x[0], z, rng)
    else:
        door = rng.randrange(bays)
        for column in range(bays):
            u = around((column + 0.5) / bays, glazing / bays)
            scene.paint(ground_floor, _window(rng, lit_share), u, (0.3 * (column != door), 0.72))


def _window(rng: Random, lit_share: float) -> Material:
    sheen = rng.random() ** 2 * 0.3
    glass = (0.14 + 0.8 * sheen, 0.18 + sheen, 0.23 + 1.2 * sheen)
    if rng.random() > lit_share:
        return Material(Label.BUILDING, glass)
    light = WARM_WHITE if rng.random() < 0.7 else COOL_WHITE
    return Material(Label.BUILDING, glass, glow=scaled(light, rng.uniform(0.08, 0.6)))


def _add_shop(scene: Scene, face: int, side: Roadside, x: float, z: Span, rng: Random) -> None:
    colour, is_open = rng.choice(SIGN_COLOURS), rng.random() < 0.6
    neon = (colour[0] ** 2, colour[1] ** 2, colour[2] ** 2) if is_open else (0.0, 0.0, 0.0)
    scene.paint(face, Material(Label.BUILDING, scaled(colour, 0.5)), (0.04, 0.96), (0, 0.8))
    for pane in range(4):
        centre = 0.17 + 0.22 * pane
        scene.paint(face, _window(rng, is_open), around(centre, 0.09), (0.15, 0.72))
        if z[0] < DETAIL_WITHIN / 2:
            goods = scaled(rng.choice(SIGN_COLOURS), 0.5)
            display = Material(Label.BUILDING, goods, glow=scaled(goods, 0.15 * is_open))
            u = around(centre + rng.uniform(-0.04, 0.04), 0.04)
            scene.paint(face, display, u, (0.15, rng.uniform(0.25, 0.5)))
    scene.paint(
        face, Material(Label.BUILDING, colour, 0, scaled(neon, 0.6)), (0.04, 0.96), (0.8, 1)
    )
    if z[0] > DETAIL_WITHIN:
        return
    lettering = Material(Label.BUILDING, (0.92, 0.9, 0.85), glow=scaled(WARM_WHITE, is_open))
    for letter in range(rng.randint(3, 6)):
        scene.paint(face, lettering, around(0.25 + 0.09 * letter, 0.025), (0.86, 0.94))
    if is_open:
        scene.lamps.append(Lamp((x - side.sign, 2.6, (z[0] + z[1]) / 2), scaled(WARM_WHITE, 2)))
    if rng.random() < 0.6:
        board = scene.wall_across((x, x - side.sign), (3.2, rng.uniform(3.9, 5.2)), z[0] + 1)
        scene.paint(board, Material(Label.SIGN, colour, glow=neon, flare=0.8))
        scene.paint(board, lettering._replace(label=Label.SIGN), (0.3, 0.7), (0.3, 0.7), True)
