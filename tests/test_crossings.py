"""LOWESS and the zero-crossing rule."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.nonparametric.smoothers_lowess import lowess as peer_lowess

from lib.models.lowess import Curve, lowess
from lib.thresholds.rules.crossings import (
    CrossingRule,
    Dependence,
    bootstrap_summary,
    merged,
    screened,
    why_no_curve,
    zero_crossings,
)
from tests.chapters import defined_in


@pytest.mark.parametrize("iterations", [0, 3])
@pytest.mark.parametrize("seed", range(6))
def test_lowess_equals_statsmodels_without_ties(seed, iterations):
    rng = np.random.default_rng(seed)
    x, fraction = rng.lognormal(size=rng.integers(40, 300)), rng.uniform(0.25, 1)
    y = np.log(x) + 0.3 * rng.standard_t(3, len(x))
    expected = peer_lowess(y, x, fraction, iterations).T
    np.testing.assert_allclose(lowess(x, y, fraction, iterations=iterations), expected, atol=1e-8)


def test_tied_neighbourhood_gives_its_mean_in_any_order():
    x, y = np.array([0] * 8 + [1, 2, 3, 4]), np.array([9] + [1] * 7 + [3, 4, 5, 6])
    assert (
        lowess(x, y, 0.3, iterations=0).y[0]
        == lowess(x[::-1], y[::-1], 0.3, iterations=0).y[0]
        == 2
    )


def test_narrow_window_gives_no_nan():
    np.testing.assert_allclose(lowess(np.arange(10), 2 * np.arange(10), 0.3).y, 2 * np.arange(10))


@pytest.mark.parametrize("seed", range(6))
def test_counts_equal_repeated_rows_in_any_order(seed):
    rng = np.random.default_rng(seed)
    x, y, counts = rng.integers(0, 25, 60), rng.normal(size=60), rng.integers(0, 9, 60)
    order = rng.permutation(counts.sum())
    repeated = lowess(np.repeat(x, counts)[order], np.repeat(y, counts)[order])
    assert np.isfinite(repeated.y).all()
    np.testing.assert_allclose(lowess(x, y, counts=counts), repeated, atol=1e-9)


def test_fewer_points_stay_close_to_the_full_curve():
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    y = np.sin(x) + rng.normal(0, 0.2, 3000)
    full, thin = lowess(x, y), lowess(x, y, points=200)
    assert len(thin.x) <= 200
    np.testing.assert_allclose(np.interp(full.x, *thin), full.y, atol=2e-3)


def test_crossings_are_interpolated_and_touching_is_none():
    curve = Curve(np.arange(7.0), np.array([-1, 3, 0, 2, 0, -2, -1.0]))
    assert zero_crossings(curve).tolist() == [0.25, 4]
    assert merged(np.array([1, 1.1, 1.15, 3]), 0.2).tolist() == [1.1, 3]


GRID = np.linspace(0, 10, 1001)


def two_crossings(right_slope):
    """Up through zero at 3 with slope 1, and down at 7."""
    return Curve(GRID, np.minimum(GRID - 3, right_slope * (7 - GRID)))


@pytest.mark.parametrize(("slope", "expected"), [(0.9, [3, 7]), (0.8, [3]), (2, [7])])
def test_second_threshold_needs_85_percent_of_the_score(slope, expected):
    found = screened(two_crossings(slope), GRID, np.ones(1001), CrossingRule())
    assert found == pytest.approx(expected)


def test_second_threshold_must_be_far_enough():
    rule = CrossingRule(min_separation=0.5)
    assert screened(two_crossings(0.9), GRID, np.ones(1001), rule) == pytest.approx([3])


def test_unsupported_crossing_loses_unless_all_are():
    steep, counts = two_crossings(10), np.where(GRID < 5, 1, 0.4)  # about 100 and 40 cells
    assert screened(steep, GRID, counts, CrossingRule()) == pytest.approx([3])
    assert screened(steep, GRID, counts / 10, CrossingRule()) == pytest.approx([7])


def test_an_interval_has_a_direction_only_where_its_cells_and_its_curve_agree():
    x, shap = [0, 2, 5, *[8] * 9, 30], [-1, -2, 1, *[-1] * 9, 4]
    plot = Dependence.of(x, shap)
    sensitive_intervals = defined_in("24_phenology_thresholds").sensitive_intervals
    found = sensitive_intervals(plot, [6.5, 4], Curve(plot.x, plot.shap))
    np.testing.assert_allclose(found, [[0, 4, -1.5, -1], [4, 6.5, 1, 1], [6.5, 30, -0.5, 0]])


def test_straight_effect_crosses_at_the_mean_and_one_sided_one_nowhere():
    x = np.random.default_rng(0).gamma(2, size=400)
    assert Dependence.of(x, x - x.mean()).thresholds(CrossingRule()) == pytest.approx([x.mean()])
    assert Dependence.of(x, x + 1).thresholds(CrossingRule()) == []


def test_bootstrap_matches_resampling_rows_and_widens_by_pixel():
    rng, rule = np.random.default_rng(0), CrossingRule()
    x = rng.uniform(-1, 1, 60)
    x, shap = np.repeat(x, 15), np.repeat(x + rng.normal(0, 0.15, 60), 15)
    rows = rng.integers(0, len(x), (400, len(x)))
    plain = np.std([Dependence.of(x[drawn], shap[drawn]).threshold(rule) for drawn in rows])
    plot = Dependence.of(x, shap)
    assert plot.bootstrap(rule, 400, 1).std() == pytest.approx(plain, rel=0.2)
    assert plot.bootstrap(rule, 400, 1, by_point=True).std() > 2 * plain


def test_a_curve_needs_cells_and_three_values():
    assert why_no_curve(pd.Series([1.0, 2, 3]), 3) == ""
    assert why_no_curve(pd.Series([1.0, 2, 3]), 4) == "too few trends"
    assert why_no_curve(pd.Series([1.0, 2, 3, np.nan]), 4) == "too few values"
    assert why_no_curve(pd.Series([1.0, 2, 2]), 3) == "too few values"


def test_a_bootstrap_is_summed_up_over_the_resamples_that_cross():
    draws = np.append(np.linspace(0, 100, 30), np.full(10, np.nan))
    assert list(bootstrap_summary(draws)) == pytest.approx([0.75, 2.5, 50, 97.5])
