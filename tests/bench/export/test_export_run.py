"""Exports from one real run."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
import yaml
from pydantic import TypeAdapter

from bench import api
from bench.cli import main
from bench.protocols.fit import fit_task_model, initial_network
from bench.protocols.frames import to_images
from bench.protocols.job import TaskJob
from bench.recording.recipe import arguments_for, stored_folder
from bench.work import Runtime, Work
from bench_datasets.image_set import ImageSet
from reports.record_folder import RecordFolder

pytestmark = pytest.mark.slow

SUITE = """\
datasets: [streets]
protocols: [yolo]
methods:
  - augcgan
  - histogram-match
  - {method: histogram-match, variant: mixed, set: {target_labels: 2, batches: {target: 1}}}
settings:
  max_images: {train: 8, scored: 4}
  precision: float32
  image_size: 96x64
  protocols: {yolo: {classes: all, warm_steps: 10, min_box: 4}}
"""

ULTRALYTICS = """\
import json, sys
from pathlib import Path
from ultralytics import YOLO, settings
from ultralytics.utils import USER_CONFIG_DIR

(USER_CONFIG_DIR / "Arial.ttf").touch()  # or it would be downloaded
settings.update(mlflow=False, raytune=False)
model = YOLO("detector.pt")
(found,) = model.predict(sys.argv[1], conf=float(sys.argv[2]), iou=1.0, device="cpu")
boxes = found.boxes.data.tolist()
model.train(
    data="set/data.yaml", epochs=1, batch=8, workers=0, device="cpu", amp=False, plots=False,
    project=str(Path("trained").resolve()),
)
labels = model.trainer.train_loader.dataset.labels
seen = {"images": len(labels), "objects": sum(len(each["cls"]) for each in labels)}
seen |= {"boxes": boxes, "names": list(found.names.values())}
Path("seen.json").write_text(json.dumps(seen))
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory, run_smoke):
    folder = tmp_path_factory.mktemp("export")
    (folder / "suite.yaml").write_text(SUITE)
    suite = ["--suite", str(folder / "suite.yaml")]
    assert not main(["export", "--inputs", *suite, "--profile=smoke", f"--out={folder / 'inputs'}"])
    copy = ["--translations", "copy=inputs/source", "--pretraining", "copy=Some model: v1.5"]
    run_smoke(folder / "run", *suite, *copy, "--workers", 1)
    return folder / "run"


def cell(run, method, variant=""):
    place = method, variant, "yolo"
    cells = RecordFolder(run).cells
    return next(c for c in cells if (c.row.method, c.variant, c.task.protocol) == place)


def weights(folder):
    return torch.load(folder / "model.pt", weights_only=True)


def same(one, other):
    return all(torch.equal(one[name], other[name]) for name in one)


def test_unchanged_inputs_score_exactly_as_source_only(run):
    copy, plain, other = (cell(run, name) for name in ("copy", "source-only", "augcgan"))
    models = [weights(stored_folder(run, each.recipe["model"])) for each in (copy, plain, other)]
    assert copy.key != plain.key and copy.metrics == plain.metrics != {}
    assert same(models[0], models[1]) and not same(models[0], models[2])
    assert "Some model: v1.5" in (run / "report" / "index.html").read_text(encoding="utf-8")


def test_a_runs_inputs_are_those_of_its_suite_and_of_the_copy(run, read_images, tmp_path):
    assert api.export_inputs(run, tmp_path / "inputs") == 16
    before, after = read_images(run.parent / "inputs"), read_images(tmp_path / "inputs")
    assert list(before) == list(after)
    assert all(np.array_equal(before[name], after[name]) for name in before)
    api.export_training_set(run, tmp_path / "copy", method="copy", format="images")
    for name, pixels in read_images(tmp_path / "copy" / "translated").items():
        assert np.array_equal(pixels, before[f"source/{name}"])


