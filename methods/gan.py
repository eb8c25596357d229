"""What the built-in GANs have in common."""

from typing import Annotated

from pydantic import Field

from methods.interface import Method

Width = Annotated[int, Field(ge=2, le=512)]
Blocks = Annotated[int, Field(ge=1, le=32)]
Depth = Annotated[int, Field(ge=1, le=6)]  # a discriminator's stride-2 layers
Scales = Annotated[int, Field(ge=1, le=3)]
Weight = Annotated[float, Field(ge=0)]
Rate = Annotated[float, Field(gt=0, le=1)]


class Gan(Method):
    size_multiple = 4
    channels_last = True

    class Settings(Method.Settings):
        width: Width = 64  # of the generator's first layer; its residual blocks are 4 times as wide
        discriminator_width: Width = 64
        gan_weight: Weight = 1.0
        learning_rate: Rate = 2e-4

    @property
    def classes(self) -> int:
        return len(self.context.info.map_classes)
