import gzip

import numpy as np
import pandas as pd
import pytest

from lib.errors import InputError
from lib.indicators.weather import (
    INDICATORS,
    daily_from_hourly,
    hour_nearest_midnight,
    relative_humidity,
)
from lib.inputs.read.noaa import isd_lite_files, read_gsod, read_isd_lite
from tests.chapters import defined_in

chapter = defined_in("30_risk_data")


def reports(step, **columns):
    """Two days of reports; the first covers the hours from 00 UTC on 1 June."""
    time = pd.date_range("2020-06-01", "2020-06-03", freq=step)[1:]
    usual = {"temperature": 20.0, "dew_point": 10.0, "wind": 3.0}
    return pd.DataFrame(usual | {"rain_1h": np.nan, "rain_6h": np.nan} | columns, time)


def one_year(**columns):
    usual = {"station": "a", "tmax": 20.0, "rain": 1.0, "humidity": 70.0, "wind": 3.0}
    date = pd.date_range("2021-01-01", "2021-12-31")
    return pd.DataFrame(usual | columns | {"date": date}, date)


def indicators(days, share=0.8):
    return chapter.yearly_indicators(
        chapter.monthly_indicators(days, chapter.Limits(), share)
    ).iloc[0]


def test_humidity_follows_the_tabulated_vapour_pressures():
    """Water saturates at 12.28 hPa at 10 °C, and at 23.39 hPa at 20 °C."""
    humidity = relative_humidity(pd.Series([20.0, 5.0]), pd.Series([10.0, 5.2]))
    assert humidity.tolist() == pytest.approx([100 * 12.28 / 23.39, 100], abs=0.1)


@pytest.mark.parametrize(
    ("step", "columns"),
    [
        ("3h", {"rain_6h": 6.0}),
        ("1h", {"rain_1h": 1.0}),
        ("1h", {"rain_1h": 1.0, "rain_6h": 6.0}),
    ],
)
def test_a_millimetre_an_hour_is_24_a_day_however_it_is_reported(step, columns):
    assert daily_from_hourly(reports(step, **columns), 0)["rain"].tolist() == [24, 24]


def test_hourly_amounts_every_third_hour_make_no_daily_total():
    assert daily_from_hourly(reports("3h", rain_1h=0.0), 0)["rain"].isna().all()


@pytest.mark.parametrize(("day_ends", "date"), [(0, 1), (6, 1), (12, 2), (18, 2)])
def test_rain_belongs_to_the_day_in_which_its_window_lies(day_ends, date):
    hours = reports("6h", rain_6h=0.0).reindex(pd.date_range("2020-05-30", "2020-06-05", freq="6h"))
    hours["rain_6h"] = np.where(hours.index == "2020-06-02 00:00", 50.0, 0.0)
    assert daily_from_hourly(hours, day_ends)["rain"].idxmax() == pd.Timestamp(2020, 6, date)


def test_days_end_near_local_midnight():
    assert [hour_nearest_midnight(lon) for lon in (5, 121, 175, -88)] == [0, 18, 12, 6]


def test_a_day_without_afternoon_reports_has_no_maximum():
    hours = reports("3h", rain_6h=0.0).drop(
        pd.to_datetime(["2020-06-01 15:00", "2020-06-01 18:00"])
    )
    days = daily_from_hourly(hours, 0)
    assert days.iloc[0].isna().all() and days.iloc[1].notna().all()


def test_limits_are_inclusive_and_spells_end_with_the_month():
    days = one_year()
    days.loc["2021-07-01":"2021-07-03", ["tmax", "rain", "wind"]] = [35, 50, 10]
    days.loc["2021-07-04", ["tmax", "rain", "wind"]] = [34.9, 49.9, 9.9]
    days.loc["2021-01-22":"2021-02-14", "rain"] = 0
    days.loc["2021-02-01":"2021-02-28", "humidity"] = 90
    found = indicators(days.sample(frac=1, random_state=0))
    assert found[["HotDays35", "R50mm", "Wind10"]].tolist() == [3, 3, 3]
    assert found["DrySpell"] == pytest.approx((10 + 14) / 12)
    assert found["RH"] == pytest.approx(days["humidity"].mean())


@pytest.mark.parametrize("absent_rows", [False, True])
def test_a_gap_is_neither_calm_nor_dry(absent_rows):
    days = one_year(wind=12.0)
    days.loc["2021-03-01":"2021-03-12", "rain"] = 0
    days.loc["2021-03-04":"2021-03-06", ["rain", "wind"]] = np.nan
    found = indicators(days.dropna() if absent_rows else days)
    assert (found["Wind10"], found["Wind10_seen"]) == (365, 362)
    assert found["DrySpell"] == pytest.approx(6 / 12)


