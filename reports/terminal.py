"""The closing tables in the terminal."""

from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from reports.comparison import compare
from reports.layouts.summary import summary_tables
from reports.layouts.wording import absent_protocols
from reports.records import CellRecord
from reports.table import Cell, Note, Table

BEST_MARK = "*"
BEST_NOTE = Note(f"{BEST_MARK} Best or tied with it, separately with and without target labels.")
STYLES = {"": "", "faint": "dim", "failed": "red"}


def print_tables(console: Console, out: Path, cells: Sequence[CellRecord]) -> None:
    for comparison in compare(cells, [out]):
        data = comparison.data
        heading = f"{data.heading} ({comparison.suite}, {comparison.profile}), {data.split} split"
        console.print()
        console.print(_plain(heading, "bold"))
        if comparison.notice:
            console.print(_plain(comparison.notice, "yellow"))
        notes = []
        for table in summary_tables(comparison):
            console.print(_plain(table.caption))
            console.print(_drawn(table))
            cells_shown = (cell for line in table.lines for cell in line.cells)
            notes += [BEST_NOTE] * any(cell.best for cell in cells_shown) + table.notes
        for note in dict.fromkeys(notes + absent_protocols(comparison)):
            console.print(_plain(f"{note.lead} {note.text}".strip(), STYLES[note.tone or "faint"]))


def _drawn(table: Table) -> RichTable:
    drawn = RichTable(box=box.HORIZONTALS, padding=(0, 0, 0, 1), pad_edge=False)
    for title in table.stub_titles:
        drawn.add_column(_plain(title), overflow="fold")
    for heading in table.headings:
        lines = map(_plain, filter(None, (heading.span, heading.title)))
        drawn.add_column(Text("\n").join(lines), justify="right", overflow="fold")
    for block in table.blocks:
        if block.title:
            drawn.add_row(_plain(block.title, "italic dim"))
        indent = " " if block.title else ""
        for line in block.lines:
            drawn.add_row(*(_plain(indent + stub) for stub in line.stubs), *map(_cell, line.cells))
        drawn.add_section()
    return drawn


def _cell(cell: Cell) -> Text:
    # Marks go first, so that the digits of a right-aligned column stay in line.
    text = f"{BEST_MARK * cell.best}{cell.mark}{cell.text} {cell.spread}"
    return _plain(text.rstrip(), "bold" if cell.best else STYLES[cell.tone])


def _plain(text: str, style: str = "") -> Text:
    """Text as it was written: no markup, and no control characters for the terminal to obey."""
    return Text("".join(c if c.isprintable() else " " for c in text), style)
