import shutil

import pytest

from bench.config.experiment import Choices, resolve
from bench.errors import UsageError
from bench.planning.planner import make_plan

SUITE = """\
datasets: [streets]
protocols: [classifier]
methods:
  - cycada
  - {method: cycada, variant: two-domain, settings: {two_domain: true}}
"""


def plan(suite="day2night", **choices):
    return make_plan(resolve(Choices(suite=str(suite), profile="smoke", device="cpu", **choices)))


def keys(overrides=(), **choices):
    made = plan(overrides=["diagnosis.enabled=false", *overrides], **choices)
    return {stage.label.partition(": ")[2]: stage.key for stage in made.stages}


def changed(before, after):
    return {label for label in before if before[label] != after.get(label)}


def trained(labels):
    return {label.removeprefix("train ") for label in labels if label.startswith("train ")}


def test_only_the_score_stage_can_reach_the_scored_images():
    made = plan(overrides=["diagnosis.enabled=false"])
    scored = made.data[0].scored.stage
    readers = {stage.kind for stage in made.stages if scored in stage.inputs}
    assert readers == {"score"}
    assert not any(used.kind == "score" for stage in made.stages for used in stage.inputs)


def test_the_split_changes_scores_and_no_training():
    before, after = keys(), keys(overrides=["split=val"])
    del before["prepare night test"]
    assert changed(before, after) == {label for label in before if label.startswith("score")}


def test_a_methods_setting_changes_its_own_row_alone():
    before = keys()
    after = keys(overrides=["methods.munit.width=12"])
    assert changed(before, after) == {label for label in before if label.endswith(" munit")}


def test_translator_steps_leave_the_controls_stored():
    labels = changed(keys(), keys(overrides=["translator.steps=77"]))
    assert len(trained(labels)) == 9
    assert not any(label.endswith(("fda", "source-only", "real-target")) for label in labels)


def test_a_protocols_steps_leave_translators_and_warm_start_stored():
    before = keys()
    after = keys(overrides=["protocols.fcn.steps=77"])
    assert changed(before, after) == {label for label in before if " fcn on " in label}


def test_target_labels_limit_their_readers_and_real_target_alike():
    labels = changed(keys(), keys(overrides=["target_labels=5"]))
    assert trained(labels) == {
        "auggan",
        "cycada (two-domain)",
        "multimodal-auggan",
        "label-cyclegan",
    }
    assert "fit yolo on real-target" in labels
    assert "fit yolo on source-only" not in labels


@pytest.mark.parametrize("choice", [{"seeds": [1]}, {"overrides": ["threads=2"]}])
def test_seed_and_threads_change_everything_but_the_data(choice):
    before = keys()
    after = keys(**choice)
    assert changed(before, after) == {label for label in before if not label.startswith("prepare")}


def test_one_seed_is_finished_before_the_next():
    seeds = [
        stage.label.split(":")[0] for stage in plan(seeds=[4, 2]).stages if stage.kind != "data"
    ]
    assert seeds == sorted(seeds, reverse=True)


def test_the_floor_and_the_ceiling_are_in_every_run():
    names = [contender.name for contender in plan(methods=["unit"]).experiment.contenders]
    assert names == ["source-only", "unit", "real-target"]


@pytest.mark.parametrize("folder", [".", "other_repository"])
def test_a_plugins_key_follows_its_code_and_neighbours_but_not_comments_or_place(
    folder, own_registry, write_plugin, tmp_path
):
    def key(file):
        own_registry()
        return keys(plugins=[file], methods=["dim"])["score fcn on dim"]

    neighbour = tmp_path / folder / "near_gain.py"
    neighbour.parent.mkdir(exist_ok=True)
    neighbour.write_text("GAIN = 0.5\n")
    header = f"import sys; sys.path.append({str(neighbour.parent)!r})\n" * (folder != ".")
    header += "from near_gain import GAIN"
    first = key(write_plugin(header, dim="return batch.images * GAIN"))
    file = write_plugin(header, dim='"""Doc."""\nreturn batch.images * GAIN  # why')
    assert key(file) == first
    assert key(shutil.copy(file, tmp_path / "moved.py")) == first
    neighbour.write_text("GAIN = 0.25\n")
    second = key(file)
    third = key(write_plugin(header, dim="return batch.images * -GAIN"))
    assert len({first, second, third}) == 3


@pytest.mark.parametrize(
    "saved",
    [
        SUITE.encode(),
        SUITE.replace("\n", "\r\n").encode("utf-8-sig"),
        SUITE.encode("utf-16"),
    ],
)
def test_a_suite_file_lists_variants_however_it_was_saved(saved, tmp_path):
    (tmp_path / "mine.yaml").write_bytes(saved)
    rows = plan(tmp_path / "mine.yaml").rows
    assert [(row.contender.name, row.target_labels) for row in rows if row.translator] == [
        ("cycada", 0),
        ("cycada (two-domain)", 24),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SUITE + "  - cycada\n", "listed twice"),
        (SUITE + "protocols: [fcn]\n", "'protocols' is given twice"),
        (SUITE.replace("variant", "varient"), "nearest is 'methods.variant'"),
        (SUITE.replace("  - cycada", "\t- cycada"), "line 4"),
        ("", "key: value"),
    ],
)
def test_a_mistake_in_a_suite_file_is_named(text, message, tmp_path):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(UsageError, match=message):
        plan(tmp_path / "mine.yaml")
