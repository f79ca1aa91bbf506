"""Jupyter Book's part of the build, in a process of its own. Also the book's Sphinx extension."""

import gc
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen
from typing import Any

from lib.project import python_command, repository

# In place of Jupyter Book's own list, whose live-code script fails on every page.
_EXTENSIONS = [
    "myst_nb",
    "jupyter_book",
    "sphinx_book_theme",
    "sphinx_comments",  # unused, but Jupyter Book sets its options
    "sphinx_copybutton",
    "sphinx_design",
    "sphinx_external_toc",
    "sphinx-mathjax-offline",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    __name__,
]
_DOCUMENTED = ["lib.thresholds.report", "lib.trends"]


def _list_parts(app: Any, environment: Any) -> None:
    """Give the sidebar's template each part's caption, with its pages and their titles."""
    contents = app.config.external_site_map
    parts = [("", [contents.root.docname])]
    parts += [(part.caption, part.files()) for part in contents.root.subtrees]
    titles = {page: contents[page].title or environment.titles[page].astext() for page in contents}
    app.config.html_context["repository"] = repository()
    app.config.html_context["parts"] = [
        (caption, [(page, titles[page]) for page in pages]) for caption, pages in parts
    ]


def setup(app: Any) -> None:
    """Called by Sphinx, after the other extensions."""
    from lib.run.book.search import replace_index

    replace_index(app)
    app.connect("env-updated", _list_parts)


@contextmanager
def waiting_compiler() -> Iterator[Popen[str]]:
    """A process in `compile_pages`, which does its imports while the notebooks run."""
    command = python_command(f"from {__name__} import compile_pages; compile_pages()")
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=STDOUT, errors="replace") as process:
        try:
            yield process
        finally:
            process.kill()


def compile_pages() -> None:
    """Wait for the folders of the sources and the site, as JSON. Exit with 1 on any warning."""
    gc.disable()  # the pages' trees are all kept, so it would search them in vain
    from jupyter_book.sphinx import build_sphinx
    from sphinx.application import builtin_extensions
    from sphinx.util.console import nocolor

    for module in (*builtin_extensions, *_EXTENSIONS, "myst_nb.sphinx_ext", *_DOCUMENTED):
        import_module(module)
    source, site = json.load(sys.stdin)
    nocolor()
    settings = {
        "extensions": _EXTENSIONS,
        "external_toc_path": Path(source, "_toc.yml").as_posix(),
        "latex_individualpages": False,
        "nitpicky": True,
    }
    failure = build_sphinx(
        source, site, path_config=Path(source, "_config.yml"), noconfig=True,
        confoverrides=settings, doctreedir=Path(source, "_build"),
        quiet=True, warningiserror=True, keep_going=True,
    )  # fmt: skip
    gc.freeze()  # or they would be searched once more on the way out
    sys.exit(1 if failure else 0)
