"""The methods by name."""

import importlib
import re
from collections.abc import Callable
from typing import TypeVar

from methods.interface import Method

# In the order of the tables. Each lies in the module of its name, with "_" for "-".
CONTROLS = ("source-only", "darken", "histogram-match", "fda", "real-target")
GANS = (
    "cyclegan",
    "unit",
    "auggan",
    "cycada",
    "augcgan",
    "munit",
    "multimodal-auggan",
    "label-cyclegan",
    "simgan",
    "cut",
)
BUILT_IN = {name: f"methods.controls.{name.replace('-', '_')}" for name in CONTROLS} | {
    name: f"methods.{name.replace('-', '_')}" for name in GANS
}

MethodClass = TypeVar("MethodClass", bound=type[Method])
_methods: dict[str, type[Method]] = {}


def register(name: str) -> Callable[[MethodClass], MethodClass]:
    """Make a subclass of `Method` available under `name`."""
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", name):
        raise ValueError(
            f"a method needs a name of letters, digits, '-', '_' and '.', "
            f'as in @register("my-method"), not {name!r}'
        )

    def add(cls: MethodClass) -> MethodClass:
        if not (isinstance(cls, type) and issubclass(cls, Method)):
            raise TypeError(f"the method '{name}' must be a subclass of methods.Method")
        if name in _methods or BUILT_IN.get(name, cls.__module__) != cls.__module__:
            raise ValueError(f"a method named '{name}' is already registered")
        cls.name = name
        if "title" not in vars(cls):
            cls.title = name
        _methods[name] = cls
        return cls

    return add


def registered() -> dict[str, type[Method]]:
    """The built-in methods, then those of any plug-ins that have been imported."""
    for module in BUILT_IN.values():
        importlib.import_module(module)
    return {name: _methods[name] for name in BUILT_IN} | _methods
