"""The stages of one row that all protocols share: its translator and its translations."""

from dataclasses import dataclass, replace

from bench.config.contenders import Contender
from bench.errors import UsageError
from bench.own_weights import OwnWeights
from bench.planning.data_plan import DataPlan, Part, TrainingData
from bench.planning.stage_maker import INFERENCE_EFFORT, TRANSLATOR_EFFORT, StageMaker
from bench.protocols.batches import Batches
from bench.stage import Stage
from bench.storage.fingerprints import settings_digest
from bench.translator.job import TranslatorJob
from bench.translator.settings import TranslatorSettings, resolve_schedule
from reports.rows import REAL_TARGET


@dataclass(frozen=True, kw_only=True)
class RowPlan:
    data: DataPlan
    contender: Contender
    seed: int
    batches: Batches
    train: TrainingData  # the task model's
    learnt_on: TrainingData  # the translator's
    not_applicable: str | None = None  # if so, it has no stages
    job: TranslatorJob | None = None
    translator: Stage | None = None
    translations: Stage | None = None
    samples: Stage | None = None

    @property
    def labels_in_batches(self) -> int:
        return self._labelled(self.train.target) if self.batches.target else 0

    @property
    def labels_in_translator(self) -> int:
        """Those of the scored dataset."""
        return self._labelled(self.learnt_on.target) if self.translator_reads_target_labels else 0

    @property
    def foreign_labels(self) -> int:
        """The labelled target-domain images of other datasets, which no setting limits."""
        return self.learnt_on.target.foreign if self.translator_reads_target_labels else 0

    @property
    def translator_reads_target_labels(self) -> bool:
        return self.contender.method.translates and "target" in self.contender.declaration.labels

    @property
    def target_labels(self) -> int:
        """How many labelled target images it reads in all."""
        counts = self.labels_in_batches, self.labels_in_translator
        same = self.train.target.own_labelled == self.learnt_on.target.own_labelled
        return max(counts) if same else sum(counts)

    @property
    def why_not_held_out(self) -> str | None:
        if self.contender.declaration.translates_with_labels:
            return "it translates with the image's labels, which no held-out image is given"
        return None

    def _labelled(self, part: Part) -> int:
        limit, count = self.contender.shared.target_labels, part.labelled - part.foreign
        return count if limit is None else min(limit, count)

    @property
    def lacks_target_labels(self) -> bool:
        """Its translator would read them, and there are none."""
        none = not self.labels_in_translator and not self.foreign_labels
        return self.translator_reads_target_labels and none

    @property
    def learns_elsewhere(self) -> bool:
        """On other images than the task model."""
        return self.contender.declaration.learns and self.learnt_on != self.train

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
            (labelled or self.foreign_labels) and (target.stage.key, labelled, self.foreign_labels),
            self.translator and self.translator.key,
        )


def _missing_labels(row: RowPlan) -> str | None:
    method, declared = row.contender.method, row.contender.declaration
    if "source" in declared.labels and not row.learnt_on.source.labelled:
        return "it needs source labels, and there are none"
    if row.lacks_target_labels and not method.can_do_without_target_labels:
        return "it needs labelled target images to train on, and there are none"
    return None


def _named_by_its_labels(row: RowPlan) -> RowPlan:
    """On few labels, `real-target` is one more way to spend them, and no ceiling."""
    contender, entry, data = row.contender, row.contender.entry, row.data
    if entry.method != REAL_TARGET or contender.column or not (count := row.target_labels):
        return row
    available = data.for_control(contender.shared.minor_cut).target.count
    if count == available and not data.has_few_target_labels:
        return row
    variant = ", ".join(filter(None, [entry.variant, f"{count} image{'s' * (count > 1)}"]))
    anchor = None if entry.anchor == "ceiling" else entry.anchor
    entry = entry.model_copy(update={"variant": variant, "anchor": anchor})
    return replace(row, contender=replace(contender, entry=entry))


def plan_row(make: StageMaker, data: DataPlan, contender: Contender) -> RowPlan:
    method, declared, shared = contender.method, contender.declaration, contender.shared
    if shared.batches.balanced and data.info.map_kind != "classes":
        raise UsageError(f"batches.balanced needs images that have one class, unlike {data.name}'s")
    train = learnt_on = data.for_task(shared.minor_cut)
    if method is OwnWeights:
        return RowPlan(
            data=data,
            contender=contender,
            seed=make.seed,
            batches=Batches(),
            train=train,
            learnt_on=train,
        )
    if method.translates and not declared.learns:
        learnt_on = data.for_control(shared.minor_cut)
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
        return _named_by_its_labels(row)
    if reason := _missing_labels(row):
        return replace(row, not_applicable=reason)

    job = TranslatorJob(
        method.name,
        contender.settings.model_dump(),
        schedule,
        learnt_on.info,
        make.seed,
        row.labels_in_translator,
        {"source": learnt_on.source.labelled, "target": learnt_on.target.labelled},
        row.foreign_labels,
    )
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

    applied = inputs | {"source": train.source.stage, "translator": row.translator}

    def apply(
        kind: str, function: str, verb: str, images: int, shown: object = "", **more: object
    ) -> Stage:
        return make(
            kind,
            function,
            method,
            (row.facts_of_translating(train.source), shown),
            f"{verb} {contender.name}",
            arguments=applied | more,
            family=f"{kind}, learnt: {declared.learns}",
            effort=images * INFERENCE_EFFORT,
            transient=kind == "translations",
        )

    return replace(
        row,
        translations=apply(
            "translations",
            "bench.translator.translate:translate_set",
            "translate by",
            train.source.count,
        ),
        samples=apply(
            "samples",
            "bench.diagnosis.gallery:draw_gallery",
            "draw samples of",
            50,
            (learnt_on.target.pixels, train.source.stage.key),
            info=data.info,
        ),
    )
