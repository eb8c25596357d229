"""The settings that every translator of a run shares."""

import math
import re
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from bench_datasets.samples import Size
from methods import Method
from methods.interface import LayerAids

SMALLEST_SIDE = 32

Beta = Annotated[float, Field(ge=0, lt=1)]


class Aids(LayerAids):
    """Help for short training. Each aid is offered to every method alike; no paper has them."""

    identity_steps: int = Field(0, ge=0)
    parser_steps: int = Field(0, ge=0)
    learning_rate: float | None = Field(None, gt=0, le=1)
    discriminator_rate_factor: float = Field(1.0, gt=0, le=100)
    adversarial_factor: float = Field(1.0, gt=0, le=100)
    average_decay: float = Field(0.0, ge=0, lt=1)
    clip_norm: float | None = Field(None, gt=0)
    adam_betas: tuple[Beta, Beta] | None = None
    style_spread: float = Field(0.0, ge=0, le=1)

    @model_validator(mode="after")
    def _blur_needs_the_skip(self) -> Self:
        if self.skip_blur and not self.input_skip:
            raise ValueError("skip_blur is a part of input_skip: turn it off too")
        return self

    def phrases(self, method: type[Method]) -> list[str]:
        """The aids that are on, and that this method can use, as the report names them."""
        phrases = {
            "identity_steps": "{} steps of identity reconstruction first",
            "parser_steps": "parsers trained on real images for {} steps first, and kept on them",
            "learning_rate": "one learning rate ({:g}) and decay for all methods",
            "discriminator_rate_factor": "{:g} times the learning rate for discriminators",
            "adversarial_factor": "{:g} times the weight on the generators' adversarial losses",
            "average_decay": "a moving average of the generator's weights (decay {:g})",
            "clip_norm": "gradients clipped to a norm of {:g}",
            "adam_betas": "Adam's betas at {}",
            "style_spread": "a loss that makes styles differ in lighting by {:g}",
            "input_skip": "decoders that give a gain and an offset for the input's pixels",
            "skip_blur": "a learnt blur of those pixels",
            "light_ends": "no feature maps at full resolution",
            "pixel_shuffle": "pixel-shuffle upsampling with ICNR initialisation",
            "zero_padding": "zero padding",
            "scaled_init": "initial weights scaled to each layer's width",
            "plain_discriminators": "image discriminators without normalisation",
            "contrast_discriminators": "image discriminators that see local contrast amplified",
        }
        changed = self.model_dump(exclude_defaults=True)
        if method.parser_update is Method.parser_update:
            changed.pop("parser_steps", None)
        if not method.style_size:
            changed.pop("style_spread", None)
        return [phrase.format(changed[name]) for name, phrase in phrases.items() if name in changed]


class TranslatorSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    steps: int | None = Field(None, ge=1)  # None: as in each method's paper
    batch_size: int | None = Field(None, ge=1)
    crop: str | None = None  # "WxH"; None: whole images
    aids: Aids = Aids()

    @field_validator("crop")
    @classmethod
    def _check_crop(cls, crop: str | None) -> str | None:
        if crop is not None and not (
            re.fullmatch(r"[0-9]+x[0-9]+", crop) and min(map(int, crop.split("x"))) >= SMALLEST_SIDE
        ):
            raise ValueError(f"a crop is WIDTHxHEIGHT, both at least {SMALLEST_SIDE}, not '{crop}'")
        return crop

    def training_size(self, image: Size, multiple: int) -> Size:
        """The crop, as far as it fits into the image, cut down to a multiple of `multiple`."""
        crop = map(int, self.crop.split("x")) if self.crop else image
        return Size(*(side - side % multiple for side in map(min, image, crop)))


def resolve_schedule(
    method_cls: type[Method], settings: TranslatorSettings, source_count: int, target_count: int
) -> tuple[int, int]:
    """The steps and batch size of the main phase: the run's if it sets them, else the paper's."""
    paper = method_cls.paper_schedule
    batch_size = settings.batch_size or paper.batch_size
    epoch = math.ceil(max(source_count, target_count) / batch_size)
    steps = settings.steps or paper.length * (epoch if paper.unit == "epochs" else 1)
    return steps, batch_size
