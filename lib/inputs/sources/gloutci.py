"""GloUTCI-M: one global archive for each month, on Zenodo."""

from functools import partial
from pathlib import Path
from typing import Any

import rasterio

from lib.errors import InputError
from lib.inputs.case.source_settings import Gloutci
from lib.inputs.fetch.cache import cut_local
from lib.inputs.sources import zenodo
from lib.inputs.sources.archives import members
from lib.inputs.sources.job import About, Job

RECORD = 8310513
FIRST, LAST = (2000, 3), (2022, 10)
MARGIN_KM = 35  # the widest cells that the study allows still find their pixels

ABOUT = About(
    "GloUTCI-M",
    f"Zenodo {RECORD}",
    "CC BY 4.0",
    "Yang et al. (2024), doi:10.5194/essd-16-2407-2024",
    (f"{zenodo.RECORDS}/{RECORD}", "JSON"),
)


def size(job: Job, settings: Gloutci) -> float:
    """Bytes to expect."""
    return 270e6 * len(job.months(settings.first_month))


def _cut_month(job: Job, name: str, target: Path) -> None:
    archive = zenodo.named(zenodo.listing(job.cache, RECORD), name).fetched(job.cache, "zip")
    if len(rasters := members(archive, ".tif", ".tiff")) != 1:
        raise InputError(f"{name} holds {len(rasters)} GeoTIFFs, where one was expected.")
    cut_local(rasters[0], job.bounds(MARGIN_KM), target)
    with rasterio.open(target) as raster:
        if (kind := raster.dtypes[0]) != "int16":
            raise InputError(f"{name} stores {kind}, not int16, so its scale is unknown.")


def fetch(job: Job, settings: Gloutci) -> dict[str, Any]:
    """The months that the seasons need, cut to the area."""
    months = job.months(settings.first_month)
    if months[0] < FIRST or months[-1] > LAST:
        raise InputError("The product runs from 2000-03 to 2022-10. Change `first_month`.")
    paths = []
    for year, month in months:
        stem = f"GloUTCI-M_YEAR_{year}_MONTH_{month:02}"
        make = partial(_cut_month, job, f"{stem}.zip")
        paths.append(job.cache.made(f"{stem}.tif", job.bounds(MARGIN_KM), make))
    layer = {"path": paths, "scale": 0.01, "nodata": settings.nodata}
    quantity = {} if "quantity" in job.inputs.model_fields_set else {"quantity": "UTCI"}
    return {"thermal": layer | {"first_month": settings.first_month}} | quantity
