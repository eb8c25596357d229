"""Faster must not mean different: the shared trainer and layers against a plain PyTorch loop."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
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
from methods.convolutions import Conv2d, DoublingConv2d
from methods.registry import GANS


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
    outputs = layer(maps), stock.forward(layer, maps)
    torch.testing.assert_close(*outputs)
    gradient, inputs = torch.randn_like(outputs[0]), [maps, *layer.parameters()]
    torch.testing.assert_close(*(torch.autograd.grad(each, inputs, gradient) for each in outputs))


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


def compared(method, learn, step):
    """The losses of `learn` and of the plain loop, and the relative error of each gradient."""
    plain_losses, plain = losses_and_gradients(stock_learner(deepcopy(method)), step)
    losses, gradients = losses_and_gradients(learn, step)
    pairs = zip(gradients, plain, strict=True)
    return losses, plain_losses, torch.stack([(a - b).norm() / b.norm() for a, b in pairs])


def random_step(seed):
    torch.manual_seed(seed)
    source, target = (
        Batch(torch.rand(3, 3, 32, 32) * 2 - 1, torch.randint(3, (3, 32, 32))) for _ in range(2)
    )
    return Step(source, target)


@pytest.mark.parametrize("name", GANS)
def test_a_float32_step_agrees_with_the_plain_loop(build, name):
    method = build(name)

    def error(seed):
        ours = our_learner(deepcopy(method), Runtime())
        losses, plain_losses, errors = compared(method, ours, random_step(seed))
        assert losses == pytest.approx(plain_losses, rel=1e-4, abs=1e-5)
        return errors.max()

    # One sign that rounding flips in a ReLU or an L1 term costs these tiny networks a percent.
    # That spares some batches, and a wrong gradient would spare none.
    assert any(error(seed) < 1e-3 for seed in range(20))


@pytest.mark.parametrize("name", GANS)
def test_a_bfloat16_step_is_as_near_to_the_plain_loop_as_its_own_rounding(build, step, name):
    method, half = build(name), Runtime(precision="bfloat16")
    *_, rounding = compared(method, half.autocast()(stock_learner(deepcopy(method))), step)
    losses, plain_losses, errors = compared(method, our_learner(deepcopy(method), half), step)
    assert losses == pytest.approx(plain_losses, rel=0.03, abs=0.003)
    assert (errors < 1.5 * rounding + 0.02).all()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")
@pytest.mark.parametrize("name", GANS)
def test_a_replayed_step_learns_what_a_plain_one_does(build, name, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", True)
    steps = [random_step(seed) for seed in range(PLAIN_STEPS + 4)]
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
