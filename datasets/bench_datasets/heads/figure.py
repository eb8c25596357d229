"""A person's head and shoulders, made of ellipsoids and seen without perspective.

In a part's own axes x points to the picture's right when it faces the camera, y up, and z forward.
A head is about two units tall.
"""

from dataclasses import dataclass
from math import cos, radians, sin
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# Centre, then radii.
_PARTS = {
    "skull": (0, 0.2, -0.05, 0.72, 0.78, 0.88),
    "jaw": (0, -0.28, 0.22, 0.58, 0.72, 0.6),
    "nose": (0, -0.2, 0.8, 0.13, 0.24, 0.22),
    "left ear": (0.72, -0.08, -0.05, 0.1, 0.22, 0.14),
    "right ear": (-0.72, -0.08, -0.05, 0.1, 0.22, 0.14),
    "hair": (0, 0.3, -0.16, 0.76, 0.78, 0.9),
    "long hair": (0, -0.3, -0.4, 0.78, 1.0, 0.62),
    "neck": (0, -0.95, -0.15, 0.4, 0.8, 0.42),
    "shoulders": (0, -2.1, -0.2, 1.75, 1.05, 0.85),
}
_NOSE, _HAIR, _LONG_HAIR, _NECK, _SHOULDERS = map(
    list(_PARTS).index, ("nose", "hair", "long hair", "neck", "shoulders")
)
_SKINS = np.array([(0.95, 0.78, 0.68), (0.8, 0.58, 0.44), (0.42, 0.28, 0.2)], np.float32)
_HAIRS = (
    (0.07, 0.06, 0.06),
    (0.16, 0.11, 0.08),
    (0.3, 0.19, 0.11),
    (0.45, 0.22, 0.1),
    (0.7, 0.56, 0.32),
    (0.62, 0.62, 0.62),
)


@dataclass(frozen=True)
class Person:
    parts: Floats  # as `_PARTS`
    skin: Floats
    hair: Floats
    clothes: Floats
    hairline: float
    beard: bool
    glasses: bool


class Pose(NamedTuple):
    """Degrees. Positive tilt looks up; `elevation` is the camera's, above the horizon."""

    pan: float
    tilt: float
    roll: float
    body_pan: float
    elevation: float


class Window(NamedTuple):
    """What the picture shows: its centre, as a point in the head's axes, and half of its side."""

    centre: tuple[float, float, float]
    reach: float


class Surface(NamedTuple):
    covered: NDArray[np.bool_]  # H x W; the other two have a row for each covered pixel
    colours: Floats
    normals: Floats  # in the camera's axes


def draw_person(rng: Random) -> Person:
    parts = np.array(list(_PARTS.values()), np.float32)
    parts[:, 3:] *= [[rng.uniform(0.95, 1.05)] for _ in parts]
    parts[_NOSE, 3:] *= rng.uniform(0.85, 1.2)
    parts[_HAIR, 3:] *= rng.uniform(0.9, 1.1)
    parts[:_NECK] *= np.tile([rng.uniform(0.92, 1.08) for _ in "xyz"], 2)
    if rng.random() < 0.65:
        parts[_LONG_HAIR, 3:] *= 0.1
    tone = 2 * rng.random() ** 2
    return Person(
        parts=parts,
        skin=np.array([np.interp(tone, range(3), each) for each in _SKINS.T], np.float32),
        hair=np.array(rng.choice(_HAIRS), np.float32) * rng.uniform(0.8, 1.2),
        clothes=np.array([rng.uniform(0.05, 0.8) for _ in "rgb"], np.float32),
        hairline=rng.uniform(0.35, 0.75),
        beard=rng.random() < 0.15,
        glasses=rng.random() < 0.25,
    )


def _turn(degrees: float, start: int, end: int) -> Floats:
    """The rotation that takes axis `start` towards axis `end`."""
    matrix = np.eye(3, dtype=np.float32)
    matrix[start, start] = matrix[end, end] = cos(radians(degrees))
    matrix[end, start] = sin(radians(degrees))
    matrix[start, end] = -matrix[end, start]
    return matrix


