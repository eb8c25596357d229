"""The translators as their authors' code runs them: float32, and PyTorch's own layers and Adam."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

import torch
from torch import Tensor, nn
from torch.nn import functional

from methods import Losses, Method, Phase, Step
from methods.convolutions import Conv2d, DoublingConv2d, Upsampled5x5
from methods.norms import LayerNorm


def _instance_norm(
    maps: Tensor, scale: Tensor | None = None, shift: Tensor | None = None
) -> Tensor:
    if scale is None or shift is None:
        return functional.instance_norm(maps)
    flat = maps.reshape(1, -1, *maps.shape[2:])
    normal = functional.instance_norm(flat, weight=scale.flatten(), bias=shift.flatten())
    return normal.view_as(maps)


def _layer_norm(norm: LayerNorm, maps: Tensor) -> Tensor:
    return functional.group_norm(maps, 1, norm.scale, norm.shift)


@contextmanager
def stock_layers() -> Iterator[None]:
    """Give networks and images torch's usual layout too: see `methods.norms.instance_norm`."""
    with (
        patch.object(Conv2d, "forward", nn.Conv2d.forward),
        patch.object(DoublingConv2d, "forward", nn.ConvTranspose2d.forward),
        patch.object(Upsampled5x5, "forward", Upsampled5x5.plainly),
        patch.object(LayerNorm, "forward", _layer_norm),
        patch("methods.norms.instance_norm", _instance_norm),
    ):
        yield


def main_phase(method: Method) -> Phase:
    return next(phase for phase in method.phases() if phase.steps is None)


def stock_learner(method: Method) -> Callable[[Step], Losses]:
    """One step of the main phase, on the method's own networks and losses."""
    method.to(memory_format=torch.contiguous_format)
    phase = main_phase(method)
    optimisers = [
        torch.optim.Adam(u.parameters(), u.optimiser.learning_rate, u.optimiser.betas)
        for u in phase.updates
    ]
    method.eval().requires_grad_(False)
    method.training = True  # itself, and not its frozen networks
    for update in phase.updates:
        nn.ModuleList(update.networks).train().requires_grad_()
    discriminators = nn.ModuleList(
        network for u in phase.updates if u.role == "discriminator" for network in u.networks
    )

    @stock_layers()
    def learn(step: Step) -> Losses:
        outputs = phase.generate(step) if phase.generate else {}
        losses: Losses = {}
        for update, optimiser in zip(phase.updates, optimisers, strict=True):
            judging = update.role == "discriminator"
            discriminators.requires_grad_(judging)
            seen = {name: made.detach() if judging else made for name, made in outputs.items()}
            optimiser.zero_grad()
            terms = update.losses(replace(step, outputs=seen))
            torch.stack(list(terms.values())).sum().backward()
            optimiser.step()
            losses |= terms
        return losses

    return learn
