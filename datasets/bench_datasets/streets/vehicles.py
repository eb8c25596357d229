"""Cars, vans, trucks and buses, each built from a few tapered blocks."""

import math
from dataclasses import dataclass
from random import Random

from bench_datasets.streets.geometry import (
    NO_VEHICLE,
    WHOLE,
    Lamp,
    Pose,
    Scene,
    ShadowCaster,
    Span,
    around,
)
from bench_datasets.streets.materials import (
    COOL_WHITE,
    RED_LIGHT,
    SIGN_COLOURS,
    WARM_WHITE,
    Colour,
    Label,
    Material,
    scaled,
)

VEHICLE_CLASSES = ("car", "van", "truck", "bus")
CLASS_SHARES = (0.55, 0.17, 0.13, 0.15)
TYPICAL_SIZE = {  # width, height, length
    "car": (1.82, 1.48, 4.3),
    "van": (1.98, 2.2, 5.1),
    "truck": (2.4, 3.3, 7.0),
    "bus": (2.52, 3.05, 10.5),
}
PAINTS = (
    (0.92, 0.92, 0.9),
    (0.88, 0.88, 0.86),
    (0.68, 0.7, 0.73),
    (0.42, 0.44, 0.47),
    (0.17, 0.18, 0.2),
    (0.13, 0.13, 0.15),
    (0.56, 0.58, 0.6),
    (0.28, 0.3, 0.33),
    (0.16, 0.24, 0.44),
    (0.5, 0.13, 0.14),
    (0.72, 0.66, 0.54),
    (0.3, 0.52, 0.7),
    *SIGN_COLOURS,
)
RUBBER = Material(Label.VEHICLE, (0.08, 0.08, 0.09))
METAL = Material(Label.VEHICLE, (0.66, 0.67, 0.7))
GLASS = Material(Label.VEHICLE, (0.12, 0.16, 0.2))
SKY_IN_GLASS = Material(Label.VEHICLE, (0.26, 0.33, 0.4))
PLATE = Material(Label.VEHICLE, (0.9, 0.88, 0.74))
UNDER_VEHICLE = Material(Label.ROAD, (0.13, 0.13, 0.15), 0.1)


@dataclass(frozen=True)
class Vehicle:
    kind: str
    width: float
    height: float
    length: float

    @classmethod
    def random(cls, rng: Random) -> "Vehicle":
        kind = rng.choices(VEHICLE_CLASSES, CLASS_SHARES)[0]
        width, height, length = (side * rng.uniform(0.93, 1.08) for side in TYPICAL_SIZE[kind])
        return cls(kind, width, height, length)


def add_vehicle(scene: Scene, vehicle: Vehicle, pose: Pose, parked: bool, rng: Random) -> None:
    footprint = pose.rectangle(vehicle.width / 2, 0, around(0, vehicle.length / 2))
    scene.paint(scene.face(*footprint), UNDER_VEHICLE)
    xs, _, zs = zip(*footprint, strict=True)
    scene.shadow_casters.append(
        ShadowCaster((min(xs), max(xs)), (0, 0.85 * vehicle.height), (min(zs), max(zs)))
    )
    scene.current_vehicle = len(scene.vehicle_classes)
    scene.vehicle_classes.append(VEHICLE_CLASSES.index(vehicle.kind))
    _Coachwork(scene, vehicle, pose, parked, rng).build()
    scene.current_vehicle = NO_VEHICLE


