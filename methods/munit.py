"""MUNIT."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import torch
from torch import Tensor, nn

from bench_datasets.dataset import Domain
from bench_datasets.samples import Batch
from methods import Adam, Context, Losses, Outputs, Phase, Schedule, Step, Update, register
from methods.blocks import Conv, Layers, Stack, down_plan, random_style, up_plan
from methods.discriminators import fitting_depth, halving_plan, multi_scale, patch_scorer
from methods.gan import Blocks, Depth, Gan, Rate, Scales, Weight
from methods.losses import fooling_loss, l1, telling_loss
from methods.norms import LayerNorm, StyledNorm
from methods.training import halved_every_tenth

STYLE_SIZE = 8


class AdaptiveNorm(StyledNorm):
    """Takes its own share of the MLP's output as its scale and shift."""

    def __init__(self, width: int, index: int) -> None:
        super().__init__()
        self.share = slice(2 * width * index, 2 * width * (index + 1))

    def scale_and_shift(self, style: Tensor) -> tuple[Tensor, Tensor]:
        scale, shift = style[:, self.share].float().chunk(2, dim=1)
        return 1 + scale, shift


class Autoencoder(nn.Module):
    def __init__(self, layers: Layers, width: int, blocks: int) -> None:
        super().__init__()
        trunk, plain, index = 4 * width, replace(layers, norm=None), count()
        self.content_encoder = Stack(
            layers.encoder(*down_plan(width, 4)), layers.blocks(trunk, blocks)
        )
        self.style_encoder = Stack(
            plain.encoder(*down_plan(width, 4)),
            plain.chain(trunk, [Conv(4, trunk, 2)] * 2),
            nn.AdaptiveAvgPool2d(1),
            plain.conv(trunk, Conv(1, STYLE_SIZE)),
            nn.Flatten(),
        )
        linears = [
            nn.Linear(STYLE_SIZE, trunk),
            nn.Linear(trunk, trunk),
            nn.Linear(trunk, 4 * blocks * trunk),
        ]
        for linear in linears:
            plain.initialise(linear, normed=False, last=linear is linears[-1])
        self.mlp = nn.Sequential(linears[0], nn.ReLU(), linears[1], nn.ReLU(), linears[2])
        adaptive = replace(layers, norm=lambda width: AdaptiveNorm(width, next(index)))
        self.decoder = Stack(
            adaptive.blocks(trunk, blocks),
            replace(layers, norm=LayerNorm).image_decoder(trunk, *up_plan(width, 5), resize=True),
        )

    def decode(self, content: Tensor, style: Tensor, original: Tensor) -> Tensor:
        return self.decoder(content, self.mlp(style), original)


