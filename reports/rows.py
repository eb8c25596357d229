"""How rows are named and grouped in tables."""

from enum import Enum

from reports.records import Row

SOURCE_ONLY = "source-only"
REAL_TARGET = "real-target"


class Group(Enum):
    """In the order of the tables; the value is the heading."""

    CONTROLS = "Controls"
    UNLABELLED = "Methods without target labels"
    LABELLED = "Methods with target labels"
    REFERENCE = "Reference"


def group_of(row: Row) -> Group:
    if row.anchor == "ceiling":
        return Group.REFERENCE
    if row.control:
        return Group.CONTROLS
    return Group.LABELLED if row.target_labels else Group.UNLABELLED


def name_of(row: Row) -> str:
    named = not row.variant or f"{row.variant})" in row.title  # as in "CyCADA (two-domain)"
    return row.title if named else f"{row.title}, {row.variant}"
