"""NOAA's GSOD and ISD-Lite: one file for each station and year, and a history of the stations."""

import gzip
import math
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from lib.errors import InputError
from lib.geo.coordinates import WGS84, equal_area_crs
from lib.inputs.case.source_settings import Noaa
from lib.inputs.fetch.web import Absent, TransientError
from lib.inputs.read.noaa import usaf_number
from lib.inputs.sources.job import Job, Layers, NoData, padded, sampling, source
from lib.prose import counted, listing

ISD = "https://noaa-isd-pds.s3.amazonaws.com"
GSOD = "https://noaa-gsod-pds.s3.amazonaws.com"
COLUMNS = ["USAF", "WBAN", "STATION NAME", "LAT", "LON", "BEGIN", "END"]
_HISTORY = f"{ISD}/isd-history.csv", "data"
_DAILY = f"{GSOD}/2015/58477099999.csv", "data"
_HOURLY = f"{ISD}/isd-lite/data/2015/584770-99999-2015.gz", "gzip"


def _size(job: Job, settings: Noaa) -> float:
    """Bytes to expect."""
    files = (len(settings.stations) or settings.count) * (settings.years[1] - settings.years[0] + 1)
    return 3e6 + files * (90e3 if settings.source == "gsod" else 160e3)


def _check_history(path: Path) -> None:
    if absent := set(COLUMNS) - set(pd.read_csv(path, nrows=0, encoding="latin-1")):
        raise InputError(f"The station history has no column {min(absent)}.")


def _check_gsod(path: Path) -> None:
    if b"STATION" not in path.read_bytes()[:20]:
        raise InputError("A GSOD file does not begin with its header.")


def _check_gzip(path: Path) -> None:
    try:
        gzip.decompress(path.read_bytes())
    except (EOFError, OSError, zlib.error):
        raise TransientError("a broken reply") from None


def _history(job: Job) -> pd.DataFrame:
    """One row for each pair of ids that has a position."""
    path = job.cache.file(_HISTORY[0], "isd-history.csv", "data", check=_check_history)
    rows = pd.read_csv(path, dtype=str, keep_default_na=False, encoding="latin-1")
    rows = rows.assign(
        lon=pd.to_numeric(rows.LON, errors="coerce"),
        lat=pd.to_numeric(rows.LAT, errors="coerce"),
        id=rows.USAF + "-" + rows.WBAN,
    )
    placed = (rows.lon.abs() <= 180) & (rows.lat.abs() <= 90) & ((rows.lon != 0) | (rows.lat != 0))
    rows = rows[placed & rows.id.str.fullmatch(r"\w{6}-\d{5}")]
    return rows.assign(station=rows.id.map(usaf_number)).sort_values(["END", "id"], ascending=False)


def _nearest(job: Job, history: pd.DataFrame, settings: Noaa) -> list[str]:
    """Stations within reach. Those inside the area come in the order that spreads them best."""
    west, south, east, north = padded(job.areas.total_bounds, settings.max_km)
    near = history[history.lon.between(west, east) & history.lat.between(south, north)]
    near = near.drop_duplicates("station").set_index("station").sort_index()
    crs = equal_area_crs((west + east) / 2, (south + north) / 2)
    points = gpd.GeoSeries.from_xy(near.lon, near.lat, crs=WGS84).to_crs(crs)
    area = job.areas.to_crs(crs).union_all()
    km = (points.distance(area) / 1000).sort_values(kind="stable")
    # First the most central, and then each time the one furthest from those taken.
    gaps, inside = -points[km.index[km == 0]].distance(area.centroid), []
    while len(gaps):
        inside.append(gaps.idxmax())
        further = points[gaps.index].distance(points[inside[-1]])
        gaps = (further if len(inside) == 1 else gaps.clip(upper=further)).drop(inside[-1])
    return inside + list(km.index[(km > 0) & (km <= settings.max_km)])


