"""The registry, the trainer and the translation stage, through small plug-ins."""

import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies
from pydantic import ValidationError
from torch import nn

from bench.loop import DivergedError
from bench.seeding import labelled_indices
from bench.translator.aids import WeightAverage, aided_phases, style_spread_loss
from bench.translator.batches import Sampler, to_pixels
from bench.translator.build import build_for_size
from bench.translator.fit import fit_translator
from bench.translator.pool import ImagePool
from bench.translator.settings import Aids, TranslatorSettings, resolve_schedule
from bench.translator.translate import translate_set
from bench_datasets.image_set import ImageSet
from bench_datasets.samples import VOID, Batch, Size
from methods import Adam, Method, Phase, Update, register
from methods.image_aids import LocalContrast
from methods.registry import GANS, registered


def plug_in(translation, **attributes):
    members = {"translate": lambda self, batch, style: translation(self, batch), **attributes}
    return register("plug-in")(type("PlugIn", (Method,), members))


def spy(labels):
    """Registers a method that learns one offset, and returns the steps that its updates saw."""
    seen = {"judge": [], "generator": []}

    @register("spy")
    class Spy(Method):
        def __init__(self, settings, context):
            super().__init__(settings, context)
            self.offset = nn.ParameterList([torch.zeros(())])

        def translate(self, batch, style):
            return (batch.images + self.offset[0]).clamp(-1, 1)

        def update(self, role):
            def losses(step):
                seen[role].append(step)
                gap = step.source.images.mean() + self.offset[0] - step.target.images.mean()
                return {role: gap.square()}

            return Update(role, [self.offset], losses, Adam(0.05))

        def phases(self):
            return [Phase("both", (self.update("judge"), self.update("generator")))]

    Spy.labels = frozenset(labels)
    return seen


def test_the_package_imports_no_method():
    code = "import methods, sys; sys.exit('methods.cyclegan' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_name_is_taken_once():
    plug_in(None)
    for name in ("plug-in", "cyclegan"):
        with pytest.raises(ValueError, match=f"'{name}' is already registered"):
            register(name)(type("Other", (Method,), {}))


def test_a_subclass_is_titled_by_its_own_name():
    assert register("mine")(type("Mine", (registered()["cyclegan"],), {})).title == "mine"


def test_a_plug_in_translates_every_chunk(sets, new_work, new_job, monkeypatch):
    names = []
    plug_in(lambda self, batch: names.extend(batch.names) or -batch.images)
    monkeypatch.setattr("bench.translator.outputs.PIXELS_AT_ONCE", 2 * 32 * 32)
    work, source = new_work(), ImageSet(sets[0])
    translate_set(work, new_job("plug-in"), *sets, None)
    assert np.array_equal(np.load(work.folder / "plain.npy"), 255 - source.images)
    assert names == source.names


@pytest.mark.parametrize(
    ("translation", "error", "message"),
    [
        (lambda self, batch: batch.images[:, :1], ValueError, r"shape \(5, 1, 32, 32\)"),
        (lambda self, batch: batch.images * torch.nan, DivergedError, "not finite"),
        (lambda self, batch: batch.images * 255, ValueError, r"range is \[-1, 1\]"),
        (lambda self, batch: None, TypeError, "not a tensor"),
        (lambda self, batch: self.context.target_images[0], ValueError, "reads_target_images"),
    ],
)
def test_a_bad_translation_is_named(translation, error, message, sets, new_work, new_job):
    plug_in(translation)
    with pytest.raises(error, match=message):
        translate_set(new_work(), new_job("plug-in"), *sets, None)


def test_the_seed_changes_a_random_control(sets, new_work, new_job):
    works = new_work(), new_work()
    for seed, work in enumerate(works):
        translate_set(work, new_job("darken", seed=seed), *sets, None)
    assert not np.array_equal(*(np.load(work.folder / "plain.npy") for work in works))


