import numpy as np
import torch

from bench.translator.translate import translate_set
from bench_datasets.image_set import ImageSet
from bench_datasets.samples import Batch
from methods.controls.histogram_match import match_histograms


def test_source_only_gives_the_same_bytes(sets, new_work, new_job):
    work = new_work("bfloat16")
    translate_set(work, new_job("source-only"), *sets, None)
    assert np.array_equal(np.load(work.folder / "plain.npy"), ImageSet(sets[0]).images)


def test_darken_is_a_gamma_curve_drawn_for_each_image(build):
    grey = Batch(torch.zeros(8, 3, 32, 32))
    levels = (build("darken", blur=0, noise=0).translate(grey, None)[:, 0, 0, 0] + 1) / 2
    assert len(levels.unique()) == 8
    assert levels.min() >= 0.5**4 and levels.max() <= 0.5**2


def matched(levels, reference):
    image, reference = (torch.tensor([[each]]) / 127.5 - 1 for each in (levels, reference))
    return ((match_histograms(image, reference)[0, 0] + 1) * 127.5).round().tolist()


def test_histogram_matching_gives_the_references_values_in_the_images_order():
    assert matched([[130, 0, 255, 100]], [[255, 0], [30, 20]]) == [[30, 0, 255, 20]]


def test_histogram_matching_keeps_a_flat_area_flat():
    assert matched([[9, 9, 9, 200]], [[1, 2, 3, 4]]) == [[2, 2, 2, 4]]


def test_fda_swaps_low_amplitudes_and_keeps_phases_and_detail(build):
    angle = torch.arange(32.0)[:, None].expand(3, 32, 32) * 2 * torch.pi / 32
    image = 0.5 + 0.1 * angle.sin() + 0.1 * (8 * angle).sin()
    reference = -0.5 + 0.2 * angle.cos() + 0.3 * (8 * angle).cos()
    method = build("fda", target_images=[reference], beta=0.1)
    expected = -0.5 + 0.2 * angle.sin() + 0.1 * (8 * angle).sin()
    assert torch.allclose(method.translate(Batch(image[None]), None)[0], expected, atol=1e-5)
