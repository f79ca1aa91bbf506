"""Make a study's files exist: generate the simulated ones and fetch the remote ones."""

import importlib
import os
from collections.abc import Callable
from pathlib import Path

from lib.inputs.case.files import Download, files_in
from lib.inputs.case.layers import StudyInputs
from lib.inputs.case.load import Case, case_path, load_case
from lib.project import MIRROR_VARIABLE
from lib.store.fingerprints import code_digest, digest
from lib.store.output import Output, emptied, read_json, write_json

MANIFEST = "sources.json"
SETTINGS = "The case"


def open_case(name: str) -> tuple[Case, Path]:
    """A case and its file. Its paths come out the same from whichever folder it is named."""
    path = case_path(name)
    path = path.parent.resolve() / path.name
    return load_case(str(path)), path


def downloads_for(case: Case, inputs: StudyInputs | None) -> list[Download]:
    """The download sets that a study's files come from."""
    files = files_in(inputs)
    sets = case.downloads.values()
    return [pinned for pinned in sets if any(file.is_relative_to(pinned.folder) for file in files)]


def named_files(case: Case, study: str) -> list[Path]:
    """The files that a case names for a study. Those of open sources are not known yet."""
    return files_in(case.inputs(study))


def settings_digest(case: Case, study: str) -> str:
    """A checksum of all that the case says about a study's inputs, short of local files' bytes."""
    inputs = case.inputs(study)
    pinned = [download.model_dump() for download in downloads_for(case, inputs)]
    sources = [(key, case.is_default(study, key)) for key in case.wanted(study)]
    block = inputs and inputs.model_dump()
    return digest(case.title, case.kind, block, pinned, sources)


def fingerprint(case: Case, study: str, output: Output) -> dict[str, str]:
    """Checksums of what a study is given: its part of the case, and each local file by its path."""
    inputs = case.inputs(study)
    pinned = [download.folder for download in downloads_for(case, inputs)]
    files = files_in(inputs and inputs.model_dump())
    local = [file for file in files if not any(map(file.is_relative_to, pinned))]
    return {SETTINGS: settings_digest(case, study)} | output.input_checksums(local, study)


def plans_fingerprint(case: Case, output: Output) -> dict[str, str]:
    """The same for what only the planning notebook reads: the scenarios and cautions."""
    plans = [case.heat.scenarios, case.heat.cautions] if case.heat else []
    return {SETTINGS: digest(plans)} | output.input_checksums(files_in(plans), "heat")


def prepare_inputs(
    case: Case,
    study: str,
    folder: Path,
    quick: bool,
    tell: Callable[[str], None] = print,
    cell_m: float = 0,
) -> StudyInputs:
    """A study's block with all its files on disk. Generated files go into `folder`.

    Open layers reach far enough past the area for heat cells of `cell_m` metres.
    """
    from lib.inputs.fetch.download import fetch

    inputs = case.inputs(study)
    assert inputs is not None
    for download in downloads_for(case, inputs):
        fetch(download, os.environ.get(MIRROR_VARIABLE, ""), tell)
    if case.wanted(study):
        from lib.inputs.sources.gather import gather

        inputs, manifest = gather(case, study, tell, cell_m)
        write_json(emptied(folder) / MANIFEST, manifest)
        return inputs
    if not inputs.simulate:
        return inputs
    key, index = digest(settings_digest(case, study), code_digest(), quick), folder / "inputs.json"
    if read_json(index).get("key") != key:
        generate = importlib.import_module(f"lib.inputs.simulate.{study}").generate
        block = generate(emptied(folder), inputs.simulate, quick)
        write_json(index, {"key": key, "block": block})
    block = read_json(index)["block"] | ({"place": inputs.place} if inputs.place else {})
    return type(inputs).model_validate(block, context={"folder": folder})
