"""The stages that run a translator: over a whole set, and over a few images for the report."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from bench.seeding import seed_generators
from bench.translator.build import build_method
from bench.translator.inference import Inference
from bench.translator.job import TranslatorJob
from bench.translator.outputs import SAMPLE_IMAGES, SAMPLE_STYLES, write_samples, write_sets
from bench.work import Work
from bench_datasets.image_set import ImageSet


class Translator:
    """A method in evaluation mode, from stored source images to bytes."""

    def __init__(
        self, work: Work, job: TranslatorJob, source: Path, target: Path, weights: Path | None
    ) -> None:
        self.job = job
        self.source, self.target = ImageSet(source), ImageSet(target)
        method = build_method(job, self.source, self.target, work.runtime.device)
        self._infer = Inference(method, weights, work.runtime)
        self.declaration = self._infer.declaration

    def styles(self, count: int, purpose: str) -> Tensor:
        return self._infer.styles(count, self.job.seed, "styles", purpose)

    def __call__(self, first: int, styles: Tensor) -> NDArray[np.uint8]:
        """Translate one image for each style, beginning with the frame `first`."""
        source, frames = self.source, slice(first, first + len(styles))
        labels = source.label_maps[frames] if self.declaration.translates_with_labels else None
        seed_generators(self.job.seed, "translate", first)
        return self._infer(source.images[frames], styles, source.names[frames], labels)


def translate_set(
    work: Work, job: TranslatorJob, source: Path, target: Path, translator: Path | None
) -> dict[str, Any]:
    """Write plain.npy (z = 0) and, for a multimodal method, sampled.npy (one z an image).

    `translator` is the weights file, or the folder that holds it.
    """
    translate = Translator(work, job, source, target, translator)
    sampled = translate.styles(len(translate.source), "set")
    styles = {"plain": torch.zeros_like(sampled)}
    if translate.declaration.style_size:
        styles["sampled"] = sampled
    return write_sets(
        work,
        translate.source,
        list(styles),
        lambda kind, frames: translate(frames.start, styles[kind][frames]),
    )


def translate_samples(
    work: Work, job: TranslatorJob, source: Path, target: Path, translator: Path | None
) -> dict[str, Any]:
    """Write PNGs of the first source images, their translations and real target images."""
    translate = Translator(work, job, source, target, translator)
    count = min(SAMPLE_IMAGES, len(translate.source))
    sampled = translate.styles(SAMPLE_STYLES, "samples")
    styles = [torch.zeros_like(sampled[0]), *(sampled if translate.declaration.style_size else ())]
    columns = [translate(0, style.repeat(count, 1)) for style in styles]
    return write_samples(work, translate.source, translate.target, columns)
