"""The functions that a notebook defines in front of the reader."""

import ast
from functools import cache
from types import ModuleType

from lib.parameters import cells_of
from lib.project import notebook_folder


def _defines(statement):
    if isinstance(statement, ast.Assign):  # a constant, which is written in capitals
        literal = not any(isinstance(node, ast.Name) for node in ast.walk(statement.value))
        return literal and ast.unparse(statement.targets[0]).isupper()
    return isinstance(statement, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef)


@cache
def defined_in(notebook):
    """A notebook's imports, constants and functions as a module, without running the rest."""
    cells = cells_of(notebook_folder() / f"{notebook}.ipynb")
    code = ast.parse("\n".join(cell["source"] for cell in cells if cell["cell_type"] == "code"))
    code.body = list(filter(_defines, code.body))
    module = ModuleType(notebook)
    exec(compile(code, notebook, "exec"), vars(module))
    return module
