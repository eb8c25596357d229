"""The layers of the aids that work on pixels."""

import torch
from torch import Tensor, nn
from torch.nn import functional

DARKEST = 0.05  # added to pixels from 0 to 2 before their logarithm
DETAIL_GAIN = 8.0
COLOUR_GAIN = 2.0


def blurred(images: Tensor) -> Tensor:
    return functional.avg_pool2d(images, 3, 1, 1, count_include_pad=False)


class Relight(nn.Module):
    """The `input_skip` aid: an image from three gains and three offsets for the original's pixels.

    The original is normalised first, so brightness and contrast must come through the network.
    A seventh map, which `skip_blur` adds, says how much of its finest detail to drop.
    """

    def forward(self, maps: Tensor, original: Tensor) -> Tensor:
        def enlarged(small: Tensor) -> Tensor:
            size = original.shape[-2:]
            return functional.interpolate(small, size, mode="bilinear", align_corners=True)

        logits = (0.9 * original).atanh().permute(0, 2, 3, 1)
        structure = functional.layer_norm(logits, logits.shape[1:], eps=1e-3).permute(0, 3, 1, 2)
        # The average over 2x2 removes the checkerboard that a strided discriminator teaches.
        maps = functional.avg_pool2d(maps.float(), 2, 1, 1, count_include_pad=False).contiguous()
        if maps.shape[1] > 6:
            structure = structure.lerp(blurred(structure), enlarged(maps[:, 6:].sigmoid()))
        # Damped, colour more than brightness, or each step of Adam tints the whole image.
        colours = maps[:, :6].unflatten(1, (2, 3))
        damped = 0.25 * (colours + colours.mean(2, keepdim=True)).flatten(1, 2)
        gain, offset = enlarged(damped).chunk(2, dim=1)
        relit = torch.addcmul(offset, functional.softplus(gain), structure).tanh()
        return relit.contiguous(memory_format=torch.channels_last)


class LocalContrast(nn.Module):
    """The `contrast_discriminators` aid: log brightness, with fine detail and colour amplified.

    In raw dark pixels both are so faint that a small discriminator hardly gets beyond chance.
    """

    def forward(self, images: Tensor) -> Tensor:
        light = (images.float() + 1).relu().add(DARKEST).log()
        sharp = (light + 1.3) / 2 + DETAIL_GAIN * (light - blurred(light))  # night lies about 0
        return sharp + COLOUR_GAIN * (sharp - sharp.mean(1, keepdim=True))
