import re

from reports.comparison import compare
from reports.layouts.findings import findings_of, runs_of
from reports.layouts.ranking import ranking_tables

CONTROLS = {"source-only": 10, "darken": 15, "real-target": 40}


def answer(cells):
    """With each interval replaced by "(...)", and the note on what they leave out."""
    finding, caveat = findings_of(compare(cells))
    return re.sub(r"\(\S+ to \S+\)", "(...)", finding.text), caveat.text


def test_the_answer_names_the_best_its_gains_and_its_ties(seeded):
    text, _ = answer(seeded(CONTROLS | {"cyclegan": 22, "munit": 21.9, "auggan": 30}))
    assert text == (
        "Without target labels, cyclegan is best (AP50 22.0), +12.0 (...) over source-only and "
        "+7.0 (...) over the best free control, darken; it ties with munit. "
        "With target labels, auggan is best (AP50 30.0), +20.0 (...) over source-only and "
        "+15.0 (...) over the best free control, darken."
    )


def test_it_says_when_nothing_beats_the_controls(seeded):
    below, _ = answer(seeded(CONTROLS | {"cyclegan": 12}))
    assert "no method beats the controls: darken scores highest (AP50 15.0), +5.0" in below
    level, _ = answer(seeded(CONTROLS | {"cyclegan": 15.1}))
    assert "no method clearly beats the controls: cyclegan scores highest" in level
    assert level.endswith("it ties with darken.")


def test_the_only_labelled_method_is_no_winner_if_it_loses_to_a_control(seeded, cell):
    scores = CONTROLS | {"label-cyclegan": 3}
    text, _ = answer([cell(*pair) for pair in scores.items()])
    assert "With target labels, no method beats the controls: label-cyclegan" in text
    (comparison,) = compare(seeded(scores))
    (board,) = comparison.judged
    assert [entry.row.method for entry in board.entries if entry.best_in] == ["darken"]


def test_one_seed_names_no_winner(cell):
    text, caveat = answer([cell(*pair) for pair in (CONTROLS | {"cyclegan": 30}).items()])
    assert "cyclegan scores highest (AP50 30.0), +20.0 over source-only" in text
    assert "is best" not in text and "ties" not in text and "names no winner" in caveat


def test_a_row_that_lacks_seeds_is_named_and_cannot_be_the_answer(seeded, cell):
    cells = [*seeded(CONTROLS), cell("munit", 39), cell("cyclegan", status="failed")]
    text, _ = answer(cells)
    assert "darken scores highest" in text and text.endswith("not run: cyclegan and munit.")


def test_the_ranking_spans_a_runs_datasets_with_supervision_and_cost(seeded):
    cells = seeded(CONTROLS | {"cyclegan": 20, "auggan": 30, "munit": 35})
    cells += seeded(CONTROLS | {"cyclegan": 12, "auggan": 30}, data={"name": "camvid"})
    first, _ = runs_of(compare([*cells, *seeded(CONTROLS, profile="standard")]))
    (table,) = ranking_tables(first)
    lines = {line.stubs[0]: [c.text + c.mark for c in line.cells] for line in table.lines}
    assert list(lines) == ["auggan", "darken", "cyclegan", "source-only", "munit"]
    assert lines["auggan"] == ["1.5", "2 of 2", "2 of 2", "67%", "150 target labels", "1.0 min"]
    assert lines["munit"][:2] == ["1.0§", "1 of 1"]


def test_diversity_has_an_answer_but_no_winner_or_ranking(cell):
    run = compare([cell("munit", 0.1, "diversity"), cell("auggan", 0.2, "diversity")])
    (finding,) = findings_of(run)
    assert finding.text.startswith("auggan varies most (LPIPS 0.200). That names no winner")
    assert not ranking_tables(run)
