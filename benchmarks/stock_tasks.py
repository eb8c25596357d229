"""The task models as they are usually trained: by Ultralytics' trainer, or in a DataLoader loop.

They get the same network, batch, optimiser, augmentation and cached images as ours. Each calls
`tick` after every step.
"""

import io
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
import yaml
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset, RandomSampler
from torchvision import tv_tensors
from torchvision.models.detection.transform import GeneralizedRCNNTransform
from torchvision.ops import MultiScaleRoIAlign, box_convert
from torchvision.transforms import v2

from bench.protocols.fit import LARGEST_GRADIENT_NORM
from bench.protocols.frames import IMAGENET_MEAN_AND_STD, large_enough
from bench.protocols.job import TaskJob
from bench_datasets.image_set import ImageSet
from bench_datasets.samples import VOID

Tick = Callable[[], None]


def _boxes(frames: ImageSet, index: int, min_box: float) -> Tensor:
    objects = frames.objects(index)
    return torch.from_numpy(objects.boxes[~objects.ignored & large_enough(objects.boxes, min_box)])


class _Frames(Dataset):
    def __init__(self, frames: ImageSet, labels: list[Any], jitter: float, *last: Any) -> None:
        self.images = [tv_tensors.Image(torch.tensor(i).permute(2, 0, 1)) for i in frames.images]
        self.labels = labels
        self.transform = v2.Compose(
            [
                v2.RandomHorizontalFlip(),
                v2.RandomAffine(
                    degrees=0,
                    translate=(jitter / 2, jitter / 2),
                    scale=(1 - jitter, 1 + jitter),
                    interpolation=v2.InterpolationMode.BILINEAR,
                    fill={tv_tensors.Image: 128, tv_tensors.Mask: VOID},
                ),
                v2.ToDtype(torch.float32, scale=True),
                *last,
            ]
        )

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: int) -> Any:
        return self.transform(self.images[index], self.labels[index])


def _loop(
    network: nn.Module,
    data: _Frames,
    loss: Callable[[Any, Any], Tensor],
    settings: Any,
    tick: Tick,
) -> None:
    sampler = RandomSampler(data, num_samples=settings.warm_steps * settings.batch_size)
    loader = DataLoader(data, settings.batch_size, sampler=sampler, collate_fn=_side_by_side)
    optimiser = torch.optim.AdamW(network.train().parameters(), settings.warm_learning_rate)
    for images, labels in loader:
        optimiser.zero_grad()
        loss(images, labels).backward()
        nn.utils.clip_grad_norm_(network.parameters(), LARGEST_GRADIENT_NORM)
        optimiser.step()
        tick()


def _side_by_side(samples: list[Any]) -> list[Any]:
    return list(zip(*samples, strict=True))


def faster_rcnn(job: TaskJob, frames: ImageSet, tick: Tick) -> None:
    protocol, size = job.open_protocol(), frames.size
    settings, network = protocol.settings, protocol.build_network(fresh=True).get_submodule("rcnn")
    network.transform = GeneralizedRCNNTransform(*sorted(size), *IMAGENET_MEAN_AND_STD.tolist())
    network.get_submodule("roi_heads").box_roi_pool = MultiScaleRoIAlign(["0"], 4, 1)
    labels = []
    for index in range(len(frames)):
        corners = _boxes(frames, index, settings.min_box)
        boxes = tv_tensors.BoundingBoxes(corners, format="XYXY", canvas_size=size[::-1])
        labels.append({"boxes": boxes, "labels": torch.ones(len(boxes), dtype=torch.long)})
    data = _Frames(frames, labels, settings.jitter, v2.SanitizeBoundingBoxes(), v2.ToPureTensor())

    def loss(images: list[Tensor], targets: list[dict[str, Tensor]]) -> Tensor:
        return torch.stack(list(network(images, targets).values())).sum()

    _loop(network, data, loss, settings, tick)


def _interpolate(scores: Tensor, factor: int) -> Tensor:
    return functional.interpolate(scores, scale_factor=factor, mode="bilinear")


def fcn(job: TaskJob, frames: ImageSet, tick: Tick) -> None:
    protocol = job.open_protocol()
    network = protocol.build_network(fresh=True)
    labels = [tv_tensors.Mask(torch.tensor(each)) for each in frames.label_maps]
    data = _Frames(frames, labels, protocol.settings.jitter, v2.ToPureTensor())

    def loss(images: list[Tensor], maps: list[Tensor]) -> Tensor:
        logits = network(torch.stack(images).contiguous())
        return functional.cross_entropy(logits, torch.stack(maps).long(), ignore_index=VOID)

    with patch("bench.protocols.fcn_network._upsample", _interpolate):
        _loop(network, data, loss, protocol.settings, tick)


def _write_yolo_set(frames: ImageSet, min_box: float, folder: Path) -> Path:
    for part in ("images", "labels"):
        (folder / part).mkdir()
    for index, pixels in enumerate(frames.images):
        Image.fromarray(pixels).save(folder / f"images/{index}.png")
        boxes = box_convert(_boxes(frames, index, min_box), "xyxy", "cxcywh")
        shares = (boxes / torch.tensor(frames.size).repeat(2)).tolist()
        lines = [" ".join(map(str, [0, *box])) + "\n" for box in shares]
        (folder / f"labels/{index}.txt").write_text("".join(lines))
    description = {"path": str(folder), "train": "images", "val": "images", "names": ["vehicle"]}
    (folder / "data.yaml").write_text(yaml.safe_dump(description))
    return folder / "data.yaml"


class _EnoughStepsError(Exception):
    """Leaves Ultralytics' trainer before it validates."""


def yolo(job: TaskJob, frames: ImageSet, tick: Tick) -> None:
    threads, settings = torch.get_num_threads(), job.open_protocol().settings
    from ultralytics import YOLO
    from ultralytics.utils import SETTINGS

    SETTINGS["mlflow"] = False
    steps = iter(range(settings.warm_steps - 1, -1, -1))

    def after_step(trainer: object) -> None:
        tick()
        if not next(steps):
            raise _EnoughStepsError

    model = YOLO(f"{settings.network}.yaml")
    # By itself it would leave one core unused.
    model.add_callback("on_train_start", lambda trainer: torch.set_num_threads(threads))
    model.add_callback("on_train_batch_end", after_step)
    with (
        tempfile.TemporaryDirectory() as folder,
        patch("ultralytics.data.utils.check_font"),  # a download
        redirect_stdout(io.StringIO()),
        suppress(_EnoughStepsError),
    ):
        model.train(
            data=_write_yolo_set(frames, settings.min_box, Path(folder)),
            project=folder,
            device="cpu",
            cache="ram",
            imgsz=max(frames.size),
            rect=True,
            batch=settings.batch_size,
            nbs=settings.batch_size,
            optimizer="AdamW",
            lr0=settings.warm_learning_rate,
            scale=settings.jitter,
            translate=settings.jitter / 2,
            **dict.fromkeys(("mosaic", "hsv_h", "hsv_s", "hsv_v", "warmup_epochs"), 0.0),
            **dict.fromkeys(("amp", "val", "save", "plots"), False),
        )


TRAINERS = {"yolo": yolo, "faster-rcnn": faster_rcnn, "fcn": fcn}
