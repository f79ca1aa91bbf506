"""One run from start to end."""

from contextlib import nullcontext
from pathlib import Path

from lib.errors import InputError, SourceFailed
from lib.inputs.prepare import named_files
from lib.project import BOOK, SCORECARD, STUDIES, notebooks_of, repository
from lib.run.book.compiler import waiting_compiler
from lib.run.execute import execute
from lib.run.freshness import keys, manifest_of, outdated
from lib.run.plan import Plan, studies_in
from lib.store.fingerprints import code_digest, digest, file_checksum
from lib.store.output import files_under, read_json, write_json
from lib.store.stage import LAYOUT, Stage

_RESULTS = {"tables": (".csv", ".parquet"), "figures": (".png", ".pdf"), "gis": (".gpkg", ".tif")}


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


def _work(plan: Plan, study: str) -> list[tuple[Stage, str]]:
    work, stages = outdated(plan, study, []), plan.stages(study)
    if study in plan.studies and len(work) < len(stages) and _regains_a_layer(plan, study):
        return list(zip(stages, keys(plan, study, []), strict=True))
    return work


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
    studies = [
        study
        for study in studies_in(plan.case)
        if study in plan.studies or plan.stages(study)[-1].record()
    ]
    work = {study: _work(plan, study) for study in studies if study != "audit"}
    failed = _failing_early(plan, work)
    chains = [work[study] for study in work if study in plan.studies and study not in failed]
    if "audit" in plan.studies and (chains or not failed):  # the part that waits for nobody
        chains += [[pair for pair in outdated(plan, "audit", []) if pair[0].notebook < SCORECARD]]
    failed |= execute(plan, chains, [])
    if failed and failed.keys() >= set(plan.studies) - {"audit"}:
        raise _stopped(failed)
    current = [study for study in work if study not in failed and _stands(plan, study, work[study])]
    if "audit" in studies and _stands(plan, "audit", rest := outdated(plan, "audit", current)):
        execute(plan, [rest], current)
        current.append("audit")
    return current, failed


def _stands(plan: Plan, study: str, work: list[tuple[Stage, str]]) -> bool:
    """Whether a study belongs in the results: it is asked for, or its earlier ones still match."""
    if study in plan.studies and not work:
        print(f"{study}: up to date")
    elif study not in plan.studies and work:
        print(f"{study}: earlier results no longer match, and are left out")
    return study in plan.studies or not work


def _expected_files(plan: Plan) -> dict[str, Path | None]:
    """The names that a run will write, as far as they can be told before it starts."""
    output = plan.output
    files: dict[str, Path | None] = {"run.json": None}
    if plan.book:
        files |= {"book/index.html": None, **files_under(output.private / "book/site", "book/")}
    if "heat" in plan.studies:
        files["brief.html"] = None
    for study in plan.studies:
        for stage in plan.stages(study):
            files[f"notebooks/{stage.executed.name}"] = None
            files |= stage.files() if stage.record().get("layout") == LAYOUT else {}
        # Until a study has run, any name of the form that its results have may be one of them.
        if not any(f"/{study}-" in name for name in output.ledger()):
            for folder, endings in _RESULTS.items():
                files[f"{folder}/{study}-"] = None
                alike = (output.root / folder).glob(f"{study}-*")
                files |= {f"{folder}/{it.name}": None for it in alike if it.suffix in endings}
    return files


def _refuse_losses(plan: Plan) -> None:
    """Stop a run that would replace a user's file, its own input or another case's results."""
    output, case = plan.output, str(plan.case_file.resolve())
    output.refuse_as_inputs(file for study in STUDIES for file in named_files(plan.case, study))
    output.refuse_foreign(_expected_files(plan))
    earlier = read_json(output.owner)
    if plan.default_out and earlier and earlier != case and Path(earlier).exists():
        raise InputError(f"{output.root} holds the results of {earlier}. Name a folder with --out.")
    write_json(output.owner, case)


def run(plan: Plan) -> None:
    """Run the notebooks, build the book, and only then replace what the output folder holds."""
    from lib.run.provenance import describe

    output = plan.output
    with output.locked(), waiting_compiler() if plan.book else nullcontext() as compiler:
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
        results = [stage.stamp() for study in stages.values() for stage in study]
        key = digest(results, provenance, prose, code_digest(), plan.case.share_data, repository())
        if compiler and read_json(home / "key.json") != key:
            from lib.run.book.build import build_book  # slow to import

            print("Building the book ...", flush=True)
            build_book(plan.case, stages, provenance, home, compiler)
            write_json(home / "key.json", key)
        has_book = read_json(home / "key.json") == key
        if has_book:
            files |= files_under(home / "site", "book/")
        elif (output.root / "book" / "index.html").exists():
            print("The earlier book no longer matches the results, and is removed.")
        for name in output.publish(files, complete=True):
            print(f"{name} is out of date, but stays because you have edited it.")
    print(f"Results: {output.root}")
    if has_book:
        print(f"Open the book: {(output.root / 'book' / 'index.html').as_uri()}")
        if plan.case.share_data and set(provenance["studies"].values()) != {"simulated"}:
            print("The book holds your data, row by row, because the case says `share_data: true`.")
    for cause in provenance["unreachable"].values():
        print(f"Left out until a rerun reaches it: {cause}")
    if failed:
        raise _stopped(failed)
