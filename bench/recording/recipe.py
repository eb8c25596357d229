"""A stage's arguments as data in a record, so that an export needs only the run's folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import JsonValue, TypeAdapter
from pydantic_core import to_jsonable_python

from bench.errors import UsageError
from bench.stage import Stage
from bench.storage.fingerprints import class_modules, code_digest
from bench.storage.store import DamagedError, Store, read_manifest

STORED = "stored stage"


def written(value: object) -> JsonValue:
    def reference(stage: Stage) -> dict[str, str]:
        return {STORED: f"{stage.kind}/{stage.key}"}

    if isinstance(value, dict):
        return {name: written(item) for name, item in value.items()}
    return to_jsonable_python(reference(value) if isinstance(value, Stage) else value)


def translating_code(method: type) -> str:
    return code_digest("bench.translator.translate", *class_modules(method))


def stored_folder(run: Path, reference: Any) -> Path:
    """The folder of a stage that a recipe names, checked against its checksums."""
    folder = Store(run).root / reference[STORED]
    try:
        read_manifest(folder)
    except DamagedError as error:
        raise UsageError(
            f"{folder} is lost or damaged ({error}): repeat the command that made {run}"
        ) from error
    return folder


def arguments_for(function: Callable[..., object], run: Path, recipe: Any) -> dict[str, Any]:
    """The caller chooses the function: a record never names code to run."""
    types = get_type_hints(function)
    return {
        name: stored_folder(run, value)
        if isinstance(value, dict) and STORED in value
        else TypeAdapter(types[name]).validate_python(value)
        for name, value in recipe.items()
    }
