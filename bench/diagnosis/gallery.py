"""The stage that draws a row's sample translations, with their labels to lay over them."""

import colorsys
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from bench.diagnosis.pictures import Picture, box
from bench.translator.translate import translate_samples
from bench.work import Work
from bench_datasets.dataset import DatasetInfo
from bench_datasets.image_set import ImageSet
from bench_datasets.samples import VOID

_GOLDEN_SHARE = 0.382  # of the colour wheel: any number of classes then lie well apart


def draw_gallery(work: Work, info: DatasetInfo, source: Path, **rest: Any) -> dict[str, Any]:
    """`info` describes `source`, wherever the translator learnt."""
    samples, frames = translate_samples(work, source=source, **rest), ImageSet(source)
    shown = range(len(samples["inputs"]))
    return samples | {"labels": [_labels(frames, index, info, work.folder) for index in shown]}


def _labels(frames: ImageSet, index: int, info: DatasetInfo, folder: Path) -> Picture:
    label_map, objects = frames.label_maps[index], frames.objects(index)
    present = [each for each in np.unique(label_map).tolist() if each != VOID]
    if info.map_kind == "classes":
        return {"note": ", ".join(info.map_classes[each] for each in present)}
    picture: Picture = {
        "boxes": [
            box(objects.boxes[each], "label", name=info.object_classes[objects.classes[each]])
            for each in np.flatnonzero(~objects.ignored)
        ]
    }
    if info.map_kind == "masks":
        mask = Image.fromarray(label_map)
        mask.putpalette(b"".join(map(_colour, range(VOID + 1))))
        picture["file"] = f"labels-{index}.png"
        mask.save(folder / picture["file"], transparency=VOID)
        picture["legend"] = {info.map_classes[each]: f"#{_colour(each).hex()}" for each in present}
    return picture


def _colour(index: int) -> bytes:
    shares = colorsys.hsv_to_rgb((0.55 + index * _GOLDEN_SHARE) % 1, 0.75, 1 - 0.2 * (index % 3))
    return bytes(round(255 * share) for share in shares)
