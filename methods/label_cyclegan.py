"""Label-CycleGAN."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from bench_datasets.samples import VOID
from methods import Context, Declaration, Losses, Phase, Step, register
from methods.blocks import Conv, Layers
from methods.cyclegan import CycleGan, Generator
from methods.gan import Weight
from methods.judges import Judge, JudgeSettings, judge_phase
from methods.losses import declared, label_loss, one_hot


class LabelledGenerator(Generator):
    def __init__(self, layers: Layers, width: int, blocks: int, classes: int) -> None:
        super().__init__(layers, width, blocks, encoder_blocks=blocks // 2)
        self.classes = classes
        # With a ReLU and no norm: instance normalisation would subtract a tiled label again.
        self.injection = replace(layers, norm=None).unit(4 * width + classes, Conv(1, 4 * width))

    def features(self, images: Tensor, labels: Tensor | None) -> Tensor:
        encoded = self.encoder(images)
        planes = one_hot(labels, self.classes, encoded)
        return self.trunk(self.injection(torch.cat([encoded, planes], dim=1)))


@register("label-cyclegan")
class LabelCycleGan(CycleGan):
    """Label-CycleGAN, from "Image-to-image Transformation with Auxiliary Condition".

    CycleGAN whose generators are told the input's label, plus a frozen classifier in each domain
    that must recognise translated and cycled images. Minor classes are left out of those terms.

    Differences from the paper: its equations and settings were not available, so the layers and
    schedule are CycleGAN's, the label terms have weight 1, and the label enters as one-hot planes
    after half of the blocks. On scenes the label is a map and the classifiers are segmenters.
    The minor classes are those that the run cuts.

    `label_input: false` leaves the classifier loss alone, and `label_weight: 0` the label map.
    """

    title = "Label-CycleGAN"
    replayable = True
    labels = frozenset({"source", "target"})

    class Settings(CycleGan.Settings, JudgeSettings):
        label_input: bool = True
        label_weight: Weight = 1.0

    def __init__(self, settings: Settings, context: Context) -> None:
        super().__init__(settings, context)
        names = context.info.map_classes
        self.minor_classes = [names.index(name) for name in context.info.minor_classes]
        if settings.label_weight:
            self.source_judge = Judge(settings.judge_width, context)
            self.target_judge = Judge(settings.judge_width, context)

    @classmethod
    def declare(cls, settings: Settings) -> Declaration:
        both = replace(super().declare(settings), translates_with_labels=settings.label_input)
        if settings.label_input or settings.label_weight:
            return both
        return replace(both, labels=frozenset())

    def build_generator(self) -> Generator:
        if not self.settings.label_input:
            return super().build_generator()
        layers = Layers(self.context.aids)
        return LabelledGenerator(layers, self.settings.width, self.settings.blocks, self.classes)

    def phases(self) -> Sequence[Phase]:
        if not self.settings.label_weight:
            return super().phases()
        return [judge_phase(self.settings, self.source_judge, self.target_judge), *super().phases()]

    def major_labels(self, labels: Tensor | None) -> Tensor:
        labels = declared(labels)
        for minor in self.minor_classes:
            labels = labels.masked_fill(labels == minor, VOID)
        return labels

    def generator_losses(self, step: Step) -> Losses:
        losses = super().generator_losses(step)
        if not self.settings.label_weight:
            return losses
        source, target = (self.major_labels(batch.labels) for batch in (step.source, step.target))
        for name, judge, labels in (
            ("fake_target", self.target_judge, source),
            ("cycled_target", self.target_judge, target),
            ("fake_source", self.source_judge, target),
            ("cycled_source", self.source_judge, source),
        ):
            loss = label_loss(judge(step.outputs[name]), labels)
            losses[f"label_{name}"] = self.settings.label_weight * loss
        return losses
