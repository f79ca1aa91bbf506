"""Look before downloading: what a run would fetch, and which services answer."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import geopandas as gpd

from lib.errors import InputError
from lib.geo.coordinates import WGS84
from lib.inputs.case.files import cache_folder
from lib.inputs.case.placeholders import AREA_KEYS
from lib.inputs.fetch.cache import NotCached
from lib.inputs.fetch.download import in_bytes
from lib.inputs.fetch.pinned import located
from lib.inputs.fetch.web import Web
from lib.inputs.prepare import downloads_for
from lib.inputs.sources.catalogue import ROUTES
from lib.inputs.sources.circle import circle
from lib.inputs.sources.gather import OPTIONAL, areas_of, in_order, job_for, run_job, with_layers
from lib.inputs.sources.job import NoData
from lib.run.plan import Plan

ASSUMED_RADIUS_KM = 20


def _print_table(rows: list[tuple[str, ...]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(
            "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        )


def _assumed_areas(inputs: Any, settings: Any) -> gpd.GeoSeries:
    """Stands for outlines that are not fetched yet."""
    cities = [(city.lon, city.lat) for city in getattr(inputs, "cities", {}).values()]
    points = cities or getattr(settings, "points", None) or [(0, 45)]
    discs = gpd.GeoSeries([circle(x, y, ASSUMED_RADIUS_KM) for x, y in points], crs=WGS84)
    return discs if cities else gpd.GeoSeries([discs.union_all()], crs=WGS84)


def _open_rows(plan: Plan, study: str) -> tuple[list[tuple[str, ...]], float]:
    inputs: Any = plan.case.inputs(study)
    areas, assumed, total = None, False, 0.0
    rows: list[tuple[str, ...]] = []
    for key in in_order(plan.case, study):
        wanted = plan.case.wanted(study)[key]
        if key != AREA_KEYS[study] and areas is None:
            areas = areas_of(study, inputs)
        job = job_for(plan.case, study, key, inputs, areas, None)
        try:
            if assumed:
                raise NotCached
            inputs = with_layers(inputs, run_job(job, wanted.settings))
            cached, ahead = f"all, {in_bytes(job.cache.bytes_held)}", "nothing"
        except NotCached:
            held = job.cache.bytes_held
            whole = ROUTES[wanted.settings.source].size(job, wanted.settings)
            rest = max(whole - held, whole / 20)
            total += rest
            cached = f"part, {in_bytes(held)}" if held else "nothing"
            ahead = f"about {in_bytes(rest)}"
            if key == AREA_KEYS[study]:
                areas, assumed = _assumed_areas(inputs, wanted.settings), True
        except NoData:
            if wanted.named or key not in OPTIONAL:
                raise
            cached, ahead = "has no data here", "nothing"
        if job.about.probe:
            rows.append((f"{study}.{key}", job.about.title, cached, ahead, job.about.licence))
    return rows, total


def dry_run(plan: Plan) -> None:
    """List each source, what is cached, the size to expect and the licence. Nothing is sent."""
    rows: list[tuple[str, ...]] = []
    total, unsized = 0.0, 0
    for study in plan.studies:
        for download in downloads_for(plan.case, plan.case.inputs(study)):
            count = len(download.files)
            held = sum((download.folder / name).exists() for name in download.files)
            unsized += count - held
            ahead = f"{count - held} pinned files" if held < count else "nothing"
            title = download.credit or download.url
            rows.append((study, title, f"{held} of {count} files", ahead, "the producer's"))
        if plan.case.wanted(study) and not downloads_pending(plan, study):
            open_rows, size = _open_rows(plan, study)
            rows, total = rows + open_rows, total + size
    if not rows:
        print("This run downloads nothing.")
        return
    _print_table([("Layer", "Source", "Cached", "To download", "Licence"), *rows])
    parts = []
    if total:
        parts.append(f"roughly {in_bytes(total)}")
    if unsized:
        parts.append(f"{unsized} pinned files")
    print(f"To download: {' and '.join(parts) or 'nothing'}. The cache is {cache_folder()}")


def downloads_pending(plan: Plan, study: str) -> bool:
    """Whether the study's area is a pinned file that is not there yet."""
    area = getattr(plan.case.inputs(study), AREA_KEYS[study])
    return AREA_KEYS[study] not in plan.case.wanted(study) and not area.path.exists()


def _answer(url: str, kind: str) -> str:
    web = Web(patient=False)
    try:
        web.persist(lambda: web.peek(url, kind), url)
    except InputError as error:
        return f"FAILS: {str(error).partition('. Check')[0]}"
    return "answers"


def check_sources(plan: Plan) -> None:
    """Send each source of the case, or every source if it has none, one small request."""
    wanted = [layer for study in plan.studies for layer in plan.case.wanted(study).values()]
    names = [layer.settings.source for layer in wanted]
    if any(getattr(layer.settings, "countries", None) == [] for layer in wanted):
        names.append("natural-earth")  # finds WorldPop's country
    pinned = {
        download.credit or download.url: (url, "data")
        for study in plan.studies
        for download in downloads_for(plan.case, plan.case.inputs(study))
        if "://" in (url := located(download, next(iter(download.files)), plan.mirror))
    }
    about = [ROUTES[name].about for name in (names if names or pinned else ROUTES)]
    probes = {source.title: source.probe for source in about if source.probe} | pinned
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda probe: _answer(*probe), probes.values()))
    _print_table([("Source", "Result"), *zip(probes, answers, strict=True)])
    if failed := len(answers) - answers.count("answers"):
        raise ConnectionError(f"{failed} of {len(answers)} sources do not answer as they should.")
