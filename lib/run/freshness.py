"""Decide which notebooks must run again.

A notebook's key covers its cells, its parameters and the key of the notebook before it. The first
one's also covers the inputs, `lib` and the installed versions.
"""

import platform
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from lib.inputs.prepare import MANIFEST, downloads_for, named_files, settings_digest
from lib.parameters import all_parameters, cells_of, changed_values
from lib.project import DATA, PAPER_STUDIES, notebooks_of
from lib.run.plan import Plan
from lib.store.fingerprints import (
    code_digest,
    digest,
    file_checksum,
    remembered_checksums,
    with_sidecars,
)
from lib.store.output import read_json, write_json
from lib.store.stage import Stage


@cache
def versions() -> dict[str, str]:
    """Python's version and every installed package's."""
    packages = {
        package.name.lower(): package.version for package in distributions() if package.name
    }
    return {"python": platform.python_version(), **dict(sorted(packages.items()))}


def local_checksums(plan: Plan, files: list[Path]) -> dict[Path, str]:
    """Checksums of files and their side-cars. A large file is read only when it has changed."""
    path = plan.output.private / "checksums.json"
    memory = read_json(path)
    parts = [part for file in files for part in with_sidecars(file)]
    checksums = remembered_checksums(parts, memory)
    write_json(path, memory)
    return checksums


def local_files(plan: Plan, study: str) -> list[Path]:
    """A study's input files, less the downloads, which the case pins."""
    inputs = plan.case.inputs(study)
    folders = [download.folder for download in downloads_for(plan.case, inputs)]
    files = named_files(plan.case, study)
    return [file for file in files if not any(map(file.is_relative_to, folders))]


def manifest_of(plan: Plan, study: str) -> dict[str, Any]:
    """What a study's first notebook took from open sources, and what it had to do without."""
    path = plan.output.private / "inputs" / study / MANIFEST
    return read_json(path) if plan.case.wanted(study) else {}


def _code_of(notebook: Path) -> str:
    return "\n".join(cell["source"] for cell in cells_of(notebook) if cell["cell_type"] == "code")


def reads_other_studies(notebook: Path) -> bool:
    """Whether a notebook must wait for the papers' studies, as the scorecard does."""
    return "finished_studies" in _code_of(notebook)


def keys(plan: Plan, study: str, builds_on: list[str]) -> list[str]:
    """The key of each of a study's notebooks, which may read the results of `builds_on`."""
    inputs = list(local_checksums(plan, local_files(plan, study)).values())
    read = [name for name in builds_on if name in PAPER_STUDIES]
    upstream = [(name, results_digest(plan.stages(name))) for name in read]
    # A study that regains a layer keeps its keys, though its results change.
    upstream += [
        (name, key) for name in read for key in manifest_of(plan, name).get("unreachable", {})
    ]
    if study == "audit":  # it runs the papers' pipelines with their notebooks' values
        inputs = [f"{label} = {value.written}" for label, value in all_parameters().items()]
    options = [plan.quick, plan.plain]
    chain = [digest(versions(), code_digest(), settings_digest(plan.case, study), inputs, options)]
    for path in notebooks_of(study):
        content = [(cell["source"], cell["metadata"].get("tags")) for cell in cells_of(path)]
        values = changed_values(path, study, plan.overrides, plan.quick)
        reads = upstream if reads_other_studies(path) else []
        chain.append(digest(chain[-1], path.name, content, values, reads))
    return chain[1:]


def results_digest(stages: list[Stage]) -> str:
    """A checksum that changes whenever these stages' results may have."""
    return digest([(stage.record()["key"], stage.record().get("references")) for stage in stages])


def _is_current(stage: Stage, key: str) -> bool:
    record = stage.record()
    return record.get("key") == key and all(
        (DATA / name).exists() and file_checksum(DATA / name) == checksum
        for name, checksum in record.get("references", {}).items()
    )


def _cache_is_intact(plan: Plan, study: str) -> bool:
    """Whether the downloads that a study's first notebook fetched are still as it found them."""
    fetched = manifest_of(plan, study).get("cached", {})
    paths = [*named_files(plan.case, study), *map(Path, fetched)]
    if not all(path.exists() for path in paths):
        return False
    now = local_checksums(plan, [Path(name) for name in fetched])
    return all(now[Path(name)] == checksum for name, checksum in fetched.items())


def outdated(plan: Plan, study: str, builds_on: list[str]) -> list[tuple[Stage, str]]:
    """The first stage that is not current and all after it, each with its new key."""
    pairs = list(zip(plan.stages(study), keys(plan, study, builds_on), strict=True))
    stale = [position for position, pair in enumerate(pairs) if not _is_current(*pair)]
    if stale and not _cache_is_intact(plan, study):
        return pairs  # only the first notebook fetches
    return pairs[stale[0] :] if stale else []
