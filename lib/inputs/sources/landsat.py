"""Landsat Collection 2 Level 2: found through STAC, and read by window with a passing token."""

import calendar
import json
from collections import Counter
from functools import partial
from operator import itemgetter
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from lib.errors import InputError
from lib.inputs.case.source_settings import Landsat, LandsatTemperature
from lib.inputs.fetch.web import Absent, Web
from lib.inputs.fetch.windows import Elsewhere
from lib.inputs.sources.job import Job, Layers, NoData, source
from lib.inputs.sources.surface_temperature import seasonal_temperature
from lib.prose import listing

API = "https://planetarycomputer.microsoft.com/api"
COLLECTION = "landsat-c2-l2"
# By layer, with the cloud mask first. Scenes of type L2SR have no temperature.
ASSETS = {
    "landsat": ["qa_pixel", "blue", "red", "nir08", "swir16", "swir22"],
    "thermal": ["qa_pixel", "lwir11"],
}
_EVERY_ASSET = sorted({name for names in ASSETS.values() for name in names})


def _sample(web: Web) -> None:
    question = {"collections": [COLLECTION], "datetime": "2021-07-01/2021-07-31"}
    if not (scenes := _search(web, question, most=1)):
        raise InputError("Its catalogue lists no scene for July 2021.")
    web.sample(_Signer(web)(scenes[0]["files"]["qa_pixel"]), "TIFF")


def _size(job: Job, settings: Landsat) -> float:
    """Bytes to expect: two paths, read in whole blocks."""
    scenes = 2 * settings.scenes * len(job.seasons())
    return scenes * len(ASSETS[job.key]) * job.km2(6) * 1111 * 1.5


def _search(web: Web, question: dict[str, Any], most: int | None = None) -> list[dict[str, Any]]:
    from pystac_client import ItemSearch
    from pystac_client.stac_api_io import StacApiIO

    class Through(StacApiIO):
        def request(
            self, href: str, method: str | None = None, headers: Any = None, parameters: Any = None
        ) -> str:
            sent = {"json" if method == "POST" else "params": parameters}
            return json.dumps(web.json(href, method or "GET", **sent))

    search = ItemSearch(
        f"{API}/stac/v1/search", stac_io=Through(), limit=most or 100, max_items=most, **question
    )
    return [
        {
            "id": item["id"],
            "date": item["properties"]["datetime"][:10],
            "platform": item["properties"]["platform"].lower(),
            "cloud": item["properties"]["eo:cloud_cover"],
            "files": {
                name: asset["href"].partition("?")[0]
                for name, asset in item["assets"].items()
                if name in _EVERY_ASSET
            },
        }
        for item in search.items_as_dicts()
    ]


class _Signer:
    """The Planetary Computer's own `sign` asks for its token without a time limit."""

    def __init__(self, web: Web | None) -> None:
        self.web = web
        self.token: Any = None

    def __call__(self, url: str) -> str:
        from planetary_computer.sas import SASToken

        assert self.web  # only what is about to be fetched is signed
        if self.token is None or self.token.ttl() < 600:  # a token lasts about 45 minutes
            self.token = SASToken(**self.web.json(f"{API}/sas/v1/token/{COLLECTION}"))
        return self.token.sign(url).href


def _windows(job: Job, scene: dict[str, Any], sign: _Signer) -> list[Path]:
    urls = [scene["files"][asset] for asset in ASSETS[job.key]]
    names = {url: PurePosixPath(urlsplit(url).path).name for url in urls}
    try:
        return [
            job.cache.window(url, name, job.bounds(), sign, replaceable=True)
            for url, name in names.items()
        ]
    except Elsewhere:
        return []


def _clearest(
    job: Job, scenes: list[dict[str, Any]], settings: Landsat, sign: _Signer
) -> tuple[list[Path], list[str]]:
    """The files of the clearest scenes, and the ids of those passed over as damaged."""
    taken: Counter[str] = Counter()
    paths, damaged = [], []
    for scene in sorted(scenes, key=itemgetter("cloud", "id")):
        place = scene["id"].split("_")[2]  # path and row
        usable = scene["platform"] in settings.platforms and scene["id"].endswith("_T1")
        usable &= scene["files"].keys() >= set(ASSETS[job.key])
        if usable and 0 <= scene["cloud"] <= settings.max_cloud and taken[place] < settings.scenes:
            try:
                paths += _windows(job, scene, sign)
                taken[place] += 1
            except Absent:  # the catalogue lists some files that are lost or hold an error page
                damaged.append(scene["id"])
    return paths, damaged


@source(
    "landsat",
    title="Landsat",
    version="Collection 2 Level 2",
    licence="public domain",
    credit="U.S. Geological Survey, doi:10.5066/P9OGBGM6, through the Planetary Computer",
    check=_sample,
    size=_size,
)
def fetch(job: Job, settings: Landsat) -> Layers:
    """Each season's clearest Tier 1 scenes: their reflectance files, or their temperature."""
    months = job.months()
    last_day = calendar.monthrange(*months[-1])[1]
    question = {
        "collections": [COLLECTION],
        "bbox": job.bounds(0),
        "datetime": "{}-{:02}-01/{}-{:02}-{}".format(*months[0], *months[-1], last_day),
    }
    ask = partial(_search, question=question)
    scenes = job.cache.reply(f"{API}/stac/v1/search", ask, [question, _EVERY_ASSET])
    sign, by_season, damaged = _Signer(job.cache.web), {}, []
    for season, season_months in job.seasons().items():
        starts = tuple(f"{year}-{month:02}" for year, month in season_months)
        dated = [scene for scene in scenes if scene["date"].startswith(starts)]
        by_season[season], lost = _clearest(job, dated, settings, sign)
        damaged += lost
    paths = [path for files in by_season.values() for path in files]
    empty = [season for season, files in by_season.items() if not files]
    if damaged and not paths:
        raise InputError(f"Every scene has a missing or damaged file: {listing(damaged)}.")
    if not paths:
        raise NoData(f"No scene of those months has at most {settings.max_cloud:g}% cloud.")
    job.notes.append(
        f"Each season takes up to {settings.scenes} Landsat scenes of a path and row, the clearest "
        f"with at most {settings.max_cloud:g}% cloud, from the twelve months that the study covers."
        + (f" There is none for {listing(empty)}." if empty else "")
    )
    if damaged:
        job.notes.append(
            "These Landsat scenes have a missing or damaged file, and were passed over: "
            f"{listing(damaged)}."
        )
    if isinstance(settings, LandsatTemperature):
        return seasonal_temperature(job, by_season, settings.pixel_m)
    return {"landsat": paths}
