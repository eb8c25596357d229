"""The stages that run a translator: over a whole set, and over a few images for the report."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor
from torch.nn import functional

from bench.loop import DivergedError
from bench.seeding import derive_seed, seed_generators
from bench.translator.batches import to_floats, to_pixels
from bench.translator.build import WEIGHTS_FILE, build_method
from bench.translator.job import TranslatorJob
from bench.work import Work
from bench_datasets.growing_arrays import growing_arrays
from bench_datasets.image_set import ImageSet
from bench_datasets.samples import VOID, Batch

PIXELS_AT_ONCE = 250_000
LARGEST_VALUE = 1.5  # a little overshoot is clipped; more means that the scale is wrong
SAMPLE_IMAGES = 6
SAMPLE_STYLES = 3


class Translator:
    """A method in evaluation mode, from stored source images to bytes."""

    def __init__(
        self, work: Work, job: TranslatorJob, source: Path, target: Path, weights: Path | None
    ) -> None:
        self.job, self.runtime = job, work.runtime
        self.source, self.target = ImageSet(source), ImageSet(target)
        self.method = build_method(job, self.source, self.target, work.runtime.device).eval()
        self.declaration = self.method.declare(self.method.settings)
        if self.declaration.learns:
            if weights is None:
                raise ValueError(f"{job.method} must be trained before it translates")
            file = weights / WEIGHTS_FILE if weights.is_dir() else weights
            self.method.load_state_dict(torch.load(file, map_location="cpu", weights_only=True))

    def styles(self, count: int, purpose: str) -> Tensor:
        random = torch.Generator().manual_seed(derive_seed(self.job.seed, "styles", purpose))
        return torch.randn(count, self.declaration.style_size, generator=random)

    def _padded_batch(self, frames: slice) -> Batch:
        device, multiple = self.runtime.device, self.method.size_multiple
        width, height = self.source.size
        padding = (0, -width % multiple, 0, -height % multiple)
        images = to_floats(self.source.images[frames], device)
        images = functional.pad(images, padding, "replicate") if any(padding) else images
        labels = None
        if self.declaration.translates_with_labels:
            labels = torch.tensor(self.source.label_maps[frames], device=device).long()
            labels = functional.pad(labels, padding, value=VOID)
        # The usual layout, so that a plug-in may call `view`; convolutions change it as they need.
        return Batch(images.contiguous(), labels, tuple(self.source.names[frames]))

    def _check(self, output: object, batch: Batch) -> Tensor:
        said = f"{self.job.method}: translate returned"
        if not isinstance(output, Tensor):
            raise TypeError(f"{said} {type(output).__name__}, not a tensor")
        if output.shape != batch.images.shape:
            shapes = f"{tuple(output.shape)} for images of shape {tuple(batch.images.shape)}"
            raise ValueError(f"{said} the shape {shapes}")
        if not output.isfinite().all():
            raise DivergedError(f"{said} values that are not finite (NaN or infinity)")
        low, high = output.min().item(), output.max().item()
        if max(-low, high) > LARGEST_VALUE:
            raise ValueError(f"{said} values from {low:.3g} to {high:.3g}; the range is [-1, 1]")
        return output

    def __call__(self, first: int, styles: Tensor) -> NDArray[np.uint8]:
        """Translate one image for each style, beginning with the frame `first`."""
        batch = self._padded_batch(slice(first, first + len(styles)))
        seed_generators(self.job.seed, "translate", first)
        with torch.no_grad(), self.runtime.autocast():
            output = self.method.translate(batch, styles.to(self.runtime.device))
        width, height = self.source.size
        return to_pixels(self._check(output, batch)[..., :height, :width])


def translate_set(
    work: Work, job: TranslatorJob, source: Path, target: Path, translator: Path | None
) -> dict[str, Any]:
    """Write plain.npy (z = 0) and, for a multimodal method, sampled.npy (one z an image).

    `translator` is the weights file, or the folder that holds it.
    """
    translate = Translator(work, job, source, target, translator)
    count, (width, height) = len(translate.source), translate.source.size
    sampled = translate.styles(count, "set")
    outputs = {"plain.npy": torch.zeros_like(sampled)}
    if translate.declaration.style_size:
        outputs["sampled.npy"] = sampled
    chunk = max(1, PIXELS_AT_ONCE // (width * height))
    shapes = dict.fromkeys(outputs, (count, height, width, 3))
    with growing_arrays(work.folder, shapes, work.resume) as written:
        for first in range(written.rows, count, chunk):
            made = [translate(first, styles[first : first + chunk]) for styles in outputs.values()]
            work.progress(min(1, (first + chunk) / count))  # first: it refuses edited code
            written.append(made)
    return {"images": count, "files": list(outputs)}


def translate_samples(
    work: Work, job: TranslatorJob, source: Path, target: Path, translator: Path | None
) -> dict[str, Any]:
    """Write PNGs of the first source images, their translations and real target images."""
    translate = Translator(work, job, source, target, translator)
    count = min(SAMPLE_IMAGES, len(translate.source))

    def save(stem: str, images: NDArray[np.uint8]) -> list[str]:
        names = [f"{stem}-{index}.png" for index in range(len(images))]
        for name, pixels in zip(names, images, strict=True):
            Image.fromarray(pixels).save(work.folder / name)
        return names

    styles = translate.styles(SAMPLE_STYLES, "samples")
    columns = {"plain": torch.zeros_like(styles[0])}
    if translate.declaration.style_size:
        columns |= {f"style{number}": style for number, style in enumerate(styles, 1)}
    files = [save(stem, translate(0, style.repeat(count, 1))) for stem, style in columns.items()]
    references = translate.target.images[np.arange(count) % len(translate.target)]
    return {
        "inputs": save("input", translate.source.images[:count]),
        "references": save("reference", references),
        "samples": [list(row) for row in zip(*files, strict=True)],
    }
