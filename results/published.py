"""The published records, and the scores among them that the docs show."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from reports.comparison import Board, Comparison, compare
from reports.record_folder import RecordFolder

RESULTS = Path(__file__).parent


@dataclass(frozen=True)
class Measure:
    """One column of a table in the docs."""

    title: str
    dataset: str
    suite: str
    protocol: str
    metric: str
    column: str = ""  # on the suite's axis

    def boards(self, comparisons: Sequence[Comparison]) -> list[Board]:
        return [
            board
            for comparison in comparisons
            if (comparison.data.name, comparison.suite) == (self.dataset, self.suite)
            for board in comparison.boards
            if board.task.protocol == self.protocol
            and self.column in ("", board.column and board.column.name)
        ]


def detectors(dataset: str, suite: str = "day2night", prefix: str = "") -> list[Measure]:
    return [
        Measure(f"{prefix}YOLO", dataset, suite, "yolo", "ap50"),
        Measure(f"{prefix}Faster R-CNN", dataset, suite, "faster-rcnn", "ap50"),
    ]


DIGITS = [
    Measure(f"Cut by {cut}", "usps", "digits", "classifier", "minor_accuracy", cut)
    for cut in ("50%", "90%", "99%", "99.9%")
]
HEADS = Measure("Pointing'04", "pointing04", "heads", "classifier", "minor_accuracy", "90%")


def folders() -> list[Path]:
    return sorted(records.parent for records in RESULTS.glob("*/records"))


@cache
def comparisons() -> list[Comparison]:
    return compare([record for folder in folders() for record in RecordFolder(folder).records])
