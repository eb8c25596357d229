import math

import pytest
import torch
from torch.nn import functional

from bench_datasets.samples import VOID
from methods.blocks import Layers, up_plan
from methods.discriminators import Discriminator
from methods.image_aids import LocalContrast, Relight, blurred
from methods.interface import LayerAids
from methods.losses import fooling_loss, label_loss, telling_loss
from methods.norms import LayerNorm, instance_norm


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_instance_norm_has_the_values_and_gradients_of_its_formula(count, layout):
    maps, gradient = (torch.randn(count, 4, 5, 6).to(memory_format=layout) for _ in range(2))
    scale, shift = torch.randn(2, count, 4)
    inputs = [part.requires_grad_() for part in (maps, scale, shift)]
    variance, mean = torch.var_mean(maps, (2, 3), correction=0, keepdim=True)
    normal = (maps - mean) / (variance + 1e-5).sqrt()
    expected = normal * scale[..., None, None] + shift[..., None, None]
    actual = instance_norm(*inputs)
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(output, inputs, gradient) for output in (actual, expected))
    )


def test_layer_norm_is_a_group_norm_of_one_group():
    norm, maps = LayerNorm(4), torch.randn(2, 4, 5, 6)
    torch.testing.assert_close(norm(maps), functional.group_norm(maps, 1, norm.scale, norm.shift))


def test_pixel_shuffle_starts_without_a_checkerboard():
    decoder = Layers(LayerAids(pixel_shuffle=True)).upsampler(8, *up_plan(2)[:1])[0]
    maps = decoder(torch.randn(1, 8, 4, 4))
    torch.testing.assert_close(maps[..., ::2, ::2], maps[..., 1::2, 1::2])


def test_the_input_skip_carries_structure_but_not_exposure():
    logits, maps = torch.randn(1, 3, 8, 8) / 4, torch.zeros(1, 6, 4, 4)
    day, night = (Relight()(maps, (logits + shift).tanh() / 0.9) for shift in (0.5, -1))
    torch.testing.assert_close(day, night, atol=1e-4, rtol=0)
    assert torch.equal(day.flatten().argsort(), logits.flatten().argsort())


def test_the_skips_seventh_map_blurs_only_where_it_is_high():
    image, maps = torch.rand(1, 3, 16, 16) - 0.5, torch.zeros(1, 7, 8, 8)
    maps[:, 6, :, :4], maps[:, 6, :, 4:] = -30, 30
    sharp, mixed = Relight()(maps[:, :6], image), Relight()(maps, image)
    torch.testing.assert_close(mixed[..., :5], sharp[..., :5])
    torch.testing.assert_close(mixed[..., -5:], blurred(sharp.atanh()).tanh()[..., -5:])


def test_local_contrast_keeps_brightness_and_amplifies_dark_detail_most():
    def seen(level, spot):
        image = torch.full((1, 3, 5, 5), level)
        image[..., 2, 2] += spot
        return LocalContrast()(image)[0, 0, 2, 2].item()

    assert math.isfinite(seen(-1.2, 0))  # a plug-in's generator may overshoot
    assert seen(-1.0, 0) < seen(-0.9, 0) < seen(0.5, 0)
    in_the_dark, in_the_light = (seen(level, 0.01) - seen(level, 0) for level in (-0.9, 0.5))
    assert in_the_dark > 5 * in_the_light > 5 * 0.01


def test_adversarial_losses_by_hand():
    scores_are_pixels = Discriminator(torch.nn.Identity())
    real, fake = torch.full((1, 1, 2, 2), 0.5), torch.full((2, 1, 2, 2), 0.2)
    assert fooling_loss(scores_are_pixels, fake) == pytest.approx(0.8**2)
    assert telling_loss(scores_are_pixels, real, fake) == pytest.approx(0.5**2 + 0.2**2)
    expected = math.log(1 + math.exp(-0.5)) + math.log(1 + math.exp(0.2))
    assert telling_loss(scores_are_pixels, real, fake, "cross-entropy") == pytest.approx(expected)


def test_label_loss_leaves_void_out():
    logits, labels = torch.zeros(1, 3, 2, 2, requires_grad=True), torch.full((1, 4, 4), VOID)
    nothing = label_loss(logits, labels)
    assert nothing == 0 and not torch.autograd.grad(nothing, logits)[0].any()
    labels[:, :2] = 1
    assert label_loss(logits, labels).item() == pytest.approx(math.log(3))
