"""Codes for "missing" are refused, and real zeros and extremes are not."""

import numpy as np
import pandas as pd
import pytest

from lib.errors import InputError
from lib.inputs.case.layers import TableLayer
from lib.inputs.case.risk import DailyTables, StationRecords
from lib.inputs.read.missing import refuse_codes
from lib.inputs.read.stations import read_daily, read_network
from lib.inputs.read.tables import read_table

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
        refuse_codes(stored, "a.tif", "Mask {}", **keys)


def test_a_wrong_unit_is_not_called_a_code():
    with pytest.raises(InputError, match="reaches 309, outside the possible -90 to 90 °C"):
        refuse_codes(np.arange(290, 310), "a.tif", "Mask {}", "temperature")


def test_real_zeros_extremes_and_skewed_counts_pass():
    rng = np.random.default_rng(1)
    for size in [30, 225, 5000] * 30:
        some = rng.random(size) < 0.1
        refuse_codes(rng.lognormal(3, 1.5, size).round(), "residents", "{}", "amount")
        refuse_codes((some * rng.gamma(0.6, 15, size)).round(1), "rain", "{}")
        refuse_codes(np.where(some, 100, rng.uniform(0, 2, size)), "water", "{}")
        refuse_codes(np.where(some, 0, rng.uniform(20, 30, size)), "height", "{}")
        refuse_codes(rng.normal(0, 3, size).round(), "winter", "{}", "temperature")
    refuse_codes([0, 0, 1, 2, 99.9, 99.9], "lake", "{}", "share")
    refuse_codes(np.arange(-1500, 500), "hundredths of a degree", "{}")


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
    with pytest.raises(InputError, match=rf"{element} is exactly 0.*`measured: \[0\]`"):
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
