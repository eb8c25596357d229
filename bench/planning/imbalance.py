"""Makes some classes rare."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol, cast

from bench.errors import UsageError
from bench_datasets.dataset import DatasetInfo, Frame


class ClassFrame(Frame, Protocol):
    """A frame of a dataset whose images each have one class."""

    @property
    def label(self) -> int: ...


def cut_minor_classes(frames: Sequence[Frame], info: DatasetInfo, percent: float) -> list[Frame]:
    """Keep the first frames of each minor class, at least one: a deeper cut keeps a subset."""
    if info.map_kind != "classes":
        raise UsageError(f"minor_cut needs images that have one class, which {info.name} lacks")
    if not info.minor_classes:
        raise UsageError(f"minor_cut needs minor_classes, as {info.name} names none")
    names = [info.map_classes[cast(ClassFrame, frame).label] for frame in frames]
    allowed = Counter(names)
    for name in info.minor_classes:
        allowed[name] = max(1, round(allowed[name] * (100 - percent) / 100))
    kept = []
    for frame, name in zip(frames, names, strict=True):
        if allowed[name]:
            allowed[name] -= 1
            kept.append(frame)
    return kept
