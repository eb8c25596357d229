import os
import pickle
import subprocess
import sys
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench_datasets.samples import Size
from bench_datasets.streets import Streets
from bench_datasets.streets.camera import Camera
from bench_datasets.streets.geometry import Lamp, Pose, Scene
from bench_datasets.streets.glare import glare
from bench_datasets.streets.labels import visible_vehicles
from bench_datasets.streets.materials import Label, Material
from bench_datasets.streets.night import light_by_night
from bench_datasets.streets.raster import rasterise
from bench_datasets.streets.vehicles import Vehicle, add_vehicle

SIZE = Size(160, 96)
DOMAINS = ("source", "target")
LEVEL_CAMERA = Camera(height=1.5, focal_length=1.25, vanishing_x=0.5, vanishing_y=0.5, roll=0)
CAR = Vehicle("car", width=2, height=1.5, length=4)
WALL = Material(Label.BUILDING, (0.5, 0.5, 0.5))


@pytest.fixture(scope="module")
def samples():
    return {
        domain: [frame.load(SIZE) for frame in Streets().frames(domain, "val", 80)]
        for domain in DOMAINS
    }


def test_splits_have_their_sizes_and_share_no_group():
    groups = set()
    for domain in DOMAINS:
        for split, count in (("train", 4000), ("val", 500), ("test", 1000)):
            frames = Streets().frames(domain, split, None)
            assert len(frames) == count
            assert Streets().frames(domain, split, 7) == frames[:7]
            assert Streets().frames(domain, split, 10**6) == frames
            groups |= {frame.group for frame in frames}
    assert len(groups) == 11000


def test_domains_and_splits_show_different_scenes():
    frames = [Streets().frames(d, s, 1)[0] for d in DOMAINS for s in ("train", "val", "test")]
    assert len({frame.load(SIZE).mask.tobytes() for frame in frames}) == 6


def test_a_fresh_process_with_more_threads_renders_the_same_pixels(samples):
    frames = [Streets().frames(domain, "val", 80)[-1] for domain in DOMAINS]
    script = (
        "import pickle, sys; frames, size = pickle.load(sys.stdin.buffer); "
        "pickle.dump([frame.load(size).image for frame in frames], sys.stdout.buffer)"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script],
        input=pickle.dumps((frames, SIZE)),
        env={**os.environ, "PYTHONHASHSEED": "7", "OMP_NUM_THREADS": "2"},
    )
    for domain, image in zip(DOMAINS, pickle.loads(output), strict=True):
        assert np.array_equal(image, samples[domain][-1].image)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sampled_from(DOMAINS), st.integers(1, 500), st.integers(64, 640), st.integers(32, 360))
def test_boxes_are_tight_around_the_masks_vehicles_at_any_size(domain, count, width, height):
    sample = Streets().frames(domain, "val", count)[-1].load(Size(width, height))
    assert (sample.image.shape, sample.image.dtype) == ((height, width, 3), np.uint8)
    assert (sample.mask.shape, sample.mask.dtype) == ((height, width), np.uint8)
    vehicles = sample.mask == Streets.info.map_classes.index("vehicle")
    unboxed = vehicles.copy()
    for x1, y1, x2, y2 in sample.objects.boxes.astype(int):
        inside = vehicles[y1:y2, x1:x2]
        assert all(edge.any() for edge in (inside[0], inside[-1], inside[:, 0], inside[:, -1]))
        unboxed[y1:y2, x1:x2] = False
    assert not unboxed.any()


@pytest.mark.parametrize("domain", DOMAINS)
def test_every_size_shows_the_same_scene_in_the_same_light(domain):
    for frame in Streets().frames(domain, "val", 4):
        small, large = frame.load(Size(128, 64)), frame.load(Size(640, 320))
        assert (small.mask == large.mask[2::5, 2::5]).mean() > 0.93
        shrunk = large.image.reshape(64, 5, 128, 5, 3).mean(axis=(1, 3))
        assert np.abs(shrunk - small.image).mean() < 9


@pytest.mark.parametrize("domain", DOMAINS)
def test_every_class_is_common_enough_to_score(samples, domain):
    objects = [sample.objects for sample in samples[domain]]
    classes = np.concatenate([each.classes[~each.ignored] for each in objects])
    boxes = np.concatenate([each.boxes[~each.ignored] for each in objects])
    heights = boxes[:, 3] - boxes[:, 1]
    assert 3 <= len(boxes) / len(objects) <= 6
    assert ((heights >= 8) & (heights <= 45)).mean() > 0.85
    assert np.bincount(classes, minlength=4).min() > 0.06 * len(classes)
    masks = np.stack([sample.mask for sample in samples[domain]])
    pixels = np.bincount(masks.ravel())
    assert len(pixels) == len(Streets.info.map_classes)
    assert pixels.min() > 0.003 * masks.size


def test_night_is_not_a_tone_curve_of_day(samples):
    def brightness(domain, label):
        return np.concatenate([s.image[s.mask == label] for s in samples[domain]]).mean()

    assert brightness("source", Label.SKY) > 1.3 * brightness("source", Label.ROAD)
    assert brightness("target", Label.SKY) < 0.7 * brightness("target", Label.ROAD)
    assert np.mean([sample.image.max() > 240 for sample in samples["target"]]) > 0.9


def test_a_box_follows_the_pinhole_model():
    scene = Scene(LEVEL_CAMERA)
    add_vehicle(scene, CAR, Pose(x=0, z=12), False, Random(0))
    objects = visible_vehicles(scene, rasterise(scene, SIZE))
    # At 120 px of focal length, the back is 24 px wide at 10 m, and the roof is at eye level.
    assert objects.boxes[0] == pytest.approx([68, 48, 92, 65], abs=1.01)
    assert Streets.info.object_classes[objects.classes[0]] == "car"


@pytest.mark.parametrize(("wall_end", "ignored"), [(-0.25, [False]), (0.3, [True]), (2, [])])
def test_a_vehicle_is_ignored_once_most_of_it_is_hidden(wall_end, ignored):
    scene = Scene(LEVEL_CAMERA)
    add_vehicle(scene, CAR, Pose(x=0, z=12), False, Random(0))
    scene.paint(scene.wall_across((-3, wall_end), (0, 3), 5), WALL)
    assert visible_vehicles(scene, rasterise(scene, SIZE)).ignored.tolist() == ignored


def test_hidden_headlights_do_not_dazzle():
    def added_light(scene):
        return glare(scene, rasterise(scene, SIZE), np.ones((96, 160), np.float32), Random(0))

    scene = Scene(LEVEL_CAMERA)
    add_vehicle(scene, CAR, Pose(x=0, z=12, heading=np.pi), False, Random(0))
    assert added_light(scene).max() > 0.5
    scene.paint(scene.wall_across((-3, 3), (0, 3), 5), WALL)
    assert not added_light(scene).any()


def test_a_street_lamp_lights_the_ground_below_it():
    scene = Scene(LEVEL_CAMERA, lamps=[Lamp((5, 4, 10), (20, 20, 20))])
    scene.paint(scene.floor((-50, 50), (2, 100)), WALL)
    image = light_by_night(scene, rasterise(scene, SIZE), Random(0))
    assert image[:, 63:69, 135:145].mean() > 2 * image[:, 63:69, 15:25].mean()
