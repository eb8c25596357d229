"""The aids that change how any method is trained."""

from collections.abc import Sequence
from dataclasses import replace

from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from bench.translator.settings import Aids
from methods import Adam, Losses, Method, Phase, Step, Update
from methods.training import linear_second_half

IDENTITY_OPTIMISER = Adam(4e-3, betas=(0.9, 0.99))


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


def _aided(update: Update, aids: Aids) -> Update:
    if update.role == "generator" and aids.adversarial_factor != 1:
        update = _with_stronger_adversary(update, aids.adversarial_factor)
    optimiser = update.optimiser
    if aids.learning_rate is not None:
        optimiser = replace(optimiser, learning_rate=aids.learning_rate, decay=linear_second_half)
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
            updates = (*phase.updates, *kept)
            phase = replace(phase, updates=tuple(_aided(update, aids) for update in updates))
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
