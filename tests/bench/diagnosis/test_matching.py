import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.diagnosis.matching import match
from bench.diagnosis.pictures import boxes_of
from bench.diagnosis.survival import survival_metrics
from bench.protocols.detector import Found
from bench_datasets.samples import Objects, Size


def outcome(labels, detections):
    """Labels are corners, class, ignored. Detections are corners, class, confidence."""
    truth, found = np.array(labels, np.float32).reshape(-1, 6), torch.tensor(detections).view(-1, 6)
    objects = Objects(truth[:, :4], truth[:, 4].astype(np.int64), truth[:, 5] > 0)
    return match(Found(found[:, :4], found[:, 4].long(), found[:, 5]), objects, 0.25)


def test_only_a_detection_on_nothing_is_invented():
    made = outcome(
        [(0, 0, 10, 10, 0, 0), (20, 0, 30, 10, 0, 0), (40, 0, 50, 10, 1, 0), (0, 50, 50, 99, 0, 1)],
        [
            (0, 0, 10, 10, 0, 0.8),  # a second box on the first
            (0, 0, 10, 5, 0, 0.9),  # an IoU of just 0.5
            (26, 0, 36, 10, 0, 0.7),  # badly placed
            (40, 0, 50, 10, 0, 0.6),  # of another class
            (5, 60, 9, 64, 0, 0.5),  # in the ignored region
            (70, 70, 80, 80, 0, 0.4),
            (20, 0, 30, 10, 0, 0.2),  # unsure
        ],
    )
    assert made.lost.tolist() == [False, True, True]
    assert [np.flatnonzero(each).tolist() for each in (made.hits, made.excused, made.invented)] == [
        [0],
        [4],
        [5],
    ]
    drawn = list(boxes_of(made, made.invented))
    assert [box["kind"] for box in drawn] == ["label", "lost", "lost", "found", "false"]
    assert drawn[-1] == {"xyxy": [70, 70, 80, 80], "kind": "false", "score": 0.4}


def test_survival_counts_objects_by_size_and_leaves_out_an_absent_size():
    small, other, large = (0, 0, 9, 9, 0), (50, 50, 59, 59, 0), (10, 10, 30, 30, 0)
    outcomes = [
        outcome([(*small, 0), (*other, 0), (*large, 0)], [(*small, 0.9), (*large, 0.9)]),
        outcome([(*small, 0)], []),
        outcome([], [(*small, 0.9), (*large, 0.9)]),
    ]
    assert survival_metrics(outcomes, Size(200, 50)) == pytest.approx(
        {"survival": 50, "survival_small": 100 / 3, "survival_large": 100, "invented": 2 / 3}
    )


BOXES = st.lists(
    st.tuples(*[st.integers(0, 9)] * 2, *[st.integers(1, 6)] * 2).map(
        lambda box: (box[0], box[1], box[0] + box[2], box[1] + box[3], 0)
    ),
    max_size=5,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(BOXES, BOXES)
def test_a_hit_takes_one_label_and_the_labels_themselves_find_all(labels, detections):
    truth = [(*box, 0) for box in labels]
    made = outcome(truth, [(*box, 0.5) for box in detections])
    assert made.hits.sum() == (~made.lost).sum()
    assert not (made.hits & made.invented).any()
    assert not outcome(truth, [(*box, 0.5) for box in labels]).lost.any()
