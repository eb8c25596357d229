"""The stages of one row that all protocols share: its translator and its translations."""

from dataclasses import dataclass, replace

from bench.contenders import Contender
from bench.data_plan import DataPlan, Part, TrainingData
from bench.errors import UsageError
from bench.fingerprints import settings_digest
from bench.protocols.batches import Batches
from bench.stage import Stage
from bench.stage_maker import INFERENCE_EFFORT, TRANSLATOR_EFFORT, StageMaker
from bench.translator.job import TranslatorJob
from bench.translator.settings import TranslatorSettings, resolve_schedule


@dataclass(frozen=True, kw_only=True)
class RowPlan:
    data: DataPlan
    contender: Contender
    seed: int
    batches: Batches
    train: TrainingData  # the task model's
    learnt_on: TrainingData  # the translator's
    job: TranslatorJob | None = None
    translator: Stage | None = None
    translations: Stage | None = None
    samples: Stage | None = None

    @property
    def labels_in_batches(self) -> int:
        return self._labelled(self.train.target) if self.batches.target else 0

    @property
    def labels_in_translator(self) -> int:
        reads = self.contender.method.translates and "target" in self.contender.declaration.labels
        return self._labelled(self.learnt_on.target) if reads else 0

    @property
    def target_labels(self) -> int:
        """How many labelled target images it reads in all."""
        counts = self.labels_in_batches, self.labels_in_translator
        return max(counts) if self.train.target == self.learnt_on.target else sum(counts)

    def _labelled(self, part: Part) -> int:
        return min(self.contender.shared.target_labels or part.count, part.count)

    def facts_of_translating(self, source: Part) -> object:
        """All that decides the method's output for those images. The rest stays out of the key."""
        contender, target = self.contender, self.learnt_on.target
        declared, labelled = contender.declaration, self.labels_in_translator
        return (
            contender.method.name,
            settings_digest(contender.settings),
            self.job and (settings_digest(self.job.settings), self.job.info),
            source.stage.key if "source" in declared.labels else source.pixels,
            declared.reads_target_images and target.pixels,
            labelled and (target.stage.key, labelled),
            self.translator and self.translator.key,
        )


def plan_row(make: StageMaker, data: DataPlan, contender: Contender) -> RowPlan:
    method, declared, shared = contender.method, contender.declaration, contender.shared
    if shared.batches.balanced and data.info.map_kind != "classes":
        raise UsageError(f"batches.balanced needs images that have one class, unlike {data.name}'s")
    train = learnt_on = data.for_task(shared.minor_cut)
    schedule = TranslatorSettings()
    if declared.learns:
        learnt_on = data.for_translator(shared.translator_data, shared.minor_cut)
        counts = learnt_on.source.count, learnt_on.target.count
        steps, batch = resolve_schedule(method, shared.translator, *counts)
        schedule = shared.translator.model_copy(update={"steps": steps, "batch_size": batch})
    row = RowPlan(
        data=data,
        contender=contender,
        seed=make.seed,
        batches=shared.batches.for_method(
            translates=method.translates, multimodal=declared.style_size > 0
        ),
        train=train,
        learnt_on=learnt_on,
    )
    if not method.translates:
        return row

    own, labelled = contender.settings.model_dump(), row.labels_in_translator or None
    job = TranslatorJob(method.name, own, schedule, learnt_on.info, make.seed, labelled)
    row = replace(row, job=job)
    inputs = {"job": job, "source": learnt_on.source.stage, "target": learnt_on.target.stage}
    if declared.learns:
        translator = make(
            "translator",
            "bench.translator.fit:fit_translator",
            method,
            row.facts_of_translating(learnt_on.source),
            f"train {contender.name}",
            arguments=inputs,
            family="translator",
            effort=steps * batch * TRANSLATOR_EFFORT,
        )
        row = replace(row, translator=translator)

    def apply(kind: str, function: str, verb: str, images: int, shown: str = "") -> Stage:
        return make(
            kind,
            f"bench.translator.translate:{function}",
            method,
            (row.facts_of_translating(train.source), shown),
            f"{verb} {contender.name}",
            arguments=inputs | {"source": train.source.stage, "translator": row.translator},
            family=f"{kind}, learnt: {declared.learns}",
            effort=images * INFERENCE_EFFORT,
            transient=kind == "translations",
        )

    return replace(
        row,
        translations=apply("translations", "translate_set", "translate by", train.source.count),
        samples=apply(
            "samples", "translate_samples", "draw samples of", 50, learnt_on.target.pixels
        ),
    )
