"""A method that is handed a label can paint it into the image. That must gain it nothing."""

import numpy as np
import pytest

from bench.config.experiment import Choices, resolve
from bench.config.settings_files import built_in
from bench.planning.planner import make_plan
from bench_datasets.image_set import ImageSet
from methods import Method, register


@pytest.fixture
def calls(own_registry):
    """Registers `painter` and `blind`. Notes each image that they get, and if labels came."""
    seen = []

    @register("painter")
    class Painter(Method):
        labels = frozenset({"source"})
        style_size = 1

        def translate(self, batch, style):
            seen.extend((name, batch.labels is not None) for name in batch.names)
            if batch.labels is None:
                return batch.images
            bits = [(batch.labels >> bit & 1) * 2.0 - 1 for bit in range(3)]
            return batch.images * 0 + bits[0].new_tensor(np.stack(bits, axis=1))

    @register("blind")
    class Blind(Painter):
        labels_only_train = True

    return seen


def plan(suite, methods, *overrides, **choices):
    choices |= {"methods": methods, "overrides": list(overrides), "device": "cpu"}
    return make_plan(resolve(Choices(suite=suite, profile="smoke", **choices)))


@pytest.mark.parametrize("suite", built_in("suite"))
def test_no_stage_has_both_held_out_images_and_a_method_that_is_given_labels(suite, calls):
    made = plan(suite, ["painter", "label-cyclegan"])
    data = made.data[0]
    held_out = {
        frame.image_fingerprint()
        for part in filter(None, (data.scored, data.held_out_source))
        for frame in part.stage.arguments["frames"]
    }
    sets = {
        stage
        for stage in made.stages
        if held_out & {frame.image_fingerprint() for frame in stage.arguments.get("frames", ())}
    }
    readers = [stage for stage in made.stages if sets & set(stage.inputs)]
    assert readers or suite == "diversity"
    for stage in readers:
        assert stage.kind not in ("translator", "translations", "task-model")
        method = getattr(stage.arguments.get("job"), "method", None)
        assert method not in ("painter", "label-cyclegan"), stage.label


def test_painted_labels_teach_a_classifier_nothing_about_the_test_images(calls, run_stage):
    settings = "batches.target=0", "protocols.classifier={steps: 60, batch_size: 24, width: 8}"
    made = plan("heads", ["painter"], *settings, "precision=float32")
    (cell,) = (cell for cell in made.cells if cell.row.contender.method.name == "painter")
    _, trained = run_stage(cell.task_model)
    _, scores = run_stage(cell.score)
    assert trained["curves"]["cross_entropy"][-1][1] < 1  # it reads the paint: chance is 1.79
    assert scores["metrics"]["balanced_accuracy"] < 40
    training = ImageSet(run_stage(cell.row.train.source.stage)[0]).names
    assert set(calls) == {(name, True) for name in training}


def test_held_out_images_are_translated_without_their_labels_or_not_at_all(calls, run_stage):
    made = plan("diversity", ["painter", "blind"], "max_images={train: 2, scored: 4}")
    cells = {cell.row.contender.name: cell for cell in made.cells}
    assert "labels" in cells["painter"].not_applicable
    run_stage(cells["blind"].task_model)
    assert {has_labels for _, has_labels in calls} == {False}
