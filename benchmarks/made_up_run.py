"""An output folder of made-up records, as large as real ones, with every layout and figure."""

import math
import random
from collections.abc import Iterator
from itertools import count, product
from pathlib import Path
from typing import Any

from PIL import Image

from reports.comparison import DIAGNOSES
from reports.record_folder import RecordFolder
from reports.records import (
    AnyRecord,
    Box,
    CellRecord,
    Column,
    Confusion,
    Data,
    Origin,
    Picture,
    Presentation,
    Resamples,
    Row,
    Task,
    TaskKind,
    TranslatorRecord,
)

ROWS, CONTROLS, SHOWN_IMAGES, RESAMPLES = 13, 4, 6, 200
SIZE = 160, 96
CLASSES = list("0123456789")
PROTOCOLS: dict[str, tuple[TaskKind, list[str]]] = {
    "yolo": ("detection", ["ap50", "map"]),
    "faster-rcnn": ("detection", ["ap50", "map"]),
    "fcn": ("segmentation", ["miou", "class_acc", "fwiou"]),
    "classifier": ("classification", ["balanced_accuracy", "accuracy"]),
    "survival": ("survival", ["survival", "survival_small", "survival_large", "invented"]),
    "realism": ("realism", ["kid"]),
}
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
BOXES = [Box(xyxy=(20, 30, 60, 60), kind="label"), Box(xyxy=(90, 40, 120, 70), kind="false")]


def write_made_up_run(out: Path, cells: int) -> None:
    """`cells` task models, with their translators and diagnoses besides."""
    folder = RecordFolder(out)
    for record in (record for seed in count() for record in _records_of_seed(seed)):
        folder.add(record)
        cells -= isinstance(record, CellRecord) and record.task.kind not in DIAGNOSES
        if not cells:
            break
    chance = random.Random(0)
    for file in (file for position in range(ROWS) for file in _files(position)):
        Image.frombytes("RGB", SIZE, chance.randbytes(3 * math.prod(SIZE))).save(out / file)


def _files(position: int) -> list[str]:
    return [f"{position}-{index}.png" for index in range(SHOWN_IMAGES)]


def _records_of_seed(seed: int) -> Iterator[AnyRecord]:
    chance = random.Random(seed)
    for (presentation, protocols, names), position in product(SUITES, range(ROWS)):
        reference, curve = position == ROWS - 1, presentation.layout == "curve"
        control = position < CONTROLS or reference
        columns: list[Column | None] = [Column(name=n, position=i) for i, n in enumerate(names)]
        for step, column in enumerate(columns if columns and reference == curve else [None]):
            row = Row(
                method=f"method-{position}",
                title=f"Method {position}",
                position=position,
                control=control,
                anchor="ceiling" if reference else None if position else "floor",
                target_labels=25 * 2**step if reference else 200 * (position > 9),
            )
            fields: dict[str, Any] = {"suite": presentation.layout, "profile": "made-up"}
            fields |= {"presentation": presentation, "data": DATA, "row": row, "column": column}
            fields |= {"seed": seed, "status": "ok", "key": f"{position} {step} {seed}"}
            fields |= {"origin": ORIGIN, "command": ["bench", "run", "--seeds", str(seed)]}
            fields["settings"] = {"method": {f"setting {n}": n for n in range(40)}}
            seconds = 0 if control else 20 * position
            yield TranslatorRecord(
                **fields,
                curves={} if control else _losses(chance, 6),
                seconds=seconds,
                inputs=_files(0),
                input_labels=[Picture(boxes=BOXES[:1])] * SHOWN_IMAGES,
                references=_files(ROWS - 1),
                samples=[[file] for file in _files(position)],
            )
            level = 10 + 8 * step + (5 if reference and curve else 2 * position)
            for protocol in protocols:
                results = _results(chance, protocol, level)
                yield CellRecord(**fields, **results, seconds=15, translator_seconds=seconds)


def _losses(chance: random.Random, terms: int) -> dict[str, list[tuple[int, float]]]:
    return {
        f"loss {term}": [(10 * n, (term + chance.random()) / math.sqrt(n)) for n in range(1, 101)]
        for term in range(terms)
    }


def _results(chance: random.Random, protocol: str, level: float) -> dict[str, Any]:
    kind, metrics = PROTOCOLS[protocol]
    scores = {metric: level + chance.random() for metric in metrics}
    task = Task(protocol=protocol, title=protocol, kind=kind, description="", metrics=metrics)
    results: dict[str, Any] = {"task": task, "metrics": scores}
    if kind in ("detection", "survival"):
        results["pictures"] = [Picture(file=file, boxes=BOXES) for file in _files(ROWS - 1)[:4]]
    if kind in DIAGNOSES:
        return results
    resampled = {
        metric: [round(chance.gauss(score, 0.5), 3) for _ in range(RESAMPLES)]
        for metric, score in scores.items()
    }
    results["resamples"] = Resamples(groups=100, draw="0", metrics=resampled)
    results["curves"] = _losses(chance, 3)
    if kind == "detection":
        curve = [round(math.exp(-((recall / level) ** 2)), 3) for recall in range(101)]
        results["precision_recall"] = {"vehicle": curve}
    elif kind == "segmentation":
        results["per_class"] = {"miou": {name: level + 30 * chance.random() for name in CLASSES}}
    else:
        counts = [[chance.randrange(50) for _ in CLASSES] for _ in CLASSES]
        results["confusion"] = Confusion(classes=CLASSES, counts=counts)
    return results
