"""Read NOAA's station files: hourly ISD-Lite and the daily Global Summary of the Day."""

import re
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from lib.errors import InputError
from lib.indicators.weather import relative_humidity
from lib.inputs.case.layers import TableLayer
from lib.inputs.read.tables import read_columns

_ISD_FIELDS = {4: "temperature", 5: "dew_point", 8: "wind", 10: "rain_1h", 11: "rain_6h"}
_GSOD_MISSING = {"TEMP": 9999.9, "DEWP": 9999.9, "MAX": 9999.9, "MXSPD": 999.9, "PRCP": 99.99}
# H and I mark a zero that nobody measured, with and without rain in the hourly reports.
_WHOLE_DAY_FLAGS = ["D", "F", "G"]
_PART_DAY_FLAGS = ["A", "B", "C", "E"]


def usaf_number(station: str) -> str:
    """A NOAA id without its WBAN part, where the USAF part names the station. Others stay."""
    station = re.sub(r"^(\d+)\.0$", r"\1", station)  # a whole number, saved as a decimal
    parts = re.fullmatch(r"(\w\d{5})-?(\d{5})", station)
    if not parts:
        return station
    return f"{parts[1]}-{parts[2]}" if parts[1] == "999999" else parts[1]


def isd_lite_files(paths: Sequence[Path]) -> dict[str, list[Path]]:
    """The files of each station, told by their names."""
    files: dict[str, list[Path]] = {}
    for path in sorted(paths):
        if not (named := re.fullmatch(r"(.+)-\d{4}(\.gz|\.txt)?", path.name)):
            raise InputError(f"{path.name} names no station. Keep names like 584770-99999-2015.gz.")
        files.setdefault(usaf_number(named[1]), []).append(path)
    return files


def _isd_rows(path: Path) -> pd.DataFrame:
    try:
        rows = pd.read_csv(path, sep=r"\s+", header=None, dtype="int64")
        if rows.shape[1] != 12:
            raise ValueError(f"it has {rows.shape[1]} columns")
        time = pd.to_datetime(rows[[0, 1, 2, 3]].set_axis(["year", "month", "day", "hour"], axis=1))
    except (ValueError, OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"{path.name} is not an ISD-Lite file of 12 whole numbers a row ({error}). "
            "A failed download often saves a web page under the file's name."
        ) from None
    return rows[list(_ISD_FIELDS)].rename(columns=_ISD_FIELDS).set_index(time.rename("time"))


def read_isd_lite(paths: Sequence[Path]) -> pd.DataFrame:
    """One station's reports by UTC time, in °C, m/s and mm. A trace of rain is 0 mm."""
    hours = pd.concat(map(_isd_rows, paths)).reset_index().drop_duplicates().set_index("time")
    if hours.index.has_duplicates:
        time = hours.index[hours.index.duplicated()][0]
        raise InputError(f"The station of {paths[0].name} has two different reports for {time}.")
    hours = hours.sort_index().replace(-9999, np.nan)
    return hours.replace({"rain_1h": {-1: 0}, "rain_6h": {-1: 0}}) / 10


def _gsod_rain(raw: pd.DataFrame, unreported_dry: bool) -> pd.Series:
    flag, amount = raw["PRCP_ATTRIBUTES"], (25.4 * raw["PRCP"]).round(1)
    rain = amount.where(flag.isin(_WHOLE_DAY_FLAGS))
    if not unreported_dry:
        return rain

    def in_year(days: pd.Series) -> pd.Series:
        return days.groupby([raw["STATION"], raw["DATE"].dt.year]).transform("sum")

    # Silence means a dry day only where the station speaks up on most of its wet ones.
    measured, unmeasured = in_year(amount > 0), in_year(amount.isna() | (flag == "H"))
    reports_rain = (measured > 0) & (measured >= unmeasured)
    # Dropping the odd wet day that has only a part's total would lose more rain than keeping it.
    partial = flag.isin(_PART_DAY_FLAGS) & (amount > 0)
    kept = partial & (in_year(partial) <= measured / 3)
    return rain.mask(reports_rain & ((flag == "I") | kept), amount)


def read_gsod(path: Path, unreported_dry: bool = True) -> pd.DataFrame:
    """Rows of station, name, lon, lat, date, tmax, rain, humidity and wind, in metric units.

    With `unreported_dry`, a day with neither an amount nor rain observed (flag I) has 0 mm in the
    years in which the station reports its rain. Without it, only totals over 24 hours count.
    """
    raw = read_columns(  # unchecked, since NOAA declares a code for each column
        TableLayer(path=path),
        text=["STATION", "NAME", "PRCP_ATTRIBUTES"],
        dates=["DATE"],
        numbers=["LONGITUDE", "LATITUDE", *_GSOD_MISSING],
        optional=["NAME", "LONGITUDE", "LATITUDE"],
    ).replace({name: {code: np.nan} for name, code in _GSOD_MISSING.items()})
    celsius = (raw[["TEMP", "DEWP", "MAX"]] - 32) / 1.8
    about = {"NAME": "name", "LONGITUDE": "lon", "LATITUDE": "lat", "DATE": "date"}
    # Rounding undoes NOAA's conversion: 10 m/s is stored as 19.4 knots, which is 9.98 m/s.
    return (
        raw.filter(list(about))
        .rename(columns=about)
        .assign(
            station=raw["STATION"].map(usaf_number),
            tmax=celsius["MAX"].round(1),
            rain=_gsod_rain(raw, unreported_dry),
            humidity=relative_humidity(celsius["TEMP"], celsius["DEWP"]),
            wind=(raw["MXSPD"] * 1852 / 3600).round(1),
        )
    )
