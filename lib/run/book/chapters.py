"""Turn an executed notebook into a page of the book."""

import re
from html import escape
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from lib.parameters import RUN_SETTINGS

_FOLDED = {"code_prompt_show": "Show a solution", "code_prompt_hide": "Hide the solution"}


def _tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def title_of(notebook: NotebookNode) -> str:
    """The notebook's top heading."""
    return next(c.source for c in notebook.cells if c.source.startswith("# ")).split("\n")[0][2:]


def choices_in(notebook: NotebookNode) -> list[str]:
    """The text of each cell tagged `deviation`: a choice that the paper left open."""
    return [cell.source for cell in notebook.cells if "deviation" in _tags(cell)]


def read_notebook(path: Path) -> NotebookNode:
    """A notebook without the cell in which papermill wrote this machine's paths."""
    notebook = nbformat.read(path, 4)
    notebook.cells = [cell for cell in notebook.cells if "injected-parameters" not in _tags(cell)]
    return notebook


def _figure(about: dict[str, str]) -> NotebookNode:
    file = f"../figures/{about['name']}"
    html = (
        f'<figure class="exhibit tex2jax_ignore mathjax_ignore" id="{about["name"]}">'
        f'<a href="{file}.png"><img src="{file}.png" alt="{escape(about["alt"])}"></a>'
        f'<figcaption>{about["caption"]} <a href="{file}.pdf">PDF</a></figcaption></figure>'
    )
    return nbformat.v4.new_output("display_data", {"text/html": html})


def as_chapter(notebook: NotebookNode) -> NotebookNode:
    """Captioned figures, folded solutions and boxed choices, up to where the notebook stopped."""
    cells = []
    for original in notebook.cells:
        cell = nbformat.from_dict({**original, "metadata": {"tags": list(_tags(original))}})
        cells.append(cell)
        if "deviation" in _tags(cell):
            cell.source = (
                f"::::{{admonition}} A choice we made\n:class: choice\n{cell.source}\n::::"
            )
        if "parameters" in _tags(cell):  # its default case need not be this book's
            cell.source = re.sub(
                rf"(?m)^({'|'.join(RUN_SETTINGS)}) = .*\n?", "", cell.source
            ).strip()
            if not cell.source:
                cells.pop()
        if "solution" in _tags(cell):
            cell.metadata.update(tags=["hide-cell"], mystnb=_FOLDED)
        if cell.cell_type == "code":
            stopped = any(output.output_type == "error" for output in cell.outputs)
            cell.outputs = [
                _figure(output.metadata.figure)
                if "figure" in output.get("metadata", {})
                else output
                for output in cell.outputs
                if output.output_type != "error" and "caption" not in output.get("metadata", {})
            ]
            if stopped:
                break
    metadata = {key: notebook.metadata[key] for key in ("kernelspec", "language_info")}
    return nbformat.v4.new_notebook(cells=cells, metadata=metadata)
