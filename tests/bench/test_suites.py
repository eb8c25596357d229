"""The built-in suites: what they plan, what they share, and that they all run."""

import json
from functools import cache
from itertools import combinations
from unittest.mock import Mock

import pytest
import torch
from torchvision.models import alexnet

from bench.cli import main
from bench.config.experiment import Choices, resolve
from bench.config.settings_files import built_in
from bench.errors import UsageError
from bench.planning.planner import make_plan
from bench.recording.basis import current_basis
from bench.recording.captions import translator_data_of, tuned_settings
from bench.seeding import labelled_indices
from bench.translator.fit import _sampler

SUITES = list(built_in("suite"))
every_suite = pytest.mark.parametrize("suite", SUITES)

DETECTORS = [
    "streets at 320x152",
    "YOLOv8m with no outside pretraining, trained for 40,000 steps of batch 64",
    "AP50 has 11 recall points",
]
FASTER_RCNN = "VGG-16 pretrained on ImageNet, trained for 70,000 steps of batch 1"
IN_PAPER = {
    "day2night": [
        *DETECTORS,
        FASTER_RCNN,
        "FCN-8s at 600x600 on VGG-16 pretrained on ImageNet, trained for 100,000 steps",
        "cycada (two-domain): 200 epochs",
    ],
    "translator-data": [*DETECTORS, FASTER_RCNN, "cycada (two-domain; both): 200 epochs"],
    "strategies": [*DETECTORS, FASTER_RCNN, "augcgan (uni + multi): 50 epochs"],
    "real-labels": [*DETECTORS, "Seeds: 0, 1, 2, 3, 4", "real-target (500): 500 target labels"],
    "diversity": ["streets at 320x152", "LPIPS on AlexNet", "19 pairs"],
    "digits": ["digits at 32x32: 60,000", "label-cyclegan (99.9%): 200 epochs", "of batch 512"],
    "heads": ["heads at 32x32: 5,400 simulated and 7,044", "label-cyclegan (90%): 200 epochs"],
    "ship": [*DETECTORS, "cyclegan (with source): 200 epochs"],
}


@cache
def plan(suite, *overrides):
    choices = Choices(suite=suite, profile="smoke", device="cpu", overrides=list(overrides))
    return make_plan(resolve(choices))


def cells(made, protocol):
    return {cell.row.contender.name: cell for cell in made.cells if cell.protocol == protocol}


@pytest.mark.slow
@every_suite
def test_a_dry_run_of_paper_shows_the_papers_sizes_and_schedules(suite, tmp_path, capsys):
    arguments = f"run --suite {suite} --profile paper --dry-run --no-estimate --out".split()
    assert main([*arguments, str(tmp_path / "out")]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert [text for text in IN_PAPER[suite] if text not in printed] == []


def test_a_changed_setting_is_named_in_the_basis():
    usual, other = current_basis(plan("day2night")), current_basis(plan("day2night", "threads=2"))
    assert usual["day2night/smoke: threads"] != other["day2night/smoke: threads"]
    assert usual["day2night/smoke: split"] == other["day2night/smoke: split"]


def test_no_suite_outdates_another():
    bases = [current_basis(plan(suite)) for suite in SUITES]
    for one, other in combinations(bases, 2):
        shared = one.keys() & other.keys()
        assert shared
        assert {name for name in shared if one[name] != other[name]} == set()


@pytest.mark.parametrize(
    ("suite", "row", "same_as"),
    [
        ("strategies", "munit (uni then multi)", "munit"),
        ("translator-data", "munit (real)", "munit"),
        ("real-labels", "real-target (all)", "real-target"),
        ("ship", "source-only", "source-only"),
    ],
)
def test_suites_share_equal_work(suite, row, same_as):
    ours, theirs = cells(plan(suite), "yolo")[row], cells(plan("day2night"), "yolo")[same_as]
    assert ours.task_model.key == theirs.task_model.key


def test_the_strategies_share_a_translator_and_their_steps():
    rows = [cell for name, cell in cells(plan("strategies"), "yolo").items() if "munit" in name]
    assert len({cell.row.translator for cell in rows}) == 1
    assert len({cell.task_model for cell in rows}) == 4
    assert len({cell.task_model.arguments["job"].settings["steps"] for cell in rows}) == 1


def test_translator_data_changes_what_is_learnt_on_and_not_what_is_translated():
    rows = [row for row in plan("translator-data").rows if row.contender.method.name == "munit"]
    assert len({row.translator.arguments["source"] for row in rows}) == len(rows) == 3
    assert len({row.translations.arguments["source"] for row in rows}) == 1


def test_a_number_of_labels_beyond_the_data_has_no_column():
    rows = plan("real-labels").rows
    points = {row.contender.column.name: row.target_labels for row in rows if row.contender.column}
    assert points == {"5": 5, "10": 10, "all": 24}


def test_a_cut_reaches_translators_and_classifiers_but_not_the_test_set_or_the_full_row():
    made = cells(plan("digits", "max_images.train=1000"), "classifier")

    def minor_share(stage):
        frames = stage.arguments["frames"]
        return sum(frame.label in (6, 7, 8, 9, 0) for frame in frames) / len(frames)

    cut = made["label-cyclegan (90%)"]
    assert cut.task_model.arguments["target"] is cut.row.translator.arguments["target"]
    assert minor_share(cut.task_model.arguments["target"]) == pytest.approx(1 / 11, abs=0.015)
    assert cut.row.batches.parts == {"translated": 1, "target": 1}
    full = made["real-target (full)"]
    assert minor_share(full.task_model.arguments["target"]) == pytest.approx(0.5, abs=0.05)
    assert cut.score.arguments["test"] is full.score.arguments["test"]


def test_ship_compares_four_training_sets_and_has_no_ceiling():
    made = cells(plan("ship"), "yolo")
    assert {name: cell.row.batches.parts for name, cell in made.items() if "hist" in name} == {
        "histogram-match (with source)": {"translated": 1, "source": 1},
        "histogram-match (with source and real target)": {
            "translated": 1,
            "source": 1,
            "target": 1,
        },
    }
    assert made["real-target (with source)"].row.batches.parts == {"source": 1, "target": 1}
    assert {cell.row.contender.entry.anchor for cell in made.values()} == {"floor", None}
    assert len({cell.task_model.arguments["start"] for cell in made.values()}) == 1
    assert all("source_test" in cell.score.arguments for cell in made.values())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: mine.yaml", "extends itself"),
        ("extends: shipp", "nearest is 'ship'"),
        ("extends: ship\nmethods: [{method: unit, set: {image_size: 64x64}}]", "one 'image_size'"),
        ("extends: digits\nmethods: [{method: unit, columns: [98%]}]", "unknown column '98%'"),
        ("extends: ship\nsettings: {minor_cut: 50}", "needs images that have one class"),
        ("extends: ship\nsettings: {batches: {translated: 0}}", "must be above 0"),
    ],
)
def test_a_mistake_in_a_suite_is_named(text, message, tmp_path):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(UsageError, match=message):
        plan(str(tmp_path / "mine.yaml"))


