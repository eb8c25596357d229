"""A scene as flat faces with panels painted on them, listed from back to front."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from bench_datasets.streets.camera import Camera
from bench_datasets.streets.materials import Colour, Material

Point = tuple[float, float, float]
Span = tuple[float, float]
WHOLE: Span = (0.0, 1.0)
NO_VEHICLE = -1


class Lamp(NamedTuple):
    """A light that falls on its surroundings at night."""

    position: Point
    colour: Colour  # linear, times its power


class ShadowCaster(NamedTuple):
    x: Span
    y: Span
    z: Span


class Pose(NamedTuple):
    """A place on the ground. A heading of 0 points away from the camera."""

    x: float
    z: float
    heading: float = 0.0

    def rectangle(self, half_width: float, y: float, along: Span) -> list[Point]:
        """Its corners: back left, back right, front right, front left."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        back, front, half = *along, half_width
        corners = ((-half, back), (half, back), (half, front), (-half, front))
        return [(self.x + a * cos + b * sin, y, self.z - a * sin + b * cos) for a, b in corners]


@dataclass
class Scene:
    camera: Camera
    faces: list[float] = field(default_factory=list)  # flat, for speed: four corners a face
    panels: list[float] = field(default_factory=list)  # flat: see `paint`
    lamps: list[Lamp] = field(default_factory=list)
    shadow_casters: list[ShadowCaster] = field(default_factory=list)
    vehicle_classes: list[int] = field(default_factory=list)
    current_vehicle: int = NO_VEHICLE  # the owner of the panels painted now

    def face(self, a: Point, b: Point, c: Point, d: Point) -> int:
        """Add an unpainted face, on which u runs from a to b and v from a to d."""
        self.faces += (*a, *b, *c, *d)
        return len(self.faces) // 12 - 1

    def paint(
        self, face: int, material: Material, u: Span = WHOLE, v: Span = WHOLE, oval: bool = False
    ) -> None:
        """Cover part of a face, in front of everything painted so far."""
        label, colour, roughness, glow, flare = material
        self.panels += (face, *u, *v, oval, self.current_vehicle)
        self.panels += (label, *colour, roughness, *glow, flare)

    def floor(self, x: Span, z: Span, y: float = 0.0) -> int:
        return self.face((x[0], y, z[0]), (x[1], y, z[0]), (x[1], y, z[1]), (x[0], y, z[1]))

    def wall_along(self, x: float, y: Span, z: Span) -> int:
        return self.face((x, y[0], z[0]), (x, y[0], z[1]), (x, y[1], z[1]), (x, y[1], z[0]))

    def wall_across(self, x: Span, y: Span, z: float) -> int:
        return self.face((x[0], y[0], z), (x[1], y[0], z), (x[1], y[1], z), (x[0], y[1], z))

    def block(self, bottom: list[Point], top: list[Point], material: Material) -> dict[str, int]:
        """Paint the solid between two rectangles, and name those of its faces that are in view.

        On a `side`, u runs from back to front.
        """
        in_view = {}
        for name, handedness, corners in (
            ("top", 1, (top[0], top[1], top[2], top[3])),
            ("side", -1, (bottom[0], bottom[3], top[3], top[0])),
            ("side", 1, (bottom[1], bottom[2], top[2], top[1])),
            ("back", 1, (bottom[0], bottom[1], top[1], top[0])),
            ("front", 1, (bottom[2], bottom[3], top[3], top[2])),
        ):
            if handedness * self._facing(corners[0], corners[1], corners[3]) > 0:
                in_view[name] = self.face(*corners)
                self.paint(in_view[name], material)
        return in_view

    def _facing(self, a: Point, b: Point, d: Point) -> float:
        """Positive if the camera sees b to the right of a, when d is above a."""
        ux, uy, uz = b[0] - a[0], b[1] - a[1], b[2] - a[2]
        vx, vy, vz = d[0] - a[0], d[1] - a[1], d[2] - a[2]
        x, y, z = a[0], a[1] - self.camera.height, a[2]
        return x * (uy * vz - uz * vy) + y * (uz * vx - ux * vz) + z * (ux * vy - uy * vx)


def around(centre: float, radius: float) -> Span:
    return (centre - radius, centre + radius)
