"""Decide which notebooks must run again.

A notebook's key covers its cells, its parameters and the key of the notebook before it. The first
one's also covers the inputs, `lib` and the installed versions. Only the planning notebook's covers
the scenarios.
"""

import platform
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from lib.inputs.prepare import MANIFEST, fingerprint, named_files, plans_fingerprint
from lib.parameters import all_parameters, cells_of, values_for
from lib.project import BRIEF, PAPER_STUDIES, PLANNING, SCORECARD, notebooks_of
from lib.run.plan import Plan
from lib.store.fingerprints import code_digest, digest, file_checksum
from lib.store.output import files_under, read_json
from lib.store.stage import Stage


@cache
def versions() -> dict[str, str]:
    """Python's version and every installed package's."""
    packages = {
        package.name.lower(): package.version for package in distributions() if package.name
    }
    return {"python": platform.python_version(), **dict(sorted(packages.items()))}


def manifest_of(plan: Plan, study: str) -> dict[str, Any]:
    """What a study's first notebook took from open sources, and what it had to do without."""
    path = plan.output.private / "inputs" / study / MANIFEST
    return read_json(path) if plan.case.wanted(study) else {}


def keys(plan: Plan, study: str, builds_on: list[str]) -> list[str]:
    """The key of each of a study's notebooks. The scorecard reads the results of `builds_on`."""
    inputs: Any = fingerprint(plan.case, study, plan.output)
    if study == "audit":  # it runs the papers' pipelines with their notebooks' values
        inputs |= {label: value.written for label, value in all_parameters().items()}
    read = [plan.stages(name)[-1].stamp() for name in builds_on if name in PAPER_STUDIES]
    chain, before = [], digest(versions(), code_digest(), inputs, plan.quick, plan.plain)
    for path in notebooks_of(study):
        content = [(cell["source"], cell["metadata"].get("tags")) for cell in cells_of(path)]
        values = values_for(path, plan.overrides, plan.quick)
        reads = read if study == "audit" and path.stem >= SCORECARD else []
        key = digest(before, path.name, content, values, reads)
        if path.stem == PLANNING:
            page = [file_checksum(file) for file in files_under(BRIEF).values()]
            key = digest(key, plans_fingerprint(plan.case, plan.output), page)
        else:
            before = key
        chain.append(key)
    return chain


def _cache_is_intact(plan: Plan, study: str) -> bool:
    """Whether the downloads that a study's first notebook fetched are still as it found them."""
    fetched = manifest_of(plan, study).get("cached", {})
    paths = [*named_files(plan.case, study), *map(Path, fetched)]
    if not all(path.exists() for path in paths):
        return False
    return fetched.items() <= plan.output.input_checksums([*map(Path, fetched)], study).items()


def outdated(plan: Plan, study: str, builds_on: list[str]) -> list[tuple[Stage, str]]:
    """The stages that are not current and all that build on them, each with its new key."""
    pairs = list(zip(plan.stages(study), keys(plan, study, builds_on), strict=True))
    stale = [at for at, (stage, key) in enumerate(pairs) if stage.record().get("key") != key]
    inputs = fingerprint(plan.case, study, plan.output)
    # A file may have been saved between the making of a key and the start of its notebook.
    saw_others = any(stage.record().get("inputs", inputs) != inputs for stage, _ in pairs)
    if saw_others or (stale and not _cache_is_intact(plan, study)):
        return pairs  # only the first notebook fetches
    first = next((at for at in stale if pairs[at][0].notebook != PLANNING), len(pairs))
    return [pair for at, pair in enumerate(pairs) if at >= first or at in stale]
