"""Tables whose truth is known. With `-s`, this prints the rates that docs/statistics.md gives."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pytest

from reports.records import Resamples
from reports.statistics import judge

pytestmark = pytest.mark.slow

ROWS, SEEDS, RESAMPLES, TABLES = 12, 3, 200, 1000
UNEQUAL = np.linspace(0.2, 1.2, ROWS)
LEVEL, LEAD, TWO_AHEAD = [0] * 12, [0] * 11 + [4], [0] * 10 + [4, 4]


class Rates(NamedTuple):
    false_winner: float  # one row alone in bold, and it is not alone the best
    true_winner: float
    all_intervals_hold: float


@pytest.fixture
def simulate(cell, request):
    def run(truth, deviations, groups=100, group_error=0, trained=ROWS, shuffle=True):
        """The choice of groups moves each row on its own, by half to 1.5 times `group_error`."""
        random = np.random.default_rng(0)
        weights = random.multinomial(groups, [1 / groups] * groups, RESAMPLES).T / groups
        rows = {
            row: [
                cell("munit", 0, seed=seed, translator_seconds=row >= ROWS - trained)
                for seed in range(SEEDS)
            ]
            for row in range(ROWS)
        }
        outcomes = []
        for _ in range(TABLES):
            own = random.permutation(deviations) if shuffle else deviations
            by_seed = random.normal(np.c_[truth], np.c_[own], (ROWS, SEEDS))
            by_seed += random.normal(20, 1, SEEDS)  # the shared start
            errors = group_error * random.uniform(0.5, 1.5, (ROWS, 1))
            by_group = random.normal(0, errors * groups**0.5, (ROWS, groups))
            by_group += random.normal(0, 10, groups)  # some are hard for every row
            for row, cells in rows.items():
                resampled = by_group[row] @ weights
                for made, score in zip(cells, by_seed[row], strict=True):
                    made.metrics = {"ap50": score + by_group[row].mean()}
                    metrics = {"ap50": score + resampled}
                    made.resamples = Resamples.model_construct(
                        groups=groups, draw="", metrics=metrics
                    )
            outcomes.append(outcome(judge(rows, "ap50"), truth))
        rates = Rates(*np.mean(outcomes, axis=0).tolist())
        print(f"\n{request.node.name}: {rates}")
        return rates

    return run


def outcome(judgement, truth):
    best = {row for row in range(ROWS) if truth[row] == max(truth)}
    alone = len(judgement.bold) == 1
    intervals = {pair: judgement.difference(*pair) for pair in combinations(range(ROWS), 2)}
    hold = all(low <= truth[a] - truth[b] <= high for (a, b), (_, low, high) in intervals.items())
    return alone and judgement.bold != best, alone and judgement.bold == best, hold


def test_equal_rows_have_no_winner(simulate):
    rates = simulate(LEVEL, UNEQUAL)
    assert rates.false_winner <= 0.05
    assert rates.all_intervals_hold >= 0.85


def test_the_two_noisiest_rows_tie_at_the_top(simulate):
    assert simulate(TWO_AHEAD, UNEQUAL, shuffle=False).false_winner <= 0.05


def test_a_lead_of_four_points_is_found(simulate):
    rates = simulate(LEAD, UNEQUAL)
    assert rates.true_winner >= 0.8 and rates.false_winner <= 0.05


def test_steady_controls_do_not_lend_their_calm_to_trained_rows(simulate):
    deviations = [0.2] * 5 + [1.2] * 7
    rates = simulate(TWO_AHEAD, deviations, trained=7, shuffle=False)
    assert rates.false_winner <= 0.05 and rates.all_intervals_hold >= 0.93


def test_equal_noise_gives_the_stated_level(simulate):
    assert simulate(LEAD, [1.2] * ROWS).all_intervals_hold == pytest.approx(0.95, abs=0.02)


def test_a_lead_is_mostly_found_through_the_noise_of_many_groups_too(simulate):
    assert simulate(LEAD, UNEQUAL, group_error=0.3).true_winner >= 0.7


@pytest.mark.parametrize("groups", [3, 5, 20, 100])
def test_noisy_test_groups_make_no_false_winner(simulate, groups):
    rates = simulate(TWO_AHEAD, UNEQUAL, groups=groups, group_error=2)
    assert rates.false_winner <= 0.05 and rates.all_intervals_hold >= 0.92