@pytest.mark.parametrize(("lost", "complete"), [(6, True), (7, False), (30, False)])
def test_a_year_needs_four_fifths_of_every_month(lost, complete):
    days = one_year()
    days.loc["2021-06-01" : f"2021-06-{lost:02}", "rain"] = np.nan
    found = indicators(days)
    assert found[["R50mm", "DrySpell"]].notna().tolist() == [complete] * 2
    assert found["HotDays35"] == 0


def test_a_short_month_costs_that_month_and_not_its_year():
    first, second = one_year(), one_year()
    first.loc["2021-06-01":"2021-06-02", "tmax"] = 36
    first.loc["2021-07-01":"2021-07-30", "tmax"] = 36
    second.loc["2021-07-01":"2021-07-10", "tmax"] = 36
    second = second.drop(pd.date_range("2021-06-01", "2021-06-07"))
    days = pd.concat([first, second.assign(date=second.date + pd.DateOffset(years=1))])
    months = chapter.monthly_indicators(days, chapter.Limits(), 0.8)
    assert chapter.period_means(months, 1).loc["a", "HotDays35"] == 2 + (30 + 10) / 2
    assert chapter.period_means(months, 2).isna().all(axis=None)
    assert chapter.coverage_of(days, months, (2021, 2022)).loc["a", "tmax years"] == 1


def test_a_month_that_no_year_has_leaves_no_average_year():
    days = one_year().loc[:"2021-11-30"]
    months = chapter.monthly_indicators(days, chapter.Limits(), 0.8)
    assert chapter.period_means(months, 1).isna().all(axis=None)
    assert chapter.coverage_of(days, months, (2021, 2021)).loc["a", "tmax years"] == 0


@pytest.mark.parametrize(
    ("year", "rows", "extremes", "sums"),
    [(2016, 8782, [-24.4, 33.3], [694.1, 928.0]), (2018, 8759, [-22.8, 36.1], [976.3, 1205.5])],
)
def test_genuine_isd_lite_files(shared, year, rows, extremes, sums):
    hours = read_isd_lite([shared / f"samples/isd-lite/725300-{year}.gz"])
    assert len(hours) == rows
    assert hours["temperature"].agg(["min", "max"]).tolist() == pytest.approx(extremes)
    assert hours[["rain_1h", "rain_6h"]].sum().tolist() == pytest.approx(sums)
    rain = daily_from_hourly(hours, 6)["rain"]
    assert rain.count() > 330
    assert sums[0] * 0.9 < rain.sum() < sums[1] * 1.05  # adding both fields would nearly double it


def test_minus_one_is_a_trace_only_in_rain(tmp_path):
    path = tmp_path / "584770-99999-2015.gz"
    path.write_bytes(gzip.compress(b"2015 01 01 00 -1 -1 10200 0 -9999 0 -9999 -1\n"))
    assert list(isd_lite_files([path])) == ["584770"]
    row = read_isd_lite([path]).iloc[0]
    assert row[["temperature", "dew_point", "rain_6h"]].tolist() == [-0.1, -0.1, 0]
    assert row[["wind", "rain_1h"]].isna().all()


@pytest.mark.parametrize(
    "content",
    [b"<html>Moved</html>", gzip.compress(b"2015 01 01 00 5\n"), gzip.compress(b"1" * 99)[:-9]],
    ids=["web page", "short line", "cut off"],  # gzip stamps the time, and workers must agree
)
def test_a_failed_download_is_named(tmp_path, content):
    (path := tmp_path / "584770-99999-2015.gz").write_bytes(content)
    with pytest.raises(InputError, match=r"584770-99999-2015\.gz is not an ISD-Lite file"):
        read_isd_lite([path])


def test_gsod_units_codes_and_flags(tmp_path):
    (path := tmp_path / "58477099999.csv").write_text(
        '"STATION","DATE","TEMP","DEWP","MXSPD","MAX","PRCP","PRCP_ATTRIBUTES"\n'
        '"58477099999","2015-07-01","  68.0","  50.0"," 19.4","  95.0"," 1.97","G"\n'
        '"58477099999","2015-07-02","  68.0","9999.9","999.9","9999.9","99.99"," "\n'
        '"58477099999","2015-07-03","  68.0","  50.0","  5.0","  80.0"," 0.00","I"\n'
        '"58477099999","2015-07-04","  68.0","  50.0","  5.0","  80.0"," 0.10","A"\n'
    )
    days = read_gsod(path)
    assert days.iloc[0][["station", "tmax", "rain", "wind"]].tolist() == ["584770", 35, 50, 10]
    assert days["humidity"].iloc[0] == pytest.approx(52.5, abs=0.1)
    assert days.iloc[1][["tmax", "humidity", "wind"]].isna().all()
    np.testing.assert_equal(days["rain"].tolist(), [50, np.nan, 0, np.nan])


