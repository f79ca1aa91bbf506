"""3D-GloBFP: zipped shapefiles on figshare, each named after its bounds."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely

from lib.errors import InputError
from lib.inputs.case.source_settings import Globfp
from lib.inputs.fetch.web import Forbidden, Web
from lib.inputs.read.vectors import field_called
from lib.inputs.sources.job import Job, Layers, NoData, features_in, shapefiles, source

API = "https://api.figshare.com/v2/articles"
DOWNLOAD = "https://api.figshare.com/v2/file/download"
ARTICLES = [
    28879733, 28881749, 28882700, 28889813, 28890593,
    28891631, 28903454, 28903853, 28904453, 28906499,
]  # fmt: skip
PAGE = 1000
File = dict[str, Any]  # as a listing describes it
_NAME = re.compile(r"(\d+)" + r"_(-?\d+(?:\.\d+)?)" * 4 + r".*\.zip")


def _by_either_route(file: File, get: Callable[[str], Any]) -> Any:
    """figshare's download host at times refuses a file that its API hands over."""
    try:
        return get(file["download_url"])
    except Forbidden:
        return get(f"{DOWNLOAD}/{int(file['id'])}")


def _tiles(files: Iterable[File]) -> dict[tuple[str, ...], File]:
    """Files by number and bounds. Where a tile is listed twice, the smaller is a part of it."""
    by_size = sorted(files, key=lambda file: file.get("size", 0))
    tiles = {match.groups(): file for file in by_size if (match := _NAME.fullmatch(file["name"]))}
    if not tiles:
        raise InputError("No file in its listing is named after its bounds.")
    return tiles


def _sample(web: Web) -> None:
    pages = (web.json(f"{API}/{article}/files?limit=10&offset=0") for article in ARTICLES)
    named = (file for page in pages for file in page if _NAME.fullmatch(file["name"]))
    _by_either_route(_tiles(islice(named, 1)).popitem()[1], partial(web.sample, kind="zip"))


def _listed(job: Job, article: int) -> list[File]:
    """Pages until one brings nothing new, since a server may send fewer than it is asked for."""
    files: list[File] = []
    url = f"{API}/{article}/files?limit={PAGE}&offset="
    while (page := job.cache.reply(f"{url}{len(files)}")) and page[0] not in files:
        files += page
    return files


def _gather(job: Job, target: Path) -> None:
    box, parts = shapely.box(*job.bounds()), []
    tiles = _tiles(file for article in ARTICLES for file in _listed(job, article))
    for tile, file in sorted(tiles.items()):
        if box.intersects(shapely.box(*map(float, tile[1:]))):
            checksum = f"md5:{file['computed_md5']}" if file.get("computed_md5") else None
            name = f"{int(file['id'])}/{'_'.join(tile)}.zip"
            get = partial(job.cache.file, name=name, kind="zip", checksum=checksum)
            archive = _by_either_route(file, get)
            for address in shapefiles(archive):
                frame = features_in(address, job.bounds())
                heights = frame[field_called(frame, "Height", file["name"])]
                parts.append(gpd.GeoDataFrame({"height": heights}, geometry=frame.geometry))
    if not sum(map(len, parts)):
        raise NoData("It has no building in this place.")
    # A building on a tile's edge is in both tiles.
    buildings = pd.concat(parts, ignore_index=True)
    buildings[~buildings.geometry.to_wkb().duplicated()].to_file(target, layer="buildings")


@source(
    "3d-globfp",
    folder="globfp",
    title="3D-GloBFP",
    version="2020",
    licence="CC BY 4.0",
    credit="Che et al. (2024), doi:10.5281/zenodo.15487037",
    check=_sample,
    size=lambda job, settings: 500e6,  # whole tiles, whose sizes only the listing gives
)
def fetch(job: Job, settings: Globfp) -> Layers:
    """The area's footprints in one file."""
    path = job.cache.made("3D-GloBFP.gpkg", job.bounds(), partial(_gather, job))
    job.notes.append(
        "Buildings are 3D-GloBFP's for 2020, whose heights are modelled and which has no floor "
        "counts. The paper's Gaode buildings are proprietary."
    )
    return {"buildings": {"path": path, "height": "height"}}
