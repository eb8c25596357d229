"""Collects what is wrong with the user's files, so that all of it is reported at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench_datasets.dataset import DataError

_SHOWN_OF_A_KIND = 25  # a fault in every file must not bury a fault in one


class Problems:
    def __init__(self) -> None:
        self._by_kind: dict[str, dict[str, None]] = {}

    def __bool__(self) -> bool:
        return bool(self._by_kind)

    def add(self, kind: str, message: str) -> None:
        self._by_kind.setdefault(kind, {})[message] = None

    @contextmanager
    def noting(self, kind: str) -> Iterator[None]:
        """A DataError ends the block, and is noted."""
        try:
            yield
        except DataError as error:
            self.add(kind, str(error))

    def raise_any(self) -> None:
        lines = []
        for kind, messages in self._by_kind.items():
            lines += list(messages)[:_SHOWN_OF_A_KIND]
            if (more := len(messages) - _SHOWN_OF_A_KIND) > 0:
                lines.append(f"... and {more:,} more of this kind ({kind})")
        count = sum(map(len, self._by_kind.values()))
        if count == 1:
            raise DataError(lines[0])
        if count:
            raise DataError("\n  ".join([f"{count:,} problems in the data:", *lines]))


def at_line(file: Path, line: int) -> str:
    return f"{file}, line {line}"
