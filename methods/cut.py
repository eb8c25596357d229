"""CUT."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from bench_datasets.samples import Batch
from methods import Adam, Context, Losses, Outputs, Phase, Schedule, Step, Update, register
from methods.blocks import Conv, Layers, Stack, down_plan, up_plan
from methods.discriminators import Discriminator, fitting_depth, halving_plan, patch_scorer
from methods.gan import Blocks, Depth, Gan, Weight
from methods.losses import fooling_loss, telling_loss

TAPPED_BLOCKS = (1, 5)


def blur_before_halving(layers: Layers, network: Stack) -> Stack:
    """Moves each stride of 2 into a fixed binomial filter after the layer's activation."""
    if layers.aids.light_ends:  # which rules out maps at full resolution
        return network
    taps = torch.tensor([1.0, 2.0, 1.0]) / 4
    for unit in [each for each in network.modules() if isinstance(each, Stack) and len(each)]:
        if isinstance(conv := unit[0], nn.Conv2d) and conv.stride == (2, 2):
            conv.stride, width = (1, 1), conv.out_channels
            blur = nn.Conv2d(width, width, 3, 2, 1, groups=width, bias=False)
            blur.padding_mode = "zeros" if layers.aids.zero_padding else "reflect"
            del blur.weight
            blur.register_buffer("weight", taps.outer(taps).repeat(width, 1, 1, 1))
            unit.append(blur)
    return network


@register("cut")
class Cut(Gan):
    """Park, Efros, Zhang and Zhu, "Contrastive Learning for Unpaired Image-to-Image Translation",
    ECCV 2020.

    One generator and one patch discriminator, with no cycle. At five depths of the generator, each
    patch of a translation must pick out the input's patch at its place from among others of the
    same image. Target images go through the generator under the same loss.

    Differences from the authors' code: the first of the five depths is the image without its
    padding, both domains are sampled at the same places, and images are flipped and cropped but
    not enlarged first. With fewer than five blocks, the last one is tapped in place of the fifth.
    The aids `light_ends` and `pixel_shuffle` replace the blur filters. FastCUT is not offered.
    """

    title = "CUT"
    replayable = True
    paper_schedule = Schedule(batch_size=1, length=400, unit="epochs")

    class Settings(Gan.Settings):
        blocks: Blocks = 9
        discriminator_depth: Depth = 3
        contrastive_weight: Weight = 1.0
        patches: int = Field(256, ge=2)  # of each image, at each depth
        temperature: float = Field(0.07, gt=0)

    def __init__(self, settings: Settings, context: Context) -> None:
        super().__init__(settings, context)
        layers, width, aids = Layers(context.aids), settings.width, context.aids
        encoder = blur_before_halving(layers, layers.encoder(*down_plan(width)))
        units = [unit for unit in encoder if isinstance(unit, Stack)]
        self.encoder = Stack(
            *(layer for unit in units for layer in unit), *layers.blocks(4 * width, settings.blocks)
        )
        self.decoder = layers.image_decoder(4 * width, *up_plan(width), resize=True)
        for layer in self.decoder.modules():
            if isinstance(layer, nn.Upsample):
                layer.mode = "bilinear"  # the same as the authors' filter, (1, 3, 3, 1) / 4

        # After the image itself: the two halving convolutions before their norms, then blocks.
        blocks = self.encoder[-settings.blocks :]
        tapped = [units[-2][0], units[-1][0], *(blocks[:count][-1] for count in TAPPED_BLOCKS)]
        self.taps = sorted({list(self.encoder).index(layer) for layer in tapped})
        widths = [3, 2 * width, *[4 * width] * (len(self.taps) - 1)]
        self.heads = nn.ModuleList(self._head(layers, inputs, 4 * width) for inputs in widths)
        self.target_discriminator = self._discriminator(replace(layers, slope=0.2))

        if not (aids.scaled_init or aids.pixel_shuffle):
            for weight in self.parameters():
                if weight.dim() > 1:
                    nn.init.xavier_normal_(weight, gain=0.02)

    @staticmethod
    def _head(layers: Layers, inputs: int, width: int) -> nn.Module:
        hidden, last = nn.Linear(inputs, width), nn.Linear(width, width)
        for layer in (hidden, last):
            layers.initialise(layer, normed=False, last=False)
        return nn.Sequential(hidden, nn.ReLU(inplace=True), last)

    def _discriminator(self, layers: Layers) -> Discriminator:
        width = self.settings.discriminator_width
        depth = fitting_depth(self.settings.discriminator_depth, self.context.size, trimmed=2)
        plan = [*halving_plan(4, width, depth), Conv(4, width * min(2**depth, 8))]
        return Discriminator(blur_before_halving(layers, patch_scorer(layers, plan, 4)))

    def features(self, images: Tensor) -> list[Tensor]:
        """The maps at each tapped depth, the image first."""
        maps, tapped = images, [images]
        for place, layer in enumerate(self.encoder[: self.taps[-1] + 1]):
            maps = layer(maps)
            if place in self.taps:
                tapped.append(maps)
        return tapped

    def _decode(self, features: list[Tensor]) -> Tensor:
        deepest = self.encoder[self.taps[-1] + 1 :](features[-1])
        return self.decoder(deepest, original=features[0])

    def translate(self, batch: Batch, style: Tensor) -> Tensor:
        return self._decode(self.features(batch.images))

    def phases(self) -> Sequence[Phase]:
        adam, making = Adam(self.settings.learning_rate), [self.encoder, self.decoder, self.heads]
        updates = (
            Update("discriminator", [self.target_discriminator], self.discriminator_losses, adam),
            Update("generator", making, self.generator_losses, adam),
        )
        return [Phase("translation", updates, self.generate)]

    def generate(self, step: Step) -> Outputs:
        """Both domains go through in one batch, the source first."""
        features = self.features(torch.cat([step.source.images, step.target.images]))
        both = self._decode(features)
        inputs = {f"input_{depth}": maps.detach() for depth, maps in enumerate(features)}
        return {"both": both, "fake_target": both[: len(step.source.images)]} | inputs

    def contrast(self, head: nn.Module, made: Tensor, given: Tensor) -> Tensor:
        """Each image's cross-entropy at one depth."""
        made, given = (maps.flatten(2).mT for maps in (made, given))
        count = min(self.settings.patches, made.shape[1])
        places = torch.rand(made.shape[1], device=made.device).topk(count, sorted=False).indices
        queries = functional.normalize(head(made.index_select(1, places)).float(), dim=2)
        with torch.no_grad():
            keys = functional.normalize(head(given.index_select(1, places)).float(), dim=2)
        logits = (queries @ (keys.mT / self.settings.temperature)).float()
        return -logits.log_softmax(2).diagonal(dim1=1, dim2=2).mean(1)

    def generator_losses(self, step: Step) -> Losses:
        made, settings = step.outputs, self.settings
        contrasts = [
            self.contrast(self.heads[depth], maps, made[f"input_{depth}"])
            for depth, maps in enumerate(self.features(made["both"]))
        ]
        source, target = torch.stack(contrasts).mean(0).tensor_split([len(step.source.images)])
        gan = fooling_loss(self.target_discriminator, made["fake_target"])
        return {
            "gan_target": settings.gan_weight * gan,
            "contrastive_source": settings.contrastive_weight / 2 * source.mean(),
            "contrastive_target": settings.contrastive_weight / 2 * target.mean(),
        }

    def discriminator_losses(self, step: Step) -> Losses:
        real, fake = step.target.images, step.outputs["fake_target"]
        return {"discriminator_target": telling_loss(self.target_discriminator, real, fake) / 2}
