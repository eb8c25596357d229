"""Bootstrap resamples of a test set's groups: the same ones for every row, seed and protocol."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bench.seeding import derive_seed

RESAMPLES = 200

Floats = NDArray[np.float64]


class Resampling(NamedTuple):
    group_of_frame: NDArray[np.intp]
    weights: Floats  # groups x resamples: how often each group is drawn

    @classmethod
    def of(cls, groups: Sequence[str]) -> Self:
        """From the name of each frame's group."""
        names, group_of_frame = np.unique(groups, return_inverse=True)
        random = np.random.default_rng(derive_seed("resamples", *names.tolist()))
        drawn = random.multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLES)
        return cls(group_of_frame, np.ascontiguousarray(drawn.T, np.float64))

    def stored(self, metrics: Mapping[str, Floats]) -> dict[str, Any]:
        """As a record holds them, less the resamples that drew nothing to score.

        The labels alone decide which those are, so the lists of different cells stay paired.
        """
        return {
            "groups": len(self.weights),
            "draw": hashlib.sha256(self.weights.astype("<u2").tobytes()).hexdigest()[:12],
            "metrics": {
                name: values[~np.isnan(values)].round(3).tolist()
                for name, values in metrics.items()
            },
        }


def mean_over_classes(values: Floats, shares: NDArray[Any]) -> Floats:
    """Along the first axis. A class whose share is zero may hold any value; NaN if all are."""
    with np.errstate(invalid="ignore"):
        return np.where(shares, values * shares, 0).sum(axis=0) / shares.sum(axis=0)
