"""The passages that the search page indexes: a section's prose, its code, and each exhibit.

Sphinx's own search drops numbers, cannot tell prose from code, and shows no excerpts from disk.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from html import unescape
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.search.en import SearchEnglish


class _Builder(StandaloneHTMLBuilder):
    search = False


def _lines_of_html(html: str) -> list[str]:
    html = re.sub(r'<(style|script|\w+(?= class="source"))\b.*?</\1>', "", html, flags=re.DOTALL)
    html = re.sub(r"</t[dh]>\s*(?=<t[dh])", " · ", html)
    return [unescape(re.sub(r"<[^>]*>", "", line)) for line in re.split(r"</(?:p|tr|li)>", html)]


def _words(node: nodes.Element) -> str:
    texts = node.findall(nodes.Text)
    return "".join(text.astext() for text in texts if not isinstance(text.parent, nodes.raw))


def _lines(node: nodes.Element, anchor: str, heading: str) -> Iterator[tuple[str, str, str, str]]:
    """Each paragraph, table row and line of code: its anchor, heading, kind and text."""
    if isinstance(node, nodes.section):
        anchor, heading = node["ids"][0], node[0].astext()
    if isinstance(node, nodes.raw):
        html = node.astext()
        exhibit = re.match(r'<\w+ class="exhibit[^>]* id="([^"]+)".*?<strong>(.*?)\.?<', html)
        if exhibit:
            anchor, heading = exhibit.groups()
        if 'class="files"' not in html:
            for line in _lines_of_html(html):
                yield anchor, heading, "table" if "<table" in html else "prose", line
    elif isinstance(node, nodes.literal_block | nodes.doctest_block):
        for line in node.astext().splitlines():
            yield anchor, heading, "code", line
    elif isinstance(node, nodes.row):
        cells = node.findall(nodes.entry)
        yield anchor, heading, "table", " · ".join(filter(None, map(_words, cells)))
    elif isinstance(node, nodes.TextElement):
        if not isinstance(node, nodes.Invisible):
            yield anchor, heading, "prose", _words(node)
    else:
        for child in node.children:
            if isinstance(child, nodes.Element):
                yield from _lines(child, anchor, heading)


def replace_index(app: Sphinx) -> None:
    """Have Sphinx write this index in place of its own."""
    pages = {}

    def add_page(app: Sphinx, document: nodes.document, name: str) -> None:
        passages = defaultdict(list)
        for anchor, heading, kind, line in _lines(document, "", ""):
            if line.strip():
                passages[anchor, heading, kind].append(" ".join(line.split()))
        number = re.match(r"notebooks/(\d+)", name)
        label = re.search(r'<div class="label[^>]*><p>(.*?)</p>', document.astext())
        pages[name] = {
            "page": name,
            "title": (f"{number[1]}. " if number else "") + app.env.titles[name].astext(),
            "label": unescape(label[1]) if label else "",  # a chapter's kind of data
            "passages": [
                {"anchor": anchor, "heading": heading, "kind": kind, "lines": lines}
                for (anchor, heading, kind), lines in passages.items()
            ],
        }

    def write(app: Sphinx, _error: Exception | None) -> None:
        index = json.dumps([pages[name] for name in sorted(pages)], ensure_ascii=False)
        script = f"const PAGES = {index}, STOP_WORDS = {sorted(SearchEnglish.stopwords)};"
        script += SearchEnglish.js_stemmer_code
        Path(app.outdir, "searchindex.js").write_text(script, encoding="utf-8")

    app.add_builder(_Builder, override=True)
    app.connect("doctree-resolved", add_page)
    app.connect("build-finished", write)
