"""The typed contents of a suite file."""

# pydantic copies defaults.
# ruff: noqa: RUF012

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from bench.config.settings import Section
from bench.config.settings_files import find_file, merge, read_yaml, validate
from bench.config.suite_paths import anchored, replacing_sets
from bench.errors import UsageError, unknown
from reports.records import Anchor, Layout
from reports.rows import REAL_TARGET, SOURCE_ONLY


class MethodEntry(Section):
    """One row of the tables. A bare name stands for an entry with nothing else in it."""

    method: str
    variant: str = ""
    title: str = ""  # in place of the method's
    anchor: Anchor | None = None  # an explicit null keeps a control from becoming one
    columns: list[str] | None = None  # those that it is in. None: all; empty: off the axis
    settings: dict[str, Any] = {}  # the method's own
    set: dict[str, Any] = {}  # any of `RowSettings`

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, entry: object) -> object:
        return {"method": entry} if isinstance(entry, str) else entry

    @property
    def name(self) -> str:
        return f"{self.method} ({self.variant})" if self.variant else self.method


class Variant(Section):
    variant: str = Field(min_length=1)
    set: dict[str, Any] = {}  # any of `RowSettings`


class AxisColumn(Section):
    name: str = Field(min_length=1)
    note: str = ""
    set: dict[str, Any] = {}  # any of `RowSettings`


class Axis(Section):
    """What the columns of a suite's tables vary."""

    title: str = ""
    columns: list[AxisColumn] = []
    only: list[str] | None = None  # the methods that are on it. None: all but `without`
    without: list[str] = []


class Suite(Section):
    description: str = ""
    layout: Layout = "leaderboard"
    published: list[str] = []
    datasets: list[str] = Field(min_length=1)
    protocols: list[str] = Field(min_length=1)
    methods: list[MethodEntry] = Field(min_length=1)
    variants: list[Variant] = []  # a method that is only named has a row for each
    on_request: list[str] = []  # rows, as "method (variant)", that wait for `--methods`
    axis: Axis = Axis()
    settings: dict[str, Any] = {}
    profiles: dict[str, dict[str, Any]] = {}  # for a profile's name, changes to any of the above

    @model_validator(mode="after")
    def _names_are_distinct_and_known(self) -> Self:
        rows = [entry.name for entry in self.methods]
        for name in (*rows, *self.on_request):
            if name not in rows:
                raise ValueError(unknown("row", name, rows))
            if rows.count(name) > 1:
                raise ValueError(f"'{name}' is listed twice: give each its own `variant`")
        columns = [column.name for column in self.axis.columns]
        for name in (*columns, *(name for entry in self.methods for name in entry.columns or ())):
            if name not in columns:
                raise ValueError(unknown("column", name, columns))
            if columns.count(name) > 1:
                raise ValueError(f"two columns are named '{name}'")
        return self

    def refuse_overridden(self, typed: dict[str, Any]) -> None:
        """Where the axis is for some methods `only`, a setting still reaches the others."""
        if self.axis.columns and not self.axis.only:
            by_column = (set(_dotted_keys(column.set)) for column in self.axis.columns)
            if keys := set(_dotted_keys(typed)).intersection(*by_column):
                raise UsageError(
                    f"--set {min(keys)} would have no effect, as every column of this suite sets "
                    "it: write a suite that extends this one, with columns of your own"
                )

    def variants_of(self, entry: MethodEntry) -> list[MethodEntry]:
        if entry.model_fields_set != {"method"} or entry.method in (SOURCE_ONLY, REAL_TARGET):
            return [entry]
        return [entry.model_copy(update=dict(each)) for each in self.variants] or [entry]

    def columns_of(self, entry: MethodEntry) -> list[AxisColumn]:
        """Empty where the row is off the axis."""
        if entry.columns is not None:
            return [column for column in self.axis.columns if column.name in entry.columns]
        axis = self.axis
        on_axis = entry.method in (axis.only or [entry.method]) and entry.method not in axis.without
        return axis.columns if on_axis else []


def _dotted_keys(values: dict[str, Any]) -> Iterator[str]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in _dotted_keys(value))
        else:
            yield key


def read_suite(file: Path, profile: str) -> Suite:
    """The suite as it is under that profile."""
    return validate(Suite, _content(file, profile, ()), f"{file}, under profiles.{profile}")


def _content(file: Path, profile: str, extending: tuple[Path, ...]) -> dict[str, Any]:
    """A file's own lines win over all that it extends, whatever the profile."""
    if (whole := file.resolve()) in extending:
        raise UsageError(f"{file} extends itself")
    own, base = read_yaml(file), {}
    if name := str(own.pop("extends", "")):
        name = str(file.parent / name if Path(name).suffix else name)
        base = _content(find_file("suite", name), profile, (*extending, whole))
    changes = validate(Suite, merge(base, own), str(file)).profiles.get(profile, {})
    content: dict[str, Any] = merge(own, changes) | {"profiles": {}}
    settings = anchored(content.pop("settings", {}), whole.parent)
    if isinstance(settings, dict):
        settings = replacing_sets(settings)
    return merge(base, content, {"settings": settings})
