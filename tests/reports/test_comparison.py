import pytest

from reports.comparison import compare
from reports.layouts.wording import FEWER_SEEDS_NOTE, footnotes, problems
from reports.scores import Score
from reports.table import Note


def board_of(cells):
    (comparison,) = compare(cells)
    (board,) = comparison.boards
    return board


def by_method(board):
    return {entry.row.method: entry for entry in board.entries}


def bold(board):
    return [entry.row.method for entry in board.entries if "ap50" in entry.best_in]


def test_spread_is_the_sample_deviation_and_one_seed_has_none():
    assert Score.of([10, 12, 14]) == Score(mean=12, spread=2, seeds=3)
    assert Score.of([10]).spread is None


def test_bold_is_the_best_and_its_ties_in_each_league_and_never_the_reference(seeded):
    scores = {"source-only": 10, "darken": 25, "cyclegan": 5, "munit": 24.9}
    board = board_of(seeded(scores | {"auggan": 28, "label-cyclegan": 15, "real-target": 40}))
    assert bold(board) == ["darken", "munit", "auggan"]
    entries = by_method(board)
    assert entries["darken"].gap_share == pytest.approx(0.5)
    assert entries["cyclegan"].gap_share == pytest.approx(-1 / 6)


def test_a_missing_reference_is_not_called_noise(cell):
    partial = [cell("source-only", 10), cell("cyclegan", 12)]
    assert not board_of(partial).has_shares and not board_of(partial).gap_is_noise
    noisy = board_of([*partial, cell("real-target", 11)])
    assert noisy.gap_is_noise and not noisy.has_shares


def test_a_failed_seed_marks_its_row_and_keeps_its_reason(cell):
    cells = [cell("source-only", 10), cell("munit", 20)]
    assert "One seed names no winner" in footnotes([board_of(cells)])[0].text
    assert not bold(board_of(cells))
    cells += [cell("source-only", 12, seed=1), cell("munit", seed=1, status="failed", reason="nan")]
    board = board_of(cells)
    assert [entry.fewer_seeds for entry in board.entries] == [False, True]
    assert Note(FEWER_SEEDS_NOTE) in footnotes([board])
    assert problems([board]) == [Note("for munit (seed 1): nan", "YOLO failed", "failed")]


def test_a_row_cannot_win_on_the_seeds_that_it_survived(cell):
    cells = [
        cell(name, score, seed=seed)
        for name, score in (("source-only", 10), ("real-target", 40))
        for seed in (0, 1)
    ]
    cells += [cell("munit", 30), cell("munit", seed=1, status="failed", reason="nan")]
    board = board_of(cells)
    assert bold(board) == ["source-only"]
    assert by_method(board)["munit"].gap_share is None


def test_a_score_that_is_not_finite_is_left_out(cell):
    board = board_of([cell("munit", float("nan")), cell("munit", 3, seed=1), cell("darken", 4)])
    assert by_method(board)["munit"].scores["ap50"].mean == 3


def test_variants_are_rows_of_their_own(cell):
    board = board_of([cell("munit", 1), cell("munit", 2, row={"variant": "wide"})])
    assert [entry.scores["ap50"].mean for entry in board.entries] == [1, 2]


@pytest.mark.parametrize(
    "change",
    [
        {"suite": "other"},
        {"profile": "smoke"},
        {"data": {"fingerprint": "beef"}},
        {"data": {"split": "val"}},
        {"data": {"image_size": "64x64"}},
    ],
)
def test_unlike_runs_never_share_a_table(cell, change):
    assert len(compare([cell("munit", 1), cell("munit", 2, seed=1, **change)])) == 2
