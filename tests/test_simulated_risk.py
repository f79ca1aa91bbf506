import numpy as np
import pandas as pd
import pytest
import rasterio
from affine import Affine

from lib.geo.districts import as_districts
from lib.geo.raster import Raster, blank_raster
from lib.indicators.weather import (
    INDICATORS,
)
from lib.inputs.case.risk import RiskInputs, RiskSimulation
from lib.inputs.read.land_cover import read_land_cover
from lib.inputs.read.stations import read_network
from lib.inputs.read.vectors import read_polygons
from lib.inputs.simulate.risk import EFFECT_DAYS, SILENT_WHEN_DRY, generate
from lib.inputs.simulate.risk.region import IMPERVIOUS, built_share
from lib.thresholds import effect_curve
from tests.chapters import defined_in

land_use = defined_in("32_risk_land_use")
chapter = defined_in("30_risk_data")


def simulated(folder, **settings):
    block = generate(folder, RiskSimulation(size=0.1, **settings), quick=False)
    inputs = RiskInputs.model_validate(block, context={"folder": folder})
    with rasterio.open(inputs.true_hazard.path[0]) as source:
        return inputs, Raster(source.read(), source.transform, source.crs)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("plain"))


def test_the_real_readers_recover_the_true_fields_at_the_stations(plain):
    inputs, truth = plain
    stations, days, _ = read_network(inputs.recent)
    measured = chapter.period_means(chapter.monthly_indicators(days, chapter.Limits(), 0.8), 5)[
        INDICATORS
    ]
    true = truth.at(stations[["lon", "lat"]], "EPSG:4326").T
    assert measured.loc[SILENT_WHEN_DRY].isna().tolist() == [False, True, True, False, False]
    assert measured.count().sum() == 23
    # Each station loses a year to its outage, and one year's share of a count varies.
    assert (measured - true).abs().max().lt([2.5, 0.7, 0.4, 0.3, 2.5]).all()


def test_a_planted_break_lies_where_the_truth_table_says(plain, tmp_path):
    inputs, truth = simulated(tmp_path, effect="broken", location=20)
    cells = land_use.clipped_cells(as_districts(read_polygons(inputs.boundary)), 1000)
    assert cells.area.sum() == pytest.approx(950e6, rel=0.03)
    cells = cells[cells.area > 999_999]
    areas = read_land_cover(inputs.land_classes, cells.geometry).areas
    added = truth.holding(truth.values - plain[1].values).at(cells[["x", "y"]], cells.crs)
    expected = EFFECT_DAYS * np.minimum(100 * areas["built"] / areas.sum(axis=1), 20) / 20
    assert np.abs(added[0] - expected).mean() < 0.03 * EFFECT_DAYS and not added[1:].any()
    table = pd.read_csv(inputs.truth).set_index(["group", "feature"])
    assert table.loc["true hazard", "BuiltPct"].tolist()[:2] == ["broken", 20]

    cover = 100 * areas[["built", "green", "water"]].div(areas.sum(axis=1), axis=0)
    hot_days = truth.at(cells[["x", "y"]], cells.crs)[0]
    slope = effect_curve(cover, hot_days, "built", cells[["x", "y"]].to_numpy()).slope
    assert slope.value == pytest.approx(table["slope"]["HotDays35", "BuiltPct"], rel=0.1)


def test_nothing_is_built_beyond_the_land_cover_map():
    codes = np.tile(np.uint8([IMPERVIOUS, IMPERVIOUS + 1]), (10, 5))
    cover = Raster(codes, Affine(100, 0, 5e5, 0, -100, 3.001e6), "EPSG:32651")
    share = built_share(cover, blank_raster([5e5, 3e6, 5.03e5, 3.001e6], 1000, cover.crs))
    np.testing.assert_allclose(share, [[50, 0, 0]])
