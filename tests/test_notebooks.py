"""Habits that every stored notebook keeps."""

import ast

import nbformat
import papermill
import pytest

from lib.parameters import RUN_SETTINGS, all_parameters, cells_of, parameters_of
from lib.project import STUDIES, notebooks_of

NOTEBOOKS = [path for study in STUDIES for path in notebooks_of(study)]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_is_clean_and_teaches(path):
    cells = nbformat.read(path, 4).cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)
    assert cells[0].source.startswith("# ") and "?" in cells[0].source
    assert f'open_study("{path.stem}", globals()' in code
    assert "study.conclude(" in code
    assert sum("solution" in cell.metadata.get("tags", []) for cell in cells) in (2, 3)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_parameters_are_explained_valid_and_seen_by_papermill(path):
    parameters = parameters_of(path)
    assert set(papermill.inspect_notebook(str(path))) == {*parameters, *RUN_SETTINGS}
    for name, parameter in parameters.items():
        assert parameter.help, name
        for value in (parameter.default, parameter.quick):
            assert parameter.checked(value, name) == value


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_only_the_parameters_cell_sets_a_parameter(path):
    """A run by hand stops when a parameter changes under it."""
    code = [
        cell["source"]
        for cell in cells_of(path)
        if cell["cell_type"] == "code" and "parameters" not in cell["metadata"].get("tags", [])
    ]
    names = [node for node in ast.walk(ast.parse("\n".join(code))) if isinstance(node, ast.Name)]
    assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    assert not assigned & {*parameters_of(path), *RUN_SETTINGS}


def test_each_parameter_lives_in_one_notebook():
    assert sum(len(parameters_of(path)) for path in NOTEBOOKS) == len(all_parameters())
