"""The settings that every translator of a run shares."""

import math
import re

from pydantic import BaseModel, ConfigDict, Field, field_validator

from bench_datasets.samples import Size
from methods import Method

SMALLEST_SIDE = 32


class Aids(BaseModel):
    """Help for short training. Each aid is offered to every method alike; no paper has them."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    identity_steps: int = Field(0, ge=0)
    parser_steps: int = Field(0, ge=0)
    learning_rate: float | None = Field(None, gt=0, le=1)
    discriminator_rate_factor: float = Field(1.0, gt=0, le=100)
    adversarial_factor: float = Field(1.0, gt=0, le=100)
    average_decay: float = Field(0.0, ge=0, lt=1)
    input_skip: bool = False
    light_ends: bool = False
    pixel_shuffle: bool = False
    zero_padding: bool = False
    scaled_init: bool = False
    plain_discriminators: bool = False

    def phrases(self, method: type[Method]) -> list[str]:
        """The aids that are on, and that this method can use, as the report names them."""
        phrases = {
            "identity_steps": "{} steps of identity reconstruction first",
            "parser_steps": "parsers trained on real images for {} steps first, and kept on them",
            "learning_rate": "one learning rate ({:g}) and decay for all methods",
            "discriminator_rate_factor": "{:g} times the learning rate for discriminators",
            "adversarial_factor": "{:g} times the weight on the generators' adversarial losses",
            "average_decay": "a moving average of the generator's weights (decay {:g})",
            "input_skip": "decoders that give a gain and an offset for the input's pixels",
            "light_ends": "no feature maps at full resolution",
            "pixel_shuffle": "pixel-shuffle upsampling with ICNR initialisation",
            "zero_padding": "zero padding",
            "scaled_init": "initial weights scaled to each layer's width",
            "plain_discriminators": "image discriminators without normalisation",
        }
        changed = self.model_dump(exclude_defaults=True)
        if method.parser_update is Method.parser_update:
            changed.pop("parser_steps", None)
        return [phrases[name].format(value) for name, value in changed.items()]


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
