"""What tells each method from its neighbours, one loss term at a time."""

from dataclasses import replace

import pytest
import torch
from torch import nn

from bench.translator.fit import fit_translator
from bench.translator.trainer import Updater
from bench.work import Runtime
from bench_datasets.samples import Batch


def terms(method, step, seed=0):
    torch.manual_seed(seed)
    return method.generator_losses(replace(step, outputs=method.generate(step)))


def tensors(*networks):
    return set(nn.ModuleList(networks).parameters())


def reaches(loss, weights):
    weights = tensors(weights) if isinstance(weights, nn.Module) else weights
    weights = [weight for weight in weights if weight.requires_grad]
    gradients = torch.autograd.grad(loss, weights, retain_graph=True, allow_unused=True)
    return any(gradient is not None and gradient.any() for gradient in gradients)


def last_layer(network):
    return [layer for layer in network.modules() if isinstance(layer, nn.Conv2d)][-1]


def shuffled(step, domain):
    batch = getattr(step, domain)
    return replace(step, **{domain: replace(batch, labels=batch.labels.roll(1, 0))})


def differ(first, second):
    return (first - second).abs().max() > 1e-4


def translated(method, batch, seed):
    torch.manual_seed(seed)
    return method.translate(batch, torch.randn(len(batch.images), method.style_size))


def test_cyclegan_generators_are_separate_and_the_cycle_joins_them(build, step):
    method = build("cyclegan")
    assert not tensors(method.to_target) & tensors(method.to_source)
    cycle = terms(method, step)["cycle_source"]
    assert reaches(cycle, method.to_target) and reaches(cycle, method.to_source)


def test_cyclegan_cycle_and_identity_are_zero_for_identities(build, step):
    method = build("cyclegan")
    for generator in (method.to_target, method.to_source):
        generator.features = lambda images, labels: images
        generator.decoder.forward = lambda features, original: features
    zero = {name for name, loss in terms(method, step).items() if loss == 0}
    assert zero == {"cycle_source", "cycle_target", "identity_source", "identity_target"}


def test_cyclegan_ignores_labels_and_is_deterministic(build, step):
    method = build("cyclegan")
    assert terms(method, step) == terms(method, shuffled(shuffled(step, "source"), "target"))
    method.eval()
    assert torch.equal(translated(method, step.source, 1), translated(method, step.source, 2))


def test_unit_shares_only_the_blocks_beside_the_code(build, step):
    method = build("unit")
    source = tensors(method.source_encoder, method.source_decoder)
    target = tensors(method.target_encoder, method.target_decoder)
    encoding, decoding = method.source_encoder[-1], method.source_decoder[0]
    assert source & target == tensors(encoding, decoding)
    reconstruction = terms(method, step)["reconstruction_source"]
    assert reaches(reconstruction, encoding) and reaches(reconstruction, decoding)
    assert not reaches(reconstruction, target - source)


def test_unit_adds_noise_only_in_training(build, step):
    method = build("unit")
    assert differ(translated(method, step.source, 1), translated(method, step.source, 2))
    method.eval()
    assert torch.equal(translated(method, step.source, 1), translated(method, step.source, 2))


def test_unit_kl_reaches_the_encoder_and_no_decoder(build, step):
    method = build("unit")
    kl = terms(method, step)["kl_source"]
    assert reaches(kl, method.source_encoder)
    assert not reaches(kl, tensors(method.source_decoder, method.target_decoder))


def test_auggan_tasks_share_the_trunk_but_not_the_decoders(build, step):
    method = build("auggan", mask_l1_weight=1)
    generator, losses = method.to_target, terms(method, step)
    assert not tensors(generator.decoder) & tensors(generator.mask_decoder)
    for name in ("segmentation_source", "mask_l1_source", "gan_target"):
        assert reaches(losses[name], generator.encoder) and reaches(losses[name], generator.trunk)
        assert reaches(losses[name], generator.decoder) == (name == "gan_target")
    assert reaches(losses["cycle_source"], method.to_source.decoder)


def test_auggan_sharing_follows_the_weights_and_not_the_batch(build, step):
    method = build("auggan")
    assert terms(method, step)["sharing_source"].item() == pytest.approx(0, abs=1e-6)
    with torch.no_grad():
        for weight in method.to_target.mask_decoder[0].parameters():
            weight += 0.02 * torch.randn_like(weight)
    sharing = terms(method, step)["sharing_source"]
    assert sharing.item() == pytest.approx(0.02 * 0.693, rel=0.2)  # the squared cosine is 1/2
    swapped = replace(step, source=step.target, target=step.source)
    assert terms(method, swapped)["sharing_source"] == sharing


