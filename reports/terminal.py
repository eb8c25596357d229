"""The closing tables in the terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from reports.records import CellRecord
from reports.rows import group_of
from reports.tables import (
    Board,
    Comparison,
    Entry,
    Problem,
    compare,
    footnotes,
    label_of,
    metric_title,
)

BEST_MARK = "*"
LABELS_MARK = " (L)"
BEST_NOTE = (
    f"{BEST_MARK} Best, separately among rows that read target labels{LABELS_MARK} and the others."
)


def print_tables(console: Console, cells: Sequence[CellRecord]) -> None:
    for comparison in compare(cells):
        data, boards = comparison.data, comparison.applicable_boards
        heading = (
            f"{data.title}, {data.source} to {data.target} ({comparison.suite}, "
            f"{comparison.profile}): % on {data.scored_images:,} {data.split} images"
        )
        console.print()
        console.print(_plain(heading, "bold"))
        if comparison.notice:
            console.print(_plain(comparison.notice, "yellow"))
        if boards:
            console.print(_table(comparison))
            for note in [BEST_NOTE, *footnotes(boards)]:
                console.print(_plain(note, "dim"))
        for line in comparison.inapplicable_lines:
            console.print(_plain(line))
        for problem, titles in _problems(boards).items():
            line = f"{', '.join(titles)} {problem.status} for {problem.where}: {problem.reason}"
            console.print(_plain(line, "red" if problem.status == "failed" else ""))


def _problems(boards: list[Board]) -> dict[Problem, list[str]]:
    """A translator that fails takes every protocol with it, which one line can say."""
    titles: dict[Problem, list[str]] = {}
    for board in boards:
        for problem in board.problems:
            titles.setdefault(problem, []).append(board.task.title)
    return titles


def _table(comparison: Comparison) -> Table:
    boards = comparison.applicable_boards
    table = Table(box=box.HORIZONTALS, padding=(0, 0, 0, 1), pad_edge=False)
    table.add_column("Training images", overflow="fold")
    for board in boards:
        heading = Text("\n").join(
            map(_plain, (board.task.title, metric_title(board.ranking_metric)))
        )
        table.add_column(heading, justify="right", no_wrap=True)
    previous_group = None
    for index, row in enumerate(comparison.rows):
        group = group_of(row)
        if group != previous_group:
            table.add_section()
        previous_group = group
        name = _plain(label_of(row) + (LABELS_MARK if row.target_labels else ""))
        table.add_row(name, *(_score(board, board.entries[index]) for board in boards))
    return table


def _score(board: Board, entry: Entry) -> Text:
    score = entry.scores.get(board.ranking_metric)
    if score is None:
        return Text(entry.placeholder, "red" if entry.placeholder == "failed" else "dim")
    best = board.ranking_metric in entry.best_in
    # Marks go first, so that the digits of a right-aligned column stay in line.
    text = f"{BEST_MARK if best else ''}{entry.mark}{score.mean_text} {score.spread_text}"
    return Text(text.rstrip(), "bold" if best else "")


def _plain(text: str, style: str = "") -> Text:
    """Text as it was written: no markup, and no control characters for the terminal to obey."""
    return Text("".join(c if c.isprintable() else " " for c in text), style)
