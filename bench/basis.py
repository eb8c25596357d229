"""Named fingerprints of what results rest on, by which a later run knows the outdated ones.

An output folder gathers the results of many commands. A record is outdated as soon as a run gives
one of its names another value, whether or not that run makes the record anew.
"""

from bench.data_plan import DataPlan
from bench.experiment import Contender, Experiment
from bench.fingerprints import class_digest, code_digest, digest, settings_digest
from bench.machine import library_version
from bench.planner import Plan
from bench.protocols import load_protocol

Basis = dict[str, str]


def _scope(experiment: Experiment) -> str:
    return f"{experiment.suite}/{experiment.profile}"


def data_basis(experiment: Experiment, data: DataPlan) -> Basis:
    settings, scope = experiment.settings, _scope(experiment)
    shared = settings.image_size, settings.max_images, settings.split, settings.target_labels
    return {
        f"{scope}: data {data.info.name}": data.record.fingerprint,
        f"{scope}: run": digest(shared, experiment.runtime, library_version("torch")),
    }


def row_basis(experiment: Experiment, contender: Contender) -> Basis:
    scope = _scope(experiment)
    own = settings_digest(contender.settings)
    basis = {f"code of method {contender.method.name}": class_digest(contender.method)}
    if contender.method.translates:
        basis["code of translation"] = code_digest("bench.translator.translate")
    if contender.declaration.learns:
        basis["code of translator training"] = code_digest("bench.translator.fit")
        basis[f"{scope}: translator"] = settings_digest(experiment.settings.translator)
        own = digest(own, settings_digest(contender.translator))
    return basis | {f"{scope}: row {contender.name}": own}


def protocol_basis(experiment: Experiment, name: str) -> Basis:
    protocol = load_protocol(name)
    shared = code_digest("bench.protocols.fit", "bench.protocols.score")
    versions = [library_version(library) for library in protocol.libraries]
    settings = settings_digest(experiment.protocol_settings[name])
    return {
        f"code of protocol {name}": digest(class_digest(protocol), shared, versions),
        f"{_scope(experiment)}: protocol {name}": settings,
    }


def current_basis(plan: Plan) -> Basis:
    experiment = plan.experiment
    parts = [data_basis(experiment, data) for data in plan.data]
    parts += [row_basis(experiment, contender) for contender in experiment.all_contenders]
    parts += [protocol_basis(experiment, name) for name in experiment.protocol_settings]
    return {name: value for part in parts for name, value in part.items()}
