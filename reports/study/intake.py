"""Decides whether a rater's file belongs to an output folder, and stores it if so."""

from pathlib import Path

from reports.record_folder import RecordError
from reports.study.page import page_file
from reports.study.ratings import read_ratings, store_ratings, stored_ratings


def take_in(out: Path, file: Path, sheets: set[str]) -> str:
    """Say what became of the file. `sheets` are those that the folder's rows have now."""
    ratings = read_ratings(file)
    answers = ratings.answers
    current = len(sheets & answers.keys())
    if not current and not page_file(out, ratings.page).exists():
        raise RecordError(f"{file} is from another study: it rates none of the images in {out}")

    earlier = stored_ratings(out, ratings.rater)
    for twin in (other for other in earlier if other.revision == ratings.revision):
        if any(answers.get(sheet, score) != score for sheet, score in twin.answers.items()):
            raise RecordError(
                f"{file} differs from a stored copy of the same save, so one of them was edited: "
                "ask the rater to change the answers on the page, and to save again"
            )
    store_ratings(out, ratings)

    notes = [f"{len(answers)} ratings by {ratings.name!r}"]
    if ratings in earlier:
        notes.append("already stored")
    elif any(other.revision > ratings.revision for other in earlier):
        notes.append("this rater's later answers stand")
    elif earlier:
        notes.append("they update this rater's earlier ones")
    if current < len(answers):
        notes.append(f"{len(answers) - current} do not count, as no row has those images any more")
    return "; ".join(notes)
