"""The training and test files of MNIST, USPS and SVHN, as images and their digits."""

import bz2
import gzip
import io
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bench_datasets.dataset import DataError
from bench_datasets.files import read_bytes

USPS_SIDE = 16


class MissingFile(DataError):
    """A download would mend this."""


class DigitArrays(NamedTuple):
    images: NDArray[np.uint8]  # N x H x W, or N x H x W x 3
    digits: NDArray[np.int64]


def read_mnist(root: Path, part: str) -> DigitArrays:
    """`part` is "train" or "t10k"."""
    files = [
        _find(
            root,
            "mnist",
            *(f"{part}-{kind}{joint}{form}{end}" for end in ("", ".gz") for joint in "-."),
        )
        for kind, form in (("images", "idx3-ubyte"), ("labels", "idx1-ubyte"))
    ]
    images, digits = _read_idx(files[0], axes=3), _read_idx(files[1], axes=1)
    with _reading(files[1], f"the labels of {files[0].name}"):
        return DigitArrays(images, _checked(digits, len(images), lowest=0))


def read_usps(root: Path) -> DigitArrays:
    """The training file, in LIBSVM's text form."""
    path = _find(root, "usps", "usps", "usps.bz2")
    with _reading(path, "USPS in LIBSVM form"):
        lines = _unpacked(path).decode("utf-8-sig").replace(":", " ").splitlines()
        rows = [np.array(fields, float) for line in lines if (fields := line.split())]
        places = np.arange(1, USPS_SIDE**2 + 1)
        for number, row in enumerate(rows, start=1):
            whole = len(row) == 1 + 2 * len(places) and (row[1::2] == places).all()
            if not whole or not (abs(row[2::2]) <= 1).all():
                raise ValueError(
                    f"row {number} is not a label, then 1:v to 256:v with v in [-1, 1]"
                )
        labels = _checked(np.array([row[0] for row in rows]), len(rows), lowest=1)
    values = np.stack(rows)[:, 2::2].reshape(-1, USPS_SIDE, USPS_SIDE)
    images = ((values + 1) * 127.5).round().astype(np.uint8)
    return DigitArrays(images, labels - 1)


def read_svhn(root: Path) -> DigitArrays:
    """The training file of the cropped digits, in which the label 10 means zero."""
    from scipy.io.matlab import MatReadError, loadmat  # slow to import, and only SVHN needs it

    path = _find(root, "svhn", "train_32x32.mat")
    with _reading(path, "SVHN's cropped digits", MatReadError, NotImplementedError, IndexError):
        arrays = loadmat(io.BytesIO(read_bytes(path)))
        images = arrays.get("X", np.zeros(0))
        if "y" not in arrays or images.dtype != np.uint8 or images.shape[2:-1] != (3,):
            raise ValueError("it needs bytes X (row, column, colour, image) and labels y")
        labels = _checked(arrays["y"].ravel(), images.shape[3], lowest=1)
    return DigitArrays(images.transpose(3, 0, 1, 2), labels % 10)


def _find(root: Path, dataset: str, *names: str) -> Path:
    """In `root`, or where torchvision or an unpacked archive puts it below."""
    own = sorted(child for child in root.iterdir() if child.name.lower() == dataset)
    for folder in (root, *own):
        for name in names:
            for path in (folder / name, folder / "raw" / name):
                if path.is_file():
                    return path
    raise MissingFile(f"{root}: holds no {' or '.join(names)}; --download fetches it")


def _unpacked(path: Path) -> bytes:
    """Told by content: a browser may unpack a download and keep its name."""
    content = read_bytes(path)
    if content.startswith(b"\x1f\x8b"):
        return gzip.decompress(content)
    return bz2.decompress(content) if content.startswith(b"BZh") else content


def _read_idx(path: Path, axes: int) -> NDArray[np.uint8]:
    with _reading(path, "an MNIST file"):
        content = _unpacked(path)
        if not content.startswith(bytes([0, 0, 8, axes])):
            raise ValueError(f"it does not begin with the number {2048 + axes}")
        shape = np.frombuffer(content, ">u4", count=axes, offset=4).tolist()
        values = np.frombuffer(content, np.uint8, offset=4 + 4 * axes)
        if len(values) != math.prod(shape):
            raise ValueError(f"it holds {len(values):,} of {math.prod(shape):,} values")
        return values.reshape(shape)


def _checked(labels: np.ndarray, images: int, lowest: int) -> NDArray[np.int64]:
    if not images or len(labels) != images:
        raise ValueError(f"there are {len(labels):,} labels for {images:,} images")
    if len(wrong := np.setdiff1d(labels, range(lowest, lowest + 10))):
        raise ValueError(f"labels run from {lowest} to {lowest + 9}, but one is {wrong[0]:g}")
    return labels.astype(np.int64)


@contextmanager
def _reading(path: Path, form: str, *also: type[Exception]) -> Iterator[None]:
    damage: tuple[type[Exception], ...] = OSError, EOFError, ValueError, zlib.error, *also
    try:
        yield
    except damage as error:
        raise DataError(f"{path}: cannot be read as {form}: {error}") from error
