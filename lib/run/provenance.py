"""The content of `run.json`: enough to tell what a result came from."""

import os
from pathlib import Path
from typing import Any

from lib.inputs.fetch.pinned import address
from lib.inputs.fetch.web import shown
from lib.inputs.prepare import downloads_for
from lib.run.freshness import local_checksums, local_files, manifest_of, versions
from lib.run.plan import Plan
from lib.store.stage import run_entries

FORMAT = 1


def _inputs(plan: Plan, study: str) -> list[dict[str, str]]:
    inputs = plan.case.inputs(study)
    if inputs and inputs.simulate:
        home = plan.output.private / "inputs" / study
        files = sorted(home.rglob("*.*"))
    else:
        home, files = plan.case_file.parent, local_files(plan, study)
    local = [
        {"file": _relative(path, home), "sha256": checksum}
        for path, checksum in local_checksums(plan, [f for f in files if f.is_file()]).items()
    ]
    return (
        local
        + manifest_of(plan, study).get("files", [])
        + [
            {"url": shown(address(download, name)), "sha256": checksum, "credit": download.credit}
            for download in downloads_for(plan.case, inputs)
            for name, checksum in download.files.items()
        ]
    )


def _relative(path: Path, home: Path) -> str:
    """A name that gives away nothing about the user's folders."""
    path = Path(os.path.normpath(path))
    return path.relative_to(home).as_posix() if path.is_relative_to(home) else path.name


def describe(plan: Plan, studies: list[str], failed: dict[str, str]) -> dict[str, Any]:
    """Parameters, seeds, versions, input checksums, times and results of the given studies."""
    entries = run_entries([stage for study in studies for stage in plan.stages(study)])
    blocks = {study: plan.case.inputs(study) for study in studies}
    manifests = {study: manifest_of(plan, study) for study in studies}
    simulation_seeds = {
        f"{study}.simulate": block.simulate.seed
        for study, block in blocks.items()
        if block and block.simulate
    }
    return {
        "format": FORMAT,
        "case": plan.case_file.name,
        "title": plan.case.title,
        "quick": plan.quick,
        "studies": {study: plan.case.kind_of(study) for study in studies},
        **entries,
        "seeds": simulation_seeds | entries["seeds"],
        "inputs": {study: _inputs(plan, study) for study in studies if blocks[study]},
        "stand_ins": {study: manifests[study].get("stand_ins", []) for study in studies},
        "unreachable": {
            f"{study}.{key}": cause
            for study in studies
            for key, cause in manifests[study].get("unreachable", {}).items()
        },
        "failed": failed,
        "versions": versions(),
    }
