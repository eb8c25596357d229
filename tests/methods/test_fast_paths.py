"""Faster must not mean different: the shared trainer and layers against a plain PyTorch loop."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.optim.optimizer import register_optimizer_step_pre_hook

from bench.translator.batches import Sampler
from bench.translator.build import layout_of
from bench.translator.replay import PLAIN_STEPS
from bench.translator.trainer import PhaseTrainer
from bench.work import Runtime
from bench_datasets.image_set import ImageSet
from bench_datasets.samples import Batch, Size
from benchmarks.stock import main_phase, stock_learner
from methods import Step
from methods.convolutions import Conv2d, DoublingConv2d, Upsampled5x5
from methods.registry import GANS
from methods.winograd import winograd_conv2d, winograd_kernels


def assert_same_values_and_gradients(ours, stock, inputs, **tolerance):
    torch.testing.assert_close(ours, stock, **tolerance)
    gradient = torch.randn_like(ours)
    gradients = (torch.autograd.grad(each, inputs, gradient) for each in (ours, stock))
    torch.testing.assert_close(*gradients, **tolerance)


@pytest.mark.parametrize("size", [(12, 10), (9, 10)])
@pytest.mark.parametrize(
    "make",
    [
        lambda: Conv2d(32, 3, 7, padding=3, padding_mode="reflect"),
        lambda: Conv2d(32, 1, 7, padding=3, bias=False),
        lambda: Conv2d(32, 8, 4, stride=2, padding=1, padding_mode="reflect"),
        lambda: DoublingConv2d(32, 4, bias=True),
    ],
)
def test_convolutions_have_torchs_values_and_gradients(make, size):
    layer = make().double()
    maps = torch.randn(2, 32, *size, dtype=torch.double, requires_grad=True)
    stock = nn.Conv2d if isinstance(layer, nn.Conv2d) else nn.ConvTranspose2d
    inputs = [maps, *layer.parameters()]
    assert_same_values_and_gradients(layer(maps), stock.forward(layer, maps), inputs)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    count=st.integers(1, 2),
    size=st.tuples(st.integers(2, 11), st.integers(2, 11)),
    mode=st.sampled_from(["reflect", "zeros"]),
    bias=st.booleans(),
)
def test_winograd_has_torchs_values_and_gradients(count, size, mode, bias):
    layer = nn.Conv2d(5, 7, 3, padding=1, padding_mode=mode, bias=bias).double()
    maps = torch.randn(count, 5, *size, dtype=torch.double, requires_grad=True)
    ours = winograd_conv2d(maps, winograd_kernels(layer.weight), layer.bias, mode == "reflect")
    assert_same_values_and_gradients(ours, layer(maps), [maps, *layer.parameters()])


@pytest.mark.parametrize(
    ("make", "through"),
    [
        (lambda: Conv2d(128, 128, 3, padding=1, padding_mode="reflect"), "Permute"),
        (lambda: Conv2d(128, 64, 4, stride=2, padding=1, bias=False), "_Planar"),
        (lambda: Conv2d(128, 64, 3, padding=1, padding_mode="reflect"), "Add"),
        (lambda: DoublingConv2d(128, 64, bias=False), "_Planar"),
    ],
)
def test_wide_float32_convolutions_take_their_own_paths_to_the_same(make, through, monkeypatch):
    monkeypatch.setattr("methods.convolutions.INSTRUCTIONS", "AVX2")
    torch.manual_seed(0)
    layer = make().to(memory_format=torch.channels_last)
    maps = torch.randn(2, 128, 23, 26).to(memory_format=torch.channels_last).requires_grad_()
    stock = nn.Conv2d if isinstance(layer, nn.Conv2d) else nn.ConvTranspose2d
    ours, inputs = layer(maps), [maps, *layer.parameters()]
    assert through in ours.grad_fn.name()
    assert_same_values_and_gradients(ours, stock.forward(layer, maps), inputs, atol=5e-3, rtol=0)


@pytest.mark.parametrize("mode", ["reflect", "zeros"])
@pytest.mark.parametrize(
    ("inputs", "size", "dtype", "atol"),
    [(3, (16, 19), torch.double, 1e-9), (128, (32, 33), torch.float, 5e-3)],
    ids=["direct", "winograd"],
)
def test_a_5x5_kernel_folds_over_the_doubling(inputs, size, dtype, atol, mode):
    torch.manual_seed(0)
    conv = nn.Conv2d(inputs, 32, 5, padding=2, padding_mode=mode, dtype=dtype)
    maps = torch.randn(1, inputs, *size, dtype=dtype, requires_grad=True)
    ours, stock = Upsampled5x5(conv)(maps), conv(nn.Upsample(scale_factor=2)(maps))
    assert_same_values_and_gradients(ours, stock, [maps, *conv.parameters()], atol=atol, rtol=0)


def test_a_layer_follows_its_weights_unless_they_are_said_to_be_fixed(monkeypatch):
    monkeypatch.setattr("methods.convolutions.INSTRUCTIONS", "AVX2")
    layer, maps = Conv2d(128, 128, 3, padding=1, bias=False), torch.randn(1, 128, 32, 32)
    with torch.no_grad():
        before = layer(maps)
        layer.weight *= 2
        assert torch.equal(layer(maps), 2 * before)
        layer.weights_are_fixed = True
        assert all(torch.equal(layer(maps), 2 * before) for _ in range(2))


def placed(step, **where):
    def place(batch):
        return Batch(batch.images.to(**where), batch.labels.to(where.get("device")))

    return Step(place(step.source), place(step.target))


def our_learner(method, runtime):
    method.to(runtime.device, memory_format=layout_of(method))
    phase = main_phase(method)
    # A pool draws random numbers, and the plain loop does not clip gradients.
    updates = [
        replace(each, pool=None, optimiser=replace(each.optimiser, clip_norm=None))
        for each in phase.updates
    ]
    trainer = PhaseTrainer(replace(phase, updates=updates), (10, 3), None, runtime)
    trainer.enter(method)
    where = {"device": runtime.device, "memory_format": layout_of(method)}
    return lambda step: trainer.learn(dict.fromkeys((False, True), placed(step, **where)))


def losses_and_gradients(learn, step):
    """No weight moves, so that later updates of the step see the same networks on both sides."""
    gradients = []

    def note(optimiser, *_):
        [group] = optimiser.param_groups
        used = [weight for weight in group["params"] if weight.grad is not None]
        gradients.append(torch.cat([weight.grad.flatten() for weight in used]))
        group["lr"] = 0.0

    torch.manual_seed(1)
    with register_optimizer_step_pre_hook(note):
        return {name: loss.item() for name, loss in learn(step).items()}, gradients


def test_an_update_sees_other_networks_as_frozen_and_leaves_them_as_they_were(build, step):
    method, seen = build("cyclegan"), []
    judge = method.target_discriminator
    judge.register_forward_pre_hook(lambda *_: seen.append(next(judge.parameters()).requires_grad))
    our_learner(method, Runtime())(step)
    assert seen[0] is False and all(seen[1:]) and seen[1:]
    assert all(weight.requires_grad for weight in method.parameters())


def compared(method, learn, step):
    """The losses of `learn` and of the plain loop, and the relative error of each gradient."""
    plain_losses, plain = losses_and_gradients(stock_learner(deepcopy(method)), step)
    losses, gradients = losses_and_gradients(learn, step)
    pairs = zip(gradients, plain, strict=True)
    return losses, plain_losses, torch.stack([(a - b).norm() / b.norm() for a, b in pairs])


@pytest.mark.parametrize("name", GANS)
def test_a_float32_step_agrees_with_the_plain_loop(build, new_step, name):
    method = build(name)

    def error(seed):
        ours = our_learner(deepcopy(method), Runtime())
        torch.manual_seed(seed)
        losses, plain_losses, errors = compared(method, ours, new_step())
        assert losses == pytest.approx(plain_losses, rel=1e-4, abs=1e-5)
        return errors.max()

    # One sign that rounding flips in a ReLU or an L1 term costs these tiny networks a percent.
    # That spares some batches, and a wrong gradient would spare none.
    assert any(error(seed) < 1e-3 for seed in range(20))


@pytest.mark.parametrize("name", GANS)
def test_a_bfloat16_step_is_as_near_to_the_plain_loop_as_its_own_rounding(build, step, name):
    method, half = build(name), Runtime(precision="bfloat16")
    rounded, _, rounding = compared(method, half.autocast()(stock_learner(deepcopy(method))), step)
    losses, plain_losses, errors = compared(method, our_learner(deepcopy(method), half), step)
    assert [rounded, losses] == [pytest.approx(plain_losses, rel=0.03, abs=0.003)] * 2
    assert (errors < 1.5 * rounding + 0.02).all()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")
@pytest.mark.parametrize("name", GANS)
def test_a_replayed_step_learns_what_a_plain_one_does(build, new_step, name, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", True)
    torch.manual_seed(0)
    steps = [new_step() for _ in range(PLAIN_STEPS + 4)]
    original, curves = build(name), []
    for replayable in (True, False):
        method = deepcopy(original).to("cuda", memory_format=layout_of(original))
        monkeypatch.setattr(type(method), "replayable", replayable)
        trainer = PhaseTrainer(main_phase(method), (10, 3), None, Runtime("cuda"))
        trainer.enter(method)
        torch.manual_seed(1)
        curves.append([])
        for number, step in enumerate(steps):
            for updater in trainer.updaters:
                updater.set_rate(number / len(steps))
            drawn = placed(step, device="cuda", memory_format=layout_of(method))
            curves[-1].append(trainer.learn(dict.fromkeys((False, True), drawn)))
    torch.testing.assert_close(*curves, rtol=1e-2, atol=1e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")
@pytest.mark.parametrize("name", GANS)
def test_a_step_never_waits_for_the_card(build, image_set, name):
    method = build(name).to("cuda")
    sampler = Sampler(ImageSet(image_set(1)), np.arange(5), Size(32, 32), True, "cuda", 0)
    runtime = Runtime("cuda", "bfloat16")
    trainer = PhaseTrainer(main_phase(method), (10, 2), (sampler, sampler), runtime)
    trainer.enter(method)
    for step in range(PLAIN_STEPS + 1):
        trainer.take_step(step)
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = trainer.take_step(PLAIN_STEPS + 1)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert all(loss.isfinite() for loss in losses.values())
