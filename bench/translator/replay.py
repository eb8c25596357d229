"""Replays a training step as one CUDA graph.

A GAN's step is thousands of small kernels, which Python takes longer to launch than a card to run.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from methods import Losses, Step

PLAIN_STEPS = 2  # these make the optimisers' state and the pools, which a recording cannot

Learn = Callable[[dict[bool, Step]], Losses]


def _tensors(steps: dict[bool, Step]) -> list[Tensor]:
    batches = [batch for step in steps.values() for batch in (step.source, step.target)]
    return [part for batch in batches for part in (batch.images, batch.labels) if part is not None]


class Replay:
    def __init__(self, learn: Learn) -> None:
        self._learn = learn
        self._calls = 0
        self._stream = torch.cuda.Stream()
        self._graph = torch.cuda.CUDAGraph()
        self._inputs: list[Tensor] = []
        self._losses: Losses = {}

    def __call__(self, steps: dict[bool, Step]) -> Losses:
        self._calls += 1
        if self._calls <= PLAIN_STEPS:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                losses = self._learn(steps)
            torch.cuda.current_stream().wait_stream(self._stream)
            return losses
        if self._inputs:
            for recorded, drawn in zip(self._inputs, _tensors(steps), strict=True):
                recorded.copy_(drawn)
        else:
            self._inputs = _tensors(steps)
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._losses = self._learn(steps)
        self._graph.replay()
        return dict(zip(self._losses, torch.stack(list(self._losses.values())), strict=True))
