"""Exports a row's YOLO as a checkpoint that Ultralytics loads."""

import os
from pathlib import Path
from typing import Any

import torch

from bench.errors import UsageError
from bench.export.destination import scratch_in
from bench.export.image_files import publish_file
from bench.export.rows import RowChoice, name_of, protocol_of, records_of
from bench.machine import library_version
from bench.protocols.fit import initial_network
from bench.recording.recipe import stored_folder


def export_detector(run: Path, out: Path, choice: RowChoice) -> str:
    """Returns the row's name."""
    if out.suffix != ".pt":
        raise UsageError(f"--out {out}: Ultralytics needs a file name that ends in .pt")
    if os.path.lexists(out):
        raise UsageError(f"{out} exists, and nothing is overwritten: give another name")
    cells = records_of(run).cells
    trained = [cell for cell in cells if cell.task.protocol == "yolo" and "model" in cell.recipe]
    record = choice.among(trained, "YOLO detector", run)
    protocol = protocol_of(run, record)
    stored = stored_folder(run, record.recipe["model"])
    model: Any = initial_network(protocol, stored, record.seed, "cpu").yolo
    longer_side = max(map(int, record.data.image_size.split("x")))
    stride = int(model.stride.max())
    # Plain values only, so that Ultralytics can load it without executing code.
    model.args = {"task": "detect", "imgsz": longer_side + -longer_side % stride}
    checkpoint = {
        "model": model.to(memory_format=torch.contiguous_format).eval(),
        "train_args": model.args,
        "epoch": -1,
        "version": library_version("ultralytics"),
    }
    with scratch_in(out.parent) as scratch:
        with (scratch / out.name).open("wb") as file:
            torch.save(checkpoint, file)
        publish_file(scratch / out.name, out)
    return name_of(record)
