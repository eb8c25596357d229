"""The stage that counts the objects which a detector still finds after translation."""

import heapq
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch

from bench.diagnosis.matching import Outcome, areas, match
from bench.diagnosis.pictures import boxes_of, save
from bench.protocols.detection import Detection
from bench.protocols.detector import Detector
from bench.protocols.fit import initial_network
from bench.protocols.frames import Pixels, device_of, to_images
from bench.protocols.job import TaskJob
from bench.translator.job import TranslatorJob
from bench.translator.outputs import PIXELS_AT_ONCE
from bench.translator.translate import Translator
from bench.work import Work
from bench_datasets.image_set import ImageSet
from bench_datasets.samples import Size

SIZES = ("survival_small", "survival_medium", "survival_large")
METRICS = ("survival", *SIZES, "invented")
WORST_CASES = 3

_SIZE_LIMITS = (0.1, 0.2)  # an object's side as a share of the image's, both as roots of areas


def size_limits(size: Size) -> list[float]:
    """The sides, in pixels, from which an object is medium and large."""
    return [share * math.sqrt(size.width * size.height) for share in _SIZE_LIMITS]


def measure_survival(
    work: Work,
    task: TaskJob,
    model: Path,
    held_out: Path,
    images: int,
    confidence: float,
    job: TranslatorJob | None = None,
    target: Path | None = None,
    translator: Path | None = None,
) -> dict[str, Any]:
    """Run the detector in `model` on the first `images` of `held_out`, translated if `job`."""
    protocol, frames = cast(Detection[Any], task.open_protocol()), ImageSet(held_out)
    network = cast(Detector, initial_network(protocol, model, task.seed, work.runtime.device))
    network.eval()
    translate = Translator(work, job, held_out, target, translator) if job and target else None
    count = min(images, len(frames))
    outcomes: list[Outcome] = []
    worst: list[tuple[float, int, Pixels]] = []
    for pixels in _batches(frames, count, translate):
        with torch.no_grad(), work.runtime.autocast():
            found = network.detect(to_images(pixels, range(len(pixels)), device_of(network)))
        for index, (image, each) in enumerate(zip(pixels, found, strict=True), len(outcomes)):
            outcomes.append(match(each, protocol.counted(frames.objects(index)), confidence))
            if damage := _damage(outcomes[-1]):
                worst = heapq.nlargest(WORST_CASES, [*worst, (damage, index, image)])
        work.progress(len(outcomes) / count)
    if not any(len(outcome.labels) for outcome in outcomes):
        return {"status": "n/a", "reason": "no held-out image has an object that counts"}
    pictures = [
        {
            "file": save(image, work.folder, f"worst-{index}.png"),
            "before": save(frames.images[index], work.folder, f"before-{index}.png") if job else "",
            "boxes": list(boxes_of(outcomes[index], outcomes[index].invented)),
            "note": frames.names[index],
        }
        for _, index, image in worst
    ]
    return {"metrics": survival_metrics(outcomes, frames.size), "pictures": pictures}


def survival_metrics(outcomes: list[Outcome], size: Size) -> dict[str, float]:
    kept = ~np.concatenate([outcome.lost for outcome in outcomes])
    sides = np.sqrt(np.concatenate([areas(outcome.labels) for outcome in outcomes]))
    sizes = np.digitize(sides, size_limits(size))
    shares = {"survival": kept} | {name: kept[sizes == each] for each, name in enumerate(SIZES)}
    metrics = {name: 100 * float(each.mean()) for name, each in shares.items() if len(each)}
    return metrics | {"invented": float(np.mean([each.invented.sum() for each in outcomes]))}


def _batches(frames: ImageSet, count: int, translate: Translator | None) -> Iterator[Pixels]:
    step = max(1, PIXELS_AT_ONCE // (frames.size.width * frames.size.height))
    for first in range(0, count, step):
        pixels = frames.images[first : min(first + step, count)]
        if translate:
            pixels = translate(first, translate.styles(len(pixels), f"survival {first}"))
        yield pixels


def _damage(outcome: Outcome) -> float:
    """By their sides, as far objects are lost under any translation and would fill a count."""
    wrong = np.concatenate([outcome.labels[outcome.lost], outcome.detections[outcome.invented]])
    return float(np.sqrt(areas(wrong).clip(min=0)).sum())
