"""A suite's rows, once for each of their columns, with the settings that hold there."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from bench.config.settings import TASK_DATASET, RowSettings, Settings
from bench.config.settings_files import merge, validate
from bench.config.suite import AxisColumn, MethodEntry, Suite
from bench.errors import UsageError, require_known
from bench.outside.rows import outside_methods
from bench.own_weights import OwnWeights
from bench_datasets.registry import READERS
from methods import Declaration, Method
from methods.registry import registered
from reports.records import Anchor, Column
from reports.rows import REAL_TARGET, SOURCE_ONLY

USUAL_ANCHORS: dict[Anchor, str] = {"floor": SOURCE_ONLY, "ceiling": REAL_TARGET}


@dataclass(frozen=True, kw_only=True)
class Contender:
    """A method with the settings of one row in one column."""

    method: type[Method]
    entry: MethodEntry
    position: int
    column: Column | None
    settings: BaseModel  # the method's own
    shared: RowSettings
    declaration: Declaration

    @property
    def name(self) -> str:
        column = self.column.name if self.column else ""
        variant = "; ".join(filter(None, [self.entry.variant, column]))
        return f"{self.method.name} ({variant})" if variant else self.method.name

    @property
    def other_datasets(self) -> list[str]:
        """Those that it learns on, besides the one that is scored."""
        names = self.shared.translator_data if self.declaration.learns else ()
        return [name for name in names if name != TASK_DATASET]


def list_contenders(suite: Suite, settings: Settings, extra: list[str]) -> list[Contender]:
    """`extra` names methods that join the suite's, where it does not list them."""
    methods = registered() | outside_methods(settings.translations)
    extra = [*extra, *settings.translations]
    listed = [entry.method for entry in suite.methods]
    for name in (*listed, *extra, *(suite.axis.only or ()), *suite.axis.without):
        require_known("method", name, methods)
    added = [n for n in dict.fromkeys([SOURCE_ONLY, *extra, REAL_TARGET]) if n not in listed]
    named = [*suite.methods, *(MethodEntry(method=name) for name in added)]
    entries = _anchored([variant for entry in named for variant in suite.variants_of(entry)])
    entries.sort(key=lambda entry: {"floor": -1, None: 0, "ceiling": 1}[entry.anchor])
    common = settings.model_dump(include=set(RowSettings.model_fields))
    places: list[tuple[int, MethodEntry, AxisColumn | None]] = [
        (position, entry, column)
        for position, entry in enumerate(entries)
        for column in suite.columns_of(entry) or (None,)
    ]
    return [_contender(suite, common, methods, *place) for place in places]


def own_weights_contender(settings: Settings) -> Contender:
    own = OwnWeights.Settings()
    return Contender(
        method=OwnWeights,
        entry=MethodEntry(method=OwnWeights.name),
        position=-1,
        column=None,
        settings=own,
        shared=RowSettings(translator=settings.translator),
        declaration=OwnWeights.declare(own),
    )


def _anchored(entries: list[MethodEntry]) -> list[MethodEntry]:
    """Unless a suite names its own, they are the plainest `source-only` and `real-target`."""
    for anchor, method in USUAL_ANCHORS.items():
        if not any(entry.anchor == anchor for entry in entries):
            usual = min((e for e in entries if e.method == method), key=lambda e: bool(e.variant))
            if "anchor" not in usual.model_fields_set:
                marked = usual.model_copy(update={"anchor": anchor})
                entries = [marked if entry is usual else entry for entry in entries]
    return entries


def _contender(
    suite: Suite,
    common: dict[str, Any],
    methods: dict[str, type[Method]],
    position: int,
    entry: MethodEntry,
    column: AxisColumn | None,
) -> Contender:
    method = methods[entry.method]
    layers = [column.set if column else {}, entry.set]
    where = f"the row '{entry.method}'" + (f" in the column '{column.name}'" if column else "")
    if fixed := set(merge(*layers)) & set(Settings.model_fields) - set(RowSettings.model_fields):
        raise UsageError(f"{where}: a table has one '{min(fixed)}': put it under `settings`")
    shared = validate(RowSettings, merge(common, *layers), where)
    for name in shared.methods:
        require_known("method", name, registered())
    for name in shared.translator_data:
        require_known("dataset", name, [TASK_DATASET, *READERS])

    values = merge(shared.methods.get(entry.method, {}), entry.settings)
    own = validate(method.Settings, values, "settings", f"methods.{entry.method}.")
    rates = sorted(key for key in own.model_fields_set if key.endswith("learning_rate"))
    if rates and shared.translator.aids.learning_rate is not None:
        raise UsageError(
            f"methods.{entry.method}.{rates[0]} would have no effect, as "
            "translator.aids.learning_rate sets one rate for all: change it, or set it to null"
        )
    return Contender(
        method=method,
        entry=entry,
        position=position,
        column=Column(name=column.name, position=suite.axis.columns.index(column), note=column.note)
        if column
        else None,
        settings=own,
        shared=shared,
        declaration=method.declare(own),
    )