@pytest.mark.parametrize("method", ["augcgan", "histogram-match"])
def test_the_exported_images_train_the_rows_very_model(method, run, bench, read_images, tmp_path):
    bench("export", run, "--method", method, "--format", "coco", "--out", tmp_path / "set")
    record, images = cell(run, method), read_images(tmp_path / "set" / "images")
    given = arguments_for(
        fit_task_model, run, {n: record.recipe[n] for n in ("job", "batches", "source")}
    )
    for group, file in (("translated", "plain"), ("sampled", "sampled")):
        if (tmp_path / "set" / "images" / group).exists():
            names = ImageSet(given["source"]).names
            np.save(tmp_path / file, [images[f"{group}/{name}.png"] for name in names])
    model = stored_folder(run, record.recipe["model"])
    (start,) = {run / "store" / s for s in record.stages if s.startswith("task-model")} - {model}
    torch.set_num_threads(1)
    fit_task_model(Work(tmp_path, Runtime()), **given, translations=tmp_path, start=start)
    assert same(weights(tmp_path), weights(model))


def test_ultralytics_trains_on_the_set_and_predicts_as_we_do(run, bench, monkeypatch, tmp_path):
    row = "--method", "histogram-match", "--variant", "mixed"
    bench("export", run, *row, "--out", tmp_path / "set")
    bench("export", run, *row, "--detector", "--out", tmp_path / "detector.pt")
    assert len(list((tmp_path / "set/images/target").iterdir())) == 2

    record = cell(run, "histogram-match", "mixed")
    protocol = TypeAdapter(TaskJob).validate_python(record.recipe["job"]).open_protocol()
    network = initial_network(protocol, stored_folder(run, record.recipe["model"]), 0, "cpu").eval()
    frames = ImageSet(stored_folder(run, record.recipe["source"]))
    monkeypatch.setattr("bench.protocols.yolo_network.LOWEST_CONFIDENCE", 1e-6)
    with torch.no_grad():
        (ours,) = network.detect(to_images(frames.images, [0], torch.device("cpu")))
    assert len(ours.boxes)

    image = run.parent / "inputs" / "source" / f"{frames.names[0]}.png"
    (tmp_path / "config").mkdir()
    switches = {
        "YOLO_OFFLINE": "true",
        "YOLO_AUTOINSTALL": "false",
        "ULTRALYTICS_SAFE_LOAD": "true",
    }
    subprocess.run(
        [sys.executable, "-c", ULTRALYTICS, image, "1e-6"],
        cwd=tmp_path,
        env=os.environ | switches | {"YOLO_CONFIG_DIR": str(tmp_path / "config")},
        check=True,
    )
    seen = json.loads((tmp_path / "seen.json").read_text())
    listed = (tmp_path / "set/train.txt").read_text().splitlines()
    labels = [
        tmp_path / "set" / n.replace("images", "labels").replace(".png", ".txt") for n in listed
    ]
    assert seen["images"] == len(listed) == 16
    assert seen["objects"] == sum(len(file.read_text().splitlines()) for file in labels) > 0
    names = yaml.safe_load((tmp_path / "set/data.yaml").read_text())["names"]
    assert seen["names"] == list(names.values()) == list(protocol.class_names)
    assert list((tmp_path / "trained").glob("*/weights/last.pt"))
    theirs = torch.tensor(seen["boxes"])
    distance, nearest = (theirs[:, :4] - ours.boxes[0]).abs().amax(1).min(0)
    assert distance < 0.01 and theirs[nearest, 5] == ours.classes[0]
    assert theirs[nearest, 4].item() == pytest.approx(ours.confidences[0].item(), rel=1e-3)
    assert theirs[0, 4].item() == pytest.approx(ours.confidences[0].item(), rel=1e-3)


