import json
import re
import shutil
from itertools import permutations

import pytest

from bench.cli import main
from bench.errors import UsageError
from reports.study.opinions import Opinion
from reports.study.ratings import latest_answers, read_ratings


def test_scores_are_absent_until_there_are_ratings(run):
    run.page()
    assert run.scores() == {}
    run.study(run.ratings(munit=[2, 4]))
    assert run.scores() == {"munit": Opinion(3, None, 1, 2)}


def test_a_rater_who_stopped_early_counts_for_what_was_rated(run):
    run.ratings(1, munit=[1, 2, 3], auggan=[5, 5, 5])
    run.ratings(2, munit=[4, 4, 4], auggan=[4, 4, 4])
    run.study(run.ratings(3, munit=[3]).parent)
    assert run.scores() == {
        "munit": Opinion(21 / 7, pytest.approx(1), 3, 7),
        "auggan": Opinion(4.5, pytest.approx(0.5**0.5), 2, 6),
    }


def test_the_report_gains_the_column(run):
    run.study(run.ratings(munit=[2, 5, 4]))
    page = (run.out / "report" / "index.html").read_text(encoding="utf-8")
    assert "MOS" in page
    assert "3.67" in page


def test_merged_folders_keep_the_ratings_of_each(run):
    unrated, both = run.root / "unrated", run.root / "both"
    shutil.copytree(run.out, unrated)
    run.study(run.ratings(munit=[4, 4, 5]))
    assert main(["report", str(unrated), str(run.out), "--out", str(both)]) == 0
    assert "<td>4.33</td>" in (both / "report/index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_sent_again_counts_once_however_it_was_saved(run, capsys, encoding):
    file = run.ratings(munit=[1, 2, 3])
    run.study(file)
    before = run.stored()
    text = json.dumps(
        json.loads(file.read_bytes()), indent="\t", sort_keys=True, ensure_ascii=False
    )
    copy = run.root / "ratings (1).json.txt"
    copy.write_text(f"\n{text}\n\n", encoding=encoding, newline="\r\n")
    run.study(copy)
    assert "already stored" in capsys.readouterr().out
    assert run.stored() == before
    assert run.scores() == {"munit": Opinion(2, None, 1, 3)}


def test_the_latest_save_stands_in_any_order_and_every_save_is_kept(run):
    files = [
        run.ratings(munit=[1], auggan=[2]),
        run.ratings(munit=[2, 2], fields={"revision": 9}),
        run.ratings(munit=[5, 5, 5], fields={"revision": 10}),
    ]
    outcomes = [latest_answers(order) for order in permutations(map(read_ratings, files))]
    assert all(outcome == outcomes[0] for outcome in outcomes)
    run.study(*reversed(files))
    assert run.scores() == {"munit": Opinion(5, None, 1, 3), "auggan": Opinion(2, None, 1, 1)}
    assert len(run.stored()) == 3


def test_an_edited_copy_of_a_save_is_refused(run):
    with pytest.raises(UsageError, match="was edited"):
        run.study(run.ratings(munit=[1]), run.ratings(munit=[5]))
    assert run.scores()["munit"].mean == 1


def test_ratings_leave_with_a_translator_and_return_with_it(run, capsys):
    page = run.page().stem.removeprefix("rate-")
    run.study(run.ratings(1, munit=[1, 1], auggan=[4]))
    late = run.ratings(2, {"page": page}, munit=[3, 3])
    run.train("munit", attempt=1)
    run.study(late)
    assert "2 do not count" in capsys.readouterr().out
    assert run.scores() == {"auggan": Opinion(4, None, 1, 1)}
    run.train("munit")
    assert run.scores()["munit"].mean == 2


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"answers": {"f" * 24: 3}}, "from another study"),
        ({"answers": {"f" * 24: 6}}, "less than or equal to 5"),
        ({"answers": {"f" * 24: True}}, "valid integer"),
        ({"rater": "../notes"}, "damaged: 'rater'"),
        ({"format_version": 2}, "upgrade"),
        ({"format": None}, "not a file that a rating page saved"),
    ],
)
def test_a_bad_file_is_named_and_the_others_are_taken(run, fields, cause):
    bad = run.ratings(1, fields, munit=[1])
    with pytest.raises(UsageError, match=f"{bad.name}.*{cause}"):
        run.study(bad, run.ratings(2, munit=[5]))
    assert run.scores() == {"munit": Opinion(5, None, 1, 1)}
    assert len(run.stored()) == 1


def test_the_command_line_says_what_is_wrong(run, capsys):
    cut = run.ratings(munit=[1])
    cut.write_bytes(cut.read_bytes()[:-9])
    assert main(["study", "--out", str(run.out), str(cut), str(run.page())]) == 2
    assert capsys.readouterr().err.count("is not a whole file of ratings") == 2
    assert main(["study", "--out", str(run.root / "none")]) == 2
    assert "bench run --suite diversity" in capsys.readouterr().err


def test_names_stay_text_and_namesakes_are_two_raters(run, capsys):
    name = {"name": "[/b]<img src=x>\x1b[2J"}
    run.study(run.ratings(1, name, munit=[1]), run.ratings(2, name, munit=[2]))
    printed = capsys.readouterr().out
    assert r"2 raters are called '[/b]<img src=x>\x1b[2j'" in printed
    assert run.scores()["munit"].raters == 2
    assert "img src=x" not in (run.out / "report" / "index.html").read_text(encoding="utf-8")


def test_the_page_tells_no_method_by_word_or_by_order(run):
    page = run.page()
    text = page.read_text(encoding="utf-8")
    assert not re.search("munit|auggan|store/|https?:", page.name + text, re.IGNORECASE)
    by_row = run.sheets["munit"] + run.sheets["auggan"]
    assert re.findall(r'"([0-9a-f]{24})"', text.partition("const AIMS")[0]) == sorted(by_row)


def test_seeds_take_turns_and_a_new_page_leaves_the_old(run):
    first, zero = run.page(), run.sheets["munit"]
    one = run.train("munit", seed=1)
    text = run.page().read_text(encoding="utf-8")
    assert {name for name in zero + one if name in text} == {zero[0], one[1], zero[2]}
    assert first.exists()
