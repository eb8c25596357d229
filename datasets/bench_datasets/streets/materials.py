"""What surfaces are made of, and the class that each has in the mask."""

from enum import IntEnum
from typing import NamedTuple

Colour = tuple[float, float, float]


class Label(IntEnum):
    SKY = 0
    ROAD = 1
    LANE_MARKING = 2
    PAVEMENT = 3
    BUILDING = 4
    VEGETATION = 5
    POLE = 6
    SIGN = 7
    VEHICLE = 8


class Material(NamedTuple):
    label: Label
    colour: Colour  # as displayed under white light, 0 to 1
    roughness: float = 0.0  # the strength of its texture
    glow: Colour = (0.0, 0.0, 0.0)  # the linear light that it gives off at night, 0 to 1
    flare: float = 0.0  # how strongly that light blooms and is mirrored in the road


def scaled(colour: Colour, factor: float) -> Colour:
    return (colour[0] * factor, colour[1] * factor, colour[2] * factor)


SODIUM: Colour = (1.0, 0.52, 0.16)
WARM_WHITE: Colour = (1.0, 0.8, 0.5)
COOL_WHITE: Colour = (0.78, 0.9, 1.0)
RED_LIGHT: Colour = (1.0, 0.04, 0.02)
GREEN_LIGHT: Colour = (0.05, 1.0, 0.5)
SIGN_COLOURS: tuple[Colour, ...] = (
    (0.8, 0.14, 0.12),
    (0.12, 0.32, 0.7),
    (0.1, 0.48, 0.3),
    (0.92, 0.72, 0.15),
    (0.88, 0.88, 0.85),
    (0.85, 0.4, 0.12),
)
