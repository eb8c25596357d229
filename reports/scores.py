"""Metrics, their statistics over seeds, and the rule for when a gap is more than noise."""

import math
import statistics
from dataclasses import dataclass

METRIC_TITLES = {
    "ap50": "AP50",
    "map": "mAP",
    "class_acc": "Per-class acc.",
    "miou": "mIoU",
    "fwiou": "fwIoU",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced acc.",
    "minor_accuracy": "Minor-class acc.",
    "lpips": "LPIPS",
}
# In points of a percentage. One seed gives no measure of noise, so its gap must be wide.
LEAST_GAP_FOR_ONE_SEED = 5.0
LEAST_GAP = 1.0
STANDARD_ERRORS = 2.0

NOISE_RULE = (
    f"A gap counts as noise unless it is over {LEAST_GAP_FOR_ONE_SEED:g} points with one seed, or, "
    f"with several, over {LEAST_GAP:g} point and over {STANDARD_ERRORS:g} standard errors of the "
    "difference."
)


def metric_title(metric: str) -> str:
    return METRIC_TITLES.get(metric, metric)


def decimals_of(metric: str) -> int:
    return 3 if metric == "lpips" else 1


@dataclass(frozen=True)
class Score:
    mean: float
    spread: float | None  # the sample standard deviation, which one seed does not have
    seeds: int

    @classmethod
    def of(cls, values: list[float]) -> "Score":
        spread = statistics.stdev(values) if len(values) > 1 else None
        return cls(statistics.fmean(values), spread, len(values))


def clear_gap(floor: Score, ceiling: Score) -> float | None:
    """How far `ceiling` is above `floor`, or None if that is within noise."""
    noise = LEAST_GAP_FOR_ONE_SEED
    if floor.spread is not None and ceiling.spread is not None:
        error = math.sqrt(floor.spread**2 / floor.seeds + ceiling.spread**2 / ceiling.seeds)
        noise = max(LEAST_GAP, STANDARD_ERRORS * error)
    gap = ceiling.mean - floor.mean
    return gap if gap > noise else None
