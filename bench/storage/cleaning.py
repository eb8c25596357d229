"""Finds what in the store no result uses."""

import re
from collections.abc import Iterable
from pathlib import Path

from bench.stage import Stage
from bench.storage.fingerprints import digest
from bench.storage.store import Store
from reports.files import write_atomically
from reports.record_folder import RecordError, RecordFolder

CLAIMS = "claims"
# Whatever else is in the folder, bench did not put there.
OURS = re.compile(r"[\w-]+/[0-9a-f]{24}(\.unfinished|\.trash|\.lock)?|\.cluster/\w+")


def claim(store: Store, stages: Iterable[Stage]) -> Path:
    """Keeps a command's stages until its records do. It deletes the file when they all exist."""
    names = sorted(f"{stage.kind}/{stage.key}" for stage in stages)
    file = store.root / CLAIMS / digest(names)
    write_atomically(file, "\n".join(names))
    return file


def unused(out: Path, unfinished_too: bool) -> list[Path]:
    root = Store(out).root
    used: set[str] = set()
    for record in RecordFolder(out).records:
        if record.status == "ok" and not record.stages:
            raise RecordError(f"a record in {out} does not say which stages it rests on")
        used.update(record.stages)
    if not unfinished_too:
        for file in root.glob(f"{CLAIMS}/[!.]*"):
            used.update([f"{CLAIMS}/{file.name}", *file.read_text().split()])
    return [
        entry
        for entry in sorted(root.glob("*/*"))
        if OURS.fullmatch(name := entry.relative_to(root).as_posix())
        and name.removesuffix(".unfinished") not in used
    ]
