"""CyCADA's pixel stage."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from methods import Context, Declaration, Losses, Phase, Step, register
from methods.cyclegan import CycleGan
from methods.gan import Weight
from methods.judges import Judge, JudgeSettings, judge_phase
from methods.losses import label_loss


@register("cycada")
class Cycada(CycleGan):
    """Hoffman, Tzeng, Park, Zhu, Isola, Saenko, Efros and Darrell, "CyCADA: Cycle-Consistent
    Adversarial Domain Adaptation", ICML 2018.

    CycleGAN, plus a frozen source-trained judge that must read the same labels after translation.

    Differences from the paper: only the pixel stage is here, since the feature stage changes the
    task model and no image. The judge is this project's small network, trained from random weights.
    A translated source image is held to its true labels, as in the authors' code, and not to the
    judge's prediction.

    `two_domain` is the revision that the Multimodal AugGAN paper compares with and does not
    describe. Here it has one frozen judge a domain, which holds translations into that domain to
    their input's true labels.
    """

    title = "CyCADA (pixel)"
    replayable = True
    labels = frozenset({"source"})
    labels_only_train = True

    class Settings(CycleGan.Settings, JudgeSettings):
        identity_weight: Weight = 0.0
        semantic_weight: Weight = 1.0
        two_domain: bool = False

    @classmethod
    def declare(cls, settings: Settings) -> Declaration:
        declaration = super().declare(settings)
        if not settings.two_domain:
            return declaration
        return replace(
            declaration, title="CyCADA (two-domain)", labels=frozenset({"source", "target"})
        )

    def __init__(self, settings: Settings, context: Context) -> None:
        super().__init__(settings, context)
        self.source_judge = Judge(settings.judge_width, context)
        self.target_judge = Judge(settings.judge_width, context) if settings.two_domain else None

    def phases(self) -> Sequence[Phase]:
        return [judge_phase(self.settings, self.source_judge, self.target_judge), *super().phases()]

    def generator_losses(self, step: Step) -> Losses:
        if self.target_judge is None:
            forward_judge = self.source_judge
            with torch.no_grad():
                target_labels = self.source_judge(step.target.images).argmax(1)
        else:
            forward_judge, target_labels = self.target_judge, step.target.labels
        forward = label_loss(forward_judge(step.outputs["fake_target"]), step.source.labels)
        backward = label_loss(self.source_judge(step.outputs["fake_source"]), target_labels)
        return super().generator_losses(step) | {
            "semantic_fake_target": self.settings.semantic_weight * forward,
            "semantic_fake_source": self.settings.semantic_weight * backward,
        }
