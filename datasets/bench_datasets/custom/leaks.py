"""Held-out images that training would see, as a copy or through their group."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bench_datasets.custom import likeness
from bench_datasets.custom.frame import CustomFrame
from bench_datasets.custom.survey import Picture
from bench_datasets.file_cache import recalled
from bench_datasets.files import content_hash


class Leak(NamedTuple):
    held_out: CustomFrame
    training: CustomFrame
    cause: str

    def __str__(self) -> str:
        return f"{self.held_out.image}: {self.cause} the training image {self.training.image}"


def find_leaks(
    held_out: Sequence[CustomFrame],
    training: Sequence[CustomFrame],
    pictures: Mapping[Path, Picture],
) -> list[Leak]:
    """Every training image that gives a held-out one away occurs in at least one leak."""
    by_content = {frame.content: frame for frame in held_out}
    by_group = {frame.group: frame for frame in held_out}
    alike = {seen: held_out[kept] for kept, seen in _copies(held_out, training, pictures)}
    leaks = []
    for index, frame in enumerate(training):
        if other := by_content.get(frame.content):
            leaks.append(Leak(other, frame, "is the same file as"))
        elif other := alike.get(index):
            leaks.append(Leak(other, frame, "is the same picture as"))
        elif other := by_group.get(frame.group):
            leaks.append(Leak(other, frame, f"shares the group '{frame.group}' with"))
    return leaks


def _copies(
    held_out: Sequence[CustomFrame],
    training: Sequence[CustomFrame],
    pictures: Mapping[Path, Picture],
) -> list[tuple[int, int]]:
    if not held_out or not training:
        return []

    def search() -> bytes:
        wanted, among = ([pictures[it.image].thumbnail for it in its] for its in sides)
        return json.dumps(likeness.copies(wanted, among)).encode()

    sides = held_out, training
    contents = json.dumps([[frame.content for frame in side] for side in sides])
    stamp = content_hash(Path(likeness.__file__)) + hashlib.sha256(contents.encode()).hexdigest()
    return json.loads(recalled(f"copies {held_out[0].image}", stamp, search))
