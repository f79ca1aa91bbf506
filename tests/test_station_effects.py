import numpy as np
import pandas as pd
import pytest
from scipy.stats import linregress

from lib.geo.interpolation import corrected_idw
from lib.models.importance import smooth_noise
from lib.thresholds.stations import station_effect


def network(count, seed=0):
    """Skewed shares, and a response with a slope of 0.01 in `built` under a smooth climate."""
    rng = np.random.default_rng(seed)
    xy = rng.uniform(0, 100_000, (count, 2))
    shares = 100 * rng.dirichlet([0.5, 1, 0.2, 1], count)[:, :3]
    X = pd.DataFrame(shares, columns=["built", "green", "water"])
    return X, 0.01 * X["built"] + 0.03 * smooth_noise(xy, 45_000, rng), xy


def test_eleven_stations_give_no_test_and_an_interval_that_covers():
    covered = []
    for seed in range(100):
        X, y, xy = network(11, seed)
        effect = station_effect(X, y, "built", xy)
        covered.append(effect.slope.low < 0.01 < effect.slope.high)
    assert np.mean(covered) >= 0.9
    assert effect.test.verdict == "too few" and "11 stations" in effect.test.reason
    assert np.isnan(effect.test.detectable) and effect.levels_off is None


def test_the_line_is_scipys_and_a_constant_share_has_none():
    X, y, xy = network(11)
    X = X.assign(green=0.0, water=5.0)
    effect, peer = station_effect(X, y, "built", xy), linregress(X["built"], y)
    assert effect.slope.value == pytest.approx(peer.slope)
    assert effect.slope.high - peer.slope == pytest.approx(2.262 * peer.stderr, rel=1e-3)
    assert np.isnan(station_effect(X, y, "green", xy).slope.value)


@pytest.mark.parametrize(
    ("count", "sloped", "tested"),
    [(0, False, False), (7, False, False), (8, True, False), (23, True, False), (24, True, True)],
)
def test_what_each_number_of_stations_allows(count, sloped, tested):
    X, y, xy = network(count)
    effect = station_effect(X, y, "built", xy)
    assert np.isfinite(effect.slope.value) == sloped
    assert (effect.test.verdict != "too few") == tested


def test_shares_that_fill_each_cell_have_no_slope():
    X, y, xy = network(11)
    X["water"] = (100 - X["built"] - X["green"]).round(6)
    assert np.isnan(station_effect(X, y, "built", xy).slope.value)


def test_the_correction_shifts_the_surface_up_to_its_ceiling():
    old = pd.DataFrame({"x": [0, 1000], "y": 0, "RH": [70, 95]})
    new = pd.DataFrame({"x": [0], "y": 0, "RH": [80]}, index=[7])
    targets, ceilings = [[0, 0], [500, 0], [1000, 0]], pd.Series({"RH": 100})
    assert corrected_idw(old, new, ceilings, targets, 2)["RH"].tolist() == [80, 92.5, 100]
    assert corrected_idw(old, new[:0], ceilings, targets, 2)["RH"].tolist() == [70, 82.5, 95]
