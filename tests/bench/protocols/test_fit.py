import numpy as np
import pytest

from bench.loop import DivergedError
from bench.protocols.batches import Batches
from bench.protocols.fit import fit_task_model, rate_factor
from bench_datasets.dataset import DataError
from bench_datasets.image_set import ImageSet


def test_sampled_images_take_over_for_the_last_share_of_the_steps(lab):
    job, scenes = lab.job("fcn", steps=10, sampled_share=0.3), lab.scenes()
    pixels = ImageSet(scenes).images

    def losses(sampled):
        folder = lab.translations(plain=pixels, sampled=sampled)
        result = fit_task_model(lab.work(), job, Batches(), source=scenes, translations=folder)
        return np.array(result["curves"]["cross_entropy"])[:, 1]

    changed = losses(pixels) != losses(255 - pixels)
    assert changed.tolist() == [False] * 7 + [True] * 3


def test_a_row_goes_on_from_its_start(lab):
    job, scenes = lab.job("fcn"), lab.scenes()
    assert not lab.same_model(lab.fit(job, scenes, lab.warm(job, scenes)), lab.fit(job, scenes))


def test_translations_of_another_shape_are_refused(lab):
    scenes = lab.scenes()
    short = lab.translations(plain=ImageSet(scenes).images[:-1])
    with pytest.raises(DataError, match=r"plain\.npy: expected uint8 images shaped \(8, 32, 64"):
        lab.fit(lab.job("fcn"), scenes, None, short)


def test_no_labelled_frames_is_an_error(lab):
    with pytest.raises(DataError, match="no labelled image"):
        lab.fit(lab.job("fcn"), lab.scenes(), target_labels=0)


def test_weights_that_are_not_finite_are_never_stored(lab, monkeypatch):
    monkeypatch.setattr("bench.protocols.fit.rate_factor", lambda *_: float("inf"))
    with pytest.raises(DivergedError, match="weights"):
        lab.fit(lab.job("fcn", steps=1), lab.scenes())


def test_the_rate_ramps_up_then_falls_or_drops():
    steps = (0, 4, 50, 89, 90, 99)
    falling = [rate_factor(step, 100, None) for step in steps]
    assert falling == pytest.approx([0.2, 0.96, 0.5, 0.11, 0.1, 0.01])
    assert [rate_factor(step, 100, 0.9) for step in steps] == [0.2, 1, 1, 1, 0.1, 0.1]
