import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reports.records import Resamples
from reports.statistics import judge, overall_ranking

ANCHORS = {"source-only": [10, 10.2, 9.8], "real-target": [40, 39.8, 40.2]}


@pytest.fixture(scope="session")
def table(cell):
    """Makes rows from each method's scores by seed. `swings` move a row over the resamples."""

    def make(scores, swings=None, groups=50):
        def one(method, seed, score):
            made = cell(method, score, seed=seed)
            made.translator_seconds = 0 if made.row.control else 60
            if swings is not None:
                values = score + (9 + swings.get(method, 0)) * np.resize([-1, 1], 200)
                made.resamples = Resamples(groups=groups, draw="d", metrics={"ap50": list(values)})
            return made

        return {name: [one(name, *pair) for pair in enumerate(row)] for name, row in scores.items()}

    return make


def test_winners_are_named_apart_with_their_ties_and_gains(table):
    scores = ANCHORS | {
        "darken": [15, 15.1, 14.9],
        "cyclegan": [24.5, 25, 24],
        "munit": [25, 24.5, 25.5],
        "auggan": [15.5, 15, 16],
        "label-cyclegan": [5, 5.5, 4.5],
    }
    judgement = judge(table(scores, {}), "ap50")
    free, labelled = judgement.verdicts[False], judgement.verdicts[True]
    assert (free.best, free.tied, free.beats_controls) == ("munit", ["cyclegan"], True)
    assert (labelled.best, labelled.tied, labelled.beats_controls) == ("auggan", [], False)
    assert free.best_control == labelled.best_control == "darken"
    assert (free.over_floor.estimate, free.over_control.estimate) == pytest.approx((15, 10))
    assert labelled.over_control.low < 0 < labelled.over_floor.low
    assert judgement.bold == {"munit", "cyclegan", "auggan"}
    assert judgement.gap_shares["munit"] == pytest.approx(0.5)
    assert not judgement.left_out


def test_a_control_can_win_and_then_nothing_beats_the_controls(table):
    scores = ANCHORS | {"darken": [30, 30, 30], "munit": [20, 20.5, 20]}
    (verdict,) = judge(table(scores), "ap50").verdicts.values()
    assert (verdict.best, verdict.best_control, verdict.tied) == ("darken", "darken", [])
    assert not verdict.beats_controls


def test_beating_a_harmful_control_is_not_beating_the_controls(table):
    scores = ANCHORS | {"darken": [2, 2, 2], "munit": [10.1, 10.1, 10.4]}
    verdict = judge(table(scores), "ap50").verdicts[False]
    assert verdict.best == "munit" and verdict.over_control.low > 0
    assert not verdict.beats_controls


def test_a_control_with_target_labels_is_a_bar_only_for_rows_that_have_them(table):
    rows = table(ANCHORS | {"darken": [30] * 3, "munit": [20] * 3, "auggan": [20] * 3})
    for made in rows["darken"]:
        made.row.target_labels = 150
    judgement = judge(rows, "ap50")
    assert judgement.beats_controls("munit") and not judgement.beats_controls("auggan")


def test_a_lead_that_hangs_on_the_test_groups_is_a_tie(table):
    scores = {"cyclegan": [20, 20.1, 20], "munit": [23, 23, 23.1]}
    assert judge(table(scores, {}), "ap50").bold == {"munit"}
    assert judge(table(scores, {"munit": 2}), "ap50").bold == {"munit", "cyclegan"}
    assert judge(table(scores, {"munit": 1}), "ap50").bold == {"munit"}
    assert judge(table(scores, {"munit": 1}, groups=3), "ap50").bold == {"munit", "cyclegan"}


def test_one_seed_names_no_winner_and_says_what_is_left_out(table):
    scores = {"source-only": [10], "munit": [30]}
    judgement = judge(table(scores, {"munit": 1}), "ap50")
    verdict = judgement.verdicts[False]
    assert not (verdict.names_winner or verdict.beats_controls)
    assert judgement.bold == {"munit"}
    assert verdict.over_floor == pytest.approx((20, 17.95, 22.05), abs=0.02)
    assert "50 test groups, and leave out the luck of training" in judgement.left_out
    bare = judge(table(scores), "ap50")
    assert bare.difference("munit", "source-only") is None and "no intervals" in bare.left_out


