"""The paths in settings: one that a file names is relative to that file."""

from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any, get_args

from bench_datasets.custom.options import PATH_KEYS
from bench_datasets.dataset import Domain

CUSTOM = "custom"
PLACES = (
    *(f"datasets.{CUSTOM}.{domain}.{key}" for domain in get_args(Domain) for key in PATH_KEYS),
    "protocols.*.weights",
    "translations.*.folder",
)


def _places(values: Any, pattern: str) -> Iterator[tuple[dict[str, Any], str]]:
    """Each mapping and key that the dotted pattern leads to."""
    first, _, rest = pattern.partition(".")
    for key in list(values) if isinstance(values, dict) else ():
        if first in ("*", key):
            yield from _places(values[key], rest) if rest else [(values, key)]


def _own_sets(settings: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The source and the target, after writing a bare path out so that layers merge."""
    sets = {}
    for domain in get_args(Domain):
        for options, key in _places(settings, f"datasets.{CUSTOM}.{domain}"):
            if isinstance(options[key], str):
                options[key] = {"path": options[key]}
            if isinstance(options[key], dict):
                sets[key] = options[key]
    return sets


def anchored(settings: Any, folder: Path) -> Any:
    settings = deepcopy(settings)
    _own_sets(settings)
    for pattern in PLACES:
        for values, key in _places(settings, pattern):
            if isinstance(values[key], str | int):  # a folder may be named 2024
                values[key] = str(folder / Path(str(values[key])).expanduser())
    return settings


def replacing_sets(layer: dict[str, Any]) -> dict[str, Any]:
    """A layer that gives a whole set takes none of its parts from the layers below."""
    layer = deepcopy(layer)
    for options in _own_sets(layer).values():
        if options.get("path"):
            options |= {key: options.get(key) for key in PATH_KEYS}
    return layer
