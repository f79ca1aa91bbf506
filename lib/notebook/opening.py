"""Start a notebook, whether the runner, plain papermill or a person in JupyterLab runs it."""

import os
import re
import time
from contextlib import nullcontext
from copy import deepcopy
from pathlib import Path
from typing import Any

from lib.draw.style import use_style
from lib.errors import InputError
from lib.inputs.prepare import fingerprint, named_files, open_case
from lib.notebook import show
from lib.notebook.study import Study, changed_inputs
from lib.parameters import (
    RUN_SETTINGS,
    Parameter,
    checked_overrides,
    known_name,
    parameters_of,
    values_for,
)
from lib.project import (
    NOTEBOOKS_VARIABLE,
    PLAIN_VARIABLE,
    RUNNER_VARIABLE,
    foundations_of,
    notebook_folder,
    study_of,
)
from lib.prose import listing
from lib.store.output import Output, emptied
from lib.store.stage import LAYOUT, Stage, finished_stages


def open_study(notebook: str, namespace: dict[str, Any], label: str = "") -> Study:
    """Check the parameters in a notebook's `globals()`, and that earlier notebooks have run.

    `label` names the data of a notebook that does not show the case's.
    """
    by_hand = not os.environ.get(RUNNER_VARIABLE)
    # JupyterLab starts in the notebook's own folder, which may hold edited copies.
    beside = by_hand and Path(f"{notebook}.ipynb").exists()
    if beside:
        os.environ[NOTEBOOKS_VARIABLE] = str(Path.cwd())
    name, (case, case_file) = study_of(notebook), open_case(str(namespace["case"]))
    if name != "audit" and case.inputs(name) is None:
        raise InputError(f"The case '{case.title}' has no '{name}' block.")
    home = Path.cwd().parent if beside else Path.cwd()
    out = Output(Path(str(namespace["out"] or home / "build" / case_file.stem)).absolute())
    # The folder of a whole run is only read by hand, never written.
    own = Output(out.root / "by-hand") if by_hand and out.holds_whole_run() else out
    with own.locked() if by_hand else nullcontext():
        own.refuse_as_inputs(named_files(case, name))
        inputs = fingerprint(case, name, own)
    earlier = _earlier_stages(notebook, [own, out], inputs)

    path = notebook_folder() / f"{notebook}.ipynb"
    parameters = parameters_of(path)
    quick_asked = str(namespace["quick"]).lower() == "true"
    quick = quick_asked or any(other.record()["quick"] for other in earlier)
    values = {key: parameter.checked(namespace[key], key) for key, parameter in parameters.items()}
    if by_hand:  # the runner has weighed the case against the reader's values already
        typed = _injected_names(namespace, parameters)
        typed |= {key for key in values if values[key] != parameters[key].default}
        shrink = quick_asked if "quick" in typed else quick
        given = values_for(path, checked_overrides(case.overrides()), shrink)
        values |= {key: given[key] for key in values.keys() - typed}
    namespace.update(values)

    label = (label or case.label_of(name)) + (" (quick run)" if quick else "")
    changes = [f"{key} = {values[key]}" for key in values if values[key] != parameters[key].default]
    changed = f"Changed for this run: {listing(changes)}." if changes else ""
    where = _where(own, out, earlier) if by_hand else ""
    show.paragraphs((f"{label}.", changed, where), "label")

    stage = Stage(own, notebook)
    if by_hand:
        emptied(stage.folder)
    stage.update(
        layout=LAYOUT, inputs=inputs, quick=quick, parameters=values, label=label,
        stamp=time.time_ns(), built_on=earlier[-1].stamp() if earlier else 0,
    )  # fmt: skip
    use_style()
    return Study(
        name, case, quick, label, stage, earlier, [own, out], by_hand, namespace,
        opened_with=deepcopy({key: namespace[key] for key in (*values, *RUN_SETTINGS)}),
        plain=bool(os.environ.get(PLAIN_VARIABLE)),
    )  # fmt: skip


def _earlier_stages(notebook: str, outputs: list[Output], inputs: dict[str, str]) -> list[Stage]:
    """The results that a notebook builds on, or a message that says why one is lacking."""
    notebooks = [path for path in foundations_of(study_of(notebook)) if path.stem < notebook]
    stages = finished_stages(notebooks, outputs, inputs)
    if len(stages) == len(notebooks):
        return stages
    lacking, (own, out) = notebooks[len(stages)], outputs
    record = Stage(out, lacking.stem).record()
    if record and record.get("layout") != LAYOUT:
        cause = f"{out.root} was written by another version of Urban Thresholds."
    elif record and not stages and record["inputs"] != inputs:
        cause = f"{changed_inputs(record['inputs'], inputs)} changed since it last ran."
    elif own != out and stages and stages[-1].output == own:
        cause = f"It must follow your run of {stages[-1].notebook}, unless you delete {own.root}."
    else:
        cause = "Give it the same case and out."
    raise InputError(f"Run {lacking.name} first. {cause}")


def _where(own: Output, out: Output, earlier: list[Stage]) -> str:
    """Tell a reader where results go, and whose earlier results they build on."""
    if own == out:
        return f"Results go to {own.root}."
    redone = [stage.notebook[:2] for stage in earlier if stage.output == own]
    kept = [stage.notebook[:2] for stage in earlier if stage.output == out]
    return (
        f"Results go to {own.root}, and the whole run beside it stays as it is."
        + (f" Read from the whole run: {listing(kept)}." if kept else "")
        + (f" Read from your runs by hand: {listing(redone)}." if redone else "")
    )


def _injected_names(namespace: dict[str, Any], parameters: dict[str, Parameter]) -> set[str]:
    """The names that papermill's `-p` has set. They count as typed even at their defaults.

    The cell that it adds is the only trace of them that papermill leaves in a kernel.
    """
    cells = [cell for cell in namespace.get("In", []) if cell.startswith("# Parameters\n")]
    names = re.findall(r"^(\w+) = ", "\n".join(cells), re.MULTILINE)
    return {known_name(name, [*parameters, *RUN_SETTINGS]) for name in names}
