"""3D-GloBFP: zipped shapefiles on figshare, each named after its bounds."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely

from lib.errors import InputError
from lib.inputs.case.source_settings import Globfp
from lib.inputs.fetch.web import Forbidden, Web
from lib.inputs.read.features import members
from lib.inputs.read.vectors import field_called
from lib.inputs.sources.job import About, Job, NoData, features_in

API = "https://api.figshare.com/v2/articles"
DOWNLOAD = "https://api.figshare.com/v2/file/download"
ARTICLES = [
    28879733, 28881749, 28882700, 28889813, 28890593,
    28891631, 28903454, 28903853, 28904453, 28906499,
]  # fmt: skip
PAGE = 1000
_NAME = re.compile(r"(\d+)" + r"_(-?\d+(?:\.\d+)?)" * 4 + r".*\.zip")


def _by_either_route(file: dict[str, Any], get: Callable[[str], Any]) -> Any:
    """figshare's download host at times refuses a file that its API hands over."""
    try:
        return get(file["download_url"])
    except Forbidden:
        return get(f"{DOWNLOAD}/{int(file['id'])}")


def _sample(web: Web) -> None:
    for article in ARTICLES:
        for file in web.json(f"{API}/{article}/files?limit=10&offset=0"):
            if _NAME.fullmatch(file["name"]):
                _by_either_route(file, partial(web.sample, kind="zip"))
                return
    raise InputError("No file in its listing is named after its bounds.")


ABOUT = About(
    "3D-GloBFP",
    "2020",
    "CC BY 4.0",
    "Che et al. (2024), doi:10.5281/zenodo.15487037",
    _sample,
)


def size(job: Job, settings: Globfp) -> float:
    """Bytes to expect: whole tiles, whose sizes only the listing gives."""
    return 500e6


def _listed(job: Job) -> list[dict[str, Any]]:
    files: list[dict[str, Any]] = []
    for article in ARTICLES:
        first = len(files)
        # Until a page brings nothing new, since a server may send fewer than it is asked for.
        while True:
            page = job.cache.reply(
                f"{API}/{article}/files?limit={PAGE}&offset={len(files) - first}"
            )
            if not page or page[0] in files[first:]:
                break
            files += page
    return files


def _gather(job: Job, target: Path) -> None:
    box, parts = shapely.box(*job.bounds()), []
    named = [(match, file) for file in _listed(job) if (match := _NAME.fullmatch(file["name"]))]
    if not named:
        raise InputError("No file in its listing is named after its bounds.")
    # A tile may be listed twice. The smaller file is then only a part of it.
    named.sort(key=lambda pair: pair[1].get("size", 0))
    tiles = {match.groups(): file for match, file in named}
    for tile, file in sorted(tiles.items()):
        if box.intersects(shapely.box(*map(float, tile[1:]))):
            checksum = f"md5:{file['computed_md5']}" if file.get("computed_md5") else None
            name = f"{int(file['id'])}/{'_'.join(tile)}.zip"
            get = partial(job.cache.file, name=name, kind="zip", checksum=checksum)
            archive = _by_either_route(file, get)
            if not (shapefiles := members(archive, [".shp"])):
                raise InputError(f"{file['name']} holds no shapefile.")
            for address in shapefiles:
                frame = features_in(address, job.bounds())
                heights = frame[field_called(frame, "Height", file["name"])]
                parts.append(gpd.GeoDataFrame({"height": heights}, geometry=frame.geometry))
    if not sum(map(len, parts)):
        raise NoData("It has no building in this place.")
    # A building on a tile's edge is in both tiles.
    buildings = pd.concat(parts, ignore_index=True)
    buildings[~buildings.geometry.to_wkb().duplicated()].to_file(target, layer="buildings")


def fetch(job: Job, settings: Globfp) -> dict[str, Any]:
    """The area's footprints in one file."""
    path = job.cache.made("3D-GloBFP.gpkg", job.bounds(), partial(_gather, job))
    job.notes.append(
        "Buildings are 3D-GloBFP's for 2020, whose heights are modelled and which has no floor "
        "counts. The paper's Gaode buildings are proprietary."
    )
    return {"buildings": {"path": path, "height": "height"}}
