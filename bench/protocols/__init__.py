"""Protocols: train a task model on a row's images, then score it on real target images."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bench.protocols.protocol import Protocol

# Named, not imported: editing one protocol then leaves the others' stored results valid.
PROTOCOLS = {
    "yolo": "bench.protocols.yolo:Yolo",
    "faster-rcnn": "bench.protocols.faster_rcnn:FasterRcnn",
    "fcn": "bench.protocols.fcn:Fcn",
    "classifier": "bench.protocols.classifier:Classifier",
}
DIVERSITY = "diversity"  # trains no task model: see `bench.diversity`


def load_protocol(name: str) -> type[Protocol[Any]]:
    module, _, attribute = PROTOCOLS[name].partition(":")
    return getattr(import_module(module), attribute)