@pytest.mark.parametrize("aided", [False, True])
def test_what_is_learnt_is_what_translates(aided, sets, new_work, new_job):
    spy([])
    work, job = new_work(), new_job("spy", aided, translator={"steps": 40})
    assert fit_translator(work, job, *sets)["steps"] == 40
    translate_set(work, job, *sets, work.folder / "translator.pt")
    darker = ImageSet(sets[0]).images.mean() - np.load(work.folder / "plain.npy").mean()
    assert darker > (2 if aided else 60)  # the aids set a small learning rate


@pytest.mark.parametrize("labels", [[], ["source"], ["target"]])
def test_undeclared_labels_are_withheld(labels, sets, new_work, new_job):
    seen = spy(labels)
    fit_translator(new_work(), new_job("spy"), *sets)
    assert len(seen["judge"]) == len(seen["generator"]) == 3
    for step in seen["judge"] + seen["generator"]:
        assert [d for d in ("source", "target") if getattr(step, d).labels is not None] == labels


def test_only_the_allowed_target_frames_have_labels(sets, new_work, new_job):
    seen = spy(["target"])
    fit_translator(new_work(), new_job("spy", seed=3, target_labels=2), *sets)
    names = ImageSet(sets[1]).names
    allowed = {names[index] for index in labelled_indices(5, 2, 3)}
    for role, expected in (("judge", allowed), ("generator", set(names))):
        batches = [step.target for step in seen[role]]
        assert {name for batch in batches for name in batch.names} == expected
        for batch in batches:
            for name, labels in zip(batch.names, batch.labels, strict=True):
                assert (labels == VOID).all() == (name not in allowed)


def test_a_batch_that_is_too_small_is_refused(sets, new_work, new_job):
    with pytest.raises(ValueError, match="batch_size of at least 2"):
        fit_translator(new_work(), new_job("augcgan", translator={"batch_size": 1}), *sets)


def test_a_plug_in_gets_the_usual_layout_and_its_labels_in_every_phase(sets, new_work, new_job):
    seen = []

    @register("usual")
    class Usual(Method):
        labels = frozenset({"source"})

        def __init__(self, settings, context):
            super().__init__(settings, context)
            self.conv = nn.Conv2d(3, 3, 3, padding=1)

        def translate(self, batch, style):
            made = self.conv(batch.images)
            seen.append((made.is_contiguous(), batch.labels.shape))
            return made

        def phases(self):
            def losses(step):
                return {"size": self.translate(step.source, None).square().mean()}

            return [Phase("main", (Update("generator", [self.conv], losses),))]

    fit_translator(new_work(), new_job("usual", aided=True), *sets)
    assert seen == [(True, (2, 32, 32))] * 5


def test_labels_are_cropped_and_flipped_with_their_image(image_set):
    folder = image_set(1, (48, 40))
    np.save(folder / "label_maps.npy", np.load(folder / "images.npy")[..., 0])
    sampler = Sampler(ImageSet(folder), np.arange(5), Size(32, 36), True, "cpu", 0)
    batch = sampler.draw("stream", 0, 20)
    assert batch.images.shape == (20, 3, 36, 32)
    assert np.array_equal(to_pixels(batch.images)[..., 0], batch.labels)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(strategies.integers(0, 6), strategies.lists(strategies.integers(1, 4), max_size=12))
def test_the_pool_stays_bounded_and_loses_no_fake(size, batch_sizes):
    pool, shown = ImagePool(size, "cpu"), []
    for fakes in torch.arange(sum(batch_sizes)).split(batch_sizes) if batch_sizes else ():
        shown += pool.exchange(fakes).tolist()
    kept = pool.images[: min(size, len(shown))]
    assert len(shown) == sum(batch_sizes) and len(pool.images) <= size + 1
    assert {*shown, *map(int, kept)} == set(range(len(shown)))


def test_a_full_pool_swaps_half_of_the_fakes():
    pool, fakes = ImagePool(50, "cpu"), torch.arange(2000)
    assert 0.45 < (pool.exchange(fakes) != fakes)[50:].float().mean() < 0.55


