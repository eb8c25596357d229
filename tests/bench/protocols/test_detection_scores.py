"""Each expected value is worked out in the test, with no help from torchmetrics."""

from fractions import Fraction

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.protocols.detection_scores import detection_scores
from bench.protocols.detector import Found, Truth
from bench.protocols.protocol import NothingToScoreError
from bench.protocols.resampling import Resampling

A, B, ELSEWHERE = [0, 0, 10, 10], [20, 0, 30, 10], [50, 50, 60, 60]


def boxes(rows):
    return torch.tensor(rows, dtype=torch.float32).view(-1, 4)


def found(*rows, classes=None):
    """The most confident first."""
    classes = torch.tensor(classes or [0] * len(rows), dtype=torch.long)
    return Found(boxes(rows), classes, torch.linspace(0.9, 0.1, len(rows)))


def truth(*rows, ignored=()):
    flags = torch.tensor([False] * len(rows) + [True] * len(ignored), dtype=torch.bool)
    return Truth(boxes([*rows, *ignored]), torch.zeros(len(flags), dtype=torch.long), flags)


def score(detections, truths, points, classes=("object",)):
    resampling = Resampling.of([f"ride {n}" for n in range(len(truths))])
    return detection_scores(detections, truths, classes, points, resampling)


@pytest.mark.parametrize(
    ("detections", "truths", "expected"),
    [
        pytest.param([found(A, B)], [truth(A, B)], 1, id="perfect"),
        pytest.param([found()], [truth(A)], 0, id="nothing found"),
        pytest.param([found(A), found()], [truth(A), truth(B)], 51 / 101, id="one of two"),
        pytest.param([found(A, A, B)], [truth(A, B)], (51 + 50 * 2 / 3) / 101, id="duplicate"),
        pytest.param([found(B), found(B, A)], [truth(), truth(A)], 1 / 3, id="empty image"),
        pytest.param([found(A)], [truth(A, ignored=[B])], 1, id="ignored is no miss"),
        pytest.param(
            [found(B, [21, 1, 25, 5], A)], [truth(A, ignored=[B])], 1, id="ignored is no false hit"
        ),
        pytest.param([found(B)], [truth(A, ignored=[B])], 0, id="ignored is no hit"),
    ],
)
def test_ap50(detections, truths, expected):
    ap50 = score(detections, truths, 101)["metrics"]["ap50"]
    assert ap50 == pytest.approx(100 * expected, abs=1e-4)


def test_eleven_points_change_ap50_and_leave_map():
    metrics = score([found(A)], [truth(A, B)], 11)["metrics"]
    assert metrics == pytest.approx({"ap50": 100 * 6 / 11, "map": 100 * 51 / 101})


def test_map_counts_the_thresholds_that_a_loose_box_passes():
    metrics = score([found([0, 0, 10, 7.2])], [truth(A)], 101)["metrics"]
    assert metrics == pytest.approx({"ap50": 100, "map": 50})  # 0.72 passes 0.50 to 0.70


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(st.lists(st.booleans(), max_size=10), st.sampled_from([11, 101]))
def test_ap50_follows_its_definition(hits, points):
    objects = [[20 * n, 0, 20 * n + 10, 10] for n in range(10)]
    detections = [objects[n] if hit else ELSEWHERE for n, hit in enumerate(hits)]
    curve = [(Fraction(int(n), 10), n / rank) for rank, n in enumerate(np.cumsum(hits), start=1)]
    best = [
        max((p for recall, p in curve if recall >= Fraction(point, points - 1)), default=0)
        for point in range(points)
    ]
    scores = score([found(*detections)], [truth(*objects)], points)
    assert scores["metrics"]["ap50"] == pytest.approx(100 * np.mean(best), abs=1e-4)


def test_the_curve_is_the_best_precision_at_each_recall_or_beyond():
    scores = score([found(A, ELSEWHERE, B), found()], [truth(A, B), truth(A, B)], 11)
    assert scores["precision_recall"] == {"object": [1] * 26 + [0.667] * 25 + [0] * 50}


def test_only_ignored_boxes_is_an_error():
    with pytest.raises(NothingToScoreError):
        score([found(A), found()], [truth(ignored=[A]), truth()], 101)


def test_classes_are_scored_apart_and_an_ignored_box_excuses_each():
    car, bus, van = range(3)
    detections = found(B, ELSEWHERE, A, A, classes=[bus, van, car, bus])
    labels = Truth(
        boxes([A, [70, 0, 80, 10], B]),
        torch.tensor([car, bus, car]),
        torch.tensor([False, False, True]),
    )
    scores = score([detections], [labels], 101, ("car", "bus", "van"))
    assert scores["per_class"]["ap50"] == pytest.approx({"car": 100, "bus": 0})
    assert scores["metrics"]["ap50"] == pytest.approx(50)
    detections = found(B, [70, 0, 80, 10], classes=[bus, bus])
    scores = score([detections], [labels], 101, ("car", "bus", "van"))
    assert scores["per_class"]["ap50"] == pytest.approx({"car": 0, "bus": 100})