@register("munit")
class Munit(Gan):
    """Huang, Liu, Belongie and Kautz, "Multimodal Unsupervised Image-to-Image Translation",
    ECCV 2018.

    Each domain has an autoencoder that splits an image into content, which the domains share, and a
    style code. Translation decodes the content with a style of the other domain.

    Differences from the paper: the VGG loss is left out, as no other method has pretrained
    features. The cycle loss that the authors use on street scenes is on by default. The adaptive
    scales are 1 plus the MLP's output, so that the zero style works from the start. One pass of the
    generators serves both updates of a step.
    """

    title = "MUNIT"
    replayable = True
    style_size = STYLE_SIZE
    paper_schedule = Schedule(batch_size=1, length=1_000_000, unit="steps")

    class Settings(Gan.Settings):
        blocks: Blocks = 4  # in each content encoder and each decoder
        discriminator_depth: Depth = 4
        discriminator_scales: Scales = 3
        reconstruction_weight: Weight = 10.0
        content_weight: Weight = 1.0
        style_weight: Weight = 1.0
        cycle_weight: Weight = 10.0
        learning_rate: Rate = 1e-4

    def __init__(self, settings: Settings, context: Context) -> None:
        super().__init__(settings, context)
        layers = Layers(context.aids, reflect_everywhere=True, kaiming=True)

        def scorer() -> Stack:
            depth = fitting_depth(settings.discriminator_depth, context.size)
            plan = halving_plan(4, settings.discriminator_width, depth)
            return patch_scorer(replace(layers, norm=None, slope=0.2, kaiming=False), plan, 1)

        self.source = Autoencoder(layers, settings.width, settings.blocks)
        self.target = Autoencoder(layers, settings.width, settings.blocks)
        self.source_discriminator = multi_scale(scorer, settings.discriminator_scales, context.size)
        self.target_discriminator = multi_scale(scorer, settings.discriminator_scales, context.size)

    def translate(self, batch: Batch, style: Tensor) -> Tensor:
        return self.target.decode(self.source.content_encoder(batch.images), style, batch.images)

    def reconstruct(self, batch: Batch, domain: Domain) -> Tensor:
        own, other = (
            (self.target, self.source) if domain == "target" else (self.source, self.target)
        )
        style = batch.images.new_zeros(len(batch.images), STYLE_SIZE)
        return own.decode(other.content_encoder(batch.images), style, batch.images)

    def phases(self) -> Sequence[Phase]:
        optimiser = Adam(self.settings.learning_rate, weight_decay=1e-4, decay=halved_every_tenth)
        discriminators = [self.source_discriminator, self.target_discriminator]
        updates = (
            Update("discriminator", discriminators, self.discriminator_losses, optimiser),
            Update("generator", [self.source, self.target], self.generator_losses, optimiser),
        )
        return [Phase("translation", updates, self.generate)]

    def generate(self, step: Step) -> Outputs:
        made: Outputs = {}
        for domain, real, own, opposite, other in (
            ("source", step.source.images, self.source, "target", self.target),
            ("target", step.target.images, self.target, "source", self.source),
        ):
            content, style = own.content_encoder(real), own.style_encoder(real)
            drawn = random_style(real, STYLE_SIZE)
            fake = other.decode(content, drawn, real)
            recovered = other.content_encoder(fake)
            made |= {
                f"content_{domain}": content,
                f"recovered_content_{domain}": recovered,
                f"fake_{opposite}": fake,
                f"drawn_style_{opposite}": drawn,
                f"recovered_style_{opposite}": other.style_encoder(fake),
            }
            if self.settings.cycle_weight:
                contents, originals = torch.cat([content, recovered]), torch.cat([real, fake])
                both = own.decode(contents, style.repeat(2, 1), originals)
                made[f"same_{domain}"], made[f"cycled_{domain}"] = both.chunk(2)
            else:
                made[f"same_{domain}"] = own.decode(content, style, real)
        return made

    def generator_losses(self, step: Step) -> Losses:
        settings, made = self.settings, step.outputs
        losses: Losses = {}
        for domain, real, discriminator in (
            ("source", step.source.images, self.source_discriminator),
            ("target", step.target.images, self.target_discriminator),
        ):
            fooling = fooling_loss(discriminator, made[f"fake_{domain}"])
            same = l1(made[f"same_{domain}"], real)
            content = l1(made[f"recovered_content_{domain}"], made[f"content_{domain}"])
            style = l1(made[f"recovered_style_{domain}"], made[f"drawn_style_{domain}"])
            losses |= {
                f"gan_{domain}": settings.gan_weight * fooling,
                f"reconstruction_{domain}": settings.reconstruction_weight * same,
                f"content_{domain}": settings.content_weight * content,
                f"style_{domain}": settings.style_weight * style,
            }
            if settings.cycle_weight:
                cycled = l1(made[f"cycled_{domain}"], real)
                losses[f"cycle_{domain}"] = settings.cycle_weight * cycled
        return losses

    def discriminator_losses(self, step: Step) -> Losses:
        return {
            f"discriminator_{domain}": self.settings.gan_weight
            * telling_loss(discriminator, real, step.outputs[f"fake_{domain}"])
            for domain, real, discriminator in (
                ("source", step.source.images, self.source_discriminator),
                ("target", step.target.images, self.target_discriminator),
            )
        }
