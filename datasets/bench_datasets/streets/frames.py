"""The dataset's frames: each one is a pure function of its name and the size."""

from dataclasses import dataclass
from random import Random

import numpy as np

from bench_datasets.dataset import Dataset, DatasetInfo, Domain, Frame, Split
from bench_datasets.samples import Sample, Size
from bench_datasets.streets.camera import Floats
from bench_datasets.streets.daylight import light_by_day
from bench_datasets.streets.geometry import Scene
from bench_datasets.streets.labels import label_mask, visible_vehicles
from bench_datasets.streets.materials import Label
from bench_datasets.streets.night import light_by_night
from bench_datasets.streets.raster import View, rasterise
from bench_datasets.streets.scene import compose_scene
from bench_datasets.streets.vehicles import VEHICLE_CLASSES

FRAMES_IN_SPLIT = {"train": 4000, "val": 500, "test": 1000}


@dataclass(frozen=True)
class StreetFrame:
    name: str

    @property
    def group(self) -> str:
        return self.name

    def image_fingerprint(self) -> str:
        return self.name

    def label_fingerprint(self) -> str:
        return self.name

    def load(self, size: Size) -> Sample:
        rng = Random(self.name)
        scene = compose_scene(rng)
        view = rasterise(scene, size)
        image = np.clip(self.light(scene, view, rng) * 255 + 0.5, 0, 255).astype(np.uint8)
        return Sample(
            image=np.ascontiguousarray(image.transpose(1, 2, 0)),
            mask=label_mask(view),
            objects=visible_vehicles(scene, view),
        )

    def light(self, scene: Scene, view: View, rng: Random) -> Floats:
        return (light_by_night if self.name.startswith("night") else light_by_day)(scene, view, rng)


class Streets(Dataset):
    info = DatasetInfo(
        name="streets",
        title="Streets (rendered)",
        source="day",
        target="night",
        map_kind="masks",
        map_classes=tuple(label.name.lower().replace("_", " ") for label in Label),
        object_classes=VEHICLE_CLASSES,
        split_note="Every frame is a scene of its own, so no two splits or domains share one.",
        credit="Rendered and labelled by i2i-bench's procedural renderer.",
    )

    def frames(self, domain: Domain, split: Split, limit: int | None) -> list[Frame]:
        time_of_day = {"source": self.info.source, "target": self.info.target}[domain]
        numbers = range(FRAMES_IN_SPLIT[split])[:limit]
        return [StreetFrame(f"{time_of_day}-{split}-{number:04d}") for number in numbers]
