"""The segmented fit, its bootstrap, and Moran's I."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.spatial.distance import cdist

from lib.thresholds.rules.segmented import segmented_fit, tile_bootstrap
from tests.chapters import defined_in


@pytest.mark.parametrize("seed", range(5))
def test_the_fit_equals_a_search_with_statsmodels(seed):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(size=200) + 1000 * seed
    y = np.minimum(x, np.median(x)) * (seed % 2) + rng.normal(0, 0.3, 200)
    fits = {
        place: sm.OLS(y, np.column_stack([x**0, x, np.maximum(0, x - place)])).fit()
        for place in np.quantile(x, np.linspace(0.2, 0.8, 31))
    }
    place = min(fits, key=lambda place: fits[place].ssr)
    line, found = sm.OLS(y, sm.add_constant(x)).fit(), segmented_fit(x, y)
    assert found.location == pytest.approx(place)
    # statsmodels counts three parameters; the break's place is a fourth.
    assert found.delta_bic == pytest.approx(line.bic - fits[place].bic - np.log(200))
    np.testing.assert_allclose(found.at(x), fits[place].fittedvalues, atol=1e-6)


def test_an_exact_line_has_no_break_and_an_exact_break_is_found():
    x = np.linspace(0, 10, 101)
    assert segmented_fit(x, 0.3 * x + 7).delta_bic < 0
    found = segmented_fit(x, np.minimum(x, 4))
    assert (found.location, found.slope, found.change) == pytest.approx((4, 1, -1))


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (np.arange(29), np.arange(29) ** 2),
        (np.arange(100), np.zeros(100)),
        (np.arange(100) % 2, np.arange(100)),
        (np.r_[np.zeros(90), 1:11], np.arange(100)),
        (np.full(100, np.nan), np.arange(100)),
    ],
)
def test_data_that_cannot_show_a_break_give_nan(x, y):
    assert np.isnan(segmented_fit(x, y)).all()
    assert np.isnan(tile_bootstrap(x, y, np.arange(len(x)) % 2)).all()


def test_the_bootstrap_covers_a_planted_break_and_resamples_whole_tiles():
    rng = np.random.default_rng(0)
    x, tiles = rng.uniform(0, 10, 400), np.arange(400) // 16
    y = np.minimum(x, 6) + rng.normal(0, 1, 400)
    low, high = tile_bootstrap(x, y, tiles)
    assert 4.5 < low < 6 < high < 7.5
    # Copies within a tile add no information, so the interval must not shrink.
    again = tile_bootstrap(*(np.tile(one, 9) for one in (x, y, tiles)))
    assert again == pytest.approx((low, high), abs=0.1)


def test_morans_i_equals_its_textbook_form():
    morans_i = defined_in("12_heat_model").morans_i
    rng = np.random.default_rng(0)
    xy = rng.uniform(0, 1, (150, 2))
    values = xy[:, 0] + rng.normal(0, 0.3, 150)
    rank = cdist(xy, xy).argsort(axis=1).argsort(axis=1)
    w, z = (rank > 0) & (rank <= 8), values - values.mean()
    assert morans_i(values, xy) == pytest.approx((150 / w.sum() * z @ w @ z / (z @ z), 1 / 200))
    assert morans_i(rng.normal(size=150), xy)[1] > 0.05
