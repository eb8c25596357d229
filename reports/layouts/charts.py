"""What the plots hold: precision and recall, IoU by class, losses, and score against time."""

from collections.abc import Callable, Iterator
from itertools import cycle, product
from math import isfinite
from statistics import fmean

from reports.comparison import Board, Comparison, Entry
from reports.figures import LOG_RANGE, Look, Panel, Plot, Scale, Series
from reports.layouts.looks import COLOURS, HOLLOW_RULE, looks_of
from reports.layouts.parts import distinct_of_seed, label_of, title_of
from reports.ordering import grouped, key_of
from reports.records import TranslatorRecord
from reports.scores import metric_title

MOST_CLASSES = 24
MOST_LOSS_POINTS = 50


def score_panels(
    comparison: Comparison, x_title: str, x_of: Callable[[Board, Entry], float | None]
) -> list[Panel]:
    """For each board, a point for each row: its score against something else."""
    looks, panels = looks_of(comparison), []
    for board in comparison.judged:
        metric = board.ranking_metric
        series = tuple(
            Series(
                label_of(entry.row),
                looks[key_of(entry.row)],
                ((x, score.mean),),
                (score.spread or 0,),
            )
            for entry in _whole(board)
            if (score := entry.scores[metric]) and (x := x_of(board, entry)) is not None
        )
        if len(series) > 1:
            panels.append(Panel(title_of(board), x_title, f"{metric_title(metric)} (%)", series))
    return panels


def score_against_time(comparison: Comparison) -> list[Plot]:
    def minutes(_: Board, entry: Entry) -> float | None:
        done = (cell for cell in entry.cells if cell.status == "ok")
        return fmean(cell.translator_seconds + cell.seconds for cell in done) / 60 or None

    caption = (
        "Score against the training time of one seed's translator and task model. Bars are "
        f"standard deviations over seeds. {HOLLOW_RULE}"
    )
    return _plot(caption, score_panels(comparison, "Training time (minutes)", minutes))


def precision_recall(comparison: Comparison) -> list[Plot]:
    looks, panels = looks_of(comparison), []
    for board in comparison.judged:
        series = []
        for entry in _whole(board):
            if curves := [c for cell in entry.cells for c in cell.precision_recall.values()]:
                precisions = [100 * fmean(at_recall) for at_recall in zip(*curves, strict=True)]
                step = 100 / (len(precisions) - 1)
                points = tuple((index * step, value) for index, value in enumerate(precisions))
                series.append(
                    Series(label_of(entry.row), looks[key_of(entry.row)], points, joined=True)
                )
        if series:
            panels.append(Panel(title_of(board), "Recall (%)", "Precision (%)", tuple(series)))
    caption = f"Precision against recall at IoU 0.5, as means over classes and seeds. {HOLLOW_RULE}"
    return _plot(caption, panels)


def iou_by_class(comparison: Comparison) -> list[Plot]:
    looks, panels = looks_of(comparison), []
    for board in comparison.judged:
        entries = [entry for entry in _whole(board) if _ious(entry)]
        classes = list(dict.fromkeys(name for entry in entries for name in _ious(entry)))
        for first in range(0, len(classes), MOST_CLASSES):
            names, series = tuple(classes[first : first + MOST_CLASSES]), []
            for place, entry in enumerate(entries):
                ious, shift = _ious(entry), 0.7 * ((place + 0.5) / len(entries) - 0.5)
                points = tuple((ious[n], y + shift) for y, n in enumerate(names) if n in ious)
                series += [Series(label_of(entry.row), looks[key_of(entry.row)], points)] * bool(
                    points
                )
            panels.append(Panel(title_of(board), "IoU (%)", "", tuple(series), categories=names))
    return _plot(f"IoU of each class, as means over seeds. {HOLLOW_RULE}", panels)


def loss_curves(comparison: Comparison) -> list[Plot]:
    trained = [translator for translator in comparison.translators if translator.curves]
    seed = min((translator.seed for translator in trained), default=0)
    panels = []
    for label, translator in distinct_of_seed(comparison, trained, seed).items():
        series = tuple(_losses(translator))
        if values := [value for one in series for _, value in one.points]:
            scale: Scale = "log" if 0 < LOG_RANGE * min(values) < max(values) else "linear"
            panels.append(Panel(label, "Step", "Loss", series, y_scale=scale))
    caption = f"The translators' weighted loss terms, summed over both domains, with seed {seed}."
    return [Plot(caption, panels, shared_legend=False)] if panels else []


def _losses(translator: TranslatorRecord) -> Iterator[Series]:
    looks = (Look(colour, hollow=dashed) for dashed, colour in product((False, True), COLOURS))
    for (name, curve), look in zip(_both_directions(translator).items(), cycle(looks)):
        finite = [(step, value) for step, value in sorted(curve.items()) if isfinite(value)]
        stride = len(finite) // (MOST_LOSS_POINTS + 1) + 1
        stretches = (finite[first : first + stride] for first in range(0, len(finite), stride))
        points = tuple((part[-1][0], fmean(value for _, value in part)) for part in stretches)
        if points:
            yield Series(
                name, look if len(points) > 1 else Look(look.colour, "o"), points, joined=True
            )


def _both_directions(translator: TranslatorRecord) -> dict[str, dict[int, float]]:
    """Each term with its twin for the other domain added, which halves the number of lines."""
    sums: dict[str, dict[int, float]] = {}
    for name, curve in translator.curves.items():
        total = sums.setdefault(name.removesuffix("_source").removesuffix("_target"), {})
        for step, value in curve:
            total[step] = total.get(step, 0) + value
    return sums


def _ious(entry: Entry) -> dict[str, float]:
    pairs = (pair for cell in entry.cells for pair in cell.per_class.get("miou", {}).items())
    by_class = grouped(pairs, lambda pair: pair[0])
    return {name: fmean(iou for _, iou in seeds) for name, seeds in by_class.items()}


def _whole(board: Board) -> list[Entry]:
    """The rows that have every seed."""
    return [entry for entry in board.entries if key_of(entry.row) in board.judgement.means]


def _plot(caption: str, panels: list[Panel]) -> list[Plot]:
    return [Plot(caption, panels)] if panels else []
