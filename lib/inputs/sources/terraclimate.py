"""TerraClimate: one variable over one box at a time, from the producer's subset service."""

import calendar
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

from scipy.io import netcdf_file

from lib.errors import InputError
from lib.indicators.seasons import Period
from lib.inputs.case.layers import RasterSeries
from lib.inputs.case.source_settings import TerraClimate, TerraClimateEt
from lib.inputs.fetch.web import TransientError
from lib.inputs.fetch.windows import Bounds
from lib.inputs.read import netcdf
from lib.inputs.sources.job import Job, Layers, padded, sampling, source
from lib.store.fingerprints import digest

SERVICE = "https://tds-proxy.nkn.uidaho.edu/thredds/ncss/grid"
CLIMATE = {"tmax": "tmax", "tmin": "tmin", "pre": "ppt", "vpd": "vpd"}
MARGIN_KM = 10  # two pixels, so that even a small area's file shows its grid


def _address(variable: str, bounds: Bounds, first: Period, last: Period) -> str:
    question = {
        "var": variable,
        **dict(zip(("west", "south", "east", "north"), bounds, strict=True)),
        "time_start": "{}-{:02}-01T00:00:00Z".format(*first),
        "time_end": "{}-{:02}-{}T00:00:00Z".format(*last, calendar.monthrange(*last)[1]),
        "horizStride": 1,
        "timeStride": 1,
        "disableProjSubset": "on",
        "addLatLon": "true",
        "accept": "netcdf",
    }
    return f"{SERVICE}/agg_terraclimate_{variable}_1950_CurrentYear_GLOBE.nc?{urlencode(question)}"


def _months(job: Job, settings: TerraClimate | TerraClimateEt) -> list[Period]:
    if not (isinstance(settings, TerraClimate) and settings.years):
        return job.months()
    first, last = settings.years
    return [(year, month) for year in range(first, last + 1) for month in range(1, 13)]


def _size(job: Job, settings: TerraClimate | TerraClimateEt) -> float:
    """Bytes to expect."""
    variables = 1 if job.study == "heat" else len(CLIMATE)
    values = len(_months(job, settings)) * job.km2(MARGIN_KM) / 16
    return variables * (4 * values + 1e4 * len(job.areas))


def _check(variable: str, months: list[Period], path: Path) -> None:
    """The service cuts a period short in silence, and NetCDF 3 reads a lost tail as zeros."""
    try:
        netcdf.opened(path).close()
        if path.read_bytes()[:4] in (b"CDF\x01", b"CDF\x02"):
            netcdf_file(path, mmap=False).close()  # reads every value
    except (InputError, ValueError, TypeError, IndexError):
        raise TransientError("a broken reply") from None
    _, periods, _ = netcdf.describe(path, RasterSeries(path=[path], band=1, variable=variable))
    if absent := sorted(set(months) - set(periods.values())):
        raise InputError(
            "It has no '{}' for {}-{:02}. Ask for other years.".format(variable, *absent[0])
        )


@source(
    "terraclimate",
    title="TerraClimate",
    version="as each file states",
    licence="CC0",
    credit="Abatzoglou et al. (2018), doi:10.1038/sdata.2017.191",
    check=sampling((_address("ppt", (117.1, 39.1, 117.2, 39.2), (2020, 1), (2020, 1)), "NetCDF")),
    size=_size,
)
def fetch(job: Job, settings: TerraClimate | TerraClimateEt) -> Layers:
    """One file for each variable and city, packed as the service sends it."""
    months, layers, versions = _months(job, settings), {}, set()
    for key, variable in ({"et_monthly": "aet"} if job.study == "heat" else CLIMATE).items():
        paths = []
        for area in job.areas:
            box = padded(area.bounds, MARGIN_KM + job.extra_km)
            url = _address(variable, box, months[0], months[-1])
            name = f"{digest(url)[:16]}/TerraClimate_{variable}.nc"
            paths.append(
                job.cache.file(url, name, "NetCDF", check=partial(_check, variable, months))
            )
            with netcdf.opened(paths[-1]) as data:
                versions.add(str(getattr(data, "version", "version not stated")))
        layers[key] = {"path": paths, "variable": variable}
    if len(versions) > 1:
        raise InputError(
            f"The files are of versions {' and '.join(sorted(versions))}, whose trends differ. "
            f"Delete sources/{job.cache.folder.name} in the cache and rerun."
        )
    job.restate(version=(version := versions.pop()))
    if job.study == "heat":
        job.notes.append(
            "The paper names no source of evapotranspiration. TerraClimate's is modelled on pixels "
            "of about 4 km and knows nothing of paving, so it hardly varies within a city."
        )
        return layers
    if version.lower() != "v1.0":
        job.notes.append(
            f"TerraClimate is as served today ({version}). The paper describes the original "
            "version, which rests on other reanalyses and so has other trends."
        )
    return {"climate": layers}
