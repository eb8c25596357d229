"""The one trainer of task models. Rows of a table differ only in the pixels that it is given."""

import math
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from bench.loop import DivergedError, run_steps
from bench.protocols.batches import Batches, Pool, Pools, Styles, balanced_chances
from bench.protocols.frames import Pixels
from bench.protocols.job import TaskJob
from bench.protocols.joined import JoinedSet, rows
from bench.protocols.protocol import MODEL_FILE, Protocol, TaskSettings
from bench.seeding import derive_seed, labelled_indices, seed_generators
from bench.work import Work
from bench_datasets.dataset import DataError
from bench_datasets.image_set import ImageSet

RAMP_SHARE = 0.05
LONGEST_RAMP = 500
LARGEST_GRADIENT_NORM = 10.0
START_FILE = "start.pt"


def warm_start(work: Work, job: TaskJob, train: Path) -> dict[str, Any]:
    """Train the source-domain model that every row of this seed starts from."""
    protocol, frames = job.open_protocol(), ImageSet(train)
    return _train(
        work,
        protocol,
        initial_network(protocol, None, job.seed, work.runtime.device),
        frames,
        usable=Pools(Pool(np.arange(len(frames)))),
        pixels_at=lambda step: frames.images,
        steps=protocol.settings.warm_steps,
        learning_rate=protocol.settings.warm_learning_rate,
        seed=derive_seed(job.seed, "warm start"),
    )


def _keep_start_file(work: Work, settings: TaskSettings) -> None:
    """It alone describes the user's layers and classes, and may be gone when they export."""
    if settings.start_file:
        shutil.copyfile(settings.start_file, work.folder / START_FILE)


def keep_untouched(work: Work, job: TaskJob) -> dict[str, Any]:
    """Store the model that the user gave."""
    protocol = job.open_protocol()
    _keep_start_file(work, protocol.settings)
    network = initial_network(protocol, None, job.seed, "cpu")
    torch.save(network.state_dict(), work.folder / MODEL_FILE)
    return {"curves": {}}


def fit_task_model(
    work: Work,
    job: TaskJob,
    batches: Batches,
    *,
    source: Path | None = None,
    target: Path | None = None,
    translations: Path | None = None,
    start: Path | None = None,
    target_labels: int | None = None,
) -> dict[str, Any]:
    """Train one row's model. `translations` are of `source`, and bear its labels."""
    protocol = job.open_protocol()
    settings = protocol.settings
    _keep_start_file(work, settings)
    folders = [target if kind == "target" else source for kind in batches.parts]
    sets = [ImageSet(cast(Path, folder)) for folder in folders]
    train = JoinedSet(sets)
    pools, pixels = [], []
    for (kind, parts), frames, first in zip(batches.parts.items(), sets, train.starts, strict=True):
        usable = labelled_indices(
            len(frames), target_labels if kind == "target" else None, job.seed
        )
        if not len(usable):
            raise DataError(f"{frames.folder}: there is no labelled image to train on")
        chances = balanced_chances(frames.classes[usable]) if batches.balanced else None
        pools.append(Pool(first + usable, parts, chances))
        translated = translations if kind == "translated" else None
        pixels.append(_pixels_by_step(frames, translated, batches.styles, settings))
    return _train(
        work,
        protocol,
        initial_network(protocol, start, job.seed, work.runtime.device),
        train,
        usable=Pools(*pools),
        pixels_at=lambda step: train.join([at(step) for at in pixels]),
        steps=settings.steps,
        learning_rate=settings.learning_rate,
        seed=derive_seed(job.seed, "row"),
    )


def _pixels_by_step(
    frames: ImageSet, translations: Path | None, styles: Styles, settings: TaskSettings
) -> Callable[[int], Pixels]:
    if translations is None:
        return lambda step: frames.images
    plain = _open_translations(translations / "plain.npy", frames)
    if styles == "plain":
        return lambda step: plain
    sampled = _open_translations(translations / "sampled.npy", frames)
    if styles == "mixed":
        return lambda step: rows(lambda frame: (plain, sampled)[(frame + step) % 2][frame])
    share = 1.0 if styles == "sampled" else settings.sampled_share
    plain_steps = settings.steps - round(settings.steps * share)
    return lambda step: plain if step < plain_steps else sampled


def initial_network(
    protocol: Protocol[Any], stored: Path | None, seed: int, device: str
) -> nn.Module:
    """The network in the folder `stored`, or else a new one, ready to run on `device`."""
    seed_generators(seed, "task network")
    network = protocol.build_network(fresh=stored is None)
    if stored is not None:
        network.load_state_dict(torch.load(stored / MODEL_FILE, map_location="cpu"))
    return network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def rate_factor(step: int, steps: int, drop_at: float | None) -> float:
    """A short ramp, then a straight line towards zero, or else a tenth from `drop_at` on."""
    ramp = min(1.0, (step + 1) / min(LONGEST_RAMP, math.ceil(steps * RAMP_SHARE)))
    if drop_at is None:
        return ramp * (1 - step / steps)
    return ramp * (1.0 if step < drop_at * steps else 0.1)


def _open_translations(file: Path, frames: ImageSet) -> Pixels:
    pixels = np.load(file, mmap_mode="r")
    if pixels.shape != frames.images.shape or pixels.dtype != np.uint8:
        raise DataError(
            f"{file}: expected uint8 images shaped {frames.images.shape}, "
            f"found {pixels.dtype} shaped {pixels.shape}"
        )
    return pixels


def _make_optimizer(learners: list[nn.Parameter], settings: TaskSettings) -> torch.optim.Optimizer:
    groups = [
        {"params": [p for p in learners if p.ndim > 1], "weight_decay": settings.weight_decay},
        {"params": [p for p in learners if p.ndim <= 1], "weight_decay": 0.0},
    ]
    if settings.optimizer == "sgd":
        return torch.optim.SGD(groups, momentum=0.9)
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)


def _train(
    work: Work,
    protocol: Protocol[Any],
    network: nn.Module,
    frames: ImageSet,
    *,
    usable: Pools,
    pixels_at: Callable[[int], Pixels],
    steps: int,
    learning_rate: float,
    seed: int,
) -> dict[str, Any]:
    objective = protocol.objective(network.train(), frames, usable, seed)
    learners = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizer = _make_optimizer(learners, protocol.settings)

    def take_step(step: int) -> dict[str, Tensor]:
        for group in optimizer.param_groups:
            group["lr"] = learning_rate * rate_factor(step, steps, protocol.settings.drop_at)
        with work.runtime.autocast():
            losses = objective(pixels_at(step), step)
        optimizer.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        nn.utils.clip_grad_norm_(learners, LARGEST_GRADIENT_NORM)
        optimizer.step()
        return losses

    curves = run_steps(work, steps, take_step, {"network": network, "optimizer": optimizer}, seed)
    weights = {name: tensor.cpu() for name, tensor in network.state_dict().items()}
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise DivergedError(f"diverged: the weights of {protocol.title} are not finite")
    torch.save(weights, work.folder / MODEL_FILE)
    return {"curves": curves}
