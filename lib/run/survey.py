"""Look before downloading: what a run would fetch, and which services answer."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from lib.errors import InputError, SourceFailed
from lib.inputs.case.files import cache_folder
from lib.inputs.fetch.cache import NotCached
from lib.inputs.fetch.download import located
from lib.inputs.fetch.progress import in_bytes
from lib.inputs.fetch.web import Absent, Web
from lib.inputs.prepare import downloads_for
from lib.inputs.sources.gather import failure, job_for, run_job
from lib.inputs.sources.job import SOURCES, Job, NoData, sampling
from lib.prose import counted
from lib.run.plan import Plan


def _print_table(rows: list[tuple[str, ...]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(
            "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        )


def _open_layers(plan: Plan, study: str) -> Iterator[tuple[Job, str, float]]:
    """Each layer of a service, what the cache holds of it and the bytes ahead. Nothing is sent."""
    inputs: Any = plan.case.inputs(study)
    for key, settings in plan.case.wanted(study).items():
        area = getattr(inputs, inputs.area_key)
        if hasattr(area, "path") and not area.path.exists():  # a pinned file, not yet fetched
            return
        job = job_for(plan.case, study, key, inputs, None, plan.overrides.get("heat.cell_size", 0))
        ahead = 0.0
        try:
            if key != inputs.area_key and inputs.area_key in inputs.wanted:
                raise NotCached
            inputs = run_job(job)
            cached = f"all, {in_bytes(job.cache.bytes_held)}"
        except NotCached:
            held, whole = job.cache.bytes_held, job.about.size(job, settings)
            ahead = max(whole - held, whole / 20)
            cached = f"part, {in_bytes(held)}" if held else "nothing"
        except SourceFailed as error:
            if job.needed:
                raise
            cached = "has no data here" if isinstance(error, NoData) else "nothing of use"
        if job.about.check:
            yield job, cached, ahead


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
        for job, cached, size in _open_layers(plan, study):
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
    failed, jobs = {}, []
    for study in studies:
        try:
            jobs += [job for job, _, ahead in _open_layers(plan, study) if ahead]
        except SourceFailed as error:
            failed[study] = str(error)
    checks = {job.about.title: job.about.check for job in jobs if job.about.check}
    if checks:
        print(f"Checking {counted(len(checks), 'source')} ...", flush=True)
    faults = _faults(checks, {job.about.title for job in jobs if job.needed})
    for job in jobs:
        if fault := faults[job.about.title]:
            print(f"        {job.name} {_in_short(fault)}", flush=True)
            # The loss of the one file that the check reads says little about this city's.
            if job.needed and not isinstance(fault, Absent):
                failed.setdefault(job.study, str(failure(job, fault)))
    return failed


def check_sources(plan: Plan) -> None:
    """Read a little real data from each source of the case, or from all if it has none."""
    wanted = [layer for study in plan.studies for layer in plan.case.wanted(study).values()]
    names = [layer.source for layer in wanted]
    if any(getattr(layer, "countries", None) == [] for layer in wanted):
        names.append("natural-earth")  # finds WorldPop's country
    pinned = {
        download.credit or download.url: sampling((url, "data"))
        for study in plan.studies
        for download in downloads_for(plan.case, plan.case.inputs(study))
        if "://" in (url := located(download, next(iter(download.files)), plan.mirror))
    }
    sources = [SOURCES[name] for name in (names if names or pinned else SOURCES)]
    checks = {source.title: source.check for source in sources if source.check}
    faults = _faults(checks | pinned, set())
    _print_table([("Source", "Result"), *((title, _in_short(faults[title])) for title in faults)])
    if failed := sum(fault is not None for fault in faults.values()):
        raise ConnectionError(f"{failed} of {len(faults)} sources do not answer as they should.")
