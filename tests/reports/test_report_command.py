import csv
import subprocess
import sys

import pytest

from bench.cli import main
from reports.merge import merge
from reports.record_folder import RecordFolder
from reports.records import Picture


@pytest.fixture
def folder(tmp_path):
    def make(name, *records):
        store = RecordFolder(tmp_path / name)
        for record in records:
            store.add(record)
        return tmp_path / name

    return make


def report(*arguments):
    return main(["report", *map(str, arguments)])


def values(out):
    lines = csv.DictReader((out / "results.csv").read_text().splitlines())
    return [(x["method"], x["value"], x.get("section")) for x in lines if x["metric"] == "ap50"]


def test_one_folder_is_rebuilt_without_torch_or_mlflow(folder, cell):
    out = folder("run", cell("munit", 21.5))
    code = (
        "import sys; from bench.cli import main; assert main(['report', sys.argv[1]]) == 0;"
        "assert not {'torch', 'mlflow', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, out], check=True)
    assert values(out) == [("munit", "21.5", None)]
    assert "21.5" in (out / "report/index.html").read_text()


def test_like_runs_join_and_the_same_work_counts_once(cell, tmp_path):
    first = [cell("darken", 10), cell("munit", status="failed")]
    second = [cell("darken", 10), cell("darken", 14, seed=1), cell("munit", 20)]
    (comparison,) = merge({tmp_path / "a": first, tmp_path / "b": second})
    darken, munit = (entry.scores["ap50"] for entry in comparison.boards[0].entries)
    assert (darken.mean, darken.seeds, munit.mean) == (12, 2, 20)


@pytest.mark.parametrize(
    "change",
    [
        {"basis": {"day2night/quick: protocol yolo": "longer"}, "seed": 1},
        {"key": "other work"},
        {"profile": "standard"},
        {"data": {"fingerprint": "beef"}},
    ],
)
def test_unlike_runs_stay_apart_and_each_keeps_its_controls(folder, cell, tmp_path, change):
    usual = {"basis": {"day2night/quick: protocol yolo": "usual"}}
    first = folder("a", cell("darken", 10, **usual))
    second = folder("b", cell("darken", 11, **usual | change), cell("munit", 20, **usual | change))
    assert report(first, second, "--out", tmp_path / "both") == 0
    sections = {value: section for _, value, section in values(tmp_path / "both")}
    assert sections["10.0"] != sections["11.0"] == sections["20.0"]


def test_a_merged_page_has_each_folders_pictures_and_says_what_differs(
    folder, translator, cell, png, tmp_path
):
    runs = []
    for name, colour in (("a", "red"), ("b", "blue")):
        basis = {"day2night/quick: translator": name}
        detector = cell("munit", 1, pictures=[Picture(file="white.png")], basis=basis)
        runs.append(folder(name, translator("munit", samples=[["x.png"]], basis=basis), detector))
        (runs[-1] / png(runs[-1], colour)).rename(runs[-1] / "x.png")
        png(runs[-1], "white")
    for _ in range(2):
        assert report(*runs, "--out", tmp_path / "both") == 0
    html = (tmp_path / "both/report/index.html").read_text()
    assert html.count("<image id=") == 3 and "image missing" not in html
    assert html.count("<h2>Answers") == 2 and str(tmp_path) not in html
    assert "From b. Kept apart from a, which differs in: translator." in html


def test_nothing_of_the_users_is_overwritten(folder, cell, tmp_path, capsys):
    first, second = folder("a", cell("darken", 10)), folder("b", cell("munit", 20))
    (tmp_path / "results.csv").write_text("mine")
    for arguments, message in [
        ((first, second), "--out"),
        ((first, second, "--out", first), "output folder of a run"),
        ((first, "--out", tmp_path), "did not write"),
        ((first, "--out", tmp_path / "results.csv"), "is a file"),
        ((tmp_path / "absent",), "holds no records"),
    ]:
        assert report(*arguments) == 2
        assert message in capsys.readouterr().err
    assert (tmp_path / "results.csv").read_text() == "mine"
    assert not (first / "results.csv").exists() and not (tmp_path / "absent").exists()
