"""What every protocol promises."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
from pydantic import ValidationError

from bench import loop
from bench.protocols import PROTOCOLS, load_protocol
from bench.protocols.batches import Batches
from bench.protocols.fit import fit_task_model
from bench.seeding import labelled_indices
from bench.work import Runtime
from bench_datasets.dataset import DataError
from bench_datasets.image_set import ImageSet

every_protocol = pytest.mark.parametrize("name", PROTOCOLS)


@every_protocol
@pytest.mark.parametrize(
    ("size", "precision"), [((32, 32), "float32"), ((75, 41), "bfloat16")], ids=["least", "odd"]
)
def test_gives_its_declared_metrics_in_percent(lab, name, size, precision):
    lab.runtime = Runtime(precision=precision)
    job, scenes = lab.job(name, jitter=0.2), lab.scenes(size=size)
    scores = lab.score(job, lab.fit(job, scenes), scenes)
    assert tuple(scores["metrics"]) == load_protocol(name).metrics
    assert all(0 <= value <= 100 for value in scores["metrics"].values())
    assert json.loads(json.dumps(scores, allow_nan=False)) == scores


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.slow] * (n == "yolo")) for n in PROTOCOLS]
)
def test_learns_an_easy_task(lab, name):
    job = lab.job(name, steps=250 if name == "yolo" else 120, batch_size=4, learning_rate=0.005)
    model = lab.fit(job, lab.scenes(range(100), size=(56, 40)))
    scores = lab.score(job, model, lab.scenes(range(100, 120), size=(56, 40)))
    assert scores["metrics"][load_protocol(name).metrics[0]] > 60


@every_protocol
def test_rows_differ_only_in_pixels(lab, name):
    job, scenes = lab.job(name, jitter=0.2, sampled_share=0.5), lab.scenes()
    start, pixels = lab.warm(job, scenes), ImageSet(scenes).images

    def row(**arrays):
        return lab.fit(job, scenes, start, lab.translations(**arrays))

    untranslated = lab.fit(job, scenes, start)
    assert lab.same_model(untranslated, row(plain=pixels, sampled=pixels))
    assert not lab.same_model(untranslated, row(plain=255 - pixels, sampled=pixels))


@every_protocol
def test_resuming_equals_an_uninterrupted_run(lab, name, monkeypatch):
    job, scenes = lab.job(name, steps=4, jitter=0.2), lab.scenes()
    whole = lab.work()
    curves = fit_task_model(whole, job, Batches(), source=scenes)

    def interrupt(share):
        if share > 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    broken, shares = lab.work(), []
    with pytest.raises(KeyboardInterrupt):
        fit_task_model(replace(broken, progress=interrupt), job, Batches(), source=scenes)
    resumed = replace(broken, progress=shares.append)
    assert fit_task_model(resumed, job, Batches(), source=scenes) == curves
    assert shares == [0.75, 1.0]
    assert lab.same_model(whole.folder, broken.folder)


@every_protocol
def test_the_warm_start_follows_the_seed_and_no_row_setting(lab, name):
    changes = {"steps": 7, "learning_rate": 0.5, "sampled_share": 0.9, "recall_points": 11}
    row_settings = {field: changes[field] for field in load_protocol(name).Settings.row_fields}
    scenes = lab.scenes()
    start = lab.warm(lab.job(name), scenes)
    assert lab.same_model(start, lab.warm(lab.job(name, **row_settings), scenes))
    assert not lab.same_model(start, lab.warm(lab.job(name, seed=1), scenes))


@every_protocol
def test_real_target_reads_only_its_labelled_frames(lab, name):
    job, allowed = lab.job(name), labelled_indices(8, 3, seed=0)
    others_changed = lab.scenes([n if n in allowed else 101 + n for n in range(8)])
    limited = lab.fit(job, lab.scenes(), target_labels=3)
    assert lab.same_model(limited, lab.fit(job, others_changed, target_labels=3))
    assert not lab.same_model(limited, lab.fit(job, lab.scenes()))


@every_protocol
def test_a_test_set_without_labels_is_an_error(lab, name):
    job, empty = lab.job(name), lab.scenes(labelled=False)
    with pytest.raises(DataError, match=f"{empty}: nothing for"):
        lab.score(job, lab.fit(job, lab.scenes()), empty)


@pytest.mark.parametrize("name", ["yolo", "faster-rcnn", "fcn"])
def test_a_batch_without_labels_does_not_diverge(lab, name):
    assert (lab.fit(lab.job(name), lab.scenes(labelled=False)) / "model.pt").exists()


@every_protocol
@pytest.mark.parametrize("bad", [{"stepz": 1}, {"steps": 0}, {"sampled_share": 1.5}])
def test_bad_settings_are_refused(name, bad):
    with pytest.raises(ValidationError):
        load_protocol(name).Settings(**bad)


@every_protocol
def test_the_caption_names_the_steps_and_any_shared_start(lab, name):
    protocol = load_protocol(name)
    caption = protocol.describe(protocol.Settings(warm_steps=1234, steps=56), lab.info)
    assert "start of 1,234 steps" in caption
    assert "56 steps" in caption
    assert "start" not in protocol.describe(protocol.Settings(warm_steps=0), lab.info)


@pytest.mark.parametrize(
    ("change", "refusing"),
    [
        ({}, set()),
        ({"map_kind": "boxes"}, {"fcn"}),
        ({"object_classes": ("car",)}, {"classifier"}),
        ({"object_classes": ()}, {"yolo", "faster-rcnn", "classifier"}),
    ],
)
def test_cells_that_cannot_exist_have_a_reason(lab, change, refusing):
    info = replace(lab.info, **change)
    assert {name for name in PROTOCOLS if load_protocol(name).unsupported(info)} == refusing


IMPORTS = """
import os, random, sys
import numpy, torch, PIL.Image
import bench.protocols.fit, bench.protocols.score
from bench.protocols import PROTOCOLS, load_protocol

for protocol in map(load_protocol, PROTOCOLS):
    protocol.describe_network(protocol.Settings())
assert not {"ultralytics", "torchmetrics", "torchvision"} & sys.modules.keys()

def process_state():
    return (
        torch.get_num_threads(), torch.get_rng_state().tolist(), random.getstate(), torch.save,
        PIL.Image.open, os.environ.get("OMP_NUM_THREADS"), repr(numpy.array([0.5])),
    )

os.environ.pop("OMP_NUM_THREADS", None)
torch.set_num_threads(3)
before = process_state()
import bench.protocols.yolo_network
assert process_state() == before
"""


def test_heavy_libraries_load_late_and_leave_the_process_as_it_was():
    subprocess.run([sys.executable, "-c", IMPORTS], check=True)
