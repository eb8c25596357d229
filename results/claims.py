"""The papers' claims, each as differences between rows that it says are positive."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from reports.comparison import Comparison
from reports.layouts.parts import difference_cell
from reports.ordering import RowKey, grouped
from reports.rows import name_of
from reports.statistics import Interval, Judgement, judge
from reports.table import Block, Cell, Heading, Line, Table
from results.published import DIGITS, HEADS, Measure, detectors

SEEDS_TO_DECIDE = 3

Pair = tuple[RowKey, RowKey]


@dataclass(frozen=True)
class Claim:
    families: list[list[Pair]]  # the rows of one family are judged together
    deciding: list[Measure]
    beside: list[Measure] = field(default_factory=list)  # rendered data, or a single seed


def over(method: str, *rivals: str, variant: str = "") -> list[Pair]:
    return [((method, variant), (rival, variant)) for rival in rivals]


STREETS = detectors("streets", prefix="Streets, ")
CLAIMS = {
    "structure": Claim(
        [over("auggan", "cyclegan") + over("multimodal-auggan", "augcgan", "munit")],
        detectors("bdd100k"),
        STREETS,
    ),
    "multimodal": Claim(
        [over("multimodal-auggan", "auggan") + over("munit", "unit") + over("augcgan", "cyclegan")],
        detectors("bdd100k"),
        STREETS,
    ),
    # Strategies share a translator, so they differ by less luck than two methods do.
    "strategy": Claim(
        [
            [((method, "uni then multi"), (method, way)) for way in ("uni", "multi", "uni + multi")]
            for method in ("augcgan", "munit", "multimodal-auggan")
        ],
        detectors("bdd100k", "strategies"),
    ),
    "labels": Claim(
        [
            over("label-cyclegan", "cyclegan", "simgan"),
            over("label-cyclegan", "cyclegan", "simgan", variant="balanced"),
        ],
        DIGITS,
        [HEADS],
    ),
}


def _judged(
    pairs: Sequence[Pair], measure: Measure, comparisons: Sequence[Comparison]
) -> Judgement[RowKey]:
    boards = measure.boards(comparisons)
    cells = (cell for board in boards for entry in board.entries for cell in entry.cells)
    # Unless the measure is one column, columns are rivals like rows.
    rows = grouped(cells, lambda c: (c.row.method, c.row.variant if measure.column else c.variant))
    family = {key for pair in pairs for key in pair}
    return judge({key: same for key, same in rows.items() if key in family}, measure.metric)


def verdict_of(intervals: Iterable[Interval]) -> str:
    estimates, lows, highs = zip(*intervals, strict=True)
    some_above, some_below = max(lows) > 0, min(highs) < 0
    if some_above and min(estimates) > 0:
        return "supported"
    return "contradicted" if some_below and not some_above else "undecided"


def verdict(claim: Claim, comparisons: Sequence[Comparison]) -> str:
    intervals: list[Interval] = []
    for measure in claim.deciding:
        for pairs in claim.families:
            judgement = _judged(pairs, measure, comparisons)
            if 0 < judgement.seeds < SEEDS_TO_DECIDE:
                return "too few seeds"
            intervals += filter(None, (judgement.difference(*pair) for pair in pairs))
    return verdict_of(intervals) if intervals else "not measured"


def evidence(claim: Claim, comparisons: Sequence[Comparison]) -> Table:
    measures = [each for each in claim.deciding + claim.beside if each.boards(comparisons)]
    lines = []
    for pairs in claim.families:
        judgements = [_judged(pairs, measure, comparisons) for measure in measures]
        rows = {key: row for judgement in judgements for key, row in judgement.rows.items()}
        for pair in (pair for pair in pairs if rows.keys() >= set(pair)):
            names = [name_of(rows[key].model_copy(update={"variant": key[1]})) for key in pair]
            cells = [
                difference_cell(each, *pair) if each.means.keys() >= set(pair) else Cell()
                for each in judgements
            ]
            lines.append(Line(names, cells))
    return Table("", ["Row", "Less"], [Heading(each.title) for each in measures], [Block(lines)])
