from collections import Counter

import numpy as np
import pytest
import torch

from bench.protocols.batches import Batches, Pool, Pools, balanced_chances
from bench.protocols.fit import fit_task_model
from bench.protocols.joined import JoinedSet
from bench_datasets.image_set import ImageSet


@pytest.mark.parametrize("seed", range(10))
def test_pools_keep_their_shares_and_draw_without_replacement(seed):
    random = np.random.default_rng(seed)
    sizes, parts = random.integers(2, 9, 3), random.integers(1, 4, 3)
    pools = Pools(*(Pool(100 * n + np.arange(sizes[n]), int(parts[n])) for n in range(3)))
    batch = int(random.integers(1, 8))
    drawn = np.concatenate([pools.draw(batch, step, seed) for step in range(10 * parts.sum())])
    assert np.bincount(drawn // 100).tolist() == (10 * batch * parts).tolist()
    for number, pool in enumerate(pools.pools):
        assert sorted(drawn[drawn // 100 == number][: len(pool.items)]) == pool.items.tolist()


def test_each_batch_of_two_equal_parts_is_half_and_half():
    pools = Pools(Pool(np.arange(50)), Pool(np.arange(50, 53)))
    assert [(pools.draw(8, step, 0) < 50).sum() for step in range(5)] == [4] * 5


def test_balanced_sampling_draws_a_rare_class_as_often_as_a_common_one():
    labels = np.array([0] * 98 + [2, 5])
    drawn = Pools(Pool(np.arange(100), chances=balanced_chances(labels))).draw(900, 0, 0)
    assert Counter(labels[drawn].tolist()) == pytest.approx({0: 300, 2: 300, 5: 300}, abs=45)


def test_a_joined_set_keeps_each_frame_with_its_labels(lab):
    sets = [ImageSet(lab.scenes(numbers)) for numbers in (range(3), range(10, 12))]
    joined = JoinedSet(sets)
    pixels = joined.join([each.images for each in sets])
    for index, (own, place) in enumerate((s, i) for s in sets for i in range(len(s))):
        assert np.array_equal(pixels[[index]][0], own.images[place])
        assert np.array_equal(joined.label_maps[index], own.label_maps[place])
        assert np.array_equal(joined.objects(index).boxes, own.objects(place).boxes)


@pytest.fixture
def shown(lab, monkeypatch):
    """Trains an FCN, and gives the grey level of each image of each step. The source is left as
    it is; translations are 0 with z = 0, and 255 with a sampled z."""

    def train(batches, **settings):
        job, scenes = lab.job("fcn", steps=4, batch_size=8, **settings), lab.scenes()
        black, steps = np.zeros_like(ImageSet(scenes).images), []

        def objective(self, network, train, usable, seed):
            def losses(pixels, step):
                steps.append(Counter(pixels[usable.draw(8, step, seed)][:, 0, 0, 0].tolist()))
                return {"none": 0 * next(network.parameters()).sum()}

            return losses

        monkeypatch.setattr("bench.protocols.fcn.Fcn.objective", objective)
        translations = lab.translations(plain=black, sampled=255 - black)
        fit_task_model(lab.work(), job, batches, source=scenes, translations=translations)
        return [(step[0], step[255]) for step in steps]

    return train


@pytest.mark.parametrize(
    ("batches", "expected"),
    [
        (Batches(styles="plain"), [(8, 0)] * 4),
        (Batches(styles="sampled"), [(0, 8)] * 4),
        (Batches(styles="mixed"), [(4, 4)] * 4),
        (Batches(styles="plain-then-sampled"), [(8, 0)] * 3 + [(0, 8)]),
        (Batches(styles="plain", source=3), [(2, 0)] * 4),
    ],
)
def test_each_strategy_shows_its_own_translations(batches, expected, shown):
    assert shown(batches, sampled_share=0.25) == expected


def test_an_fcn_sees_its_input_size_and_answers_at_the_labels(lab):
    protocol, scenes = lab.job("fcn", input_size=96).open_protocol(), ImageSet(lab.scenes())
    network, seen = protocol.build_network(fresh=True), []
    network.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].shape[-2:]))
    losses = protocol.objective(network, scenes, Pools(Pool(np.arange(8))), 0)(scenes.images, 0)
    assert seen == [(96, 96)]
    assert torch.isfinite(losses["cross_entropy"])
