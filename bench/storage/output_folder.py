"""Keeps a command from writing over files that it did not make."""

from pathlib import Path

from bench.errors import UsageError

RUN_MARKER = ".i2i-bench"
MERGE_MARKER = "merged-from.txt"
WRITTEN = ("results.csv", "report/index.html", "mlflow.db", "records", "store")


def require_free_or_marked(out: Path, marker: str) -> None:
    if out.exists() and not out.is_dir():
        raise UsageError(f"--out {out} is a file, not a folder")
    taken = [name for name in WRITTEN if (out / name).exists()]
    if taken and not (out / marker).exists():
        raise UsageError(f"{out} holds a {taken[0]} that bench did not write: give another --out")


def mark_as_run(out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    (out / RUN_MARKER).touch()
    (out / "records").mkdir(exist_ok=True)
