"""What every method must do, tried in a few steps of the real trainer."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from bench.plugins import explain
from bench.seeding import seed_generators
from bench.translator.aids import aided_phases
from bench.translator.build import build_method
from bench.translator.fit import train
from bench.translator.inference import Inference
from bench.translator.job import TranslatorJob
from bench.work import Runtime, Work
from bench_datasets.image_set import ImageSet
from methods import Losses, Method, Phase, Step, Update
from methods.registry import registered

STEPS = 3  # of each phase: behind a layer that starts at zero, the first gradients come late
BATCH_SIZE = 2
ROUNDING = 1e-5  # what is left of a z that a norm has subtracted again
NAMES_SHOWN = 4


class Finding(NamedTuple):
    rule: str
    problem: str | None  # None: the method keeps the rule


class _Broken(Exception):
    """The message says all."""


def check_contract(job: TranslatorJob, source: Path, target: Path, work: Work) -> Iterator[Finding]:
    """One finding for each rule that applies, until one fails on which the others depend."""
    cls = registered()[job.method]
    settings = cls.Settings.model_validate(job.method_settings)
    declared = cls.declare(settings)
    schedule = {"steps": STEPS, "batch_size": max(BATCH_SIZE, cls.smallest_batch(settings))}
    job = replace(job, settings=job.settings.model_copy(update=schedule))
    trial = _Trial(job, ImageSet(source), ImageSet(target), work)
    learns = declared.learns
    # The rule, its test, whether it applies, and whether later ones depend on it.
    rules: list[tuple[str, Callable[[], None], bool, bool]] = [
        ("it builds from its settings", trial.builds, True, True),
        ("translations have the right shape and range", trial.translates, True, True),
        ("it trains, on sound loss terms", trial.trains, learns, True),
        ("every parameter gets a gradient", trial.has_gradients, learns, False),
        ("training changes the translations", trial.learns, learns, False),
        ("the same seed gives the same translations", trial.repeats, True, True),
        ("saved weights give the same translations", trial.reloads, learns, False),
        ("z changes the translations", trial.uses_style, declared.style_size > 0, False),
        ("it runs in bfloat16", trial.runs_in_bfloat16, True, False),
    ]
    for rule, test, applies, needed in rules:
        if not applies:
            continue
        problem = None
        try:
            test()
        except _Broken as error:
            problem = str(error)
        except Exception as error:
            problem = explain(error, str(sys.modules[cls.__module__].__file__))
        yield Finding(rule, problem)
        if problem and needed:
            return


@dataclass
class _Trial:
    job: TranslatorJob
    source: ImageSet
    target: ImageSet
    work: Work

    def builds(self) -> None:
        self.method = self._build()
        self.phases = self.method.phases()
        updates = (update for phase in self.phases for update in phase.updates)
        self.updated = {weight for update in updates for weight in update.parameters()}
        if self.updated - set(self.method.parameters()):
            raise _Broken(
                "an update trains a network that would not be saved. Make it an attribute of the "
                "method, or keep it in an nn.ModuleList in place of a list"
            )

    def translates(self) -> None:
        self.untrained = self._translate(self.method)
        self._translate(self.method, count=1)

    def trains(self) -> None:
        self.reached: set[Tensor] = set()
        own = {phase.name for phase in self.phases}  # a warm-up's gradients do not count
        phases = [
            replace(phase, updates=tuple(map(self._watched, phase.updates)))
            if phase.name in own
            else phase
            for phase in self._short_phases(self.method, STEPS)
        ]
        train(self.work, self.job, self.method, phases, self.source, self.target)

    def has_gradients(self) -> None:
        learning = {n: w for n, w in self.method.named_parameters() if w.requires_grad}
        if left_out := [name for name, weight in learning.items() if weight not in self.updated]:
            raise _Broken(
                f"no update lists {_some(left_out)}. Add the network to an update, or freeze it "
                "with requires_grad_(False)"
            )
        if idle := [name for name, weight in learning.items() if weight not in self.reached]:
            raise _Broken(
                f"no gradient reached {_some(idle)} in {STEPS} steps: no loss term of its update "
                "depends on it. Look for an unused layer, a detach() or a weight of 0"
            )

    def learns(self) -> None:
        if torch.equal(self._translate(self.method), self.untrained):
            raise _Broken("translate uses none of the weights that were trained")

    def repeats(self) -> None:
        if not torch.equal(self._translate(self.method), self._translate(self.method)):
            raise _Broken(
                "two calls differ. Keep no state between calls, and draw from the global "
                "generators of torch, NumPy or Python, which are seeded"
            )

    def reloads(self) -> None:
        weights = self._save(self.method)
        if not torch.equal(self._translate(self._build(), weights), self._translate(self.method)):
            raise _Broken(
                "a new instance with the trained weights translates differently. Keep whatever "
                "training changes in a parameter or a buffer (register_buffer)"
            )

    def uses_style(self) -> None:
        first, second = (self._translate(self.method, style_seed=seed) for seed in (0, 1))
        if (change := (first - second).abs().max()) <= ROUNDING:
            raise _Broken(
                f"z is ignored: under another `style`, no pixel moves by more than {change:.1g}. "
                "Use it in translate, or set style_size = 0. An instance norm erases a z that "
                "was added or concatenated just before it"
            )

    def runs_in_bfloat16(self) -> None:
        method, runtime = self._build(), replace(self.work.runtime, precision="bfloat16")
        if self.phases:
            work, phases = replace(self.work, runtime=runtime), self._short_phases(method, 1)
            train(work, self.job, method, phases, self.source, self.target)
        self._translate(method, runtime=runtime)

    def _build(self) -> Method:
        return build_method(self.job, self.source, self.target, self.work.runtime.device)

    def _save(self, method: Method) -> Path | None:
        if not self.phases:
            return None
        torch.save(method.state_dict(), self.work.folder / "weights.pt")
        return self.work.folder / "weights.pt"

    def _translate(
        self,
        method: Method,
        weights: Path | None = None,
        *,
        count: int = BATCH_SIZE,
        style_seed: int = 0,
        runtime: Runtime | None = None,
    ) -> Tensor:
        infer = Inference(method, weights or self._save(method), runtime or self.work.runtime)
        source = self.source
        labels = source.label_maps[:count] if infer.declaration.translates_with_labels else None
        styles = infer.styles(count, style_seed)
        seed_generators(self.job.seed, "translate")
        return infer.floats(source.images[:count], styles, source.names[:count], labels)

    def _short_phases(self, method: Method, steps: int) -> list[Phase]:
        # Both would unpack the losses before they have been examined, and the spread's gradient
        # would hide a layer that none of the method's own terms trains.
        own_losses = {"adversarial_factor": 1, "style_spread": 0}
        aids = self.job.settings.aids.model_copy(update=own_losses)
        phases = (phase for phase in aided_phases(method, aids) if phase.steps != 0)
        return [replace(phase, steps=steps, batch_size=None) for phase in phases]

    def _watched(self, update: Update) -> Update:
        return replace(update, losses=partial(self._examined_losses, update))

    def _examined_losses(self, update: Update, step: Step) -> Losses:
        losses = update.losses(step)
        if not isinstance(losses, dict) or not losses:
            raise _Broken(f"the {update.role}'s losses must be named terms, as in {{'gan': loss}}")
        weights = [weight for weight in update.parameters() if weight.requires_grad]
        for name, term in losses.items():
            said = f"the {update.role}'s loss term '{name}'"
            if not isinstance(term, Tensor) or term.dim():
                raise _Broken(f"{said} must be a tensor of shape (): end it with .mean()")
            if not term.isfinite():
                raise _Broken(f"{said} is {term.item()}")
            gradients = _gradients(term, weights)
            if not gradients:
                raise _Broken(
                    f"{said} depends on none of the update's networks. Look for a detach(), a "
                    "no_grad() or a network that the update does not list"
                )
            for weight, gradient in gradients.items():
                if not gradient.isfinite().all():
                    raise _Broken(f"{said} has a gradient that is not finite, as sqrt has at 0")
                # A norm cancels the bias before it, whose gradient may so be exactly 0.
                if weight.dim() < 2 or gradient.any():
                    self.reached.add(weight)
        return losses


def _gradients(term: Tensor, weights: list[nn.Parameter]) -> dict[Tensor, Tensor]:
    """Of those weights on which the term depends."""
    if not term.requires_grad:
        return {}
    found = torch.autograd.grad(term, weights, retain_graph=True, allow_unused=True)
    return {weight: each for weight, each in zip(weights, found, strict=True) if each is not None}


def _some(names: list[str]) -> str:
    more = len(names) - NAMES_SHOWN
    return ", ".join(names[:NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
