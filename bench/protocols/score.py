"""The one scorer of task models, and the only stage of a protocol that sees test images."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from bench.protocols.detection import Detection
from bench.protocols.fit import initial_network
from bench.protocols.job import TaskJob
from bench.protocols.protocol import NothingToScoreError
from bench.work import Work
from bench_datasets.dataset import DataError
from bench_datasets.image_set import ImageSet

PIXELS_A_BATCH = 250_000


def score_task_model(work: Work, job: TaskJob, model: Path, test: Path) -> dict[str, Any]:
    """Score the model in the folder `model` on the image set in the folder `test`."""
    protocol, frames = job.open_protocol(), ImageSet(test)
    network = initial_network(protocol, model, job.seed, work.runtime.device).eval()
    try:
        with torch.no_grad(), work.runtime.autocast():
            scores = dict(protocol.score(network, frames, _batches(work, frames)))
            if isinstance(protocol, Detection):
                from bench.diagnosis.pictures import detection_pictures  # it loads torchvision

                scores["pictures"] = detection_pictures(protocol, network, frames, work.folder)
            return scores
    except NothingToScoreError as error:
        raise DataError(f"{test}: nothing for {protocol.title} to score: {error}") from error


def _batches(work: Work, frames: ImageSet) -> Iterator[range]:
    batch_size = max(1, PIXELS_A_BATCH // (frames.size.width * frames.size.height))
    for first in range(0, len(frames), batch_size):
        batch = range(first, min(first + batch_size, len(frames)))
        yield batch
        work.progress(batch.stop / len(frames))
