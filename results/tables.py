"""Writes the tables of the README and the docs from the published records."""

import re
from collections.abc import Sequence
from dataclasses import replace

from reports.comparison import Comparison, Entry
from reports.copies.markdown import markdown_grid
from reports.layouts.parts import blocks_by_group, score_cell, share_cell
from reports.ordering import grouped, key_of
from reports.table import Cell, Heading, Table
from results import published
from results.claims import CLAIMS, evidence, verdict
from results.published import DIGITS, HEADS, RESULTS, Measure, detectors

PAGES = [RESULTS.parent / page for page in ("README.md", "docs/results.md")]
REGION = re.compile(r"(<!-- from the records: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)

LEADERBOARDS = {
    "bdd100k": detectors("bdd100k"),
    "streets": [
        *detectors("streets"),
        Measure("FCN mIoU", "streets", "day2night", "fcn", "miou"),
        Measure("Classifier", "streets", "day2night", "classifier", "balanced_accuracy"),
    ],
    "camvid": [Measure("FCN mIoU", "camvid", "day2night", "fcn", "miou")],
    "usps": DIGITS,
    "pointing04": [replace(HEADS, title="Cut by 90%")],
}


def _cells(entry: Entry, measure: Measure, with_share: bool) -> list[Cell]:
    score = score_cell(entry, measure.metric) if entry.cells else Cell()
    return [score, share_cell(entry)] if with_share else [score]


def leaderboard(measures: Sequence[Measure], comparisons: Sequence[Comparison]) -> Table:
    headings, columns = [], []
    for measure in measures:
        (board,) = measure.boards(comparisons)
        with_share = board.has_shares and measure.metric == board.ranking_metric
        headings += [Heading(measure.title)] + [Heading("Gap closed")] * with_share
        columns += [(entry.row, _cells(entry, measure, with_share)) for entry in board.entries]
    lines = [
        (same[0][0], [cell for _, cells in same for cell in cells])
        for same in grouped(columns, lambda column: key_of(column[0])).values()
    ]
    return Table("", ["Training images"], headings, blocks_by_group(lines))


def region(name: str, comparisons: Sequence[Comparison]) -> str:
    if name in LEADERBOARDS:
        return markdown_grid(leaderboard(LEADERBOARDS[name], comparisons))
    claim = CLAIMS[name]
    table = markdown_grid(evidence(claim, comparisons))
    return f"**{verdict(claim, comparisons).capitalize()}.**\n\n{table}"


def filled(page: str, comparisons: Sequence[Comparison]) -> str:
    return REGION.sub(lambda at: f"{at[1]}\n{region(at[2], comparisons)}\n\n{at[3]}", page)


if __name__ == "__main__":
    for page in PAGES:
        text = filled(page.read_text(encoding="utf-8"), published.comparisons())
        page.write_text(text, encoding="utf-8")
