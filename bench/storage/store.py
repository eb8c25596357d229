"""The stage store: a folder for each key, which appears whole or not at all."""

import hashlib
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from bench.errors import UsageError
from bench.stage import Stage, reachable
from reports.records import Origin

MANIFEST = "stage.json"
FORMAT_VERSION = 2
NEARLY_FULL_BYTES = 2**20


class DamagedError(Exception):
    """A stored stage is not what was written."""


class _Versioned(BaseModel):
    format_version: int = FORMAT_VERSION


class Manifest(_Versioned):
    result: dict[str, Any]
    seconds: float
    origin: Origin
    size: int = 0  # of its files, in bytes
    checksums: dict[str, str] = {}
    seal: str = ""  # the checksum of the other fields, which hold the scores

    def expected_seal(self) -> str:
        return hashlib.sha256(self.model_dump_json(exclude={"seal"}).encode()).hexdigest()


def _checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def publish(
    unfinished: Path, folder: Path, manifest: Manifest, scratch: Collection[str] = ()
) -> None:
    """The `scratch` files go only once the output is safe, as a restart would need them."""
    files = {
        name: file
        for file in sorted(unfinished.rglob("*"))
        if file.is_file()
        and (name := file.relative_to(unfinished).as_posix()) not in (MANIFEST, *scratch)
    }
    manifest.size = sum(file.stat().st_size for file in files.values())
    manifest.checksums = {name: _checksum(file) for name, file in files.items()}
    manifest.seal = manifest.expected_seal()
    (unfinished / MANIFEST).write_bytes(manifest.model_dump_json().encode())
    shutil.rmtree(folder, ignore_errors=True)  # only a damaged output can be in the way
    unfinished.rename(folder)
    for name in scratch:
        (folder / name).unlink(missing_ok=True)


def read_manifest(folder: Path) -> Manifest:
    """Reads every byte of a stored stage, to be sure of it."""
    try:
        text = (folder / MANIFEST).read_bytes()
        version = _Versioned.model_validate_json(text).format_version
        if version > FORMAT_VERSION:
            raise UsageError(
                f"{folder} is stored in format {version}, and this i2i-bench reads "
                f"{FORMAT_VERSION}: upgrade it, or give another --out"
            )
        if version < FORMAT_VERSION:
            raise DamagedError(f"it is stored in the old format {version}")
        manifest = Manifest.model_validate_json(text)
        if manifest.seal != manifest.expected_seal():
            raise DamagedError(f"{MANIFEST} has changed")
        for name, checksum in manifest.checksums.items():
            if _checksum(folder / name) != checksum:
                raise DamagedError(f"{name} has changed")
    except FileNotFoundError as error:
        raise DamagedError(f"{Path(error.filename).name} is missing") from None
    except ValidationError:
        raise DamagedError(f"{MANIFEST} cannot be read") from None
    return manifest


class Store:
    def __init__(self, out: Path) -> None:
        self.root = out / "store"
        self.damaged: dict[Stage, str] = {}  # what was wrong with those that were looked at
        self._intact: dict[Stage, Manifest] = {}

    def folder(self, stage: Stage) -> Path:
        return self.root / stage.kind / stage.key

    def manifest(self, stage: Stage) -> Manifest | None:
        """None unless the stage's output is stored and intact."""
        if stage not in self._intact and self.folder(stage).exists():
            try:
                self._intact[stage] = read_manifest(self.folder(stage))
            except DamagedError as error:
                self.damaged[stage] = str(error)
        return self._intact.get(stage)

    def is_full(self) -> bool:
        return self.root.exists() and shutil.disk_usage(self.root).free < NEARLY_FULL_BYTES

    def remove(self, stage: Stage) -> None:
        self._intact.pop(stage, None)
        discard(self.folder(stage))

    def missing(self, goals: Iterable[Stage]) -> list[Stage]:
        """The stages that must run for the goals to be stored, in the order of their ranks."""
        return reachable(goals, lambda stage: self.manifest(stage) is None)


def discard(folder: Path) -> None:
    """Renamed first, so that an interruption leaves nothing that looks like a damaged stage."""
    trash = folder.with_name(f"{folder.name}.trash")
    shutil.rmtree(trash, ignore_errors=True)
    if folder.exists():
        shutil.rmtree(folder.rename(trash))