@pytest.mark.parametrize("two_domain", [False, True])
def test_cycada_reads_target_labels_only_in_two_domains(two_domain, build, step):
    method = build("cycada", two_domain=two_domain)
    usual = terms(method, step)
    for domain, expected in (
        ("source", {"semantic_fake_target"}),
        ("target", {"semantic_fake_source"} if two_domain else set()),
    ):
        other = terms(method, shuffled(step, domain))
        assert {name for name in usual if usual[name] != other[name]} == expected
    title = method.declare(method.settings).title
    assert title == ("CyCADA (two-domain)" if two_domain else "CyCADA (pixel)")


def test_cycada_forward_term_trains_the_forward_generator_alone(build, step):
    method = build("cycada")
    semantic = terms(method, step)["semantic_fake_target"]
    assert reaches(semantic, last_layer(method.to_target))
    assert not reaches(semantic, method.to_source)
    unlabelled = Batch(step.source.images)
    assert torch.equal(translated(method, unlabelled, 0), translated(method, step.source, 0))


@pytest.mark.parametrize("name", ["cycada", "label-cyclegan"])
def test_judges_and_their_statistics_stay_frozen(name, sets, new_work, new_job):
    states = []
    for steps in (1, 3):
        work = new_work()
        fit_translator(work, new_job(name, aided=True, translator={"steps": steps}), *sets)
        states.append(torch.load(work.folder / "translator.pt"))
    short, long = states
    moved = {key.split(".")[0] for key in short if not torch.equal(short[key], long[key])}
    assert moved == {"to_target", "to_source", "target_discriminator", "source_discriminator"}
    assert any("judge" in key and "running_mean" in key for key in short)


@pytest.mark.parametrize("name", ["augcgan", "munit", "multimodal-auggan"])
def test_the_code_changes_the_translation(name, build, step):
    method = build(name).eval()
    assert differ(translated(method, step.source, 1), translated(method, step.source, 2))


def test_augcgan_terms_reach_the_code_encoder(build, step):
    method = build("augcgan")
    losses = terms(method, step)
    for name in ("cycle_code", "gan_code", "cycle_target"):
        assert reaches(losses[name], method.code_encoder)
    assert reaches(losses["cycle_code"], method.to_target)
    assert reaches(losses["gan_code"], method.code_discriminator)
    redrawn = terms(method, step, seed=1)
    assert redrawn["cycle_target"] == losses["cycle_target"]
    assert redrawn["cycle_code"] != losses["cycle_code"]


def test_munit_has_styles_in_both_directions(build, step):
    method = build("munit")
    first, second = method.generate(step), method.generate(step)
    assert differ(first["fake_source"], second["fake_source"])
    assert differ(first["fake_target"], second["fake_target"])
    style = terms(method, step)["style_target"]
    assert reaches(style, method.target.style_encoder) and reaches(style, method.target.mlp)


def test_munit_shares_nothing_and_judges_no_code(build, step):
    method = build("munit")
    reconstruction = terms(method, step)["reconstruction_source"]
    assert reaches(reconstruction, method.source) and not reaches(reconstruction, method.target)
    made = method.generate(step)
    images_only = {name: made[name] for name in ("fake_source", "fake_target")}
    assert len(method.discriminator_losses(replace(step, outputs=images_only))) == 2


def test_multimodal_auggan_takes_no_code_towards_the_source(build, step):
    method = build("multimodal-auggan")
    first, second = method.generate(step), method.generate(step)
    assert differ(first["fake_target"], second["fake_target"])
    assert torch.equal(first["fake_source"], second["fake_source"])


def test_multimodal_auggan_has_no_pixel_loss(build, step):
    method = build("multimodal-auggan", gan_weight=0, segmentation_weight=0)
    losses = terms(method, step)
    assert len(losses) == 8
    assert not reaches(sum(losses.values()), tensors(method.to_target, method.to_source))


def test_multimodal_auggan_parsers_are_separate_and_learn(build, step):
    method = build("multimodal-auggan")
    losses, parser = terms(method, step), method.target_parser
    assert not tensors(parser) & tensors(method.to_target, method.to_source)
    assert tensors(parser) <= set(method.phases()[0].updates[0].parameters())
    segmentation, cycled = losses["segmentation_fake_target"], losses["gan_cycled_source"]
    assert reaches(segmentation, last_layer(method.to_target)) and reaches(segmentation, parser)
    assert reaches(cycled, method.to_target) and reaches(cycled, method.to_source)


