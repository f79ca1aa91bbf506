"""The front page, the lists of claims, the course and the glossary's links."""

import re
import subprocess
from html import unescape

import nbformat
import pandas as pd
import pytest
import yaml
from bs4 import BeautifulSoup

from lib.audit.claims import read_numbers
from lib.inputs.case.load import load_case
from lib.project import BOOK, ROOT
from lib.run.book.glossary import entries, link_terms
from lib.run.book.templates import render
from tests.chapters import defined_in

NUMBERS = read_numbers()


def front_page(case, *studies):
    pages = {
        study: [{"page": f"notebooks/{study}", "number": "10", "headline": "Found."}]
        for study in studies
    }
    run = {"quick": False, "failed": {}, "unreachable": {}, "inputs": {}}
    return unescape(render(BOOK / "index.md.jinja", case=case, run=run, pages=pages))


def table_rows(html):
    rows = BeautifulSoup(html, "html.parser").select("tbody tr")
    return [[cell.get_text().replace("−", "-") for cell in row.select("td")] for row in rows]


def test_the_front_page_gives_each_papers_own_title_and_numbers(shared):
    page = front_page(load_case("simulated"), "effects")
    for paper in (shared / "papers").iterdir():
        title = paper.read_text(encoding="utf-8").splitlines()[0]
        assert title.replace("’", "'") in page
    assert all(claim in page for claim in ("0.683", "0.81 days", "20% built-up", "audit-idea.png"))


@pytest.mark.parametrize(
    ("case", "studies", "data", "scored"),
    [
        ("simulated", ["heat", "audit"], "simulated data", False),
        ("observed", ["heat", "audit"], "real data", False),
        ("papers", ["heat"], "real data", False),
        ("papers", ["heat", "audit"], "real data", True),
    ],
)
def test_the_front_page_says_what_its_data_can_show(case, studies, data, scored):
    page = front_page(load_case(case), *studies)
    assert f"built from **{data}**" in page
    assert ("neither reproduced nor refuted" in page) != scored
    assert ("any claim of the papers" in page) == ("audit" in studies)
    assert ("**Urban heat, Seoul.**" in page) != (case == "observed")  # stored, unless just run


def test_a_users_front_page_opens_with_their_place_question_and_answer(tmp_path):
    (tmp_path / "case.yml").write_text(
        "title: Mine\nbased_on: observed\nheat: {place: Ulm}\n"
        "phenology: false\nrisk: false\neffects: null\nchange: null"
    )
    heat = [
        {"page": number, "number": number, "headline": text, "facts": {"hot_cells": 9}}
        for number, text in {"12": "Models.", "16": "Trees cool.", "18": "Slopes."}.items()
    ]
    run = {"quick": False, "failed": {}, "unreachable": {}}
    case = load_case(str(tmp_path / "case.yml"))
    page = render(BOOK / "index.md.jinja", case=case, run=run, pages={"heat": heat})
    assert page.strip().startswith("# Ulm\n\n**What would make it cooler?** Trees cool.")
    top = page.partition("\n## ")[0]
    assert "`brief.html`" in top and "Tianjin" not in top and "audit-idea" not in page


def test_a_case_that_is_partly_simulated_says_which_part():
    case = load_case("observed").model_copy(update={"risk": load_case("simulated").risk})
    assert "except for climate risk, where the data are simulated" in front_page(
        case, "heat", "risk"
    )


@pytest.mark.parametrize("run", ["quick_run", "observed_run"])
def test_the_scorecard_page_has_every_claim_with_its_value_verdict_and_reason(run, request):
    out = request.getfixturevalue(run)
    page = (out / "book" / "notebooks" / "44_audit_scorecard.html").read_text(encoding="utf-8")
    shown = {tuple(row[:3]) for row in table_rows(page) if len(row) > 3 and row[3] != "–"}
    card = pd.read_csv(out / "tables" / "scorecard.csv", dtype=str)
    claims = card[card.section != "planted truth"][["claim", "published", "verdict"]]
    assert len(claims) > len(NUMBERS) and set(claims.itertuples(index=False, name=None)) <= shown


def test_the_published_site_links_its_two_books(quick_run, observed_run, tmp_path):
    workflow = yaml.safe_load((ROOT / ".github/workflows/book.yml").read_text(encoding="utf-8"))
    *_, join, upload = workflow["jobs"]["build"]["steps"]
    for name, out in {"simulated": quick_run, "observed": observed_run}.items():
        (book := tmp_path / "build" / name / "book").mkdir(parents=True)
        (book / "index.html").write_bytes((out / "book" / "index.html").read_bytes())
    subprocess.run(["bash", "-e", "-c", join["run"]], cwd=tmp_path, check=True)
    for page, data, other in [
        ("index.html", "real data", "simulated/index.html"),
        ("simulated/index.html", "simulated data", "../index.html"),
    ]:
        soup = BeautifulSoup((tmp_path / upload["with"]["path"] / page).read_bytes(), "html.parser")
        assert f"built from {data}" in soup.get_text()
        assert soup.select(f"article a[href='{other}']")


def linked(*texts):
    cells = [nbformat.v4.new_markdown_cell(text) for text in texts]
    return [cell.source for cell in link_terms(nbformat.v4.new_notebook(cells=cells)).cells]


def test_a_term_is_linked_once_under_any_of_its_names():
    assert linked("GW-XGBoost gives SHAP\nvalues.", "SHAP again, and the SVF.") == [
        "{term}`GW-XGBoost <GW-XGBoost>` gives {term}`SHAP values <SHAP value>`.",
        "SHAP again, and the {term}`SVF <Sky view factor>`.",
    ]


def test_headings_code_formulas_links_and_everyday_words_are_left_alone():
    text = "# NDVI\n`NDVI`, $\\text{VIF}$, [AUC](a.md) and\n$$\nRMSE\n$$\nIn this case, far less."
    assert linked(text, "It is `too few`.") == [text, "It is {term}`too few <Too few>`."]


def test_the_glossary_has_every_verdict():
    shapes = ["break", "jump", "curve", "no evidence", "too few"]
    called = defined_in("44_audit_scorecard").CALLED
    decided = [verdict for verdicts in called.values() for verdict in verdicts.values()]
    assert {*shapes, *decided, "inconclusive", "not tested on these data"} <= entries().keys()


def test_the_citation_is_that_of_the_citation_file():
    record = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    author = f"{record['authors'][0]['name']} ({record['date-released'].year})"
    citation = f"{author}. *{record['title']}*, version {record['version']}."
    assert citation in (BOOK / "bibliography.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("address", "links"),
    [
        ("", []),
        ("https://git.example/a/b", ["https://git.example/a/b"]),
        ("https://github.com/a/b", ["https://github.com/a/b", "https://codespaces.new/a/b"]),
    ],
)
def test_the_code_is_linked_only_where_its_address_is_known(monkeypatch, address, links):
    monkeypatch.setenv("URBAN_THRESHOLDS_REPOSITORY", address)
    run = {"studies": {}}
    assert (
        re.findall('href="(http.*?)"', render(BOOK / "downloads.md.jinja", run=run, pages={}))
        == links
    )
    cited = re.findall(r"url = \{(.*)\}", render(BOOK / "bibliography.md.jinja", run=run))
    assert cited == links[:1]
