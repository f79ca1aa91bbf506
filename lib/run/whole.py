"""One run from start to end."""

from itertools import takewhile
from pathlib import Path

from lib.errors import InputError, SourceFailed
from lib.inputs.prepare import named_files
from lib.project import BOOK, STUDIES, notebooks_of
from lib.run.book.downloads import holds_own_data
from lib.run.execute import execute
from lib.run.freshness import keys, manifest_of, outdated, reads_other_studies, results_digest
from lib.run.plan import Plan, studies_in
from lib.store.fingerprints import code_digest, digest, file_checksum
from lib.store.output import files_under, read_json, write_json
from lib.store.stage import Stage


def _regains_a_layer(plan: Plan, study: str) -> bool:
    """Try again to fetch what was unreachable. The study need run again only if that works."""
    if not (lacking := manifest_of(plan, study).get("unreachable")):
        return False
    from lib.inputs.sources.gather import gather

    print(f"{study}: trying again for {', '.join(lacking)}", flush=True)
    cell_m = plan.overrides.get("heat.cell_size", 0)
    try:
        _, manifest = gather(plan.case, study, lambda line: print(f"        {line}"), cell_m)
    except SourceFailed:
        return False
    return bool(lacking.keys() - manifest["unreachable"].keys())


def _work(plan: Plan, study: str, current: list[str]) -> list[tuple[Stage, str]]:
    work, stages = outdated(plan, study, current), plan.stages(study)
    if study in plan.studies and len(work) < len(stages) and _regains_a_layer(plan, study):
        return list(zip(stages, keys(plan, study, current), strict=True))
    return work


def _audit_ahead(plan: Plan) -> list[tuple[Stage, str]]:
    """The audit's outdated notebooks, up to the first that reads the other studies' results."""
    if "audit" not in plan.studies:
        return []
    waiting = {path.stem for path in notebooks_of("audit") if reads_other_studies(path)}
    work = outdated(plan, "audit", [])
    return list(takewhile(lambda pair: pair[0].notebook not in waiting, work))


def _failing_early(plan: Plan, work: dict[str, list[tuple[Stage, str]]]) -> dict[str, str]:
    """The studies that are about to fetch, but need a source that does not answer."""
    fetching = [
        study
        for study in plan.studies
        if plan.case.wanted(study) and len(work.get(study, [])) == len(plan.stages(study))
    ]
    if not fetching:
        return {}
    from lib.run.survey import check_before_run

    return check_before_run(plan, fetching)


def _stopped(failed: dict[str, str]) -> SourceFailed:
    return SourceFailed("\n".join(f"The {name} study stopped. {failed[name]}" for name in failed))


def bring_up_to_date(plan: Plan) -> tuple[list[str], dict[str, str]]:
    """Run what the plan asks for.

    Returns the studies that are current, and the cause for each that a source stopped. If that
    leaves none of those asked for, it raises instead.
    """
    current: list[str] = []
    failed: dict[str, str] = {}
    possible = studies_in(plan.case)
    # The audit's scorecard reads the other studies' results, so it goes last and alone.
    first = [study for study in possible if study != "audit"]
    last = [study for study in possible if study == "audit"]
    for group in (first, last):
        work = {
            study: _work(plan, study, current)
            for study in group
            if study in plan.studies or plan.stages(study)[-1].record()
        }
        failed |= _failing_early(plan, work)
        asked = [study for study in work if study in plan.studies and study not in failed]
        ahead = _audit_ahead(plan) if group is first and (asked or not failed) else []
        failed |= execute(plan, [*(work[study] for study in asked), ahead], current)
        if failed and failed.keys() >= set(plan.studies) - {"audit"}:
            raise _stopped(failed)
        work = {study: work[study] for study in work if study not in failed}
        for study in work:
            if study in plan.studies and not work[study]:
                print(f"{study}: up to date")
            elif study not in plan.studies and work[study]:
                print(f"{study}: earlier results no longer match, and are left out")
        current = current + [study for study in work if study in plan.studies or not work[study]]
    return current, failed


def _refuse_losses(plan: Plan) -> None:
    """Stop a run that would replace its own input or, unasked, another case's results."""
    output = plan.output
    output.refuse_foreign(
        dict.fromkeys(["run.json", "book/index.html"] if plan.book else ["run.json"])
    )
    written = output.written()
    for file in (file for study in STUDIES for file in named_files(plan.case, study)):
        path = file.resolve()
        if path in written or path.is_relative_to(output.private.resolve()):
            raise InputError(
                f"{file.name} is an earlier result in {output.root}, and this run would replace "
                "it. Copy it elsewhere, or change --out."
            )
    owner, case = output.private / "case.json", str(plan.case_file.resolve())
    earlier = read_json(owner)
    if plan.default_out and earlier and earlier != case and Path(earlier).exists():
        raise InputError(f"{output.root} holds the results of {earlier}. Name a folder with --out.")
    write_json(owner, case)


def run(plan: Plan) -> None:
    """Run the notebooks, build the book, and only then replace what the output folder holds."""
    from lib.run.provenance import describe

    output = plan.output
    with output.locked():
        _refuse_losses(plan)
        current, failed = bring_up_to_date(plan)
        stages = {study: plan.stages(study) for study in current}
        provenance = describe(plan, current, failed)
        write_json(output.private / "run.json", provenance)
        files = {"run.json": output.private / "run.json"}
        for stage in (stage for study in stages.values() for stage in study):
            files |= stage.files()

        home = output.private / "book"
        prose = [file_checksum(path) for path in files_under(BOOK).values()]
        prose += [file_checksum(path) for study in STUDIES for path in notebooks_of(study)]
        results = [results_digest(study) for study in stages.values()]
        key = digest(results, provenance, prose, code_digest())
        if plan.book and read_json(home / "key.json") != key:
            from lib.run.book.build import build_book  # slow to import

            print("Building the book ...", flush=True)
            build_book(plan.case, stages, provenance, home, plan.jobs)
            write_json(home / "key.json", key)
        has_book = read_json(home / "key.json") == key
        if has_book:
            files |= files_under(home / "site", "book/")
        elif (output.root / "book" / "index.html").exists():
            print("The earlier book no longer matches the results, and is removed.")
        output.publish(files, complete=True)
    print(f"Results: {output.root}")
    if has_book:
        print(f"Open the book: {(output.root / 'book' / 'index.html').as_uri()}")
        if holds_own_data(provenance):
            print(
                "The book holds your data, row by row. See its Downloads page before you share it."
            )
    for cause in provenance["unreachable"].values():
        print(f"Left out until a rerun reaches it: {cause}")
    if failed:
        raise _stopped(failed)
