"""LPIPS with its backbone's trained weights, or an error that says why they cannot be had."""

import warnings
from importlib.resources import files
from pathlib import Path
from typing import Any

import torch
from torch import nn

from bench.diversity.protocol import BACKBONE_TITLES, Backbone
from bench.errors import UnavailableError

VGG_REPOSITORY = "timm/vgg16.tv_in1k"  # torchvision's ImageNet weights
# A fixed commit: the weights cannot change under a stored score, and a cached copy is used unasked.
VGG_REVISION = "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f"


def load_lpips(backbone: Backbone, weights: Path | None) -> nn.Module:
    import lpips

    # On the meta device a layer holds no values, so one that is left unloaded cannot compute.
    with torch.device("meta"), warnings.catch_warnings(action="ignore", category=UserWarning):
        network = lpips.LPIPS(net=backbone, pretrained=False, pnet_rand=True, verbose=False)
    with (files("lpips") / "weights" / "v0.1" / f"{backbone}.pth").open("rb") as file:
        network.load_state_dict(torch.load(file, map_location="cpu"), strict=False, assign=True)

    state = _read(weights) if weights else _download(backbone)
    trunk = {}
    for name, blank in network.net.state_dict().items():  # "slice2.5.bias" is "features.5.bias"
        key = f"features.{name.partition('.')[2]}"
        if getattr(state.get(key), "shape", None) != blank.shape:
            raise UnavailableError(
                f"{weights} does not hold torchvision's {BACKBONE_TITLES[backbone]}: it has no "
                f"{key} of shape {tuple(blank.shape)}; see protocols.diversity.backbone"
            )
        trunk[name] = state[key].float()
    network.net.load_state_dict(trunk, assign=True)
    return network.eval()


def _read(file: Path) -> dict[str, Any]:
    from safetensors.torch import load_file

    try:
        if file.suffix.lower() == ".safetensors":
            return load_file(file)
        return dict(torch.load(file, map_location="cpu", weights_only=True))
    except Exception as error:  # a damaged file raises nearly anything
        raise UnavailableError(
            f"{file} cannot be read as a state dict ({type(error).__name__}): it may be cut short, "
            "or be no weights file"
        ) from error


def _download(backbone: Backbone) -> dict[str, Any]:
    from huggingface_hub import hf_hub_download
    from torchvision.models import AlexNet_Weights

    alexnet = AlexNet_Weights.IMAGENET1K_V1
    try:
        if backbone == "alex":
            return alexnet.get_state_dict(progress=False, check_hash=True)
        file = hf_hub_download(
            VGG_REPOSITORY, "model.safetensors", revision=VGG_REVISION, token=False
        )
    except Exception as error:  # the HTTP libraries' errors share no narrower base
        place = alexnet.url if backbone == "alex" else f"{VGG_REPOSITORY} on Hugging Face"
        raise UnavailableError(
            f"no {BACKBONE_TITLES[backbone]} weights: {place} cannot be downloaded "
            f"({type(error).__name__}); run again with a connection, or give the file with "
            "--set protocols.diversity.weights=FILE"
        ) from error
    return _read(Path(file))
