"""Draws a panel as SVG."""

import io
import warnings
from functools import cache
from typing import TYPE_CHECKING, Any

from reports.figures import LINEAR_WITHIN, Panel, Scale, Series

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STYLE: Any = {
    "font.family": "serif",
    "font.serif": ["Charter", "Times New Roman", "Liberation Serif", "DejaVu Serif"],
    "font.size": 9.5,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "text.parse_math": False,  # names are the user's
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "i2i-bench",  # equal plots give equal files
}
# In inches. Fixed margins spare the drawing that measuring them takes.
WIDTH, HEIGHT, LEFT, BELOW, EDGE = 3.4, 2.5, 0.6, 0.45, 0.12
CATEGORY_HEIGHT, CATEGORY_WIDTH, LONGEST_CATEGORY = 0.36, 1.2, 18
MARKS_ON_A_LINE = 8


def svg_of(panel: Panel) -> str:
    # Imported late: it takes longer than a whole page without plots.
    from matplotlib import rc_context

    with rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser sets the text, in its own fonts
        axes = _axes(panel.x_scale, panel.y_scale, panel.categories)
        for drawn in [*axes.lines, *axes.collections]:
            drawn.remove()
        axes.relim()
        for number, series in enumerate(panel.series):
            _draw(axes, series, number)
        if panel.x_ticks:
            axes.set_xticks(panel.x_ticks, [f"{tick:,}" for tick in panel.x_ticks])
        axes.set(xlabel=panel.x_title, ylabel=panel.y_title)
        axes.autoscale_view()
        text = io.StringIO()
        axes.figure.canvas.print_svg(text, metadata=dict.fromkeys(("Date", "Creator")))  # type: ignore[attr-defined]
    return text.getvalue()


@cache
def _axes(x_scale: Scale, y_scale: Scale, categories: tuple[str, ...]) -> "Axes":
    """Kept for the next panel of the kind, as making axes costs more than drawing them."""
    from matplotlib.backends.backend_svg import FigureCanvasSVG
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, MaxNLocator

    width, height, left = WIDTH, HEIGHT, LEFT
    if categories:
        width, left = WIDTH + CATEGORY_WIDTH, CATEGORY_WIDTH
        height = BELOW + EDGE + CATEGORY_HEIGHT * len(categories)
    figure = Figure(figsize=(width, height))
    FigureCanvasSVG(figure)
    axes = figure.add_axes(
        (left / width, BELOW / height, 1 - (left + EDGE) / width, 1 - (BELOW + EDGE) / height),
        xscale=x_scale,
        yscale=y_scale,
    )
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.xaxis.set_label_coords(0.5, -(BELOW - 0.18) / (height - BELOW - EDGE))
    axes.yaxis.set_label_coords(-(left - 0.16) / (width - left - EDGE), 0.5)
    axes.set_title("", y=1)  # a placed title is not measured against the axes
    if x_scale == "symlog":
        axes.set_xscale(x_scale, linthresh=LINEAR_WITHIN)
        axes.xaxis.set_major_formatter("{x:g}")
    if y_scale == "log":
        axes.yaxis.set_major_locator(LogLocator(numticks=5))
        axes.yaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    if categories:
        axes.set_yticks(range(len(categories)), [name[:LONGEST_CATEGORY] for name in categories])
        axes.set_ylim(len(categories) - 0.5, -0.5)
        axes.set_yticks([index + 0.5 for index in range(len(categories))], minor=True)
        axes.tick_params(axis="y", which="both", length=0)
        axes.grid(axis="y", which="minor", color="#ddd", lw=0.6)
    return axes


def _draw(axes: "Axes", series: Series, number: int) -> None:
    xs, ys = zip(*series.points, strict=True)
    look, stride = series.look, len(xs) // MARKS_ON_A_LINE + 1 if series.joined else 1
    if any(series.spreads):
        bars = [
            ((x, x, x), (y - spread, y + spread, float("nan")))
            for (x, y), spread in zip(series.points, series.spreads, strict=True)
        ]
        across, up = ([value for bar in axis for value in bar] for axis in zip(*bars, strict=True))
        axes.plot(across, up, color=look.colour, lw=0.7)
    axes.plot(
        xs,
        ys,
        color=look.colour,
        lw=1,
        ls=("--" if look.hollow else "-") if series.joined else "",
        marker=look.marker,
        ms=3.5 if series.joined else 5,
        mfc="white" if look.hollow else look.colour,
        markevery=(number % stride, stride),
    )
