"""Turn the command line into a checked plan, before anything is run."""

import argparse
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lib.errors import InputError, refuse_unknown
from lib.inputs.case.load import Case, parse_yaml
from lib.inputs.prepare import open_case
from lib.parameters import all_parameters, checked_overrides, known_name, saved_values
from lib.project import PAPER_STUDIES, STUDIES, notebooks_of
from lib.store.output import Output
from lib.store.stage import Stage


@dataclass(frozen=True)
class Plan:
    """What to run, on what, and where."""

    case: Case
    case_file: Path
    studies: list[str]
    overrides: dict[str, Any]
    output: Output
    default_out: bool
    jobs: int
    quick: bool
    plain: bool
    book: bool
    mirror: str
    scheduler: str

    def stages(self, study: str) -> list[Stage]:
        """A study's stages in running order."""
        return [Stage(self.output, path.stem) for path in notebooks_of(study)]


def typed_value(label: str, text: str) -> Any:
    """A value from the command line, read as its parameter's type: 061 stays text if that is."""
    known = all_parameters()
    parameter = known[known_name(label, known)]
    if isinstance(parameter.default, list):
        listed = text if text.lstrip().startswith("[") else f"[{text}]"
        return parameter.checked(parse_yaml(listed, f"The value of {label}"), label)
    value = text if parameter.kind is str else parse_yaml(text, f"The value of {label}")
    return parameter.checked(value, label)


def studies_in(case: Case) -> list[str]:
    """The studies that a case can run. The audit is of the papers, so it needs one of theirs."""
    given = [name for name in STUDIES if case.inputs(name)]
    audit = ["audit"] if set(given) & set(PAPER_STUDIES) else []
    return [name for name in given + audit if notebooks_of(name)]


def make_plan(request: argparse.Namespace) -> Plan:
    """Raises `InputError` for any mistake that can be seen without reading the data."""
    from joblib import cpu_count

    case, case_file = open_case(request.case)
    if not any(case.inputs(name) for name in STUDIES):
        blocks = ", ".join(f"'{name}'" for name in STUDIES if name != "audit")
        raise InputError(f"{case_file.name} needs a 'boundary', or one of the blocks {blocks}.")
    for name in request.study:
        refuse_unknown([name], STUDIES, "There is no study")
        if name == "audit" and name not in studies_in(case):
            raise InputError(f"{case_file.name} has none of the papers' studies to audit.")
        if name not in studies_in(case):
            raise InputError(f"{case_file.name} has no '{name}' block.")
    overrides = checked_overrides(case.overrides()) | saved_values()
    overrides |= checked_overrides(
        {label: typed_value(label, text) for label, text in request.parameters}
    )
    if request.jobs is not None and request.jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {request.jobs}.")
    mirror = request.mirror
    if mirror and "://" not in mirror:
        if not Path(mirror).is_dir():
            raise InputError(f"--mirror: '{mirror}' is neither a folder nor an address.")
        mirror = str(Path(mirror).absolute())
    if request.scheduler and not find_spec("distributed"):
        raise InputError("--scheduler needs Dask: install the 'dask' extra.")
    return Plan(
        case=case,
        case_file=case_file,
        studies=[name for name in studies_in(case) if name in (request.study or STUDIES)],
        overrides=overrides,
        output=Output((request.out or Path("build") / case_file.stem).absolute()),
        default_out=request.out is None,
        jobs=request.jobs or cpu_count(),
        quick=request.quick,
        plain=request.plain_figures,
        book=not request.no_book,
        mirror=mirror,
        scheduler=request.scheduler,
    )
