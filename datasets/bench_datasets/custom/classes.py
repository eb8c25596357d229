"""One list of classes for both sets, matched by name."""

import difflib
from collections.abc import Iterable, Mapping
from functools import cache

from bench_datasets.custom.options import CustomOptions
from bench_datasets.custom.problems import Problems
from bench_datasets.custom.tree import composed
from bench_datasets.dataset import Domain


@cache
def _plain(name: str) -> str:
    return " ".join(composed(name).casefold().split())


class Classes:
    """The source's classes, or those that the user chose. Case and spacing do not count."""

    def __init__(
        self,
        listed: Iterable[str],
        used: Mapping[Domain, Mapping[str, str]],
        options: CustomOptions,
        problems: Problems,
    ) -> None:
        """`listed`: the source's own list. `used`: each name, with a place where it occurs."""
        self._renamed = {_plain(old): new for old, new in options.rename.items()}
        of_source = [*listed, *sorted(used["source"])]
        everywhere = [*of_source, *used["target"]]
        names: dict[str, str] = {}
        for name in options.classes or map(self._final, of_source):
            names.setdefault(_plain(name), " ".join(composed(name).split()))
        self.names = tuple(names.values())
        self._indices = {name: index for index, name in enumerate(names)}

        for key, given, known in (
            ("rename", options.rename, everywhere),
            ("classes", options.classes or (), list(map(self._final, everywhere))),
        ):
            for name in given:
                if _plain(name) not in map(_plain, known):
                    cause = f"no set has the class '{name}'{_nearest(name, known)}"
                    problems.add("classes", f"datasets.custom.{key}: {cause}")
        for name, place in (*used["source"].items(), *used["target"].items()):
            if not _plain(name):
                problems.add("classes", f"{place}: its class has no name")
        for name, place in used["target"].items():
            if self.index(name) is None and not options.classes:
                problems.add(
                    "classes",
                    f"{place}: unknown class '{name}': the source does not have it"
                    f"{_nearest(name, self.names)}. Match it with datasets.custom.rename, "
                    "or list the classes to keep in datasets.custom.classes",
                )

    def index(self, name: str) -> int | None:
        """None for a class that is left out."""
        return self._indices.get(_plain(self._final(name)))

    def _final(self, name: str) -> str:
        return self._renamed.get(_plain(name), name)


def _nearest(name: str, known: Iterable[str]) -> str:
    return "".join(
        f" (the nearest is '{it}')" for it in difflib.get_close_matches(name, list(known), 1)
    )
