"""The stage that decodes one split of one domain."""

from collections.abc import Sequence
from typing import Any

from bench.work import Work
from bench_datasets.dataset import DatasetInfo, Frame
from bench_datasets.prepare import prepare
from bench_datasets.samples import Size


def prepare_set(
    work: Work, frames: Sequence[Frame], info: DatasetInfo, size: Size
) -> dict[str, Any]:
    prepare(frames, info, size, work.folder, work.progress, work.resume)
    return {}
