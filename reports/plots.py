"""Plots as SVG. They are cached, since the page is rewritten whenever a cell ends."""

import io
from functools import lru_cache
from typing import NamedTuple

from reports.scores import Score

STYLE = {
    "font.family": "serif",
    "font.size": 9,
    "text.parse_math": False,  # names are the user's
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "i2i-bench",  # equal plots give equal files
}


class Level(NamedTuple):
    """A row's score, to be read against the curve."""

    label: str
    score: float
    reads_target_labels: bool


@lru_cache(maxsize=32)
def curve_svg(
    curve: tuple[tuple[int, Score], ...], levels: tuple[Level, ...], x_title: str, y_title: str
) -> str:
    # Imported late: it takes longer than a whole page without plots.
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(STYLE):
        figure = Figure(figsize=(5, 3.4))
        axes = figure.add_subplot(xscale="log", xlabel=x_title, ylabel=y_title)
        counts = [images for images, _ in curve]
        spreads = [score.spread or 0 for _, score in curve]
        means = [score.mean for _, score in curve]
        real = axes.errorbar(counts, means, spreads, color="black", marker="o", ms=4, zorder=3)
        handles, labels = [real.lines[0]], ["Real images"]
        ranked = sorted(enumerate(levels), key=lambda numbered: -numbered[1].score)
        for number, level in ranked:
            dashes = "--" if level.reads_target_labels else "-"
            handles.append(axes.axhline(level.score, color=f"C{number}", ls=dashes, lw=1.1))
            labels.append(level.label)
        axes.set_xticks(counts, [f"{count:,}" for count in counts])
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(handles, labels, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
        text = io.StringIO()
        figure.savefig(text, format="svg", bbox_inches="tight", metadata={"Date": None})
    return text.getvalue()
