"""A few images of each split as training sees them, with their labels drawn on."""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
from matplotlib import colormaps, font_manager
from PIL import Image, ImageDraw, ImageFont

from bench.inspection.census import Part
from bench.protocols.frames import large_enough
from bench_datasets.custom.frame import CustomFrame
from bench_datasets.dataset import DatasetInfo, Frame
from bench_datasets.samples import VOID, Sample, Size

_COLUMNS = 5
_TILE_SIDE = 320
_LINE = 18
_GAP = 6
_GREY = (170, 170, 170)
# The strong colours first, and no greys, which stand for boxes that do not count.
_COLOURS = colormaps["tab20"](
    [each for first in (0, 1) for each in range(first, 20, 2) if each not in (14, 15)], bytes=True
)[:, :3]


def contact_sheet(
    parts: Mapping[Part, Sequence[Frame]], info: DatasetInfo, size: Size, min_box: float
) -> Image.Image:
    rows = [row for part, frames in parts.items() for row in _rows(part, frames, info)]
    scale = _TILE_SIDE / max(size)
    tile = Size(round(size.width * scale), round(size.height * scale))
    step = Size(tile.width + _GAP, tile.height + 2 * _LINE + _GAP)
    names = info.map_classes if info.map_kind == "masks" else ()
    legend_lines = -(-len(names) // _COLUMNS)
    height = len(rows) * step.height + legend_lines * _LINE + _GAP
    sheet = Image.new("RGB", (_COLUMNS * step.width + _GAP, height), "white")
    pen = ImageDraw.Draw(sheet)
    pen.font = font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 11)
    for row, (title, frames) in enumerate(rows):
        top = row * step.height + _GAP
        pen.text((_GAP, top), title, "black", font.font_variant(size=14))
        for column, frame in enumerate(frames):
            left, sample = column * step.width + _GAP, frame.load(size)
            sheet.paste(_drawn(sample, info, tile, min_box, font), (left, top + _LINE))
            pen.text((left, top + _LINE + tile.height + 2), frame.name[: tile.width // 8], "#555")
    for index, name in enumerate(names):
        line, column = divmod(index, _COLUMNS)
        left, top = column * step.width + _GAP, len(rows) * step.height + line * _LINE + _GAP
        pen.rectangle((left, top, left + 12, top + 12), _colour(index))
        pen.text((left + _LINE, top), name, "black")
    return sheet


def _rows(part: Part, frames: Sequence[Frame], info: DatasetInfo) -> list[tuple[str, list[Frame]]]:
    def is_unlabelled(frame: Frame) -> bool:
        return isinstance(frame, CustomFrame) and frame.labels is None

    title = f"{getattr(info, part[0])} {part[1]}"
    rows = [
        (title, list(islice((it for it in frames if not is_unlabelled(it)), _COLUMNS))),
        (f"{title}, unlabelled", list(islice(filter(is_unlabelled, frames), _COLUMNS))),
    ]
    return [row for row in rows if row[1]]


def _colour(index: int) -> tuple[int, ...]:
    return tuple(_COLOURS[index % len(_COLOURS)].tolist())


def _drawn(
    sample: Sample, info: DatasetInfo, tile: Size, min_box: float, font: ImageFont.FreeTypeFont
) -> Image.Image:
    pixels = sample.image
    if sample.mask is not None:
        tinted = pixels // 2 + _COLOURS[sample.mask % len(_COLOURS)] // 2
        pixels = np.where(sample.mask[..., None] == VOID, pixels, tinted)
    image = Image.fromarray(pixels).resize(tile, Image.Resampling.BILINEAR)
    pen = ImageDraw.Draw(image)

    def write(text: str, left: float, top: float) -> None:
        pen.text((left, top), text, "white", font, stroke_width=1, stroke_fill="black")

    if (objects := sample.objects) is not None:
        counted = ~objects.ignored & large_enough(objects.boxes, min_box)
        boxes = (objects.boxes * tile.width / pixels.shape[1]).tolist()
        for box, index, counts in zip(boxes, objects.classes, counted, strict=True):
            pen.rectangle(box, outline=_colour(index) if counts else _GREY, width=1 + bool(counts))
            if counts:
                write(info.object_classes[index], box[0], max(box[1] - 13, 0))
    elif sample.image_class is not None:
        write(info.map_classes[sample.image_class], 4, 2)
    return image
