"""A resample's score must be what torchmetrics gives for a test set with those groups repeated."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.protocols.detection_scores import detection_scores
from bench.protocols.detector import Found, Truth
from bench.protocols.metrics import Predictions, classification_scores, segmentation_scores
from bench.protocols.resampling import RESAMPLES, Resampling
from bench_datasets.samples import VOID

CLASSES = ("car", "bus", "van")
GROUP_OF_FRAME = np.array([0, 2, 0, 1, 2, 3, 3])
WEIGHTS = np.array([[1, 1, 1, 1], [3, 0, 1, 0], [1, 2, 0, 1]]).T
RESAMPLING = Resampling(GROUP_OF_FRAME, WEIGHTS.astype(float))
seeded = settings(derandomize=True, deadline=None, max_examples=15, database=None)


def frames_of(resample):
    return np.repeat(np.arange(len(GROUP_OF_FRAME)), WEIGHTS[GROUP_OF_FRAME, resample])


def stored(scores, resample):
    return {name: values[resample] for name, values in scores["resamples"]["metrics"].items()}


def crowded_image(random, objects, confidences):
    """Boxes on a coarse grid, so that overlaps tie with each other and with the thresholds."""
    corners = random.integers(0, 4, (objects, 2)) * 2
    boxes = np.hstack([corners, corners + random.choice([8, 10], (objects, 2))])
    classes = random.choice(3, objects, p=[0.7, 0.2, 0.1])
    ignored = (random.random(objects) < 0.25) & (np.arange(objects) > 0)
    copied = random.integers(0, max(objects, 1), len(confidences))
    found = np.vstack([boxes, [[0, 0, 9, 9]]])[copied] + random.integers(-1, 2, (len(copied), 4))
    said = np.where(random.random(len(copied)) < 0.8, np.append(classes, 0)[copied], 2)
    return (
        Found(torch.tensor(found).float(), torch.tensor(said), torch.tensor(confidences).float()),
        Truth(torch.tensor(boxes).float(), torch.tensor(classes), torch.tensor(ignored)),
    )


@seeded
@given(seed=st.integers(0, 9999), points=st.sampled_from([11, 101]), ties=st.booleans())
def test_detectors(seed, points, ties):
    random = np.random.default_rng(seed)
    images = [
        crowded_image(random, objects, random.random(detections).round(1 if ties else 7))
        for objects, detections in [(6, 14), (0, 3), (3, 0), (9, 20), (1, 4), (0, 0), (5, 9)]
    ]
    scores = detection_scores(*zip(*images, strict=True), CLASSES, points, RESAMPLING)
    assert stored(scores, 0) == pytest.approx(scores["metrics"], abs=1e-3)
    if not ties:  # whose order among repeated images is arbitrary
        for resample in (1, 2):
            repeated = [images[frame] for frame in frames_of(resample)]
            one_group = Resampling.of(["ride"] * len(repeated))
            expected = detection_scores(*zip(*repeated, strict=True), CLASSES, points, one_group)
            assert stored(scores, resample) == pytest.approx(expected["metrics"], abs=1e-3)


@seeded
@given(seed=st.integers(0, 9999), segments=st.booleans())
def test_label_maps_and_classes(seed, segments):
    random = np.random.default_rng(seed)
    shape = (7, 2, 3) if segments else (7,)
    true = torch.tensor(random.choice([0, 0, 1, 2] + [VOID] * segments, shape))
    true[0] = 1
    predicted = torch.tensor(random.integers(0, 3, shape))

    def score(frames):
        batches = [
            Predictions(predicted[some], true[some], some) for some in (frames[:3], frames[3:])
        ]
        if segments:
            return segmentation_scores(batches, CLASSES, RESAMPLING)
        return classification_scores(batches, CLASSES, RESAMPLING, minor=["bus", "van"])

    scores = score(frames_of(0))
    for resample in range(3):
        expected = score(frames_of(resample))["metrics"]
        assert stored(scores, resample) == pytest.approx(expected, abs=1e-3)


def test_groups_are_drawn_whole_and_alike_whatever_the_order_of_frames():
    frames = [f"ride {n % 7}" for n in range(30)]
    one, other = Resampling.of(frames), Resampling.of(frames[::-1])
    assert one.weights.shape == (7, RESAMPLES) and (one.weights.sum(axis=0) == 7).all()
    assert one.weights.var() == pytest.approx(6 / 7, rel=0.1)
    assert (one.weights[one.group_of_frame] == other.weights[other.group_of_frame[::-1]]).all()
    assert one.stored({}) == other.stored({}) != Resampling.of([*frames[:6], "new"]).stored({})


def test_a_resample_with_nothing_to_score_is_dropped_for_good_and_bad_models_alike():
    resampling = Resampling.of(["empty road", "car park"])
    box, label, none = torch.tensor([[0.0, 0, 9, 9]]), torch.tensor([0]), slice(0)
    truths = [Truth(box[some], label[some], label[some] > 0) for some in (none, slice(1))]
    nothing, hit = Found(box[none], label[none], torch.ones(0)), Found(box, label, torch.ones(1))
    drawn = np.count_nonzero(resampling.weights[resampling.group_of_frame[1]])
    assert 0 < drawn < RESAMPLES
    for found, expected in ((hit, 100), (nothing, 0)):
        scores = detection_scores([nothing, found], truths, CLASSES, 101, resampling)
        assert scores["resamples"]["metrics"]["ap50"] == [expected] * drawn
