"""The networks whose features KID compares. FID is computed on Inception's alone."""

import hashlib
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from bench.diagnosis.settings import DiagnosisSettings, Features
from bench.errors import UnavailableError

TITLES: dict[Features, str] = {"random": "RandomConv-480", "inception": "Inception-v3"}
INCEPTION_SHA256 = "6726825d0af5f729cebd5821db510b11b1cfad8faad88a03f1befd49fb9129b2"

_WIDTHS = (3, 32, 64, 128, 256)

Network = Callable[[Tensor], Tensor]
"""From N x 3 x H x W bytes to N x D features."""


def feature_network(settings: DiagnosisSettings, device: str) -> Network:
    if settings.features == "inception":
        return _inception(settings.inception_weights or _downloaded_inception(), device)
    return _random_convolutions(device)


def _random_convolutions(device: str) -> Network:
    # NumPy keeps this generator's numbers the same in every version.
    random, filters = np.random.RandomState(0), []
    for inputs, outputs in pairwise(_WIDTHS):
        weights = random.normal(0, np.sqrt(2 / (9 * inputs)), (outputs, inputs, 3, 3))
        # Half of the filters are blind to flat colour, which would else drown edges and texture.
        weights[::2] -= weights[::2].mean(axis=(2, 3), keepdims=True)
        filters.append(torch.tensor(weights, dtype=torch.float32, device=device))

    def features(images: Tensor) -> Tensor:
        maps, means = images / 127.5 - 1, []
        for weights in filters:
            padded = functional.pad(maps, (1, 1, 1, 1), "replicate")
            maps = functional.conv2d(padded, weights, stride=2).relu()
            means.append(maps.mean(dim=(2, 3)))
        return torch.cat(means, dim=1).sqrt()

    return features


def _inception(weights: Path, device: str) -> Network:
    from torch_fidelity.feature_extractor_inceptionv3 import FeatureExtractorInceptionV3

    with weights.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != INCEPTION_SHA256:
            raise UnavailableError(
                f"{weights} is not the standard weights-inception-2015-12-05-6726825d.pth, "
                "and no other weights give FID"
            )
    network = FeatureExtractorInceptionV3("inception", ["2048"], str(weights)).to(device)
    return lambda images: network(images)[0]


def _downloaded_inception() -> Path:
    """Where torch-fidelity keeps it too."""
    from torch_fidelity.feature_extractor_inceptionv3 import URL_INCEPTION_V3

    file = Path(torch.hub.get_dir(), "checkpoints", URL_INCEPTION_V3.rpartition("/")[2])
    if not file.exists():
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            torch.hub.download_url_to_file(URL_INCEPTION_V3, str(file), INCEPTION_SHA256, False)
        except (OSError, RuntimeError) as error:
            raise UnavailableError(
                f"no Inception weights: {URL_INCEPTION_V3} cannot be downloaded "
                f"({type(error).__name__}); run again with a connection, or give the file with "
                "--set diagnosis.inception_weights=FILE"
            ) from error
    return file
