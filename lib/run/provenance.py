"""The content of `run.json`: enough to tell what a result came from."""

import os
from pathlib import Path
from typing import Any

from lib.inputs.fetch.pinned import address
from lib.inputs.fetch.web import shown
from lib.inputs.prepare import MANIFEST, downloads_for
from lib.run.freshness import local_checksums, own_files, versions
from lib.run.plan import Plan
from lib.store.output import read_json

FORMAT = 1


def _open_sources(plan: Plan, study: str, part: str) -> list:
    manifest = plan.output.private / "inputs" / study / MANIFEST
    return read_json(manifest).get(part, []) if plan.case.wanted(study) else []


def _inputs(plan: Plan, study: str) -> list[dict[str, str]]:
    inputs = plan.case.inputs(study)
    if inputs and inputs.simulate:
        home = plan.output.private / "inputs" / study
        files = sorted(home.rglob("*.*"))
    else:
        home, files = plan.case_file.parent, own_files(plan, study)
    local = [
        {"file": _relative(path, home), "sha256": checksum}
        for path, checksum in local_checksums(plan, [f for f in files if f.is_file()]).items()
    ]
    return (
        local
        + _open_sources(plan, study, "files")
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


def describe(plan: Plan, studies: list[str]) -> dict[str, Any]:
    """Parameters, seeds, versions, input checksums, times and results of the given studies."""
    records = {
        study: {stage.notebook: stage.record() for stage in plan.stages(study)} for study in studies
    }

    def merged(key: str) -> dict[str, Any]:
        return {
            f"{study}.{name}": value
            for study in studies
            for record in records[study].values()
            for name, value in record.get(key, {}).items()
        }

    blocks = {study: plan.case.inputs(study) for study in studies}
    simulated = {s: block.simulate for s, block in blocks.items() if block and block.simulate}
    parameters = merged("parameters")
    return {
        "format": FORMAT,
        "case": plan.case_file.name,
        "title": plan.case.title,
        "quick": plan.quick,
        "studies": {study: plan.case.kind_of(study) for study in studies},
        "parameters": parameters,
        "seeds": {f"{study}.simulate": simulation.seed for study, simulation in simulated.items()}
        | {name: value for name, value in parameters.items() if name.endswith("seed")},
        "results": merged("facts"),
        "notebooks": {
            notebook: {key: record[key] for key in ("seconds", "left_out") if key in record}
            for study in studies
            for notebook, record in records[study].items()
        },
        "inputs": {study: _inputs(plan, study) for study in studies if blocks[study]},
        "stand_ins": {study: _open_sources(plan, study, "stand_ins") for study in studies},
        "versions": versions(),
    }
