"""Reads YAML files and `--set` values into settings classes, with errors that name the key."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from bench.errors import UsageError, unknown

Model = TypeVar("Model", bound=BaseModel)
FileKind = Literal["suite", "profile"]


class _UniqueKeyLoader(yaml.SafeLoader):
    """PyYAML would silently keep the last of two equal keys."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for position, (key, _) in enumerate(node.value):
            if key.value in keys[:position]:
                problem = f"the key '{key.value}' is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def built_in(kind: FileKind) -> dict[str, Path]:
    folder = Path(__file__).parents[1] / f"{kind}s"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_file(kind: FileKind, name_or_path: str) -> Path:
    files = built_in(kind)
    path = files.get(name_or_path, Path(name_or_path).expanduser())
    if not path.is_file():
        raise UsageError(f"{unknown(kind, name_or_path, files)}, and there is no such file")
    return path


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = yaml.load(file, _UniqueKeyLoader)
    except (yaml.YAMLError, OSError) as error:
        raise UsageError(f"{path} cannot be read as YAML: {error}") from error
    if not isinstance(content, dict):
        raise UsageError(f"{path} must hold lines of the form `key: value`")
    return content


def parse_override(assignment: str) -> dict[str, Any]:
    """Turn `a.b=1` into `{"a": {"b": 1}}`."""
    key, _, text = assignment.partition("=")
    if not key.strip() or not text.strip():
        raise UsageError(f"--set takes KEY=VALUE, not '{assignment}'")
    try:
        value = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise UsageError(f"--set {assignment}: the value is not valid YAML") from error
    for part in reversed(key.strip().split(".")):
        value = {part: value}
    return value


def merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win, key by key at every depth."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            below = merged.get(key)
            both_nested = isinstance(value, dict) and isinstance(below, dict)
            merged[key] = merge(merged[key], value) if both_nested else value
    return merged


def _keys(model: type[BaseModel], prefix: str) -> Iterator[str]:
    for name, field in model.model_fields.items():
        yield prefix + name
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                yield from _keys(inner, f"{prefix}{name}.")


def _dotted(key: str, value: object) -> str:
    """The whole key as it was typed, where only its first part was looked at."""
    if isinstance(value, dict) and len(value) == 1:
        ((inner, value),) = value.items()
        return _dotted(f"{key}.{inner}", value)
    return key


def validate(model: type[Model], values: Mapping[str, Any], where: str, prefix: str = "") -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            key = prefix + ".".join(part for part in problem["loc"] if isinstance(part, str))
            if problem["type"] == "extra_forbidden":
                typed = _dotted(key, problem["input"])
                problems.append(unknown("setting", typed, list(_keys(model, prefix))))
                continue
            message = problem["msg"].removeprefix("Value error, ")
            given = "" if isinstance(problem["input"], dict | list) else f" = {problem['input']!r}"
            problems.append(f"{key.rstrip('.')}{given}: {message}")
        raise UsageError("\n".join(f"{where}: {problem}" for problem in problems)) from error
