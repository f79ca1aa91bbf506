"""Start a notebook, whether the runner, plain papermill or a person in JupyterLab runs it."""

import os
import re
import shutil
from pathlib import Path
from typing import Any

from lib.draw.style import use_style
from lib.errors import InputError
from lib.inputs.case.load import Case, case_path, load_case
from lib.inputs.prepare import overrides_of, settings_digest
from lib.notebook import show
from lib.notebook.study import Study
from lib.parameters import (
    RUN_SETTINGS,
    changed_values,
    checked_overrides,
    parameter_called,
    parameters_of,
)
from lib.project import NOTEBOOKS_VARIABLE, RUNNER_VARIABLE, notebook_folder, notebooks_of, study_of
from lib.prose import listing
from lib.store.output import Output, emptied
from lib.store.stage import Stage


def open_study(notebook: str, namespace: dict[str, Any], label: str = "") -> Study:
    """Check the parameters in a notebook's `globals()`, and that earlier notebooks have run.

    `label` names the data of a notebook that does not show the case's.
    """
    by_runner = bool(os.environ.get(RUNNER_VARIABLE))
    # JupyterLab starts in the notebook's own folder, which may hold edited copies.
    beside = not by_runner and Path(f"{notebook}.ipynb").exists()
    if beside:
        os.environ[NOTEBOOKS_VARIABLE] = str(Path.cwd())
    name, case = study_of(notebook), load_case(str(namespace["case"]))
    if name != "audit" and case.inputs(name) is None:
        raise InputError(f"The case '{case.title}' has no '{name}' block.")
    home = Path.cwd().parent if beside else Path.cwd()
    default = home / "build" / case_path(str(namespace["case"])).stem
    output = Output(Path(str(namespace["out"] or default)).absolute())
    stages = [Stage(output, path.stem) for path in notebooks_of(name)]
    stage = Stage(output, notebook)
    earlier = [other for other in stages if other.notebook < notebook]

    settings = settings_digest(case, name)
    for other in [] if by_runner else earlier:  # the runner has seen to this
        if not other.record().get("finished") or other.record().get("settings") != settings:
            raise InputError(f"Run {other.notebook}.ipynb first, with the same case and out.")
    quick = str(namespace["quick"]).lower() == "true" or any(s.record()["quick"] for s in earlier)
    values, changed = _settle_parameters(notebook, namespace, case, quick, by_runner)

    def on_written(path: Path) -> None:
        if not by_runner:  # the runner publishes everything at once, at the end
            with output.locked():
                output.publish({path.relative_to(stage.public).as_posix(): path}, complete=False)

    if not by_runner:
        with output.locked():
            for stale in stages[len(earlier) :]:
                shutil.rmtree(emptied(stale.folder))
    stage.folder.mkdir(parents=True, exist_ok=True)
    stage.update(settings=settings, quick=quick, parameters=values)

    use_style()
    label = (label or case.label_of(name)) + (" (quick run)" if quick else "")
    study = Study(name, case, quick, label, stage, earlier, on_written)
    changes = listing((f"{key} = {values[key]}" for key in changed), none="")
    show.paragraphs((f"{study.label}.", changes and f"Changed for this run: {changes}."), "label")
    for other in earlier:
        if other.record().get("ends_study"):
            study.skip(other.record()["left_out"], rest=True)
    return study


def _settle_parameters(
    notebook: str, namespace: dict[str, Any], case: Case, quick: bool, by_runner: bool
) -> tuple[dict[str, Any], list[str]]:
    """Apply the case's values where papermill gave none, and check them all, in place."""
    path, study = notebook_folder() / f"{notebook}.ipynb", study_of(notebook)
    parameters = parameters_of(path)
    injected = {
        name
        for cell in namespace.get("In", [])
        if cell.startswith("# Parameters\n")  # how papermill heads the cell that it adds
        for name in re.findall(r"^(\w+) = ", cell, re.MULTILINE)
    }
    for name in injected - set(RUN_SETTINGS):
        parameter_called(name, parameters)
    if not by_runner:  # the runner has weighed the case against -p already
        own = changed_values(path, study, checked_overrides(overrides_of(case)), quick)
        namespace.update({name: own[name] for name in own.keys() - injected})
    values = {name: one.checked(namespace[name], name) for name, one in parameters.items()}
    namespace.update(values)
    return values, [name for name in values if values[name] != parameters[name].default]
