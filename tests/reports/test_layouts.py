import csv
import io
import re

import pytest
from rich.console import Console

from bench.tracking.mlflow_run import slot_of
from reports.comparison import compare
from reports.figures import Plot
from reports.layouts import score_exhibits
from reports.layouts.consumption import consumption_table
from reports.layouts.findings import findings_of
from reports.layouts.galleries import translations
from reports.layouts.wording import caption
from reports.mlflow_names import run_name
from reports.record_folder import RecordFolder
from reports.records import Column, Confusion, Presentation
from reports.results_csv import write_results_csv
from reports.table import Table, TableSet
from reports.terminal import print_tables

MINUS = "\N{MINUS SIGN}"
UNI, MULTI = Column(name="uni", position=0), Column(name="multi", position=1, note="Sampled z.")
STRATEGIES = Presentation(layout="columns", axis="Strategy", published=["multimodal-auggan/7"])
CURVE = Presentation(layout="curve", axis="Real images")


@pytest.fixture
def exhibits(tmp_path):
    def of(cells, kind=Table):
        (comparison,) = compare(cells, [tmp_path])
        return [exhibit for exhibit in score_exhibits(comparison) if isinstance(exhibit, kind)]

    return of


@pytest.fixture
def strategies(cell):
    scores = [("source-only", None, 10), ("real-target", None, 30)]
    scores += [("cyclegan", UNI, 15), ("munit", UNI, 12), ("munit", MULTI, 20)]
    return [
        cell(method, score, column=column, seed=seed, presentation=STRATEGIES)
        for method, column, score in scores
        for seed in (0, 1)
    ]


@pytest.fixture
def curve(cell):
    def make(points, **scores):
        real = [
            cell(
                "real-target",
                score,
                row={"target_labels": images},
                column=Column(name=str(images), position=images),
                presentation=CURVE,
            )
            for images, score in points.items()
        ]
        return real + [cell(m.replace("_", "-"), s, presentation=CURVE) for m, s in scores.items()]

    return make


def texts(table):
    return {
        " | ".join(line.stubs): ["*" * cell.best + cell.text for cell in line.cells]
        for block in table.blocks
        for line in block.lines
    }


def printed(out, cells):
    console = Console(file=io.StringIO(), width=80, color_system=None)
    print_tables(console, out, cells)
    return console.file.getvalue()


def test_each_column_has_its_own_winner_and_the_shared_controls(strategies, exhibits, tmp_path):
    ours, published = exhibits(strategies)
    assert texts(ours) == {
        "YOLO | uni | AP50": ["10.0", "*15.0", "12.0", "30.0"],
        "YOLO | uni | gap closed": ["0%", "25%", "10%", "100%"],
        "YOLO | multi | AP50": ["10.0", "·", "*20.0", "30.0"],
        "YOLO | multi | gap closed": ["0%", "", "50%", "100%"],
    }
    assert not ours.published_in and published.published_in.startswith("Table 7 of Lin")
    assert re.search(r"munit +12\.0 ±0\.0 +\*20\.0", printed(tmp_path, strategies))


def test_columns_stay_apart_in_records_csv_and_mlflow(strategies, tmp_path):
    folder = RecordFolder(tmp_path)
    for record in strategies:
        folder.add(record)
    write_results_csv(tmp_path, RecordFolder(tmp_path).cells)
    lines = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    munit = [line for line in lines if (line["method"], line["metric"]) == ("munit", "ap50")]
    assert {(line["variant"], line["value"]) for line in munit} == {
        ("uni", "12.0"),
        ("multi", "20.0"),
    }
    for identity in (slot_of, run_name):
        assert len(set(map(identity, strategies))) == len(strategies)


def test_a_failure_is_told_once_with_its_columns(cell, exhibits):
    failed = {"status": "failed", "reason": "nan", "presentation": STRATEGIES}
    cells = [cell("darken", **failed), *(cell("munit", column=c, **failed) for c in (UNI, MULTI))]
    failures = [note.text for note in exhibits(cells)[0].notes if note.tone == "failed"]
    assert failures == ["for darken (seed 0); munit (uni, multi; seed 0): nan"]


def test_each_cut_measures_the_gap_from_its_own_floor(cell, exhibits):
    shared = {"protocol": "classifier", "presentation": Presentation(layout="columns", axis="Cut")}
    cells = [cell("real-target", 100, **shared)]
    for position, (name, floor) in enumerate({"90%": 80, "99%": 60}.items()):
        column = Column(name=name, position=position)
        cut = {"variant": "imbalanced", "anchor": "floor"}
        cells += [
            cell("real-target", floor, row=cut, column=column, **shared),
            cell("label-cyclegan", 90, column=column, **shared),
        ]
    table = texts(exhibits(cells)[0])
    assert table["90% | gap closed"] == ["0%", "50%", "100%"]
    assert table["99% | gap closed"] == ["0%", "75%", "100%"]
    assert table["99% | Minor-class acc."] == ["30.0", "45.0", "50.0"]


def test_confusion_is_the_share_of_each_true_class_over_seeds(cell, exhibits):
    seeds = [[[4, 0, 0], [3, 1, 0], [0, 0, 0]], [[4, 0, 0], [0, 4, 0], [0, 0, 0]]]
    cells = [
        cell(
            "munit",
            50,
            "classifier",
            seed=seed,
            data={"minor_classes": ["b"]},
            confusion=Confusion(classes=list("abc"), counts=counts),
        )
        for seed, counts in enumerate(seeds)
    ]
    ((matrix,),) = (found.tables for found in exhibits(cells, TableSet))
    assert texts(matrix) == {"a": ["100", "", ""], "b*": ["38", "62", ""], "c": ["", "", ""]}


