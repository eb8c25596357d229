from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from bench.execution.progress import Forecast
from bench.machine import origin
from bench.seeding import batch_indices, labelled_indices
from bench.stage import Stage
from bench.storage.fingerprints import settings_digest
from bench.storage.store import Manifest, Store, publish
from bench.work import Runtime


def stage(key, *inputs, family="f"):
    arguments = {str(number): used for number, used in enumerate(inputs)}
    return Stage(
        kind="k",
        key=key,
        label=key,
        function="",
        arguments=arguments,
        family=family,
        effort=1,
        rank=(),
    )


def keep(store, stage):
    unfinished = store.folder(stage).with_suffix(".unfinished")
    unfinished.mkdir(parents=True)
    (unfinished / "output").write_text("whole")
    manifest = Manifest(result={}, seconds=0, origin=origin(Runtime()))
    publish(unfinished, store.folder(stage), manifest)


def test_the_inputs_of_a_stored_stage_are_not_needed(tmp_path):
    store, first = Store(tmp_path), stage("a")
    second = stage("b", first)
    third = stage("c", second)
    assert store.missing([third]) == [first, second, third]
    keep(store, second)
    assert store.missing([third]) == [third]


@pytest.mark.parametrize("file", ["output", "stage.json"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("{")])
def test_a_damaged_stage_is_made_again(file, damage, tmp_path):
    store, only = Store(tmp_path), stage("a")
    keep(store, only)
    damage(store.folder(only) / file)
    assert store.missing([only]) == [only]
    keep(store, only)
    assert store.missing([only]) == []


@pytest.mark.parametrize("named", ["weights.pt", "."])
def test_a_setting_that_names_a_file_or_folder_stands_for_its_content(named, tmp_path):
    class Settings(BaseModel):
        weights: str

    def digest(name, content):
        (tmp_path / name).mkdir()
        (tmp_path / name / "weights.pt").write_text(content)
        return settings_digest(Settings(weights=str(tmp_path / name / named)))

    assert digest("a", "one") == digest("b", "one") != digest("c", "two")


def test_the_forecast_uses_each_familys_own_pace():
    slow = [stage(key, family="slow") for key in "abc"]
    fast = [stage(key, family="fast") for key in "de"]
    forecast = Forecast(slow + fast, workers=2)
    forecast.update(slow[0], 0.5, seconds=50)
    forecast.update(fast[0], 1.0, seconds=4)
    assert forecast.seconds_left() == pytest.approx((50 + 100 + 100 + 4) / 2)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(count=st.integers(1, 20), batch=st.integers(1, 9), seed=st.integers(0, 99))
def test_each_pass_of_batches_holds_every_item_once(count, batch, seed):
    drawn = np.concatenate([batch_indices(count, batch, step, seed) for step in range(count)])
    assert (np.sort(drawn.reshape(batch, count)) == np.arange(count)).all()


@settings(derandomize=True, deadline=None, max_examples=30)
@given(count=st.integers(1, 50), labels=st.integers(1, 60), seed=st.integers(0, 99))
def test_more_target_labels_include_the_fewer(count, labels, seed):
    fewer = set(labelled_indices(count, labels, seed))
    assert len(fewer) == min(count, labels)
    assert fewer <= set(labelled_indices(count, labels + 1, seed))
