from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reports.comparison import compare
from reports.figures import Gallery, Look, Panel, Plot, Series
from reports.layouts import charts, parts_of
from reports.layouts.diagnosis import diagnoses
from reports.layouts.findings import findings_of
from reports.plots import svg_of
from reports.records import Box, Picture
from reports.table import Note, Table


def points(plot):
    return {series.label: series.points for series in plot.panels[0].series}


@pytest.fixture
def diagnosed(cell):
    lost = Picture(file="a.png", before="b.png", boxes=[Box(xyxy=(0, 0, 1, 1), kind="lost")])
    cells = [cell("source-only", 10), cell("munit", 20), cell("source-only", 0.06, "realism")]
    cells += [cell("munit", 0.0002, "realism", seed=s, flags=["ignores z"] * s) for s in (0, 1)]
    return compare([*cells, cell("munit", 30, "survival", pictures=[lost], seconds=99)])[0]


def test_diagnoses_have_tables_flags_worst_cases_and_a_plot(diagnosed):
    survival, worst, realism, plot = diagnoses(diagnosed)
    assert list(map(type, (survival, worst, realism, plot))) == [Table, Gallery, Table, Plot]
    assert [cell.text for cell in survival.lines[0].cells] == ["30.0", "15.00"]
    assert [cell.text for cell in realism.lines[1].cells] == ["0.20", "ignores z (1 of 2 seeds)"]
    assert [(frame.file, frame.before) for frame in worst.frames] == [("a.png", "b.png")]
    assert points(plot) == {"source-only": ((60, 10),), "munit": ((0.2, 20),)}
    assert plot.panels[0].x_scale == "symlog" and ">10<" in svg_of(plot.panels[0])


def test_a_flag_stands_among_the_answers(diagnosed):
    assert Note("munit (ignores z).", "Streets, flagged.", "failed") in findings_of([diagnosed])


def test_a_diagnosis_is_no_score_and_no_training_cost(diagnosed):
    assert [board.task.protocol for board in diagnosed.boards] == ["yolo"]
    assert parts_of(diagnosed)["Training"][0].lines[1].cells[-1].value == 0


def test_a_diagnosis_that_cannot_exist_is_one_line(cell):
    (comparison,) = compare([cell("munit", None, "survival", status="n/a", reason="no boxes")])
    assert diagnoses(comparison) == [Note("Survival is n/a: no boxes")]
    assert "Scores" not in parts_of(comparison)


def test_curves_and_classes_are_means_over_seeds(cell):
    cells = []
    for seed, (curve, iou) in enumerate([([1, 0.5, 0], 10), ([1, 1, 0], 30)]):
        cells.append(cell("munit", 1, seed=seed, precision_recall={"car": curve}))
        cells.append(cell("munit", 1, "fcn", seed=seed, per_class={"miou": {"sky": 5, "car": iou}}))
    (comparison,) = compare(cells)
    assert points(*charts.precision_recall(comparison)) == {"munit": ((0, 100), (50, 75), (100, 0))}
    assert points(*charts.iou_by_class(comparison)) == {"munit": ((5, 0), (20, 1))}


def test_time_is_the_translators_and_the_task_models(cell):
    cells = [cell("darken", 1, seconds=30), cell("munit", 2, seconds=30, translator_seconds=90)]
    (plot,) = charts.score_against_time(*compare(cells))
    assert points(plot) == {"darken": ((0.5, 1),), "munit": ((2, 2),)}


def test_losses_are_of_the_first_seed_and_finite(translator):
    curves = {"gan": [(1, 4.0), (2, float("nan")), (3, -2.0)], "empty": []}
    curves |= {"cycle_source": [(1, 1.0)], "cycle_target": [(1, 2.0)]}
    records = [translator("munit", curves=curves), translator("munit", seed=1, curves=curves)]
    (plot,) = charts.loss_curves(*compare(records))
    assert points(plot) == {"gan": ((1, 4), (3, -2)), "cycle": ((1, 3),)}
    assert [panel.y_scale for panel in plot.panels] == ["linear"]


def test_a_panel_takes_names_as_text_and_shows_nothing_of_the_one_before():
    def panel(*points):
        series = Series("", Look("#000000", "o"), points, (1,) * len(points))
        return Panel("", r"$\nosuch$ <b>", "y", (series,))

    first = svg_of(panel((1, 2), (3, 4)))
    assert r"$\nosuch$ <b>" in ElementTree.fromstring(first).itertext()
    assert svg_of(panel((-500, 0), (900, 70))) != first == svg_of(panel((1, 2), (3, 4)))


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    "kind",
    [
        {},
        {"x_scale": "symlog"},
        {"y_scale": "log"},
        {"categories": ("\N{CJK UNIFIED IDEOGRAPH-8ECA}", "a")},
    ],
)
@settings(derandomize=True, deadline=None, max_examples=5, database=None)
@given(values=st.lists(st.tuples(st.floats(-1, 100), st.floats(1e-6, 100)), min_size=1))
def test_every_kind_of_panel_draws_any_points(kind, values):
    series = Series("", Look("#123456", "o"), tuple(values), joined=True)
    assert "#123456" in svg_of(Panel("", "x", "y", (series,), **kind))
