"""Mean opinion scores, from the stored ratings of the translations that the rows have now."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

from reports.records import CellRecord
from reports.study.ratings import latest_answers, stored_ratings

OPINION_NOTE = (
    "MOS is the mean of blind ratings from 1 to 5 of realism, object preservation and diversity "
    "together, \N{PLUS-MINUS SIGN} the standard deviation of the raters' own means."
)

RowKey = tuple[str, str, str, str, str]  # suite, profile, dataset, method, variant


@dataclass(frozen=True)
class Opinion:
    mean: float  # of all ratings, so a rater who stopped early weighs less
    spread: float | None  # the sample standard deviation of the raters' means; one rater has none
    raters: int
    ratings: int


def row_key(cell: CellRecord) -> RowKey:
    return cell.suite, cell.profile, cell.data.name, cell.row.method, cell.variant


def sheet_names(cells: Iterable[CellRecord]) -> set[str]:
    return {Path(sheet).stem for cell in cells for sheet in cell.sheets}


def cells_by_row(cells: Iterable[CellRecord]) -> dict[RowKey, list[CellRecord]]:
    """The cells that have something to rate, in the order of their seeds."""
    rows = defaultdict(list)
    for cell in sorted(cells, key=lambda cell: cell.seed):
        if cell.sheets:
            rows[row_key(cell)].append(cell)
    return dict(rows)


def opinion_scores(folders: Iterable[Path], cells: Iterable[CellRecord]) -> dict[RowKey, Opinion]:
    """A row that nobody has rated is absent."""
    rows = cells_by_row(cells)
    ratings = [one for out in folders for one in stored_ratings(out)] if rows else []
    raters = latest_answers(ratings).values()
    opinions = {}
    for key, seeds in rows.items():
        sheets = sheet_names(seeds)
        given = ([answers[sheet] for sheet in sheets & answers.keys()] for answers in raters)
        if by_rater := [scores for scores in given if scores]:
            every = [score for scores in by_rater for score in scores]
            spread = stdev(map(fmean, by_rater)) if len(by_rater) > 1 else None
            opinions[key] = Opinion(fmean(every), spread, len(by_rater), len(every))
    return opinions
