"""What a translation method is."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import torch
from pydantic import BaseModel, ConfigDict
from torch import Tensor, nn
from torch.nn import functional

from bench_datasets.dataset import DatasetInfo, Domain
from bench_datasets.samples import VOID, Batch, Size
from methods.training import Losses, Phase, Schedule, Step, Update


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """What a method consumes and offers under given settings."""

    title: str
    labels: frozenset[Domain]
    translates_with_labels: bool  # if so, it is never run on a held-out image
    style_size: int
    learns: bool
    wants_masks: bool
    reads_target_images: bool


class LayerAids(BaseModel):
    """The aids to training that change layers. `methods.blocks.Layers` applies them."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    input_skip: bool = False
    skip_blur: bool = False
    light_ends: bool = False
    pixel_shuffle: bool = False
    zero_padding: bool = False
    scaled_init: bool = False
    plain_discriminators: bool = False
    contrast_discriminators: bool = False


@dataclass(frozen=True, kw_only=True)
class Context:
    """What the harness tells a method about the run."""

    info: DatasetInfo
    size: Size  # of the images or crops that it trains on
    target_images: Sequence[Tensor]  # the target's training images: 3 x H x W, in [-1, 1]
    aids: LayerAids = field(default_factory=LayerAids)

    def random_target_images(self, count: int) -> Tensor:
        drawn = torch.randint(len(self.target_images), (count,)).tolist()
        return torch.stack([self.target_images[index] for index in drawn])


class Method(nn.Module):
    """Subclass it and write `translate`. To learn, also build networks and write `phases`."""

    name: ClassVar[str]
    title: ClassVar[str]
    control: ClassVar[bool] = False
    translates: ClassVar[bool] = True
    pretraining: ClassVar[str] = ""  # outside data or weights, as the report should name them
    labels: ClassVar[frozenset[Domain]] = frozenset()
    labels_only_train: ClassVar[bool] = False  # if so, `translate` is handed no labels
    # Whether it still makes sense when every target label is void. If not, it is then n/a.
    can_do_without_target_labels: ClassVar[bool] = False
    style_size: ClassVar[int] = 0
    wants_masks: ClassVar[bool] = False
    reads_target_images: ClassVar[bool] = False  # implied where the method learns
    size_multiple: ClassVar[int] = 1  # the harness crops or pads both sides to a multiple of it
    # Faster, but only for networks that avoid `view` and torch's instance norm (see `norms`).
    channels_last: ClassVar[bool] = False
    # On CUDA, record one step and replay it. That needs fixed shapes and no decision, state or
    # randomness in Python, which a subclass may bring: so only a class's own value counts.
    replayable: ClassVar[bool] = False
    paper_schedule: ClassVar[Schedule] = Schedule(batch_size=1, length=200, unit="epochs")

    class Settings(BaseModel):
        model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, settings: Any, context: Context) -> None:
        super().__init__()
        self.settings = settings
        self.context = context

    @classmethod
    def declare(cls, settings: Any) -> Declaration:
        learns = cls.phases is not Method.phases
        return Declaration(
            title=cls.title,
            labels=frozenset(cls.labels),
            translates_with_labels="source" in cls.labels and not cls.labels_only_train,
            style_size=cls.style_size,
            learns=learns,
            wants_masks=cls.wants_masks,
            reads_target_images=cls.reads_target_images or learns,
        )

    @classmethod
    def smallest_batch(cls, settings: Any) -> int:
        return 1

    def translate(self, batch: Batch, style: Tensor) -> Tensor:
        """Source images as target images, same shape, in [-1, 1]. `style` is N x `style_size`."""
        raise NotImplementedError(f"the method '{self.name}' has no translate(batch, style)")

    def phases(self) -> Sequence[Phase]:
        return ()

    def reconstruct(self, batch: Batch, domain: Domain) -> Tensor | None:
        """`batch` through the generator that makes `domain`, or None where there is none."""
        if domain == "source":
            return None
        declared = self.declare(self.settings)
        if declared.translates_with_labels and batch.labels is None:
            batch = replace(
                batch, labels=torch.full_like(batch.images[:, 0], VOID, dtype=torch.long)
            )
        return self.translate(batch, batch.images.new_zeros(len(batch.images), declared.style_size))

    def identity_losses(self, step: Step) -> Losses:
        """How far each generator moves images that are already in the domain that it makes."""
        batches: dict[Domain, Batch] = {"source": step.source, "target": step.target}
        return {
            f"identity_{domain}": functional.l1_loss(same.float(), batch.images)
            for domain, batch in batches.items()
            if (same := self.reconstruct(batch, domain)) is not None
        }

    def parser_update(self) -> Update | None:
        """How parsers that learn beside the generators would learn from real images."""
        return None
