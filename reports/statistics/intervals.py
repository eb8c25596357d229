"""Intervals that hold for all pairs of rows together, by Tukey's studentised range."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, ndtr

from reports.statistics.noise import Floats, Noise

LEVEL = 0.95
_FREEDOMS = np.array([1e6, 60, 30, 20, 14, 10, 8, 6, 5, 4, 3.5, 3, 2.5, 2, 1.7, 1.4, 1.2, 1, 0.9])


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


def margins(noise: Noise, rows: int) -> Floats:
    """Half of each interval's width, in a family of all the pairs among `rows` rows."""
    logarithms = np.interp(1 / noise.freedom, 1 / _FREEDOMS, np.log(_multipliers(max(rows, 2))))
    return np.exp(logarithms) * np.sqrt(noise.variance)


@cache
def _multipliers(rows: int) -> Floats:
    """Of a difference's standard error, at each of `_FREEDOMS`.

    SciPy's `studentized_range.ppf` takes seconds for as many, and a run redraws its report often.
    """
    lowest, step = np.linspace(-7, 7, 141, retstep=True)
    ranges = np.linspace(0, 12, 481)
    others_within = (ndtr(lowest + ranges[:, None]) - ndtr(lowest)) ** (rows - 1)
    range_cdf = rows * step * others_within @ np.exp(-(lowest**2) / 2) / np.sqrt(2 * np.pi)

    # The estimated deviation over the true one, at quantiles that crowd where it is too small.
    edges = np.linspace(0, 1, 201) ** 2
    quantiles, freedoms = (edges[1:] + edges[:-1]) / 2, _FREEDOMS[:, None]
    ratios = np.sqrt(chdtri(freedoms, 1 - quantiles) / freedoms)
    candidates = np.geomspace(2.5, 200, 200)
    levels = np.interp(ratios[:, None] * candidates[:, None], ranges, range_cdf) @ np.diff(edges)
    return np.array([np.interp(LEVEL, level, candidates) for level in levels]) / np.sqrt(2)
