"""torchvision's Faster R-CNN on one feature map, run at the size of the images that it is given."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FasterRCNN, FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import MultiScaleRoIAlign

from bench.protocols.backbones import build_vgg16, conv_block, light_stem
from bench.protocols.detector import (
    LOWEST_CONFIDENCE,
    MOST_DETECTIONS,
    NMS_IOU,
    Detector,
    Found,
    Labelled,
)
from bench.protocols.frames import pad_to_multiple, standardize
from bench.protocols.point_roi_align import PointRoIAlign

ASPECT_RATIOS = (0.5, 1.0, 2.0)
CANDIDATES_A_PROPOSAL = 6  # boxes that enter non-maximum suppression for each that may leave it


@dataclass(frozen=True)
class Parts:
    backbone: nn.Module
    channels: int
    stride: int
    pooling: MultiScaleRoIAlign
    head: nn.Module
    head_width: int
    training_surplus: int  # proposals made in training for each that is sampled


def light_parts(width: int) -> Parts:
    channels = 4 * width
    context = [conv_block(channels, channels, dilation=dilation) for dilation in (2, 3)]
    return Parts(
        backbone=nn.Sequential(light_stem(width), *context),
        channels=channels,
        stride=8,
        pooling=PointRoIAlign(side=4, stride=8),
        head=TwoMLPHead(channels * 4 * 4, 2 * channels),
        head_width=2 * channels,
        training_surplus=1,
    )


def vgg16_parts(*, download: bool, freeze: bool) -> Parts:
    """As published: features up to conv5_3, fc6 and fc7 as the head, conv1 and conv2 frozen."""
    vgg = build_vgg16(download)
    vgg.features[:10].requires_grad_(not freeze)
    return Parts(
        backbone=vgg.features[:-1],
        channels=512,
        stride=16,
        pooling=MultiScaleRoIAlign(["0"], output_size=7, sampling_ratio=2),
        head=nn.Sequential(nn.Flatten(), *vgg.classifier[:-1]),
        head_width=4096,
        training_surplus=6,
    )


class FasterRcnnDetector(Detector):
    def __init__(
        self, parts: Parts, classes: int, anchor_sizes: tuple[int, ...], proposals: int
    ) -> None:
        super().__init__()
        self.stride = parts.stride
        parts.backbone.out_channels = parts.channels  # type: ignore[assignment]
        training_proposals = proposals * parts.training_surplus
        self.rcnn = FasterRCNN(
            parts.backbone,
            rpn_anchor_generator=AnchorGenerator((anchor_sizes,), (ASPECT_RATIOS,)),
            rpn_pre_nms_top_n_train=CANDIDATES_A_PROPOSAL * training_proposals,
            rpn_post_nms_top_n_train=training_proposals,
            rpn_pre_nms_top_n_test=CANDIDATES_A_PROPOSAL * proposals,
            rpn_post_nms_top_n_test=proposals,
            box_roi_pool=parts.pooling,
            box_head=parts.head,
            box_predictor=FastRCNNPredictor(parts.head_width, num_classes=classes + 1),
            box_batch_size_per_image=proposals,
            box_score_thresh=LOWEST_CONFIDENCE,
            box_nms_thresh=NMS_IOU,
            box_detections_per_img=MOST_DETECTIONS,
        )
        # Boxes are decoded in the type of these outputs, and bfloat16 turns 301 into 300.
        self.rcnn.rpn.head.register_forward_hook(
            lambda module, inputs, outputs: tuple([levels[0].float()] for levels in outputs)
        )
        self.rcnn.roi_heads.box_predictor.register_forward_hook(
            lambda module, inputs, outputs: tuple(output.float() for output in outputs)
        )

    def losses(self, images: Tensor, targets: list[Labelled]) -> dict[str, Tensor]:
        # torchvision's label 0 is the background.
        labelled = [{"boxes": boxes, "labels": classes + 1} for boxes, classes in targets]
        losses = self._run(images, labelled)[1]
        return {name.removeprefix("loss_"): loss for name, loss in losses.items()}

    def detect(self, images: Tensor) -> list[Found]:
        found = self._run(images, None)[0]
        return [Found(each["boxes"], each["labels"] - 1, each["scores"]) for each in found]

    def _run(self, images: Tensor, targets: list[dict[str, Tensor]] | None) -> tuple[Any, Any]:
        """Its own forward pass would resize each image and lose the channels-last layout."""
        sizes = [images.shape[-2:]] * len(images)
        padded = pad_to_multiple(standardize(images), self.stride)
        features = {"0": self.rcnn.backbone(padded).float()}
        proposals, proposal_losses = self.rcnn.rpn(ImageList(padded, sizes), features, targets)
        with _any_kernels():
            found, region_losses = self.rcnn.roi_heads(features, proposals, sizes, targets)
        return found, proposal_losses | region_losses


@contextmanager
def _any_kernels() -> Iterator[None]:
    """torchvision's deterministic RoIAlign is compiled as it runs, which needs a C compiler."""
    mode = torch.get_deterministic_debug_mode()
    torch.set_deterministic_debug_mode("default")
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(mode)
