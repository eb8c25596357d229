"""Rendered heads: each picture is a pure function of its description and the size."""

from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.typing import NDArray

from bench_datasets.dataset import Dataset, DatasetInfo, Domain, Frame, Split
from bench_datasets.heads.figure import Pose, Window, draw_person, look_at
from bench_datasets.heads.looks import filmed, simulated
from bench_datasets.heads.poses import FULL_CIRCLE, MINOR_CLASSES, PanClasses, both_ways
from bench_datasets.samples import Size

# With mirror images, in six classes: the paper's 5,400 simulated heads and about its 7,040 real.
PERSONS: dict[Domain, dict[Split, int]] = {
    "source": {"train": 450, "val": 60, "test": 60},
    "target": {"train": 587, "val": 100, "test": 200},
}
_RAYS_A_PIXEL = 1.5  # along each side


@dataclass(frozen=True)
class Shot:
    """How heads are posed and framed. A pair is a range from which a value is drawn."""

    classes: PanClasses
    tilt: tuple[float, float]
    elevation: tuple[float, float]
    centre: tuple[float, float, float]
    reach: tuple[float, float]


STREET = Shot(FULL_CIRCLE, (-15, 15), elevation=(5, 30), centre=(0, 0, 0), reach=(1.15, 1.5))


@dataclass(frozen=True)
class RenderedHead:
    person: str
    pan: float
    shot: Shot
    domain: Domain

    def fingerprint(self) -> str:
        return repr(self)

    def pixels(self, size: Size) -> NDArray[np.uint8]:
        shot, rng = self.shot, Random(f"{self.person} {self.pan}")
        pose = Pose(
            pan=self.pan,
            tilt=rng.uniform(*shot.tilt),
            roll=rng.gauss(0, 4),
            body_pan=self.pan + rng.gauss(0, 25),
            elevation=rng.uniform(*shot.elevation),
        )
        x, y, z = (place + rng.gauss(0, 0.07) for place in shot.centre)
        window = Window((x, y, z), rng.uniform(*shot.reach))
        width, height = (round(side * _RAYS_A_PIXEL) for side in size)
        surface = look_at(draw_person(Random(self.person)), pose, window, width, height)
        return (simulated if self.domain == "source" else filmed)(surface, size, rng)


def rendered_frames(shot: Shot, domain: Domain, split: Split, limit: int | None) -> list[Frame]:
    """Each person once in each class, and the mirror images."""
    classes = shot.classes
    frames: list[Frame] = []
    for number in range(PERSONS[domain][split]):
        person = f"{'simulated' if domain == 'source' else 'filmed'}-{split}-{number:03d}"
        rng = Random(f"pans of {person}")
        for index in range(len(classes.names)):
            pan = round(classes.centre(index) + classes.width * rng.uniform(-0.49, 0.49), 1)
            picture = RenderedHead(person, pan, shot, domain)
            frames += both_ways(f"{person}-{index}", person, picture, pan, classes)
    Random(f"order of {domain} {split}").shuffle(frames)
    return frames[:limit]


class Heads(Dataset):
    info = DatasetInfo(
        name="heads",
        title="Heads (rendered)",
        source="simulated",
        target="camera-like",
        map_kind="classes",
        may_mirror=False,  # mirror images are frames of their own, with mirrored labels
        map_classes=FULL_CIRCLE.names,
        minor_classes=MINOR_CLASSES,
        split_note=(
            "Six classes of 60 degrees of pan. Split by person; every head is also used mirrored, "
            "so counts of images and labels are twice those of distinct pictures."
        ),
        credit="Rendered and labelled by i2i-bench's procedural renderer.",
    )

    def frames(self, domain: Domain, split: Split, limit: int | None) -> list[Frame]:
        return rendered_frames(STREET, domain, split, limit)
