"""Link the first use of each glossary term in a chapter's prose."""

import re
from functools import cache

from nbformat import NotebookNode

from lib.project import BOOK

# These have an everyday sense too, so only *break* or `break` is taken for the term.
_EVERYDAY = {
    *["break", "case", "cell", "cluster", "coverage", "curve", "far", "hazard", "inconclusive"],
    *["jump", "no evidence", "power", "recovered", "reproduced", "scope", "too few", "transfers"],
}
# Headings, fenced blocks, formulas, links, HTML, code and bold text stay as they are.
_UNTOUCHED = (
    r"^#[^\n]*|^(?:```|:::).*?^(?:```|:::)|\$\$.*?\$\$|\$[^$]*\$|\[[^\]]*\]\([^)]*\)|<[a-z/!][^>]*>"
    r"|(?:\{\w+\})?`[^`]*`|\*\*.*?\*\*"
)


@cache
def entries() -> dict[str, str]:
    """Each term in lower case, and the name of its entry. Terms on adjacent lines share one."""
    block = (BOOK / "glossary.md").read_text(encoding="utf-8").split("```")[1]
    names = [re.findall(r"(?m)^[^\s{].*", entry) for entry in block.split("\n\n")]
    return {name.lower(): entry[0] for entry in names for name in entry}


@cache
def _pattern() -> re.Pattern[str]:
    def any_of(terms: set[str]) -> str:
        longest_first = sorted(terms, key=lambda term: (-len(term), term))
        return "|".join(re.escape(term).replace(r"\ ", r"\s") for term in longest_first)

    marked = rf"(?<!\*)(?P<mark>[*`])(?P<marked>{any_of(_EVERYDAY)})(?P=mark)"
    plain = rf"(?<![\w-])(?P<plain>{any_of(entries().keys() - _EVERYDAY)})s?(?![\w-])"
    return re.compile(f"{marked}|{_UNTOUCHED}|{plain}", re.IGNORECASE | re.MULTILINE | re.DOTALL)


def link_terms(notebook: NotebookNode) -> NotebookNode:
    """The same notebook, with a link at each term's first use in its Markdown cells."""
    linked: set[str] = set()

    def link(match: re.Match[str]) -> str:
        entry = entries().get(" ".join((match["marked"] or match["plain"] or "").lower().split()))
        if entry is None or entry in linked:
            return match[0]
        linked.add(entry)
        words = " ".join((match["marked"] or match[0]).split())
        return f"{{term}}`{words} <{entry}>`"

    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _pattern().sub(link, cell.source)
    return notebook
