import numpy as np
import pytest
from scipy import stats

from reports.statistics.intervals import margins
from reports.statistics.noise import Noise, combined, group_noise, seed_noise


@pytest.mark.parametrize(
    ("rows", "freedom"), [(2, 1), (2, 2), (3, 2.2), (5, 7), (12, 1.1), (12, 22), (40, 150)]
)
def test_a_margin_holds_scipy_s_share_of_the_studentised_range(rows, freedom):
    margin = margins(Noise(np.array([2.0]), np.array([freedom])), rows).item()
    assert stats.studentized_range.cdf(margin, rows, freedom) == pytest.approx(0.95, abs=0.001)


def test_two_rows_get_the_paired_t_interval():
    scores = np.array([[10, 14, 11, 19], [12, 15, 15, 20.5]])
    expected = stats.ttest_rel(*scores).confidence_interval()
    for trained in ([False, False], [False, True], [True, True]):
        margin = margins(seed_noise(scores, np.array(trained)), 2)[0, 1]
        assert margin == pytest.approx((expected.high - expected.low) / 2, rel=0.002)


def test_trained_rows_share_the_residual_of_a_two_way_analysis_whatever_the_controls_do():
    scores = np.random.default_rng(0).normal(size=(8, 3)) * np.c_[[1] * 5 + [0.01] * 3]
    gans = scores[:5]
    residuals = gans - gans.mean(axis=0) - gans.mean(axis=1, keepdims=True) + gans.mean()
    variance, freedom = seed_noise(scores + np.array([0, 30, -7]), np.arange(8) < 5)
    assert variance[0, 4] == pytest.approx(2 * (residuals**2).sum() / 8 / 3)
    assert (freedom[0, 4], freedom[0, 7], freedom[6, 7]) == (8, 10, 4)
    assert variance[6, 7] < 0.001 < variance[0, 7]


def test_group_noise_of_a_mean_is_its_squared_standard_error():
    random = np.random.default_rng(0)
    by_group = random.normal(size=(2, 4)) + 50 * random.normal(size=4)
    weights = random.multinomial(4, [0.25] * 4, size=20_000) / 4
    variance, freedom = group_noise(by_group @ weights.T, groups=4)
    assert variance[0, 1] == pytest.approx(stats.sem(by_group[0] - by_group[1]) ** 2, rel=0.03)
    assert freedom[0, 1] == pytest.approx(3, rel=0.001)


def test_sources_combine_as_in_welch_s_test():
    a, b = np.array([1.0, 5, 6]), np.array([2.0, 3, 3, 4, 9, 1])
    noise = combined([Noise(np.array([stats.sem(x) ** 2]), np.array([len(x) - 1])) for x in (a, b)])
    welch = stats.ttest_ind(a, b, equal_var=False)
    assert noise.freedom.item() == pytest.approx(welch.df)
    assert (a.mean() - b.mean()) / noise.variance.item() ** 0.5 == pytest.approx(welch.statistic)
