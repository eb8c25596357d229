"""`bench report`. Like all that it imports, it needs no torch."""

import gc
from argparse import Namespace
from pathlib import Path

from bench.commands import plain_console
from bench.errors import UsageError
from bench.storage.lock import exclusive_use
from bench.storage.output_folder import MERGE_MARKER, require_free_or_marked
from reports.files import write_atomically
from reports.merge import merge
from reports.page import write_page, write_report
from reports.record_folder import RecordFolder
from reports.results_csv import write_merged_csv, write_results_csv


def report(options: Namespace) -> int:
    folders: list[Path] = list(dict.fromkeys(options.folders))
    for folder in folders:
        if not any((folder / "records").glob("[!.]*.json")):
            raise UsageError(f"{folder} holds no records: give the output folder of a `bench run`")
    if len(folders) > 1 and not options.out:
        raise UsageError("several folders are merged into a new one: give it with --out")
    out = options.out or folders[0]
    gc.disable()  # records hold no cycles, and searching them would take a fifth of the time
    try:
        if folders == [out]:
            with exclusive_use(out):
                rebuild(out)
        else:
            _merge_into(out, folders)
    finally:
        gc.enable()
    console = plain_console()
    console.print(f"Report: {out / 'report' / 'index.html'}")
    console.print(f"Values: {out / 'results.csv'}")
    return 0


def rebuild(out: Path) -> None:
    records = RecordFolder(out)
    write_results_csv(out, records.cells)
    write_report(out, records.cells, records.translators)


def _merge_into(out: Path, folders: list[Path]) -> None:
    if (out / "records").exists():
        raise UsageError(f"{out} is the output folder of a run: give another --out")
    require_free_or_marked(out, MERGE_MARKER)
    comparisons = merge({folder: RecordFolder(folder).records for folder in folders})
    write_atomically(out / MERGE_MARKER, "".join(f"{folder}\n" for folder in folders))
    write_merged_csv(out, {n: comparison.cells for n, comparison in enumerate(comparisons, 1)})
    write_page(out, comparisons)
