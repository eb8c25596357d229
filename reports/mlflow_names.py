"""What a record is called in MLflow."""

from reports.ordering import stage_of
from reports.records import AnyRecord

EXPERIMENT_PREFIX = "i2i-bench "


def experiment_name(record: AnyRecord) -> str:
    return f"{EXPERIMENT_PREFIX}{record.suite} ({record.profile})"


def run_name(record: AnyRecord) -> str:
    parts = (record.data.name, record.row.method, record.variant, stage_of(record))
    return " / ".join([*filter(None, parts), f"seed {record.seed}"])
