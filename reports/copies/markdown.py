"""A table in GitHub's Markdown."""

from reports.copies.plain import full_caption, full_title, one_line
from reports.table import Cell, Table

ESCAPES = str.maketrans({special: f"\\{special}" for special in "\\`*_[]<>|&~$#"})


def as_markdown(table: Table) -> str:
    paragraphs = [f"Table: {_text(full_caption(table))}", markdown_grid(table)]
    for note in table.notes:
        # In emphasis, a lead that starts with a user's "1." or "-" opens no list.
        paragraphs.append((f"*{_text(note.lead)}* " if note.lead else "") + _text(note.text))
    return "\n\n".join(paragraphs) + "\n"


def markdown_grid(table: Table) -> str:
    titles = [*table.stub_titles, *map(full_title, table.headings)]
    rules = [":--"] * len(table.stub_titles)
    rules += [":--" if heading.prose else "--:" for heading in table.headings]
    lines = [_line(list(map(_text, titles))), _line(rules)]
    for block in table.blocks:
        if block.title:
            lines.append(_line([f"*{_text(block.title)}*", *[""] * (len(titles) - 1)]))
        lines += [_line([*map(_text, line.stubs), *map(_cell, line.cells)]) for line in block.lines]
    return "\n".join(lines)


def _line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(cell: Cell) -> str:
    text = f"**{_text(cell.text)}**" if cell.best else _text(cell.text)
    return f"{text}{_text(cell.mark)} {_text(cell.spread)}".rstrip()


def _text(text: str) -> str:
    return one_line(text).translate(ESCAPES)
