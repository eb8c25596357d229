"""Loads users' methods, from files and from installed packages."""

import importlib.util
import logging
import sys
import traceback
from collections.abc import Iterable
from importlib.metadata import entry_points
from pathlib import Path

from bench.errors import UsageError
from bench.storage.fingerprints import METHODS_GROUP, digest, method_packages
from methods.registry import registered

_log = logging.getLogger(__name__)


def load_plugins(files: Iterable[Path]) -> list[str]:
    """Import the installed methods, run each file once, and name the methods that files register.

    Only those join a run unasked: installing a package must not change every table.
    """
    registered()  # built-in names first, so that a clash is reported against the plug-in
    _load_installed()
    for file in files:
        _load(file)
    standing = {"methods", *method_packages()}
    offered = entry_points(group=METHODS_GROUP).names
    return [
        name
        for name, cls in registered().items()
        if name not in offered and cls.__module__.partition(".")[0] not in standing
    ]


def _load_installed() -> None:
    """A broken package is passed over, so that it stops only the runs that name its method."""
    for point in sorted(entry_points(group=METHODS_GROUP), key=lambda point: point.name):
        try:
            point.load()
            if point.name not in registered():
                raise LookupError(f'it holds no @register("{point.name}")')
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            _log.warning(
                "The method '%s' of %s cannot be loaded: %s", point.name, point.value, cause
            )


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
        raise UsageError(f"--plugin {explain(error, str(file))}") from error


def explain(error: Exception, file: str) -> str:
    """The error, after the last line of the user's file that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f", line {frame.lineno}" for frame in frames if frame.filename == file]
    return f"{file}{lines[-1] if lines else ''}: {type(error).__name__}: {error}"
