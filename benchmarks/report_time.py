"""The processor time of `bench report` on made-up records: python -m benchmarks.report_time"""

import os
import random
import subprocess
import sys
from collections.abc import Iterator
from itertools import count, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PIL import Image

from reports.record_folder import RecordFolder
from reports.records import (
    AnyRecord,
    CellRecord,
    Column,
    Confusion,
    Data,
    Origin,
    Presentation,
    Row,
    Task,
    TaskKind,
    TranslatorRecord,
)

METHODS = 13
CLASSES = list("0123456789")
PROTOCOLS: dict[str, tuple[TaskKind, list[str]]] = {
    "yolo": ("detection", ["ap50", "map"]),
    "faster-rcnn": ("detection", ["ap50", "map"]),
    "fcn": ("segmentation", ["miou", "class_acc", "fwiou"]),
    "classifier": ("classification", ["balanced_accuracy", "accuracy"]),
}
# Every layout takes part, so the time includes a plot and confusion matrices.
SUITES = [
    (Presentation(published=["multimodal-auggan/2"]), list(PROTOCOLS), []),
    (Presentation(layout="columns", axis="Cut"), ["classifier"], ["50%", "90%", "99%", "99.9%"]),
    (Presentation(layout="curve", axis="Images"), ["yolo"], ["25", "50", "100", "200"]),
]
DATA = Data(
    name="made-up",
    title="Made-up data",
    source="day",
    target="night",
    map_kind="masks",
    image_size="160x96",
    split="test",
    source_images=1000,
    target_images=1000,
    scored_images=500,
    split_note="",
    credit="",
    fingerprint="0",
)
ORIGIN = Origin(
    code_version="0",
    versions={},
    hardware="nothing",
    device="cpu",
    precision="float32",
    threads=1,
    repeats_exactly=True,
)
PICTURES = [f"{index}.png" for index in range(6)]


def _records_of_seed(seed: int) -> Iterator[AnyRecord]:
    chance = random.Random(seed)
    curves = {f"loss {n}": [(step, chance.random()) for step in range(100)] for n in range(5)}
    for (presentation, protocols, names), position in product(SUITES, range(METHODS)):
        reference, curve = position == METHODS - 1, presentation.layout == "curve"
        columns: list[Column | None] = [Column(name=n, position=i) for i, n in enumerate(names)]
        for step, column in enumerate(columns if columns and reference == curve else [None]):
            row = Row(
                method=f"method-{position}",
                title=f"Method {position}",
                position=position,
                control=position == 0 or reference,
                anchor="ceiling" if reference else None if position else "floor",
                target_labels=25 * 2**step if reference else 0,
            )
            fields: dict[str, Any] = {"suite": presentation.layout, "profile": "made-up"}
            fields |= {"presentation": presentation, "data": DATA, "row": row, "column": column}
            fields |= {"seed": seed, "status": "ok", "key": f"{position} {step} {seed}"}
            fields |= {"curves": curves, "origin": ORIGIN}
            samples = [[picture] for picture in PICTURES]
            yield TranslatorRecord(**fields, inputs=PICTURES, references=PICTURES, samples=samples)
            for protocol in protocols:
                kind, metrics = PROTOCOLS[protocol]
                task = Task(
                    protocol=protocol, title=protocol, kind=kind, description="", metrics=metrics
                )
                level = 10 + 8 * step + (5 if reference and curve else 2 * position)
                scores = {metric: level + chance.random() for metric in metrics}
                counts = [[chance.randrange(50) for _ in CLASSES] for _ in CLASSES]
                confusion = Confusion(classes=CLASSES, counts=counts)
                yield CellRecord(
                    **fields,
                    task=task,
                    metrics=scores,
                    confusion=confusion if kind == "classification" else None,
                )


def write_made_up_run(out: Path, cells: int) -> None:
    folder = RecordFolder(out)
    for record in (record for seed in count() for record in _records_of_seed(seed)):
        folder.add(record)
        cells -= record.kind == "cell"
        if not cells:
            break
    for picture in PICTURES:
        Image.frombytes("RGB", (160, 96), os.urandom(160 * 96 * 3)).save(out / picture)


def report_seconds(cells: int = 1000, repeats: int = 3) -> list[float]:
    """The processor seconds of each repeat of the whole command, start-up included."""
    with TemporaryDirectory() as out:
        write_made_up_run(Path(out), cells)
        seconds = []
        for _ in range(repeats):
            before = os.times()
            command = [sys.executable, "-m", "bench", "report", out]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            after = os.times()
            user = after.children_user - before.children_user
            seconds.append(user + after.children_system - before.children_system)
    return seconds


if __name__ == "__main__":
    print("bench report on 1,000 cells:", ", ".join(f"{s:.2f} s" for s in report_seconds()))
