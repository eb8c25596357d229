"""Lays out one street, whatever the time of day.

Things stand in rows along the road. A row can hide only rows farther from the camera's own, so
painting the outer rows first, each from its far end, needs no depth buffer.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from typing import NamedTuple

from bench_datasets.streets import scenery
from bench_datasets.streets.buildings import add_building, add_skyline
from bench_datasets.streets.camera import Camera
from bench_datasets.streets.geometry import Pose, Scene, Span
from bench_datasets.streets.materials import COOL_WHITE, SODIUM, WARM_WHITE, Colour
from bench_datasets.streets.road import PARKING_WIDTH, Road, Roadside, add_ground
from bench_datasets.streets.vehicles import Vehicle, add_vehicle

TRAFFIC_WITHIN = 27.0


class Placement(NamedTuple):
    row: float  # its x
    z: float
    add: Callable[[], None]


def compose_scene(rng: Random) -> Scene:
    scene, road = Scene(Camera.random(rng)), Road.random(rng)
    add_ground(scene, road, rng)
    add_skyline(scene, rng)
    lamp_light = rng.choice((SODIUM, SODIUM, WARM_WHITE, COOL_WHITE))
    placements = [*_traffic(scene, road, rng), *_junction(scene, road, rng)]
    for side in road.sides:
        placements += _frontage(scene, road, side, rng)
        placements += _street_furniture(scene, road, side, lamp_light, rng)

    def painting_order(placement: Placement) -> tuple[int, float, float]:
        kerbs_crossed = sum(placement.z >= kerb for kerb in road.junction or ())
        return (kerbs_crossed, abs(placement.row), placement.z)

    for placement in sorted(placements, key=painting_order, reverse=True):
        placement.add()
    return scene


def _frontage(scene: Scene, road: Road, side: Roadside, rng: Random) -> Iterator[Placement]:
    row = side.beyond_kerb(side.pavement_width)
    park_share, tallest = rng.choice((0, 0.1, 0.25, 0.85)), rng.choice((2, 3, 4, 6))
    for z, end in road.blocks:
        while end - z > 3:
            far = min(end, z + rng.uniform(7, 14) + 0.15 * z)
            if rng.random() < park_share:
                for add in (scenery.add_tree, scenery.add_tree, scenery.add_bush):
                    x, at = row + side.sign * rng.uniform(1.5, 7), rng.uniform(z, far)
                    if _in_view(x, at):
                        yield Placement(row, at, partial(add, scene, x, at, rng))
            elif _in_view(row, far):
                storeys = rng.randint(max(1, tallest - 2), tallest)
                yield Placement(row, z, partial(add_building, scene, side, (z, far), storeys, rng))
            z = far


def _street_furniture(
    scene: Scene, road: Road, side: Roadside, lamp_light: Colour, rng: Random
) -> Iterator[Placement]:
    x, height = side.beyond_kerb(0.7), rng.uniform(5.2, 7)
    for z in _spaced(road, rng.uniform(20, 30), 90, rng):
        yield Placement(
            x, z, partial(scenery.add_street_lamp, scene, x, z, height, lamp_light, rng)
        )
    for z in _spaced(road, rng.uniform(18, 40), 45, rng):
        yield Placement(x, z, partial(scenery.add_road_sign, scene, x, z, rng))
    if rng.random() < 0.45:
        for z in _spaced(road, rng.uniform(11, 20), 70, rng):
            if _in_view(x, z):
                yield Placement(x, z, partial(scenery.add_tree, scene, x + side.sign * 0.6, z, rng))


def _spaced(road: Road, spacing: float, reach: float, rng: Random) -> Iterator[float]:
    z = 4 + rng.random() * spacing
    while z < reach:
        if not _blocks_junction(road, (z, z)):
            yield z
        z += spacing


def _junction(scene: Scene, road: Road, rng: Random) -> Iterator[Placement]:
    if road.junction is None:
        return
    near, far = road.junction
    stop = rng.random() < 0.5
    for side, z in zip(road.sides, (far + 0.5, near - 0.5), strict=True):
        x = side.beyond_kerb(0.7)
        yield Placement(x, z, partial(scenery.add_traffic_light, scene, x, z, stop))
    if stop:
        for z, heading in ((far - 2, -math.pi / 2), (near + 2, math.pi / 2)):
            pose = Pose(rng.uniform(-0.4, 0.4) * z, z, heading)
            yield Placement(
                0, z, partial(add_vehicle, scene, Vehicle.random(rng), pose, False, rng)
            )


def _traffic(scene: Scene, road: Road, rng: Random) -> Iterator[Placement]:
    rows = [(x, math.pi, False) for x in road.oncoming_lanes]
    rows += [(x, 0.0, False) for x in road.forward_lanes]
    for side in road.sides:
        if side.has_parking:
            heading = math.pi if side.sign < 0 and road.oncoming_lanes else 0.0
            rows.append((side.beyond_kerb(-PARKING_WIDTH / 2), heading, True))
    longest_gap = rng.uniform(2.5, 5) * len(rows)
    for x, heading, parked in rows:
        z = max(5.5, 1.5 * abs(x)) + rng.random() * longest_gap
        while True:
            vehicle = Vehicle.random(rng)
            # Tall vehicles keep their distance, or they would fill the view.
            z = max(z, 4 * vehicle.height + rng.random())
            if z > TRAFFIC_WITHIN + 3 * (vehicle.height - 1.5):
                break
            too_wide_to_park = parked and vehicle.kind == "bus"
            if not too_wide_to_park and not _blocks_junction(road, (z, z + vehicle.length)):
                sway = rng.uniform(-0.3, 0.3) * (0.3 if parked else 1)
                pose = Pose(x + sway, z + vehicle.length / 2, heading + rng.gauss(0, 0.025))
                yield Placement(x, z, partial(add_vehicle, scene, vehicle, pose, parked, rng))
            z += vehicle.length + 1 + rng.random() * longest_gap * (0.5 if parked else 1.3)


def _blocks_junction(road: Road, z: Span) -> bool:
    return road.junction is not None and z[1] > road.junction[0] and z[0] < road.junction[1]


def _in_view(x: float, z: float) -> bool:
    return abs(x) < 0.85 * z + 2
