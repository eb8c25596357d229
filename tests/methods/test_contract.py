"""What every registered method must do."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from pydantic import ValidationError

from bench import loop
from bench.inspection.contract import check_contract
from bench.translator.fit import fit_translator
from bench.translator.translate import translate_samples, translate_set
from bench_datasets.image_set import ImageSet
from methods.registry import registered

DECLARED = {name: cls.declare(cls.Settings()) for name, cls in registered().items()}
TRANSLATING = [name for name, cls in registered().items() if cls.translates]
LEARNING = [name for name in DECLARED if DECLARED[name].learns]


def trained(work, job, source, target):
    fit_translator(work, job, source, target)
    return torch.load(work.folder / "translator.pt", weights_only=True)


def same(first, second):
    return all(torch.equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize("name", DECLARED)
def test_an_unknown_setting_is_refused(name):
    with pytest.raises(ValidationError, match="widht"):
        registered()[name].Settings(widht=3)


@pytest.mark.parametrize("name", TRANSLATING)
def test_the_stages_store_its_translations_at_an_odd_size(name, image_set, new_work, new_job):
    sets = image_set(1, (37, 33)), image_set(2, (37, 33), brightest=80)
    job, weights = new_job(name, aided=True, translator={"steps": 1}), None
    first, second = new_work("bfloat16"), new_work("bfloat16")
    if DECLARED[name].learns:
        fit_translator(first, job, *sets)
        weights = first.folder / "translator.pt"
    for work in (first, second):
        translate_set(work, job, *sets, weights)

    plain = np.load(first.folder / "plain.npy")
    assert (plain.shape, plain.dtype) == ((5, 33, 37, 3), np.uint8)
    assert np.array_equal(plain, np.load(second.folder / "plain.npy"))
    multimodal = DECLARED[name].style_size > 0
    assert (first.folder / "sampled.npy").exists() == multimodal
    if multimodal:
        assert not np.array_equal(plain, np.load(first.folder / "sampled.npy"))

    files = translate_samples(first, job, *sets, weights)
    assert [len(row) for row in files["samples"]] == [4 if multimodal else 1] * 5
    assert np.array_equal(Image.open(first.folder / files["samples"][2][0]), plain[2])
    reference = Image.open(first.folder / files["references"][0])
    assert np.array_equal(reference, ImageSet(sets[1]).images[0])


@pytest.mark.parametrize(
    ("name", "aided", "settings"),
    [
        *((name, False, {}) for name in TRANSLATING),
        *((name, True, {}) for name in LEARNING),
        ("augcgan", False, {"stochastic_codes": True}),
        ("label-cyclegan", True, {"label_input": False}),
        ("label-cyclegan", True, {"label_weight": 0}),
    ],
)
def test_it_keeps_the_contract(name, aided, settings, sets, new_work, new_job):
    findings = check_contract(new_job(name, aided, **settings), *sets, new_work())
    assert {rule: problem for rule, problem in findings if problem} == {}


@pytest.mark.parametrize("name", LEARNING)
def test_a_run_interrupted_at_every_step_equals_an_unbroken_one(
    name, sets, new_work, new_job, monkeypatch
):
    job, unbroken = new_job(name, aided=True, translator={"steps": 4}), new_work()
    expected = fit_translator(unbroken, job, *sets)

    reported = []

    def interrupt(share_done):
        reported.append(share_done)
        if reported.count(share_done) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    work, result = replace(new_work(), progress=interrupt), None
    while result is None:
        try:
            result = fit_translator(work, job, *sets)
        except KeyboardInterrupt:
            continue
    assert reported == sorted(reported), "it went back to the start"
    assert result == expected
    assert same(*(torch.load(each.folder / "translator.pt") for each in (unbroken, work)))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, {}) for name in LEARNING),
        ("cycada", {"two_domain": True}),
        ("label-cyclegan", {"label_input": False}),
        ("label-cyclegan", {"label_weight": 0}),
        ("label-cyclegan", {"label_input": False, "label_weight": 0}),
    ],
)
def test_it_depends_on_exactly_the_labels_that_it_declares(
    name, settings, sets, image_set, new_work, new_job
):
    job, cls = new_job(name, translator={"steps": 2}, **settings), registered()[name]
    usual = trained(new_work(), job, *sets)
    relabelled = {
        "source": (image_set(1, label_seed=9), sets[1]),
        "target": (sets[0], image_set(2, brightest=80, label_seed=9)),
    }
    felt = {
        domain
        for domain, other in relabelled.items()
        if not same(usual, trained(new_work(), job, *other))
    }
    assert felt == cls.declare(cls.Settings(**settings)).labels


@pytest.mark.parametrize("name", LEARNING)
def test_discriminators_keep_4x4_scores_on_small_images(name, build, step):
    method = build(name)
    assert method.target_discriminator(step.target.images)[-1].shape[-1] >= 4
    if hasattr(method, "source_discriminator"):
        assert method.source_discriminator(step.source.images)[-1].shape[-1] >= 4
