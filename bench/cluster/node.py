"""What a node must share with the machine that made the plan, for the plan's keys to hold there."""

import os
import platform
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import RootModel

from bench.config.experiment import all_protocols
from bench.errors import UsageError
from bench.machine import LIBRARIES, choose_runtime, library_version
from bench.offline import keep_libraries_offline
from bench.planning.planner import Plan
from bench.plugins import load_plugins
from bench.storage.code_watch import EditTimes, edit_times
from bench.storage.fingerprints import class_modules, code_digest, code_files, settings_digest
from bench.work import Runtime
from methods.registry import registered


@dataclass(frozen=True)
class Ingredients:
    """The parts of stage keys that a machine supplies, by name."""

    modules: list[str]
    methods: list[str]
    protocols: list[str]
    libraries: list[str]
    settings: list[tuple[str, Any]]  # they may name files

    def code(self) -> dict[str, Sequence[str]]:
        methods = registered()
        classes: dict[str, type] = {name: all_protocols()[name] for name in self.protocols}
        classes |= {name: methods[name] for name in self.methods if name in methods}
        return {module: [module] for module in self.modules} | {
            name: class_modules(cls) for name, cls in classes.items()
        }

    def found_here(self) -> dict[str, str]:
        found = {}
        for name in self.libraries:
            with suppress(PackageNotFoundError):
                found[f"the version of {name}"] = library_version(name)
        for name, modules in self.code().items():
            found[f"the code of {name}"] = code_digest(*modules)
        for number, (name, values) in enumerate(self.settings):
            content = settings_digest(RootModel[Any](values))
            found[f"a file that the settings of {name} name (entry {number})"] = content
        return found


@dataclass(frozen=True)
class Admission:
    """Called in each new worker on a node, before it is given any stage."""

    shared: Path  # a new folder with a random name, so no copy of the output folder has it
    plugins: list[Path]
    working_folder: Path
    runtime: Runtime
    ingredients: Ingredients
    expected: dict[str, str]

    def __call__(self) -> EditTimes:
        try:
            return self._check()
        except UsageError as error:
            raise UsageError(f"the node {platform.node()} cannot take part: {error}") from None

    def _check(self) -> EditTimes:
        if not os.access(self.shared, os.W_OK):
            raise UsageError(
                f"it cannot write to {self.shared.parents[2]}. --out must be on storage that "
                "every node mounts at the same path"
            )
        choose_runtime(self.runtime.device, self.runtime.precision, self.runtime.threads)
        with suppress(OSError):  # a setting may name a file by a relative path
            os.chdir(self.working_folder)
        keep_libraries_offline()
        load_plugins(self.plugins)
        modules = {module for group in self.ingredients.code().values() for module in group}
        times = edit_times(*modules)
        found = self.ingredients.found_here()
        if differences := [
            f"{name} is {found.get(name, 'missing')} there and {value} here"
            for name, value in self.expected.items()
            if found.get(name) != value
        ]:
            more = f"; and {len(differences) - 3} more" if differences[3:] else ""
            raise UsageError("; ".join(differences[:3]) + more)
        return times


def ingredients_of(plan: Plan) -> Ingredients:
    experiment = plan.experiment
    protocols = experiment.protocols
    settings = [(contender.name, contender.settings) for contender in experiment.contenders]
    settings += [(name, experiment.protocol_settings[name]) for name in experiment.protocols]
    libraries = [library for name in protocols for library in all_protocols()[name].libraries]
    return Ingredients(
        modules=sorted({stage.function.partition(":")[0] for stage in plan.stages if stage.inputs}),
        methods=[contender.method.name for contender in experiment.contenders],
        protocols=protocols,
        libraries=[*LIBRARIES, *libraries],
        settings=[(name, values.model_dump(mode="json")) for name, values in settings],
    )


@contextmanager
def admission_for(plan: Plan, store: Path) -> Iterator[Admission]:
    (store / ".cluster").mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=store / ".cluster", ignore_cleanup_errors=True) as name:
        shared = Path(name)
        shutil.copymode(store, shared)  # nodes may run as another user of the same group
        plugins = [
            _copy_plugin(plugin, shared / str(number))
            for number, plugin in enumerate(dict.fromkeys(plan.experiment.plugins))
        ]
        ingredients, runtime = ingredients_of(plan), plan.experiment.runtime
        yield Admission(shared, plugins, Path.cwd(), runtime, ingredients, ingredients.found_here())


def _copy_plugin(plugin: Path, folder: Path) -> Path:
    """With the neighbours that it imports."""
    modules = [
        name
        for name, module in list(sys.modules.items())
        if getattr(module, "__dict__", {}).get("__file__") == str(plugin)
    ]
    for file in code_files(*modules):
        if file.is_relative_to(plugin.parent):
            copy = folder / file.relative_to(plugin.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    return folder / plugin.name
