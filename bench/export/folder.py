"""Translates a folder of images on all cores, a few images at a time."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np
import torch
from PIL import Image

from bench.config.settings import LARGEST_SIDE
from bench.cores import usable_cores, usable_memory
from bench.errors import UsageError
from bench.export.folder_listing import FolderLabels, by_name
from bench.export.image_files import ImageFormat, save_image, stamp_of
from bench.export.translator import LoadedTranslator
from bench.storage.fingerprints import digest
from bench.translator.inference import Pixels
from bench.translator.settings import SMALLEST_SIDE
from bench_datasets.custom.bit_depth import bits_used, require_full_range
from bench_datasets.custom.problems import Problems
from bench_datasets.dataset import DataError
from bench_datasets.decoding import LARGEST_IMAGE_FILE, load_image, read_at_most, upright_size
from bench_datasets.samples import Size

# Larger batches than this leave a processor's cache, and are slower.
PIXELS_AT_ONCE = {"cpu": 64_000, "cuda": 1_000_000, "mps": 500_000}
BYTES_A_PIXEL = 2000  # of a full-size generator's feature maps, with room to spare
STAMP = "i2i-bench "


@dataclass(frozen=True, kw_only=True)
class FolderOptions:
    styles: int = 0  # 0: the one plain translation
    size: Size | Literal["original"] | None = None  # None: as trained
    resize_back: bool = False
    format: ImageFormat = "png"
    labels: Path | None = None
    style_seed: int = 0


@dataclass(frozen=True)
class FolderResult:
    written: int
    kept: int  # files that an earlier, equal call had written


@dataclass
class _Task:
    name: str
    image: Path
    stamp: str = ""
    outputs: dict[int, Path] = field(default_factory=dict)  # by style; only the missing ones


class _Loaded(NamedTuple):
    task: _Task
    pixels: Pixels
    original: Size
    labels: Pixels | None


class FolderTranslation:
    def __init__(
        self, translator: LoadedTranslator, images: Path, out: Path, options: FolderOptions
    ) -> None:
        _check(translator, images, out, options)
        self._translator, self._images, self._out, self._options = translator, images, out, options
        self._size = None if options.size == "original" else options.size or translator.size
        self._styles = range(1, options.styles + 1) if options.styles else range(1)
        self._labels = None
        if translator.declaration.translates_with_labels:
            self._labels = FolderLabels.open(translator.info, options.labels)
        self._problems = Problems()

    def run(self, progress: Callable[[int, int], None] = lambda done, count: None) -> FolderResult:
        """Images that cannot be read are reported together, once all the others are written."""
        every = [self._task(name, image) for name, image in by_name(self._images).items()]
        require_full_range(_bit_depths(task.image for task in every), self._problems)
        self._problems.raise_any()
        tasks = [task for task in every if task.outputs]
        size = self._size or self._largest(tasks)
        pixels, cores = size.width * size.height, usable_cores()
        at_once = PIXELS_AT_ONCE[self._translator.runtime.device] // pixels if self._size else 1
        at_once = max(1, min(at_once, len(tasks) // cores))
        batches = [tasks[first : first + at_once] for first in range(0, len(tasks), at_once)]
        room = usable_memory() // (at_once * pixels * BYTES_A_PIXEL)
        workers = max(1, min(cores, len(batches), room))

        done = 0
        # Whole images on each core are faster than each layer on all cores.
        threads = cores // workers if self._translator.is_pure else cores
        with _pool(workers, threads) as pool:
            waiting: deque[Future[int]] = deque()
            for number, batch in enumerate(batches, 1):
                waiting.append(pool.submit(self._translate, batch))
                while len(waiting) > (2 * workers if number < len(batches) else 0):
                    done += waiting.popleft().result()
                    progress(done, len(tasks))
        self._problems.raise_any()
        written = sum(len(task.outputs) for task in tasks)
        return FolderResult(written, len(every) * len(self._styles) - written)

    def _task(self, name: str, image: Path) -> _Task:
        task = _Task(name, image)
        relative = image.relative_to(self._images).with_suffix(f".{self._options.format}")
        for style in self._styles:
            file = self._out / (f"style{style}" if style else "") / relative
            if not os.path.lexists(file):
                task.outputs[style] = file
            elif stamp_of(file) != self._stamp(task):
                self._problems.add(
                    "files in the way",
                    f"{file}: exists, and is not this translation of {image.name} as it is now; "
                    "nothing is overwritten, so move it or give another --out",
                )
        return task

    def _stamp(self, task: _Task) -> str:
        """What an output was made from. By it, the same call knows its own files and goes on."""
        if not task.stamp:
            masks = (self._labels and self._labels.masks) or {}
            files = filter(None, (task.image, masks.get(task.name)))
            contents = [sha256(read_at_most(f, LARGEST_IMAGE_FILE)).hexdigest() for f in files]
            how = self._size, self._options.resize_back, self._options.style_seed
            task.stamp = STAMP + digest(self._translator.fingerprint, how, contents)
        return task.stamp

    def _largest(self, tasks: Sequence[_Task]) -> Size:
        sizes = [Size(SMALLEST_SIDE, SMALLEST_SIDE)]
        for task in tasks:
            with self._problems.noting("images"):
                sizes.append(_own_size(task.image))
        return max(sizes, key=lambda size: size.width * size.height)

    def _load(self, task: _Task) -> _Loaded:
        size = self._size or _own_size(task.image)
        pixels, original = load_image(task.image, size)
        labels = self._labels.load(task.name, task.image, original, size) if self._labels else None
        return _Loaded(task, pixels, original, labels)

    def _translate(self, batch: Sequence[_Task]) -> int:
        loaded = []
        for task in batch:
            with self._problems.noting("images"):
                loaded.append(self._load(task))
        for style in self._styles:
            if not (wanted := [each for each in loaded if style in each.task.outputs]):
                continue
            maps = [each.labels for each in wanted if each.labels is not None]
            results = self._translator(
                np.stack([each.pixels for each in wanted]),
                [each.task.name for each in wanted],
                style,
                self._options.style_seed,
                np.stack(maps) if maps else None,
            )
            for each, pixels in zip(wanted, results, strict=True):
                if self._options.resize_back:
                    resized = Image.fromarray(pixels).resize(
                        each.original, Image.Resampling.BICUBIC
                    )
                    pixels = np.asarray(resized)
                save_image(pixels, each.task.outputs[style], self._stamp(each.task))
        return len(batch)


def _check(translator: LoadedTranslator, images: Path, out: Path, options: FolderOptions) -> None:
    if out.exists() and not out.is_dir():
        raise UsageError(f"--out {out} is a file, not a folder")
    if out.is_relative_to(images):
        raise UsageError(f"--out {out} lies in the folder of images: give one outside it")
    if options.format not in get_args(ImageFormat) or options.styles < 0:
        raise UsageError("the format is png or jpg, and the number of styles is not negative")
    translator.require_fitting(styled=options.styles > 0, labelled=options.labels is not None)


def _bit_depths(images: Iterable[Path]) -> Iterator[tuple[Path, int]]:
    for image in images:
        if image.suffix.lower() in (".png", ".tif", ".tiff"):
            with suppress(DataError):  # it is reported when it is to be translated
                yield image, bits_used(image)


def _own_size(image: Path) -> Size:
    size = upright_size(image)
    if min(size) < SMALLEST_SIDE or max(size) > LARGEST_SIDE:
        raise DataError(
            f"{image}: is {size}, and a side that is translated has {SMALLEST_SIDE} to "
            f"{LARGEST_SIDE} pixels; give --size WxH"
        )
    return size


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _pool(workers: int, threads: int) -> Iterator[ThreadPoolExecutor]:
    with torch_threads(threads):
        pool = ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(threads,))
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
