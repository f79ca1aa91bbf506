"""One map of surface temperature from Landsat scenes that each see only part of a city."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.features import geometry_mask

from lib.geo.coordinates import WGS84, metric_crs, transformer
from lib.geo.raster import Raster, blank_raster
from lib.inputs.read.landsat import UNUSABLE
from lib.inputs.sources.job import Job, NoData
from lib.prose import listing, percent
from lib.store.exports import write_geotiff

SCALE, OFFSET = 0.00341802, 149 - 273.15  # from ST_B10's stored values to °C
CLEAR_SHARE = 0.8  # of a square, for a scene to count there
SEEN_SHARE = 0.5  # of the area's squares, for a season to count


def scene_on(grid: Raster, quality: Path, temperature: Path) -> tuple[np.ndarray, np.ndarray]:
    """A scene's mean °C in each square that it sees clearly, and the squares lost to gaps.

    A gap is a pixel under a clear sky without a temperature. USGS has no emissivity for it.
    """
    with rasterio.open(quality) as flags, rasterio.open(temperature) as band:
        stored, clear = band.read(1), (flags.read(1) & UNUSABLE) == 0
        measured, gap = clear & (stored > 0), clear & (stored == 0)
        parts = np.where(measured, stored * SCALE + OFFSET, np.nan), measured, gap
        mean, seen, gaps = (
            Raster(part.astype("float32"), band.transform, band.crs).warped(grid, "average").values
            for part in parts
        )
    return np.where(seen >= CLEAR_SHARE, mean, np.nan), gaps > 1 - CLEAR_SHARE


def levelled_mean(scenes: np.ndarray) -> np.ndarray:
    """The mean over the first axis, as if every scene had seen every cell that any has.

    Days differ by many degrees, so a plain mean would print each cloud's outline on the map. Least
    squares splits each value into its day's level and its cell's own temperature.
    """
    seen = np.isfinite(scenes).reshape(len(scenes), -1)
    values = np.nan_to_num(scenes.reshape(seen.shape).astype(float))
    weights = seen / np.maximum(seen.sum(axis=0), 1)
    plain = (weights * values).sum(axis=0)
    # The normal equations of the levels. Their smallest solution has a mean of 0.
    overlaps = np.diag(seen.sum(axis=1)) - weights @ seen.T
    levels = np.linalg.lstsq(overlaps, (seen * (values - plain)).sum(axis=1), rcond=1e-9)[0]
    return np.where(seen.any(axis=0), plain - levels @ weights, np.nan).reshape(scenes.shape[1:])


def seasonal_temperature(
    job: Job, by_season: dict[str, list[Path]], metres: float
) -> dict[str, Any]:
    """A response for each season in which enough was seen. Its files alternate QA and ST_B10."""
    crs = metric_crs(job.areas.total_bounds, WGS84)
    # The windows reach 2 km past the area, so they hold the whole of each cell that touches it.
    grid = blank_raster(transformer(WGS84, crs).transform_bounds(*job.bounds()), metres, crs)
    inside = ~geometry_mask(job.areas.to_crs(crs), grid.shape, grid.transform, all_touched=True)
    responses, (gapped, ever_seen) = {}, np.zeros((2, *grid.shape), bool)
    for season, files in by_season.items():
        scenes = []
        for quality, temperature in zip(files[::2], files[1::2], strict=True):
            celsius, gaps = scene_on(grid, quality, temperature)
            scenes.append(celsius)
            gapped |= gaps
            ever_seen |= np.isfinite(celsius)
        if scenes and np.isfinite(scenes)[:, inside].any(axis=0).mean() >= SEEN_SHARE:
            inputs = [[file.name for file in files], job.bounds(), metres]
            mean = grid.holding(levelled_mean(np.stack(scenes)).astype("float32"))
            write = partial(write_geotiff, mean, nodata=np.nan)
            path = job.cache.made("Landsat_surface_temperature.tif", inputs, write)
            responses[season] = {"path": path}
    job.notes.append(
        "The response is the temperature of the ground and roofs on clear mornings, from Landsat, "
        f"in squares of {metres:g} m. It is not the paper's UTCI, and varies far more "
        "than the air or what people feel. A season is the mean of its scenes, allowing for each "
        "day's own level where cloud hides a part. Landsat derives it with help from NDVI, so a "
        "small part of its link with vegetation is built in."
    )
    lost = (gapped & ~ever_seen)[inside].mean()
    never = (
        f"Landsat has no temperature on any date for {percent(lost)} of the area, "
        "because USGS lacks the ground's emissivity there."
    )
    if lost > 1 - SEEN_SHARE:
        raise NoData(f"{never} Use `source: gloutci`, or give a file.")
    causes = [never] if lost else []
    if unseen := [season for season in by_season if season not in responses]:
        causes.append(f"In {listing(unseen)}, the scenes show less than half of the area clearly.")
        if job.inputs.seasons or not responses:
            raise NoData(
                f"{' '.join(causes)} Change `seasons` or `first_month`, or raise `scenes`."
            )
        causes.append("Such a season has no response.")
    job.notes.append(" ".join(causes))
    named = "quantity" in job.inputs.model_fields_set
    quantity = {} if named else {"quantity": "Surface temperature"}
    return {"thermal": None, "responses": responses} | quantity
