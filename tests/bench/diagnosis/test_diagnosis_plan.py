import pytest

from bench.config.experiment import Choices, resolve
from bench.errors import UsageError
from bench.planning.planner import make_plan
from bench.recording.basis import current_basis

METHODS = ["fda", "munit", "label-cyclegan"]


def plan(*overrides, protocols=("faster-rcnn",), **more):
    choices = {"methods": METHODS, "protocols": list(protocols), "overrides": list(overrides)}
    return make_plan(
        resolve(Choices(suite="day2night", profile="smoke", device="cpu", **choices, **more))
    )


def keys(made):
    return {stage.label.partition(": ")[2]: stage.key for stage in made.stages}


def changed(*overrides):
    before, after = keys(plan()), keys(plan(*overrides))
    return {label for label in before if before[label] != after.get(label)}


def test_nothing_that_trains_rests_on_a_held_out_image():
    made = plan()
    held_out = {made.data[0].scored.stage, made.data[0].held_out_source.stage}
    for stage in made.stages:
        if any(each in held_out or each.kind == "diagnosis" for each in stage.inputs):
            assert stage.kind in ("score", "diagnosis"), stage.label
    assert held_out < set(made.stages)


def test_diagnosis_trains_nothing_and_changes_no_other_stage():
    without, diagnosed = keys(plan("diagnosis.enabled=false")), plan()
    assert without.items() < keys(diagnosed).items()
    added = [stage for stage in diagnosed.stages if stage.key not in without.values()]
    assert {stage.kind for stage in added} == {"diagnosis", "data"}


def test_on_the_validation_split_no_test_image_is_read():
    prepared = [stage for stage in plan("split=val").stages if stage.kind == "data"]
    splits = {frame.name.split("-")[1] for stage in prepared for frame in stage.arguments["frames"]}
    assert splits == {"train", "val"}


def test_each_detectors_real_target_model_judges_every_row_of_its_seed():
    made = plan(protocols=["yolo", "faster-rcnn", "fcn"], seeds=[0, 1])
    judges = {
        (cell.protocol, cell.row.seed): cell.task_model
        for cell in made.cells
        if cell.row.contender.name == "real-target"
    }
    judged = [each for each in made.diagnoses if each.detector and each.score]
    assert len(judged) == 4 * 2 * 2
    assert all(e.score.arguments["model"] is judges[e.detector, e.row.seed] for e in judged)
    assert {each.task.kind for each in plan(protocols=["fcn"]).diagnoses} == {"realism"}


def test_a_method_that_is_handed_labels_never_sees_a_held_out_image():
    (refused,) = [each for each in plan().diagnoses if each.not_applicable]
    assert (refused.row.contender.name, refused.task.kind) == ("label-cyclegan", "survival")
    assert refused.score is None


def test_keys_follow_the_settings_the_translator_and_the_judge():
    rows = "source-only", "fda", "munit", "real-target"
    survival = {f"objects that faster-rcnn finds after {row}" for row in rows}
    assert changed("diagnosis.confidence=0.5") == survival
    assert changed("target_labels=5") > survival
    assert changed("diagnosis.images=3") > survival | {"realism of fda", "features of real images"}
    assert changed("methods.munit.width=12") == {k for k in keys(plan()) if k.endswith(" munit")}


def test_other_settings_retire_diagnoses_and_other_protocols_do_not():
    before = current_basis(plan())

    def retired(made):
        return [
            name for name, value in current_basis(made).items() if before.get(name, value) != value
        ]

    assert not retired(plan(protocols=["yolo"]))
    assert retired(plan("diagnosis.confidence=0.5")) == [
        "day2night/smoke: survival-faster-rcnn on streets, seed 0"
    ]


def test_fid_needs_leave_to_download_or_a_file(tmp_path):
    with pytest.raises(UsageError, match="--set download=true"):
        plan("diagnosis.features=inception")
    with pytest.raises(UsageError, match="inception_weights"):
        plan("diagnosis.features=inception", f"diagnosis.inception_weights={tmp_path}/absent")
    allowed = plan("diagnosis.features=inception", "download=true")
    assert allowed.diagnoses[0].task.metrics == ["kid", "fid"]
    assert plan("download=true").diagnoses[0].task.metrics == ["kid"]
