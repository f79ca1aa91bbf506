"""Read a case file and check all of it."""

import re
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import PrivateAttr, ValidationError, ValidationInfo, field_validator

from lib.errors import InputError, nearest_choice, refuse_unknown
from lib.inputs.case.defaults import DEFAULTS, based_on, with_defaults
from lib.inputs.case.effects import ChangeInputs, EffectsInputs
from lib.inputs.case.files import BACKSLASH, Download, Section, walk
from lib.inputs.case.heat import HeatInputs
from lib.inputs.case.layers import Name, StudyInputs
from lib.inputs.case.phenology import PhenologyInputs
from lib.inputs.case.risk import RiskInputs
from lib.inputs.case.source_settings import Area
from lib.project import DATA, PAPER_STUDIES

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000
BUNDLED = {path.stem: path for path in (DATA / "cases").glob("*.yml")}


class Case(Section):
    """The top level of a case file."""

    title: Name
    """The name of the case, shown in the book."""
    kind: Literal["observed", "papers"] = "observed"
    """`papers` says that the data cover the papers' own places, so their numbers are scored."""
    based_on: Name | None = None
    """A bundled case, such as `papers`, that supplies every layer that this file does not name."""
    downloads: dict[str, Download] = {}
    """Named sets of files to fetch. A path such as `prism:*.bil` picks files from a set."""
    boundary: Area = None
    """The area of all studies. Each layer that the case lacks then comes from an open source.
    `false` in place of a layer or a study leaves it out."""
    heat: HeatInputs | None = None
    """The inputs of the heat study."""
    phenology: PhenologyInputs | None = None
    """The inputs of the phenology study."""
    risk: RiskInputs | None = None
    """The inputs of the risk study."""
    effects: EffectsInputs | None = None
    """The inputs of the study of effects across cities."""
    change: ChangeInputs | None = None
    """The inputs of the study of change over time."""
    share_data: bool = False
    """`true` puts files of single rows into `book/`. Simulated data are always shared."""
    parameters: dict[str, Any] = {}
    """Method parameters, as `heat.bandwidth: 80` or nested under each study."""

    _as_written: dict[str, Any] = PrivateAttr(default_factory=dict)

    @field_validator("downloads")
    @classmethod
    def _known_to_later_keys(cls, downloads: Any, info: ValidationInfo) -> Any:
        if info.context:
            info.context["downloads"] = downloads
        return downloads

    def wanted(self, study: str) -> dict[str, Any]:
        """The settings of each layer of a study that comes from an open source."""
        return getattr(self.inputs(study), "wanted", {})

    def is_default(self, study: str, key: str) -> bool:
        """Whether a layer has its source only because the case names none."""
        return key in DEFAULTS[study] and key not in (self._as_written.get(study) or {})

    def inputs(self, study: str) -> StudyInputs | None:
        """A study's block. The audit has none."""
        return getattr(self, study, None)

    def kind_of(self, study: str) -> str:
        """A study's kind of data. The audit's is "simulated" only if every paper's is."""
        blocks = [self.inputs(name) for name in ([study] if self.inputs(study) else PAPER_STUDIES)]
        return "simulated" if all(block.simulate for block in blocks if block) else self.kind

    def label_of(self, study: str) -> str:
        """A study's kind of data, in words."""
        if self.kind_of(study) == "simulated":
            return "Simulated data"
        inputs = self.inputs(study)
        mixed = not inputs and any(
            self.inputs(s) and self.kind_of(s) == "simulated" for s in PAPER_STUDIES
        )
        place = inputs.place if inputs and inputs.place else self.title
        return f"Observed {'and simulated ' if mixed else ''}data: {place}"

    def overrides(self) -> dict[str, Any]:
        """The `parameters` block with every name in the form STUDY.PARAMETER."""
        flat: dict[str, Any] = {}
        for key, value in self.parameters.items():
            if value is None and "." not in key:  # a study's heading with nothing under it
                continue
            nested = isinstance(value, dict) and "." not in key
            flat |= {f"{key}.{name}": value[name] for name in value} if nested else {key: value}
        return flat


class _AsTyped(yaml.SafeLoader):
    """YAML without its surprises: 061 and NO stay text, and a key may not repeat."""

    yaml_implicit_resolvers: dict = {}

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(None, None, f"'{key.value}' is repeated", key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


for _tag, _pattern in {
    "merge": r"<<",
    "null": r"~|null|",
    "bool": r"true|false|True|False|TRUE|FALSE",
    "int": r"[-+]?(0|[1-9]\d*)",
    "float": r"[-+]?((\d+\.\d*|\.\d+)([eE][-+]?\d+)?|\d+[eE][-+]?\d+)",
}.items():
    _AsTyped.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"^({_pattern})$"), None)


def parse_yaml(text: str | bytes, origin: str) -> Any:
    """The value of some YAML, with names left as they were typed."""
    try:
        content = yaml.load(text, _AsTyped)
        values = len(list(islice(walk(content), MAX_VALUES + 1)))
    except RecursionError:
        raise InputError(f"{origin} is nested too deeply, or a block holds itself.") from None
    except (yaml.YAMLError, ValueError) as error:
        hint = f"\n{BACKSLASH}" if "escape" in str(error) else ""
        raise InputError(f"{origin} is not valid UTF-8 YAML: {error}{hint}") from None
    if values > MAX_VALUES:
        raise InputError(
            f"{origin} is over the limit of {MAX_VALUES:,} values, counting each use of an "
            "anchor. Name many files with a pattern such as *.tif."
        )
    return content


def case_path(name: str) -> Path:
    """The file of a bundled case, or the path as given."""
    if name in BUNDLED:
        return BUNDLED[name]
    if not Path(name).is_file():
        choices = [*BUNDLED, *Path(name).parent.glob("*.y*ml")]
        raise InputError(f"There is no case '{name}'. {nearest_choice(name, choices)}")
    return Path(name).absolute()


def load_case(name: str) -> Case:
    """A checked case. Every local file that it names exists."""
    path = case_path(name)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{path.name} is over the limit of {MAX_BYTES / 1e6:g} MB for a case file."
        )
    content = parse_yaml(path.read_bytes(), path.name)
    if not isinstance(content, dict):
        raise InputError(f"{path.name} must hold keys such as 'title' and 'heat'.")
    for key in ("parameters", "downloads"):
        if content.get(key) is None:  # a heading with nothing under it
            content.pop(key, None)
    if (base := content.get("based_on")) is not None:
        refuse_unknown([str(base)], BUNDLED, f"{path.name}: based_on:", " is no bundled case")
        content = based_on(parse_yaml(BUNDLED[base].read_bytes(), base), content)
    try:
        case = Case.model_validate(with_defaults(content), context={"folder": path.parent})
    except ValidationError as error:
        # Every study would repeat a mistake in these.
        shared = [p for p in error.errors() if p["loc"][:1] in [("downloads",), ("boundary",)]]
        problems = map(_explain, shared or error.errors())
        raise InputError(f"{path.name}: " + "\n".join(problems)) from None
    case._as_written = content
    return case


def _explain(problem: Any) -> str:
    place = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "missing":
        message = "this key is required"
    elif problem["type"] == "literal_error":
        choices = re.findall(r"'(.*?)'", problem["ctx"]["expected"])
        message += f", not {problem['input']!r}. {nearest_choice(problem['input'], choices)}"
    elif problem["type"] != "value_error" and not isinstance(problem["input"], dict | list):
        message += f", not {problem['input']!r}"
    return f"{place}: {message}" if place else message
