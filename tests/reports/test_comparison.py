import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reports.comparison import compare
from reports.layouts.wording import FEWER_SEEDS_NOTE, ONE_SEED_WARNING, footnotes, problems
from reports.scores import Score, clear_gap
from reports.table import Note


def board_of(cells):
    (comparison,) = compare(cells)
    (board,) = comparison.boards
    return board


def by_method(board):
    return {entry.row.method: entry for entry in board.entries}


def winners(board, with_target_labels):
    return [entry.row.method for entry in board.winners(with_target_labels)]


def test_spread_is_the_sample_deviation_and_one_seed_has_none():
    assert Score.of([10, 12, 14]) == Score(mean=12, spread=2, seeds=3)
    assert Score.of([10]).spread is None


@pytest.mark.parametrize(
    ("floor", "ceiling", "gap"),
    [
        ([10], [15], None),
        ([10], [15.5], 5.5),
        ([30], [10], None),
        ([10, 10], [10.5, 10.5], None),
        # Each mean has a standard error of 3 or 4, so the difference has one of 5.
        ([7, 13], [15.5, 23.5], None),
        ([7, 13], [16.5, 24.5], 10.5),
    ],
)
def test_a_gap_within_noise_is_no_gap(floor, ceiling, gap):
    assert clear_gap(Score.of(floor), Score.of(ceiling)) == gap


def test_winners_are_named_apart_and_the_reference_never_wins(cell):
    scores = {"source-only": 10, "darken": 25, "cyclegan": 5, "auggan": 20, "real-target": 40}
    board = board_of([cell(*pair) for pair in scores.items()] + [cell("label-cyclegan", 19)])
    assert winners(board, False) == ["darken"]
    assert winners(board, True) == ["auggan"]
    entries = by_method(board)
    assert entries["darken"].gap_share == 0.5
    assert entries["cyclegan"].gap_share == pytest.approx(-1 / 6)


def test_rows_that_print_alike_share_the_win(cell):
    board = board_of([cell("cyclegan", 20.01), cell("munit", 20.04), cell("darken", 19.9)])
    assert winners(board, False) == ["cyclegan", "munit"]


def test_a_missing_reference_is_not_called_noise(cell):
    partial = [cell("source-only", 10), cell("cyclegan", 12)]
    assert not board_of(partial).has_shares and not board_of(partial).gap_is_noise
    noisy = board_of([*partial, cell("real-target", 11)])
    assert noisy.gap_is_noise and not noisy.has_shares


def test_a_failed_seed_marks_its_row_and_keeps_its_reason(cell):
    cells = [cell("source-only", 10), cell("munit", 20)]
    assert footnotes([board_of(cells)]) == [Note(ONE_SEED_WARNING)]
    cells += [cell("source-only", 12, seed=1), cell("munit", seed=1, status="failed", reason="nan")]
    board = board_of(cells)
    assert [entry.fewer_seeds for entry in board.entries] == [False, True]
    assert footnotes([board]) == [Note(FEWER_SEEDS_NOTE)]
    assert problems([board]) == [Note("for munit (seed 1): nan", "YOLO failed", "failed")]


def test_a_row_cannot_win_on_the_seeds_that_it_survived(cell):
    cells = [
        cell(name, score, seed=seed)
        for name, score in (("source-only", 10), ("real-target", 40))
        for seed in (0, 1)
    ]
    cells += [cell("munit", 30), cell("munit", seed=1, status="failed", reason="nan")]
    board = board_of(cells)
    assert [entry.row.method for entry in board.winners(False)] == ["source-only"]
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


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(scores=st.lists(st.floats(0, 100), min_size=4, max_size=4))
def test_the_winner_is_unbeaten_and_shares_run_from_floor_to_ceiling(cell, scores):
    methods = ["source-only", "darken", "munit", "real-target"]
    board = board_of([cell(*pair) for pair in zip(methods, scores, strict=True)])
    assert methods[scores.index(max(scores[:3]))] in winners(board, False)
    assert winners(board, True) == []
    shares = (board.entries[0].gap_share, board.entries[-1].gap_share)
    assert shares == ((0, 1) if scores[3] - scores[0] > 5 else (None, None))