class _Coachwork:
    """Builds one vehicle. Places along it are shares of its length, from the back."""

    def __init__(
        self, scene: Scene, vehicle: Vehicle, pose: Pose, parked: bool, rng: Random
    ) -> None:
        self.scene, self.vehicle, self.pose, self.rng = scene, vehicle, pose, rng
        self.lights_on = not parked
        self.paint = _paint(rng.choice(SIGN_COLOURS if vehicle.kind == "bus" else PAINTS))
        self.heavy = vehicle.kind in ("truck", "bus")
        self.wheel_radius = 0.5 if self.heavy else 0.34
        self.seen_from_behind = (
            pose.x * math.sin(pose.heading) + pose.z * math.cos(pose.heading) > 0
        )

    def build(self) -> None:
        for axle in self._axles():
            self._add_tyres(axle)
        shapes = {"car": self._car, "van": self._van, "truck": self._truck, "bus": self._bus}
        shapes[self.vehicle.kind]()

    def _car(self) -> None:
        height = self.vehicle.height
        belt = height * self.rng.uniform(0.58, 0.64)
        saloon, hatchback = ((0.14, 0.74), (0.3, 0.58)), ((0.03, 0.74), (0.16, 0.57))
        base, roof = self.rng.choice((saloon, hatchback))
        self._add_lower_body(0.24, belt - 0.1)
        self._block((belt - 0.1, belt), (0.005, 0.99), (0.02, 0.84), widths=(0.98, 0.92))
        cabin = self._block((belt, height), base, roof, widths=(0.92, self.rng.uniform(0.7, 0.78)))
        self._glaze(cabin, "back", (0.1, 0.86))
        self._glaze(cabin, "front", (0.04, 0.9))
        self._glaze(cabin, "side", (0.05, 0.86), panes=2)
        self._add_mirrors(belt, 0.68)

    def _van(self) -> None:
        self._add_lower_body(0.28, 1.1)
        upper = self._block((1.1, self.vehicle.height), (0.01, 0.87), (0.02, 0.72), (0.98, 0.86))
        self._glaze(upper, "front", (0.06, 0.75))
        self._glaze(upper, "side", (0.1, 0.7), (0.74, 0.96))
        if self.rng.random() < 0.65:
            self._glaze(upper, "back", (0.2, 0.72), panes=2)
        self._decorate(upper, "back", RUBBER, around(0.5, 0.004), WHOLE)
        if self.rng.random() < 0.5:
            self._glaze(upper, "side", (0.15, 0.7), (0.06, 0.7), panes=2)
        else:
            self._decorate(upper, "side", self._livery(), (0.12, 0.6), (0.25, 0.55))
        self._add_mirrors(1.25, 0.8)

    def _truck(self) -> None:
        self._add_lower_body(0.45, 1.15, _paint((0.22, 0.22, 0.24)))
        parts = [self._cab, self._cargo_box]
        for add_part in parts if self.seen_from_behind else reversed(parts):
            add_part()

    def _cab(self) -> None:
        cab = self._block((1.05, 0.76 * self.vehicle.height), (0.75, 1), (0.75, 0.96), (0.94, 0.84))
        self._glaze(cab, "front", (0.42, 0.9))
        self._decorate(cab, "front", RUBBER, (0.22, 0.78), (0.04, 0.28))
        self._glaze(cab, "side", (0.42, 0.88), (0.3, 0.92))
        self._add_mirrors(1.8, 0.95)

    def _cargo_box(self) -> None:
        colour = self.rng.choice(PAINTS[:3] * 4 + PAINTS[5:])
        box = self._block((1.15, self.vehicle.height), (0, 0.73), (0, 0.73), (1, 1), _paint(colour))
        seam = _paint(scaled(colour, 0.65))
        self._decorate(box, "back", seam, (0.04, 0.96), (0.03, 0.96))
        for door in (0.275, 0.725):
            self._decorate(box, "back", _paint(colour), around(door, 0.205), (0.05, 0.94))
        self._decorate(
            box, "side", self._livery(), (0.12, 0.88), (0.35, self.rng.uniform(0.45, 0.8))
        )
        self._add_marker_lights(box)

    def _bus(self) -> None:
        self._add_lower_body(0.34, 1.25)
        paint = self.rng.choice((self.paint, _paint(PAINTS[0])))
        upper = self._block(
            (1.25, self.vehicle.height), (0.003, 0.997), (0.01, 0.985), (1, 0.94), paint
        )
        saloon = GLASS._replace(glow=scaled(COOL_WHITE, 0.07 * self.lights_on))
        self._glaze(upper, "side", (0.1, 0.76), (0.02, 0.98), panes=7, glass=saloon)
        self._glaze(upper, "front", (0, 0.72), (0.04, 0.96))
        self._glaze(upper, "back", (0.25, 0.72), glass=saloon)
        route = Material(
            Label.VEHICLE, (0.5, 0.34, 0.08), glow=(0.8 * self.lights_on, 0.3 * self.lights_on, 0)
        )
        self._decorate(upper, "front", route, (0.2, 0.8), (0.79, 0.92))
        self._decorate(upper, "back", route, (0.38, 0.62), (0.79, 0.9))
        self._add_marker_lights(upper)
        self._add_mirrors(2.1, 0.98)

    def _add_lower_body(self, sill: float, belt: float, paint: Material | None = None) -> None:
        paint = paint or self.paint
        body = self._block((sill, belt), WHOLE, (0.005, 0.99), (1, 0.98), paint)
        bumper = self.rng.choice((_paint(scaled(paint.colour, 0.72)), _paint((0.2, 0.2, 0.21))))
        shoulder = _paint(
            (paint.colour[0] * 0.8 + 0.2, paint.colour[1] * 0.8 + 0.2, paint.colour[2] * 0.8 + 0.22)
        )
        for name in ("back", "front", "side"):
            self._decorate(body, name, bumper, WHOLE, (0, 0.14 if name == "side" else 0.32))
            self._decorate(body, name, shoulder, WHOLE, (0.9, 1))
        if "side" in body:
            for axle in self._axles():
                self._add_wheel(body["side"], axle, sill, belt)
        if "back" in body:
            self._add_tail(body["back"])
        if "front" in body:
            self._add_nose(body["front"])

    def _axles(self) -> Span:
        return (0.24, 0.84) if self.heavy else (0.19, 0.81)

    def _add_tyres(self, axle: float) -> None:
        """The treads, which show below the body."""
        radius = self.wheel_radius
        centre = (axle - 0.5) * self.vehicle.length
        left, right, *_ = self.pose.rectangle(self.vehicle.width / 2, 0, (centre, centre))
        tread = self.scene.face(
            left, right, (right[0], radius, right[2]), (left[0], radius, left[2])
        )
        for u in ((0.01, 0.16), (0.84, 0.99)):
            self.scene.paint(tread, RUBBER, u)

    def _add_wheel(self, side: int, axle: float, sill: float, belt: float) -> None:
        centre = (self.wheel_radius - sill) / (belt - sill)
        for material, share in ((RUBBER, 1.05), (METAL, 0.55), (RUBBER, 0.15)):
            radius = share * self.wheel_radius
            u, v = (
                around(axle, radius / self.vehicle.length),
                around(centre, radius / (belt - sill)),
            )
            self.scene.paint(side, material, u, v, oval=True)

    def _add_tail(self, face: int) -> None:
        braking = self.rng.random() < 0.35
        glow = scaled(RED_LIGHT, 1.0 if self.lights_on else 0.025)
        lamp = Material(Label.VEHICLE, (0.72, 0.08, 0.07), glow=glow, flare=8 if braking else 2.5)
        self._add_lamp_pair(face, lamp)
        plate = PLATE._replace(glow=scaled(WARM_WHITE, 0.16 * self.lights_on))
        self.scene.paint(face, plate, (0.39, 0.61), (0.42, 0.58))
        if self.lights_on:
            self._light_road(-0.5, 1.0, scaled(RED_LIGHT, 0.7 if braking else 0.25))

    def _add_nose(self, face: int) -> None:
        light = scaled(self.rng.choice((WARM_WHITE, COOL_WHITE, (1, 1, 0.9))), self.lights_on)
        self.scene.paint(face, RUBBER, (0.3, 0.7), (0.45, 0.78))
        self.scene.paint(face, PLATE, (0.4, 0.6), (0.14, 0.28))
        flare = self.rng.uniform(8, 26)
        self._add_lamp_pair(face, Material(Label.VEHICLE, (0.93, 0.93, 0.88), 0, light, flare))
        if self.lights_on:
            self._light_road(0.5, 3.5, scaled(light, 2.2))

    def _add_lamp_pair(self, face: int, lamp: Material) -> None:
        half_width, half_height = self.rng.uniform(0.06, 0.11), self.rng.uniform(0.09, 0.14)
        oval = self.rng.random() < 0.4
        for u in (0.04 + half_width, 0.96 - half_width):
            self.scene.paint(face, lamp, around(u, half_width), around(0.72, half_height), oval)

    def _light_road(self, end: float, distance: float, light: Colour) -> None:
        along = end * self.vehicle.length + math.copysign(distance, end)
        self.scene.lamps.append(Lamp(self.pose.rectangle(0, 0.9, (along, along))[0], light))

    def _add_marker_lights(self, faces: dict[str, int]) -> None:
        for name, light in (("back", RED_LIGHT), ("front", (1.0, 0.45, 0.05))):
            marker = Material(
                Label.VEHICLE, scaled(light, 0.6), 0, scaled(light, self.lights_on), 2
            )
            for u in (0.08, 0.92):
                self._decorate(faces, name, marker, around(u, 0.02), (0.93, 0.96))

    def _add_mirrors(self, y: float, along: float) -> None:
        place = (along - 0.5) * self.vehicle.length
        left, right, *_ = self.pose.rectangle(self.vehicle.width / 2 + 0.14, y, (place, place))
        top = y + (0.3 if self.heavy else 0.12)
        face = self.scene.face(left, right, (right[0], top, right[2]), (left[0], top, left[2]))
        left_is_nearer = math.hypot(left[0], left[2]) < math.hypot(right[0], right[2])
        self.scene.paint(face, RUBBER, (0, 0.08) if left_is_nearer else (0.92, 1))

    def _block(
        self, y: Span, base: Span, roof: Span, widths: Span, paint: Material | None = None
    ) -> dict[str, int]:
        length, half = self.vehicle.length, self.vehicle.width / 2
        bottom, top = (
            self.pose.rectangle(
                half * width, level, ((back - 0.5) * length, (front - 0.5) * length)
            )
            for level, (back, front), width in zip(y, (base, roof), widths, strict=True)
        )
        return self.scene.block(bottom, top, paint or self.paint)

    def _glaze(
        self,
        faces: dict[str, int],
        name: str,
        v: Span,
        u: Span = (0.07, 0.93),
        panes: int = 1,
        glass: Material = GLASS,
    ) -> None:
        if name not in faces:
            return
        pitch = (u[1] - u[0]) / panes
        reflection = SKY_IN_GLASS._replace(glow=glass.glow)
        for pane in range(panes):
            across = around(u[0] + (pane + 0.5) * pitch, pitch * (0.5 if panes == 1 else 0.45))
            self.scene.paint(faces[name], glass, across, v)
            self.scene.paint(faces[name], reflection, across, (0.35 * v[0] + 0.65 * v[1], v[1]))

    def _decorate(
        self, faces: dict[str, int], name: str, material: Material, u: Span, v: Span
    ) -> None:
        if name in faces:
            self.scene.paint(faces[name], material, u, v)

    def _livery(self) -> Material:
        return _paint(self.rng.choice(SIGN_COLOURS))


def _paint(colour: Colour) -> Material:
    return Material(Label.VEHICLE, colour, 0.025)
