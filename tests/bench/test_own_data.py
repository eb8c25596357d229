"""Plans and runs on the user's own sets, with many target labels, few or none."""

import zlib

import numpy as np
import pytest
from PIL import Image

from bench.cli import build_parser, main
from bench.commands.run import choices_of
from bench.config.experiment import resolve
from bench.planning.planner import make_plan
from bench.recording.captions import command_of, title_of
from bench.seeding import labelled_indices
from bench.translator.batches import Sampler
from bench_datasets.dataset import NoImages
from bench_datasets.samples import VOID


def write_images(folder, count, labels=None):
    """Each is unlike any other, and has one box."""
    folder.mkdir(parents=True)
    for number in range(count):
        stem = "-".join([*folder.parts[-3:], str(number)])
        coarse = np.random.default_rng(zlib.crc32(stem.encode())).integers(0, 256, (6, 8, 3))
        Image.fromarray(coarse.astype(np.uint8)).resize((64, 48)).save(folder / f"{stem}.png")
        if labels:
            labels.mkdir(exist_ok=True)
            (labels / f"{stem}.txt").write_text(f"{number % 2} 0.5 0.5 0.4 0.5\n")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The working folder, with labelled sets and a folder `raw` of six bare images."""
    home = tmp_path / "home"
    sets = {
        "day": {"train": 12, "test": 4},
        "night": {"train": 3, "test": 4},
        "night: one": {"train": 1, "test": 4},
        "night-test": {"test": 4},
    }
    for name, counts in sets.items():
        for split, count in counts.items():
            write_images(home / name / split / "images", count, home / name / split / "labels")
        lines = [*(f"{split}: {split}/images" for split in counts), "names: [car, bus]"]
        (home / name / "data.yaml").write_text("\n".join(lines))
    write_images(home / "raw", 6)
    monkeypatch.chdir(home)
    return home


def plan_of(arguments):
    options = build_parser().parse_args(arguments)
    return make_plan(
        resolve(choices_of(options, options.methods, options.datasets, options.protocols))
    )


def plan(*arguments, suite="day2night", source="day"):
    start = f"run --suite {suite} --profile smoke --device cpu --protocols yolo".split()
    return plan_of([*start, *(["--source", source] if source else []), *map(str, arguments)])


def cells(made):
    return {cell.row.contender.name: cell for cell in made.cells}


def keys(made):
    return {stage.key for stage in made.stages}


def test_source_and_target_are_the_whole_run_and_each_class_is_scored():
    made = plan("--target", "night")
    assert [data.name for data in made.data] == ["custom"]
    assert made.experiment.absent_datasets == []
    row = cells(made)["real-target"]
    assert row.row.contender.entry.anchor == "ceiling"
    assert row.task_model.arguments["job"].open_protocol().class_names == ("car", "bus")


def test_a_suite_file_names_paths_from_its_own_folder_and_the_command_line_wins(home, monkeypatch):
    (home / "mine.yaml").write_text(
        "extends: ship\nsettings:\n  datasets:\n    custom:\n"
        "      source: day\n      target: {path: night, unlabelled: raw}\n"
    )
    typed = keys(plan("--target", "night", "--unlabelled", "raw", suite="ship"))
    monkeypatch.chdir(home.parent)
    assert keys(plan(suite="home/mine.yaml", source=None)) == typed
    named = plan("--set", "datasets.custom.source.name=noon", suite="home/mine.yaml", source=None)
    assert named.data[0].info.source == "noon"
    other = plan("--target", "home/night: one", suite="home/mine.yaml", source=None)
    assert other.data[0].record.target_images == 1


def test_unlabelled_images_reach_translators_and_no_task_model():
    made = plan("--target", "night", "--unlabelled", "raw")
    for stage in made.stages:
        if stage.kind == "task-model":
            sets = [each.arguments["frames"] for each in stage.inputs if each.kind == "data"]
            assert all(frame.labels is not None for frames in sets for frame in frames)
    for name in ("cyclegan", "histogram-match"):
        assert len(cells(made)[name].row.translations.arguments["target"].arguments["frames"]) == 9
    assert cells(made)["auggan"].row.target_labels == 3


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["--target", "night", "--unlabelled", "raw"], "real-target (3 images)"),
        (["--target", "night", "--set", "target_labels=2"], "real-target (2 images)"),
        (["--target", "night: one"], "real-target (1 image)"),
    ],
)
def test_on_few_labels_real_target_says_how_many_and_is_no_ceiling(arguments, name):
    made = cells(plan(*arguments))
    assert name in made
    assert "ceiling" not in {cell.row.contender.entry.anchor for cell in made.values()}


def test_a_translator_reads_the_labels_that_real_target_does_and_void_elsewhere(
    run_stage, monkeypatch
):
    options = "--target night --unlabelled raw --set target_labels=2 --set translator.batch_size=9"
    made, draw, seen = cells(plan(*options.split())), Sampler.draw, {}

    def spy(*arguments):
        batch = draw(*arguments)
        seen.update(
            zip(batch.names, (batch.labels != VOID).flatten(1).any(1).tolist(), strict=True)
        )
        return batch

    monkeypatch.setattr(Sampler, "draw", spy)
    run_stage(made["auggan"].row.translator)
    frames = made["real-target (2 images)"].task_model.arguments["target"].arguments["frames"]
    target = {name: labelled for name, labelled in seen.items() if not name.startswith("day")}
    assert len(target) == 9
    assert set(filter(target.get, target)) == {frames[i].name for i in labelled_indices(3, 2, 0)}


@pytest.mark.parametrize(
    "arguments",
    ["--target night-test --unlabelled raw", "--target night --set target_labels=0"],
)
def test_without_target_training_labels_a_method_is_marked_or_not_applicable(arguments, run_stage):
    made = cells(plan(*arguments.split()))
    absent = {name for name, cell in made.items() if cell.not_applicable}
    assert absent == {"cycada (two-domain)", "label-cyclegan", "real-target"}
    marked = {name for name, cell in made.items() if "without" in title_of(cell.row)}
    assert marked == {"auggan", "multimodal-auggan"}
    assert {cell.row.target_labels for cell in made.values()} == {0}
    curves = run_stage(made["multimodal-auggan"].row.translator)[1]["curves"]
    assert curves["segmentation_cycled_target"][-1][1] == 0
    assert curves["segmentation_fake_target"][-1][1] > 0


def test_without_any_target_labels_all_is_trained_and_nothing_scored():
    made = plan("--target", "raw")
    assert made.data[0].record.scored_images == 0
    assert all(cell.not_applicable and not cell.score for cell in made.cells)
    cell = cells(made)["cyclegan"]
    assert {cell.row.translator, cell.row.samples, cell.task_model} <= set(made.goals)


def test_without_any_labels_only_the_methods_that_need_none_are_trained(home):
    write_images(home / "horses" / "trainA", 4)
    write_images(home / "horses" / "trainB", 4)
    made = plan("--target", "horses/trainB", source="horses/trainA")
    trained = {row.contender.name for row in made.rows if row.translator}
    assert trained == {"cyclegan", "unit", "augcgan", "munit"}
    assert not any(stage.kind == "task-model" for stage in made.stages)


def test_asking_for_a_split_that_is_not_there_is_an_error_and_not_a_run_without_scores():
    with pytest.raises(NoImages, match="no labelled val images"):
        plan("--target", "night", "--set", "split=val")


def test_own_weights_replace_the_warm_start_and_their_content_is_in_the_keys(write_weights):
    file = write_weights(["bus", "car"])
    before = plan("--target", "night", "--weights", file, "--protocols", "faster-rcnn")
    assert [s.label[-11:] for s in before.stages if "warm start" in s.label] == ["faster-rcnn"]
    untouched = [cell for cell in before.cells if cell.row.contender.name == "own-weights"]
    assert [bool(cell.not_applicable) for cell in untouched] == [False, True]
    assert untouched[0].task_model.inputs == []
    moved = file.rename(file.with_name("moved.pt"))
    assert keys(plan("--target", "night", "--weights", moved)) <= keys(before)
    changed = keys(plan("--target", "night", "--weights", write_weights(["bus", "car"])))
    trained = [stage for stage in before.stages if stage.kind in ("translator", "task-model")]
    assert {stage.kind for stage in trained if stage.key in changed} == {"translator"}


def test_a_cells_command_plans_that_cell():
    made = plan("--target", "night: one", "--seeds", "3,4", suite="ship")
    cell = made.cells[-1]
    command = command_of(made.experiment, cell.row, cell.protocol)
    assert cell.score.key in keys(plan_of(command[1:]))


def test_a_method_that_lacks_its_labels_cannot_be_trained(capsys):
    command = "train --method label-cyclegan --dataset custom --source day --target raw"
    assert main(command.split()) == 2
    assert "needs labels" in capsys.readouterr().err


@pytest.mark.slow
def test_ship_runs_on_own_data_and_weights(home, run_smoke, read_results, write_weights):
    weights = write_weights(["bus", "person", "car"], "yolo26n")
    options = "--suite ship --methods auggan --source day --target night --unlabelled raw"
    run_smoke(home / "out", *options.split(), "--weights", weights, "--workers", 1)
    lines = [line for line in read_results(home / "out") if line["metric"] == "source_ap50"]
    assert {(line["method"], line["variant"]) for line in lines if line["status"] == "ok"} == {
        ("own-weights", ""),
        ("source-only", ""),
        ("real-target", "with source, 3 images"),
        ("auggan", "with source"),
        ("auggan", "with source and real target"),
    }


@pytest.mark.slow
def test_a_run_without_target_labels_says_that_it_cannot_rank_and_exports(home, run_smoke):
    options = "--methods cyclegan --protocols yolo --source day --target raw --workers 1"
    printed = run_smoke(home / "out", *options.split())
    page = (home / "out" / "report" / "index.html").read_text(encoding="utf-8")
    for text in (printed, page):
        assert "cannot be ranked" in " ".join(text.split())
    assert main(["export", "out", "--method", "cyclegan", "--out", "set"]) == 0
    assert len(list((home / "set").rglob("*.png"))) == 12
