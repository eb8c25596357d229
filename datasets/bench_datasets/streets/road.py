"""The street's plan, and its ground: asphalt, markings, kerbs and pavements."""

from dataclasses import dataclass
from random import Random

from bench_datasets.streets.camera import NEAR
from bench_datasets.streets.geometry import Scene, Span, around
from bench_datasets.streets.materials import Label, Material, scaled

FAR = 130.0
PARKING_WIDTH = 2.3
KERB_HEIGHT = 0.13


@dataclass(frozen=True)
class Roadside:
    sign: int  # -1 on the left, 1 on the right
    kerb: float  # its x
    pavement_width: float
    has_parking: bool

    def beyond_kerb(self, distance: float) -> float:
        return self.kerb + self.sign * distance


@dataclass(frozen=True)
class Road:
    lane_width: float
    oncoming_lanes: list[float]  # the x of their centres, from left to right
    forward_lanes: list[float]
    sides: tuple[Roadside, Roadside]
    junction: Span | None  # the z of a cross street's kerbs

    @classmethod
    def random(cls, rng: Random) -> "Road":
        width = rng.uniform(3.0, 3.7)
        oncoming, forward = rng.choice(((1, 1), (1, 1), (1, 2), (2, 2), (2, 2), (0, 2), (0, 3)))
        own_lane = oncoming + rng.randrange(forward)
        drift = rng.uniform(-0.4, 0.4)
        lanes = [(lane - own_lane) * width + drift for lane in range(oncoming + forward)]

        def roadside(sign: int, outer_lane: float) -> Roadside:
            parking = rng.random() < 0.55
            kerb = outer_lane + sign * (width / 2 + (PARKING_WIDTH if parking else 0.35))
            return Roadside(sign, kerb, rng.uniform(2.2, 4.5), parking)

        sides = (roadside(-1, lanes[0]), roadside(1, lanes[-1]))
        junction = around(rng.uniform(17, 36), rng.uniform(4, 6)) if rng.random() < 0.4 else None
        return cls(width, lanes[:oncoming], lanes[oncoming:], sides, junction)

    @property
    def blocks(self) -> list[Span]:
        """The stretches of z between cross streets, the farthest first."""
        if self.junction is None:
            return [(NEAR, FAR)]
        return [(self.junction[1], FAR), (NEAR, self.junction[0])]


def add_ground(scene: Scene, road: Road, rng: Random) -> None:
    _add_asphalt(scene, road, rng)
    _add_markings(scene, road, rng)
    stone = scaled((1.0, rng.uniform(0.92, 0.99), rng.uniform(0.84, 0.95)), rng.uniform(0.55, 0.72))
    for side in road.sides:
        for block in road.blocks:
            _add_pavement(scene, side, block, Material(Label.PAVEMENT, stone, 0.1), rng)


def _add_asphalt(scene: Scene, road: Road, rng: Random) -> None:
    colour = scaled((1.0, 1.0, rng.uniform(0.97, 1.07)), rng.uniform(0.33, 0.5))

    def lay(x: Span, z: Span, shade: float, oval: bool = False) -> None:
        scene.paint(scene.floor(x, z), Material(Label.ROAD, scaled(colour, shade), 0.09), oval=oval)

    lay((-150, 150), (NEAR, 1.5 * FAR), 1.0)
    for lane in road.oncoming_lanes + road.forward_lanes:
        for wheel_track in (lane - 0.8, lane + 0.8):
            lay(around(wheel_track, 0.28), (NEAR, FAR), rng.uniform(0.93, 0.99))
        lay(around(lane, rng.uniform(0.4, 1.3)), around(rng.uniform(6, 30), 2), rng.gauss(1, 0.07))
        lay(around(lane + rng.uniform(-1, 1), 0.35), around(rng.uniform(5, 40), 0.35), 0.7, True)


def _add_markings(scene: Scene, road: Road, rng: Random) -> None:
    white = Material(Label.LANE_MARKING, scaled((1, 1, 0.97), rng.uniform(0.78, 0.95)), 0.1)
    yellow = white._replace(colour=(0.88, 0.72, 0.22))
    centre_paint = rng.choice((white, yellow, None))
    half_lane, half_line = road.lane_width / 2, rng.uniform(0.07, 0.1)
    lanes = road.oncoming_lanes + road.forward_lanes
    kerbs = (road.sides[0].kerb, road.sides[1].kerb)
    crossings = [road.junction[0] - 2.5, road.junction[1] + 2.5] if road.junction else []
    if not crossings and rng.random() < 0.2:
        crossings = [rng.uniform(7, 18)]
    start, end = (crossings[0] - 2.6, crossings[-1] + 2.6) if crossings else (FAR, FAR)

    def line(x: float, z: Span, material: Material) -> None:
        for near, far in ((z[0], min(z[1], start)), (max(z[0], end), z[1])):
            if near < far:
                scene.paint(scene.floor(around(x, half_line), (near, far)), material)

    line(lanes[0] - half_lane, (NEAR, 70), white)
    line(lanes[-1] + half_lane, (NEAR, 70), white)
    for lane in lanes[1:]:
        if lane == road.forward_lanes[0] and centre_paint:
            for offset in (-0.17, 0.17):
                line(lane - half_lane + offset, (NEAR, 70), centre_paint)
        else:
            phase = rng.uniform(NEAR, 7)
            for dash in range(0, 56, 7):
                line(lane - half_lane, (phase + dash, phase + dash + 3), white)
    for z in crossings:
        zebra = scene.floor(kerbs, around(z, 1.5))
        stripes = round(kerbs[1] - kerbs[0])
        for stripe in range(stripes):
            scene.paint(zebra, white, around((stripe + 0.5) / stripes, 0.24 / stripes))


def _add_pavement(scene: Scene, side: Roadside, z: Span, stone: Material, rng: Random) -> None:
    def lay(start: float, end: float, along: Span, material: Material) -> None:
        across = (side.beyond_kerb(start), side.beyond_kerb(end))
        scene.paint(scene.floor(across, along, KERB_HEIGHT), material)

    grass = Material(Label.VEGETATION, (rng.uniform(0.3, 0.45), 0.47, 0.22), 0.25)
    joint = stone._replace(colour=scaled(stone.colour, 0.86))
    lay(side.pavement_width, 120, z, grass)
    lay(0, side.pavement_width, z, stone)
    for slab in range(int(z[0]) + 1, int(min(z[1], 22)), 2):
        lay(0, side.pavement_width, (slab, slab + 0.04), joint)
    lay(0, 0.22, z, stone._replace(colour=scaled(stone.colour, 1.15)))
    kerb = stone._replace(colour=scaled(stone.colour, 0.75))
    scene.paint(scene.wall_along(side.kerb, (0, KERB_HEIGHT), z), kerb)
