"""Task models that are trained on real images, then frozen to judge translations."""

from pydantic import BaseModel, Field
from torch import Tensor, nn
from torch.nn import functional

from methods.blocks import Conv, Layers, Stack
from methods.gan import Width
from methods.interface import Context
from methods.losses import label_loss
from methods.training import Adam, Losses, Phase, Step, Update

JUDGE_OPTIMISER = Adam(2e-3, betas=(0.9, 0.999))


class JudgeSettings(BaseModel):
    judge_width: Width = 64
    judge_steps: int = Field(10_000, ge=1)
    judge_batch_size: int = Field(8, ge=1)


class Judge(nn.Module):
    """A segmenter with scores at a quarter of the size; on class maps, a classifier."""

    def __init__(self, width: int, context: Context) -> None:
        super().__init__()
        layers = Layers(context.aids, nn.BatchNorm2d, reflect=False, bias_before_norm=False)
        self.whole_image = context.info.map_kind == "classes"
        self.detail = layers.chain(3, [Conv(4, width, 2), Conv(3, 2 * width, 2)])
        self.surroundings = Stack(
            layers.unit(2 * width, Conv(3, 4 * width, 2)),
            layers.blocks(4 * width, 2),
            layers.unit(4 * width, Conv(1, 2 * width)),
        )
        self.scores = Stack(
            layers.unit(2 * width, Conv(3, 2 * width)),
            layers.conv(2 * width, Conv(1, len(context.info.map_classes)), last=True),
        )

    def forward(self, images: Tensor) -> Tensor:
        detail = self.detail(images)
        surroundings = functional.interpolate(self.surroundings(detail), detail.shape[-2:])
        scores = self.scores(detail + surroundings).float()
        return scores.mean((2, 3), keepdim=True) if self.whole_image else scores


def real_image_update(source: nn.Module, target: nn.Module | None) -> Update:
    """Each domain's judge learns that domain's labels."""

    def losses(step: Step) -> Losses:
        terms = {"real_source": label_loss(source(step.source.images), step.source.labels)}
        if target is not None:
            terms["real_target"] = label_loss(target(step.target.images), step.target.labels)
        return terms

    return Update(
        "judge", [source] if target is None else [source, target], losses, JUDGE_OPTIMISER
    )


def judge_phase(settings: JudgeSettings, source: Judge, target: Judge | None) -> Phase:
    update = real_image_update(source, target)
    return Phase(
        "judges", (update,), steps=settings.judge_steps, batch_size=settings.judge_batch_size
    )
