"""What a score is worth in real labelled images, read off a curve of scores by image count."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

Point = tuple[int, float]  # images (above 0), score

WORTH_RULE = (
    "Worth is the number of real labelled images at which the curve has the row's score, "
    "interpolated on a logarithmic scale. Off the curve it is a bound, and where the curve "
    "passes that score more than once, a range."
)


@dataclass(frozen=True)
class Worth:
    """A side is None where the curve ends before it gives a bound."""

    least: float | None
    most: float | None

    def __str__(self) -> str:
        least, most = _rounded(self.least), _rounded(self.most)
        if least and most:
            return f"about {least}" if least == most else f"{least} to {most}"
        if least:
            return f"over {least}"
        return f"under {most}" if most else "unclear"


def worth_of(score: float, curve: Sequence[Point]) -> Worth:
    """`curve` is sorted by images. Nothing is extrapolated, and no dip is smoothed away."""
    (fewest, first), (most, last) = curve[0], curve[-1]
    crossings = [float(images) for images, value in curve if value == score]
    for (left, at_left), (right, at_right) in pairwise(curve):
        if min(at_left, at_right) < score < max(at_left, at_right):
            crossings.append(left * (right / left) ** ((score - at_left) / (at_right - at_left)))
    return Worth(
        least=None if score < first else min(crossings, default=most),
        most=None if score > last else max(crossings, default=fewest),
    )


def _rounded(images: float | None) -> str:
    """A measured count, which is an int, stays exact; an estimate gets two digits."""
    if images is None:
        return ""
    return f"{images if isinstance(images, int) else round(float(f'{images:.2g}')):,}"
