"""The content of `run.json`: enough to tell what a result came from."""

import os
from pathlib import Path
from typing import Any

from lib.inputs.fetch.web import shown
from lib.inputs.prepare import SETTINGS, downloads_for, plans_fingerprint
from lib.run.freshness import manifest_of, versions
from lib.run.plan import Plan

FORMAT = 1


def _inputs(plan: Plan, study: str) -> list[dict[str, str]]:
    inputs = plan.case.inputs(study)
    if inputs and inputs.simulate:
        home = plan.output.private / "inputs" / study
        checksums = plan.output.input_checksums(sorted(home.rglob("*.*")), study)
    else:  # as the notebooks read them, whatever has been saved since
        home, checksums = plan.case_file.parent, plan.stages(study)[0].record()["inputs"]
    if study == "heat":
        checksums = checksums | plans_fingerprint(plan.case, plan.output)
    local = [
        {"file": _relative(name, home), "sha256": checksum}
        for name, checksum in checksums.items()
        if name != SETTINGS
    ]
    return (
        local
        + manifest_of(plan, study).get("files", [])
        + [
            {"url": shown(download.address(name)), "sha256": checksum, "credit": download.credit}
            for download in downloads_for(plan.case, inputs)
            for name, checksum in download.files.items()
        ]
    )


def _relative(name: str, home: Path) -> str:
    """A name that gives away nothing about the user's folders."""
    path = Path(os.path.normpath(name))
    return path.relative_to(home).as_posix() if path.is_relative_to(home) else path.name


def describe(plan: Plan, studies: list[str], failed: dict[str, str]) -> dict[str, Any]:
    """Parameters, seeds, versions, input checksums, times and results of the given studies."""
    parameters: dict[str, Any] = {}
    results: dict[str, Any] = {}
    notebooks = {}
    for stage in (stage for study in studies for stage in plan.stages(study)):
        record = stage.record()
        parameters |= {f"{stage.study}.{key}": it for key, it in record["parameters"].items()}
        results |= {f"{stage.study}.{key}": it for key, it in record.get("facts", {}).items()}
        notebooks[stage.notebook] = {k: record[k] for k in ("seconds", "left_out") if k in record}
    blocks = {study: plan.case.inputs(study) for study in studies}
    manifests = {study: manifest_of(plan, study) for study in studies}
    seeds = {f"{name}.simulate": b.simulate.seed for name, b in blocks.items() if b and b.simulate}
    return {
        "format": FORMAT,
        "case": plan.case_file.name,
        "title": plan.case.title,
        "quick": plan.quick,
        "studies": {study: plan.case.kind_of(study) for study in studies},
        "parameters": parameters,
        "seeds": seeds | {key: value for key, value in parameters.items() if key.endswith("seed")},
        "results": results,
        "notebooks": notebooks,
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
