"""UNIT."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from pydantic import Field
from torch import Tensor

from bench_datasets.dataset import Domain
from bench_datasets.samples import Batch
from methods import Adam, Context, Losses, Outputs, Phase, Schedule, Step, Update, register
from methods.blocks import Layers, Stack, down_plan, up_plan
from methods.discriminators import fitting_depth, halving_plan, multi_scale, patch_scorer
from methods.gan import Blocks, Depth, Gan, Rate, Scales, Weight
from methods.losses import fooling_loss, l1, telling_loss
from methods.training import constant


@register("unit")
class Unit(Gan):
    """Liu, Breuel and Kautz, "Unsupervised Image-to-Image Translation Networks", NIPS 2017.

    Two variational autoencoders that share the blocks on either side of one latent space.

    Differences from the paper: this follows the authors' `version_02` code for street scenes, with
    its three-scale discriminators, but with dropout off and an average pool between the scales.
    The KL term is the mean square of the code before the noise, not after it. One pass of the
    generators serves both updates of a step. Translation adds no noise.
    """

    title = "UNIT"
    replayable = True
    paper_schedule = Schedule(batch_size=1, length=500_000, unit="steps")

    class Settings(Gan.Settings):
        blocks: Blocks = 3  # private ones in each encoder and decoder, beside the shared one
        dropout: float = Field(0.0, ge=0, lt=1)
        discriminator_depth: Depth = 4
        discriminator_scales: Scales = 3
        gan_weight: Weight = 10.0
        reconstruction_weight: Weight = 100.0
        cycle_weight: Weight = 100.0
        kl_weight: Weight = 0.1
        learning_rate: Rate = 1e-4

    def __init__(self, settings: Settings, context: Context) -> None:
        super().__init__(settings, context)
        inner = Layers(context.aids, reflect=False)
        outer = replace(inner, norm=None, slope=0.01)
        width, trunk = settings.width, 4 * settings.width
        shared_encoding = inner.block(trunk, dropout=settings.dropout)
        shared_decoding = inner.block(trunk, dropout=settings.dropout)

        def encoder() -> Stack:
            private = inner.blocks(trunk, settings.blocks, settings.dropout)
            return Stack(outer.encoder(*down_plan(width)), private, shared_encoding)

        def decoder() -> Stack:
            private = inner.blocks(trunk, settings.blocks, settings.dropout)
            pixels = outer.image_decoder(trunk, *up_plan(width), kernel=1)
            return Stack(shared_decoding, private, pixels)

        def scorer() -> Stack:
            depth = fitting_depth(settings.discriminator_depth, context.size)
            plan = halving_plan(3, settings.discriminator_width, depth, widest=32)
            return patch_scorer(outer, plan, 1)

        self.source_encoder, self.target_encoder = encoder(), encoder()
        self.source_decoder, self.target_decoder = decoder(), decoder()
        self.source_discriminator = multi_scale(scorer, settings.discriminator_scales, context.size)
        self.target_discriminator = multi_scale(scorer, settings.discriminator_scales, context.size)

    def sample(self, code: Tensor) -> Tensor:
        if not self.training:
            return code
        # randn_like is several times slower for a channels-last tensor.
        noise = torch.randn(code.permute(0, 2, 3, 1).shape, device=code.device)
        return code + noise.permute(0, 3, 1, 2).to(code.dtype)

    def translate(self, batch: Batch, style: Tensor) -> Tensor:
        code = self.sample(self.source_encoder(batch.images))
        return self.target_decoder(code, original=batch.images)

    def reconstruct(self, batch: Batch, domain: Domain) -> Tensor | None:
        if domain == "source":
            code = self.sample(self.target_encoder(batch.images))
            return self.source_decoder(code, original=batch.images)
        return super().reconstruct(batch, domain)

    def phases(self) -> Sequence[Phase]:
        optimiser = Adam(self.settings.learning_rate, weight_decay=1e-4, decay=constant)
        discriminators = [self.source_discriminator, self.target_discriminator]
        coders = [
            self.source_encoder,
            self.target_encoder,
            self.source_decoder,
            self.target_decoder,
        ]
        updates = (
            Update("discriminator", discriminators, self.discriminator_losses, optimiser),
            Update("generator", coders, self.generator_losses, optimiser),
        )
        return [Phase("translation", updates, self.generate)]

    def generate(self, step: Step) -> Outputs:
        source_code = self.source_encoder(step.source.images)
        target_code = self.target_encoder(step.target.images)
        codes = self.sample(torch.cat([source_code, target_code]))
        originals = torch.cat([step.source.images, step.target.images])
        same_source, fake_source = self.source_decoder(codes, original=originals).chunk(2)
        fake_target, same_target = self.target_decoder(codes, original=originals).chunk(2)
        source_recode = self.target_encoder(fake_target)
        target_recode = self.source_encoder(fake_source)
        return {
            "code_source": source_code,
            "code_target": target_code,
            "same_source": same_source,
            "same_target": same_target,
            "fake_source": fake_source,
            "fake_target": fake_target,
            "recode_source": source_recode,
            "recode_target": target_recode,
            "cycled_source": self.source_decoder(self.sample(source_recode), original=fake_target),
            "cycled_target": self.target_decoder(self.sample(target_recode), original=fake_source),
        }

    def generator_losses(self, step: Step) -> Losses:
        settings, made = self.settings, step.outputs
        losses: Losses = {}
        for domain, real, discriminator in (
            ("source", step.source.images, self.source_discriminator),
            ("target", step.target.images, self.target_discriminator),
        ):
            fooling = fooling_loss(discriminator, made[f"fake_{domain}"], "cross-entropy")
            same, cycled = l1(made[f"same_{domain}"], real), l1(made[f"cycled_{domain}"], real)
            code, recode = made[f"code_{domain}"].float(), made[f"recode_{domain}"].float()
            losses |= {
                f"gan_{domain}": settings.gan_weight * fooling,
                f"reconstruction_{domain}": settings.reconstruction_weight * same,
                f"cycle_{domain}": settings.cycle_weight * cycled,
                f"kl_{domain}": settings.kl_weight * code.square().mean(),
                f"cycle_kl_{domain}": settings.kl_weight * recode.square().mean(),
            }
        return losses

    def discriminator_losses(self, step: Step) -> Losses:
        return {
            f"discriminator_{domain}": self.settings.gan_weight
            * telling_loss(discriminator, real, step.outputs[f"fake_{domain}"], "cross-entropy")
            for domain, real, discriminator in (
                ("source", step.source.images, self.source_discriminator),
                ("target", step.target.images, self.target_discriminator),
            )
        }
