"""Start a notebook, whether the runner, plain papermill or a person in JupyterLab runs it."""

import os
import re
from pathlib import Path
from typing import Any

from lib.draw.style import use_style
from lib.errors import InputError
from lib.inputs.case.load import case_path, load_case
from lib.inputs.prepare import settings_digest
from lib.notebook import show
from lib.notebook.by_hand import HandRun
from lib.notebook.study import Study
from lib.parameters import (
    RUN_SETTINGS,
    Parameter,
    checked_overrides,
    parameter_called,
    parameters_of,
)
from lib.project import (
    NOTEBOOKS_VARIABLE,
    PLAIN_VARIABLE,
    RUNNER_VARIABLE,
    notebook_folder,
    notebooks_of,
    study_of,
)
from lib.prose import listing
from lib.store.output import Output
from lib.store.stage import LAYOUT, Stage


def open_study(notebook: str, namespace: dict[str, Any], label: str = "") -> Study:
    """Check the parameters in a notebook's `globals()`, and that earlier notebooks have run.

    `label` names the data of a notebook that does not show the case's.
    """
    by_runner = bool(os.environ.get(RUNNER_VARIABLE))
    # JupyterLab starts in the notebook's own folder, which may hold edited copies.
    beside = not by_runner and Path(f"{notebook}.ipynb").exists()
    if beside:
        os.environ[NOTEBOOKS_VARIABLE] = str(Path.cwd())
    case_file = case_path(str(namespace["case"]))
    name, case = study_of(notebook), load_case(str(namespace["case"]))
    if name != "audit" and case.inputs(name) is None:
        raise InputError(f"The case '{case.title}' has no '{name}' block.")
    home = Path.cwd().parent if beside else Path.cwd()
    output = Output(Path(str(namespace["out"] or home / "build" / case_file.stem)).absolute())
    stage = Stage(output, notebook)
    earlier = [Stage(output, path.stem) for path in notebooks_of(name) if path.stem < notebook]
    settings = settings_digest(case, name)
    if not by_runner:
        _require_finished(earlier, settings)

    parameters = parameters_of(notebook_folder() / f"{notebook}.ipynb")
    injected = _injected_names(namespace, parameters)
    quick_asked = str(namespace["quick"]).lower() == "true"
    quick = quick_asked or any(other.record()["quick"] for other in earlier)
    values = {key: parameter.checked(namespace[key], key) for key, parameter in parameters.items()}
    if not by_runner:  # the runner has weighed the case against the reader's values already
        typed = injected | {key for key in values if values[key] != parameters[key].default}
        overrides = checked_overrides(case.overrides())
        shrink = quick_asked if "quick" in typed else quick
        for key in values.keys() - typed:
            values[key] = parameters[key].value_in(name, overrides, shrink)
    namespace.update(values)

    label = (label or case.label_of(name)) + (" (quick run)" if quick else "")
    changes = [f"{key} = {values[key]}" for key in values if values[key] != parameters[key].default]
    changed = f"Changed for this run: {listing(changes)}." if changes else ""
    show.paragraphs((f"{label}.", changed), "label")

    record = {"layout": LAYOUT, "settings": settings, "quick": quick, "parameters": values}
    record["label"] = label
    hand_run = None if by_runner else HandRun(stage, case, case_file, namespace)
    if hand_run:
        hand_run.begin(record, values | {key: namespace[key] for key in RUN_SETTINGS})
    else:
        stage.folder.mkdir(parents=True, exist_ok=True)
        stage.update(**record)

    use_style()
    plain = bool(os.environ.get(PLAIN_VARIABLE))
    study = Study(name, case, quick, label, stage, earlier, hand_run, plain, namespace)
    for other in earlier:
        if other.record().get("ends_study"):
            study.skip(other.record()["left_out"], rest=True)
    return study


def _require_finished(earlier: list[Stage], settings: str) -> None:
    for stage in earlier:
        record = stage.record()
        if record and record.get("layout") != LAYOUT:
            raise InputError(
                f"{stage.output.root} was written by another version of Urban Thresholds. "
                f"Run {stage.notebook}.ipynb first, or the whole study again."
            )
        if not record.get("finished") or record.get("settings") != settings:
            raise InputError(f"Run {stage.notebook}.ipynb first, with the same case and out.")


def _injected_names(namespace: dict[str, Any], parameters: dict[str, Parameter]) -> set[str]:
    """The names that papermill's `-p` has set. They count as typed even at their defaults."""
    names = {
        name
        for cell in namespace.get("In", [])
        if cell.startswith("# Parameters\n")  # how papermill heads the cell that it adds
        for name in re.findall(r"^(\w+) = ", cell, re.MULTILINE)
    }
    for name in names - set(RUN_SETTINGS):
        parameter_called(name, parameters)
    return names
