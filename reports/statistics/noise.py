"""The two sources of noise in a difference between rows' means, for every pair of rows at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MOST_BORROWED_FREEDOM = 8


class Noise(NamedTuple):
    """Both are rows x rows."""

    variance: Floats
    freedom: Floats  # degrees of freedom: how well that variance is known


def seed_noise(scores: Floats, trained: NDArray[np.bool_]) -> Noise:
    """From rows x seeds. What a seed does to all rows alike, through its shared start, cancels.

    A few seeds say little about one pair, so pairs share a variance. There are three pools, by how
    many of the two rows train a translator: steady controls must not make a GAN look steady.
    """
    seeds = scores.shape[1]
    own = _variance_of_differences(scores)
    pools = trained[:, None].astype(int) + trained
    np.fill_diagonal(pools, -1)
    # Between the two kinds, only the trained rows count as evidence: most of the noise is theirs.
    independent = (~trained).sum() - 1, trained.sum(), trained.sum() - 1
    variance, freedom = np.zeros_like(own), np.ones_like(own)
    for pool, rows in enumerate(independent):
        if (pairs := pools == pool).any():
            variance[pairs], freedom[pairs] = own[pairs].mean() / seeds, rows * (seeds - 1)
    return Noise(variance, freedom)


def group_noise(resampled: Floats, groups: int) -> Noise:
    """From rows x resamples. A group that is hard for all rows alike cancels.

    With a handful of groups, some pair of many looks steady by luck. So each pair's variance is
    drawn towards the mean of all, which hardly moves it when the groups are many.
    """
    rows, resamples = resampled.shape
    # A bootstrap's variance is too small by this factor.
    own = _variance_of_differences(resampled) * groups / (groups - 1)
    freedom = 1 / (1 / (groups - 1) + 1 / (resamples - 1))
    borrowed = np.clip((rows - 2) * freedom, 0, MOST_BORROWED_FREEDOM)
    pairs = ~np.eye(rows, dtype=bool)
    mean = own.sum() / max(pairs.sum(), 1)
    variance = pairs * (freedom * own + borrowed * mean) / (freedom + borrowed)
    return Noise(variance, np.full_like(variance, freedom + borrowed))


def combined(sources: list[Noise]) -> Noise:
    """Variances add; the degrees of freedom are Satterthwaite's."""
    variance = np.sum([source.variance for source in sources], axis=0)
    doubt = np.sum([source.variance**2 / source.freedom for source in sources], axis=0)
    freedom = np.divide(variance**2, doubt, out=np.ones_like(doubt), where=doubt > 0)
    return Noise(variance, freedom)


def _variance_of_differences(values: Floats) -> Floats:
    return (values[:, None] - values).var(axis=2, ddof=1)
