"""What a page shows. Every table is one `Table`, which knows neither records nor HTML."""

from dataclasses import dataclass, field
from typing import Literal

Tone = Literal["", "faint", "failed"]


@dataclass(frozen=True)
class Cell:
    text: str = ""
    spread: str = ""  # "±0.7"
    mark: str = ""  # refers to a note
    best: bool = False
    tone: Tone = ""
    shade: float = 0.0  # from 0 to 1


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


@dataclass(frozen=True)
class TableSet:
    """Small tables of one kind, which a reader can fold away."""

    title: str
    caption: str
    tables: list[Table]
    unfolded: bool


@dataclass(frozen=True)
class Plot:
    caption: str
    svg: str


Exhibit = Table | TableSet | Plot | Note
