"""Digests of values, files and code, of which stage keys are made. None depends on a path."""

import ast
import hashlib
import json
import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

from pydantic import BaseModel

from bench_datasets.file_cache import remembered

PROJECT_PACKAGES = ("bench", "bench_datasets", "methods")
METHODS_GROUP = "i2i_bench.methods"  # of entry points
INSTALLED_IN = {"site-packages", "dist-packages"}


def digest(*values: object) -> str:
    text = json.dumps(values, sort_keys=True, default=vars)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def settings_digest(settings: BaseModel, leave_out: frozenset[str] = frozenset()) -> str:
    """A setting that names a file or a folder stands for its content."""
    return digest(_with_contents(settings.model_dump(exclude=set(leave_out))))


def _with_contents(value: object) -> object:
    if isinstance(value, dict):
        return {str(key): _with_contents(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_contents(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(str, value))
    if isinstance(value, Path | str):
        # os.path, as Path raises on a long text such as a prompt.
        if os.path.isfile(value):  # noqa: PTH113
            return remembered("sha256", Path(value).resolve(), _file_digest).hex()
        # A plain word is not taken for a folder that happens to bear its name.
        if os.path.isdir(value) and (isinstance(value, Path) or "/" in value):  # noqa: PTH112
            return {item.name: _with_contents(item) for item in Path(value).iterdir()}
    return value if isinstance(value, int | float | None) else str(value)


def _file_digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def code_files(*modules: str) -> set[Path]:
    """The modules' files, and those of the local modules that they import."""
    files: set[Path] = set()
    waiting = [Path(spec.origin) for spec in map(find_spec, modules) if spec and spec.origin]
    while waiting:
        if (file := waiting.pop()) not in files:
            files.add(file)
            waiting.extend(_imported_files(file))
    return files


def class_modules(cls: type) -> list[str]:
    """The module of a class, and those of its local bases."""
    bases = [base.__module__ for base in cls.__mro__]
    return [cls.__module__, *(name for name in bases if _local_folder(name.partition(".")[0]))]


def code_digest(*modules: str) -> str:
    """Of `code_files`, comments and docstrings aside."""
    # A package of methods may hold weights or compiled code, which only its version tells of.
    versions = {method_packages().get(module.partition(".")[0]) for module in modules}
    return digest(
        sorted(map(_syntax_digest, code_files(*modules))), *sorted(filter(None, versions))
    )


def class_digest(cls: type) -> str:
    return code_digest(*class_modules(cls))


@cache
def method_packages() -> dict[str, str]:
    """The installed top-level packages that offer methods, with their versions."""
    points = entry_points(group=METHODS_GROUP)
    return {point.module.partition(".")[0]: point.dist.version for point in points if point.dist}


@cache
def _local_folder(name: str) -> Path | None:
    """The folder that holds a top-level module, unless it is Python's or an installed library."""
    if name in sys.stdlib_module_names or name == "__main__" or not (spec := find_spec(name)):
        return None
    place = next(iter(spec.submodule_search_locations or ()), spec.origin)
    followed = name in PROJECT_PACKAGES or name in method_packages()
    if place is None or (not followed and INSTALLED_IN & set(Path(place).parts)):
        return None
    return Path(place).parent


@cache
def _tree(file: Path) -> ast.Module:
    tree = ast.parse(file.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [statement for statement in node.body if not _is_docstring(statement)]
    return tree


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


@cache
def _syntax_digest(file: Path) -> str:
    return digest(ast.dump(_tree(file)))


@cache
def _imported_files(file: Path) -> frozenset[Path]:
    found: set[Path] = set()
    for node in ast.walk(_tree(file)):
        if isinstance(node, ast.Import):
            names, level = [alias.name for alias in node.names], 0
        elif isinstance(node, ast.ImportFrom):
            package = f"{node.module}." if node.module else ""
            names, level = [package + alias.name for alias in node.names], node.level
        else:
            continue
        for parts in (name.split(".") for name in names):
            if folder := file.parents[level - 1] if level else _local_folder(parts[0]):
                found.update(_files_along(folder, parts))
    return frozenset(found)


def _files_along(folder: Path, parts: list[str]) -> Iterator[Path]:
    for part in parts:
        yield from filter(Path.is_file, (folder / f"{part}.py", folder / part / "__init__.py"))
        folder /= part
