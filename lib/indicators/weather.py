"""From hourly weather reports to days.

A gap stays a gap throughout: it is never a dry, calm or cool day.
"""

import numpy as np
import pandas as pd

ELEMENTS = ["tmax", "rain", "humidity", "wind"]
INDICATORS = ["HotDays35", "R50mm", "DrySpell", "RH", "Wind10"]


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
