"""The stage that trains a translator."""

from bisect import bisect_right
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import torch

from bench.loop import Stateful, run_steps
from bench.seeding import derive_seed, labelled_indices
from bench.translator.aids import WeightAverage, aided_phases, generator_networks
from bench.translator.batches import Sampler
from bench.translator.build import WEIGHTS_FILE, build_method, layout_of
from bench.translator.card import Card
from bench.translator.job import TranslatorJob
from bench.translator.settings import resolve_schedule
from bench.translator.trainer import PhaseTrainer
from bench.work import Work
from bench_datasets.dataset import Domain
from bench_datasets.image_set import ImageSet
from methods import Losses, Method, Phase


def _sampler(
    job: TranslatorJob, method: Method, domain: Domain, images: ImageSet, device: str
) -> Sampler:
    labelled = None
    if domain in method.declare(method.settings).labels:
        limit, free = (job.target_labels, job.foreign_labels) if domain == "target" else (None, 0)
        count = min(job.labelled.get(domain, len(images)), len(images))
        free = min(free, count)
        labelled = np.r_[:free, free + labelled_indices(count - free, limit, job.seed)]
    flip = job.info.may_mirror
    seed = derive_seed(job.seed, "translator", domain)
    return Sampler(images, labelled, method.context.size, flip, device, seed, layout_of(method))


def fit_translator(work: Work, job: TranslatorJob, source: Path, target: Path) -> dict[str, Any]:
    """Train on two image sets and write the weights. `steps` counts those of the main phase."""
    source_set, target_set = ImageSet(source), ImageSet(target)
    method = build_method(job, source_set, target_set, work.runtime.device)
    phases = aided_phases(method, job.settings.aids)
    result = train(work, job, method, phases, source_set, target_set)
    torch.save(method.cpu().state_dict(), work.folder / WEIGHTS_FILE)
    Card(job=job, size=source_set.size).save(work.folder)
    return result


def train(
    work: Work,
    job: TranslatorJob,
    method: Method,
    phases: list[Phase],
    source: ImageSet,
    target: ImageSet,
) -> dict[str, Any]:
    device, aids = work.runtime.device, job.settings.aids
    schedule = resolve_schedule(type(method), job.settings, len(source), len(target))
    if schedule[1] < (smallest := method.smallest_batch(method.settings)):
        raise ValueError(f"{job.method} needs translator.batch_size of at least {smallest}")
    samplers = (
        _sampler(job, method, "source", source, device),
        _sampler(job, method, "target", target, device),
    )
    trainers = [PhaseTrainer(phase, schedule, samplers, work.runtime) for phase in phases]
    starts = [0, *accumulate(trainer.steps for trainer in trainers)]

    parts: list[Stateful] = [method, *(part for trainer in trainers for part in trainer.state())]
    average = None
    if aids.average_decay and (generators := generator_networks(phases)):
        average = WeightAverage(generators, aids.average_decay)
        parts.append(average)
    entered: PhaseTrainer | None = None

    def take_step(step: int) -> Losses:
        nonlocal entered
        index = bisect_right(starts, step) - 1
        trainer, step_in_phase = trainers[index], step - starts[index]
        if trainer is not entered:
            if entered:
                entered.leave()
            trainer.enter(method)
            entered = trainer
        losses = trainer.take_step(step_in_phase)
        if average is not None:
            average.update(step_in_phase)
        return losses

    state = {str(index): part for index, part in enumerate(parts)}
    seed = derive_seed(job.seed, "translator")
    curves = run_steps(work, starts[-1], take_step, state, seed, phase_starts=starts)
    if average is not None:
        average.replace_weights()
    return {"curves": curves, "steps": schedule[0]}
