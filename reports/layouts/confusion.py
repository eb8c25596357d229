"""A classifier's confusion matrices, one for each row."""

from collections.abc import Sequence

from reports.comparison import Board, Comparison
from reports.layouts.parts import label_of, title_of
from reports.records import Confusion
from reports.table import Block, Cell, Heading, Line, Table, TableSet

MINOR_MARK = "*"


def confusion_matrices(comparison: Comparison, boards: Sequence[Board]) -> list[TableSet]:
    minor = comparison.data.minor_classes
    caption = (
        "Each line is a true class, and shows the percentage of its scored images that were taken "
        "for each class, over all seeds. Zeros are left out."
    ) + (f" {MINOR_MARK} marks a minor class." if minor else "")
    sets = []
    for board in boards:
        tables = [
            _matrix(label_of(entry.row), seeds, minor)
            for entry in board.entries
            if (seeds := [cell.confusion for cell in entry.cells if cell.confusion])
        ]
        if tables:
            # They are many, so only the last column's are open, and only where classes are rare.
            unfolded = bool(minor) and board is boards[-1]
            sets.append(
                TableSet(f"Confusion matrices: {title_of(board)}", caption, tables, unfolded)
            )
    return sets


def _matrix(title: str, seeds: list[Confusion], minor: list[str]) -> Table:
    classes = seeds[0].classes
    lines = []
    for index, name in enumerate(classes):
        counts = [sum(same) for same in zip(*(seed.counts[index] for seed in seeds), strict=True)]
        total = sum(counts) or 1
        cells = [_share(count / total) for count in counts]
        lines.append(Line([name + MINOR_MARK * (name in minor)], cells))
    return Table(title, [""], list(map(Heading, classes)), [Block(lines)], shape="matrix")


def _share(share: float) -> Cell:
    percent = round(100 * share)
    return Cell(str(percent), shade=percent / 100) if percent else Cell()
