"""One run from start to end."""

from pathlib import Path

from lib.errors import InputError
from lib.inputs.prepare import named_files
from lib.project import BOOK, STUDIES
from lib.run.execute import execute
from lib.run.freshness import outdated, results_digest
from lib.run.plan import Plan, studies_in
from lib.store.fingerprints import code_digest, digest, file_checksum, module_digest
from lib.store.output import files_under, read_json, write_json


def bring_up_to_date(plan: Plan) -> list[str]:
    """Run what the plan asks for. Returns those studies, and others that are still current."""
    current: list[str] = []
    possible = studies_in(plan.case)
    # The audit reads the other studies' results, so it goes last and alone.
    first = [study for study in possible if study != "audit"]
    last = [study for study in possible if study == "audit"]
    for group in (first, last):
        work = {
            study: outdated(plan, study, current)
            for study in group
            if study in plan.studies or plan.stages(study)[-1].record()
        }
        execute(plan, [work[study] for study in work if study in plan.studies], current)
        for study in work:
            if study in plan.studies and not work[study]:
                print(f"{study}: up to date")
            elif study not in plan.studies and work[study]:
                print(f"{study}: earlier results no longer match, and are left out")
        current = current + [study for study in work if study in plan.studies or not work[study]]
    return current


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
    from lib.run.book.build import build_book
    from lib.run.provenance import describe

    output = plan.output
    with output.locked():
        _refuse_losses(plan)
        stages = {study: plan.stages(study) for study in bring_up_to_date(plan)}
        provenance = describe(plan, list(stages))
        write_json(output.private / "run.json", provenance)
        files = {"run.json": output.private / "run.json"}
        for stage in (stage for study in stages.values() for stage in study):
            files |= stage.files()

        home = output.private / "book"
        prose = [file_checksum(path) for path in files_under(BOOK).values()]
        results = [results_digest(study) for study in stages.values()]
        # The API page shows the docstrings of what its first example imports.
        api = code_digest((BOOK / "manual" / "api.md").read_text(encoding="utf-8"))
        key = digest(results, provenance, prose, api, module_digest(build_book.__module__))
        if plan.book and read_json(home / "key.json") != key:
            print("Building the book ...", flush=True)
            build_book(plan.case, stages, provenance, home)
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
