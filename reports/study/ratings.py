"""The files that raters send back, and the output folder's copies of them, which only ever grow."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from reports.files import write_atomically
from reports.record_folder import RecordError

FORMAT = "i2i-bench ratings"
FORMAT_VERSION = 1

Identifier = Annotated[str, Field(pattern=r"^[0-9a-f]{8,32}$")]
Answers = dict[str, int]  # a sheet's name, which is the digest of its pixels -> 1 to 5


class Ratings(BaseModel):
    """One rater's answers on one page, as they stood when they were saved."""

    format: Literal["i2i-bench ratings"]
    format_version: int
    page: Identifier
    rater: str = Field(pattern=r"^[0-9a-f]{16}$")  # drawn by the browser, as names are not unique
    name: str
    revision: int = Field(ge=0, lt=10**9)  # rises with each answer, whatever the rater's clock says
    answers: dict[Identifier, Annotated[int, Field(strict=True, ge=1, le=5)]] = Field(min_length=1)


def read_ratings(file: Path) -> Ratings:
    try:
        content = json.loads(file.read_bytes())  # which knows UTF-8 and UTF-16, marked or not
    except ValueError as error:
        raise RecordError(
            f"{file} is not a whole file of ratings ({error}): it must be the .json file that the "
            "page's Save button makes"
        ) from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise RecordError(f"{file} is not a file that a rating page saved")
    if (version := content.get("format_version")) != FORMAT_VERSION:
        raise RecordError(f"{file} has format version {version!r}: upgrade i2i-bench to read it")
    try:
        return Ratings.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise RecordError(f"{file} is damaged: {place!r}: {first['msg']}") from error


def ratings_folder(out: Path) -> Path:
    return out / "study" / "ratings"


def stored_ratings(out: Path, rater: str = "[!.]") -> list[Ratings]:
    """Those of one rater, or of all."""
    return [read_ratings(file) for file in sorted(ratings_folder(out).glob(f"{rater}*.json"))]


def store_ratings(out: Path, ratings: Ratings) -> None:
    """The name follows from the content, so no file ever takes the place of a different one."""
    text = json.dumps(ratings.model_dump(), indent=1, sort_keys=True) + "\n"
    content = hashlib.sha256(text.encode()).hexdigest()[:12]
    name = f"{ratings.rater}-{ratings.revision}-{content}.json"
    write_atomically(ratings_folder(out) / name, text)


def latest_answers(files: Iterable[Ratings]) -> dict[str, Answers]:
    """Each rater's last word on each sheet, in whatever order the files arrived."""
    answers: dict[str, Answers] = {}
    for ratings in sorted(files, key=lambda ratings: ratings.revision):
        answers.setdefault(ratings.rater, {}).update(ratings.answers)
    return answers
