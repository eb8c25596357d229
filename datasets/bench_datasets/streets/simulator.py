"""Other streets as a plain simulator would draw them: no texture, shadow, haze or sensor noise."""

from dataclasses import dataclass, replace
from random import Random

import numpy as np

from bench_datasets.dataset import Dataset, Domain, Frame, Split
from bench_datasets.streets.camera import Floats
from bench_datasets.streets.frames import StreetFrame, Streets
from bench_datasets.streets.geometry import Scene
from bench_datasets.streets.glare import glare
from bench_datasets.streets.raster import View
from bench_datasets.streets.texture import planes

SATURATION = 1.6


@dataclass(frozen=True)
class SimulatorFrame(StreetFrame):
    def light(self, scene: Scene, view: View, rng: Random) -> Floats:
        colours = view.panels["colour"]
        grey = colours.mean(axis=1, keepdims=True)
        shading = 0.95 + 0.15 * view.normals[1] + 0.12 * view.normals[0]
        flat = (grey + SATURATION * (colours - grey)) * shading[:, None]
        surfaces, solid = view.smooth(flat, view.is_solid)
        if self.name.startswith("day"):
            return surfaces + (1 - solid) * planes((0.35, rng.uniform(0.65, 0.8), 1.0))
        glow, _ = view.smooth(np.sqrt(view.panels["glow"]), view.is_solid)
        moonlight = planes((0.75, 0.85, 1.3)) * rng.uniform(0.2, 0.36)
        nearness = 1 + 1 / (1 + (view.positions[2] / 10) ** 2)
        lit = (surfaces * nearness + 0.3 * (1 - solid)) * moonlight
        halos = glare(scene, view, np.zeros_like(solid), rng)
        return np.sqrt(lit**2 + glow**2 + 0.3 * halos)


class SimulatorStreets(Dataset):
    info = replace(Streets.info, name="streets-sim", title="Streets (simulator look)")

    def frames(self, domain: Domain, split: Split, limit: int | None) -> list[Frame]:
        # The name seeds the scene, so none of these is a scene of `streets`.
        frames = Streets().frames(domain, split, limit)
        return [SimulatorFrame(f"{frame.name}-sim") for frame in frames]
