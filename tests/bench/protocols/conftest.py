"""Tiny scenes of red and blue rectangles, and a way to train and score on them."""

from dataclasses import dataclass
from itertools import count

import numpy as np
import pytest
import torch

from bench.protocols.batches import Batches
from bench.protocols.fit import fit_task_model, warm_start
from bench.protocols.job import TaskJob
from bench.protocols.score import score_task_model
from bench.work import Runtime, Work
from bench_datasets.dataset import DatasetInfo
from bench_datasets.prepare import prepare
from bench_datasets.samples import Objects, Sample, Size

INFO = DatasetInfo(
    name="blocks",
    title="Blocks",
    source="day",
    target="night",
    map_kind="masks",
    map_classes=("ground", "red", "blue"),
    object_classes=("red", "blue"),
    split_note="",
    credit="",
)
COLOURS = ((230, 30, 30), (30, 30, 230))
SMALL = {
    "yolo": {},
    "faster-rcnn": {"width": 4, "proposals": 16, "anchor_sizes": [12, 20]},
    "fcn": {"width": 4},
    "classifier": {"width": 4, "crop_size": 16},
}


@dataclass(frozen=True)
class BlockFrame:
    name: str
    labelled: bool
    group: str = ""

    def load(self, size):
        generator = np.random.default_rng(int(self.name))
        image = generator.integers(90, 130, (size.height, size.width, 3), dtype=np.uint8)
        if not self.labelled:
            return Sample(image)
        sides = generator.integers(12, 24, 2)
        left, top = corner = generator.integers(0, np.array(size) - sides)
        right, bottom = corner + sides
        kind = int(self.name) % 2
        image[top:bottom, left:right] = COLOURS[kind]
        mask = np.zeros(image.shape[:2], np.uint8)
        mask[top:bottom, left:right] = kind + 1
        boxes = np.array([[left, top, right, bottom]], np.float32)
        return Sample(image, mask, Objects(boxes, np.array([kind]), np.array([False])))


class Lab:
    info = INFO

    def __init__(self, root):
        self.root = root
        self.numbers = count()
        self.runtime = Runtime()

    def folder(self):
        folder = self.root / str(next(self.numbers))
        folder.mkdir()
        return folder

    def work(self):
        return Work(self.folder(), self.runtime)

    def scenes(self, numbers=range(8), size=(64, 32), labelled=True):
        folder = self.folder()
        prepare([BlockFrame(str(n), labelled) for n in numbers], INFO, Size(*size), folder)
        return folder

    def translations(self, **arrays):
        folder = self.folder()
        for name, pixels in arrays.items():
            np.save(folder / f"{name}.npy", pixels)
        return folder

    def job(self, protocol, seed=0, **settings):
        defaults = {"warm_steps": 2, "steps": 2, "batch_size": 2, **SMALL[protocol]}
        return TaskJob(protocol, defaults | settings, INFO, seed)

    def warm(self, job, train):
        work = self.work()
        warm_start(work, job, train)
        return work.folder

    def fit(self, job, train, start=None, translations=None, target_labels=None):
        work = self.work()
        batches = Batches() if target_labels is None else Batches(translated=0, target=1)
        inputs = {"source": train, "target": train, "translations": translations, "start": start}
        fit_task_model(work, job, batches, **inputs, target_labels=target_labels)
        return work.folder

    def score(self, job, model, test):
        return score_task_model(self.work(), job, model, test)

    @staticmethod
    def same_model(first, second):
        one, other = (torch.load(folder / "model.pt") for folder in (first, second))
        return all(torch.equal(one[name], other[name]) for name in one)


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)
