"""One translator to train or to run."""

from dataclasses import dataclass, field
from typing import Any

from bench.translator.settings import TranslatorSettings
from bench_datasets.dataset import DatasetInfo, Domain


@dataclass(frozen=True)
class TranslatorJob:
    method: str
    method_settings: dict[str, Any]
    settings: TranslatorSettings
    info: DatasetInfo
    seed: int
    target_labels: int | None  # how many target frames' labels may be read; None: all
    # How many of a domain's frames, which come first, have labels. Absent: all.
    labelled: dict[Domain, int] = field(default_factory=dict)
    foreign_labels: int = 0  # the first so many target frames lie outside `target_labels`
