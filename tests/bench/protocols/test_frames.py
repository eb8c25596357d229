import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torchvision.ops import masks_to_boxes

from bench.protocols.classifier import Crop, balanced_chances, cut_out
from bench.protocols.frames import Views
from bench.work import Runtime
from bench_datasets.samples import VOID


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(st.integers(0, 1000), st.sampled_from([0, 0.1, 0.3]))
def test_images_maps_and_boxes_move_together(step, jitter):
    maps = np.zeros((1, 48, 400), np.uint8)
    maps[0, 14:30, 101:190] = 1
    pixels = np.repeat(255 * maps[..., None], 3, axis=3)
    views = Views.draw(np.arange(1), jitter, 0, step)
    with Runtime(precision="bfloat16").autocast():
        box = torch.from_numpy(views.boxes(0, np.float32([[101, 14, 190, 30]]), (400, 48)))
        shown = (views.label_maps(maps, "cpu") == 1, views.images(pixels, "cpu")[:, 0] > 0.6)
    for mask in shown:
        outline = masks_to_boxes(mask) + torch.tensor([0, 0, 1, 1])
        assert (outline - box).abs().max() <= (0.75 if jitter else 1e-3)


def test_what_comes_into_view_from_outside_is_void():
    views = Views(np.arange(1), scale=torch.ones(1, 2), shift=torch.tensor([[1.0, 0.0]]))
    labels = views.label_maps(np.ones((1, 2, 4), np.uint8), "cpu")
    assert labels[0, 0].tolist() == [VOID, VOID, 1, 1]


def test_without_jitter_frames_are_only_mirrored():
    pixels = np.random.default_rng(0).integers(0, 256, (1, 4, 6, 3), dtype=np.uint8)
    images = Views.draw(np.zeros(16, int), 0, 0, 0).images(pixels, "cpu")
    seen = (255 * images).round().byte().permute(0, 2, 3, 1).numpy()
    assert {image.tobytes() for image in seen} == {pixels.tobytes(), pixels[:, :, ::-1].tobytes()}


def test_rare_classes_are_drawn_as_often_as_common_ones():
    labels = np.array([0] * 19 + [3])
    assert np.bincount(labels, balanced_chances(labels)) == pytest.approx([0.5, 0, 0, 0.5])


def test_a_crop_at_the_edge_holds_its_object_and_some_context():
    pixels = np.zeros((2, 20, 40, 3), np.uint8)
    pixels[1, :10, 30:] = 200
    crop = cut_out(pixels, [Crop(1, [30, 0, 40, 10], 0)], side=11)[0]
    assert np.array_equal(crop, pixels[1, :11, 29:])
