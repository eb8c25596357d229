"""A planned row or cell in words, for records and for `--dry-run`."""

import json
from os.path import relpath
from pathlib import Path

from bench.config.experiment import Experiment
from bench.config.settings import TASK_DATASET
from bench.diversity.protocol import Diversity
from bench.own_weights import OwnWeights
from bench.planning.planner import Plan
from bench.planning.row_plan import RowPlan
from bench.protocols import DIVERSITY, load_protocol
from bench_datasets.dataset import DatasetInfo
from reports.records import Column, Task
from reports.rows import SOURCE_ONLY

SIZE_ENDINGS = "width", "blocks", "depth", "scales"


def task_of(experiment: Experiment, name: str, info: DatasetInfo) -> Task:
    settings = experiment.protocol_settings[name]
    if name == DIVERSITY:
        return Task(
            protocol=name,
            title=Diversity.title_for(settings),
            kind="diversity",
            description=Diversity.describe(settings),
            metrics=list(Diversity.metrics),
        )
    protocol = load_protocol(name)
    return Task(
        protocol=name,
        title=protocol.title,
        kind=protocol.kind,
        description=protocol.describe(settings, info),
        metrics=list(protocol.metrics_on(info)),
    )


def title_of(row: RowPlan) -> str:
    title = row.contender.entry.title or row.contender.declaration.title
    reduced = row.lacks_target_labels and not row.not_applicable
    return f"{title} (without its target-label terms)" if reduced else title


def _shown(typed: Path) -> str:
    """Relative, and without telling where a link leads: pages get passed around."""
    return relpath(typed) if typed.is_absolute() else str(typed)


def command_of(experiment: Experiment, row: RowPlan, protocol: str) -> list[str]:
    """What repeats one cell."""
    choices, method = experiment.choices, row.contender.method
    precision = f"precision={experiment.runtime.precision}"
    options = [
        ("--suite", choices.suite),
        ("--profile", choices.profile),
        ("--datasets", row.data.name),
        ("--methods", SOURCE_ONLY if method is OwnWeights else method.name),
        ("--protocols", protocol),
        ("--seeds", str(row.seed)),
        ("--device", experiment.runtime.device),
        *(("--data", f"{name}={_shown(folder)}") for name, folder in choices.data),
        *(("--plugin", _shown(file)) for file in choices.plugins),
        *(("--set", assignment) for assignment in choices.overrides if assignment != precision),
        ("--set", precision),
    ]
    return ["bench", "run", *(word for option in options for word in option)]


def batches_of(row: RowPlan) -> str:
    """Empty where a batch is what the row's name makes one expect."""
    info, parts = row.data.info, row.batches.parts
    own = info.source if row.contender.method.name == SOURCE_ONLY else "translated"
    names = {"translated": own, "source": info.source, "target": f"real {info.target}"}
    phrases = []
    if len(parts) > 1 or "source" in parts:
        total = sum(parts.values())
        phrases += [f"{count / total:.0%} {names[kind]} images" for kind, count in parts.items()]
    return ", ".join(phrases + ["class-balanced"] * row.batches.balanced)


def column_of(row: RowPlan) -> Column | None:
    """With the translator's data in its note, where the column chooses them."""
    column, names = row.contender.column, row.contender.shared.translator_data
    if column is None or not row.translator or names == (TASK_DATASET,):
        return column
    note = f"{column.note} Translators learn on {translator_data_of(row)}."
    return column.model_copy(update={"note": note.strip()})


def translator_data_of(row: RowPlan) -> str:
    data, info = row.learnt_on, row.learnt_on.info
    targets = dict(data.target.origins)
    parts = " and ".join(
        f"{title} ({count:,} {info.source} and {targets[title]:,} {info.target} images)"
        for title, count in data.source.origins
    )
    if data.target.foreign:
        parts += f"; only labels of {row.data.info.title} count as target labels"
    return parts


def tuned_settings(row: RowPlan) -> list[str]:
    """The method's own settings that are not its defaults, apart from the networks' sizes."""
    changed = row.contender.settings.model_dump(mode="json", exclude_defaults=True)
    return [
        f"{name} = {json.dumps(value, ensure_ascii=False)}"
        for name, value in changed.items()
        if not name.endswith(SIZE_ENDINGS)
    ]


def describe(plan: Plan) -> list[str]:
    """The sizes and schedules of a plan."""
    experiment = plan.experiment
    lines = [f"Seeds: {', '.join(map(str, experiment.seeds))}"]
    for data in plan.data:
        sets = data.record
        lines.append(
            f"{data.name} at {data.size}: {sets.source_images:,} {sets.source} and "
            f"{sets.target_images:,} {sets.target} images to train on, "
            f"{sets.scored_images:,} to score"
        )
        rows = [row for row in plan.rows if row.data is data]
        lines += dict.fromkeys(f"  {row.contender.name}: {_schedule(row)}" for row in rows)
        scored = [cell.protocol for cell in plan.cells if cell.row.data is data and cell.goal]
        lines += [
            f"  {name}: {task_of(experiment, name, data.info).description}"
            for name in dict.fromkeys(scored)
        ]
    return lines


def _schedule(row: RowPlan) -> str:
    method, phrases = row.contender.method, []
    if row.job and row.translator:
        schedule, paper = row.job.settings, method.paper_schedule
        length = f"{schedule.steps:,} steps"
        if row.contender.shared.translator.steps is None and paper.unit == "epochs":
            length = f"{paper.length} epochs ({length})"
        size = schedule.training_size(row.data.size, method.size_multiple)
        phrases.append(
            f"{length} of batch {schedule.batch_size} at {size} on {translator_data_of(row)}"
        )
    if row.target_labels:
        phrases.append(f"{row.target_labels:,} target labels")
    if row.foreign_labels:
        phrases.append(f"{row.foreign_labels:,} labels of other datasets")
    if batches := batches_of(row):
        phrases.append(f"batches: {batches}")
    return "; ".join(phrases) or "no translator to train"
