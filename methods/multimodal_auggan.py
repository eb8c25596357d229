"""Multimodal AugGAN."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn

from bench_datasets.dataset import Domain
from bench_datasets.samples import Batch
from methods import Adam, Context, Losses, Outputs, Phase, Schedule, Step, Update, register
from methods.blocks import Conv, ImageToImage, Layers, Stack, random_style
from methods.discriminators import Discriminator, fitting_depth, halving_plan, patch_scorer
from methods.gan import Blocks, Depth, Gan, Weight, Width
from methods.judges import real_image_update
from methods.losses import GanLoss, fooling_loss, label_loss, telling_loss
from methods.norms import ConditionalNorm

STYLE_SIZE = 16


def encoder(layers: Layers, width: int) -> Stack:
    trunk = 4 * width
    plan = Conv(7, width), Conv(3, 2 * width), Conv(3, trunk, 2), Conv(3, trunk, 2)
    return Stack(layers.encoder(*plan), layers.block(trunk))


def up_plan(width: int) -> tuple[Conv, ...]:
    return Conv(3, 4 * width, 2), Conv(3, 2 * width, 2)


def generator(layers: Layers, width: int, blocks: int) -> Stack:
    pixels = layers.image_decoder(4 * width, *up_plan(width))
    return ImageToImage(encoder(layers, width), Stack(layers.blocks(4 * width, blocks), pixels))


def parser(layers: Layers, width: int, blocks: int, classes: int) -> Stack:
    upsampler, upsampled = layers.upsampler(4 * width, *up_plan(width))
    decoder = Stack(
        layers.blocks(4 * width, blocks),
        upsampler,
        layers.conv(upsampled, layers.class_layer(classes), normed=True),
        nn.BatchNorm2d(classes),
        nn.ELU(),
        layers.conv(classes, Conv(1, classes)),
    )
    return Stack(encoder(layers, width), decoder)


@register("multimodal-auggan")
class MultimodalAugGan(Gan):
    """Lin, Wu, Hsu and Lai, "Multimodal Structure-Consistent Image-to-Image Translation",
    AAAI 2020.

    There is no pixel cycle. Each translated and each cycled image must fool its domain's
    discriminator, and that domain's parser must find the input's mask in it. The parsers learn
    together with the generators. Only the generator towards the target takes a code.

    Differences from the paper: there is no official code. What the paper leaves open is CycleGAN's
    (schedule, initial weights, padding, leaky slope), with no image pool. The adversarial loss is
    the non-saturating one, and a discriminator averages its two kinds of fake. Conditional norms
    scale by 1 + linear(z), and the two cycles draw their codes independently.
    """

    title = "Multimodal AugGAN"
    replayable = True
    labels = frozenset({"source", "target"})
    style_size = STYLE_SIZE
    labels_only_train = True
    can_do_without_target_labels = True
    wants_masks = True
    paper_schedule = Schedule(batch_size=4, length=200, unit="epochs")

    class Settings(Gan.Settings):
        width: Width = 48
        parser_width: Width = 48
        blocks: Blocks = 2  # in each decoder; each encoder has one more
        discriminator_depth: Depth = 4
        gan_loss: GanLoss = "cross-entropy"
        segmentation_weight: Weight = 5.0

    def __init__(self, settings: Settings, context: Context) -> None:
        super().__init__(settings, context)
        layers = Layers(context.aids, nn.BatchNorm2d, bias_before_norm=False)
        styled = replace(layers, norm=partial(ConditionalNorm, style_size=STYLE_SIZE))
        self.to_target = generator(styled, settings.width, settings.blocks)
        self.to_source = generator(layers, settings.width, settings.blocks)
        self.target_parser = parser(layers, settings.parser_width, settings.blocks, self.classes)
        self.source_parser = parser(layers, settings.parser_width, settings.blocks, self.classes)

        depth = fitting_depth(settings.discriminator_depth, context.size, trimmed=2)
        plan = halving_plan(4, settings.discriminator_width, depth)
        plan.append(Conv(4, plan[-1].width))
        leaky = replace(layers, slope=0.2)
        self.target_discriminator = Discriminator(patch_scorer(leaky, plan, 4, norm_first=True))
        self.source_discriminator = Discriminator(patch_scorer(leaky, plan, 4, norm_first=True))

    def translate(self, batch: Batch, style: Tensor) -> Tensor:
        return self.to_target(batch.images, style)

    def reconstruct(self, batch: Batch, domain: Domain) -> Tensor | None:
        if domain == "source":
            return self.to_source(batch.images)
        return super().reconstruct(batch, domain)

    def parser_update(self) -> Update:
        return real_image_update(self.source_parser, self.target_parser)

    def phases(self) -> Sequence[Phase]:
        optimiser = Adam(self.settings.learning_rate)
        allies = [self.to_target, self.to_source, self.target_parser, self.source_parser]
        discriminators = [self.target_discriminator, self.source_discriminator]
        updates = (
            Update("generator", allies, self.generator_losses, optimiser),
            Update("discriminator", discriminators, self.discriminator_losses, optimiser),
        )
        return [Phase("translation", updates, self.generate)]

    def generate(self, step: Step) -> Outputs:
        source, target = step.source.images, step.target.images
        fake_source = self.to_source(target)
        inputs = torch.cat([source, fake_source])
        outputs = self.to_target(inputs, random_style(inputs, STYLE_SIZE))
        fake_target, cycled_target = outputs.split([len(source), len(target)])
        return {
            "fake_target": fake_target,
            "fake_source": fake_source,
            "cycled_target": cycled_target,
            "cycled_source": self.to_source(fake_target),
        }

    def generator_losses(self, step: Step) -> Losses:
        settings, losses = self.settings, {}
        for name, discriminator, domain_parser, labels in (
            ("fake_target", self.target_discriminator, self.target_parser, step.source.labels),
            ("fake_source", self.source_discriminator, self.source_parser, step.target.labels),
            ("cycled_source", self.source_discriminator, self.source_parser, step.source.labels),
            ("cycled_target", self.target_discriminator, self.target_parser, step.target.labels),
        ):
            images = step.outputs[name]
            fooling = fooling_loss(discriminator, images, settings.gan_loss)
            segmentation = label_loss(domain_parser(images), labels)
            losses[f"gan_{name}"] = settings.gan_weight * fooling
            losses[f"segmentation_{name}"] = settings.segmentation_weight * segmentation
        return losses

    def discriminator_losses(self, step: Step) -> Losses:
        losses = {}
        for domain, real, discriminator in (
            ("target", step.target.images, self.target_discriminator),
            ("source", step.source.images, self.source_discriminator),
        ):
            fakes = torch.cat([step.outputs[f"fake_{domain}"], step.outputs[f"cycled_{domain}"]])
            losses[f"discriminator_{domain}"] = telling_loss(
                discriminator, real, fakes, self.settings.gan_loss
            )
        return losses
