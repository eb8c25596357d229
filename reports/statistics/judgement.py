"""One metric of one table: the differences between its rows, and who wins or ties."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from reports.records import CellRecord
from reports.statistics.intervals import LEVEL, Interval, margins
from reports.statistics.noise import Floats, Noise, combined, group_noise, seed_noise

K = TypeVar("K", bound=Hashable)

# In points of a percentage. One seed gives no measure of its own noise, so its gap must be wide.
LEAST_GAP_FOR_ONE_SEED = 5.0
LEAST_GAP = 1.0

INTERVAL_RULE = (
    f"Intervals are paired, and at {LEVEL:.0%} for all pairs of rows together. They cover the "
    "choice of test groups, and seed noise, which is pooled over the trained methods: one that is "
    "far less steady than the rest is less sure than it looks. Bold marks the best row and those "
    "whose difference from it may be zero, separately with and without target labels, unless a "
    "control is clearly above them."
)
GAP_RULE = (
    f"A gap counts as noise if its own {LEVEL:.0%} interval reaches zero, or if it is no more than "
    f"{LEAST_GAP:g} point ({LEAST_GAP_FOR_ONE_SEED:g} with one seed)."
)


@dataclass(frozen=True)
class Verdict(Generic[K]):
    """Among the rows that read target labels, or among those that do not."""

    best: K  # by its mean
    tied: list[K]  # the others that are not clearly worse, from the highest mean down
    over_floor: Interval | None
    best_control: K | None  # besides the floor; it may be `best` itself
    over_control: Interval | None
    beats_controls: bool  # `best` is no control, and is clearly above every one, the floor too
    names_winner: bool  # one seed cannot


class Judgement(Generic[K]):
    """Made by `judge`, from the same seeds of every row."""

    level = LEVEL

    def __init__(self, cells: Mapping[K, Sequence[CellRecord]], metric: str) -> None:
        self.rows = {key: seeds[0].row for key, seeds in cells.items()}
        self._places = {key: place for place, key in enumerate(cells)}
        scores = np.array([[cell.metrics[metric] for cell in seeds] for seeds in cells.values()])
        self.means = {key: float(row.mean()) for key, row in zip(cells, scores, strict=True)}
        self.seeds = scores.shape[-1]
        self.groups, self._resampled = _shared_resamples(list(cells.values()), metric)
        self.covers_seeds, self.covers_groups = self.seeds > 1, self._resampled is not None
        trained = [any(cell.translator_seconds for cell in seeds) for seeds in cells.values()]
        self._seed_noise = seed_noise(scores, np.array(trained)) if self.covers_seeds else None
        self._margins = self._margins_among(list(cells))

    def difference(self, a: K, b: K) -> Interval | None:
        """`a` less `b`. None if either is left out, or if no noise at all could be measured."""
        if self._margins is None or a not in self.means or b not in self.means:
            return None
        estimate = self.means[a] - self.means[b]
        margin = float(self._margins[self._places[a], self._places[b]])
        return Interval(estimate, estimate - margin, estimate + margin)

    def gap(self, lower: K, upper: K) -> float | None:
        """How far `upper` is above `lower`, unless that is within noise or either is left out.

        The pair is chosen before any score is seen, so its interval need not allow for the others.
        """
        if lower not in self.means or upper not in self.means:
            return None
        noise = LEAST_GAP if self.covers_seeds else LEAST_GAP_FOR_ONE_SEED
        if (own := self._margins_among([lower, upper])) is not None:
            noise = max(noise, own[0, 1])
        gap = self.means[upper] - self.means[lower]
        return gap if gap > noise else None

    @cached_property
    def gap_shares(self) -> dict[K, float]:
        """Each row's share of the gap from floor to ceiling; none where that gap is not clear."""
        floor, ceiling = self._anchor("floor"), self._anchor("ceiling")
        if floor is None or ceiling is None or (gap := self.gap(floor, ceiling)) is None:
            return {}
        return {key: (mean - self.means[floor]) / gap for key, mean in self.means.items()}

    @cached_property
    def rivals(self) -> list[K]:
        """The rows that can win, from the highest mean down."""
        keys = (key for key, row in self.rows.items() if row.anchor != "ceiling")
        return sorted(keys, key=lambda key: (-self.means[key], self.rows[key].position))

    @cached_property
    def verdicts(self) -> dict[bool, Verdict[K]]:
        """By whether the rows read target labels."""
        leagues = sorted({self._reads_labels(key) for key in self.rivals})
        return {labelled: self._verdict(labelled) for labelled in leagues}

    @cached_property
    def bold(self) -> set[K]:
        if self._margins is None:  # every row would tie
            return set()
        return {
            key
            for labelled, verdict in self.verdicts.items()
            for key in (verdict.best, *verdict.tied)
            if not any(self._is_above(control, key) for control in self._controls(labelled))
        }

    @property
    def left_out(self) -> str:
        """What a reader must know that the intervals do not cover, if anything."""
        if self.covers_seeds and self.covers_groups:
            return ""
        why = "there is only one" if self.groups == 1 else "the rows share no resamples of them"
        groups = f"the choice of test groups ({why})"
        if self.covers_seeds:
            return f"The intervals cover seed noise, and leave out {groups}."
        if self.covers_groups:
            return (
                f"One seed names no winner: intervals and ties cover the choice of the "
                f"{self.groups:,} test groups, and leave out the luck of training, which can be "
                "larger."
            )
        return (
            "One seed names no winner, and there are no intervals: neither the luck of training "
            f"nor {groups} is measured."
        )

    def beats_controls(self, key: K) -> bool:
        if not self.covers_seeds or self.rows[key].control:
            return False
        controls = self._controls(self._reads_labels(key))
        return bool(controls) and all(self._is_above(key, control) for control in controls)

    def outscores_controls(self, key: K) -> bool:
        """By its mean alone. A control does not, as it is one of them."""
        controls = self._controls(self._reads_labels(key))
        return all(self.means[key] > self.means[control] for control in controls)

    def _margins_among(self, keys: list[K]) -> Floats | None:
        places, sources = [self._places[key] for key in keys], []
        if self._seed_noise:
            sources.append(Noise(*(part[np.ix_(places, places)] for part in self._seed_noise)))
        if self._resampled is not None:
            sources.append(group_noise(self._resampled[places], self.groups))
        return margins(combined(sources), len(keys)) if sources else None

    def _verdict(self, labelled: bool) -> Verdict[K]:
        best, *others = (key for key in self.rivals if self._reads_labels(key) == labelled)
        floor = self._anchor("floor")
        control = next((key for key in self._controls(labelled) if key != floor), None)
        return Verdict(
            best=best,
            tied=[key for key in others if not self._is_above(best, key)],
            over_floor=None if floor is None else self.difference(best, floor),
            best_control=control,
            over_control=None if control is None else self.difference(best, control),
            beats_controls=self.beats_controls(best),
            names_winner=self.covers_seeds,
        )

    def _controls(self, labelled: bool) -> list[K]:
        """A row without target labels need not beat a control that has them, except the floor."""
        return [
            key
            for key in self.rivals
            if self.rows[key].anchor == "floor"
            or (self.rows[key].control and self._reads_labels(key) <= labelled)
        ]

    def _is_above(self, a: K, b: K) -> bool:
        interval = self.difference(a, b)
        return interval is not None and interval.low > 0

    def _reads_labels(self, key: K) -> bool:
        return self.rows[key].target_labels > 0

    def _anchor(self, anchor: str) -> K | None:
        """A curve has many ceilings, of which the largest sets the scale."""
        keys = (key for key, row in self.rows.items() if row.anchor == anchor)
        return max(keys, key=lambda key: self.rows[key].target_labels, default=None)


