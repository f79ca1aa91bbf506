"""The Markdown pages, as they are read in a checkout before any build."""

import re
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
from myst_parser.mdit_to_docutils.base import default_slugify

from lib.parameters import DEFAULTS, all_parameters
from lib.project import BOOK, ROOT
from lib.run.book import stored

PAGES = [
    *ROOT.glob("*.md"),
    *(
        page
        for name in ("benchmarks", "book", "data", "tests")
        for page in (ROOT / name).rglob("*.md")
    ),
]


def links_in(page):
    blocks = MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))
    spans = [span for block in blocks for span in block.children or []]
    return [span.attrs[key] for span in spans for key in ("href", "src") if key in span.attrs]


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [default_slugify(heading) for heading in headings]


def test_every_relative_link_leads_somewhere():
    links = [(page, urlsplit(link)) for page in PAGES for link in links_in(page)]
    relative = [(page, link) for page, link in links if not link.scheme]
    assert len(relative) > 20
    for page, link in relative:
        target = page.parent / unquote(link.path) if link.path else page
        assert target.exists(), f"{page.name} links to {link.path}"
        if link.fragment:
            assert link.fragment in anchors_in(target), f"{page.name} links to {link.geturl()}"


@pytest.mark.parametrize("page", stored.PAGES, ids=lambda page: page.name)
def test_stored_page_is_current(page):
    assert page.read_text(encoding="utf-8") == stored.page_text(page), f"Run {stored.COMMAND}"


def test_stored_defaults_are_those_of_the_parameters_cells():
    assert DEFAULTS.read_text(encoding="utf-8") == stored.defaults_text(), f"Run {stored.COMMAND}"


def test_the_stored_references_have_their_content():
    parameters = (BOOK / "manual" / "parameters.md").read_text(encoding="utf-8")
    assert re.findall(r"^\| `(.*?)`", parameters, re.MULTILINE) == list(all_parameters())
    keys = (BOOK / "manual" / "case-keys.md").read_text(encoding="utf-8")
    assert all(f"- `{key}` (" in keys for key in ("title", "responses", "panel", "simulate"))
