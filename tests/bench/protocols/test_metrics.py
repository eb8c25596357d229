"""Each expected value is worked out in the test, with no help from torchmetrics."""

import pytest
import torch

from bench.protocols.metrics import Predictions, classification_scores, segmentation_scores
from bench.protocols.resampling import Resampling
from bench_datasets.samples import VOID

FRAMES = Resampling.of([f"ride {n}" for n in range(10)])


def test_segmentation_skips_void_and_classes_that_the_labels_lack():
    true = torch.tensor([[[0, 0, 0, 0]], [[1, 1, VOID, VOID]]])
    predicted = torch.tensor([[[0, 0, 0, 1]], [[1, 2, 0, 3]]])
    batches = map(Predictions, predicted.split(1), true.split(1), [[0], [1]])
    scores = segmentation_scores(batches, ("road", "car", "stray", "absent"), FRAMES)
    road, car = 100 * 3 / 4, 100 * 1 / 3
    assert scores["metrics"] == pytest.approx(
        {"miou": (road + car) / 2, "class_acc": (75 + 50) / 2, "fwiou": (4 * road + 2 * car) / 6}
    )
    assert scores["per_class"]["miou"] == pytest.approx({"road": road, "car": car})


def test_balanced_accuracy_weighs_the_classes_present_alike():
    true, predicted = torch.tensor([0] * 8 + [2, 2]), torch.tensor([0] * 7 + [1, 0, 0])
    batches = [Predictions(predicted, true, range(10))]
    scores = classification_scores(batches, ("car", "bus", "truck"), FRAMES)
    assert scores["metrics"] == pytest.approx({"balanced_accuracy": 87.5 / 2, "accuracy": 70})
    assert scores["per_class"] == {"balanced_accuracy": {"car": 87.5, "truck": 0}}
