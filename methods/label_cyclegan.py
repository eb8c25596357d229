"""Label-CycleGAN."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from bench_datasets.samples import VOID
from methods import Context, Losses, Phase, Step, register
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
    No class is minor unless `minor_classes` names it.
    """

    title = "Label-CycleGAN"
    labels = frozenset({"source", "target"})

    class Settings(CycleGan.Settings, JudgeSettings):
        label_input: bool = True
        label_weight: Weight = 1.0
        minor_classes: tuple[str, ...] = ()

    def __init__(self, settings: Settings, context: Context) -> None:
        super().__init__(settings, context)
        names = context.info.map_classes
        if unknown := [name for name in settings.minor_classes if name not in names]:
            raise ValueError(
                f"minor_classes names '{unknown[0]}', but the classes of {context.info.name} "
                f"are {', '.join(names)}"
            )
        self.minor_classes = [names.index(name) for name in settings.minor_classes]
        self.source_judge = Judge(settings.judge_width, context)
        self.target_judge = Judge(settings.judge_width, context)

    def build_generator(self) -> Generator:
        if not self.settings.label_input:
            return super().build_generator()
        layers = Layers(self.context.aids)
        return LabelledGenerator(layers, self.settings.width, self.settings.blocks, self.classes)

    def phases(self) -> Sequence[Phase]:
        return [judge_phase(self.settings, self.source_judge, self.target_judge), *super().phases()]

    def major_labels(self, labels: Tensor | None) -> Tensor:
        labels = declared(labels)
        for minor in self.minor_classes:
            labels = labels.masked_fill(labels == minor, VOID)
        return labels

    def generator_losses(self, step: Step) -> Losses:
        source, target = (self.major_labels(batch.labels) for batch in (step.source, step.target))
        losses = super().generator_losses(step)
        for name, judge, labels in (
            ("fake_target", self.target_judge, source),
            ("cycled_target", self.target_judge, target),
            ("fake_source", self.source_judge, target),
            ("cycled_source", self.source_judge, source),
        ):
            loss = label_loss(judge(step.outputs[name]), labels)
            losses[f"label_{name}"] = self.settings.label_weight * loss
        return losses
