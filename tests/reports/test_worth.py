import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reports.worth import worth_of

RISING = [(25, 20.0), (100, 30.0), (1234, 40.0)]
DIPPING = [(10, 20.0), (40, 30.0), (160, 20.0), (640, 40.0)]
ENDS_LOWER = [(10, 10.0), (40, 40.0), (160, 30.0)]
STARTS_HIGHER = [(10, 20.0), (40, 10.0), (160, 40.0)]


@pytest.mark.parametrize(
    ("curve", "score", "text"),
    [
        (RISING, 19, "under 25"),
        (RISING, 20, "about 25"),
        (RISING, 25, "about 50"),
        (RISING, 35, "about 350"),
        (RISING, 41, "over 1,234"),
        (DIPPING, 25, "20 to 230"),
        (DIPPING, 35, "about 450"),
        (ENDS_LOWER, 35, "over 32"),
        (STARTS_HIGHER, 15, "under 50"),
        ([(10, 30.0), (40, 20.0)], 25, "unclear"),
    ],
)
def test_worth_is_an_estimate_a_range_or_a_bound(curve, score, text):
    assert str(worth_of(score, curve)) == text


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(
    points=st.dictionaries(st.integers(1, 5000), st.integers(0, 20), min_size=2, max_size=6),
    score=st.integers(0, 20),
)
def test_no_measured_point_contradicts_a_worth(points, score):
    worth = worth_of(score, sorted(points.items()))
    for images, value in points.items():
        if worth.least is not None and images < worth.least:
            assert value < score
        if worth.most is not None and images > worth.most:
            assert value > score
    assert all(min(points) <= n <= max(points) for n in (worth.least, worth.most) if n is not None)
