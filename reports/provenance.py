"""What stands behind a number: its seeds, settings, software, hardware, MLflow runs and command."""

import json
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from reports.mlflow_names import experiment_name, run_name
from reports.records import CellRecord, Origin
from reports.rows import name_of
from reports.scores import decimals_of, metric_title


@dataclass(frozen=True)
class Fact:
    name: str
    lines: list[str]
    is_code: bool = False


@dataclass(frozen=True)
class Provenance:
    title: str
    facts: list[Fact]


class Ledger:
    """Numbers the results that the page's cells lead to. Cells of one result share an entry."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[int, ...], int] = {}
        self._results: list[Sequence[CellRecord]] = []

    def number(self, seeds: Sequence[CellRecord]) -> int:
        identity = tuple(map(id, seeds))
        if identity not in self._numbers:
            self._numbers[identity] = len(self._results)
            self._results.append(seeds)
        return self._numbers[identity]

    def entries(self) -> list[Provenance]:
        return list(map(provenance_of, self._results))


def provenance_of(seeds: Sequence[CellRecord]) -> Provenance:
    first = seeds[0]
    names = [name_of(first.row), first.task.title, first.column.name if first.column else ""]
    runs = [f"{run_name(cell)} (tags.key = '{cell.key}')" for cell in seeds if cell.status != "n/a"]
    facts = [
        Fact("Seeds", list(map(_outcome, seeds))),
        Fact("Command", _distinct(shlex.join(cell.command) for cell in seeds), is_code=True),
        Fact("MLflow", runs and [f"Experiment: {experiment_name(first)}", *runs]),
        Fact("Hardware", _distinct(hardware_of(cell.origin) for cell in seeds)),
        Fact("Versions", _distinct(versions_of(cell.origin) for cell in seeds)),
        Fact("Data", [f"{first.data.title}, fingerprint {first.data.fingerprint}"]),
        Fact("Settings", _settings(first.settings), is_code=True),
    ]
    return Provenance(", ".join(filter(None, names)), [fact for fact in facts if fact.lines])


def versions_of(origin: Origin) -> str:
    versions = [("i2i-bench", origin.code_version), *sorted(origin.versions.items())]
    return ", ".join(f"{name} {version}" for name, version in versions)


def hardware_of(origin: Origin) -> str:
    threads = f"{origin.threads} thread{'s' * (origin.threads != 1)} a stage"
    repeats = "repeats exactly on it" if origin.repeats_exactly else "may not repeat exactly"
    return f"{origin.hardware} ({origin.device}, {origin.precision}, {threads}); a seed {repeats}"


def _outcome(cell: CellRecord) -> str:
    scores = ", ".join(
        f"{metric_title(metric)} {value:.{decimals_of(metric) + 1}f}"
        for metric, value in cell.metrics.items()
    )
    return f"Seed {cell.seed}: {scores if cell.status == 'ok' else f'{cell.status}, {cell.reason}'}"


def _settings(settings: Mapping[str, JsonValue]) -> list[str]:
    return [f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in settings.items()]


def _distinct(lines: Iterable[str]) -> list[str]:
    return list(filter(None, dict.fromkeys(lines)))