def _ids_by_year(rows: pd.DataFrame, years: range) -> dict[int, list[str]]:
    """A station changes its second id now and then. The one that covers most of a year leads."""
    spans = [(row.id, int(row.BEGIN), int(row.END)) for row in rows.itertuples()]
    by_year = {}
    for year in years:
        cover = {
            i: min(end, year * 10**4 + 1231) - max(begin, year * 10**4) for i, begin, end in spans
        }
        if ids := sorted((i for i in cover if cover[i] > 0), key=lambda i: -cover[i]):
            by_year[year] = ids
    return by_year


def _file(job: Job, product: str, station_id: str, year: int) -> Path:
    if product == "gsod":
        name = f"{year}/{station_id.replace('-', '')}.csv"
        return job.cache.file(f"{GSOD}/{name}", f"gsod/{name}", "data", check=_check_gsod)
    name = f"isd-lite/data/{year}/{station_id}-{year}.gz"
    return job.cache.file(f"{ISD}/{name}", name, "gzip", check=_check_gzip)


def _files(job: Job, ids: dict[int, list[str]], product: str) -> list[Path]:
    paths = []
    for year, candidates in ids.items():
        for station_id in candidates:
            with suppress(Absent):  # the history does not promise every year
                paths.append(_file(job, product, station_id, year))
                break
    return paths


_noaa = partial(
    source,
    folder="noaa",
    version="as retired in August 2025",
    licence="free to use; data from outside the US, and products of them, may not be passed on",
    size=_size,
)


@_noaa(
    "gsod",
    title="NOAA GSOD",
    credit="Global Summary of the Day, NOAA NCEI",
    check=sampling(_HISTORY, _DAILY),
)
@_noaa(
    "isd-lite",
    title="NOAA ISD-Lite",
    credit="Integrated Surface Database and Global Summary of the Day, NOAA NCEI",
    check=sampling(_HISTORY, _HOURLY, _DAILY),
)
def fetch(job: Job, settings: Noaa) -> Layers:
    """The files and positions of the listed stations, or of the nearest with enough years."""
    history, years = _history(job), range(settings.years[0], settings.years[1] + 1)
    listed = [usaf_number(station) for station in settings.stations]
    needed = 1 if listed else math.ceil(len(years) / 2)
    files: dict[str, list[Path]] = {"gsod": [], "isd-lite": []}
    stations: dict[str, dict[str, Any]] = {}
    for station in listed or _nearest(job, history, settings):
        if (rows := history[history.station == station]).empty:
            raise InputError(
                f"The station history has no '{station}'. Give six-digit USAF numbers."
            )
        ids = _ids_by_year(rows, years)
        if len(ids) >= needed and job.cache.web:
            job.cache.web.tell(f"station {station}")
        station_files = _files(job, ids, settings.source) if len(ids) >= needed else []
        if len(station_files) >= needed:
            files[settings.source] += station_files
            files["gsod"] += _files(job, ids, "gsod") if settings.source != "gsod" else []
            lon, lat, name = rows.iloc[0][["lon", "lat", "STATION NAME"]]
            stations[station] = {"lon": lon, "lat": lat, "name": name.title() or None}
        elif listed:
            raise InputError(f"Station {station} has no file for {years[0]} to {years[-1]}.")
        if not listed and len(stations) == settings.count:
            break
    if not stations:
        raise NoData(
            f"No station within {settings.max_km:g} km has files for half of {years[0]} to "
            f"{years[-1]}. Change `years` or `max_km`."
        )
    names = [place["name"] or key for key, place in stations.items()]
    if job.key == "baseline":
        job.notes.append(
            f"The baseline is counted from the NOAA records of {counted(len(names), 'station')}: "
            f"{listing(names)}. The paper used China's climate normals at 11 stations, which need "
            "an account."
        )
    if settings.source == "isd-lite":
        job.notes.append(
            f"In the {job.key} period, rain comes from GSOD's daily totals at each station that "
            "has them, because ISD-Lite leaves out totals over 12 and 24 hours."
        )
    layer = settings.model_dump(include={"years", "day_ends_utc", "held_out"})
    layer |= {name.replace("-", "_"): paths for name, paths in files.items() if paths}
    return {job.key: layer | {"stations": stations}}