def test_a_files_own_settings_win_over_the_profile_section_that_it_extends(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: heads\nsettings: {max_images: {train: 36}}")
    limits = plan(str(tmp_path / "mine.yaml")).experiment.settings.max_images
    assert (limits.train, limits.scored) == (36, 60)


@pytest.mark.slow
def test_every_suite_passes_at_smoke_in_one_folder(run_smoke, read_results, tmp_path):
    out, weights = tmp_path / "out", tmp_path / "alexnet.pt"
    # Untrained, so that the test needs no download: it checks no value.
    torch.save(alexnet().features.state_dict(prefix="features."), weights)
    lpips = json.dumps({"backbone": "alex", "weights": str(weights)})
    for suite in SUITES:
        run_smoke(out, "--suite", suite, "--workers", 1, "--set", f"protocols.diversity={lpips}")
    lines = read_results(out)
    assert not (out / "records" / "outdated").exists()
    assert {line["suite"] for line in lines if line["status"] == "ok"} == set(SUITES)
    measured = {(line["suite"], line["metric"]) for line in lines if line["status"] == "ok"}
    assert measured >= {
        ("digits", "minor_accuracy"),
        ("heads", "minor_accuracy"),
        ("diversity", "lpips"),
        ("ship", "source_ap50"),
    }


def test_the_suite_in_the_docs_can_be_planned(tmp_path, request):
    page = (request.config.rootpath / "docs" / "suites.md").read_text(encoding="utf-8")
    (tmp_path / "mine.yaml").write_text(page.split("```yaml")[1].split("```")[0])
    rows = plan(str(tmp_path / "mine.yaml")).rows
    assert {row.contender.name: row.target_labels for row in rows}["cycada (two-domain; 10)"] == 10


def test_a_mixture_keeps_all_of_the_real_images_and_says_how_many_each_part_gave():
    row = cells(plan("translator-data"), "yolo")["munit (both)"].row
    assert (row.train.target.count, row.learnt_on.target.count) == (24, 48)
    assert translator_data_of(row).count("(24 day and 24 night images)") == 2


@pytest.mark.parametrize("limit", [0, 5])
def test_only_the_scored_datasets_labels_are_counted_and_limited(limit):
    made = cells(plan("translator-data", f"target_labels={limit}"), "yolo")
    rows = [made[f"cycada (two-domain; {name})"].row for name in ("synthetic", "both")]
    assert [(row.target_labels, row.foreign_labels) for row in rows] == [(0, 24), (limit, 24)]
    both = rows[1]
    frames = both.learnt_on.target.stage.arguments["frames"]
    method = Mock(declare=lambda settings: both.contender.declaration)
    read = [frames[i] for i in _sampler(both.job, method, "target", frames, "cpu").labelled]
    real = both.train.target.stage.arguments["frames"]
    assert sum(not frame.of_task for frame in read) == 24
    assert [frame.frame.name for frame in read if frame.of_task] == [
        real[index].name for index in labelled_indices(24, limit, 0)
    ]


def test_a_methods_changed_settings_are_named_but_not_its_sizes():
    made = cells(plan("day2night", "methods.unit.kl_weight=0.5"), "yolo")
    assert tuned_settings(made["unit"].row) == ["kl_weight = 0.5"]
    assert tuned_settings(made["cyclegan"].row) == []


def test_a_setting_that_every_column_overrides_is_refused():
    with pytest.raises(UsageError, match="minor_cut would have no effect"):
        plan("digits", "minor_cut=80")
    limited = cells(plan("real-labels", "target_labels=7"), "yolo")
    assert limited["multimodal-auggan"].row.target_labels == 7


def test_a_public_set_that_uses_all_of_its_few_labels_keeps_its_ceiling(monkeypatch):
    monkeypatch.setattr("bench.planning.data_plan.FEW_LABELS", 100)
    made = cells(plan("day2night", "seeds=[7]"), "yolo")
    assert made["real-target"].row.contender.entry.anchor == "ceiling"
