"""The stages that compare the images on which a row trains with held-out real target images."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from bench.diagnosis.distances import Vectors, frechet_distance, kernel_distance
from bench.diagnosis.features import feature_network
from bench.diagnosis.flags import flags, realism_flags
from bench.diagnosis.settings import DiagnosisSettings
from bench.protocols.frames import Pixels
from bench.translator.outputs import PIXELS_AT_ONCE
from bench.work import Work
from bench_datasets.image_set import ImageSet

FEATURES_FILE = "features.npy"

_IMAGES_AT_ONCE = 32  # Inception enlarges even the smallest images


def metrics_of(settings: DiagnosisSettings) -> list[str]:
    return ["kid", "fid"] if settings.features == "inception" else ["kid"]


def extract_features(work: Work, settings: DiagnosisSettings, images: Path) -> dict[str, Any]:
    np.save(work.folder / FEATURES_FILE, _features(work, settings, ImageSet(images).images))
    return {}


def measure_realism(
    work: Work,
    settings: DiagnosisSettings,
    reference: Path,
    images: Path,
    features: Path,
    target: Path,
    translations: Path | None = None,
) -> dict[str, Any]:
    """Of the set `images`, which has these `features`, or else of its `translations`.

    Those are taken under sampled z, if there are such.
    """
    real, untranslated = (np.load(folder / FEATURES_FILE) for folder in (reference, features))
    if not translations:
        return {"metrics": _distances(settings, untranslated, real), "flags": []}
    plain, sampled = (
        np.load(file, mmap_mode="r") if file.exists() else None
        for file in (translations / "plain.npy", translations / "sampled.npy")
    )
    assert plain is not None
    translated = _features(work, settings, plain if sampled is None else sampled)
    metrics = _distances(settings, translated, real)
    raised = flags(ImageSet(images).images, ImageSet(target).images, plain, sampled)
    raised += realism_flags(metrics["kid"], kernel_distance(untranslated, real))
    return {"metrics": metrics, "flags": raised}


def _distances(settings: DiagnosisSettings, some: Vectors, real: Vectors) -> dict[str, float]:
    distances = {"kid": kernel_distance, "fid": frechet_distance}
    return {name: distances[name](some, real) for name in metrics_of(settings)}


def _features(work: Work, settings: DiagnosisSettings, pixels: Pixels) -> Vectors:
    network, pixels = feature_network(settings, work.runtime.device), pixels[: settings.images]
    step = min(_IMAGES_AT_ONCE, max(1, PIXELS_AT_ONCE // pixels[0, ..., 0].size))
    features = []
    for first in range(0, len(pixels), step):
        batch = torch.tensor(pixels[first : first + step], device=work.runtime.device)
        with torch.no_grad():
            features.append(network(batch.permute(0, 3, 1, 2)).cpu().numpy())
        work.progress(min(1, (first + step) / len(pixels)))
    return np.concatenate(features, dtype=np.float64)
