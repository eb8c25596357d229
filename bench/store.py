"""The stage store: a folder for each key, which appears whole or not at all."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from bench.stage import Stage, reachable
from reports.records import Origin

MANIFEST = "stage.json"


class Manifest(BaseModel):
    format_version: int = 1
    result: dict[str, Any]
    seconds: float
    origin: Origin
    sizes: dict[str, int]  # of its files, to notice one that is lost or cut short


def file_sizes(folder: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in folder.iterdir() if file.name != MANIFEST}


def publish(unfinished: Path, folder: Path, manifest: Manifest) -> None:
    (unfinished / MANIFEST).write_bytes(manifest.model_dump_json().encode())
    shutil.rmtree(folder, ignore_errors=True)  # only a damaged output can be in the way
    unfinished.rename(folder)


class Store:
    def __init__(self, out: Path) -> None:
        self.root = out / "store"

    def folder(self, stage: Stage) -> Path:
        return self.root / stage.kind / stage.key

    def manifest(self, stage: Stage) -> Manifest | None:
        """None unless the stage's output is stored and intact."""
        folder = self.folder(stage)
        try:
            manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None
        return manifest if manifest.sizes.items() <= file_sizes(folder).items() else None

    def remove(self, stage: Stage) -> None:
        shutil.rmtree(self.folder(stage), ignore_errors=True)

    def missing(self, goals: Iterable[Stage]) -> list[Stage]:
        """The stages that must run for the goals to be stored, in the order of their ranks."""
        return reachable(goals, lambda stage: self.manifest(stage) is None)
