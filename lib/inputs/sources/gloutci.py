"""GloUTCI-M: one global archive for each month, on Zenodo."""

from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path

import rasterio

from lib.errors import InputError
from lib.inputs.case.source_settings import Gloutci
from lib.inputs.fetch.cache import Cache
from lib.inputs.fetch.progress import Progress
from lib.inputs.fetch.web import Web
from lib.inputs.fetch.windows import cut
from lib.inputs.read.vectors import members
from lib.inputs.sources import zenodo
from lib.inputs.sources.job import Job, Layers, source

RECORD = 8310513
FIRST, LAST = (2000, 3), (2022, 10)
AT_ONCE = 4  # Zenodo throttles each connection, and allows a guest 60 requests a minute
MARGIN_KM = 35  # the widest cells that the study allows still find their pixels


def _cut_month(job: Job, file: zenodo.Listed, cache: Cache, target: Path) -> None:
    archive, name = file.fetched(cache, "zip"), file.name
    if len(rasters := members(archive, [".tif", ".tiff"])) != 1:
        raise InputError(f"{name} holds {len(rasters)} GeoTIFFs, where one was expected.")
    cut(rasters[0], job.bounds(MARGIN_KM), target)
    with rasterio.open(target) as raster:
        if (kind := raster.dtypes[0]) != "int16":
            raise InputError(f"{name} stores {kind}, not int16, so its scale is unknown.")


def _cut_months(job: Job, files: list[zenodo.Listed]) -> list[Path]:
    """Several months at once, each through a connection of its own."""
    folder, web = job.cache.folder, job.cache.web
    ahead = sum(file.size for file in files if not (folder / file.cached_as).exists())
    progress = Progress(web.tell, job.about.title, ahead) if web else None
    caches = [Cache(folder, web and Web(web.tell, progress=progress)) for _ in files]

    def month(file: zenodo.Listed, cache: Cache) -> Path:
        name = file.name.replace(".zip", ".tif")
        return cache.made(name, job.bounds(MARGIN_KM), partial(_cut_month, job, file, cache))

    try:
        with ThreadPoolExecutor(AT_ONCE) as pool:
            # A failure cancels the months that wait. Offline, each must count what it holds.
            months = [pool.submit(month, *pair) for pair in zip(files, caches, strict=True)]
            wait(months, return_when=FIRST_EXCEPTION)
            pool.shutdown(cancel_futures=bool(web))
        return [future.result() for future in months]
    finally:
        for cache in caches:
            job.cache.join(cache)


@source(
    "gloutci",
    title="GloUTCI-M",
    version=f"Zenodo {RECORD}",
    licence="CC BY 4.0",
    credit="Yang et al. (2024), doi:10.5194/essd-16-2407-2024",
    check=partial(zenodo.sample, RECORD),
    size=lambda job, settings: 270e6 * len(job.months()),
)
def fetch(job: Job, settings: Gloutci) -> Layers:
    """The months that the seasons need, cut to the area."""
    months = job.months()
    if months[0] < FIRST or months[-1] > LAST:
        raise InputError("The product runs from 2000-03 to 2022-10. Change `first_month`.")
    listed = zenodo.listing(job.cache.reply, RECORD)
    names = [f"GloUTCI-M_YEAR_{year}_MONTH_{month:02}.zip" for year, month in months]
    paths = _cut_months(job, [zenodo.named(listed, name) for name in names])
    layer = {"path": paths, "scale": 0.01, "nodata": settings.nodata}
    quantity = {} if "quantity" in job.inputs.model_fields_set else {"quantity": "UTCI"}
    return {"thermal": layer | {"first_month": settings.first_month}} | quantity
