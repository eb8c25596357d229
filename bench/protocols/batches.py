"""What a row's batches are made of."""

from dataclasses import dataclass
from functools import cached_property
from math import gcd
from typing import Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from bench.seeding import batch_indices, derive_seed

Kind = Literal["translated", "source", "target"]
Styles = Literal["plain", "sampled", "mixed", "plain-then-sampled"]


class Batches(BaseModel):
    """So many parts of each kind of image. Target images are the labelled ones."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    translated: int = Field(default=1, ge=0, le=100)
    source: int = Field(default=0, ge=0, le=100)
    target: int = Field(default=0, ge=0, le=100)
    styles: Styles = "plain-then-sampled"  # of a multimodal method's translations; plain is z = 0
    balanced: bool = False  # where whole images have a class: every class is drawn equally often

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not self.parts:
            raise ValueError("one of translated, source and target must be above 0")
        return self

    @property
    def parts(self) -> dict[Kind, int]:
        parts: dict[Kind, int] = {
            "translated": self.translated,
            "source": self.source,
            "target": self.target,
        }
        return {kind: count // gcd(*parts.values()) for kind, count in parts.items() if count}

    def for_method(self, *, translates: bool, multimodal: bool) -> "Batches":
        """In the simplest terms, so that equal work is stored once.

        A row that does not translate has real target images where the others have translations.
        """
        real = {"translated": 0, "target": self.target + self.translated}
        parts = (self if translates else self.model_copy(update=real)).parts
        styles = self.styles if multimodal and "translated" in parts else "plain"
        counts = {kind: parts.get(kind, 0) for kind in get_args(Kind)}
        return self.model_copy(update=counts | {"styles": styles})


@dataclass(frozen=True)
class Pool:
    """Items that are drawn in shuffled passes, or else with replacement by their `chances`."""

    items: NDArray[np.int64]
    parts: int = 1
    chances: NDArray[np.float64] | None = None

    @cached_property
    def _bounds(self) -> NDArray[np.float64]:
        assert self.chances is not None
        return self.chances.cumsum()[:-1]

    def item(self, turn: int, seed: int, stream: str) -> np.int64:
        if self.chances is None:
            return self.items[batch_indices(len(self.items), 1, turn, seed, stream)[0]]
        drawn = np.random.default_rng(derive_seed(seed, stream, turn)).random()
        return self.items[np.searchsorted(self._bounds, drawn, side="right")]


class Pools:
    """Pools take turns by their parts, across steps, so the shares hold at any batch size."""

    def __init__(self, *pools: Pool) -> None:
        self.pools = pools
        self._round = [(n, rank) for n, pool in enumerate(pools) for rank in range(pool.parts)]

    def draw(self, count: int, step: int, seed: int) -> NDArray[np.int64]:
        items = []
        for position in range(step * count, (step + 1) * count):
            rounds, place = divmod(position, len(self._round))
            number, rank = self._round[place]
            pool = self.pools[number]
            items.append(pool.item(rounds * pool.parts + rank, seed, f"pool {number}"))
        return np.array(items)


def balanced_chances(labels: NDArray[np.int64]) -> NDArray[np.float64]:
    """Each item's chance of being drawn, such that all the classes present are equally likely."""
    weights = 1 / np.bincount(labels)[labels]
    return weights / weights.sum()
