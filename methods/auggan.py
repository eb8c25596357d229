"""AugGAN."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from methods import Losses, Step, register
from methods.blocks import Conv, Layers, Stack, up_plan
from methods.cyclegan import CycleGan, Generator
from methods.gan import Weight
from methods.losses import label_loss, one_hot


class TwoTaskGenerator(Generator):
    """CycleGAN's generator, with a mask decoder beside the image decoder."""

    def __init__(self, layers: Layers, width: int, blocks: int, classes: int) -> None:
        super().__init__(layers, width, blocks, encoder_blocks=blocks // 3)
        upsampler, upsampled = layers.upsampler(4 * width, *up_plan(width))
        # Unrelated weights have a cosine near 0, where the sharing loss is very steep.
        upsampler.load_state_dict(self.decoder[0].state_dict())
        self.mask_decoder = Stack(
            upsampler,
            layers.conv(upsampled, layers.class_layer(classes)),
            nn.ReLU(),
            layers.conv(classes, Conv(1, classes)),
        )

    def sharing_loss(self) -> Tensor:
        image, mask = (
            torch.cat([part.flatten() for part in decoder[0].parameters() if part.dim() > 1])
            for decoder in (self.decoder, self.mask_decoder)
        )
        return -torch.log(functional.cosine_similarity(image, mask, dim=0).square() + 1e-8)


@register("auggan")
class AugGan(CycleGan):
    """Huang, Lin, Chen, Wu, Hsu and Lai, "AugGAN: Cross Domain Adaptation with GAN-based Data
    Augmentation", ECCV 2018.

    Each generator also segments its real input. The two tasks share the encoder and trunk outright,
    and the upsampling layers through a loss on the cosine between their weights.

    Differences from the paper: there is no official code, and this reading rests on the authors'
    later paper and on third-party versions. The segmentation weight of 1 is this project's choice.
    The L1 term against the one-hot mask is off unless `mask_l1_weight` is set. Norms,
    discriminators, least-squares loss, pool and schedule are CycleGAN's.
    """

    title = "AugGAN"
    replayable = True
    labels = frozenset({"source", "target"})
    labels_only_train = True
    can_do_without_target_labels = True
    wants_masks = True
    to_target: TwoTaskGenerator
    to_source: TwoTaskGenerator

    class Settings(CycleGan.Settings):
        identity_weight: Weight = 0.0
        segmentation_weight: Weight = 1.0
        mask_l1_weight: Weight = 0.0
        sharing_weight: Weight = 0.02

    def build_generator(self) -> TwoTaskGenerator:
        layers = Layers(self.context.aids)
        return TwoTaskGenerator(layers, self.settings.width, self.settings.blocks, self.classes)

    def generator_losses(self, step: Step) -> Losses:
        settings, losses = self.settings, super().generator_losses(step)
        for domain, batch, generator in (
            ("source", step.source, self.to_target),
            ("target", step.target, self.to_source),
        ):
            logits = generator.mask_decoder(step.outputs[f"{domain}_features"]).float()
            segmentation = label_loss(logits, batch.labels)
            losses[f"segmentation_{domain}"] = settings.segmentation_weight * segmentation
            losses[f"sharing_{domain}"] = settings.sharing_weight * generator.sharing_loss()
            if settings.mask_l1_weight:
                truth = one_hot(batch.labels, self.classes, logits)
                errors = (logits.softmax(1) - truth).abs() * truth.sum(1, keepdim=True)
                mean = errors.sum() / (self.classes * truth.sum()).clamp(min=1)
                losses[f"mask_l1_{domain}"] = settings.mask_l1_weight * mean
        return losses
