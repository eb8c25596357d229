"""The aids that change how any method is trained."""

from collections.abc import Sequence
from dataclasses import replace

from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import get_ema_multi_avg_fn

from bench.translator.settings import Aids
from bench_datasets.samples import Batch
from methods import Adam, Losses, Method, Phase, Step, Update
from methods.blocks import random_style
from methods.training import linear_second_half

IDENTITY_OPTIMISER = Adam(4e-3, betas=(0.9, 0.99))
SPREAD_WEIGHT = 10.0
LIGHTING_BLOCK = 16  # pixels; finer differences would be rewarded for noise or for moving things


def generator_networks(phases: Sequence[Phase]) -> nn.ModuleList:
    updates = (update for phase in phases for update in phase.updates)
    return nn.ModuleList(
        network for update in updates if update.role == "generator" for network in update.networks
    )


def _with_stronger_adversary(update: Update, factor: float) -> Update:
    def losses(step: Step) -> Losses:
        terms = update.losses(step).items()
        return {
            name: factor * term if name.split("_")[0] == "gan" else term for name, term in terms
        }

    return replace(update, losses=losses)


def style_spread_loss(method: Method, batch: Batch, wanted: float) -> Tensor:
    """How far two styles of one image fall short of differing by `wanted` for each unit of z."""
    images = batch.images[:1].repeat(2, 1, 1, 1)
    labels = None if batch.labels is None else batch.labels[:1].repeat(2, 1, 1)
    styles = random_style(images, method.style_size)
    made = method.translate(Batch(images, labels, batch.names[:1] * 2), styles)
    first, second = functional.avg_pool2d(made.float(), LIGHTING_BLOCK)
    spread = (first - second).abs().mean() / (styles[0] - styles[1]).abs().mean()
    return SPREAD_WEIGHT * (wanted - spread).relu()


def _with_style_spread(update: Update, method: Method, wanted: float) -> Update:
    def losses(step: Step) -> Losses:
        spread = style_spread_loss(method, step.source, wanted)
        return update.losses(step) | {"style_spread": spread}

    return replace(update, losses=losses)


def _aided(update: Update, method: Method, aids: Aids) -> Update:
    if update.role == "generator" and aids.style_spread and method.style_size:
        update = _with_style_spread(update, method, aids.style_spread)
    if update.role == "generator" and aids.adversarial_factor != 1:
        update = _with_stronger_adversary(update, aids.adversarial_factor)
    optimiser = update.optimiser
    if aids.learning_rate is not None:
        optimiser = replace(optimiser, learning_rate=aids.learning_rate, decay=linear_second_half)
    if aids.clip_norm is not None:
        optimiser = replace(optimiser, clip_norm=aids.clip_norm)
    if aids.adam_betas is not None and update.role != "judge":
        optimiser = replace(optimiser, betas=aids.adam_betas)
    if update.role == "discriminator":
        faster = optimiser.learning_rate * aids.discriminator_rate_factor
        optimiser = replace(optimiser, learning_rate=faster)
    return replace(update, optimiser=optimiser)


def aided_phases(method: Method, aids: Aids) -> list[Phase]:
    """The method's phases, with the warm-ups before them and the common rates in the main ones."""
    declared = method.phases()
    phases = []
    if aids.identity_steps and (generators := list(generator_networks(declared))):
        identity = Update("generator", generators, method.identity_losses, IDENTITY_OPTIMISER)
        phases.append(Phase("warm-up", (identity,), steps=aids.identity_steps))
    parsing = method.parser_update() if aids.parser_steps else None
    kept = () if parsing is None else (parsing,)
    if kept:
        phases.append(Phase("parsers", kept, steps=aids.parser_steps))
    for phase in declared:
        if phase.steps is None:
            updates = (_aided(update, method, aids) for update in (*phase.updates, *kept))
            phase = replace(phase, updates=tuple(updates))
        phases.append(phase)
    return phases


class WeightAverage:
    """An exponential moving average of weights, with a shorter memory in the first steps."""

    def __init__(self, networks: nn.Module, decay: float) -> None:
        self.decay = decay
        self.weights: list[Tensor] = [weight.detach() for weight in networks.parameters()]
        self.average = [weight.clone() for weight in self.weights]

    def update(self, step: int) -> None:
        get_ema_multi_avg_fn(min(self.decay, step / (step + 9)))(self.average, self.weights, step)

    def replace_weights(self) -> None:
        for weight, average in zip(self.weights, self.average, strict=True):
            weight.copy_(average)

    def state_dict(self) -> list[Tensor]:
        return self.average

    def load_state_dict(self, state: list[Tensor]) -> None:
        for average, saved in zip(self.average, state, strict=True):
            average.copy_(saved)
