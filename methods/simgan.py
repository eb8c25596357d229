"""SimGAN."""

from collections.abc import Sequence

import torch
from pydantic import Field
from torch import Tensor, nn

from bench_datasets.samples import Batch
from methods import Adam, Context, Losses, Outputs, Phase, Pool, Schedule, Step, Update, register
from methods.blocks import Conv, ImageToImage, Layers, Stack
from methods.discriminators import Discriminator, image_filters
from methods.gan import Blocks, Gan, Weight
from methods.losses import fooling_loss, l1, telling_loss


def refiner(layers: Layers, width: int, blocks: int) -> ImageToImage:
    """It never downsamples, unless the aid `light_ends` rules out maps at full resolution."""
    layer = Conv(3, width)
    return ImageToImage(
        layers.encoder(layer),
        *(Stack(layers.block(width), layers.activation()) for _ in range(blocks)),
        layers.image_decoder(width, *([layer] if layers.aids.light_ends else []), kernel=1),
    )


def local_discriminator(layers: Layers, width: int) -> Discriminator:
    half = width // 2
    return Discriminator(
        Stack(
            *image_filters(layers),
            layers.chain(3, [Conv(3, 3 * half, 2), Conv(3, width, 2)]),
            nn.MaxPool2d(3, 1, 1),
            layers.chain(width, [Conv(3, half), Conv(1, half)]),
            layers.conv(half, Conv(1, 1), last=True),
        )
    )


@register("simgan")
class SimGan(Gan):
    """Shrivastava et al., "Learning from Simulated and Unsupervised Images through Adversarial
    Training", CVPR 2017.

    One refiner, held to its input by an L1 term, against a discriminator that judges small patches
    and is shown earlier fakes too. Each first learns alone. There is no way back and no cycle.

    Differences from the paper: no official code was found, so layers and batch size follow
    third-party versions, and the L1 weight, the history's size and the length are our choices.
    Adam replaces SGD, and the refiner takes one step for each of the discriminator's, not several.
    One logit a patch replaces the equivalent two-class softmax. The history supplies half of the
    fakes on average, not in every batch.
    """

    title = "SimGAN"
    replayable = True
    paper_schedule = Schedule(batch_size=512, length=10_000, unit="steps")

    class Settings(Gan.Settings):
        blocks: Blocks = 4  # as wide as `width`
        regularisation_weight: Weight = 1.0
        pool_size: int = Field(1024, ge=0)
        refiner_steps: int = Field(1000, ge=0)
        discriminator_steps: int = Field(200, ge=0)

    def __init__(self, settings: Settings, context: Context) -> None:
        super().__init__(settings, context)
        layers = Layers(context.aids, norm=None, reflect=False)
        self.refiner = refiner(layers, settings.width, settings.blocks)
        self.target_discriminator = local_discriminator(layers, settings.discriminator_width)

    def translate(self, batch: Batch, style: Tensor) -> Tensor:
        return self.refiner(batch.images)

    def phases(self) -> Sequence[Phase]:
        settings, optimiser = self.settings, Adam(self.settings.learning_rate)
        copying = Update("generator", [self.refiner], self.regularisation_losses, optimiser)
        refining = Update("generator", [self.refiner], self.generator_losses, optimiser)
        telling = Update(
            "discriminator",
            [self.target_discriminator],
            self.discriminator_losses,
            optimiser,
            Pool(("fake_target",), settings.pool_size),
        )
        frozen = torch.no_grad()(self.generate)
        phases = [
            Phase("refiner", (copying,), self.generate, steps=settings.refiner_steps),
            Phase("discriminator", (telling,), frozen, steps=settings.discriminator_steps),
            Phase("translation", (refining, telling), self.generate),
        ]
        return [phase for phase in phases if phase.steps != 0]

    def generate(self, step: Step) -> Outputs:
        return {"fake_target": self.refiner(step.source.images)}

    def regularisation_losses(self, step: Step) -> Losses:
        moved = l1(step.outputs["fake_target"], step.source.images)
        return {"regularisation": self.settings.regularisation_weight * moved}

    def generator_losses(self, step: Step) -> Losses:
        gan = fooling_loss(self.target_discriminator, step.outputs["fake_target"], "cross-entropy")
        return {"gan_target": self.settings.gan_weight * gan} | self.regularisation_losses(step)

    def discriminator_losses(self, step: Step) -> Losses:
        real, fake = step.target.images, step.outputs["fake_target"]
        loss = telling_loss(self.target_discriminator, real, fake, "cross-entropy")
        return {"discriminator_target": loss}
