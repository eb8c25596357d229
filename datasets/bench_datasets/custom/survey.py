"""Opens every image once, to find the broken ones and to learn what later steps need."""

import logging
import os
import struct
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import NamedTuple

from bench_datasets import decoding
from bench_datasets.custom import bit_depth, likeness
from bench_datasets.custom.problems import Problems
from bench_datasets.dataset import DataError
from bench_datasets.file_cache import remembered
from bench_datasets.files import content_hash, read_digest
from bench_datasets.samples import Size

_HEAD = struct.Struct("<II32sH")
_FILES_A_TASK = 64
_FILES_A_NOTICE = 5000

_log = logging.getLogger(__name__)


class Picture(NamedTuple):
    size: Size  # upright
    content: str  # a hash of the file
    thumbnail: bytes
    bits_used: int  # of a 16-bit file; 0 for any other


def survey_images(paths: Iterable[Path], problems: Problems) -> dict[Path, Picture]:
    code = map(
        content_hash,
        map(Path, (__file__, decoding.__file__, likeness.__file__, bit_depth.__file__)),
    )
    pictures = {}
    for path, row in survey(f"picture {_short(code)}", paths, _look_at, problems).items():
        width, height, content, bits = _HEAD.unpack_from(row)
        pictures[path] = Picture(Size(width, height), content.hex(), row[_HEAD.size :], bits)
    return pictures


def survey(
    kind: str, paths: Iterable[Path], compute: Callable[[Path], bytes], problems: Problems
) -> dict[Path, bytes]:
    """`compute` of each file that it can read. Unchanged files are not read again."""
    files, computed = list(dict.fromkeys(paths)), count(1)

    def aloud(path: Path) -> bytes:
        if (number := next(computed)) % _FILES_A_NOTICE == 0:
            _log.warning(f"Read {number:,} new files of {len(files):,}. This is done only once.")
        return compute(path)

    def attempt(path: Path) -> bytes | DataError:
        try:
            return remembered(kind, path, aloud)
        except DataError as error:
            return error

    found = {}
    tasks = [files[start : start + _FILES_A_TASK] for start in range(0, len(files), _FILES_A_TASK)]
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        answers = pool.map(lambda task: [(path, attempt(path)) for path in task], tasks)
        for path, answer in (pair for pairs in answers for pair in pairs):
            if isinstance(answer, DataError):
                problems.add("unreadable images", str(answer))
            else:
                found[path] = answer
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the rest
    return found


def _short(hashes: Iterable[str]) -> str:
    return "".join(each[:8] for each in hashes)


def _look_at(path: Path) -> bytes:
    pixels, size = decoding.load_image(path, likeness.THUMBNAIL)
    return _HEAD.pack(*size, read_digest(path), bit_depth.bits_used(path)) + likeness.thumbnail(
        pixels
    )