def look_at(person: Person, pose: Pose, window: Window, width: int, height: int) -> Surface:
    """Casts one ray a pixel."""
    camera = _turn(pose.elevation, 1, 2)
    head = camera @ _turn(pose.pan, 0, 2) @ _turn(pose.tilt, 2, 1) @ _turn(pose.roll, 0, 1)
    body = camera @ _turn(pose.body_pan, 0, 2)
    turns = np.stack([head] * _NECK + [body] * (len(_PARTS) - _NECK))
    centres = np.einsum("kij,kj->ki", turns, person.parts[:, :3])
    # A point p, taken from a part's centre, lies on that part where p' form p = 1.
    forms = turns / person.parts[:, None, 3:] ** 2 @ turns.transpose(0, 2, 1)

    middle = head @ np.array(window.centre, np.float32)
    across, down = ((np.arange(n, dtype=np.float32) * 2 + 1) / n - 1 for n in (width, height))
    xs, ys = middle[0] + window.reach * across, middle[1] - window.reach * down
    x, y = xs - centres[:, :1, None], ys[:, None] - centres[:, 1:2, None]
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = forms.transpose(1, 2, 0)[..., None, None]
    half = xz / zz * x + yz / zz * y
    square = half * half - (xx * x * x - 1) / zz - y * (2 * xy / zz * x + yy / zz * y)
    depths = np.where(square > 0, np.sqrt(np.abs(square)) - half + centres[:, 2:, None], -np.inf)

    nearest = depths.max(axis=0)
    covered = np.isfinite(nearest)
    rows, columns = covered.nonzero()
    part = depths.argmax(axis=0)[covered]
    points = np.stack([xs[columns], ys[rows], nearest[covered]], axis=1)
    normals = np.einsum("nij,nj->ni", forms.take(part, 0), points - centres.take(part, 0))
    normals /= np.sqrt(np.einsum("ni,ni->n", normals, normals))[:, None]
    return Surface(covered, _paint(person, part, points @ head), normals)


def _paint(person: Person, part: NDArray[np.intp], points: Floats) -> Floats:
    x, y, z = np.ascontiguousarray(points.T)
    x = np.abs(x)
    face = (part < _NOSE) & (z > 0.3)

    def oval(
        centre_x: float, centre_y: float, radius_x: float, radius_y: float
    ) -> NDArray[np.bool_]:
        return face & (((x - centre_x) / radius_x) ** 2 + ((y - centre_y) / radius_y) ** 2 < 1)

    hairline = np.interp(z, (-0.5, -0.1, 0.2, 0.5), (-0.6, 0, 0.15, person.hairline))
    hair = (part == _HAIR) | (part == _LONG_HAIR) | ((part < _NOSE) & (y > hairline))
    layers = [
        (person.beard & (part < _NOSE) & (y < -0.42), (person.hair + person.skin) * 0.35),
        (oval(0, -0.58, 0.22, 0.06), person.skin * (0.75, 0.45, 0.45)),
        (oval(0.29, 0.05, 0.19, 0.12), person.skin * 0.8),
        (oval(0.29, 0.04, 0.13, 0.055), (0.85, 0.83, 0.8)),
        (oval(0.28, 0.04, 0.07, 0.065), (0.1, 0.08, 0.07)),
        (oval(0.3, 0.22, 0.19, 0.04), person.hair * 0.7),
        (hair, person.hair),
        (part == _SHOULDERS, person.clothes),
    ]
    if person.glasses:
        rims = oval(0.29, 0.03, 0.26, 0.18) & ~oval(0.29, 0.03, 0.21, 0.13)
        arms = (part < _NOSE) & (x > 0.52) & (z > 0) & (np.abs(y - 0.08) < 0.03)
        layers.append((rims | arms, (0.12, 0.11, 0.11)))
    top = np.zeros(len(part), np.intp)
    for index, (where, _) in enumerate(layers, start=1):
        top[where] = index
    return np.array([person.skin, *(colour for _, colour in layers)], np.float32).take(top, 0)
