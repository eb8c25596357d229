"""The records of an output folder, one JSON file each."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from reports.files import write_atomically
from reports.ordering import place_of, stage_of
from reports.records import FORMAT_VERSION, AnyRecord, CellRecord, TranslatorRecord

_ADAPTER: TypeAdapter[AnyRecord] = TypeAdapter(Annotated[AnyRecord, Field(discriminator="kind")])


class RecordError(Exception):
    """A record cannot be read."""


def _file_name(record: AnyRecord) -> str:
    """The same for every record of one place in a table."""
    words = f"{record.data.name} {record.row.method} {stage_of(record)}"
    readable = re.sub(r"[^a-z0-9]+", "-", words.lower())
    return f"{readable[:80]}-{record.seed}-{_short_hash(repr(place_of(record)))}.json"


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def _read(file: Path) -> AnyRecord:
    try:
        record = _ADAPTER.validate_json(file.read_bytes())
    except ValidationError as error:
        cause = error.errors()[0]["msg"]
        raise RecordError(f"{file} is damaged ({cause}): delete it and run again") from error
    if record.format_version > FORMAT_VERSION:
        raise RecordError(f"{file} was written by a newer i2i-bench: upgrade to read it")
    return record


class RecordFolder:
    def __init__(self, out: Path) -> None:
        self._folder = out / "records"
        self._records = {file: _read(file) for file in sorted(self._folder.glob("[!.]*.json"))}

    @property
    def records(self) -> list[AnyRecord]:
        return list(self._records.values())

    @property
    def cells(self) -> list[CellRecord]:
        return [record for record in self.records if isinstance(record, CellRecord)]

    @property
    def translators(self) -> list[TranslatorRecord]:
        return [record for record in self.records if isinstance(record, TranslatorRecord)]

    def add(self, record: AnyRecord) -> None:
        file = self._folder / _file_name(record)
        if self._records.get(file) != record:
            write_atomically(file, record.model_dump_json() + "\n")
            self._records[file] = record

    def outdated(self, basis: Mapping[str, str]) -> list[Path]:
        """The files of the records that disagree with `basis`."""
        return [
            file
            for file, record in self._records.items()
            if any(basis.get(name, value) != value for name, value in record.basis.items())
        ]

    def retire(self, file: Path) -> None:
        shelf = self._folder / "outdated"
        shelf.mkdir(exist_ok=True)
        basis = self._records.pop(file).basis
        file.replace(shelf / f"{file.stem}-{_short_hash(repr(basis))}.json")
