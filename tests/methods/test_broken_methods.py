"""Each usual mistake breaks its own rule of the contract, with a message that explains it."""

import re

import numpy as np
import pytest
import torch
from torch import nn

from bench.inspection.contract import check_contract
from methods import Method, Phase, Update, register


class Sound(Method):
    style_size = 2

    def __init__(self, settings, context):
        super().__init__(settings, context)
        self.layer = nn.Conv2d(5, 3, 1)

    def maps(self, batch, style):
        planes = style[..., None, None].expand(-1, -1, *batch.images.shape[2:])
        return self.layer(torch.cat([batch.images, planes], dim=1))

    def translate(self, batch, style):
        return self.maps(batch, style).tanh()

    def networks(self):
        return [self.layer]

    def phases(self):
        return [Phase("main", (Update("generator", self.networks(), self.losses),))]

    def distance(self, step):
        style = torch.randn(len(step.source.images), 2)
        return (self.maps(step.source, style) - step.target.images).abs()

    def losses(self, step):
        return {"near": self.distance(step).mean()}


class WithSpare(Sound):
    def __init__(self, settings, context):
        super().__init__(settings, context)
        self.spare = nn.Linear(2, 2)


class Counting(Sound):
    steps = 0

    def losses(self, step):
        self.steps += 1
        return super().losses(step)

    def translate(self, batch, style):
        return super().translate(batch, style) / (1 + self.steps)


def changed(base=Sound, **members):
    return type("Changed", (base,), members)


def returning(change):
    return changed(translate=lambda self, *given: change(self.maps(*given)))


def with_term(term):
    return changed(losses=lambda self, step: Sound.losses(self, step) | {"odd": term(self, step)})


MISTAKES = {
    "unsaved": (changed(networks=lambda self: [nn.Linear(2, 2)]), "builds", "not be saved"),
    "shape": (returning(lambda maps: maps[:, :1].tanh()), "shape", r"\(2, 1, 32, 32\) for"),
    "squeezed": (returning(lambda maps: maps.tanh().squeeze()), "shape", r"\(3, 32, 32\) for"),
    "range": (returning(lambda maps: maps.sigmoid() * 255), "range", r"range is \[-1, 1\]"),
    "nan": (returning(lambda maps: maps.log()), "shape", "not finite"),
    "raises": (returning(lambda maps: maps.view(-1, 28 * 28)), "shape", r"methods.py, line \d+"),
    "no dict": (changed(losses=lambda self, step: self.distance(step).mean()), "trains", "named"),
    "no scalar": (with_term(Sound.distance), "trains", r"'odd' must .* \.mean"),
    "nan loss": (with_term(lambda *of: Sound.distance(*of).mean() * np.nan), "trains", "is nan"),
    "nan gradient": (
        with_term(lambda *of: (0 * Sound.distance(*of)).sum().sqrt()),
        "trains",
        "'odd' has a gradient that is not finite",
    ),
    "detached": (
        with_term(lambda *of: Sound.distance(*of).mean().detach()),
        "trains",
        "'odd' depends on none",
    ),
    "unlisted": (WithSpare, "gradient", "no update lists spare.weight, spare.bias"),
    "unused": (
        changed(WithSpare, networks=lambda self: [self.layer, self.spare]),
        "gradient",
        "no gradient reached spare.weight, spare.bias",
    ),
    "untrained": (
        changed(style_size=0, translate=lambda self, batch, style: -batch.images),
        "training changes",
        "none of the weights",
    ),
    "unseeded": (
        returning(lambda maps: maps.tanh() * np.random.default_rng().random()),
        "same seed",
        "two calls differ",
    ),
    "unsaved state": (Counting, "saved weights", "register_buffer"),
    "z unused": (
        changed(translate=lambda self, batch, style: self.maps(batch, 0 * style).tanh()),
        "z changes",
        "z is ignored",
    ),
    "z erased": (
        returning(lambda maps: nn.functional.instance_norm(maps).tanh()),
        "z changes",
        "instance norm",
    ),
    "numpy": (
        returning(lambda maps: torch.tensor(maps.detach().numpy()).tanh()),
        "bfloat16",
        "BFloat16",
    ),
}


@pytest.fixture
def findings(sets, new_work, new_job):
    def find(cls, aided=False):
        register("mine")(cls)
        return dict(check_contract(new_job("mine", aided), *sets, new_work()))

    return find


def test_a_sound_method_keeps_all_nine_rules(findings):
    assert list(findings(changed(), aided=True).values()) == [None] * 9


@pytest.mark.parametrize(("cls", "rule", "message"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_breaks_its_rule_and_no_other(cls, rule, message, findings):
    ((broken, problem),) = [(rule, problem) for rule, problem in findings(cls).items() if problem]
    assert rule in broken
    assert re.search(message, problem)


def test_a_frozen_network_needs_no_gradient(findings):
    class Frozen(WithSpare):
        def __init__(self, settings, context):
            super().__init__(settings, context)
            self.spare.requires_grad_(False)

    assert not any(findings(Frozen).values())


def test_the_warm_up_does_not_hide_a_layer_that_no_loss_trains(findings):
    class WarmedOnly(WithSpare):
        def networks(self):
            return [self.layer, self.spare]

        def translate(self, batch, style):
            return super().translate(batch, self.spare(style))

    assert "spare.bias" in findings(WarmedOnly, aided=True)["every parameter gets a gradient"]
