"""Rendered digits: each frame is a pure function of its name and the size."""

from dataclasses import dataclass
from random import Random

from bench_datasets.dataset import Dataset, DatasetInfo, Domain, Frame, Split
from bench_datasets.digits.looks import handwritten, printed
from bench_datasets.samples import Sample, Size

FRAMES_IN_SPLIT = {"train": 60_000, "val": 5_000, "test": 10_000}
INFO = DatasetInfo(
    name="digits",
    title="Digits (rendered)",
    source="printed",
    target="handwritten",
    map_kind="classes",
    may_mirror=False,
    map_classes=tuple("0123456789"),
    minor_classes=tuple("67890"),
    split_note="Every digit is drawn anew, so no two splits or domains share one.",
    credit="Rendered and labelled by i2i-bench's procedural renderer.",
)


@dataclass(frozen=True)
class RenderedDigit:
    name: str
    label: int
    domain: Domain

    @property
    def group(self) -> str:
        return self.name

    def image_fingerprint(self) -> str:
        return self.name

    def label_fingerprint(self) -> str:
        return str(self.label)

    def load(self, size: Size) -> Sample:
        look = printed if self.domain == "source" else handwritten
        return Sample(look(self.label, size, Random(self.name)), image_class=self.label)


class Digits(Dataset):
    info = INFO

    def frames(self, domain: Domain, split: Split, limit: int | None) -> list[Frame]:
        look = getattr(INFO, domain)
        return [
            RenderedDigit(f"{look}-{split}-{number:05d}", number % 10, domain)
            for number in range(FRAMES_IN_SPLIT[split])[:limit]
        ]
