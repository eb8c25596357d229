"""The stage that translates held-out source images under several z."""

import hashlib
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bench.diversity.protocol import DiversitySettings
from bench.protocols.frames import large_enough
from bench.translator.job import TranslatorJob
from bench.translator.translate import Translator
from bench.work import Work
from bench_datasets.dataset import DataError
from bench_datasets.image_set import ImageSet
from bench_datasets.samples import Objects
from reports.study import STYLES

CROPS_FILE = "crops.npy"  # pairs x 2 x side x side x 3

Box = tuple[float, float, float, float]


def largest_box(objects: Objects, classes: list[int], min_box: float) -> Box | None:
    counted = ~objects.ignored & np.isin(objects.classes, classes)
    boxes = objects.boxes[counted & large_enough(objects.boxes, min_box)].tolist()
    if not boxes:
        return None
    left, top, right, bottom = max(boxes, key=lambda b: (b[2] - b[0]) * (b[3] - b[1]))
    return left, top, right, bottom


def cut_out(pixels: NDArray[np.uint8], box: Box, side: int) -> NDArray[np.uint8]:
    """The whole pixels of a box, stretched to a square. Nothing outside it bleeds in."""
    left, top, right, bottom = (max(0, round(edge)) for edge in box)
    patch = Image.fromarray(pixels[top:bottom, left:right])
    return np.asarray(patch.resize((side, side), Image.Resampling.BILINEAR))


def translate_variations(
    work: Work,
    job: TranslatorJob,
    settings: DiversitySettings,
    held_out: Path,
    target: Path,
    translator: Path | None,
) -> dict[str, Any]:
    """Write pairs of crops for LPIPS, and for the rating study a sheet of each first image."""
    translate = Translator(work, job, held_out, target, translator)
    chosen = _choose(translate.source, settings, settings.class_indices(job.info))

    def versions(frame: int, count: int, purpose: str) -> list[NDArray[np.uint8]]:
        # One at a time, so that any other randomness in the method repeats and only z differs.
        styles = translate.styles(count, f"{purpose} {frame}")
        return [translate(frame, style[None])[0] for style in styles]

    side = settings.crop_size
    shape = len(chosen) * settings.pairs, 2, side, side, 3
    crops = np.lib.format.open_memmap(work.folder / CROPS_FILE, "w+", np.uint8, shape)
    by_image = crops.reshape(len(chosen), -1, side, side, 3)
    sheets = []
    for done, (frame, box) in enumerate(chosen):
        translations = versions(frame, 2 * settings.pairs, "diversity")
        by_image[done] = [cut_out(pixels, box, side) for pixels in translations]
        if done < settings.study_images:
            shown = [translate.source.images[frame], *versions(frame, STYLES, "study")]
            sheets.append(_save_sheet(np.concatenate(shown), work.folder))
        work.progress((done + 1) / len(chosen))
    crops.flush()
    return {"images": len(chosen), "sheets": sheets}


def _choose(
    frames: ImageSet, settings: DiversitySettings, classes: list[int]
) -> list[tuple[int, Box]]:
    boxes = (largest_box(frames.objects(i), classes, settings.min_box) for i in range(len(frames)))
    found = ((frame, box) for frame, box in enumerate(boxes) if box)
    if chosen := list(islice(found, settings.images)):
        return chosen
    raise DataError(
        f"no held-out source image has a vehicle of {settings.min_box:g} px or more: "
        "raise image_size, or lower protocols.diversity.min_box"
    )


def _save_sheet(pixels: NDArray[np.uint8], folder: Path) -> str:
    """Named after its pixels: a rating counts for as long as a row has a sheet of that name."""
    name = f"{hashlib.sha256(pixels.tobytes()).hexdigest()[:24]}.png"
    Image.fromarray(pixels).save(folder / name)
    return name
