"""What a page shows beside its tables, as data that knows neither HTML nor the plotting library."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from reports.records import Box
from reports.table import Note, Table, TableSet

Marker = Literal["", "o", "s", "^", "D", "v"]
Point = tuple[float, float]
Scale = Literal["linear", "log", "symlog"]

LINEAR_WITHIN = 0.1  # of zero, on a symlog axis
LOG_RANGE = 100  # values that span this factor are better seen on a logarithmic axis


@dataclass(frozen=True)
class Look:
    colour: str
    marker: Marker = ""
    hollow: bool = False  # and its line is dashed


@dataclass(frozen=True)
class Series:
    label: str
    look: Look
    points: tuple[Point, ...]
    spreads: tuple[float, ...] = ()  # of y, at each point
    joined: bool = False


@dataclass(frozen=True)
class Panel:
    title: str
    x_title: str
    y_title: str
    series: tuple[Series, ...]
    x_scale: Scale = "linear"
    y_scale: Scale = "linear"
    x_ticks: tuple[int, ...] = ()  # of a logarithmic axis
    categories: tuple[str, ...] = ()  # the names of y = 0, 1, ..., from the top


@dataclass(frozen=True)
class Plot:
    caption: str
    panels: list[Panel]
    shared_legend: bool = True


@dataclass(frozen=True)
class Frame:
    """One picture. Files are relative to the output folder."""

    file: str
    before: str = ""  # what the slider uncovers
    overlay: str = ""
    boxes: Sequence[Box] = ()
    note: str = ""


@dataclass(frozen=True)
class Strip:
    label: str
    frames: list[Frame]
    failure: str = ""
    of_a_row: bool = True  # so that the filter may hide it


@dataclass(frozen=True)
class Gallery:
    caption: str
    blocks: list[list[Strip]]
    labels_shown: bool = False  # at first
    legend: Mapping[str, str] = field(default_factory=dict)  # of overlays: class -> colour

    @property
    def frames(self) -> list[Frame]:
        return [frame for block in self.blocks for strip in block for frame in strip.frames]

    @property
    def columns(self) -> int:
        return max(len(strip.frames) for block in self.blocks for strip in block)


Exhibit = Table | TableSet | Plot | Gallery | Note
