"""Writes .npy files of bytes a few rows at a time, so that an interrupted writer can go on."""

import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from io import BytesIO
from math import prod
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

JOURNAL_FILE = "journal.jsonl"

Shape = tuple[int, ...]


class GrowingArrays:
    """The journal has a line for each `append`, with a checksum: a crash may have torn the last."""

    def __init__(self, files: list[BinaryIO], shapes: list[Shape], journal: BinaryIO) -> None:
        self.rows = 0  # that are written
        self.notes: list[Any] = []  # of the appends that an earlier writer made
        self._files, self._journal = files, journal
        for file, shape in zip(files, shapes, strict=True):
            header = _header(shape)
            if file.read(len(header)) != header:
                file.seek(file.truncate(0))
                file.write(header)
        self._keep_what_is_whole([prod(shape[1:]) for shape in shapes])

    def _keep_what_is_whole(self, row_bytes: list[int]) -> None:
        files = [*self._files, self._journal]
        ends = [file.tell() for file in files]
        with suppress(ValueError, TypeError):
            while (line := self._journal.readline()).endswith(b"\n"):
                checksum, entry = line.split(b" ", 1)
                rows, note = json.loads(entry)
                parts = [f.read(rows * n) for f, n in zip(self._files, row_bytes, strict=True)]
                if int(checksum) != _checksum([entry, *parts]):
                    break
                self.rows += rows
                self.notes.append(note)
                ends = [file.tell() for file in files]
        for file, end in zip(files, ends, strict=True):
            file.seek(file.truncate(end))

    def append(self, arrays: Sequence[NDArray[np.uint8]], note: Any = None) -> None:
        """The next rows of each file, and anything in JSON that the writer needs to go on."""
        parts = [array.tobytes() for array in arrays]
        entry = json.dumps([len(arrays[0]), note]).encode() + b"\n"
        line = b"%d %b" % (_checksum([entry, *parts]), entry)
        for file, part in zip([*self._files, self._journal], [*parts, line], strict=True):
            file.write(part)
            file.flush()
        self.rows += len(arrays[0])


@contextmanager
def growing_arrays(
    folder: Path, shapes: Mapping[str, Shape], resume: bool
) -> Iterator[GrowingArrays]:
    """With `resume`, what `folder` holds is the start of these same arrays."""
    # Appending to a plain file, unlike filling a memory map, reports a full disk as an error.
    with ExitStack() as stack:
        files: list[BinaryIO] = []
        for name in (*shapes, JOURNAL_FILE):
            files.append(stack.enter_context((folder / name).open("a+b" if resume else "w+b")))
            files[-1].seek(0)
        yield GrowingArrays(files[:-1], list(shapes.values()), files[-1])


def _header(shape: Shape) -> bytes:
    buffer = BytesIO()
    description = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(buffer, description)
    return buffer.getvalue()


def _checksum(parts: list[bytes]) -> int:
    checksum = 0
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    return checksum
