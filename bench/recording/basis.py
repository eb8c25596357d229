"""Named fingerprints of what results rest on, by which a later run knows the outdated ones.

An output folder gathers the results of many commands. A record is outdated as soon as a run gives
one of its names another value, whether or not that run makes the record anew.
"""

from dataclasses import asdict

from bench.config.contenders import Contender
from bench.config.experiment import Experiment, all_protocols
from bench.diagnosis.plan import DiagnosisPlan
from bench.machine import library_version
from bench.outside.plan import outside_basis
from bench.planning.data_plan import DataPlan
from bench.planning.planner import Plan
from bench.planning.row_plan import RowPlan
from bench.protocols import DIVERSITY
from bench.storage.fingerprints import class_digest, code_digest, digest, settings_digest

Basis = dict[str, str]

TASK_STAGES = "bench.protocols.fit", "bench.protocols.score", "bench.protocols.score_both"
DIVERSITY_STAGES = "bench.diversity.variations", "bench.diversity.measure"


def _scope(experiment: Experiment) -> str:
    return f"{experiment.suite}/{experiment.profile}"


def _data_basis(experiment: Experiment, data: DataPlan) -> Basis:
    settings, scope = experiment.settings, _scope(experiment)
    shared = settings.model_dump(
        include={"image_size", "dataset_sizes", "max_images", "split"}
        | {"target_labels", "minor_cut", "translator_data", "batches", "score_source"}
    )
    shared |= asdict(experiment.runtime) | {"version of torch": library_version("torch")}
    basis = {f"{scope}: {name}": digest(value) for name, value in shared.items()}
    return basis | {f"{scope}: data {data.name}": data.record.fingerprint}


def _contender_basis(experiment: Experiment, contender: Contender) -> Basis:
    scope, shared = _scope(experiment), contender.shared
    own = [
        settings_digest(contender.settings),
        shared.model_dump(exclude={"methods", "translator"}),
    ]
    basis = {f"code of method {contender.method.name}": class_digest(contender.method)}
    if contender.method.translates:
        basis["code of translation"] = code_digest("bench.translator.translate")
    if contender.declaration.learns:
        basis["code of translator training"] = code_digest("bench.translator.fit")
        basis[f"{scope}: translator"] = settings_digest(experiment.settings.translator)
        own.append(settings_digest(shared.translator))
    return basis | {f"{scope}: row {contender.name}": digest(own)}


def row_basis(experiment: Experiment, row: RowPlan) -> Basis:
    basis = _data_basis(experiment, row.data) | _contender_basis(experiment, row.contender)
    shared, learns = row.contender.shared, row.contender.declaration.learns
    # The sets that the dataset's fingerprint leaves out, named alike for all rows that use them.
    name = f"{_scope(experiment)}: data {row.data.name}, cut by {shared.minor_cut:g}%"
    basis[name] = row.train.target.stage.key
    if content := outside_basis(row):
        basis[f"{_scope(experiment)}: {row.contender.method.name} of {row.data.name}"] = content
    if row.contender.method.translates and not learns:
        basis[f"{name}, with the unlabelled"] = row.learnt_on.target.pixels
    if learns:
        keys = row.learnt_on.source.stage.key, row.learnt_on.target.stage.key
        basis[f"{name}, translators on {'+'.join(shared.translator_data)}"] = digest(keys)
    return basis


def protocol_basis(experiment: Experiment, name: str) -> Basis:
    protocol = all_protocols()[name]
    stages = code_digest(*(DIVERSITY_STAGES if name == DIVERSITY else TASK_STAGES))
    versions = [library_version(library) for library in protocol.libraries]
    settings = settings_digest(experiment.protocol_settings[name])
    return {
        f"code of protocol {name}": digest(class_digest(protocol), stages, versions),
        f"{_scope(experiment)}: protocol {name}": settings,
    }


def cell_basis(experiment: Experiment, row: RowPlan, protocol: str) -> Basis:
    basis = row_basis(experiment, row) | protocol_basis(experiment, protocol)
    if protocol == DIVERSITY or experiment.settings.score_source:
        part = row.data.held_out_source
        name = f"{_scope(experiment)}: data {row.data.name}, held-out source"
        basis[name] = part.stage.key if part else ""
    return basis


def diagnosis_basis(experiment: Experiment, diagnosis: DiagnosisPlan) -> Basis:
    row, detector = diagnosis.row, diagnosis.detector
    basis = cell_basis(experiment, row, detector) if detector else row_basis(experiment, row)
    name = f"{_scope(experiment)}: {diagnosis.task.protocol} on {row.data.name}, seed {row.seed}"
    return basis | {name: diagnosis.yardstick}


def current_basis(plan: Plan) -> Basis:
    experiment = plan.experiment
    parts = [_data_basis(experiment, data) for data in plan.data]
    parts += [_contender_basis(experiment, contender) for contender in experiment.all_contenders]
    parts += [protocol_basis(experiment, name) for name in experiment.protocol_settings]
    parts += [row_basis(experiment, row) for row in plan.rows]
    parts += [cell_basis(experiment, cell.row, cell.protocol) for cell in plan.cells]
    parts += [diagnosis_basis(experiment, diagnosis) for diagnosis in plan.diagnoses]
    return {name: value for part in parts for name, value in part.items()}
