"""Makes the record of a planned row or cell from what the store holds."""

from functools import partial
from typing import Any

from bench.config.experiment import Experiment
from bench.diagnosis.plan import DiagnosisPlan
from bench.machine import origin
from bench.own_weights import OwnWeights
from bench.planning.cell_plan import CellPlan
from bench.planning.row_plan import RowPlan
from bench.protocols import DIVERSITY
from bench.recording.basis import cell_basis, diagnosis_basis, row_basis
from bench.recording.captions import (
    batches_of,
    column_of,
    command_of,
    task_of,
    title_of,
    translator_data_of,
    tuned_settings,
)
from bench.recording.row_recipe import cell_recipe, row_recipe
from bench.stage import Failure, Stage, reachable
from bench.storage.fingerprints import digest
from bench.storage.store import Manifest, Store
from reports.records import CellRecord, Picture, Row, TranslatorRecord


class Recorder:
    def __init__(self, experiment: Experiment, store: Store) -> None:
        self._experiment = experiment
        self._store = store

    def translator(self, row: RowPlan, samples: Stage, failure: Failure | None) -> TranslatorRecord:
        fields = self._common(row, samples) | {
            "key": samples.key,
            "recipe": row_recipe(row),
            "basis": row_basis(self._experiment, row),
        }
        if trained := self._manifest(row.translator):
            fields |= _training(trained) | {"steps": trained.result["steps"]}
        if failure or not (drawn := self._manifest(samples)):
            return TranslatorRecord(**fields, **_failed(failure))
        paths = partial(self._paths, samples)
        return TranslatorRecord(
            **fields | {"origin": (trained or drawn).origin},
            status="ok",
            inputs=paths(drawn.result["inputs"]),
            input_labels=self._pictures(samples, drawn.result.get("labels", [])),
            references=paths(drawn.result["references"]),
            samples=[paths(styles) for styles in drawn.result["samples"]],
        )

    def cell(self, cell: CellPlan, failure: Failure | None) -> CellRecord:
        experiment, row = self._experiment, cell.row
        fields = self._common(row, cell.goal)
        fields["basis"] = cell_basis(experiment, row, cell.protocol)
        settings = experiment.protocol_settings[cell.protocol]
        fields["settings"]["protocol"] = settings.model_dump(mode="json")
        fields["key"] = cell.goal.key if cell.goal else digest(fields["basis"])
        fields["task"] = task_of(experiment, cell.protocol, row.data.info)
        fields["recipe"] = cell_recipe(cell)
        fields["command"] = command_of(experiment, row, cell.protocol)
        if cell.not_applicable and not failure:
            return CellRecord(**fields, status="n/a", reason=cell.not_applicable)
        if translator := self._manifest(cell.row.translator):
            fields["translator_seconds"] = translator.seconds
        if cell.task_model and (made := self._manifest(cell.task_model)):
            if cell.protocol == DIVERSITY:
                fields["sheets"] = self._paths(cell.task_model, made.result["sheets"])
            else:
                fields |= _training(made)
        return self._scored(fields, cell.score, failure)

    def diagnosis(self, diagnosis: DiagnosisPlan, failure: Failure | None) -> CellRecord:
        fields = self._common(diagnosis.row, diagnosis.score)
        fields["task"] = diagnosis.task
        fields["basis"] = diagnosis_basis(self._experiment, diagnosis)
        fields["settings"]["protocol"] = self._experiment.settings.diagnosis.model_dump(
            mode="json", exclude={"enabled", "inception_weights"}
        )
        fields["key"] = diagnosis.score.key if diagnosis.score else digest(fields["basis"])
        protocol = diagnosis.detector or ",".join(self._experiment.protocols)
        fields["command"] = command_of(self._experiment, diagnosis.row, protocol)
        if diagnosis.not_applicable:
            return CellRecord(**fields, status="n/a", reason=diagnosis.not_applicable)
        return self._scored(fields, diagnosis.score, failure)

    def _scored(
        self, fields: dict[str, Any], score: Stage | None, failure: Failure | None
    ) -> CellRecord:
        if failure or not score or not (scored := self._manifest(score)):
            return CellRecord(**fields, **_failed(failure))
        pictures = self._pictures(score, scored.result.get("pictures", []))
        return CellRecord(**fields, **{"status": "ok"} | scored.result | {"pictures": pictures})

    def _pictures(self, stage: Stage, pictures: list[dict[str, Any]]) -> list[Picture]:
        def placed(picture: dict[str, Any]) -> dict[str, str]:
            named = [field for field in ("file", "before") if picture.get(field)]
            return {field: self._paths(stage, [picture[field]])[0] for field in named}

        return [Picture(**picture | placed(picture)) for picture in pictures]

    def _manifest(self, stage: Stage | None) -> Manifest | None:
        return self._store.manifest(stage) if stage else None

    def _paths(self, stage: Stage, names: list[str]) -> list[str]:
        folder = self._store.folder(stage).relative_to(self._store.root.parent)
        return [(folder / name).as_posix() for name in names]

    def _common(self, row: RowPlan, goal: Stage | None) -> dict[str, Any]:
        experiment, contender = self._experiment, row.contender
        method, declared = contender.method, contender.declaration
        reads_maps = "source" in declared.labels or row.labels_in_translator or row.foreign_labels
        settings: dict[str, Any] = {
            "image_size": row.data.record.image_size,
            **experiment.settings.model_dump(include={"max_images", "split"}),
            **contender.shared.model_dump(include={"target_labels", "minor_cut"}),
            "batches": row.batches.model_dump(),
            "method": contender.settings.model_dump(mode="json"),
        }
        if declared.learns:
            settings["translator"] = contender.shared.translator.model_dump(mode="json")
            settings["translator_data"] = list(contender.shared.translator_data)
        return {
            "suite": experiment.suite,
            "profile": experiment.profile,
            "notice": experiment.settings.notice,
            "data": row.data.record,
            "seed": row.seed,
            "presentation": experiment.presentation,
            "column": column_of(row),
            "stages": [f"{s.kind}/{s.key}" for s in reachable([goal] if goal else [])],
            "settings": settings,
            "origin": origin(experiment.runtime),
            "row": Row(
                method=method.name,
                variant=contender.entry.variant,
                title=title_of(row),
                position=contender.position,
                control=method.control,
                anchor=contender.entry.anchor,
                multimodal=declared.style_size > 0,
                reads_source_labels="source" in declared.labels,
                target_labels=row.target_labels,
                other_labels=row.foreign_labels,
                map_kind=row.learnt_on.info.map_kind if reads_maps else None,
                tuned=tuned_settings(row),
                batches=batches_of(row),
                learnt_on=translator_data_of(row) if row.learns_elsewhere else "",
                adapted=declared.wants_masks and row.learnt_on.info.map_kind == "classes",
                pretraining="the user's detector" if method is OwnWeights else method.pretraining,
                aids=contender.shared.translator.aids.phrases(method) if declared.learns else [],
            ),
        }


def _training(manifest: Manifest) -> dict[str, Any]:
    curves = manifest.result["curves"]
    return {"curves": curves, "seconds": manifest.seconds, "origin": manifest.origin}


def _failed(failure: Failure | None) -> dict[str, Any]:
    reason = failure.reason if failure else "its output has gone from the store"
    return {"status": "failed", "reason": reason}
