"""Every table is one `Table`, from which the page, the terminal and the copies are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from reports.records import CellRecord

Tone = Literal["", "faint", "failed"]


@dataclass(frozen=True)
class Cell:
    text: str = ""
    deviation: str = ""  # "0.7"
    interval: tuple[str, str] | None = None  # ("3.9", "6.3")
    mark: str = ""  # refers to a note
    best: bool = False
    tone: Tone = ""
    shade: float = 0.0  # from 0 to 1
    value: float | None = None  # to sort by, where the text does not start with it
    behind: Sequence[CellRecord] = ()  # the seeds that gave the number

    @property
    def spread(self) -> str:
        """What stands beside the number: "±0.7" or "(3.9 to 6.3)"."""
        if self.interval:
            return "({} to {})".format(*self.interval)
        return self.deviation and f"±{self.deviation}"


@dataclass(frozen=True)
class Heading:
    title: str
    span: str = ""  # stands over neighbouring columns that share it
    prose: bool = False  # the column holds words, not numbers


@dataclass(frozen=True)
class Line:
    stubs: list[str]  # name the line; always given in full, though a view may leave out repeats
    cells: list[Cell]


@dataclass(frozen=True)
class Block:
    """Lines between two rules."""

    lines: list[Line]
    title: str = ""


@dataclass(frozen=True)
class Note:
    text: str
    lead: str = ""  # the emphasised start
    tone: Tone = ""


@dataclass(frozen=True)
class Table:
    caption: str
    stub_titles: list[str]
    headings: list[Heading]
    blocks: list[Block]
    notes: list[Note] = field(default_factory=list)
    shape: Literal["tall", "wide", "matrix"] = "tall"
    published_in: str = ""  # set for figures that are not ours

    @property
    def lines(self) -> list[Line]:
        return [line for block in self.blocks for line in block.lines]

    @property
    def spans(self) -> list[tuple[str, int]]:
        """Each span and its width in columns, or nothing if there is none."""
        spans = [heading.span for heading in self.headings]
        return [(span, len(list(same))) for span, same in groupby(spans)] if any(spans) else []


@dataclass(frozen=True)
class TableSet:
    """Small tables of one kind, which a reader can fold away."""

    title: str
    caption: str
    tables: list[Table]
    unfolded: bool
