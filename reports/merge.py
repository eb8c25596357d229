"""The comparisons of several output folders: like results join, and unlike ones stay apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reports.comparison import Comparison, compare
from reports.ordering import comparison_key, grouped, place_of
from reports.records import AnyRecord, CellRecord, Picture


@dataclass
class _Pool:
    """Records of one suite, profile and dataset that may share a table."""

    folders: list[Path] = field(default_factory=list)
    records: dict[tuple[str | int, ...], AnyRecord] = field(default_factory=dict)
    basis: dict[str, str] = field(default_factory=dict)

    def differences(self, records: Sequence[AnyRecord]) -> list[str]:
        """The names of what `records` rest on, and this pool does not."""
        basis = {name: value for record in records for name, value in record.basis.items()}
        names = [name for name, value in basis.items() if self.basis.get(name, value) != value]
        if not names and any(self.records.get(place_of(r), r).key != r.key for r in records):
            return ["the work behind a result"]
        return sorted(name.rpartition(": ")[2] for name in names)

    def add(self, folder: Path, records: Sequence[AnyRecord]) -> None:
        self.folders.append(folder)
        for record in records:
            self.basis |= record.basis
            # The same work in two folders is one result, not two seeds.
            known = self.records.get(place_of(record))
            if known is None or (known.status != "ok" and record.status == "ok"):
                self.records[place_of(record)] = _with_whole_paths(folder, record)


def merge(folders: Mapping[Path, Sequence[AnyRecord]]) -> list[Comparison]:
    """A folder's comparison joins another whole or not at all, so it keeps its controls."""
    pools: dict[tuple[str, ...], list[_Pool]] = {}
    for folder, records in folders.items():
        for key, same in grouped(records, comparison_key).items():
            known = pools.setdefault(key, [])
            pool = next((pool for pool in known if not pool.differences(same)), None)
            if pool is None:
                known.append(pool := _Pool())
            pool.add(folder, same)
    return [
        comparison
        for key in sorted(pools)
        for pool in pools[key]
        for comparison in compare(
            list(pool.records.values()), pool.folders, _provenance(pool, pools[key][0])
        )
    ]


def _provenance(pool: _Pool, first: _Pool) -> str:
    text = f"From {_names(pool)}."
    if differences := first.differences(list(pool.records.values())):
        text += f" Kept apart from {_names(first)}, which differs in: {', '.join(differences)}."
    return text


def _names(pool: _Pool) -> str:
    """Not the whole paths: a page gets passed around."""
    return " and ".join(folder.name for folder in pool.folders)


def _with_whole_paths(folder: Path, record: AnyRecord) -> AnyRecord:
    def whole(files: list[str]) -> list[str]:
        return [file and str(folder / file) for file in files]

    def moved(picture: Picture) -> Picture:
        file, before = whole([picture.file, picture.before])
        return picture.model_copy(update={"file": file, "before": before})

    if isinstance(record, CellRecord):
        return record.model_copy(update={"pictures": list(map(moved, record.pictures))})
    changes = {
        "inputs": whole(record.inputs),
        "references": whole(record.references),
        "samples": list(map(whole, record.samples)),
        "input_labels": list(map(moved, record.input_labels)),
    }
    return record.model_copy(update=changes)
