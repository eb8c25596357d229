"""Keeps code that was edited during a run from being stored under the old code's key."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from bench.storage.fingerprints import code_files

EditTimes = Mapping[Path, int]


class CodeChangedError(Exception):
    """A file changed between the making of a key and the loading of the code."""


@cache
def edit_times(*modules: str) -> EditTimes:
    return {file: file.stat().st_mtime_ns for file in code_files(*modules)}


def require_unedited(times: EditTimes) -> None:
    for file, time in times.items():
        if not file.exists() or file.stat().st_mtime_ns != time:
            raise CodeChangedError(f"{file.name} was edited during the run: repeat the command")