def test_the_weight_average_by_hand():
    weights = nn.ParameterList([torch.zeros(())])
    average = WeightAverage(weights, decay=0.75)
    for step, value in ((0, 4.0), (100, 8.0)):
        weights[0].data.fill_(value)
        average.update(step)
    average.replace_weights()
    assert weights[0].item() == 5


@pytest.mark.parametrize("name", GANS)
def test_aids_reach_every_method_alike(name, build, step):
    method = build(name)
    aids = Aids(
        identity_steps=7,
        learning_rate=0.01,
        discriminator_rate_factor=2,
        adversarial_factor=3,
        clip_norm=1,
        adam_betas=(0, 0.9),
    )
    warm_up, *_, main = aided_phases(method, aids)
    assert warm_up.steps == 7
    rates = {update.role: update.optimiser.learning_rate for update in main.updates}
    assert rates == {"generator": 0.01, "discriminator": 0.02}
    assert {(u.optimiser.clip_norm, u.optimiser.betas) for u in main.updates} == {(1, (0, 0.9))}
    step = replace(step, outputs=method.generate(step))
    with torch.random.fork_rng():
        usual = method.generator_losses(step)
    aided = next(update for update in main.updates if update.role == "generator").losses(step)
    tripled = {term for term in usual if aided[term] != usual[term]}
    assert tripled and tripled == {term for term in usual if term.startswith("gan_")}
    assert all(aided[term] == 3 * usual[term] for term in tripled)


def test_every_aid_that_is_on_has_a_phrase(new_job):
    plain, parsing = (registered()[name] for name in ("cyclegan", "multimodal-auggan"))
    assert TranslatorSettings().aids.phrases(parsing) == []
    aids = new_job("cyclegan", aided=True).settings.aids
    assert len(aids.phrases(parsing)) == len(Aids.model_fields)
    common = [
        each for each in aids.phrases(parsing) if "parser" not in each and "styles" not in each
    ]
    assert aids.phrases(plain) == common and len(common) == len(Aids.model_fields) - 2


@pytest.mark.parametrize("name", GANS)
def test_every_discriminator_is_offered_local_contrast(name, new_job):
    layers = build_for_size(new_job(name, aided=True), Size(32, 32), (), "cpu").modules()
    assert any(isinstance(layer, LocalContrast) for layer in layers)


@pytest.mark.parametrize(
    ("of_light", "of_grain", "loss"), [(0, 0, 1), (0, 0.5, 1), (0.04, 0, 0.6), (0.2, 0, 0)]
)
def test_style_spread_rewards_lighting_up_to_its_goal_and_never_grain(of_light, of_grain, loss):
    grain = torch.tensor([1.0, -1.0]).repeat(16)

    def translate(batch, style):
        return batch.images + style[..., None, None] * (of_light + of_grain * grain)

    method = SimpleNamespace(style_size=1, translate=translate)
    batch = Batch(torch.rand(3, 3, 32, 32), None, ("a", "b", "c"))
    torch.manual_seed(0)
    assert style_spread_loss(method, batch, 0.1).item() == pytest.approx(loss, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("cyclegan", {}, (200 * 1000, 1)),
        ("augcgan", {}, (50 * 32, 32)),
        ("multimodal-auggan", {}, (200 * 250, 4)),
        ("unit", {"batch_size": 8}, (500_000, 8)),
        ("munit", {"steps": 5}, (5, 1)),
    ],
)
def test_schedules(name, given, expected):
    assert resolve_schedule(registered()[name], TranslatorSettings(**given), 700, 1000) == expected


@pytest.mark.parametrize("crop", ["96", "16x96", "96x96x3", "-64x64"])
def test_a_bad_crop_is_refused(crop):
    with pytest.raises(ValidationError, match="WIDTHxHEIGHT"):
        TranslatorSettings(crop=crop)
