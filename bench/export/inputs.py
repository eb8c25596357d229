"""Exports the training images of both domains, for a translator that runs elsewhere."""

import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bench.config.experiment import Choices, resolve
from bench.errors import UsageError
from bench.export.destination import new_folder, scratch_in
from bench.export.label_formats import Group, TrainingSet, write_images
from bench.export.rows import RowChoice, records_of
from bench.export.training_set import Progress
from bench.planning.data_plan import plan_data
from bench.recording.recipe import stored_folder
from bench.work import Work
from bench_datasets.image_set import ImageSet
from reports.records import TranslatorRecord


def export_inputs_of_run(run: Path, out: Path, dataset: str | None, progress: Progress) -> int:
    records = [each for each in records_of(run).translators if "translations" in each.recipe]
    # Every row translates the same images; the first of the table has no data of its own.
    first: dict[object, TranslatorRecord] = {}
    for record in sorted(records, key=lambda each: (each.row.position, each.seed, each.variant)):
        first.setdefault((record.data.name, record.data.fingerprint), record)
    record = RowChoice(dataset=dataset).among(list(first.values()), "set of inputs", run)
    stages: Any = record.recipe["translations"]
    with new_folder(out) as unfinished:
        folders = {name: stored_folder(run, stages[name]) for name in ("source", "target")}
        return _write(folders, unfinished, progress)


def export_inputs_of_suite(choices: Choices, out: Path, progress: Progress) -> int:
    """Before any run: the images that `bench run` with the same choices would train on."""
    experiment = resolve(choices)
    if len(experiment.datasets) > 1:
        raise UsageError(f"give --dataset, one of {', '.join(experiment.datasets)}")
    with new_folder(out) as unfinished, scratch_in(out) as scratch:
        train = plan_data(experiment)[0].for_control(experiment.settings.minor_cut)
        stages = {"source": train.source.stage, "target": train.target.stage}
        for name, stage in stages.items():
            pkgutil.resolve_name(stage.function)(Work(scratch / name), **stage.arguments)
        return _write({name: scratch / name for name in stages}, unfinished, progress)


def _write(folders: Mapping[str, Path], out: Path, progress: Progress) -> int:
    sets = {name: ImageSet(folder) for name, folder in folders.items()}
    groups = [Group(name, each, each.images, np.arange(len(each))) for name, each in sets.items()]
    inputs = TrainingSet(groups, progress=progress)
    write_images(inputs, out)
    return len(inputs)
