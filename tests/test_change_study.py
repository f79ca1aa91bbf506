"""Places in several years: the reader, and the notebook on planted and real data."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from lib.errors import InputError
from lib.inputs.case.effects import ChangeTable
from lib.inputs.read.place_years import read_place_years
from lib.inputs.simulate.change import COOLING, simulate_years

TABLE = {"path": "t.csv", "id": "place", "time": "year", "responses": "air", "predictors": "canopy"}
PLACED = {"x": "x", "y": "y", "crs": "EPSG:32632"}


@pytest.fixture
def read(tmp_path):
    def read(rows, header="place,year,air,canopy", **keys):
        (tmp_path / "t.csv").write_text("\n".join([header, *rows.split()]), encoding="utf-8")
        table = ChangeTable.model_validate(TABLE | keys, context={"folder": tmp_path})
        return read_place_years(table, "Here", "")

    return read


@pytest.fixture
def run(run_all, tmp_path):
    def run(rows, **keys):
        rows.to_csv(tmp_path / "t.csv", index=False)
        case = {"title": "Mine", "change": {"unit": "°C", "table": TABLE | keys}}
        (tmp_path / "case.yml").write_text(json.dumps(case))
        return run_all(tmp_path / "case.yml", "--no-book", "--jobs", 1, "--out", tmp_path)

    return run


def table(out, name):
    return pd.read_csv(out / "tables" / f"change-{name}.csv")


def holds(row, value, kind=""):
    return row[f"{kind}low"] < value < row[f"{kind}high"]


@pytest.mark.parametrize(
    ("late", "early", "expected"),
    [
        ("10", "9", [9, 10]),
        ("2020.0", "2015.5", [2015.5, 2020]),
        ("01/07/2020", "31/07/2015", ["2015-07-31", "2020-07-01"]),
    ],
)
def test_times_are_ordered_as_numbers_or_dates(read, late, early, expected):
    rows = read(f"a,{late},1,2 b,{late},2,3 a,{early},3,4 b,{early},4,5")
    assert rows.values.index.unique("time").tolist() == expected
    assert rows.values.air.tolist() == [3, 4, 1, 2]


def test_rows_with_a_gap_and_places_seen_once_are_left_out(read):
    rows = read("a,1,1,2 a,2,2,3 b,1,3,4 b,2,4,5 c,1,5,6 c,2,,7 d,NA,6,8 ,2,7,9")
    assert rows.values.index.unique("place").tolist() == ["a", "b"] and rows.rows_given == 8


def test_a_repeated_place_year_is_named_and_the_advice_works(read):
    text = "a,1,1,2,P b,1,2,3,P a,2,3,4,P b,2,4,5,P a,1,5,6,Q b,1,6,7,Q a,2,7,8,Q b,2,8,9,Q"
    header = "place,year,air,canopy,town"
    with pytest.raises(InputError, match=r"rows 2 and 6 both have place 'a' and year 1\. .*`city`"):
        read(text, header)
    assert len(read(text, header, city="town").values) == 8


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,2020,1,2 b,2020,2,3", "two shared times"),
        ("a,1,1,2 a,2,2,3 b,3,3,4 b,4,4,5", "two shared times"),
        ("a,2019,1,2 a,2020,2,3 b,2O19,3,4 b,2020,4,5", "row 4: '2O19'"),
        ("a,2019,1,2 a,2020,2,3 b,-9999,3,4 b,2020,4,5", "missing: \\[-9999\\]"),
        ("a,before,1,2 a,after,2,3", "'before' is not a date"),
    ],
)
def test_times_that_cannot_be_compared_are_refused(read, rows, message):
    with pytest.raises(InputError, match=message):
        read(rows)


def test_a_place_may_be_off_a_little_but_not_swap_with_another(read):
    header = "place,year,air,canopy,x,y"
    first = "a,1,1,2,500000,5300000 b,1,2,3,500300,5300000 b,2,3,4,500300,5300000"
    assert read(f"{first} a,2,4,5,500020,5300000", header, **PLACED).xy.x.diff().max() == 300
    with pytest.raises(InputError, match="row 5: place 'a' lies where another place did"):
        read(f"{first} a,2,4,5,500290,5300000", header, **PLACED)


def test_a_predictor_that_never_changes_is_refused(run):
    result = run(simulate_years(50, 3, np.random.default_rng(0)), predictors="elevation")
    assert result.returncode == 2 and "(elevation) never changes" in result.stderr


def test_two_dates_without_coordinates_and_a_map_that_is_right(run, tmp_path):
    rng = np.random.default_rng(0)
    before = pd.DataFrame({"place": range(300), "canopy": rng.uniform(15, 55, 300)})
    after = before.assign(canopy=before.canopy + rng.uniform(-8, 12, 300))
    rows = pd.concat([before.assign(year="2015-07-01"), after.assign(year="2021-08-15")])
    rows["air"] = 30 + 3 * (rows.year > "2020") - 0.1 * rows.canopy + rng.normal(0, 0.2, 600)
    result = run(rows)
    assert result.returncode == 0, result.stderr

    assert all(
        holds(row, -0.1) and row.high < 0 for _, row in table(tmp_path, "effects").iterrows()
    )
    ours = table(tmp_path, "scores").iloc[0]
    assert holds(ours, 1, "came_true_") and ours.came_true_high - ours.came_true_low < 0.2
    signal = 0.1**2 * 20**2 / 12
    assert holds(ours, signal / (signal + 2 * 0.2**2), "skill_")


def test_gaps_unequal_years_and_two_cities(run, tmp_path):
    """The leafy places miss the hottest year, which plain means would take for cooling."""
    rng = np.random.default_rng(0)
    rows = pd.concat(simulate_years(100, 6, rng).assign(town=town) for town in "PQ")
    rows = rows.reset_index(drop=True).assign(x=lambda r: r.x + 5e5, y=lambda r: r.y + 53e5)
    rows["year"] = rows.year.map(dict(enumerate([1999, 2000, 2006, 2015, 2023, 2024], 2011)))
    rows["air"] += 8 * (rows.year == 2024)
    rows["use"] = np.array(["homes", "works"])[rows.place % 2]
    rows["night"] = rows.air.where(rows.town == "P") / 2
    rows = rows[(rows.year < 2024) | (rows.canopy < 30)].sample(frac=0.9, random_state=0)
    rows = rows[(rows.place > 3) | (rows.year < 2015)]
    keys = {"city": "town", "categories": "use", "responses": ["air", "night"]}
    result = run(rows, predictors=["elevation", "canopy"], **keys, **PLACED)
    assert result.returncode == 0, result.stderr
    assert "No slope within places for elevation" in result.stdout + result.stderr

    effects = table(tmp_path, "effects").set_index(["response", "feature", "design"])
    assert holds(effects.loc["air", "canopy", "within"], COOLING)
    assert holds(effects.loc["night", "canopy", "within"], COOLING / 2)
    assert effects.held_fixed["air", "canopy", "across"] == "elevation, use"
    assert ("air", "elevation", "within") not in effects.index

    def levels(years):
        fit = smf.ols("air ~ 0 + C(place) + C(year)", rows.query("town == 'P' and " + years)).fit()
        return fit.params.filter(like="place").rename(lambda name: int(name[9:-1]))

    expected = (levels("year >= 2015") - levels("year < 2015")).dropna()
    ours = table(tmp_path, "back-test").query("response == 'air' and city == 'P'")
    ours = ours.set_index("place").observed.sort_index()
    assert ours.to_dict() == pytest.approx((expected - expected.mean()).to_dict(), abs=1e-4)


def test_the_map_misleads_and_places_recover_the_planted_slope(quick_run):
    effects = table(quick_run, "effects").query("feature == 'canopy'").set_index("design")
    assert effects.high["across"] < COOLING and holds(effects.loc["within"], COOLING)
    ours = table(quick_run, "scores").iloc[0]
    assert holds(ours, COOLING / effects.slope["across"], "came_true_") and ours.came_true_high < 1


def test_within_melbournes_districts_both_slopes_are_those_of_least_squares(observed_run, shared):
    """With one effect for each year, that gives -12.2. But a year's weather differs by region."""
    rows = pd.read_csv(next(shared.glob("mirror/**/melb_sa2_annual_indices.csv"))).dropna()
    shapes = gpd.read_file(next(shared.glob("mirror/**/SA2_GreaterMelbourne.geojson")))
    ndvi = rows.pivot(index="SA2_CODE21", columns="year", values="NDVI")
    shapes = shapes.set_index(shapes.SA2_CODE21.astype(int)).loc[ndvi.index]
    xy = shapes.to_crs(32755).centroid.get_coordinates()
    near = np.exp(-((cdist(xy, xy) / 5000) ** 2)) - np.eye(len(xy)) + 1e-12
    around = (near @ ndvi.fillna(0) / (near @ ndvi.notna())).set_axis(ndvi.index)
    rows = rows.join(around.stack().rename("around"), on=["SA2_CODE21", "year"])

    def fitted(regions, terms):
        region = pd.Series(KMeans(regions, random_state=0).fit_predict(xy), ndvi.index)
        left = rows[["LST", "NDVI", "around"]].copy()
        for groups in [rows.SA2_CODE21, [rows.SA2_CODE21.map(region), rows.year]] * 30:
            left -= left.groupby(groups).transform("mean")
        model = smf.ols(f"LST ~ {terms}", left)
        return model.fit(cov_type="cluster", cov_kwds={"groups": rows.year})

    assert fitted(1, "NDVI").params["NDVI"] == pytest.approx(-12.2, abs=0.1)
    within = table(observed_run, "effects").set_index("design").loc["within"]
    for regions in (9, 25):
        fit = fitted(regions, "NDVI + around")
        low, high = fit.t_test("NDVI + around").conf_int()[0]  # far less sure than a district's own
        assert holds(within, fit.params["NDVI"]) and low < within.area_slope < high


def test_melbourne_agrees_with_separate_regressions(observed_run):
    """Those gave -16.7 across districts, and 0.4 of the forecast."""
    effects = table(observed_run, "effects").set_index("design")
    assert effects.cells.tolist() == [359, 8954]
    assert holds(effects.loc["across"], -16.7)
    ours = table(observed_run, "scores").iloc[0]
    assert holds(ours, 0.4, "came_true_") and (ours.early, ours.late) == (
        "2000 to 2004",
        "2020 to 2024",
    )
