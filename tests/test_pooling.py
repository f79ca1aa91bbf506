"""Pooling over cities, against hand calculations and planted curves."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from lib.project import DATA
from lib.prose import ALL_CITIES
from lib.thresholds import (
    cities_table,
    city_curves,
    common_threshold,
    pooled_curve,
    random_effects,
    slopes_of,
)
from tests.chapters import defined_in


def estimates(slopes, errors):
    slopes, reach = np.array(slopes), stats.norm.ppf(0.975) * np.array(errors)
    return pd.DataFrame({"slope": slopes, "low": slopes - reach, "high": slopes + reach})


def hinged(thresholds):
    """Cities at other heights and on other parts of a hinge, and one of 5 rows."""
    rng, sizes = np.random.default_rng(0), [120] * len(thresholds) + [5]
    city = np.repeat(range(len(sizes)), sizes)
    X = pd.DataFrame({"x": rng.uniform(0, 50, len(city)) + 4 * city})
    y = 10 * city - 0.1 * (X.x - np.r_[thresholds, 0][city]).clip(lower=0)
    return city_curves(X, y + rng.normal(0, 0.15, len(city)), ["x"], None, city)["x"]


@pytest.fixture(scope="module")
def common():
    return hinged([30] * 5)


def test_the_mean_and_its_ranges_follow_the_formulas():
    slopes, errors = np.array([1.0, 2.5, 0.2, 4.0, 1.7]), np.array([0.3, 0.5, 0.4, 1.0, 0.2])

    def weighted(tau):
        weights = 1 / (errors**2 + tau**2)
        return weights, np.average(slopes, weights=weights)

    tau = optimize.brentq(lambda t: weighted(t)[0] @ (slopes - weighted(t)[1]) ** 2 - 4, 0, 9)
    weights, mean = weighted(tau)
    pooled, variance = random_effects(estimates(slopes, errors)), 1 / weights.sum()
    assert pooled.spread == pytest.approx(tau, 1e-4)
    assert pooled.mean[1:] == pytest.approx(stats.t.interval(0.95, 4, mean, variance**0.5), 1e-4)
    new_city = stats.t.interval(0.95, 3, mean, (variance + tau**2) ** 0.5)
    assert pooled.new_city[1:] == pytest.approx(new_city, 1e-4)


def test_equal_slopes_keep_their_own_errors():
    assert random_effects(estimates([1.0] * 4, [0.2] * 4)).mean.high == pytest.approx(1.318, 1e-3)


def test_an_odd_city_is_not_foretold():
    leave_one_out = defined_in("51_effects_slopes").leave_one_out
    checks = leave_one_out(estimates([1.0, 1.1, 0.9, 1.0, 1.05, 5.0], [0.1] * 6))
    assert checks.foretold.tolist() == [True] * 5 + [False]


def test_a_small_city_is_named_and_left_out(common):
    table = cities_table(common)
    assert table.verdict["5"] == "too few" and table.reason["5"] and np.isnan(table.slope["5"])
    assert table.cells[ALL_CITIES] == 600


def test_one_curve_gives_unlike_slopes_except_over_one_span(common):
    assert random_effects(slopes_of(common)).p_value < 0.001
    assert random_effects(slopes_of(common, (22, 44))).p_value > 0.05


def test_the_pooled_curve_is_the_planted_one(common):
    curve = pooled_curve(common)
    truth = -0.1 * (curve.x - 30).clip(lower=0)
    assert (truth - truth.mean()).between(curve.low, curve.high).all()
    assert (curve.high - curve.low).max() < 0.5 and curve.cities.min() >= 3


def test_thresholds_are_shared_or_differ(common):
    shared = common_threshold(common)
    assert shared.verdict == "shared" and 28 < shared.location.low < 30 < shared.location.high < 32
    assert common_threshold(hinged([20, 35, 25, 40, 30])).verdict == "differs"
    assert common_threshold(hinged([-99] * 3)).verdict == "too few"


def test_the_stored_rates_meet_their_bounds():
    stored = pd.read_csv(DATA / "audit" / "pooling.csv")
    assert stored.runs.max() >= 200 and stored.rate.between(stored.least, stored.most).all()


def test_a_refit_keeps_each_citys_own_test():
    rng = np.random.default_rng(0)
    X, city = pd.DataFrame({"x": rng.uniform(0, 60, 600)}), np.repeat([2, 1], 300)
    y = (X.x > 20 * city) + rng.normal(0, 0.2, 600)
    first = city_curves(X, y, ["x"], None, city)
    again = city_curves(X, rng.normal(size=600), ["x"], None, city, tested=first)["x"]
    assert [again[name].test.verdict for name in "12"] == ["jump", "jump"]
    assert [again[name].test.location for name in "12"] == pytest.approx([20, 40], abs=1)
