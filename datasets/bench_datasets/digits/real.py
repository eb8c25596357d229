"""Translation to MNIST: from rendered digits, from USPS, and from SVHN."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bench_datasets.dataset import DatasetInfo, Domain, Frame, Split
from bench_datasets.digits.formats import DigitArrays, read_mnist, read_svhn, read_usps
from bench_datasets.digits.rendered import INFO, Digits
from bench_datasets.samples import Sample, Size
from bench_datasets.splits import ListedDataset, split_of

_SHARES: dict[Split, float] = {"val": 1 / 12, "train": 11 / 12}


@dataclass(frozen=True, eq=False)
class StoredDigit:
    name: str
    label: int
    pixels: NDArray[np.uint8]

    @property
    def group(self) -> str:
        return self.name

    def image_fingerprint(self) -> str:
        return f"{self.pixels.shape}:{hashlib.sha256(self.pixels.tobytes()).hexdigest()}"

    def label_fingerprint(self) -> str:
        return str(self.label)

    def load(self, size: Size) -> Sample:
        image = Image.fromarray(self.pixels).resize(size, Image.Resampling.BICUBIC)
        return Sample(np.array(image.convert("RGB")), image_class=self.label)


def _frames(prefix: str, arrays: DigitArrays) -> Iterator[Frame]:
    for number, (pixels, digit) in enumerate(zip(*arrays, strict=True)):
        yield StoredDigit(f"{prefix}-{number:05d}", int(digit), pixels)


def _info(name: str, source: str, source_credit: str) -> DatasetInfo:
    return replace(
        INFO,
        name=name,
        title=f"{source[0].upper()}{source[1:]} to MNIST",
        source=source,
        target="MNIST",
        split_note=(
            "MNIST's own test set, by other writers; a twelfth of its training set is held out "
            "for validation."
        ),
        credit=f"MNIST is by LeCun, Cortes and Burges. {source_credit}",
    )


class _ToMnist(ListedDataset):
    def __init__(self, info: DatasetInfo, mnist: Path, source: DigitArrays | None) -> None:
        placed: list[tuple[Domain, Split, Frame]] = []
        if source is not None:
            placed += (("source", "train", frame) for frame in _frames(info.name, source))
        for frame in _frames("mnist-train", read_mnist(mnist, "train")):
            placed.append(("target", split_of(frame.name, _SHARES), frame))
        for frame in _frames("mnist-test", read_mnist(mnist, "t10k")):
            placed.append(("target", "test", frame))
        super().__init__(info, mnist, placed)


class Mnist(_ToMnist):
    def __init__(self, mnist: Path) -> None:
        credit = "The printed digits are from i2i-bench's procedural renderer."
        super().__init__(_info("mnist", "printed digits", credit), mnist, None)

    def frames(self, domain: Domain, split: Split, limit: int | None) -> list[Frame]:
        if domain == "source":
            return Digits().frames(domain, split, limit)
        return super().frames(domain, split, limit)


class Usps(_ToMnist):
    def __init__(self, usps: Path, mnist: Path) -> None:
        super().__init__(_info("usps", "USPS", "USPS is by Hull (1994)."), mnist, read_usps(usps))


class Svhn(_ToMnist):
    def __init__(self, svhn: Path, mnist: Path) -> None:
        credit = "SVHN is by Netzer et al. (2011)."
        super().__init__(_info("svhn", "SVHN", credit), mnist, read_svhn(svhn))
