"""`bench clean`."""

from argparse import Namespace
from pathlib import Path

from rich.filesize import decimal

from bench.commands import plain_console
from bench.errors import UsageError
from bench.storage.cleaning import unused
from bench.storage.lock import exclusive_use
from bench.storage.output_folder import RUN_MARKER
from bench.storage.store import discard


def clean(options: Namespace) -> int:
    console, out = plain_console(), options.folder
    if not (out / RUN_MARKER).exists():
        raise UsageError(f"{out} is not the output folder of a run")
    with exclusive_use(out):
        entries = unused(out, options.unfinished)
        size = _size(entries)
        for entry in entries:
            if options.dry_run:
                console.print(f"unused  {entry}")
            elif entry.is_dir() and not entry.is_symlink():
                discard(entry)
            else:
                entry.unlink(missing_ok=True)
        console.print(f"{'Would free' if options.dry_run else 'Freed'} {decimal(size)}.")
        if held := _size(sorted(set(unused(out, unfinished_too=True)) - set(entries))):
            console.print(
                f"{decimal(held)} more belongs to commands that have not finished, or to "
                "translators trained under other settings than the tables': --unfinished frees it."
            )
    return 0


def _size(entries: list[Path]) -> int:
    files = (file for entry in entries for file in (entry, *entry.rglob("*")))
    return sum(file.stat().st_size for file in files if file.is_file())