@pytest.mark.parametrize(
    ("reports", "rain"),
    [
        ("1,G 0,I 0,H", [25.4, 0, np.nan]),
        ("0,I 99.99, 0,I", [np.nan] * 3),  # no gauge
        ("1,G 0,I 99.99, 0,H", [25.4, np.nan, np.nan, np.nan]),  # most rain goes unmeasured
        ("1,G 1,F 2,E 0,E 0,I", [25.4, 25.4, 50.8, np.nan, 0]),
        ("1,G 2,E 0,I", [25.4, np.nan, 0]),  # too many parts of days
    ],
)
def test_silence_is_dry_only_in_a_year_in_which_rain_is_reported(tmp_path, reports, rain):
    days = [f"2015-07-0{day},{report}" for day, report in enumerate(reports.split(), 1)]
    (path := tmp_path / "58477099999.csv").write_text(
        "STATION,TEMP,DEWP,MXSPD,MAX,DATE,PRCP,PRCP_ATTRIBUTES\n"
        + "".join(f"58477099999,68,50,5,80,{day}\n" for day in [*days, "2016-07-01,0,I"])
    )
    np.testing.assert_equal(read_gsod(path)["rain"].tolist(), [*rain, np.nan])
    whole_days = reports.count("G") + reports.count("F")
    assert read_gsod(path, unreported_dry=False)["rain"].count() == whole_days


def older_gsod(shared, tmp_path, pattern):
    """Genuine fixed-width files, as the CSV that NOAA now serves."""
    spans = {"STATION": (0, 6), "DATE": (14, 22), "TEMP": (24, 30), "DEWP": (35, 41)}
    spans |= {"MXSPD": (88, 93), "MAX": (102, 108), "PRCP": (118, 123)}
    spans |= {"PRCP_ATTRIBUTES": (123, 124)}
    rows = pd.concat(
        pd.read_fwf(path, colspecs=list(spans.values()), names=list(spans), skiprows=1, dtype=str)
        for path in (shared / "samples/gsod/op").glob(pattern)
    )
    rows.assign(DATE=pd.to_datetime(rows.DATE)).to_csv(tmp_path / "gsod.csv", index=False)
    return read_gsod(tmp_path / "gsod.csv")


def average_year(days, min_years):
    return chapter.period_means(chapter.monthly_indicators(days, chapter.Limits(), 0.8), min_years)[
        INDICATORS
    ]


def test_cape_town_is_silent_when_dry(shared, tmp_path):
    days = older_gsod(shared, tmp_path, "688160-*")
    totals = days.groupby(days.date.dt.year).rain.sum().loc[:2015]
    # The files' inches added up. The reader rounds each day to 0.1 mm.
    assert totals.tolist() == pytest.approx([633, 549, 575, 361, 373, 396, 680, 660, 321], rel=0.01)
    assert average_year(days, 6).notna().all(axis=None)


def test_swiss_half_days_leave_only_rain_unknown(shared, tmp_path):
    known = average_year(older_gsod(shared, tmp_path, "066*"), 1).count()
    assert known.tolist() == [4, 0, 0, 4, 4]


def test_moshi_has_too_few_days_for_anything(shared, tmp_path):
    assert average_year(older_gsod(shared, tmp_path, "637900-*"), 1).count().sum() == 0


def test_zhejiang_keeps_a_year_with_two_short_months(shared):
    days = pd.concat(map(read_gsod, (shared / "samples/gsod/zhejiang").rglob("*.csv")))
    means = average_year(days, 1)
    # The plain means of the two years' hot days; the short months rest on one year.
    assert means.HotDays35[["584770", "585560"]].tolist() == pytest.approx([19.5, 54.5], rel=0.05)
    assert means.loc["582390"].isna().tolist() == [False, True, True, False, False]


def test_the_two_coldest_days_of_a_gsod_year_are_no_code(tmp_path):
    days = pd.DataFrame({"DATE": pd.date_range("2020", periods=60), "STATION": "72530094846"})
    days = days.assign(MAX=np.r_[-1, -1, 0.5 + np.arange(58)], TEMP=10, DEWP=5, MXSPD=9, PRCP=0)
    days.assign(PRCP_ATTRIBUTES="G").to_csv(path := tmp_path / "a.csv")
    assert read_gsod(path).tmax.min() == -18.3
