from urllib.error import URLError

import numpy as np
import pytest
import torch
import torchvision
from pydantic import ValidationError

from bench.errors import UsageError
from bench.protocols import load_protocol
from bench.protocols.batches import Pool, Pools
from bench.protocols.detector import Detector, Found
from bench.protocols.fcn_network import _upsample, light_fcn8s, vgg16_fcn8s
from bench.protocols.fit import initial_network
from bench.protocols.point_roi_align import PointRoIAlign
from bench.work import Runtime
from bench_datasets.image_set import ImageSet

with_a_backbone = pytest.mark.parametrize("name", ["faster-rcnn", "fcn"])


@pytest.mark.parametrize("name", ["yolo", "faster-rcnn"])
def test_boxes_are_decoded_in_float32_and_stay_inside_the_image(lab, name):
    network = initial_network(lab.job(name).open_protocol(), None, 0, "cpu").eval()
    if name == "yolo":  # untrained, it reports nothing, or else boxes on a round grid
        for branch in (*network.yolo.model[-1].cv2, *network.yolo.model[-1].cv3):
            torch.nn.init.normal_(branch[-1].bias, mean=3)
    with torch.no_grad(), Runtime(precision="bfloat16").autocast():
        [(boxes, _, confidences)] = network.detect(torch.rand(1, 3, 40, 601))
    assert boxes.dtype == confidences.dtype == torch.float32
    assert not torch.equal(boxes[:, :2], boxes[:, :2].bfloat16().float())
    assert (boxes <= torch.tensor([601, 40, 601, 40])).all()


def test_yolo11_trains_too_and_a_weights_file_is_no_network_name(lab):
    job, scenes = lab.job("yolo", network="yolo11n", steps=1), lab.scenes()
    assert "ap50" in lab.score(job, lab.fit(job, scenes), scenes)["metrics"]
    with pytest.raises(UsageError, match="should match"):
        lab.job("yolo", network="yolov8n.pt").open_protocol()


class Recorder(Detector):
    """Keeps its training targets, and finds the same boxes in every image."""

    def __init__(self, boxes):
        super().__init__()
        self.unused = torch.nn.Parameter(torch.zeros(1))
        self.boxes = torch.tensor(boxes, dtype=torch.float32)

    def losses(self, images, targets):
        self.targets = [each.boxes for each in targets]
        return {}

    def detect(self, images):
        classes = torch.zeros(len(self.boxes), dtype=torch.long)
        return [Found(self.boxes, classes, torch.linspace(0.9, 0.1, len(classes)))] * len(images)


def test_small_and_ignored_boxes_are_no_targets_and_no_errors(lab):
    thin, ignored, counted = [0, 0, 5, 30], [40, 0, 60, 20], [29, 0, 35, 6]
    folder = lab.scenes([0])
    np.savez(
        folder / "objects.npz",
        offsets=[0, 3],
        boxes=np.array([thin, ignored, counted], np.float32),
        classes=[0, 0, 1],
        ignored=[False, True, False],
    )
    scenes, protocol = ImageSet(folder), lab.job("yolo", min_box=6).open_protocol()
    for reported in ([thin, ignored, counted], [counted]):
        assert protocol.score(Recorder(reported), scenes, [range(1)])["metrics"]["ap50"] == 100
    recorder = Recorder([])
    protocol.objective(recorder, scenes, Pools(Pool(np.arange(1))), 0)(scenes.images, 0)
    assert [each.tolist() for each in recorder.targets] == [[counted]] * 2


@pytest.mark.parametrize("name", ["yolo", "faster-rcnn"])
def test_detectors_can_keep_the_classes_apart(lab, name):
    job, scenes = lab.job(name, classes="all", steps=1), lab.scenes()
    scores = lab.score(job, lab.fit(job, scenes), scenes)
    assert list(scores["per_class"]["ap50"]) == ["red", "blue"]


def assert_same_values_and_gradients(actual, expected, inputs):
    torch.testing.assert_close(actual, expected)
    gradient = torch.randn_like(expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(output, inputs, gradient) for output in (actual, expected))
    )


@pytest.mark.parametrize("seed", range(5))
def test_point_pooling_is_torchvisions_roi_align(seed):
    torch.manual_seed(seed)
    maps = torch.randn(3, 5, 6, 9, requires_grad=True)
    corners = (torch.rand(12, 2, 2) * torch.tensor([72, 48])).sort(dim=1).values.flatten(1)
    corners[0] = torch.tensor([0, 0, 72, 48])
    corners[:, :2].clamp_(max=torch.tensor([64, 40]))  # a box counts as one cell wide at least
    boxes = list(corners.split([7, 0, 5]))
    expected = torchvision.ops.roi_align(maps, boxes, 4, spatial_scale=1 / 8, sampling_ratio=1)
    assert_same_values_and_gradients(PointRoIAlign(4, 8)({"0": maps}, boxes, None), expected, maps)


@pytest.mark.parametrize("factor", [2, 8])
def test_the_fcn_upsamples_bilinearly(factor):
    scores = torch.randn(2, 3, 4, 5, requires_grad=True)
    expected = torch.nn.functional.interpolate(scores, scale_factor=factor, mode="bilinear")
    assert_same_values_and_gradients(_upsample(scores, factor), expected, scores)


def test_the_fcn_sums_scores_from_three_strides():
    network, grids = light_fcn8s(4, classes=1).eval(), []
    for scorer, bias in zip(network.scorers, (1, 10, 100), strict=True):
        torch.nn.init.zeros_(scorer.weight)
        torch.nn.init.constant_(scorer.bias, bias)
        scorer.register_forward_hook(lambda module, inputs, out: grids.append(out.shape[-1]))
    logits = network(torch.rand(1, 3, 40, 64))
    assert grids == [64 // 8, 64 // 16, 64 // 32]
    torch.testing.assert_close(logits, torch.full((1, 1, 40, 64), 111.0))


def test_the_vgg_fcn_has_the_layers_of_vgg16():
    with torch.device("meta"):
        network = vgg16_fcn8s(21, download=False)
    vgg16_without_fc8 = 138_357_544 - 4097 * 1000
    scorers = 21 * (257 + 513 + 4097)
    assert sum(p.numel() for p in network.parameters()) == vgg16_without_fc8 + scorers


@with_a_backbone
def test_only_vgg16_can_be_pretrained(name):
    protocol = load_protocol(name)
    assert "ImageNet" in protocol.describe_network(
        protocol.Settings(backbone="vgg16", pretrained=True)
    )
    with pytest.raises(ValidationError, match="only for backbone=vgg16"):
        protocol.Settings(pretrained=True)


@with_a_backbone
def test_a_failed_download_stops_a_new_network_and_stored_ones_need_none(lab, name, monkeypatch):
    def offline(*args, **kwargs):
        raise URLError("offline")

    monkeypatch.setattr(torchvision.models.VGG16_Weights, "get_state_dict", offline)
    protocol = lab.job(name, backbone="vgg16", pretrained=True).open_protocol()
    with torch.device("meta"):
        protocol.build_network(fresh=False)
        with pytest.raises(OSError, match="cannot get VGG-16's ImageNet weights"):
            protocol.build_network(fresh=True)


@pytest.mark.slow
@with_a_backbone
def test_a_step_of_vgg16(lab, name):
    job = lab.job(name, backbone="vgg16", optimizer="sgd", steps=1, batch_size=1)
    scenes = lab.scenes(range(2), size=(72, 40))
    model = lab.fit(job, scenes)
    assert tuple(lab.score(job, model, scenes)["metrics"]) == load_protocol(name).metrics
    (model / "model.pt").unlink()  # half a gigabyte
