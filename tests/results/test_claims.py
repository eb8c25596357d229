import pytest

from reports.statistics import Interval
from results.claims import verdict_of

ABOVE, LEANS_UP = Interval(3, 1, 5), Interval(1, -1, 3)
BELOW, LEANS_DOWN = Interval(-3, -5, -1), Interval(-1, -3, 1)


@pytest.mark.parametrize(
    ("intervals", "expected"),
    [
        ([ABOVE, LEANS_UP], "supported"),
        ([LEANS_UP, LEANS_UP], "undecided"),
        ([ABOVE, LEANS_DOWN], "undecided"),
        ([ABOVE, BELOW], "undecided"),
        ([LEANS_DOWN], "undecided"),
        ([BELOW, LEANS_UP], "contradicted"),
    ],
)
def test_a_verdict_needs_an_interval_clear_of_zero(intervals, expected):
    assert verdict_of(intervals) == expected
