"""With default settings, each network has the size of its paper's or its authors' code."""

from operator import attrgetter

import pytest
import torch
from torch import nn

CLASSES = 3

COUNTS = [
    ("cyclegan", {}, "to_target", 11_378_179),
    ("cyclegan", {}, "to_source", 11_378_179),
    ("cyclegan", {"blocks": 6}, "to_target", 7_837_699),
    ("cyclegan", {}, "target_discriminator", 2_764_737),
    ("cyclegan", {"side": 32}, "target_discriminator", 662_977),
    ("unit", {}, "source_encoder", 3_918_976 + 1_180_160),
    ("unit", {}, "target_decoder", 3_909_507 + 1_180_160),
    ("unit", {}, "source_encoder target_encoder source_decoder target_decoder", 18_017_286),
    ("unit", {}, "target_discriminator", 4_654_467),
    (
        "unit",
        {"discriminator_depth": 6, "discriminator_scales": 1},
        "target_discriminator",
        25_149_057,
    ),
    ("auggan", {}, "to_target.encoder", 3_918_976),
    ("auggan", {}, "to_target.trunk", 7_080_960),
    ("auggan", {}, "to_target.decoder", 378_243),
    ("auggan", {}, "to_target.mask_decoder", 368_832 + 3_138 * CLASSES + CLASSES**2),
    ("cycada", {}, "to_target", 11_378_179),
    ("cycada", {}, "source_discriminator", 2_764_737),
    ("augcgan", {}, "to_target", 1_104_259),
    ("augcgan", {}, "to_source", 1_080_963),
    ("augcgan", {}, "code_encoder", 1_447_040),
    ("augcgan", {}, "target_discriminator", 1_713_089),
    ("augcgan", {}, "source_discriminator", 243_521),
    ("augcgan", {}, "code_discriminator", 9_857),
    ("munit", {}, "source.content_encoder", 5_385_856),
    ("munit", {}, "source.style_encoder", 2_764_936),
    ("munit", {}, "source.mlp", 1_120_768),
    ("munit", {}, "source.decoder", 5_754_627),
    ("munit", {}, "target", 15_026_187),
    ("munit", {}, "target_discriminator", 8_271_171),
    ("multimodal-auggan", {}, "to_source.0", 1_211_568),
    ("multimodal-auggan", {}, "to_source.1", 1_840_995),
    ("multimodal-auggan", {}, "target_parser.0", 1_211_568),
    ("multimodal-auggan", {}, "target_discriminator", 6_961_025),
    ("label-cyclegan", {"label_input": False}, "to_target", 11_378_179),
    ("label-cyclegan", {}, "to_target", 11_378_179 + (256 + CLASSES + 1) * 256),
    ("simgan", {}, "refiner", 297_411),
    ("simgan", {}, "target_discriminator", 77_634 - 33),  # one logit in place of two
]


@pytest.mark.parametrize(("name", "settings", "networks", "expected"), COUNTS)
def test_parameter_count(name, settings, networks, expected, build):
    method = build(name, paper=True, **settings)
    together = nn.ModuleList(attrgetter(network)(method) for network in networks.split())
    assert sum(weight.numel() for weight in together.parameters()) == expected


@pytest.mark.parametrize(
    ("name", "domain", "sides"),
    [
        ("cyclegan", "target", [30]),
        ("unit", "target", [16, 8, 4]),
        ("munit", "target", [16, 8, 4]),
        ("augcgan", "source", [13]),
        ("augcgan", "target", [61]),
        ("multimodal-auggan", "target", [14]),
    ],
)
def test_size_of_the_scores_at_256_pixels(name, domain, sides, build):
    discriminator = getattr(build(name, paper=True), f"{domain}_discriminator")
    scores = discriminator(torch.zeros(2, 3, 256, 256, device="meta"))
    assert [scale.shape[-1] for scale in scores] == sides
