"""A table as CSV: numbers in columns of their own, and what stands beside them in the next."""

import csv
import io
import re

from reports.copies.plain import full_title
from reports.results_csv import inert
from reports.table import Cell, Table

NUMBER = re.compile(r"[+\-\N{MINUS SIGN}]?[0-9][0-9,]*(\.[0-9]+)?%?")


def as_csv(table: Table) -> str:
    lines = table.lines
    columns = [
        [title, *(line.stubs[index] for line in lines)]
        for index, title in enumerate(table.stub_titles)
    ]
    if any(block.title for block in table.blocks):
        columns.append(["Group", *(block.title for block in table.blocks for _ in block.lines)])
    if table.published_in:
        columns.append(["Published in", *[table.published_in] * len(lines)])
    columns = [list(map(inert, column)) for column in columns]
    for index, heading in enumerate(table.headings):
        columns += _columns(full_title(heading), [line.cells[index] for line in lines])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*columns, strict=True))
    return text.getvalue()


def _columns(title: str, cells: list[Cell]) -> list[list[str]]:
    intervals = [cell.interval or ("", "") for cell in cells]
    parts = {
        title: [cell.text for cell in cells],
        f"{title} (spread)": [cell.deviation for cell in cells],
        f"{title} (low)": [low for low, _ in intervals],
        f"{title} (high)": [high for _, high in intervals],
        f"{title} (mark)": [cell.mark for cell in cells],
    }
    return [
        [inert(name), *map(_field, texts)]
        for name, texts in parts.items()
        if name == title or any(texts)
    ]


def _field(text: str) -> str:
    if NUMBER.fullmatch(text):
        return text.replace("\N{MINUS SIGN}", "-").replace(",", "").removeprefix("+")
    return inert(text)
