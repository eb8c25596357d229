"""Fetches the real digits with torchvision. Called only when the user asks for it."""

import tempfile
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path

from torchvision import datasets

from bench_datasets.dataset import DataError
from bench_datasets.digits.formats import MissingFile, read_mnist, read_svhn, read_usps


def download_mnist(root: Path) -> None:
    _download(root, lambda: [read_mnist(root, part) for part in ("train", "t10k")], datasets.MNIST)


def download_usps(root: Path) -> None:
    _download(root, lambda: read_usps(root), datasets.USPS)


def download_svhn(root: Path) -> None:
    _download(root, lambda: read_svhn(root), datasets.SVHN)


def _download(root: Path, read: Callable[[], object], fetch: Callable[..., object]) -> None:
    """Only whole files reach `root`, and none that is there is replaced."""
    try:
        read()
    except MissingFile:
        with tempfile.TemporaryDirectory(prefix=".download-", dir=root) as scratch:
            try:
                fetch(scratch, download=True)
            except (OSError, RuntimeError, HTTPException) as error:
                raise DataError(f"{root}: the download failed: {error}") from error
            for file in sorted(filter(Path.is_file, Path(scratch).rglob("*"))):
                place = root / file.relative_to(scratch)
                if not place.exists():
                    place.parent.mkdir(parents=True, exist_ok=True)
                    file.rename(place)