@pytest.mark.parametrize("change", [None, {"draw": "other"}, {"metrics": {}}])
def test_resamples_that_are_not_shared_are_not_used(table, change):
    rows = table(ANCHORS, {})
    odd = rows["real-target"][1]
    odd.resamples = change and odd.resamples.model_copy(update=change)
    judgement = judge(rows, "ap50")
    assert not judgement.covers_groups
    assert "leave out the choice of test groups" in judgement.left_out


def test_one_group_cannot_be_resampled(table):
    assert "there is only one" in judge(table(ANCHORS, {}, groups=1), "ap50").left_out


@pytest.mark.parametrize(
    ("floor", "ceiling", "swing", "gap"),
    [
        ([10], [15], 0, None),
        ([10], [16], 0, 6),
        ([10], [16], 3, None),
        ([30], [10], 0, None),
        ([10, 10], [10.5, 10.5], 0, None),
        ([10, 20, 30], [12, 22, 32], 0, 2),
        ([10, 10, 10], [12, 14, 16], 0, None),  # 4 points, and a margin of 4.3 x 2 / sqrt(3)
        ([10, 10, 10], [13.5, 15.5, 17.5], 0, 5.5),
    ],
)
def test_a_gap_within_noise_has_no_shares(table, floor, ceiling, swing, gap):
    rows = table({"source-only": floor, "real-target": ceiling}, {"real-target": swing})
    judgement = judge(rows, "ap50")
    assert judgement.gap("source-only", "real-target") == gap
    assert judgement.gap_shares == ({"source-only": 0, "real-target": 1} if gap else {})


def test_rows_without_the_table_s_seeds_take_no_part(table):
    rows = table(ANCHORS | {"munit": [90, 90], "auggan": [90, np.nan, 90], "cyclegan": [90] * 3})
    rows["cyclegan"][0].seed = 7
    judgement = judge(rows | {"darken": []}, "ap50")
    assert list(judgement.means) == list(ANCHORS)
    assert judgement.difference("munit", "source-only") is None


@pytest.mark.parametrize("scores", [{}, {"munit": []}, {"real-target": [1, 2]}])
def test_a_table_without_rivals_has_no_verdict(table, scores):
    judgement = judge(table(scores, {}), "ap50")
    assert not (judgement.verdicts or judgement.gap_shares or overall_ranking([judgement]))


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(seed=st.integers(0, 999), seeds=st.integers(2, 5))
def test_order_and_what_a_seed_does_to_all_rows_change_nothing(table, seed, seeds):
    random = np.random.default_rng(seed)
    methods = ["source-only", "darken", "cyclegan", "munit", "auggan", "real-target"]
    scores = {name: random.normal(random.uniform(10, 20), 1, seeds) for name in methods}
    scores["cyclegan"] = scores["source-only"]  # it returns its input
    shift = random.normal(0, 5, seeds)
    plain = judge(table(scores), "ap50")
    moved = table({name: scores[name] + shift for name in reversed(methods)})
    moved["munit"].reverse()
    other = judge(moved, "ap50")
    assert other.bold == plain.bold and "real-target" not in plain.bold
    assert not plain.beats_controls("cyclegan")
    for a in methods:
        for b in methods:
            estimate, low, high = plain.difference(a, b)
            assert other.difference(b, a) == pytest.approx((-estimate, -high, -low))


def test_the_overall_ranking_is_by_mean_rank_and_a_missing_score_is_no_advantage(table):
    def board(**means):
        scores = ANCHORS | {name: [mean] * 3 for name, mean in means.items()}
        return judge(table(scores), "ap50")

    boards = [board(darken=16, munit=25, auggan=39), board(darken=13, munit=13)]
    ranking = overall_ranking(boards)
    assert [(s.key, s.mean_rank, s.complete) for s in ranking] == [
        ("munit", 1.75, True),
        ("darken", 2.25, True),
        ("source-only", 3.5, True),
        ("auggan", 1, False),
    ]
    munit = ranking[0]
    assert (munit.boards, munit.best_on, munit.beats_controls_on) == (2, 2, 1)
    assert munit.gap_share == pytest.approx((0.5 + 0.1) / 2)