def test_label_cyclegan_label_survives_instance_normalisation(build, step):
    method = build("label-cyclegan", map_kind="classes")
    features, outputs = [], []
    method.to_target.injection.register_forward_hook(lambda _, __, maps: features.append(maps))
    for label in (0, 1):
        batch = Batch(step.source.images, torch.full_like(step.source.labels, label))
        outputs.append(translated(method, batch, 0))
    first, second = (maps - maps.mean((2, 3), keepdim=True) for maps in features)
    assert (first - second).std() > 0.01 * first.std()
    assert differ(*outputs)


def test_label_cyclegan_target_judge_reaches_both_generators(build, step):
    method = build("label-cyclegan")
    cycled = terms(method, step)["label_cycled_target"]
    assert all(
        reaches(cycled, network)
        for network in (method.target_judge, method.to_target, method.to_source)
    )


@pytest.mark.parametrize("map_kind", ["classes", "masks"])
def test_label_cyclegan_minor_classes_cost_exactly_nothing(map_kind, build, step):
    method = build("label-cyclegan", map_kind=map_kind, minor_classes=("car",))
    for label, zeros in ((0, 0), (1, 4)):
        step.source.labels.fill_(label)
        step.target.labels.fill_(label)
        losses = terms(method, step)
        assert sum(name.startswith("label_") and losses[name] == 0 for name in losses) == zeros


@pytest.mark.parametrize("label_input", [False, True])
@pytest.mark.parametrize("label_weight", [0, 1])
def test_label_cyclegan_parts_switch_separately(label_input, label_weight, build, step):
    method = build("label-cyclegan", label_input=label_input, label_weight=label_weight)
    relabelled = shuffled(step, "source").source
    told = differ(translated(method, step.source, 0), translated(method, relabelled, 0))
    assert told == label_input
    assert sum(name.startswith("label_") for name in terms(method, step)) == 4 * label_weight
    assert ("judges" in [phase.name for phase in method.phases()]) == bool(label_weight)


def test_label_cyclegan_without_both_parts_is_cyclegan(sets, new_work, new_job):
    jobs = new_job("cyclegan"), new_job("label-cyclegan", label_input=False, label_weight=0)
    curves = [fit_translator(new_work(), job, *sets)["curves"] for job in jobs]
    assert curves[0] == curves[1]


def test_simgan_has_one_generator_that_never_downsamples(build, step):
    method = build("simgan")
    assert tensors(method) == tensors(method.refiner, method.target_discriminator)
    sizes = set()
    for layer in method.refiner.modules():
        layer.register_forward_hook(lambda _, __, maps: sizes.add(maps.shape[-2:]))
    translated(method, step.source, 0)
    assert sizes == {(32, 32)}


def test_simgan_is_held_by_the_distance_to_its_input(build, step):
    method = build("simgan", regularisation_weight=3)
    losses = terms(method, step)
    assert set(losses) == {"gan_target", "regularisation"}
    moved = (translated(method, step.source, 0) - step.source.images).abs().mean()
    assert torch.isclose(losses["regularisation"], 3 * moved)


def test_simgan_networks_first_learn_alone(build, step):
    method = build("simgan")
    learners = [[update.networks for update in phase.updates] for phase in method.phases()]
    refiner, discriminator = [method.refiner], [method.target_discriminator]
    assert learners == [[refiner], [discriminator], [refiner, discriminator]]
    first = method.phases()[0].updates[0]
    assert set(first.losses(replace(step, outputs=method.generate(step)))) == {"regularisation"}


def test_simgan_discriminator_sees_earlier_fakes_half_of_the_time(build, step):
    shown = []

    def record(step):
        shown.append(step.outputs["fake_target"][:, 0, 0, 0])
        return telling.losses(step)

    telling = build("simgan", pool_size=200).phases()[-1].updates[-1]
    updater = Updater(replace(telling, losses=record), Runtime())
    for number in range(50):
        fakes = torch.full((10, 3, 32, 32), number / 64)
        updater.run(replace(step, outputs={"fake_target": fakes}))
    earlier = torch.stack(shown) < torch.arange(50)[:, None] / 64
    assert not earlier[:20].any()
    assert 0.4 < earlier[20:].float().mean() < 0.6
