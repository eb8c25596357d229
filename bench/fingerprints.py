"""Digests of values, files and code, of which stage keys are made. None depends on a path."""

import ast
import hashlib
import json
import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from pydantic import BaseModel

PROJECT_PACKAGES = ("bench", "bench_datasets", "methods")


def digest(*values: object) -> str:
    text = json.dumps(values, sort_keys=True, default=vars)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def settings_digest(settings: BaseModel, leave_out: frozenset[str] = frozenset()) -> str:
    """A setting that names a file stands for that file's content."""
    return digest(_with_contents(settings.model_dump(exclude=set(leave_out))))


def _with_contents(value: object) -> object:
    if isinstance(value, dict):
        return {str(key): _with_contents(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_contents(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(str, value))
    if isinstance(value, Path) and value.is_dir():
        return {item.name: _with_contents(item) for item in value.iterdir()}
    if isinstance(value, Path | str) and os.path.isfile(value):  # noqa: PTH113 (never raises)
        with Path(value).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return value if isinstance(value, int | float | None) else str(value)


def code_digest(*modules: str) -> str:
    """Covers the modules and the local ones that they import, comments and docstrings aside."""
    files: set[Path] = set()
    for module in modules:
        file, root = _locate(module)
        waiting = [file]
        while waiting:
            if (file := waiting.pop()) not in files:
                files.add(file)
                waiting.extend(_imported_files(file, root))
    return digest(sorted(_syntax_digest(file) for file in files))


def class_digest(cls: type) -> str:
    """`code_digest` of the file of a class, and those of its bases."""
    modules = {base.__module__ for base in cls.__mro__}
    return code_digest(*(name for name in modules if name not in sys.stdlib_module_names))


@cache
def _locate(module: str) -> tuple[Path, Path]:
    """A module's file, and the folder in which its own top-level imports count as local."""
    spec = find_spec(module)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(module)
    file = Path(spec.origin)
    root = file.parents[module.count(".") + (file.name == "__init__.py")]
    if root.name in ("site-packages", "dist-packages"):
        root /= module.partition(".")[0]  # the other installed packages are not local
    return file, root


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
def _imported_files(file: Path, root: Path) -> frozenset[Path]:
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
            if level:
                folder = file.parents[level - 1]
            elif parts[0] in PROJECT_PACKAGES:
                folder = _locate(parts[0])[0].parents[1]
            else:
                folder = root
            found.update(_files_along(folder, parts))
    return frozenset(found)


def _files_along(folder: Path, parts: list[str]) -> Iterator[Path]:
    for part in parts:
        yield from filter(Path.is_file, (folder / f"{part}.py", folder / part / "__init__.py"))
        folder /= part
