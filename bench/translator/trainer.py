"""Runs the phases that a method declares, one step at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import torch
from torch import Tensor, nn

from bench.loop import Stateful
from bench.translator.batches import Sampler
from bench.translator.pool import ImagePool
from bench.translator.replay import Learn, Replay
from bench.work import Runtime
from methods import Losses, Method, Phase, Step, Update


@contextmanager
def _frozen(weights: list[Tensor]) -> Iterator[None]:
    for weight in weights:
        weight.requires_grad_(False)
    try:
        yield
    finally:
        for weight in weights:
            weight.requires_grad_(True)


class Updater:
    """An update with its state: the optimiser and the image pools."""

    def __init__(self, update: Update, runtime: Runtime) -> None:
        self.update, self.runtime = update, runtime
        self.weights = [weight for weight in update.parameters() if weight.requires_grad]
        self.other_weights: list[Tensor] = []  # of the method
        adam, pool = update.optimiser, update.pool
        self.rate = torch.zeros((), device=runtime.device)  # a replayed step cannot see a new float
        self.optimiser = torch.optim.Adam(
            self.weights,
            self.rate,
            adam.betas,
            weight_decay=adam.weight_decay,
            fused=True,
            capturable=runtime.device == "cuda",
        )
        self.pools = {n: ImagePool(pool.size, runtime.device) for n in pool.outputs} if pool else {}

    def set_rate(self, share_done: float) -> None:
        adam = self.update.optimiser
        self.rate.fill_(adam.learning_rate * adam.decay(share_done))
        self.optimiser.param_groups[0]["lr"] = self.rate  # a checkpoint brings a copy

    def run(self, step: Step) -> Losses:
        adam = self.update.optimiser
        if self.update.role == "discriminator":
            outputs = {name: output.detach() for name, output in step.outputs.items()}
            outputs |= {name: pool.exchange(outputs[name]) for name, pool in self.pools.items()}
            step = replace(step, outputs=outputs)
        # Both spare other networks' weight gradients: the inputs alone do not reach into a layer
        # that has a backward pass of its own, and freezing comes too late for `generate`.
        with self.runtime.autocast(), _frozen(self.other_weights):
            losses = self.update.losses(step)
        torch.stack([loss.float() for loss in losses.values()]).sum().backward(inputs=self.weights)
        if adam.clip_norm is not None:
            nn.utils.clip_grad_norm_(self.weights, adam.clip_norm, foreach=True)
        self.optimiser.step()
        self.optimiser.zero_grad()
        return losses


class PhaseTrainer:
    def __init__(
        self,
        phase: Phase,
        schedule: tuple[int, int],
        samplers: tuple[Sampler, Sampler],
        runtime: Runtime,
    ) -> None:
        self.phase, self.samplers, self.runtime = phase, samplers, runtime
        self.is_main = phase.steps is None
        self.steps = schedule[0] if phase.steps is None else phase.steps
        self.batch_size = phase.batch_size or schedule[1]
        self.updaters = [Updater(update, runtime) for update in phase.updates]
        self.learn: Learn = self._learn

    def state(self) -> list[Stateful]:
        pools = [pool for updater in self.updaters for pool in updater.pools.values()]
        return [*(updater.optimiser for updater in self.updaters), *pools]

    def enter(self, method: Method) -> None:
        """Put the networks that this phase does not train into evaluation mode."""
        method.eval()
        method.training = True
        for update in self.phase.updates:
            for network in update.networks:
                network.train()
        learnt = {weight for weight in method.parameters() if weight.requires_grad}
        for updater in self.updaters:
            updater.other_weights = list(learnt.difference(updater.weights))
        if self.runtime.device == "cuda" and vars(type(method)).get("replayable"):
            self.learn = Replay(self._learn)

    def leave(self) -> None:
        self.learn = self._learn  # frees a recorded graph

    def _draw(self, step: int, labelled_only: bool) -> Step:
        stream = f"{self.phase.name} {labelled_only}"
        source, target = (
            sampler.draw(stream, step, self.batch_size, labelled_only) for sampler in self.samplers
        )
        return Step(source, target)

    def take_step(self, step: int) -> Losses:
        for updater in self.updaters:
            updater.set_rate(step / self.steps)
        kinds = {updater.update.role == "judge" for updater in self.updaters}
        return self.learn({labelled: self._draw(step, labelled) for labelled in sorted(kinds)})

    def _learn(self, drawn: dict[bool, Step]) -> Losses:
        """`drawn[True]` holds the judges' batches, and `drawn[False]` those of all others."""
        shared: Step | None = None
        losses: Losses = {}
        for updater in self.updaters:
            if updater.update.role == "judge":
                losses |= updater.run(drawn[True])
                continue
            if shared is None:
                shared = drawn[False]
                if self.phase.generate:
                    with self.runtime.autocast():
                        shared = replace(shared, outputs=self.phase.generate(shared))
            losses |= updater.run(shared)
        prefix = "" if self.is_main else f"{self.phase.name}/"
        return {prefix + name: loss.detach().float() for name, loss in losses.items()}
