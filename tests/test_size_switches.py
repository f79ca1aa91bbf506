"""Where a count or a size changes how something is computed, both sides give the known answer."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from scipy import stats
from statsmodels.nonparametric.smoothers_lowess import lowess as peer_lowess

from lib.geo import interpolation
from lib.indicators import sky_view
from lib.indicators.composite import JENKS_VALUES, jenks_breaks
from lib.models import importance
from lib.models.lowess import lowess


@pytest.mark.parametrize("count", [JENKS_VALUES, JENKS_VALUES + 1, 100 * JENKS_VALUES])
def test_jenks_cuts_normal_values_at_the_optimal_quantiser(count):
    values = stats.norm.ppf((np.arange(count) + 0.5) / count)
    assert jenks_breaks(values)[:4] == pytest.approx([-1.244, -0.382, 0.382, 1.244], abs=0.01)


@pytest.mark.parametrize("count", [200, 201, 2000])
def test_lowess_at_some_points_equals_statsmodels_at_all(count):
    rng = np.random.default_rng(0)
    x = np.sort(rng.gamma(2, 1, count))
    y = np.sin(x) + rng.normal(0, 0.2, count)
    curve, peer = lowess(x, y, points=200), peer_lowess(y, x, 0.4)[:, 1]
    np.testing.assert_allclose(np.interp(x, *curve), peer, atol=0.005)


@pytest.mark.parametrize("most", [10, 10**6])
def test_interpolation_in_batches_follows_the_formula(monkeypatch, most):
    monkeypatch.setattr(interpolation, "MAX_PAIRS", most)
    x = np.linspace(10, 90, 33)
    found = interpolation.idw([[0, 0], [100, 0]], [0, 1], np.c_[x, 0 * x])
    np.testing.assert_allclose(found, x**2 / (x**2 + (100 - x) ** 2))


@pytest.mark.parametrize("tile", [40, 1500])
def test_the_sky_view_in_tiles_is_that_of_an_endless_street(monkeypatch, tile):
    monkeypatch.setattr(sky_view, "TILE_PIXELS", tile)
    walls = [shapely.box(-500, y, 900, y + 20) for y in (-30, 10)]
    houses = gpd.GeoDataFrame({"height": [15, 15]}, geometry=walls, crs=32650)
    middles = gpd.GeoSeries([shapely.box(x, -1, x + 99, 1) for x in (0, 100, 300)], crs=32650)
    found = sky_view.zonal_sky_view(houses, middles, pixel=1, samples=20)
    np.testing.assert_allclose(found, np.cos(np.arctan(15 / 10)), atol=0.015)


@pytest.mark.parametrize("most", [500, 4000])
def test_importance_from_all_rows_or_a_sample_is_the_mean_absolute_effect(monkeypatch, most):
    monkeypatch.setattr(importance, "EXPLAINED_ROWS", most)
    rng, count = np.random.default_rng(0), 4000
    X, xy = pd.DataFrame(rng.uniform(-1, 1, (count, 2)), columns=["a", "b"]), rng.random((count, 2))
    settings = {"n_estimators": 200, "max_depth": 1}
    refits = importance.refitted_importance(
        X, 4 * X.a + X.b, xy, np.arange(count) % 50, settings, 0.1, 3, 0
    )
    assert refits[["a", "b"]].mean().tolist() == pytest.approx([2, 0.5], rel=0.08)
