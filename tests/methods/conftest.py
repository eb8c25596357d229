import json
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
import torch

from bench.translator.job import TranslatorJob
from bench.translator.settings import Aids, TranslatorSettings
from bench.work import Runtime, Work
from bench_datasets.dataset import DatasetInfo
from bench_datasets.samples import Batch, Size
from methods import Context, Step, registry
from methods.interface import LayerAids

INFO = DatasetInfo(
    name="noise",
    title="Noise",
    source="day",
    target="night",
    map_kind="masks",
    map_classes=("road", "car", "sky"),
    split_note="",
    credit="",
)
TINY = {
    "width": 4,
    "discriminator_width": 4,
    "parser_width": 2,
    "judge_width": 2,
    "blocks": 2,
    "judge_steps": 2,
    "judge_batch_size": 2,
    "pool_size": 3,
    "refiner_steps": 2,
    "discriminator_steps": 2,
}
EVERY_AID = Aids(
    identity_steps=2,
    parser_steps=2,
    learning_rate=1e-3,
    discriminator_rate_factor=2,
    adversarial_factor=2,
    average_decay=0.9,
    clip_norm=1,
    adam_betas=(0.5, 0.99),
    style_spread=0.1,
    **dict.fromkeys(vars(LayerAids()), True),
)


def tiny_settings(name, **changes):
    known = registry.registered()[name].Settings.model_fields
    return {key: value for key, value in TINY.items() if key in known} | changes


@pytest.fixture(autouse=True)
def isolated(monkeypatch):
    """A test's own methods are forgotten after it."""
    monkeypatch.setattr(registry, "_methods", registry.registered())
    torch.manual_seed(0)


@pytest.fixture
def image_set(tmp_path):
    """Writes noise images with random label maps, and returns their folder."""
    numbers = count()

    def write(seed, size=(32, 32), frames=5, brightest=255, label_seed=None):
        folder = tmp_path / f"set-{next(numbers)}"
        folder.mkdir()
        shape = (frames, size[1], size[0])
        pixels = np.random.default_rng(seed).integers(brightest + 1, size=(*shape, 3))
        labels = np.random.default_rng([label_seed or 0, seed]).integers(3, size=shape)
        np.save(folder / "images.npy", pixels.astype(np.uint8))
        np.save(folder / "label_maps.npy", labels.astype(np.uint8))
        names = [f"{seed}-{index}" for index in range(frames)]
        (folder / "index.json").write_text(json.dumps({"names": names, "groups": names}))
        return folder

    return write


@pytest.fixture
def sets(image_set):
    return image_set(1), image_set(2, brightest=80)


@pytest.fixture
def new_work(tmp_path):
    numbers = count()

    def make(precision="float32"):
        folder = tmp_path / f"work-{next(numbers)}"
        folder.mkdir()
        return Work(folder, Runtime(precision=precision))

    return make


@pytest.fixture
def new_job():
    def make(name, aided=False, seed=0, target_labels=None, translator=None, **settings):
        shared = {"steps": 3, "batch_size": 2, "aids": EVERY_AID if aided else Aids()}
        shared = TranslatorSettings(**shared | (translator or {}))
        own = tiny_settings(name, **settings)
        return TranslatorJob(name, own, shared, INFO, seed, target_labels)

    return make


@pytest.fixture
def build():
    """A tiny method with its paper's layers, or with `paper=True` one of full size."""

    def make(
        name,
        paper=False,
        side=None,
        map_kind="masks",
        target_images=(),
        minor_classes=(),
        **settings,
    ):
        cls = registry.registered()[name]
        side = side or (256 if paper else 32)
        context = Context(
            info=replace(INFO, map_kind=map_kind, minor_classes=minor_classes),
            size=Size(side, side),
            target_images=target_images,
        )
        own = cls.Settings(**(settings if paper else tiny_settings(name, **settings)))
        with torch.device("meta" if paper else "cpu"):
            return cls(own, context)

    return make


@pytest.fixture
def new_step():
    def batch():
        return Batch(torch.rand(3, 3, 32, 32) * 2 - 1, torch.randint(3, (3, 32, 32)))

    return lambda: Step(batch(), batch())


@pytest.fixture
def step(new_step):
    return new_step()
