"""Turn an executed notebook into a page of the book."""

import re
from html import escape
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from PIL import Image

from lib.parameters import RUN_SETTINGS
from lib.run.book.downloads import Download, file_list, notebook_link

_FOLDED = {"code_prompt_show": "Show a solution", "code_prompt_hide": "Hide the solution"}
_LINK = re.compile(r'<a href="\.\./([^"]+)" download>.*?</a>')


def _tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def choices_in(notebook: NotebookNode) -> list[str]:
    """The text of each cell tagged `deviation`: a choice that the paper left open."""
    return [cell.source for cell in notebook.cells if "deviation" in _tags(cell)]


def read_notebook(path: Path, steps: dict[str, bool]) -> NotebookNode:
    """A notebook up to where it stopped, without the cells on steps that did not happen."""
    notebook = nbformat.v4.reads(path.read_text(encoding="utf-8"))  # papermill has validated it
    for position, cell in enumerate(notebook.cells):
        if any(output.output_type == "error" for output in cell.get("outputs", [])):
            cell.outputs = [output for output in cell.outputs if output.output_type != "error"]
            del notebook.cells[position + 1 :]
    kept = steps | {"injected-parameters": False}  # where papermill wrote this machine's paths
    notebook.cells = [c for c in notebook.cells if all(kept.get(tag, True) for tag in _tags(c))]
    for cell in notebook.cells:
        cell.metadata.tags = [tag for tag in _tags(cell) if tag not in steps]
    return notebook


def withhold_rows(notebook: NotebookNode, name: str, files: list[Download]) -> None:
    """Put a notice in place of each table that is no summary, and of all that Python printed."""
    shared = {file.name for file in files if file.shared}
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        data = output.get("data", {})
        html, places = data.get("text/html", ""), [f"notebooks/{name}.ipynb"]
        # What `show` makes is a picture, or comes without plain text. Warnings reach no page.
        is_object = "text/plain" in data and data.keys() != {"text/plain", "image/png"}
        if is_object or output.get("name") == "stdout":
            lead = "<div>"
        elif "<table" in html and not set(saved := _LINK.findall(html) or places) <= shared:
            lead, places = html.partition('<div class="scrolls"')[0], saved  # up to the caption
        else:
            continue
        where = ", ".join(f"<code>{place}</code>" for place in places)
        notice = (
            '<p class="withheld">This may show single rows of the data, so it is '
            '<a href="../downloads.html">left out of the book</a>. '
            f"The output folder has {where}.</p>"
        )
        output.clear()
        output.update(output_type="display_data", metadata={})
        output.update(data={"text/html": f"{lead}{notice}</div>"})


def _figure(about: dict[str, str], files: list[Download]) -> str:
    """The image's size keeps the page from jumping when it loads."""
    stem = f"figures/{about['name']}"
    png, pdf = [next(f for f in files if f.name == stem + ending) for ending in (".png", ".pdf")]
    with Image.open(png.path) as image:
        size = f'width="{image.width}" height="{image.height}" loading="lazy"'
    vector = f' <a href="../{pdf.name}">PDF</a>' if pdf.shared else ""  # it holds every value drawn
    return (
        f'<figure class="exhibit tex2jax_ignore mathjax_ignore" id="{about["name"]}">'
        f'<a href="../{stem}.png"><img src="../{stem}.png" {size} alt="{escape(about["alt"])}"></a>'
        f'<figcaption>{about["caption"]} <span class="source">'
        f'<a href="../{stem}.png" download>PNG</a>{vector}</span></figcaption></figure>'
    )


def _as_published(output: NotebookNode, files: list[Download]) -> NotebookNode:
    """An output that points at the book's own files."""
    if "figure" in output.get("metadata", {}):
        output.update(data={"text/html": _figure(output.metadata.figure, files)}, metadata={})
    elif "text/html" in output.get("data", {}):
        links = {file.name: file.link("../") for file in files}
        html = output.data["text/html"]
        output.data["text/html"] = _LINK.sub(lambda link: links.get(link[1], link[0]), html)
    return output


def _one_fold_for_many(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Join a folded cell that shows nothing to a folded one after it, so that no bars pile up."""
    joined: list[NotebookNode] = []
    for cell in cells:
        if joined and _tags(joined[-1]) == _tags(cell) == ["hide-input"] and not joined[-1].outputs:
            cell.source = f"{joined.pop().source}\n\n\n{cell.source}"
        joined.append(cell)
    return joined


def as_chapter(notebook: NotebookNode, name: str, files: list[Download]) -> NotebookNode:
    """Captioned figures, folded solutions and boxed choices."""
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
            cell.outputs = [
                _as_published(output, files)
                for output in cell.outputs
                if "caption" not in output.get("metadata", {})
            ]
    # A cell tagged `lead` must run after the parameters, but is read before them.
    cells[1:] = _one_fold_for_many(sorted(cells[1:], key=lambda cell: "lead" not in _tags(cell)))
    links = notebook_link(name)
    if listed := file_list(files, to_root="../"):
        cells.append(new_markdown_cell(f"## Take home\n\n{listed}"))
        links += ' and <a href="#take-home">its results</a>'
    links += ', or <a href="../downloads.html">the project that runs it</a>'
    glossary = 'The <a href="../glossary.html">glossary</a> explains the terms.'
    cells.insert(1, new_markdown_cell(f'<p class="source">Download {links}. {glossary}</p>'))
    metadata = {key: notebook.metadata[key] for key in ("kernelspec", "language_info")}
    metadata["language_info"]["pygments_lexer"] = "python"  # IPython's takes twice as long
    return nbformat.from_dict({**notebook, "cells": cells, "metadata": metadata})
