"""CycleGAN, and the frame on which AugGAN, CyCADA and Label-CycleGAN build."""

from collections.abc import Sequence

from pydantic import Field
from torch import Tensor, nn

from bench_datasets.dataset import Domain
from bench_datasets.samples import Batch
from methods import Adam, Context, Losses, Outputs, Phase, Pool, Step, Update, register
from methods.blocks import Conv, Layers, Stack, down_plan, up_plan
from methods.discriminators import Discriminator, fitting_depth, halving_plan, patch_scorer
from methods.gan import Blocks, Depth, Gan, Weight
from methods.losses import fooling_loss, l1, telling_loss


class Generator(nn.Module):
    def __init__(self, layers: Layers, width: int, blocks: int, encoder_blocks: int) -> None:
        super().__init__()
        self.encoder = Stack(
            layers.encoder(*down_plan(width)), layers.blocks(4 * width, encoder_blocks)
        )
        self.trunk = layers.blocks(4 * width, blocks - encoder_blocks)
        self.decoder = layers.image_decoder(4 * width, *up_plan(width))

    def features(self, images: Tensor, labels: Tensor | None) -> Tensor:
        return self.trunk(self.encoder(images))

    def forward(self, images: Tensor, labels: Tensor | None = None) -> Tensor:
        return self.decoder(self.features(images, labels), original=images)


@register("cyclegan")
class CycleGan(Gan):
    """Zhu, Park, Isola and Efros, "Unpaired Image-to-Image Translation using Cycle-Consistent
    Adversarial Networks", ICCV 2017.

    Two generators, two patch discriminators, and a pixel cycle in each direction.

    Differences from the paper: the identity loss is on for every dataset, as in the authors' code,
    and images are flipped and cropped but not enlarged first.
    """

    title = "CycleGAN"
    replayable = True

    class Settings(Gan.Settings):
        blocks: Blocks = 9
        discriminator_depth: Depth = 3
        cycle_weight: Weight = 10.0
        identity_weight: Weight = 5.0
        pool_size: int = Field(50, ge=0)

    def __init__(self, settings: Settings, context: Context) -> None:
        super().__init__(settings, context)
        self.to_target = self.build_generator()
        self.to_source = self.build_generator()
        self.target_discriminator = self.build_discriminator()
        self.source_discriminator = self.build_discriminator()

    def build_generator(self) -> Generator:
        return Generator(Layers(self.context.aids), self.settings.width, self.settings.blocks, 0)

    def build_discriminator(self) -> Discriminator:
        width = self.settings.discriminator_width
        depth = fitting_depth(self.settings.discriminator_depth, self.context.size, trimmed=2)
        plan = [*halving_plan(4, width, depth), Conv(4, width * min(2**depth, 8))]
        return Discriminator(patch_scorer(Layers(self.context.aids, slope=0.2), plan, 4))

    def translate(self, batch: Batch, style: Tensor) -> Tensor:
        return self.to_target(batch.images, batch.labels)

    def reconstruct(self, batch: Batch, domain: Domain) -> Tensor:
        generator = self.to_target if domain == "target" else self.to_source
        return generator(batch.images, batch.labels)

    def phases(self) -> Sequence[Phase]:
        optimiser = Adam(self.settings.learning_rate)
        generators = Update(
            "generator", [self.to_target, self.to_source], self.generator_losses, optimiser
        )
        discriminators = Update(
            "discriminator",
            [self.target_discriminator, self.source_discriminator],
            self.discriminator_losses,
            optimiser,
            Pool(("fake_target", "fake_source"), self.settings.pool_size),
        )
        return [Phase("translation", (generators, discriminators), self.generate)]

    def generate(self, step: Step) -> Outputs:
        source, target = step.source, step.target
        source_features = self.to_target.features(source.images, source.labels)
        target_features = self.to_source.features(target.images, target.labels)
        fake_target = self.to_target.decoder(source_features, original=source.images)
        fake_source = self.to_source.decoder(target_features, original=target.images)
        return {
            "source_features": source_features,
            "target_features": target_features,
            "fake_target": fake_target,
            "fake_source": fake_source,
            "cycled_source": self.to_source(fake_target, source.labels),
            "cycled_target": self.to_target(fake_source, target.labels),
        }

    def generator_losses(self, step: Step) -> Losses:
        made, gan, cycle = step.outputs, self.settings.gan_weight, self.settings.cycle_weight
        losses = {
            "gan_target": gan * fooling_loss(self.target_discriminator, made["fake_target"]),
            "gan_source": gan * fooling_loss(self.source_discriminator, made["fake_source"]),
            "cycle_source": cycle * l1(made["cycled_source"], step.source.images),
            "cycle_target": cycle * l1(made["cycled_target"], step.target.images),
        }
        if weight := self.settings.identity_weight:
            losses |= {name: weight * loss for name, loss in self.identity_losses(step).items()}
        return losses

    def discriminator_losses(self, step: Step) -> Losses:
        made = step.outputs
        target = telling_loss(self.target_discriminator, step.target.images, made["fake_target"])
        source = telling_loss(self.source_discriminator, step.source.images, made["fake_source"])
        return {"discriminator_target": target / 2, "discriminator_source": source / 2}
