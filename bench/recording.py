"""Makes the record of a planned row or cell from what the store holds."""

from typing import Any

from bench.basis import data_basis, protocol_basis, row_basis
from bench.experiment import Experiment
from bench.fingerprints import digest
from bench.machine import origin
from bench.planner import CellPlan, RowPlan
from bench.protocols import load_protocol
from bench.stage import Failure, Stage
from bench.store import Manifest, Store
from reports.records import CellRecord, Row, Task, TranslatorRecord


class Recorder:
    def __init__(self, experiment: Experiment, store: Store) -> None:
        self._experiment = experiment
        self._store = store

    def translator(self, row: RowPlan, samples: Stage, failure: Failure | None) -> TranslatorRecord:
        fields = self._common(row) | {"key": samples.key}
        if trained := self._manifest(row.translator):
            fields |= _training(trained) | {"steps": trained.result["steps"]}
        if failure or not (drawn := self._manifest(samples)):
            return TranslatorRecord(**fields, **_failed(failure))
        folder = self._store.folder(samples).relative_to(self._store.root.parent)

        def paths(names: list[str]) -> list[str]:
            return [(folder / name).as_posix() for name in names]

        return TranslatorRecord(
            **fields | {"origin": (trained or drawn).origin},
            status="ok",
            inputs=paths(drawn.result["inputs"]),
            references=paths(drawn.result["references"]),
            samples=[paths(styles) for styles in drawn.result["samples"]],
        )

    def cell(self, cell: CellPlan, failure: Failure | None) -> CellRecord:
        protocol = load_protocol(cell.protocol)
        settings = self._experiment.protocol_settings[cell.protocol]
        fields = self._common(cell.row)
        fields["basis"] |= protocol_basis(self._experiment, cell.protocol)
        fields["settings"]["protocol"] = settings.model_dump(mode="json")
        fields["key"] = cell.score.key if cell.score else digest(fields["basis"])
        fields["task"] = Task(
            protocol=cell.protocol,
            title=protocol.title,
            kind=protocol.kind,
            description=protocol.describe(settings),
            metrics=list(protocol.metrics),
        )
        if cell.not_applicable:
            return CellRecord(**fields, status="n/a", reason=cell.not_applicable)
        if translator := self._manifest(cell.row.translator):
            fields["translator_seconds"] = translator.seconds
        if trained := self._manifest(cell.task_model):
            fields |= _training(trained)
        if failure or not (scored := self._manifest(cell.score)):
            return CellRecord(**fields, **_failed(failure))
        return CellRecord(**fields, **scored.result, status="ok")

    def _manifest(self, stage: Stage | None) -> Manifest | None:
        return self._store.manifest(stage) if stage else None

    def _common(self, row: RowPlan) -> dict[str, Any]:
        experiment, contender = self._experiment, row.contender
        method, declared = contender.method, contender.declaration
        settings: dict[str, Any] = {
            "image_size": row.data.record.image_size,
            **experiment.settings.model_dump(include={"max_images", "split", "target_labels"}),
            "method": contender.settings.model_dump(mode="json"),
        }
        if declared.learns:
            settings["translator"] = contender.translator.model_dump(mode="json")
        return {
            "suite": experiment.suite,
            "profile": experiment.profile,
            "notice": experiment.settings.notice,
            "data": row.data.record,
            "seed": row.seed,
            "basis": data_basis(experiment, row.data) | row_basis(experiment, contender),
            "settings": settings,
            "origin": origin(experiment.runtime),
            "row": Row(
                method=method.name,
                variant=contender.variant,
                title=declared.title,
                position=contender.position,
                control=method.control,
                anchor={"source-only": "floor", "real-target": "ceiling"}.get(method.name),
                multimodal=declared.style_size > 0,
                reads_source_labels="source" in declared.labels,
                target_labels=row.target_labels,
                adapted=declared.wants_masks and row.data.info.map_kind == "classes",
                pretraining=method.pretraining,
                aids=contender.translator.aids.phrases() if declared.learns else [],
            ),
        }


def _training(manifest: Manifest) -> dict[str, Any]:
    curves = manifest.result["curves"]
    return {"curves": curves, "seconds": manifest.seconds, "origin": manifest.origin}


def _failed(failure: Failure | None) -> dict[str, Any]:
    reason = failure.reason if failure else "its output has gone from the store"
    return {"status": "failed", "reason": reason}
