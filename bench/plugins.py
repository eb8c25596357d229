"""Loads users' files of methods."""

import importlib.util
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path

from bench.errors import UsageError
from bench.fingerprints import digest
from methods.registry import registered


def load_plugins(files: Iterable[Path]) -> list[str]:
    """Run each file once, and return the names of the methods that they register."""
    registered()  # built-in names first, so that a clash is reported against the plug-in
    for file in files:
        _load(file)
    return [name for name, cls in registered().items() if not cls.__module__.startswith("methods.")]


def _load(file: Path) -> None:
    name = f"bench_plugin_{digest(str(file))}"
    if name in sys.modules:
        return
    spec = importlib.util.spec_from_file_location(name, file)
    if not file.is_file() or spec is None:
        raise UsageError(f"--plugin {file}: there is no such Python file")
    # It may import its neighbours, which must not hide installed modules.
    sys.path.append(str(file.parent))
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    try:
        # Not from cached bytecode, which misses an edit of equal length within one second.
        exec(compile(file.read_bytes(), file, "exec"), module.__dict__)
    except Exception as error:
        del sys.modules[name]
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(file)]
        place = f"{file}{lines[-1] if lines else ''}"
        raise UsageError(f"--plugin {place}: {type(error).__name__}: {error}") from error
