"""What a record must hold for `bench export` to make its row's training set again."""

from pydantic import JsonValue

from bench.planning.cell_plan import CellPlan
from bench.planning.row_plan import RowPlan
from bench.protocols import DIVERSITY
from bench.recording.recipe import translating_code, written


def row_recipe(row: RowPlan) -> dict[str, JsonValue]:
    recipe = {
        "info": row.data.info,
        "batches": row.batches,
        "source": row.train.source.stage,
        "target": row.train.target.stage if row.labels_in_batches else None,
        "target_labels": row.labels_in_batches,
    }
    if row.translations and row.job:
        recipe["translations"] = row.translations.arguments
        recipe["code"] = translating_code(row.contender.method)
    elif row.translations:
        recipe["outside"] = row.translations.arguments
    return {name: written(value) for name, value in recipe.items()}


def cell_recipe(cell: CellPlan) -> dict[str, JsonValue]:
    if not (model := cell.task_model) or cell.protocol == DIVERSITY:
        return {}
    return row_recipe(cell.row) | {"model": written(model), "job": written(model.arguments["job"])}
