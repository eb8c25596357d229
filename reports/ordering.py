"""The order of records in every view, whatever the order in which they finished."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from reports.records import CellRecord, Record, Row

PROTOCOL_ORDER = ("yolo", "faster-rcnn", "fcn", "classifier")

RowKey = tuple[str, str]
R = TypeVar("R", bound=Record)
T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def comparison_key(record: Record) -> tuple[str, ...]:
    """Only records that agree in this may share a table."""
    return record.suite, record.profile, record.data.name, record.data.model_dump_json()


def key_of(row: Row) -> RowKey:
    return row.method, row.variant


def row_key(record: Record) -> RowKey:
    return key_of(record.row)


def stage_of(record: Record) -> str:
    return record.task.protocol if isinstance(record, CellRecord) else "translator"


def place_of(record: Record) -> tuple[str | int, ...]:
    """An output folder holds one record for each place."""
    run = record.suite, record.profile, record.data.name
    return *run, record.row.method, record.variant, stage_of(record), record.seed


def protocol_rank(protocol: str) -> tuple[int, str]:
    known = protocol in PROTOCOL_ORDER
    return PROTOCOL_ORDER.index(protocol) if known else len(PROTOCOL_ORDER), protocol


def in_order(records: Iterable[R]) -> list[R]:
    """Sorted by comparison, row, column, protocol and seed."""
    return sorted(
        records,
        key=lambda record: (
            comparison_key(record),
            record.row.position,
            row_key(record),
            record.column.position if record.column else -1,
            protocol_rank(stage_of(record)),
            record.seed,
            record.key,
        ),
    )


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
