"""Exports the images and labels that a row's task model learnt from."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import TypeAdapter

from bench.errors import UsageError
from bench.export.destination import new_folder, scratch_in
from bench.export.folder import torch_threads
from bench.export.label_formats import WRITERS, Group, LabelFormat, TrainingSet
from bench.export.rows import RowChoice, name_of, protocol_of, records_of
from bench.export.translator import require_method
from bench.machine import choose_runtime
from bench.outside.stages import read_set
from bench.own_weights import OwnWeights
from bench.protocols.batches import Batches
from bench.protocols.detection import Detection
from bench.protocols.frames import Views
from bench.protocols.protocol import Protocol
from bench.recording.recipe import arguments_for, stored_folder, translating_code
from bench.seeding import labelled_indices
from bench.translator.translate import translate_set
from bench.work import Work
from bench_datasets.dataset import DatasetInfo
from bench_datasets.image_set import ImageSet
from bench_datasets.samples import Objects
from methods.registry import registered
from reports.records import AnyRecord
from reports.rows import SOURCE_ONLY

Progress = Callable[[int, int], None]


def export_training_set(
    run: Path,
    out: Path,
    choice: RowChoice,
    label_format: LabelFormat | None,
    device: str | None,
    progress: Progress,
) -> str:
    """Returns the row's name."""
    record = _find(run, choice)
    recipe: Any = record.recipe
    info = TypeAdapter(DatasetInfo).validate_python(recipe["info"])
    protocol = protocol_of(run, record) if "job" in recipe else None
    write = WRITERS[_format(label_format, info, protocol)]
    with new_folder(out) as unfinished, scratch_in(out) as scratch:
        groups = _groups(run, record, protocol, partial(_translate, run, record, scratch, device))
        training = TrainingSet(
            groups, info.map_classes, info.object_classes, _not_ignored, progress
        )
        if isinstance(protocol, Detection):
            taught = partial(_taught_by, protocol)
            training = replace(training, object_classes=protocol.class_names, objects=taught)
        write(training, unfinished)
    return name_of(record)


def _find(run: Path, choice: RowChoice) -> AnyRecord:
    """Where no task model was trained, a row's training set is still its translations."""
    folder = records_of(run)
    cells = [cell for cell in folder.cells if "model" in cell.recipe]
    cells = [cell for cell in cells if cell.row.method != OwnWeights.name]
    rows = {(cell.data.name, cell.row.method, cell.seed) for cell in cells}
    others = [
        each
        for each in folder.translators
        if (each.data.name, each.row.method, each.seed) not in rows
    ]
    records: list[AnyRecord] = [*cells, *others]
    records = [each for each in records if each.row.method != OwnWeights.name]
    return choice.among(records, "training set", run)


def _format(
    asked: LabelFormat | None, info: DatasetInfo, protocol: Protocol[Any] | None
) -> LabelFormat:
    offered: dict[LabelFormat, object] = {
        "yolo": info.object_classes,
        "coco": info.object_classes,
        "masks": info.map_kind == "masks" and len(info.map_classes) > 1,
        "folders": info.map_kind == "classes" and len(info.map_classes) > 1,
        "images": True,
    }
    possible = [name for name, has_labels in offered.items() if has_labels]
    if asked and asked not in possible:
        raise UsageError(
            f"{info.title} has no labels for --format {asked}: give one of {', '.join(possible)}"
        )
    return asked or ("masks" if protocol and protocol.kind == "segmentation" else possible[0])


def _groups(
    run: Path, record: AnyRecord, protocol: Protocol[Any] | None, translate: Callable[[], Path]
) -> list[Group]:
    recipe: Any = record.recipe
    batches = Batches.model_validate(recipe["batches"])
    if batches.target and not recipe["target"]:
        raise UsageError(f"{name_of(record)} needs labelled target images, and there are none")
    parts: Counter[str] = Counter()
    for kind, count in batches.parts.items():
        unchanged = kind == "translated" and record.row.method == SOURCE_ONLY
        parts["source" if unchanged else kind] += count
    groups = []
    for name, count in parts.items():
        frames = ImageSet(stored_folder(run, recipe["target" if name == "target" else "source"]))
        limit = recipe["target_labels"] if name == "target" else None
        indices = labelled_indices(len(frames), limit, record.seed)
        versions = {name: frames.images}
        if name == "translated":
            folder = translate()
            versions = {
                group: np.load(folder / file, mmap_mode="r")
                for group, file in _styles_used(batches, protocol).items()
            }
        share = count / parts.total() / len(versions)
        groups += [
            Group(group, frames, pixels, indices, share) for group, pixels in versions.items()
        ]
    return groups


def _styles_used(batches: Batches, protocol: Protocol[Any] | None) -> dict[str, str]:
    share = {"plain": 0.0, "sampled": 1.0}.get(batches.styles, 0.5)
    if protocol and batches.styles == "plain-then-sampled":
        share = round(protocol.settings.steps * protocol.settings.sampled_share)
        share /= protocol.settings.steps
    files = {"translated": ("plain.npy", share < 1), "sampled": ("sampled.npy", share > 0)}
    return {group: file for group, (file, used) in files.items() if used}


def _translate(run: Path, record: AnyRecord, folder: Path, device: str | None) -> Path:
    """The store keeps no translations, so they are made again, just as the run made them."""
    if "outside" in record.recipe:
        read_set(Work(folder), **arguments_for(read_set, run, record.recipe["outside"]))
        return folder
    require_method(record.row.method)
    if record.recipe["code"] != translating_code(registered()[record.row.method]):
        raise UsageError(
            f"the code of '{record.row.method}' has changed since it was run, and would give other "
            "images: repeat the run, or use `bench translate`"
        )
    origin = record.origin
    runtime = choose_runtime(device or origin.device, origin.precision, origin.threads)
    arguments = arguments_for(translate_set, run, record.recipe["translations"])
    with torch_threads(runtime.threads):
        translate_set(Work(folder, runtime), **arguments)
    return folder


def _not_ignored(frames: ImageSet, index: int) -> Objects:
    objects = frames.objects(index)
    kept = ~objects.ignored
    return Objects(objects.boxes[kept], objects.classes[kept], objects.ignored[kept])


def _taught_by(protocol: Detection[Any], frames: ImageSet, index: int) -> Objects:
    as_it_is = Views(np.array([index]), scale=torch.ones(1, 2), shift=torch.zeros(1, 2))
    ((boxes, classes),) = protocol.targets(frames, as_it_is, torch.device("cpu"))
    return Objects(boxes.numpy(), classes.numpy(), np.zeros(len(boxes), np.bool_))
