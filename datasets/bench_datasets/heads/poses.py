"""Classes of pan, and mirror images with mirrored labels.

Pan is in degrees. At 0 a head faces the camera, and at 90 its nose points to the picture's left.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from bench_datasets.samples import Sample, Size

MINOR_CLASSES = ("front-left", "front-right")


@dataclass(frozen=True)
class PanClasses:
    """Bins of one width, named in the order of rising pan from the one that is centred on 0."""

    names: tuple[str, ...]
    width: int

    def of(self, pan: float) -> int:
        """A pan on a border goes to the bin further from the front, on both sides alike."""
        pan = (pan + 180) % 360 - 180
        steps = int(abs(pan) / self.width + 0.5)
        return (steps if pan > 0 else -steps) % len(self.names)

    def centre(self, index: int) -> int:
        return self.width * (index if 2 * index <= len(self.names) else index - len(self.names))

    def mirrored(self, index: int) -> int:
        return -index % len(self.names)


FULL_CIRCLE = PanClasses(
    ("front", "front-left", "back-left", "back", "back-right", "front-right"), 60
)
HALF_CIRCLE = PanClasses(("front", "front-left", "left", "right", "front-right"), 45)


class Picture(Protocol):
    def fingerprint(self) -> str: ...

    def pixels(self, size: Size) -> NDArray[np.uint8]: ...


@dataclass(frozen=True)
class HeadFrame:
    name: str
    group: str
    picture: Picture
    label: int
    mirrored: bool = False

    def image_fingerprint(self) -> str:
        return f"{self.picture.fingerprint()}:{self.mirrored}"

    def label_fingerprint(self) -> str:
        return str(self.label)

    def load(self, size: Size) -> Sample:
        pixels = self.picture.pixels(size)
        return Sample(pixels[:, ::-1] if self.mirrored else pixels, image_class=self.label)


def both_ways(
    name: str, person: str, picture: Picture, pan: float, classes: PanClasses
) -> Iterator[HeadFrame]:
    """The picture and its mirror image, which is the same person."""
    label = classes.of(pan)
    yield HeadFrame(name, person, picture, label)
    yield HeadFrame(f"{name}-mirrored", person, picture, classes.mirrored(label), mirrored=True)
