"""Makes a job's method, with seeded weights, on the run's device."""

from collections.abc import Sequence

import torch
from torch import Tensor

from bench.seeding import seed_generators
from bench.translator.batches import TargetImages
from bench.translator.job import TranslatorJob
from bench_datasets.image_set import ImageSet
from bench_datasets.samples import Size
from methods import Context, Method
from methods.registry import registered

WEIGHTS_FILE = "translator.pt"


def layout_of(method: Method) -> torch.memory_format:
    return torch.channels_last if method.channels_last else torch.contiguous_format


def build_method(job: TranslatorJob, source: ImageSet, target: ImageSet, device: str) -> Method:
    return build_for_size(job, source.size, TargetImages(target, device), device)


def build_for_size(job: TranslatorJob, size: Size, target: Sequence[Tensor], device: str) -> Method:
    cls = registered()[job.method]
    settings = cls.Settings.model_validate(job.method_settings)
    reads_target = cls.declare(settings).reads_target_images
    context = Context(
        info=job.info,
        size=job.settings.training_size(size, cls.size_multiple),
        target_images=target if reads_target else TargetImages(None, device),
        aids=job.settings.aids,
    )
    seed_generators(job.seed, "translator weights")
    method = cls(settings, context)
    return method.to(device, memory_format=layout_of(method))  # type: ignore[call-overload]
