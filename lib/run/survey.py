"""Look before downloading: what a run would fetch, and which services answer."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import geopandas as gpd

from lib.errors import InputError, SourceFailed
from lib.geo.coordinates import WGS84
from lib.inputs.case.files import cache_folder
from lib.inputs.case.placeholders import AREA_KEYS
from lib.inputs.fetch.cache import NotCached
from lib.inputs.fetch.pinned import located
from lib.inputs.fetch.progress import in_bytes
from lib.inputs.fetch.web import Absent, Web
from lib.inputs.prepare import downloads_for
from lib.inputs.sources.catalogue import ROUTES
from lib.inputs.sources.circle import circle
from lib.inputs.sources.gather import (
    areas_of,
    can_do_without,
    failure,
    in_order,
    job_for,
    run_job,
    with_layers,
)
from lib.inputs.sources.job import Job, NoData
from lib.prose import counted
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


class _Layer(NamedTuple):
    job: Job
    cached: str
    ahead: float  # bytes
    needed: bool


def _open_layers(plan: Plan, study: str) -> Iterator[_Layer]:
    """What the cache holds of each layer that comes from a service. Nothing is sent."""
    if not plan.case.wanted(study) or downloads_pending(plan, study):
        return
    inputs: Any = plan.case.inputs(study)
    areas, assumed, cell_m = None, False, plan.overrides.get("heat.cell_size", 0)
    for key in in_order(plan.case, study):
        settings = plan.case.wanted(study)[key].settings
        if key != AREA_KEYS[study] and areas is None:
            areas = areas_of(study, inputs)
        job = job_for(plan.case, study, key, inputs, areas, None, cell_m)
        needed, ahead = not can_do_without(plan.case, study, key, inputs), 0.0
        try:
            if assumed:
                raise NotCached
            inputs = with_layers(inputs, run_job(job, settings))
            cached = f"all, {in_bytes(job.cache.bytes_held)}"
        except NotCached:
            held, whole = job.cache.bytes_held, ROUTES[settings.source].size(job, settings)
            ahead = max(whole - held, whole / 20)
            cached = f"part, {in_bytes(held)}" if held else "nothing"
            if key == AREA_KEYS[study]:
                areas, assumed = _assumed_areas(inputs, settings), True
        except SourceFailed as error:
            if needed:
                raise
            cached = "has no data here" if isinstance(error, NoData) else "nothing of use"
        if job.about.probe:
            yield _Layer(job, cached, ahead, needed)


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
        for job, cached, size, _ in _open_layers(plan, study):
            ahead = f"about {in_bytes(size)}" if size else "nothing"
            rows.append((f"{study}.{job.key}", job.about.title, cached, ahead, job.about.licence))
            total += size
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


Check = Callable[[Web], object]


def _fault(check: Check, patient: bool) -> InputError | None:
    try:
        check(Web(patient=patient))
    except InputError as error:
        return error
    except (LookupError, TypeError, ValueError) as error:
        return InputError(f"A reply is not laid out as documented ({error!r}).")
    return None


def _faults(checks: dict[str, Check], patient: set[str]) -> dict[str, InputError | None]:
    """Each check's fault, if it has one. Only those listed as `patient` are tried again."""
    with ThreadPoolExecutor(8) as pool:
        faults = pool.map(lambda title: _fault(checks[title], title in patient), checks)
        return dict(zip(checks, faults, strict=True))


def _in_short(fault: InputError | None) -> str:
    return f"FAILS: {str(fault).partition('. Check')[0]}" if fault else "answers"


def check_before_run(plan: Plan, studies: list[str]) -> dict[str, str]:
    """Try the sources that are still to be fetched. Returns why each hopeless study is so."""
    failed, layers = {}, []
    for study in studies:
        try:
            layers += [layer for layer in _open_layers(plan, study) if layer.ahead]
        except SourceFailed as error:
            failed[study] = str(error)
    checks: dict[str, Check] = {layer.job.about.title: layer.job.about.check for layer in layers}
    if checks:
        print(f"Checking {counted(len(checks), 'source')} ...", flush=True)
    faults = _faults(checks, {layer.job.about.title for layer in layers if layer.needed})
    for job, _, _, needed in layers:
        if fault := faults[job.about.title]:
            print(f"        {job.name} {_in_short(fault)}", flush=True)
            # The loss of the one file that the check reads says little about this city's.
            if needed and not isinstance(fault, Absent):
                failed.setdefault(job.study, str(failure(job, fault)))
    return failed


def check_sources(plan: Plan) -> None:
    """Read a little real data from each source of the case, or from all if it has none."""
    wanted = [layer for study in plan.studies for layer in plan.case.wanted(study).values()]
    names = [layer.settings.source for layer in wanted]
    if any(getattr(layer.settings, "countries", None) == [] for layer in wanted):
        names.append("natural-earth")  # finds WorldPop's country
    pinned = {
        download.credit or download.url: partial(Web.sample, url=url, kind="data")
        for study in plan.studies
        for download in downloads_for(plan.case, plan.case.inputs(study))
        if "://" in (url := located(download, next(iter(download.files)), plan.mirror))
    }
    about = [ROUTES[name].about for name in (names if names or pinned else ROUTES)]
    checks: dict[str, Check] = {source.title: source.check for source in about if source.probe}
    faults = _faults(checks | pinned, set())
    _print_table([("Source", "Result"), *((title, _in_short(faults[title])) for title in faults)])
    if failed := sum(fault is not None for fault in faults.values()):
        raise ConnectionError(f"{failed} of {len(faults)} sources do not answer as they should.")
