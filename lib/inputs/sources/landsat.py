"""Landsat Collection 2 Level 2: found through STAC, and read by window with a passing token."""

import calendar
import json
from collections import Counter
from operator import itemgetter
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from lib.errors import InputError
from lib.inputs.case.source_settings import Landsat
from lib.inputs.fetch.web import Absent, Web
from lib.inputs.fetch.windows import Elsewhere
from lib.inputs.sources.job import About, Job, NoData
from lib.prose import listing

API = "https://planetarycomputer.microsoft.com/api"
COLLECTION = "landsat-c2-l2"
ASSETS = ["qa_pixel", "blue", "red", "nir08", "swir16", "swir22"]

ABOUT = About(
    "Landsat",
    "Collection 2 Level 2",
    "public domain",
    "U.S. Geological Survey, doi:10.5066/P9OGBGM6, through the Planetary Computer",
    (f"{API}/stac/v1/collections/{COLLECTION}", "JSON"),
)


def size(job: Job, settings: Landsat) -> float:
    """Bytes to expect: two paths, read in whole blocks."""
    scenes = 2 * settings.scenes * len(job.seasons(settings.first_month))
    return scenes * len(ASSETS) * job.km2(6) * 1111 * 1.5


def _search(web: Web, question: dict[str, Any]) -> list[dict[str, Any]]:
    from pystac_client import ItemSearch
    from pystac_client.stac_api_io import StacApiIO

    class Through(StacApiIO):
        def request(
            self, href: str, method: str | None = None, headers: Any = None, parameters: Any = None
        ) -> str:
            sent = {"json" if method == "POST" else "params": parameters}
            return json.dumps(web.json(href, method or "GET", **sent))

    search = ItemSearch(f"{API}/stac/v1/search", stac_io=Through(), limit=100, **question)
    return [
        {
            "id": item["id"],
            "date": item["properties"]["datetime"][:10],
            "platform": item["properties"]["platform"].lower(),
            "cloud": item["properties"]["eo:cloud_cover"],
            "files": [item["assets"][name]["href"].partition("?")[0] for name in ASSETS],
        }
        for item in search.items_as_dicts()
        if item["assets"].keys() >= set(ASSETS)
    ]


class _Signer:
    """The Planetary Computer's own `sign` asks for its token without a time limit."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.token: Any = None

    def __call__(self, url: str) -> str:
        from planetary_computer.sas import SASToken

        if self.token is None or self.token.ttl() < 300:
            self.token = SASToken(**self.job.cache.online.json(f"{API}/sas/v1/token/{COLLECTION}"))
        return self.token.sign(url).href


def _month(scene: dict[str, Any]) -> tuple[int, int]:
    return int(scene["date"][:4]), int(scene["date"][5:7])


def _windows(job: Job, scene: dict[str, Any], sign: _Signer) -> list[Path]:
    names = {url: PurePosixPath(urlsplit(url).path).name for url in scene["files"]}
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
        if usable and 0 <= scene["cloud"] <= settings.max_cloud and taken[place] < settings.scenes:
            try:
                paths += _windows(job, scene, sign)
                taken[place] += 1
            except Absent:  # the catalogue lists some files that are lost or hold an error page
                damaged.append(scene["id"])
    return paths, damaged


def fetch(job: Job, settings: Landsat) -> dict[str, Any]:
    """Six bands of each season's clearest Tier 1 scenes, under their own names."""
    months = job.months(settings.first_month)
    last_day = calendar.monthrange(*months[-1])[1]
    question = {
        "collections": [COLLECTION],
        "bbox": job.bounds(0),
        "datetime": "{}-{:02}-01/{}-{:02}-{}".format(*months[0], *months[-1], last_day),
    }
    scenes = job.cache.reply(f"{API}/stac/v1/search", lambda web: _search(web, question), question)
    sign, paths, damaged, empty = _Signer(job), [], [], []
    for season, season_months in job.seasons(settings.first_month).items():
        dated = [scene for scene in scenes if _month(scene) in season_months]
        files, lost = _clearest(job, dated, settings, sign)
        paths += files
        damaged += lost
        if not files:
            empty.append(season)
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
    return {"landsat": paths}
