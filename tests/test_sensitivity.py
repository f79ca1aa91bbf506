"""Green-up from year to year: against planted truths, least squares and the real panel."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import xarray as xr

from lib.audit import sensitivity
from lib.inputs import climate_samplers
from lib.inputs.case.phenology import Climate
from lib.inputs.simulate.phenology import SENSITIVITY
from lib.project import DATA
from lib.thresholds import city_years, departures, yearly_slopes
from tests.chapters import defined_in


def table(out, name, *index):
    return pd.read_csv(out / "tables" / f"phenology-{name}.csv", index_col=list(index) or None)


def slopes_of(series, cities):
    return yearly_slopes(city_years(departures(series), pd.Series(cities)), "sos")


@pytest.fixture
def panel():
    series, _ = sensitivity.planted_panel(10, 0.5, np.random.default_rng(0))
    return series, np.arange(len(series["sos"])) // sensitivity.CELLS


def test_departures_are_the_residuals_of_each_cells_line_over_its_complete_years(panel):
    series, _ = panel
    series["pre"].iloc[0, 3] = np.nan
    series["sos"].iloc[1, 2:] = np.nan
    found = departures(series)["tem"]
    cell = pd.DataFrame({name: x.iloc[0] for name, x in series.items()}).dropna()
    expected = smf.ols("tem ~ year", cell.assign(year=cell.index)).fit().resid
    assert found.iloc[0].dropna().to_dict() == pytest.approx(expected.to_dict(), abs=1e-7)
    assert found.iloc[1].isna().all()


def test_a_cells_level_and_drift_move_nothing(panel):
    series, cities = panel
    level, drift = np.random.default_rng(1).normal(0, 20, (2, len(cities), 1))
    moved = series | {"sos": series["sos"] + level + drift * np.arange(10)}
    pd.testing.assert_frame_equal(slopes_of(moved, cities), slopes_of(series, cities), atol=1e-6)


def test_copies_of_a_city_add_no_evidence(panel):
    series, cities = panel
    copies = {
        name: pd.concat([x[cities == 0]] * 9, ignore_index=True) for name, x in series.items()
    }
    found = slopes_of(copies, cities).loc["tem"]
    width = found.high - found.low
    assert width["All cities"] >= width[0]


def test_weather_that_never_departs_and_too_few_years_give_no_slope(panel):
    series, cities = panel
    series["pre"][:] = 700 + np.arange(10)
    series["sos"].loc[cities == 0, 3:] = np.nan
    found = slopes_of(series, cities).slope
    assert found["pre"].isna().all()
    assert np.isnan(found["tem", 0]) and found["tem"].count() == sensitivity.CITIES


def test_intervals_hold_the_planted_sensitivity_at_10_and_23_years():
    runs = pd.concat(sensitivity.one_run(np.random.default_rng([7, run])) for run in range(40))
    rates = runs.groupby(["measure", "years"]).share.mean()
    assert (rates["A city's interval holds its slope"] >= 0.92).all()
    assert (rates["The pooled interval holds the mean slope"] >= 0.9).all()  # of 160 cases each
    assert (rates.filter(like="bent") <= 0.1).all()
    stored = pd.read_csv(DATA / "audit" / "sensitivity.csv")
    assert stored[stored.measure.str.contains("holds")].rate.min() >= 0.92


def test_a_preseason_reaches_into_the_year_before(tmp_path):
    time = pd.date_range("2001", periods=36, freq="MS")
    count = np.arange(1.0, 37)[:, None, None] + np.zeros((2, 2))
    variables = {"tem": (count / 2, "degC"), "pre": (10 * count, "mm")}
    data = xr.Dataset(
        {
            name: (("time", "lat", "lon"), x, {"units": unit})
            for name, (x, unit) in variables.items()
        },
        {"time": time, "lat": [50.5, 50.0], "lon": [8.0, 8.5]},
    )
    data.to_netcdf(path := tmp_path / "climate.nc")
    climate = Climate(**{name: {"path": path, "variable": name} for name in variables})
    years = range(2001, 2004)
    found = defined_in("27_phenology_sensitivity").preseason_climate(
        climate_samplers(climate, years), np.array([[8.1, 50.1]]), years, range(0, 3)
    )
    np.testing.assert_allclose(found["tem"], [[np.nan, 13 / 2, 25 / 2]])
    np.testing.assert_allclose(found["pre"], [[np.nan, 390, 750]])


def test_the_planted_sensitivity_comes_back_through_the_files(quick_run):
    found = table(quick_run, "sensitivity", "feature", "group")
    assert found.index[0][0] == "tem" and len(found) == 64
    truth = found.index.get_level_values("feature").map({"tem": SENSITIVITY, "pre": 0})
    assert ((found.low < truth) & (truth < found.high)).mean() >= 0.9
    assert found.slope["tem", "All cities"] == pytest.approx(SENSITIVITY, rel=0.1)


def test_real_cities_green_up_earlier_in_warm_years(observed_run):
    """Least squares within cells, worked out elsewhere, gives −7.9 ± 3.2 days per °C."""
    warm = table(observed_run, "sensitivity", "feature", "group").loc["tem"]
    assert len(warm) == 10 and (warm.slope < 0).all() and (warm.years == 10).all()
    pooled = warm.loc["All cities"]
    assert pooled.slope == pytest.approx(-7.9, abs=3.2) and pooled.high < 0
    assert pooled.high - pooled.low > 2 * 3.2
    chapter = observed_run / "notebooks" / "27_phenology_sensitivity.ipynb"
    assert "−7.9 days per °C from the mean" in str(json.loads(chapter.read_bytes()))


def station_network(rng, stations=58, years=range(1981, 2021)):
    """A country's stations, over 19 degrees of latitude. A degree of warmth is four days."""
    along = rng.uniform(0, 1, (stations, 1))
    warmth = rng.normal(0, 0.6, len(years)) + along * rng.normal(0, 0.4, len(years))
    warmth += 0.03 * np.arange(len(years)) + rng.normal(0, 0.2, warmth.shape)
    noise = rng.normal(0, 2, len(years)) + rng.normal(0, 3, warmth.shape)
    columns = {
        "cell": np.arange(stations)[:, None],
        "lon": 128 + 16 * along + rng.normal(0, 1, along.shape),
        "lat": 26 + 19 * along,
        "year": np.array(years),
        "sos": (70 + 60 * along - 4 * warmth + noise).round(),
        "tem": 22 - 15 * along + warmth,
        "pre": 1600 + rng.normal(0, 150, len(years)) + rng.normal(0, 150, warmth.shape),
    }
    rows = pd.DataFrame(
        {name: np.broadcast_to(x, warmth.shape).ravel() for name, x in columns.items()}
    )
    return rows.round(3).assign(city="Islands").sample(frac=0.93, random_state=0)


def test_a_network_of_stations_with_too_few_trends_gets_its_sensitivity(tmp_path, run_all):
    station_network(np.random.default_rng(0)).to_csv(tmp_path / "stations.csv", index=False)
    (case := tmp_path / "case.yml").write_text("title: Blossom\nphenology: {panel: stations.csv}")
    result = run_all(case, "--study", "phenology", "--no-book", "--out", out := tmp_path / "out")
    assert result.returncode == 0, result.stderr
    notebooks = json.loads((out / "run.json").read_bytes())["notebooks"]
    assert [name[:2] for name in notebooks if "left_out" in notebooks[name]] == [
        "23",
        "24",
        "25",
        "26",
    ]
    warm = table(out, "sensitivity", "feature", "group").loc["tem"]
    assert (warm.low < -4).all() and (warm.high > -4).all() and (warm.high < 0).all()
    assert warm.verdict["Islands"] == "no evidence"
