"""Ultralytics' model and loss, without its trainer's downloads, callbacks and colour jitter.

This is the only module that imports Ultralytics, which is licensed under the AGPL.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml
from PIL import Image
from torch import Tensor
from torchvision.ops import batched_nms, box_convert, clip_boxes_to_image

from bench.protocols.detector import (
    LOWEST_CONFIDENCE,
    MOST_DETECTIONS,
    NMS_IOU,
    Detector,
    Found,
    Labelled,
)
from bench.protocols.frames import pad_to_multiple


@contextmanager
def _process_left_as_found() -> Iterator[None]:
    """Undo what importing Ultralytics changes, since the process goes on to run other stages."""
    environment, save, open_image = dict(os.environ), torch.save, Image.open
    try:
        with np.printoptions(), torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.save, Image.open = save, open_image
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)


with _process_left_as_found():
    from ultralytics.cfg import get_cfg
    from ultralytics.nn.modules.head import Detect, v10Detect
    from ultralytics.nn.tasks import DetectionModel, torch_safe_load
    from ultralytics.utils import ROOT
    from ultralytics.utils.tal import dist2bbox, make_anchors

PLAIN_HEADS = Detect, v10Detect


def new_model(name: str, classes: Sequence[str]) -> Any:
    family, scale = name[:-1], name[-1]
    # Given a bare name, Ultralytics would prefer a file of that name in the working directory.
    file = ROOT / "cfg" / "models" / family.removeprefix("yolo") / f"{family}.yaml"
    layout = yaml.safe_load(file.read_bytes()) | {"scale": scale, "nc": len(classes)}
    model = DetectionModel(layout, verbose=False)
    model.names = dict(enumerate(classes))
    return model


def load_without_code(file: Path) -> dict[str, Any]:
    """Only Ultralytics' and torch's own classes are unpickled."""
    return torch_safe_load(file, safe_only=True)[0]


class YoloDetector(Detector):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.yolo = model
        self.yolo.args = get_cfg()
        self.coarsest_stride = int(model.stride.max())

    def losses(self, images: Tensor, targets: list[Labelled]) -> dict[str, Tensor]:
        padded = pad_to_multiple(images, self.coarsest_stride)
        outputs = self._raw_outputs(padded)
        height, width = padded.shape[-2:]
        boxes, classes = zip(*targets, strict=True)
        corners = torch.cat(boxes)
        corners[:, 0::2] /= width
        corners[:, 1::2] /= height
        owners = torch.cat([each.new_full((len(each),), i) for i, each in enumerate(boxes)])
        labels = {
            "batch_idx": owners,
            "cls": torch.cat(classes).float(),
            "bboxes": box_convert(corners, "xyxy", "cxcywh"),
        }
        with torch.autocast(images.device.type, enabled=False):
            terms, _ = self.yolo.loss(labels, outputs)
        return dict(zip(("box", "class", "distribution"), terms / len(images), strict=True))

    def detect(self, images: Tensor) -> list[Found]:
        head = self.yolo.model[-1]
        head.training = True  # this flag alone: the head would otherwise decode boxes in bfloat16
        outputs = self._raw_outputs(pad_to_multiple(images, self.coarsest_stride))
        head.training = self.training
        outputs = outputs.get("one2many", outputs)
        with torch.autocast(images.device.type, enabled=False):
            centres, strides = make_anchors(outputs["feats"], head.stride)
            distances = head.dfl(outputs["boxes"]).transpose(1, 2)
            corners = dist2bbox(distances, centres, xywh=False) * strides
        corners = clip_boxes_to_image(corners, images.shape[-2:])
        return list(map(_suppress_overlaps, corners, self.confidences(outputs["scores"])))

    def confidences(self, scores: Tensor) -> Tensor:
        return scores.sigmoid()

    def _raw_outputs(self, images: Tensor) -> dict[str, Any]:
        return _in_float32(self.yolo(images))


def _in_float32(outputs: dict[str, Any]) -> dict[str, Any]:
    if "one2many" in outputs:  # YOLOv10 and YOLO26 have two heads
        return {name: _in_float32(head) for name, head in outputs.items()}
    return {
        "boxes": outputs["boxes"].float(),
        "scores": outputs["scores"].float(),
        # Anchors take their grid and their type from these; no value is read.
        "feats": [level[:, :1].detach().float() for level in outputs["feats"]],
    }


def _suppress_overlaps(boxes: Tensor, confidences: Tensor) -> Found:
    """`confidences` is classes x boxes."""
    classes, likely = torch.where(confidences > LOWEST_CONFIDENCE)
    boxes, confidences = boxes[likely], confidences[classes, likely]
    kept = batched_nms(boxes, confidences, classes, NMS_IOU)[:MOST_DETECTIONS]
    return Found(boxes[kept], classes[kept], confidences[kept])
