"""Three-hourly weather reports with given long-term indicators, in the encoding of ISD-Lite."""

import gzip
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

MISSING = -9999
DAY_ENDS = 12  # UTC, which is 20:00 in Beijing
# How far each of a day's eight reports lies below its maximum; the warmest is at 06 UTC.
_BELOW_MAXIMUM = np.array([0.8, 0.9, 1.0, 0.7, 0.25, 0.0, 0.2, 0.55])


def _persistent(count: int, memory: float, rng: np.random.Generator) -> np.ndarray:
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.standard_normal(count))


def _level_reached_on(values: np.ndarray, days: float) -> float:
    """The level that `days` of the values reach."""
    return float(np.sort(values)[-max(round(days), 1)])


def _wet_days(dates: pd.DatetimeIndex, spell: float, rng: np.random.Generator) -> np.ndarray:
    """Wet days such that a month's longest dry run is `spell` days on average."""
    wetness, position = _persistent(len(dates), 0.45, rng), np.arange(len(dates))
    day = dates.day.to_numpy()
    starts, low, high = np.flatnonzero(day == 1), -3.0, 3.0
    for _ in range(20):
        wet = wetness > (middle := (low + high) / 2)
        run = np.minimum(position - np.maximum.accumulate(np.where(wet, position, -1)), day)
        longest = np.maximum.reduceat(run, starts).mean()
        low, high = (middle, high) if longest < spell else (low, middle)
    return wet


def hourly_reports(
    target: Mapping[str, float], years: tuple[int, int], rng: np.random.Generator
) -> pd.DataFrame:
    """ISD-Lite's twelve columns, by UTC time. The indicators of the full record equal `target`."""
    dates = pd.date_range(f"{years[0]}-01-01", f"{years[1]}-12-31")
    days, span = len(dates), years[1] - years[0] + 1
    tmax = 11 * np.cos(2 * np.pi * (dates.day_of_year.to_numpy() - 205) / 365.25)
    tmax += 2.5 * _persistent(days, 0.7, rng)
    tmax += 35 - _level_reached_on(tmax, span * target["HotDays35"])
    wind = np.exp(0.35 * _persistent(days, 0.5, rng))
    wind *= 10 / _level_reached_on(wind, span * target["Wind10"])
    rain = _wet_days(dates, target["DrySpell"], rng) * rng.gamma(0.6, 1, days)
    rain = np.where(
        rain > 0, 0.4 + 49.6 * rain / _level_reached_on(rain, span * target["R50mm"]), 0
    )

    temperature = tmax[:, None] - 7 * _BELOW_MAXIMUM
    humidity = 5 * _persistent(days, 0.6, rng)[:, None] + 14 * _BELOW_MAXIMUM
    humidity = np.minimum(humidity - humidity.mean() + target["RH"], 100)
    vapour = np.log(humidity / 100) + 17.625 * temperature / (243.04 + temperature)
    three_hours = rng.multinomial(np.rint(10 * rain).astype(int), rng.dirichlet([0.4] * 8, days))
    # Every report carries the last six hours, so neighbouring amounts overlap.
    six_hours = three_hours.ravel() + np.r_[0, three_hours.ravel()[:-1]]
    six_hours[(six_hours == 0) & (rng.random(8 * days) < 0.03)] = -1

    time = pd.date_range(dates[0] + pd.Timedelta(hours=DAY_ENDS - 21), periods=8 * days, freq="3h")
    columns = [
        *(time.year, time.month, time.day, time.hour),
        np.floor(10 * temperature + 1e-6),
        np.rint(2430.4 * vapour / (17.625 - vapour)),
        np.rint(10150 + 60 * _persistent(8 * days, 0.97, rng)),
        10 * rng.integers(1, 37, 8 * days),
        np.floor(10 * wind[:, None] * (1 - 0.6 * _BELOW_MAXIMUM) + 1e-6),
        *np.full((2, 8 * days), MISSING),
        six_hours,
    ]
    return pd.DataFrame(np.column_stack([np.ravel(column) for column in columns]).astype(int), time)


def with_gaps(
    reports: pd.DataFrame, rain_only_when_wet: bool, rng: np.random.Generator
) -> pd.DataFrame:
    """The reports with lost rows, lost values and one outage of three weeks."""
    reports = reports.copy()
    for column in (4, 5, 8, 11):
        reports.loc[rng.random(len(reports)) < 0.001, column] = MISSING
    if rain_only_when_wet:
        reports.loc[reports[11] == 0, 11] = MISSING
    kept = rng.random(len(reports)) > 0.001
    outage = rng.integers(len(reports) - 168)
    kept[outage : outage + 168] = False
    return reports[kept]


def write_isd_lite(reports: pd.DataFrame, folder: Path, station: str) -> None:
    """One compressed file a year, under NOAA's names."""
    layout = "%4d %02d %02d %02d" + "%6d" * 8 + "\n"
    for year, rows in reports.groupby(0):
        text = layout * len(rows) % tuple(rows.to_numpy().ravel().tolist())
        packed = gzip.compress(text.encode(), compresslevel=1, mtime=0)
        (folder / f"{station}-99999-{year}.gz").write_bytes(packed)
