"""Finds each training image's translations in a folder, by their stems."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from bench.storage.fingerprints import digest
from bench_datasets.custom.problems import Problems
from bench_datasets.custom.tree import composed
from bench_datasets.files import content_hash
from bench_datasets.image_folders import file_stem, images_in

_NUMBER = r"(?:style|seed|sample)?[-_]?(?P<number>\d+)"
_NUMBERED_FOLDER = re.compile(_NUMBER, re.IGNORECASE)
_NUMBERED_STEM = re.compile(rf"(?P<stem>.+)[-_.]{_NUMBER}", re.IGNORECASE)
_STYLED_STEM = re.compile(
    r"(?P<stem>.+)[-_.](?:style|seed|sample)[-_]?(?P<number>\d+)", re.IGNORECASE
)

Found = list[tuple[int | None, Path]]  # with the number of each file's style, if it has one


def match(folder: Path, names: Sequence[str], suffix: str) -> list[list[Path]]:
    """For each name its files, in the order of their styles. Other files are passed over."""
    files = images_in(folder)
    found: dict[str, Found] = {file_stem(name): [] for name in names}
    for file in files:
        if (stem := composed(file.stem)).endswith(suffix):
            stem, number = _split(stem.removesuffix(suffix), found)
            if stem in found:
                found[stem].append(
                    (_folder_number(file, folder) if number is None else number, file)
                )

    problems = Problems()
    counts = Counter(len(each) for each in found.values() if each)
    styles = counts.most_common(1)[0][0] if counts else 0
    if not styles:
        problems.add(
            "names",
            f"{folder}: no file is named after a training image, such as {min(found)}{suffix}.png; "
            f"it holds {files[0].name}. Translate what `bench export --inputs` writes and keep the "
            "stems, or set the `suffix` that was appended to them",
        )
        problems.raise_any()
    for stem, each in found.items():
        numbers = {number for number, _ in each} - {None}
        listed = ", ".join(file.relative_to(folder).as_posix() for _, file in each)
        if not each:
            problems.add("missing files", f"{folder}: holds no translation of {stem}")
        elif len(each) > max(len(numbers), 1):
            problems.add(
                "doubles",
                f"{folder}: {listed} all stand for {stem}; keep one, or number them as styles "
                f"({stem}_1.png, or style1/{stem}.png)",
            )
        elif len(each) != styles:
            problems.add(
                "styles",
                f"{folder}: {stem} has {len(each)} of the {styles} styles that most have: {listed}",
            )
    problems.raise_any()
    return [[file for _, file in sorted(found[file_stem(name)])] for name in names]


def _split(stem: str, known: dict[str, Found]) -> tuple[str, int | None]:
    """An image's own name comes first, as many end in a number."""
    if stem not in known:
        for pattern in (_STYLED_STEM, _NUMBERED_STEM):
            if (parts := pattern.fullmatch(stem)) and parts["stem"] in known:
                return parts["stem"], int(parts["number"])
    return stem, None


def _folder_number(file: Path, folder: Path) -> int | None:
    numbered = map(_NUMBERED_FOLDER.fullmatch, file.relative_to(folder).parts[:-1])
    return next((int(parts["number"]) for parts in numbered if parts), None)


def content_of(files: Sequence[Sequence[Path]]) -> str:
    return digest([list(map(content_hash, styles)) for styles in files])
