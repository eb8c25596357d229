"""Which of VIPER's sequences are day and night, which its files do not say, and their splits."""

import re
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator

from bench_datasets.dataset import DataError, DatasetOptions, Domain, Split

# As the GameCam-VO project lists them. No such list is known for the train set.
_KNOWN: dict[Domain, str] = {
    "source": "val/001-004 val/029-032 val/041-044",
    "target": "val/005-007 val/033-036 val/045-047",
}
_RANGE = re.compile(r"(train|val)/(\d{1,3})(?:-(\d{1,3}))?")


class Drive(NamedTuple):
    part: str
    number: int

    def __str__(self) -> str:
        return f"{self.part}/{self.number:03d}"


def _parse(text: str) -> list[Drive]:
    drives: set[Drive] = set()
    for item in text.replace(",", " ").split():
        match = _RANGE.fullmatch(item)
        if not match or not (numbers := range(int(match[2]), int(match[3] or match[2]) + 1)):
            raise ValueError(f"write sequences like train/001-004,train/020, not {item!r}")
        drives.update(Drive(match[1], number) for number in numbers)
    return sorted(drives)


def _tidied(written: object) -> str:
    text = " ".join(map(str, written)) if isinstance(written, list | tuple) else str(written)
    return " ".join(map(str, _parse(text)))


class ViperOptions(DatasetOptions):
    day: Annotated[str, BeforeValidator(_tidied)] = ""
    night: Annotated[str, BeforeValidator(_tidied)] = ""


class Arrangement(NamedTuple):
    task: list[tuple[Domain, Split, Drive]]
    translator: list[tuple[Domain, Drive]]  # empty where it learns on the task's train split
    note: str


def arrange(options: ViperOptions) -> Arrangement:
    named: dict[Domain, list[Drive]] = {
        "source": _parse(options.day),
        "target": _parse(options.night),
    }
    train = {domain: [d for d in named[domain] if d.part == "train"] for domain in named}
    val = {
        domain: [d for d in named[domain] if d.part == "val"] or _parse(_KNOWN[domain])
        for domain in named
    }
    if both := {*train["source"], *val["source"]} & {*train["target"], *val["target"]}:
        raise DataError(f"datasets.viper: {min(both)} would be both day and night")
    return _as_in_paper(train, val) if any(train.values()) else _within_val(val)


def _as_in_paper(train: dict[Domain, list[Drive]], val: dict[Domain, list[Drive]]) -> Arrangement:
    if min(map(len, train.values())) < 2:
        raise DataError("datasets.viper: name two or more train sequences for day, and for night")
    task: list[tuple[Domain, Split, Drive]] = [
        *(("source", "train", drive) for drive in val["source"]),
        *(("target", "train", drive) for drive in train["target"][:-1]),
        *((domain, "val", drives[-1]) for domain, drives in train.items()),
        *(("target", "test", drive) for drive in val["target"]),
    ]
    return Arrangement(
        task,
        [(domain, drive) for domain, drives in train.items() for drive in drives[:-1]],
        "Task models train on the official val set's day sequences and are tested on its night "
        "sequences; translators, real night training and validation use the official train set.",
    )


def _within_val(val: dict[Domain, list[Drive]]) -> Arrangement:
    task: list[tuple[Domain, Split, Drive]] = []
    for domain, drives in val.items():
        if len(drives) < 3:
            raise DataError("datasets.viper: name three or more val sequences for day or night")
        # The cuts fall between the known runs of consecutive numbers, which may be one drive each.
        first, second = round(0.3 * len(drives)), round(0.7 * len(drives))
        for index, drive in enumerate(drives):
            split: Split = "val" if index < first else "train" if index < second else "test"
            task.append((domain, split, drive))
    return Arrangement(
        task,
        [],
        "The official val set's day and night sequences are each cut, in the order of their "
        "numbers, about 30/40/30 into validation, training and test.",
    )
