"""Each row keeps one colour and mark in all the plots of its section."""

from itertools import cycle

from reports.comparison import Comparison
from reports.figures import Look, Marker
from reports.ordering import RowKey, key_of

# Okabe and Ito's colours, which most colour-blind readers tell apart, less the yellow.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7b3294")
MARKERS: tuple[Marker, ...] = ("o", "s", "^", "D", "v")
ANCHOR_COLOUR, CONTROL_COLOUR = "#000000", "#8a8a8a"
HOLLOW_RULE = "Hollow marks and dashed lines are rows that read target labels."


def looks_of(comparison: Comparison) -> dict[RowKey, Look]:
    colours, looks = cycle(COLOURS), {}
    for row, marker in zip(comparison.rows, cycle(MARKERS)):
        colour = ANCHOR_COLOUR if row.anchor else CONTROL_COLOUR if row.control else next(colours)
        looks[key_of(row)] = Look(colour, marker, hollow=bool(row.target_labels))
    return looks
