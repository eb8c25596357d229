"""Lets outside folders be named wherever methods are."""

import re
from collections.abc import Mapping
from typing import ClassVar

from bench.errors import UsageError
from bench.outside.settings import OutsideFolder
from methods import Method
from methods.registry import registered


class Outside(Method):
    """Stands for a folder among the methods. It is never built: `stages` reads the files."""

    origin: ClassVar[OutsideFolder]


def outside_methods(folders: Mapping[str, OutsideFolder]) -> dict[str, type[Method]]:
    methods: dict[str, type[Method]] = {}
    for name, origin in folders.items():
        if name in registered() or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", name):
            raise UsageError(
                f"translations: '{name}' must be no method's name, and be made of letters, "
                "digits, '-' and '_'"
            )
        if not origin.pretraining:
            raise UsageError(
                f"declare the outside weights and data behind '{name}', which its row will show: "
                f'--pretraining {name}="Stable Diffusion 1.5", or --pretraining {name}=none'
            )
        pretraining = "" if origin.pretraining.lower() == "none" else origin.pretraining
        fields = {"name": name, "title": f"{name} (made elsewhere)", "pretraining": pretraining}
        methods[name] = type("Outside", (Outside,), fields | {"origin": origin})
    return methods
