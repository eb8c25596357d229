"""How metrics are shown, and their mean and spread over seeds."""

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
    "kid": "KID",
    "fid": "FID",
    "survival": "All",
    "survival_small": "Small",
    "survival_medium": "Medium",
    "survival_large": "Large",
    "invented": "Invented",
}
DECIMALS = {"lpips": 3, "kid": 5, "invented": 2}
SOURCE_PREFIX = "source_"  # of a metric on held-out source images


def metric_title(metric: str) -> str:
    if metric.startswith(SOURCE_PREFIX):
        return f"source {metric_title(metric.removeprefix(SOURCE_PREFIX))}"
    return METRIC_TITLES.get(metric, metric)


def decimals_of(metric: str) -> int:
    return DECIMALS.get(metric, 1)


@dataclass(frozen=True)
class Score:
    mean: float
    spread: float | None  # the sample standard deviation, which one seed does not have
    seeds: int

    @classmethod
    def of(cls, values: list[float]) -> "Score":
        spread = statistics.stdev(values) if len(values) > 1 else None
        return cls(statistics.fmean(values), spread, len(values))
