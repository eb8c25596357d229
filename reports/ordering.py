"""The order of records in every view, whatever the order in which they finished."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from reports.records import CellRecord, Record

PROTOCOL_ORDER = ("yolo", "faster-rcnn", "fcn", "classifier")

R = TypeVar("R", bound=Record)
K = TypeVar("K", bound=Hashable)


def comparison_key(record: Record) -> tuple[str, ...]:
    """Only records that agree in this may share a table."""
    return record.suite, record.profile, record.data.name, record.data.model_dump_json()


def row_key(record: Record) -> tuple[str, str]:
    return record.row.method, record.row.variant


def protocol_rank(protocol: str) -> tuple[int, str]:
    known = protocol in PROTOCOL_ORDER
    return PROTOCOL_ORDER.index(protocol) if known else len(PROTOCOL_ORDER), protocol


def in_order(records: Iterable[R]) -> list[R]:
    """Sorted by comparison, row, protocol and seed."""
    return sorted(
        records,
        key=lambda record: (
            comparison_key(record),
            record.row.position,
            row_key(record),
            protocol_rank(record.task.protocol if isinstance(record, CellRecord) else ""),
            record.seed,
            record.key,
        ),
    )


def grouped(records: Iterable[R], key: Callable[[R], K]) -> dict[K, list[R]]:
    groups: dict[K, list[R]] = {}
    for record in records:
        groups.setdefault(key(record), []).append(record)
    return groups
