"""Augmented CycleGAN."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from bench_datasets.dataset import Domain
from bench_datasets.samples import Batch
from methods import Adam, Context, Losses, Outputs, Phase, Schedule, Step, Update, register
from methods.blocks import Conv, ImageToImage, Layers, Stack, random_style
from methods.discriminators import Discriminator, fitting_depth, halving_plan, patch_scorer
from methods.gan import Blocks, Gan, Rate, Weight, Width
from methods.losses import fooling_loss, l1, telling_loss
from methods.norms import AffineInstanceNorm, ConditionalNorm

STYLE_SIZE = 16


class RectifiedNorm(ConditionalNorm):
    def __init__(self, width: int) -> None:
        super().__init__(width, STYLE_SIZE)

    def scale_and_shift(self, style: Tensor) -> tuple[Tensor, Tensor]:
        scale, shift = super().scale_and_shift(style)
        return scale.relu(), shift.relu()


def generator(affine: Layers, width: int, blocks: int, *, styled: bool) -> Stack:
    layers = replace(affine, norm=RectifiedNorm) if styled else affine
    first = layers if styled else replace(affine, norm=None)
    return ImageToImage(
        layers.encoder(Conv(7, width), Conv(3, 2 * width), Conv(3, 4 * width, 2)),
        *(Stack(affine.block(4 * width, first=first), nn.ReLU()) for _ in range(blocks)),
        layers.image_decoder(4 * width, Conv(3, 2 * width, 2), Conv(3, width)),
    )


class CodeEncoder(nn.Module):
    """Infers the code that turns a source image into a given target image."""

    def __init__(self, context: Context, width: int, batch_norm: bool) -> None:
        super().__init__()
        plain = Layers(context.aids, norm=None, bias_before_norm=False)
        layers = replace(plain, norm=nn.BatchNorm2d) if batch_norm else plain
        first, *rest = halving_plan(3, width, fitting_depth(4, context.size))
        self.features = Stack(
            plain.unit(6, first),
            layers.chain(width, rest),
            nn.AdaptiveAvgPool2d(4),
            layers.unit(rest[-1].width, Conv(4, 8 * width), padding=0),
        )
        self.mean = plain.conv(8 * width, Conv(1, STYLE_SIZE))
        self.log_variance = plain.conv(8 * width, Conv(1, STYLE_SIZE), last=True)

    def forward(self, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        features = self.features(torch.cat([source, target], dim=1))
        mean, log_variance = self.mean(features), self.log_variance(features)
        return mean.flatten(1).float(), log_variance.flatten(1).float()


def code_discriminator(width: int, batch_norm: bool) -> Discriminator:
    layers: list[nn.Module] = []
    for inputs in (STYLE_SIZE, width, width):
        norm = [nn.BatchNorm1d(width)] if batch_norm else []
        layers += [nn.Linear(inputs, width), *norm, nn.LeakyReLU(0.2)]
    return Discriminator(nn.Sequential(*layers, nn.Linear(width, 1)))


@register("augcgan")
class AugmentedCycleGan(Gan):
    """Almahairi, Rajeswar, Sordoni, Bachman and Courville, "Augmented CycleGAN: Learning
    Many-to-Many Mappings from Unpaired Data", ICML 2018.

    A cycle over pairs of an image and a code. An encoder infers the code that a target image needs,
    and a third discriminator holds inferred codes to the prior.

    Differences from the paper: only the target has a code, as in the authors' release. The code
    encoder pools to 4x4, so that it takes any size. Every norm's scale starts at 1 and not near 0,
    so that z = 0, from which the benchmark makes its plain translations, is a working generator.
    """

    title = "AugCGAN"
    replayable = True
    style_size = STYLE_SIZE
    paper_schedule = Schedule(batch_size=32, length=50, unit="epochs")

    class Settings(Gan.Settings):
        width: Width = 32
        blocks: Blocks = 3
        code_batch_norm: bool = True  # in the code's encoder and discriminator; poor on few samples
        stochastic_codes: bool = False  # the encoder also gives a variance
        cycle_weight: Weight = 1.0
        code_cycle_weight: Weight = 0.025
        discriminator_learning_rate: Rate = 4e-5

    @classmethod
    def smallest_batch(cls, settings: Settings) -> int:
        return 2 if settings.code_batch_norm else 1

    def __init__(self, settings: Settings, context: Context) -> None:
        super().__init__(settings, context)
        layers = Layers(context.aids, AffineInstanceNorm)
        self.to_target = generator(layers, settings.width, settings.blocks, styled=True)
        self.to_source = generator(layers, settings.width, settings.blocks, styled=False)
        self.code_encoder = CodeEncoder(context, settings.width, settings.code_batch_norm)
        self.code_encoder.log_variance.requires_grad_(settings.stochastic_codes)

        leaky, width = replace(layers, slope=0.2), settings.discriminator_width
        plan = [*halving_plan(4, width, 2), Conv(4, 4 * width), Conv(4, 4 * width)]
        self.target_discriminator = Discriminator(patch_scorer(leaky, plan, 4))
        plan = halving_plan(3, width // 2, fitting_depth(4, context.size, trimmed=3), widest=4)
        self.source_discriminator = Discriminator(patch_scorer(leaky, plan, 4, last_padding=0))
        self.code_discriminator = code_discriminator(width, settings.code_batch_norm)

    def translate(self, batch: Batch, style: Tensor) -> Tensor:
        return self.to_target(batch.images, style)

    def reconstruct(self, batch: Batch, domain: Domain) -> Tensor | None:
        if domain == "source":
            return self.to_source(batch.images)
        return super().reconstruct(batch, domain)

    def phases(self) -> Sequence[Phase]:
        updates = (
            Update(
                "discriminator",
                [self.target_discriminator, self.source_discriminator, self.code_discriminator],
                self.discriminator_losses,
                Adam(self.settings.discriminator_learning_rate, clip_norm=500),
            ),
            Update(
                "generator",
                [self.to_target, self.to_source, self.code_encoder],
                self.generator_losses,
                Adam(self.settings.learning_rate, clip_norm=500),
            ),
        )
        return [Phase("translation", updates, self.generate)]

    def generate(self, step: Step) -> Outputs:
        source, target = step.source.images, step.target.images
        drawn = random_style(source, STYLE_SIZE)
        fake_target, fake_source = self.to_target(source, drawn), self.to_source(target)
        inferred, log_variance = self.code_encoder(fake_source, target)
        if self.settings.stochastic_codes:
            inferred = inferred + torch.randn_like(inferred) * (log_variance / 2).exp()
        return {
            "drawn_code": drawn,
            "fake_code": inferred,
            "fake_target": fake_target,
            "fake_source": fake_source,
            "cycled_source": self.to_source(fake_target),
            "cycled_target": self.to_target(fake_source, inferred),
        }

    def code_cycle_loss(self, step: Step) -> Tensor:
        drawn = step.outputs["drawn_code"]
        mean, log_variance = self.code_encoder(step.source.images, step.outputs["fake_target"])
        if not self.settings.stochastic_codes:
            return l1(mean, drawn)
        return (log_variance + (mean - drawn).square() / log_variance.exp()).mean() / 2

    def games(self, step: Step) -> list[tuple[str, Discriminator, Tensor]]:
        return [
            ("target", self.target_discriminator, step.target.images),
            ("source", self.source_discriminator, step.source.images),
            ("code", self.code_discriminator, step.outputs["drawn_code"]),
        ]

    def generator_losses(self, step: Step) -> Losses:
        settings, made = self.settings, step.outputs
        return {
            f"gan_{name}": settings.gan_weight * fooling_loss(discriminator, made[f"fake_{name}"])
            for name, discriminator, _ in self.games(step)
        } | {
            "cycle_source": settings.cycle_weight * l1(made["cycled_source"], step.source.images),
            "cycle_target": settings.cycle_weight * l1(made["cycled_target"], step.target.images),
            "cycle_code": settings.code_cycle_weight * self.code_cycle_loss(step),
        }

    def discriminator_losses(self, step: Step) -> Losses:
        made = step.outputs
        return {
            f"discriminator_{name}": telling_loss(discriminator, real, made[f"fake_{name}"]) / 2
            for name, discriminator, real in self.games(step)
        }