def test_a_runs_translator_gives_the_rows_images(run, bench, read_images, tmp_path):
    images = run.parent / "inputs" / "source"
    bench("translate", run, images, "--precision", "float32", "--out", tmp_path / "night")
    api.export_training_set(run, tmp_path / "set", method="augcgan", format="images")
    made, scored = read_images(tmp_path / "night"), read_images(tmp_path / "set" / "translated")
    assert list(made) == list(scored)
    assert max(np.abs(made[name].astype(int) - scored[name]).max() for name in made) <= 1
    control = api.Translator(run, method="histogram-match")
    assert control.translate_folder(images, tmp_path / "matched").written == 8


def test_own_data_and_weights_with_no_target_labels(run, run_smoke, bench, read_images, tmp_path):
    from bench.protocols.yolo_network import load_without_code

    day, own, out = tmp_path / "day", tmp_path / "own.pt", tmp_path / "run"
    api.export_training_set(run, day, method="source-only")
    api.export_detector(run, own, method="source-only")
    (day / "data.yaml").write_text((day / "data.yaml").read_text().replace("val: images\n", ""))
    data = "--source", day, "--target", run.parent / "inputs" / "target", "--weights", own
    only = "--suite", "ship", "--methods", "cyclegan", "--set", "protocols.yolo.min_box=1"
    run_smoke(out, *only, *data, "--workers", 1)
    own = own.rename(tmp_path / "moved.pt")

    row = "--method", "cyclegan"
    bench("export", out, *row, "--out", tmp_path / "set")
    bench("export", out, *row, "--detector", "--out", tmp_path / "night.pt")
    bench("translate", out, day, "--out", tmp_path / "night")
    assert len(read_images(tmp_path / "night")) == 8
    labels = list((tmp_path / "set/labels/translated").iterdir())
    assert len(labels) == len(read_images(tmp_path / "set/images/source")) > 0
    for file in labels:
        exported, given = (
            each.read_text().split() for each in (file, day / "labels/source" / file.name)
        )
        assert list(map(float, exported)) == pytest.approx(list(map(float, given)), abs=1e-4)
    before, after = (load_without_code(file)["model"] for file in (own, tmp_path / "night.pt"))
    assert before.names == after.names and not same(before.state_dict(), after.state_dict())


def test_refusals(run, bench, tmp_path):
    (tmp_path / "mine.pt").write_text("mine")
    out, gan = ("--out", tmp_path / "out"), ("--method", "augcgan")
    for arguments, message in [
        (out, "give --method, one of"),
        ((*out, *gan, "--seed", 3), "no seed '3'"),
        ((*out, *gan, "--format", "folders"), "no labels for --format folders"),
        ((*out, *gan, "--inputs"), "--method has no effect"),
        ((*gan, "--out", tmp_path), "nothing is overwritten"),
        ((*gan, "--detector", "--out", tmp_path / "mine.pt"), "nothing is overwritten"),
    ]:
        assert message in bench("export", run, *arguments, status=2)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"mine.pt": "mine"}

    damaged = shutil.copytree(run, tmp_path / "damaged")
    next(damaged.glob("store/translator/*/translator.pt")).write_text("")
    assert "lost or damaged" in bench("export", damaged, *out, *gan, status=2)
    assert not (tmp_path / "out").exists()


def test_exported_records_give_the_same_values_and_nothing_of_the_images(run, tmp_path, capsys):
    out = tmp_path / "published"
    assert not main(["export", str(run), "--records", "--out", str(out)])
    assert [path.name for path in out.iterdir()] == ["records"]
    text = "".join(file.read_text() for file in out.glob("records/*"))
    assert ".png" not in text and "xyxy" not in text
    assert not main(["report", str(out)])
    assert (out / "results.csv").read_bytes() == (run / "results.csv").read_bytes()
    assert "data:image/png" not in (out / "report" / "index.html").read_text(encoding="utf-8")
    assert main(["export", str(out), "--method", "augcgan", "--out", str(tmp_path / "set")]) == 2
    assert "holds numbers only" in capsys.readouterr().err
