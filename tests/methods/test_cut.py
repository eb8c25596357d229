"""What makes CUT the method of its paper."""

from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.nn import functional


def count(*networks):
    return sum(weight.numel() for weight in nn.ModuleList(networks).parameters())


def test_the_networks_have_the_authors_sizes(build):
    method, images = build("cut", paper=True).to_empty(device="cpu"), torch.zeros(1, 3, 64, 64)
    assert count(method.encoder, method.decoder) == 11_378_179
    assert count(method.heads) == 560_384
    assert count(method) == 11_378_179 + 560_384 + 2_764_737
    assert method.target_discriminator(images)[0].shape[-1] == 6
    shapes = [maps.shape[1:3] for maps in method.features(images)]
    assert shapes == [(3, 64), (128, 64), (256, 32), (256, 16), (256, 16)]
    assert len(method.encoder) - 1 - method.taps[-1] == 9 - 5


def test_only_fixed_blur_filters_have_a_stride(build):
    layers = [layer for layer in build("cut").modules() if getattr(layer, "stride", 0) == (2, 2)]
    assert len(layers) == 4 and count(*layers) == 0
    stripes = torch.tensor([1.0, -1.0]).repeat(1, layers[0].in_channels, 8, 4)
    assert torch.allclose(layers[0](stripes + 3), torch.tensor(3.0))


def test_the_contrastive_terms_train_heads_and_generator_and_no_pixel_term_does(build, step):
    method = build("cut")
    losses = method.generator_losses(replace(step, outputs=method.generate(step)))
    assert set(losses) == {"gan_target", "contrastive_source", "contrastive_target"}
    for name in ("contrastive_source", "contrastive_target"):
        method.zero_grad()
        losses[name].backward(retain_graph=True)
        for network in (method.encoder, method.decoder, *method.heads):
            assert all(weight.grad.any() for weight in network.parameters() if weight.dim() > 1)


def test_each_domain_has_its_own_term_which_wants_patches_in_their_places(build, step):
    method = build("cut", width=16)
    made, same = method.generate(step), torch.cat([step.source.images, step.target.images])
    moved = torch.cat([step.source.images.roll(8, 3), step.target.images])

    def terms(both):
        torch.manual_seed(0)
        return method.generator_losses(replace(step, outputs=made | {"both": both}))

    assert terms(same)["contrastive_source"] < terms(moved)["contrastive_source"] / 2
    assert terms(same)["contrastive_target"] == terms(moved)["contrastive_target"]


def test_the_contrast_is_a_choice_among_patches_of_the_same_image(build):
    made, given = (torch.randn(2, 5, 3, 4, requires_grad=True) for _ in range(2))
    found = build("cut").contrast(nn.Identity(), made, given)
    for image in range(2):
        queries, keys = made[image].flatten(1).T, given[image].flatten(1).T
        cosines = functional.cosine_similarity(queries[:, None], keys[None], dim=2)
        expected = functional.cross_entropy(cosines / 0.07, torch.arange(12))
        assert found[image].item() == pytest.approx(expected.item(), rel=1e-5)
    found.sum().backward()
    assert made.grad.any() and given.grad is None


def test_the_discriminator_steps_first_and_has_no_pool(build):
    (phase,) = build("cut").phases()
    assert [(update.role, update.pool) for update in phase.updates] == [
        ("discriminator", None),
        ("generator", None),
    ]
