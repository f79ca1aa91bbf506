"""Codes for "missing" are refused, and real zeros and extremes are not."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pyogrio
import pytest

from lib.checks import check, value_ranges
from lib.errors import InputError
from lib.inputs.case.effects import EffectsTable
from lib.inputs.case.layers import TableLayer
from lib.inputs.case.risk import DailyTables, StationRecords
from lib.inputs.read.predictor_tables import read_city_table
from lib.inputs.read.stations import read_daily, read_network
from lib.inputs.read.tables import read_table
from lib.trends import mann_kendall

COVER = np.random.default_rng(0).uniform(0, 70, 223).round(2)


@pytest.mark.parametrize(
    "code", [9999, 999, -99, -99.9, 99999, 32766, 1e20, -1, 8888, 255, 5000, 3276.7, 4321.5]
)
def test_a_code_in_a_table_is_asked_for_and_can_be_declared(tmp_path, code):
    pd.DataFrame({"BD": [code, *COVER, code]}).to_csv(path := tmp_path / "a.csv", index=False)
    with pytest.raises(InputError, match="`missing: ") as refusal:
        read_table(TableLayer(path=path), numbers=["BD"])
    advised = str(refusal.value).split("[")[1].split("]")[0]
    clean = read_table(TableLayer(path=path, missing=[advised]), numbers=["BD"])
    assert clean.BD.dropna().tolist() == COVER.tolist()
    assert read_table(TableLayer(path=path, measured=[code]), numbers=["BD"]).BD.iloc[0] == code


@pytest.mark.parametrize(
    ("stored", "keys", "named"),
    [
        ([*range(180, 220), 32762, 32766], {}, "32762, 32766"),
        ([*range(60), -9999, -9998, -9998], {}, "-9999, -9998"),
        ([*range(60), -666666666], {}, "-666666666"),
        (np.int32([*range(60), 2**31 - 1]), {}, "2147483647"),
        ([*range(400, 1800), 9999], {}, "9999"),
        ([0, 0, 6000, 6000], {"quantity": "ndvi", "scale": 1e-4}, "0"),
        (
            [0, 15100, 15300],
            {"quantity": "temperature", "scale": 0.02, "offset": -273},
            "0",
        ),
        ([*range(40), 200], {"quantity": "canopy"}, "200"),
        (np.float32([1.5, 2.5, -3.4028235e38]), {}, r"-3\.4028235e\+38"),
    ],
)
def test_codes_among_stored_values_are_named(stored, keys, named):
    with pytest.raises(InputError, match=f"Mask {named}$"):
        check(stored, "a.tif", remedy="Mask {}", **keys)


def test_a_wrong_unit_is_not_called_a_code():
    with pytest.raises(InputError, match="reaches 309, outside the possible -90 to 90 °C"):
        check(np.arange(290, 310), "a.tif", "temperature")


def test_real_zeros_extremes_and_skewed_counts_pass():
    rng = np.random.default_rng(1)
    for size in [30, 225, 5000] * 30:
        some = rng.random(size) < 0.1
        check(rng.lognormal(3, 1.5, size).round(), "residents", "amount")
        check((some * rng.gamma(0.6, 15, size)).round(1), "rain")
        check(np.where(some, 100, rng.uniform(0, 2, size)), "water")
        check(np.where(some, 0, rng.uniform(20, 30, size)), "height")
        check(rng.normal(0, 3, size).round(), "winter", "temperature")
    check([0, 0, 1, 2, 99.9, 99.9], "lake", "share")
    check(np.arange(-1500, 500), "hundredths of a degree")


@pytest.mark.parametrize(("element", "code"), [("rain", 999.9), ("wind", 99.9)])
def test_one_coded_day_at_a_station_is_refused(tmp_path, element, code):
    days = pd.DataFrame({"date": pd.date_range("2020", periods=223), "tmax": 20, "humidity": 60})
    days = days.assign(rain=3 * COVER, wind=COVER / 3)
    days.loc[5, element] = code
    days.to_csv(path := tmp_path / "a.csv")
    with pytest.raises(InputError, match=f"{code}.*`missing"):
        read_daily(path, DailyTables(path=[path]))
    assert read_daily(path, DailyTables(path=[path], missing=[code]))[element].count() == 222


@pytest.mark.parametrize("element", ["tmax", "humidity"])
def test_a_station_that_writes_zero_for_no_value_is_asked_about(tmp_path, element):
    days = pd.DataFrame({"date": pd.date_range("2020", periods=223), "rain": 0, "wind": 0})
    days = days.assign(tmax=(COVER / 3 - 5).round(), humidity=30 + COVER)  # with real thaws
    days.to_csv(path := tmp_path / "a.csv")
    assert read_daily(path, DailyTables(path=[path])).tmax.eq(0).any()
    days.assign(**{element: (26 + COVER / 7) * (days.index % 30 > 0)}).to_csv(path)
    with pytest.raises(InputError, match=rf"'{element}' holds 0.*`measured: \[0\]`"):
        read_daily(path, DailyTables(path=[path]))
    assert read_daily(path, DailyTables(path=[path], measured=0))[element].min() == 0


def test_one_station_in_inches_or_fractions_is_named(tmp_path):
    days = pd.DataFrame({"date": pd.date_range("2020", periods=223), "tmax": 20, "wind": 3})
    good = days.assign(station="A", rain=COVER, humidity=30 + COVER)
    for wrong, cause in [({"rain": COVER / 100}, "inches"), ({"humidity": 0.6}, "humidity")]:
        pd.concat([good, good.assign(station="B", **wrong)]).to_csv(path := tmp_path / "a.csv")
        with pytest.raises(InputError, match=f"station 'B'.*{cause}"):
            read_daily(path, DailyTables(path=[path]))


def test_stations_on_either_longitude_convention_and_one_humidity_scale(tmp_path):
    rows = "station,lon,lat,HotDays35,R50mm,DrySpell,RH,Wind10\nA,286,40.7,3,2,9,65,20\n"
    (path := tmp_path / "a.csv").write_text(rows + "B,,,4,3,8,70,25\n")
    records = StationRecords(
        years=(1991, 2020), normals=path, stations={"B": {"lon": 285.5, "lat": 41}}
    )
    assert read_network(records).stations.lon.tolist() == [-74, -74.5]
    path.write_text(rows + "B,,,4,3,8,0.7,25\n")
    with pytest.raises(InputError, match=r"row 3: RH is 0\.7"):
        read_network(records)


@pytest.mark.parametrize("size", [12, 40, 400, 60_000])
def test_the_check_is_the_same_at_any_size(size):
    rng = np.random.default_rng(size)
    warm, coded = rng.normal(30, 1.5, size), np.arange(size) % 12 < 2
    for values in (warm, warm.round(1)):
        check(values, "t", "response")
        for code in (0, -9999, 255, -3.4028235e38):
            with pytest.raises(InputError, match="looks like a code"):
                check(np.where(coded, code, values), "t", "response")


def test_a_heap_of_minus_one_is_a_code_and_a_lone_large_count_is_not():
    rng = np.random.default_rng(0)
    for counts in (rng.poisson(0.8, 400), rng.poisson(4, 400), rng.integers(0, 30, 400)):
        check([*counts, 2000], "residents")
        with pytest.raises(InputError, match="holds -1,"):
            check([*counts, *[-1] * 40], "residents")


def test_ordinary_columns_of_no_known_quantity_pass():
    rng = np.random.default_rng(0)
    for size in [25, 400, 5000] * 20:
        for values in (
            rng.integers(0, 2, size),
            rng.integers(-1, 2, size),
            rng.normal(5, 2.5, size).round(),  # a mild winter, in whole degrees
            100 * rng.beta(0.3, 2, size) * (rng.random(size) < 0.2),
            rng.negative_binomial(0.4, 0.1, size),
            rng.lognormal(5, 2, size),
            np.repeat(rng.lognormal(11, 1.5, 25).round(), size // 25),  # one value a city
        ):
            check(values, "x")
            check(values, "y", "response")


def test_genuine_columns_pass(shared):
    tables = [pd.read_csv(path) for path in (shared / "mirror").glob("*/*/*/**/*.csv")]
    tables += [pd.read_csv(shared / "samples/madrid-centre-layers/cells.csv")]
    for path in (shared / "mirror").rglob("*.shp"):
        tables.append(pyogrio.read_dataframe(path, read_geometry=False))
    columns = [column for table in tables for _, column in table.select_dtypes("number").items()]
    assert len(columns) > 80
    for column in columns:
        check(column, column.name)


@pytest.mark.parametrize(("unit", "coolest"), [("", 27), ("°C", 8)])
def test_the_effects_study_refuses_zeros_among_temperatures(tmp_path, unit, coolest):
    warm = np.linspace(coolest, 33, len(COVER)).round(2)
    rows = pd.DataFrame({"t": np.r_[np.zeros(17), warm[17:]], "water": COVER * (COVER > 50)})
    rows.to_csv(path := tmp_path / "a.csv")
    table = EffectsTable(path=path, responses="t", predictors="water")
    with pytest.raises(InputError, match=r"'t' holds 0.*row 2.*Leave such cells empty"):
        read_city_table(table, "A", unit)
    rows.replace({"t": {0: np.nan}}).to_csv(path)
    read = read_city_table(table, "A", unit)
    assert read.responses.t.count() == 206 and read.predictors.water.notna().all()


def test_a_trend_is_not_fitted_through_a_code():
    days = [[120, 119, 32767, 117, 116]]
    with pytest.raises(InputError, match=r"Replace 32767 with NaN, or pass measured=\[32767\]"):
        mann_kendall(days, range(5))
    assert mann_kendall(np.ma.masked_equal(days, 32767), range(5)).slope[0] == -1
    assert mann_kendall(days, range(5), measured=[32767]).n[0] == 5


def test_value_ranges_of_columns_and_rasters():
    table = value_ranges(
        {"dem": np.float32([[0, 0], [7.5, np.nan]]), "t": [1, 2], "use": pd.Series(["a", "b"])}
    )
    np.testing.assert_allclose(table, [[3, 0, 7.5, 0, 200 / 3], [2, 1, 2, np.nan, np.nan]])


@pytest.mark.parametrize(
    ("heap", "is_code"),
    [
        ([200] * 4, False),
        ([200] * 5, True),
        ([5000], False),
        ([5000] * 2, True),
        ([200.37] * 9, False),
    ],
)
def test_a_tower_in_parts_is_no_heap_but_many_round_values_are(heap, is_code):
    with pytest.raises(InputError, match=f"holds {heap[0]}") if is_code else nullcontext():
        check([*np.unique(COVER), *heap], "height")
