"""The user's own Ultralytics detector. It keeps its layers and all of its classes."""

import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from bench.errors import UsageError
from bench.protocols.detector import Labelled
from bench.protocols.yolo_network import PLAIN_HEADS, YoloDetector, load_without_code

NAMES_SHOWN = 12


class Summary(NamedTuple):
    classes: tuple[str, ...]
    trained_at: int | None  # the longer side, in pixels


def _read(file: Path) -> tuple[Any, dict[str, Any]]:
    """The model, ready to train, and the arguments that it was trained with."""
    with TemporaryDirectory() as folder:
        # Ultralytics drops quotes from a path, and downloads what it then does not find.
        copy = shutil.copyfile(file, Path(folder, "own.pt"))
        try:
            checkpoint = load_without_code(copy)
            model = (checkpoint.get("ema") or checkpoint["model"]).float()
            head = model.model[-1]
        except Exception as error:  # a damaged or foreign file raises nearly anything
            raise UsageError(
                f"{file} cannot be read as Ultralytics weights ({type(error).__name__}): it may be "
                "cut short, be an export or a bare state dict, or need code of its own, which is "
                "never run. Give the best.pt or last.pt of a training run"
            ) from error
    if type(head) not in PLAIN_HEADS:
        raise UsageError(
            f"{file} is a {type(head).__name__} model: only YOLO detectors can be used"
        )
    if not any(isinstance(layer, nn.BatchNorm2d) for layer in model.modules()):
        raise UsageError(f"{file} is fused for inference: give the file that training wrote")
    model.criterion = None
    for name, weight in model.named_parameters():
        weight.requires_grad_(".dfl." not in name)
    return model, checkpoint.get("train_args") or {}


def summary_of(file: Path) -> Summary:
    status = file.stat()
    return _summary(file, (status.st_mtime_ns, status.st_size))


@cache
def _summary(file: Path, version: object) -> Summary:
    model, arguments = _read(file)
    size = arguments.get("imgsz")
    names = tuple(str(model.names[index]) for index in range(model.model[-1].nc))
    return Summary(names, max(size) if isinstance(size, list | tuple) else size)


def outputs_for(file: Path, classes: Sequence[str]) -> list[int]:
    """The model's output for each of the dataset's classes, matched by name."""
    own = summary_of(file).classes
    if len(own) == len(classes) == 1:
        return [0]
    places = {name.strip().casefold(): place for place, name in enumerate(own)}
    if missing := [name for name in classes if name.casefold() not in places]:
        shown = ", ".join(own[:NAMES_SHOWN]) + ", ..." * (len(own) > NAMES_SHOWN)
        raise UsageError(
            f"{file} has no class named {', '.join(missing)}; it has {shown}. On your own data, "
            "datasets.custom.rename and datasets.custom.classes make the names agree"
        )
    return [places[name.casefold()] for name in classes]


class OwnYolo(YoloDetector):
    """To the protocol it has the dataset's classes alone, in the dataset's order."""

    outputs: Tensor

    def __init__(self, file: Path, classes: Sequence[str]) -> None:
        super().__init__(_read(file)[0])
        self.register_buffer("outputs", torch.tensor(outputs_for(file, classes)))

    def losses(self, images: Tensor, targets: list[Labelled]) -> dict[str, Tensor]:
        own = [Labelled(boxes, self.outputs[classes]) for boxes, classes in targets]
        return super().losses(images, own)

    def confidences(self, scores: Tensor) -> Tensor:
        return super().confidences(scores[:, self.outputs])
