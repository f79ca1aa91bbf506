"""From hourly reports to days, and from days to yearly counts of extreme weather.

A gap stays a gap throughout: it is never a dry, calm or cool day.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

ELEMENTS = ["tmax", "rain", "humidity", "wind"]
INDICATORS = ["HotDays35", "R50mm", "DrySpell", "RH", "Wind10"]
COUNTS = ["HotDays35", "R50mm", "Wind10"]


@dataclass(frozen=True)
class Limits:
    """A day is hot, very wet or windy from its limit up, and dry below `dry_mm`."""

    hot_c: float = 35
    heavy_mm: float = 50
    windy_ms: float = 10
    dry_mm: float = 0.1


def relative_humidity(temperature: pd.Series, dew_point: pd.Series) -> pd.Series:
    """Percent, from °C, by the Magnus formula over water."""
    saturated, actual = (np.exp(17.625 * t / (243.04 + t)) for t in (temperature, dew_point))
    return (100 * actual / saturated).clip(upper=100)


def hour_nearest_midnight(lon: float) -> int:
    """Of 00, 06, 12 and 18 UTC, the hour nearest to midnight at a longitude."""
    return 6 * round(-lon / 90) % 24


def daily_from_hourly(hours: pd.DataFrame, day_ends: int) -> pd.DataFrame:
    """One station's `ELEMENTS` by date, for days that end at `day_ends` UTC.

    `hours` is indexed by UTC time, with temperature, dew_point, wind, rain_1h and rain_6h. A day
    is four six-hour windows and needs a value in each. A window's rain is the six-hour amount at
    its end, or else the sum of all six hourly amounts, so no rain is counted twice.
    """
    ends = hours.index.ceil("6h")
    windows = hours.groupby(ends)
    six_hours = hours["rain_6h"].where(hours.index == ends).groupby(ends).max()
    humidity = relative_humidity(hours["temperature"], hours["dew_point"])
    quarters = pd.DataFrame(
        {
            "tmax": windows["temperature"].max(),
            "rain": six_hours.fillna(windows["rain_1h"].sum(min_count=6)),
            "humidity": humidity.groupby(ends).mean(),
            "wind": windows["wind"].max(),
        }
    )
    # A day takes the date that holds most of it, and the later one where it is cut in half.
    shift = pd.Timedelta(hours=(24 if day_ends >= 12 else 0) - day_ends - 3)
    days = quarters.groupby((quarters.index + shift).floor("D").rename("date"))
    daily = days.agg({"tmax": "max", "rain": "sum", "humidity": "mean", "wind": "max"})
    return daily.where(days.count() == 4).round(6)


def monthly_indicators(days: pd.DataFrame, limits: Limits, min_share: float) -> pd.DataFrame:
    """The `INDICATORS` by station, year and month, from rows of station, date and `ELEMENTS`.

    An element needs `min_share` of a month's days. A count is the rate among the known days times
    the month's length; the column ending in `_seen` is the plain count. A gap ends a dry spell.
    """
    days = days.sort_values(["station", "date"], ignore_index=True)
    date = days["date"].dt
    month = [days["station"], date.year.rename("year"), date.month.rename("month")]
    known = days[ELEMENTS].groupby(month).count()
    length = date.days_in_month.groupby(month).first()
    known = known.where(known.div(length, axis=0) >= min_share)

    table = pd.DataFrame(index=known.index)
    extremes = {"tmax": limits.hot_c, "rain": limits.heavy_mm, "wind": limits.windy_ms}
    for name, (element, limit) in zip(COUNTS, extremes.items(), strict=True):
        seen = (days[element] >= limit).groupby(month).sum().where(known[element].notna())
        table[name], table[f"{name}_seen"] = seen * length / known[element], seen
    dry = days["rain"] < limits.dry_mm
    continues = dry & (days["date"].diff() == pd.Timedelta(days=1)) & (date.day > 1)
    continues &= days["station"] == days["station"].shift()
    spell = dry.groupby((~continues).cumsum()).cumsum()
    table["DrySpell"] = spell.groupby(month).max().where(known["rain"].notna())
    table["RH"] = days["humidity"].groupby(month).mean().where(known["humidity"].notna())
    return table[INDICATORS + [f"{name}_seen" for name in COUNTS]]


def _weighted(months: pd.DataFrame) -> pd.DataFrame:
    """Humidity times the month's `days`, so that it can be added up like a count."""
    first = pd.to_datetime(months.index.to_frame()[["year", "month"]].assign(day=1))
    days = first.dt.days_in_month.where(months["RH"].notna())
    return months.assign(RH=months["RH"] * days, days=days)


def _whole_years(weighted: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    table = weighted.groupby(by).sum(min_count=12)
    table["RH"] /= table.pop("days")
    table["DrySpell"] /= 12
    return table


def yearly_indicators(months: pd.DataFrame) -> pd.DataFrame:
    """By station and year: counts add up and the rest is averaged. A year needs all its months."""
    return _whole_years(_weighted(months), ["station", "year"])


def period_means(months: pd.DataFrame, min_years: int) -> pd.DataFrame:
    """Each station's average year: every calendar month is its mean over the years that have it.

    A station needs each calendar month in at least `min_years`.
    """
    calendar = _weighted(months).groupby(["station", "month"])
    return _whole_years(calendar.mean().where(calendar.count() >= min_years), ["station"])


def coverage(days: pd.DataFrame, months: pd.DataFrame, period: tuple[int, int]) -> pd.DataFrame:
    """By station and element: the percentage of days known, and the scarcest month's years."""
    length = len(pd.date_range(f"{period[0]}-01-01", f"{period[1]}-12-31"))
    known = 100 * days.groupby("station")[ELEMENTS].count() / length
    calendar = months[["HotDays35", "R50mm", "RH", "Wind10"]].groupby(["station", "month"]).count()
    stations = calendar.set_axis(ELEMENTS, axis=1).groupby("station")
    scarcest = stations.min().where(stations.count() == 12, 0)
    return known.add_suffix(" %").join(scarcest.add_suffix(" years"))