def test_rows_are_valued_on_the_curve_beside_their_labels(curve, exhibits, tmp_path):
    cells = curve({100: 30, 25: 20, 400: 40}, source_only=10, munit=25, auggan=45)
    assert texts(exhibits(cells)[0]) == {
        "real-target, 25 images": ["20.0", "33%", "", "25"],
        "real-target, 100 images": ["30.0", "67%", "", "100"],
        "real-target, 400 images": ["40.0", "100%", "", "400"],
        "source-only": ["10.0", "0%", "under 25", "0"],
        "munit": ["25.0", "50%", "about 50", "0"],
        "auggan": ["45.0", "117%", "over 400", "150"],
    }
    assert re.search(r"munit +25\.0 +50% +about 50 +0", printed(tmp_path, cells))


@pytest.mark.parametrize("points", [{25: 20}, {25: 20, 100: 22}, {25: 30, 100: 20}])
def test_a_curve_that_does_not_rise_values_nothing(curve, exhibits, points):
    (table,) = exhibits(curve(points, munit=21))
    assert texts(table)["munit"] == ["21.0", "", "0"]
    assert "No worth is shown" in table.notes[0].text


def test_the_curve_is_drawn_with_a_level_for_each_other_row(curve, exhibits):
    (plot,) = exhibits(curve({100: 30, 25: 20}, munit=25), Plot)
    assert {series.label: series.points for series in plot.panels[0].series} == {
        "Real images": ((25, 20), (100, 30)),
        "munit": ((25, 25), (100, 25)),
    }


def test_ship_shows_the_gain_at_night_beside_what_is_forgotten(seeded, exhibits, tmp_path):
    shared = {"presentation": Presentation(layout="ship")}
    cells = seeded({"source-only": 10, "cyclegan": 20}, **shared)
    cells += seeded({"real-target": 30}, row={"anchor": None}, **shared)
    for cell in cells:
        cell.metrics["source_ap50"] = 60 - cell.metrics["ap50"] / 2
    assert texts(exhibits(cells)[0]) == {
        "source-only": ["10.0", "", "*55.0", ""],
        "cyclegan": ["*20.0", "+10.0", "50.0", f"{MINUS}5.0"],
        "real-target": ["*30.0", "+20.0", "45.0", f"{MINUS}10.0"],
    }
    assert f"on source images changes by {MINUS}5.0 (" in findings_of(compare(cells))[0].text
    assert re.search(rf"cyclegan .* \+10\.0 .* {MINUS}5\.0", printed(tmp_path, cells))


def test_diversity_names_its_backbone_and_has_no_opinions_without_ratings(cell, exhibits):
    cells = [cell("munit", 0.1234, "diversity"), cell("darken", None, "diversity", status="n/a")]
    (table,) = exhibits(cells)
    assert [(h.span, h.title) for h in table.headings] == [("LPIPS-VGG", "LPIPS")]
    assert texts(table) == {"munit": ["0.123"]}


def test_columns_and_variants_that_share_a_translator_show_it_once(translator):
    records = [
        translator(method, column=column, key=key, samples=[["x"]], presentation=STRATEGIES)
        for method, keys in {"munit": "aa", "cyclegan": "bc"}.items()
        for column, key in zip((UNI, MULTI), keys, strict=True)
    ]
    records.append(translator("munit", row={"variant": "mixed"}, key="a", samples=[["x"]]))
    (gallery,) = translations(*compare(records))
    labels = [strip.label for strip in gallery.blocks[1]]
    assert labels == ["cyclegan (uni)", "cyclegan (multi)", "munit"]


def test_consumption_is_for_one_seed_and_column(cell, translator):
    records = [
        cell(
            "auggan",
            1,
            protocol,
            {"target_labels": n, "map_kind": "masks"},
            seed=seed,
            seconds=10 + 2 * seed,
            column=c,
        )
        for protocol in ("yolo", "fcn")
        for seed in (0, 1)
        for c, n in ((UNI, 150), (MULTI, 20))
    ]
    records += [
        translator("auggan", seed=seed, seconds=100 + 20 * seed, column=column)
        for seed in (0, 1)
        for column in (UNI, MULTI)
    ]
    (comparison,) = compare([*records, cell("munit", 1), cell("real-target", 1)])
    table = texts(consumption_table(comparison))
    assert table["auggan"] == ["no", "150 / 20", "masks", "none", "1.8 min", "22 s"]
    assert table["munit"][2] == table["real-target"][2] == "none"


def test_an_aid_that_not_all_methods_had_names_its_rows(cell):
    cells = [cell("cyclegan", row={"aids": ["a"]}), cell("munit", row={"aids": ["a", "b"]})]
    (comparison,) = compare([*cells, cell("darken")])
    assert [f"{note.lead} {note.text}" for note in consumption_table(comparison).notes] == [
        "Training aids for every method: a.",
        "Training aids for munit: b.",
    ]


def test_translators_that_learnt_on_other_images_say_so(translator):
    (comparison,) = compare([translator("munit", row={"learnt_on": "GTA"}), translator("darken")])
    assert consumption_table(comparison).notes[-1].text == "Translators learnt on GTA."


def test_changed_settings_and_labels_of_other_data_are_named(cell):
    row = {"tuned": ["content_weight = 0.05"], "other_labels": 1000}
    table = consumption_table(compare([cell("munit", row=row)])[0])
    assert texts(table)["munit"][1] == "0 (+1,000 of other data)"
    assert table.notes[-1].text == "content_weight = 0.05."


def test_a_caption_without_a_ceiling_says_why(cell):
    (comparison,) = compare([cell("real-target", 1, row={"anchor": None, "target_labels": 30})])
    text = caption(comparison, comparison.boards)
    assert "only 30 of the night" in text
    assert "the reference:" not in text
