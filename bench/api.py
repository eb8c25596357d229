"""`bench translate` and `bench export` from Python. See docs/export.md."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import TypeAdapter, ValidationError

from bench.config.settings import ImageSize
from bench.errors import UsageError
from bench.export import detector, inputs, numbers, training_set
from bench.export.folder import FolderOptions, FolderResult, FolderTranslation
from bench.export.image_files import ImageFormat
from bench.export.label_formats import LabelFormat
from bench.export.rows import RowChoice
from bench.export.translator import open_translator
from bench.machine import choose_runtime
from bench.offline import keep_libraries_offline
from bench.plugins import load_plugins
from bench_datasets.dataset import DataError
from bench_datasets.decoding import resize_mask
from bench_datasets.samples import Size

__all__ = [
    "DataError",
    "FolderResult",
    "Translator",
    "UsageError",
    "export_detector",
    "export_inputs",
    "export_training_set",
]

PathLike = str | os.PathLike[str]
Progress = Callable[[int, int], None]
"""Called with the number of images that are done, and the number of all."""


def _quiet(done: int, count: int) -> None: ...


def _path(path: PathLike) -> Path:
    return Path(path).expanduser().resolve()


def _load(plugins: Iterable[PathLike]) -> None:
    keep_libraries_offline()  # before a plug-in can import one
    load_plugins(map(_path, plugins))


def _size(size: str | None) -> Size | Literal["original"] | None:
    if size is None or size == "original":
        return "original" if size else None
    try:
        return TypeAdapter(ImageSize).validate_python(size)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise UsageError(f"--size {size}: {cause}; or give 'original'") from error


class Translator:
    """A trained translator: `path` is a run's output folder, or one translator's folder."""

    def __init__(
        self,
        path: PathLike,
        *,
        method: str | None = None,
        variant: str | None = None,
        dataset: str | None = None,
        seed: int | None = None,
        device: Literal["auto", "cpu", "cuda", "mps"] = "auto",
        precision: Literal["auto", "float32", "bfloat16"] = "auto",
        plugins: Iterable[PathLike] = (),
    ) -> None:
        _load(plugins)
        choice = RowChoice(method=method, variant=variant, dataset=dataset, seed=seed)
        self._loaded = open_translator(_path(path), choice, choose_runtime(device, precision, 1))
        self.title: str = self._loaded.title
        self.size: Size = self._loaded.size  # the width and height that it was trained at
        self.has_styles: bool = self._loaded.declaration.style_size > 0

    def translate(
        self,
        image: NDArray[np.uint8],
        *,
        style: int = 0,
        size: str | None = None,
        labels: NDArray[np.uint8] | None = None,
    ) -> NDArray[np.uint8]:
        """H x W x 3 RGB bytes in and out. Each `style` above 0 is one z, the same for any image."""
        if not isinstance(image, np.ndarray) or image.dtype != np.uint8 or image.shape[2:] != (3,):
            raise UsageError("an image is an array of H x W x 3 RGB values of the type uint8")
        self._loaded.require_fitting(styled=style != 0, labelled=labels is not None)
        if labels is None and self._loaded.declaration.translates_with_labels:
            raise UsageError(f"{self.title} needs `labels`: an H x W map of the image's classes")
        asked = _size(size)
        scale = Size(*image.shape[1::-1]) if asked == "original" else asked or self.size
        pixels = np.asarray(Image.fromarray(image).resize(scale, Image.Resampling.BICUBIC))
        maps = None if labels is None else resize_mask(labels.astype(np.uint8), scale)[None]
        return self._loaded(pixels[None], [""], style, 0, maps)[0]

    def translate_folder(
        self,
        images: PathLike,
        out: PathLike,
        *,
        styles: int = 0,
        style_seed: int = 0,
        size: str | None = None,
        resize_back: bool = False,
        format: ImageFormat = "png",
        labels: PathLike | None = None,
        progress: Progress = _quiet,
    ) -> FolderResult:
        """Translate every image below `images` to the same place below `out`."""
        options = FolderOptions(
            styles=styles,
            style_seed=style_seed,
            size=_size(size),
            resize_back=resize_back,
            format=format,
            labels=None if labels is None else _path(labels),
        )
        return FolderTranslation(self._loaded, _path(images), _path(out), options).run(progress)


def export_training_set(
    run: PathLike,
    out: PathLike,
    *,
    method: str | None = None,
    variant: str | None = None,
    dataset: str | None = None,
    protocol: str | None = None,
    seed: int | None = None,
    format: LabelFormat | None = None,
    device: Literal["cpu", "cuda", "mps"] | None = None,
    plugins: Iterable[PathLike] = (),
    progress: Progress = _quiet,
) -> str:
    """Write the images and labels that a row's task model learnt from. Returns the row's name."""
    _load(plugins)
    choice = RowChoice(
        method=method, variant=variant, dataset=dataset, protocol=protocol, seed=seed
    )
    return training_set.export_training_set(
        _path(run), _path(out), choice, format, device, progress
    )


def export_detector(
    run: PathLike,
    out: PathLike,
    *,
    method: str | None = None,
    variant: str | None = None,
    dataset: str | None = None,
    seed: int | None = None,
) -> str:
    """Write a row's YOLO to the file `out`, for `ultralytics.YOLO`. Returns the row's name."""
    keep_libraries_offline()
    choice = RowChoice(method=method, variant=variant, dataset=dataset, seed=seed)
    return detector.export_detector(_path(run), _path(out), choice)


def export_inputs(
    run: PathLike, out: PathLike, *, dataset: str | None = None, progress: Progress = _quiet
) -> int:
    """Write a run's training images to `out/source` and `out/target`. Returns their number."""
    return inputs.export_inputs_of_run(_path(run), _path(out), dataset, progress)


def export_records(run: PathLike, out: PathLike) -> int:
    """Write a run's records, without its pictures, for `bench report`. Returns their number."""
    return numbers.export_records(_path(run), _path(out))
