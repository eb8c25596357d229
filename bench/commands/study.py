"""`bench study`: writes the rating page, or takes in the files that raters send back."""

from argparse import Namespace
from collections import defaultdict
from pathlib import Path

from rich.console import Console

from bench.commands import plain_console
from bench.commands.report import rebuild
from bench.errors import UsageError
from reports.record_folder import RecordError, RecordFolder
from reports.records import CellRecord
from reports.rows import name_of
from reports.study.intake import take_in
from reports.study.opinions import cells_by_row, opinion_scores, sheet_names
from reports.study.page import choose_sheets, write_page
from reports.study.ratings import ratings_folder, stored_ratings


def study(options: Namespace) -> int:
    out, console = options.out, plain_console()
    cells = RecordFolder(out).cells
    if not sheet_names(cells):
        raise UsageError(
            f"{out} has no translations to rate: run `bench run --suite diversity` first, and give "
            "its folder as --out"
        )
    if not options.ratings:
        sheets = choose_sheets(out, cells)
        page = write_page(out, sheets)
        console.print(f"{page}: {len(sheets)} questions, {page.stat().st_size / 1e6:.1f} MB.")
        console.print("Send it to the raters, then give their files to `bench study FILE...`.")
        return 0

    refusals = []
    for file in _files(options.ratings):
        try:
            console.print(f"{file.name}: {take_in(out, file, sheet_names(cells))}")
        except (RecordError, OSError) as error:
            refusals.append(str(error))
    _print_namesakes(console, out)
    _print_scores(console, out, cells)
    rebuild(out)
    if refusals:
        raise UsageError("\n  ".join(["these files were left out:", *refusals]))
    return 0


def _files(paths: list[Path]) -> list[Path]:
    files = []
    for path in paths:
        found = sorted(filter(Path.is_file, path.rglob("[!.]*"))) if path.is_dir() else [path]
        if not found:
            raise UsageError(f"{path} holds no files")
        files += found
    return files


def _print_namesakes(console: Console, out: Path) -> None:
    raters = defaultdict(set)
    for ratings in stored_ratings(out):
        raters[ratings.name.casefold()].add(ratings.rater)
    for name, same in raters.items():
        if len(same) > 1:
            console.print(
                f"{len(same)} raters are called {name!r}: {', '.join(sorted(same))}. If they are "
                f"one person, leave only one's files in {ratings_folder(out)}.",
                style="yellow",
            )


def _print_scores(console: Console, out: Path, cells: list[CellRecord]) -> None:
    rows = cells_by_row(cells)
    for key, opinion in opinion_scores([out], cells).items():
        cell = rows[key][0]
        spread = "" if opinion.spread is None else f" \N{PLUS-MINUS SIGN}{opinion.spread:.2f}"
        console.print(
            f"{cell.data.title}, {name_of(cell.row)}: MOS {opinion.mean:.2f}{spread} "
            f"(raters: {opinion.raters}, ratings: {opinion.ratings})"
        )
