"""Where an export goes: nothing that is there is touched, and a failure leaves nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.errors import UsageError
from bench.export.image_files import publish_file
from bench_datasets.files import is_visible


def require_unused(out: Path) -> None:
    if os.path.lexists(out) and (not out.is_dir() or any(map(is_visible, os.listdir(out)))):  # noqa: PTH208
        raise UsageError(f"{out} exists, and nothing is overwritten: give a new or empty folder")


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """On the same disk, so that a rename publishes what is made there."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(".unfinished", ".", folder) as scratch:
            yield Path(scratch)
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # only if it has stayed empty


@contextmanager
def new_folder(out: Path) -> Iterator[Path]:
    """What the block writes into the yielded folder moves to `out` when it is whole."""
    require_unused(out)
    with scratch_in(out) as unfinished:
        yield unfinished
        for entry in sorted(unfinished.iterdir(), key=Path.is_file):
            publish_file(entry, out / entry.name)
