import re
from dataclasses import replace

import pandas as pd
import pytest

from reports.comparison import compare
from reports.record_folder import RecordFolder
from reports.results_csv import write_results_csv
from results import published
from results.claims import CLAIMS, Claim, evidence, over, verdict
from results.published import RESULTS, detectors
from results.tables import PAGES, REGION, filled, leaderboard

each_folder = pytest.mark.parametrize("folder", published.folders(), ids=lambda path: path.name)


@pytest.fixture(scope="module")
def yolo_means():
    lines = pd.read_csv(RESULTS / "bdd100k/results.csv", keep_default_na=False)
    lines = lines.query("protocol == 'yolo' and metric == 'ap50'")
    return lines.astype({"value": float}).groupby(["suite", "method", "variant"]).value.mean()


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_the_docs_show_what_the_records_hold(page):
    text = page.read_text(encoding="utf-8")
    assert len(REGION.findall(text)) == text.count("from the records:") > 0
    assert filled(text, published.comparisons()) == text, "run: python -m results.tables"


@each_folder
def test_the_records_rebuild_their_csv(folder, tmp_path):
    write_results_csv(tmp_path, RecordFolder(folder).cells)
    assert (tmp_path / "results.csv").read_bytes() == (folder / "results.csv").read_bytes()


@each_folder
def test_records_name_a_commit_and_no_picture_or_outside_folder(folder):
    for record in RecordFolder(folder).records:
        assert re.fullmatch(r"[\d.]+\+[0-9a-f]+", record.origin.code_version)
        assert record.data.split == "test"
        assert not re.search(r'\.png|\.jpg|\.\./|["=]/', record.model_dump_json())


def test_a_leaderboard_has_the_means_and_shares_of_the_csv(yolo_means):
    table = leaderboard(detectors("bdd100k"), published.comparisons())
    score, share, *_ = next(line.cells for line in table.lines if line.stubs == ["MUNIT"])
    ours, floor, ceiling = (
        yolo_means["day2night", method, ""] for method in ("munit", "source-only", "real-target")
    )
    assert (score.text, share.text) == (f"{ours:.1f}", f"{(ours - floor) / (ceiling - floor):.0%}")


@pytest.mark.parametrize(
    ("claim", "suite", "first", "second"),
    [
        ("structure", "day2night", ("auggan", ""), ("cyclegan", "")),
        ("strategy", "strategies", ("augcgan", "uni then multi"), ("augcgan", "uni")),
    ],
)
def test_evidence_is_a_row_less_its_rival(claim, suite, first, second, yolo_means):
    shown = evidence(CLAIMS[claim], published.comparisons()).lines[0].cells[0].text
    expected = yolo_means[suite, *first] - yolo_means[suite, *second]
    assert float(shown.replace("\N{MINUS SIGN}", "-")) == pytest.approx(expected, abs=0.05)


def test_a_plain_truth_is_supported_by_three_seeds_and_not_by_one():
    cells = [cell for cell in RecordFolder(RESULTS / "bdd100k").cells if cell.seed == 0]
    thrice = [cell.model_copy(update={"seed": seed}) for cell in cells for seed in range(3)]
    truth = Claim([over("real-target", "source-only")], detectors("bdd100k"))
    opposite = replace(truth, families=[over("source-only", "real-target")])
    assert verdict(truth, compare(thrice)) == "supported"
    assert verdict(opposite, compare(thrice)) == "contradicted"
    assert verdict(truth, compare(cells)) == "too few seeds"