def judge(rows: Mapping[K, Sequence[CellRecord]], metric: str) -> Judgement[K]:
    """Compare the rows of one protocol and column. A higher score is better.

    Only rows with the fullest set of seeds take part: pairing needs the same seeds, and no row may
    win on those that it survived.
    """
    scored = {
        key: {cell.seed: cell for cell in cells if math.isfinite(cell.metrics.get(metric, np.nan))}
        for key, cells in rows.items()
    }
    sets = Counter(tuple(sorted(by_seed)) for by_seed in scored.values())
    seeds = max(sets, key=lambda seeds: (len(seeds), sets[seeds]), default=())
    whole = {
        key: [by_seed[seed] for seed in seeds]
        for key, by_seed in scored.items()
        if seeds and by_seed.keys() == set(seeds)
    }
    return Judgement(whole, metric)


def _shared_resamples(rows: list[Sequence[CellRecord]], metric: str) -> tuple[int, Floats | None]:
    """The number of test groups, and rows x resamples of means over seeds if all share them."""
    stored = [cell.resamples for seeds in rows for cell in seeds if cell.resamples]
    if len(stored) < sum(map(len, rows)) or len({each.draw for each in stored}) != 1:
        return 0, None
    groups, values = stored[0].groups, [each.metrics.get(metric, []) for each in stored]
    counts = set(map(len, values))
    if groups < 2 or len(counts) > 1 or min(counts) < 2:
        return groups, None
    return groups, np.reshape(values, (len(rows), len(rows[0]), -1)).mean(axis=1)
