"""The lower reference."""

from torch import Tensor

from bench_datasets.samples import Batch
from methods import Method, register


@register("source-only")
class SourceOnly(Method):
    """No translation: the task model trains on the source images as they are."""

    title = "Source only"
    control = True

    def translate(self, batch: Batch, style: Tensor) -> Tensor:
        return batch.images
