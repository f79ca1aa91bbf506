"""Text with slots, its filters, and the names that the rooms offer to notebooks."""

import ast
import importlib
import pkgutil
from types import SimpleNamespace

import jinja2
import jinja2.meta
import nbformat
import numpy as np
import pandas as pd
import pytest
from jinja2.nodes import Filter

from lib import prose
from lib.project import LIB

ROOMS = [".".join(stub.relative_to(LIB.parent).parts[:-1]) for stub in LIB.rglob("__init__.pyi")]
NOTEBOOKS = sorted((LIB.parent / "notebooks").glob("*.ipynb"))


def test_only_the_texts_own_blank_lines_start_paragraphs():
    text = """
    Found:
    {% for name in names %}
    {{ name }}
    {% endfor %}
    {% if false %}never{% endif %}.

    {% if false %}Nor this.{% endif %}

    The end.
    """
    assert prose.fill(text, {"names": ["a\n\nb", "c"]}) == ["Found: a b c.", "The end."]


def test_a_users_name_is_never_run_as_a_template():
    name = "{{ 7 * 7 }} {% if %}"
    assert prose.fill("{{ [name] | listing }}", {"name": name}) == [name]


def test_a_mistyped_slot_is_an_error():
    with pytest.raises(jinja2.UndefinedError, match="cels"):
        prose.fill("{{ cels }}", {"cells": 3})


def test_a_bare_slot_rounds_a_float_and_leaves_a_year_alone():
    values = {"r": np.float32(-0.123456), "size": 200.0, "year": np.int64(2020)}
    assert prose.fill("{{ r }} {{ size }} {{ year }}", values) == ["−0.123 200 2020"]


@pytest.mark.parametrize(
    ("result", "times", "words"),
    [
        ((-0.043, -0.086, 0.0004), 1, "−0.043 °C (−0.086 to 0.0004)"),
        ((-0.043, -0.086, -0.0004), 1, "−0.043 °C (−0.086 to −0.0004)"),
        (pd.Series({"slope": 0.02, "low": 0.01, "high": 0.03}), -10, "−0.20 °C (−0.30 to −0.10)"),
        (SimpleNamespace(value=0.0001, low=-0.2, high=0.2), 1, "0.00 °C (−0.20 to 0.20)"),
        ((np.nan, np.nan, np.nan), 1, "no estimate"),
    ],
)
def test_an_estimate_shows_on_which_side_of_zero_its_interval_ends(result, times, words):
    assert prose.estimate(result, "°C", times) == words


@pytest.mark.parametrize("room", ROOMS)
def test_every_name_that_a_room_offers_is_there(room):
    package = importlib.import_module(room)
    modules = {module.name for module in pkgutil.iter_modules(package.__path__)}
    for name in package.__all__:
        offered = getattr(package, name)
        # Importing a module would put it in the place of a function of the same name.
        assert name not in modules or offered.__name__ == f"{room}.{name}"


def code_of(path):
    cells = nbformat.read(path, 4).cells
    return ast.parse("\n".join(cell.source for cell in cells if cell.cell_type == "code"))


def texts_of(code):
    for call in ast.walk(code):
        if isinstance(call, ast.Call) and ast.unparse(call.func) in (
            "study.write",
            "study.fill",
            "study.conclude",
        ):
            yield from [*call.args, *(keyword.value for keyword in call.keywords)]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_slots_name_variables_of_their_notebook_in_branches_that_no_run_takes_too(path):
    code = code_of(path)
    known = set()
    for node in ast.walk(code):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            known.add(node.id)
        elif isinstance(node, ast.alias | ast.FunctionDef):
            known.add(getattr(node, "asname", None) or node.name)
    for text in texts_of(code):
        assert isinstance(text, ast.Constant), "a user's text would be run as a template"
        parsed = prose.TEMPLATES.parse(text.value)
        assert jinja2.meta.find_undeclared_variables(parsed) <= known
        assert {use.name for use in parsed.find_all(Filter)} <= set(prose.TEMPLATES.filters)
