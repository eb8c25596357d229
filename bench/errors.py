"""The error for a mistake in what the user typed or gave."""

import difflib
import errno
from collections.abc import Collection


class UsageError(Exception):
    """Shown without a traceback; the exit status is 2."""


class UnavailableError(Exception):
    """Something that a stage needs cannot be had now. Its cell fails, and is tried again."""


def unknown(kind: str, name: str, known: Collection[str]) -> str:
    nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)
    return f"unknown {kind} '{name}'" + (f"; the nearest is '{nearest[0]}'" if nearest else "")


def require_known(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise UsageError(f"{unknown(kind, name, known)} (there are: {', '.join(known)})")


def is_out_of_space(error: BaseException | None) -> bool:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    return error is not None and is_out_of_space(error.__context__)


def disk_full(place: object) -> str:
    return (
        f"the disk is full at {place}. Nothing is lost: free some space (`bench clean DIR` may "
        "help), and the same command goes on from here"
    )
