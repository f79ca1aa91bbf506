"""The built books, as files and in a browser."""

import json
import os
import re
import shutil
import subprocess
import sys
from urllib.parse import unquote, urljoin, urlsplit
from zipfile import ZipFile

import geopandas as gpd
import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from lib.notebook.table_html import table_html
from lib.parameters import cells_of
from lib.project import DATA, ROOT


def pages(out):
    paths = [path for path in (out / "book").rglob("*.html") if "_static" not in path.parts]
    paths = [path for path in paths if not path.name.startswith("brief.")]  # see test_what_if.py
    assert len(paths) > 20
    return paths


@pytest.fixture(params=["quick_run", "observed_run"])
def out(request):
    return request.getfixturevalue(request.param)


def test_every_exhibit_of_the_papers_is_made_and_indexed(quick_run):
    exhibits = pd.read_csv(DATA / "published" / "exhibits.csv")
    index = (quick_run / "book" / "exhibits.html").read_text(encoding="utf-8")
    assert len(exhibits) == 47
    for name in exhibits.study + "-" + exhibits.exhibit:
        files = (
            [f"figures/{name}.png", f"figures/{name}.pdf"]
            if "-fig-" in name
            else [f"tables/{name}.csv"]
        )
        assert all((quick_run / file).stat().st_size for file in files)
        assert f'#{name}"' in index


def test_no_notebook_warns_or_prints_an_object(out):
    for path in (out / "notebooks").iterdir():
        for output in (o for cell in nbformat.read(path, 4).cells for o in cell.get("outputs", [])):
            assert output.get("name") != "stderr", f"{path.name}: {output.text}"
            assert list(output.get("data", [])) != ["text/plain"], f"{path.name}: {output.data}"


def test_pages_link_to_what_exists(out):
    soups = {page: BeautifulSoup(page.read_bytes(), "html.parser") for page in pages(out)}
    for page, soup in soups.items():
        assert all(image.get("alt") for image in soup.select("article img")), page.name
        findings = " ".join(finding.get_text() for finding in soup.select(".finding"))
        assert not re.search(r"\bnan\b", findings), f"{page.name}: {findings}"
        for tag in soup.select("a[href], img[src], script[src], link[rel=stylesheet]"):
            link = urlsplit(tag.get("href") or tag["src"])
            if link.scheme:
                assert tag.name == "a", f"{page.name} loads {link.geturl()}"
                continue
            target = (page.parent / unquote(link.path)).resolve() if link.path else page
            assert target.exists(), f"{page.name} links to {link.path}"
            if link.fragment and target in soups:
                assert soups[target].find(id=unquote(link.fragment)), (
                    f"{page.name}: {link.fragment}"
                )


def test_every_notebook_page_names_its_data(quick_run):
    for page in (quick_run / "book" / "notebooks").glob("*.html"):
        label = "Published numbers" if "arithmetic" in page.name else "Simulated data"
        assert f"{label} (quick run)" in page.read_text(encoding="utf-8"), page.name


def chapters(out):
    for path in sorted((out / "book" / "notebooks").glob("*.html")):
        yield path, BeautifulSoup(path.read_bytes(), "html.parser")


def test_a_chapter_numbers_its_exhibits_and_links_its_terms_and_its_notebook(quick_run):
    terms = set()
    for path, page in chapters(quick_run):
        assert page.select("article a[href='../glossary.html']"), path.name
        terms |= {link["href"] for link in page.select("a[href*='glossary.html#term-']")}
        numbers = [lead.text.rstrip(".") for lead in page.select(".exhibit strong")]
        assert numbers, path.name
        for kind in ("Figure", "Table"):
            found = [number for number in numbers if number.startswith(kind)]
            assert found == [f"{kind} {path.name[:2]}.{n + 1}" for n in range(len(found))]
        for image in page.select("figure.exhibit img"):
            with Image.open(path.parent / image["src"]) as file:
                assert (int(image["width"]), int(image["height"])) == file.size
            assert image["loading"] == "lazy"
        assert page.find("a", download=f"{path.stem}.ipynb"), path.name
    assert {"AUC", "NDVI", "XGBoost"} <= {term.partition("#term-")[2] for term in terms}


def test_every_result_is_offered_whole_or_kept_back_and_names_its_kind_of_data(out):
    page = BeautifulSoup((out / "book" / "downloads.html").read_bytes(), "html.parser")
    offered = {}
    for link in page.select("ul.files a:not(.copy)"):
        stem, kind, suffix = link["href"].rsplit(".", 2)
        offered[f"{stem}.{suffix}"] = kind
        assert (out / "book" / link["href"]).read_bytes() == (out / f"{stem}.{suffix}").read_bytes()
    kind = json.loads((out / "run.json").read_text(encoding="utf-8"))["studies"]["heat"]
    results = {*out.glob("tables/*"), *out.glob("gis/*"), out / "brief.html"}
    results = {path.relative_to(out).as_posix() for path in results}
    kept_back = {name.text for name in page.select("ul.files code")}
    assert set(offered) == results - kept_back and kept_back <= results
    assert offered["tables/heat-scores.csv"] == offered["tables/heat-effects.csv"] == kind
    if kind == "observed":  # most of its rows have no licence
        rows = ["heat-predictors", "heat-predictions", "phenology-trends", "risk-cells"]
        assert {f"tables/{name}.csv" for name in rows} <= kept_back
        assert not [*out.glob("book/gis/*"), *out.glob("book/figures/[hpre]*.pdf")]
    else:
        assert not kept_back
    for name in ("audit-error-rates", "audit-no-effect", "effects-error-rates"):  # in any case
        assert offered[f"tables/{name}.csv"] == "simulated"
    assert "Before you share" not in page.get_text()
    with ZipFile(out / "book" / "tables.zip") as archive:
        assert f"heat-scores.{kind}.csv: {kind.title()} data" in archive.read("README.txt").decode()
        copies = page.select("ul.files a.copy")
        assert len(archive.namelist()) == sum(".csv" in name for name in offered) + len(copies) + 2


def test_a_table_saved_as_parquet_or_a_map_also_comes_as_csv(quick_run):
    tables = quick_run / "book" / "tables"
    panel = pd.read_parquet(quick_run / "tables" / "phenology-panel.parquet")
    copy = pd.read_csv(tables / "phenology-panel.simulated.csv")
    assert list(copy) == list(panel) and copy.sos.tolist() == pytest.approx(panel.sos, nan_ok=True)
    for path in quick_run.glob("gis/*.gpkg"):
        assert (tables / f"{path.stem}.simulated.csv").exists()
    cells = gpd.read_file(quick_run / "gis" / "risk-fishnet.gpkg")
    copy = pd.read_csv(tables / "risk-fishnet.simulated.csv")
    points = gpd.GeoSeries.from_xy(copy.longitude, copy.latitude, crs=4326).to_crs(cells.crs)
    assert cells.contains(points).all()


def test_no_summary_is_taken_for_rows_of_the_observed_data(observed_run):
    withheld = {
        notice.parent.get("id")
        for _, page in chapters(observed_run)
        for notice in page.select("p.withheld")
    }
    stations = {"risk-stations", "risk-coverage"}
    assert withheld == {"heat-places-list", "phenology-panel", "risk-fishnet", *stations}


def test_no_file_of_the_book_holds_a_local_path(out, root):
    files = [path for path in out.glob("book/**/*.*") if "_static" not in path.parts]
    contents = {path.name: path.read_bytes() for path in files}
    for path in out.glob("book/*.zip"):
        with ZipFile(path) as archive:
            contents |= {f"{path.name}/{name}": archive.read(name) for name in archive.namelist()}
    for name, content in contents.items():
        assert bytes(root) not in content and bytes(out) not in content, name


def test_the_student_copy_has_no_solution_and_needs_none(quick_run, tmp_path):
    shutil.unpack_archive(quick_run / "book" / "urban-thresholds-students.zip", tmp_path)
    folder = tmp_path / "urban-thresholds-students" / "notebooks"
    for path in (ROOT / "notebooks").glob("*.ipynb"):
        copy = nbformat.read(folder / path.name, 4)
        nbformat.validate(copy)
        for cell, students in zip(cells_of(path), copy.cells, strict=True):
            solution = "solution" in cell["metadata"].get("tags", [])
            assert students.source == ("# Your answer" if solution else cell["source"])
            assert not (solution and "study.conclude(" in cell["source"])
        # Below the heading there are only questions, each with an empty cell: none is untagged.
        start = next(n for n, cell in enumerate(copy.cells) if "## Exercises" in cell.source)
        questions, answers = copy.cells[start::2], copy.cells[start + 1 :: 2]
        for number, (question, answer) in enumerate(zip(questions, answers, strict=True), 1):
            assert f"**{number}.**" in question.source, path.name
            assert (answer.cell_type, answer.source) == ("code", "# Your answer"), path.name
    undefined_names = ["-m", "ruff", "check", "--isolated", "--no-cache", "--select", "F821"]
    subprocess.run([sys.executable, *undefined_names, folder], check=True)


def test_references_keep_the_spaces_around_code(quick_run):
    page = BeautifulSoup((quick_run / "book/manual/case-keys.html").read_bytes(), "html.parser")
    after = [code.next_sibling for code in page.select("article p > code") if code.next_sibling]
    assert len(after) > 20
    assert not [text for text in after if re.match(r"\w\w", text.text)]


def test_api_page_shows_the_public_names_with_their_examples(quick_run):
    page = BeautifulSoup((quick_run / "book" / "manual" / "api.html").read_bytes(), "html.parser")
    names = {entry["id"].rpartition(".")[2] for entry in page.select("dl.py > dt[id]")}
    assert {"mann_kendall", "break_test", "BreakTest", "data_sets", "scenario"} <= names
    assert len(names) < 30
    assert ">>> mann_kendall(" in page.get_text()
    assert any(name.text.startswith("X, y, xy, clusters") for name in page.select("dd strong"))


def test_run_record_has_checksums_seeds_and_times(observed_run, shared):
    record = json.loads((observed_run / "run.json").read_text(encoding="utf-8"))
    checksums = {file["sha256"] for study in record["inputs"].values() for file in study}
    lists = [pd.read_csv(shared / "mirror" / name) for name in ("files.csv", "more-files.csv")]
    assert checksums == set(pd.concat(lists).sha256)
    assert record["parameters"]["phenology.grid"] == "native"
    assert record["seeds"]["phenology.model_seed"] == 0
    assert all(notebook["seconds"] > 0 for notebook in record["notebooks"].values())


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    expect.set_options(timeout=30_000)
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def visit(quick_run, browser):
    """Open pages from disk, offline. None may log an error or ask for a file in vain."""
    tab, errors = browser.new_context(offline=True).new_page(), []
    tab.on("pageerror", lambda error: errors.append(f"{tab.url}: {error}"))
    tab.on("console", lambda log: log.type == "error" and errors.append(f"{tab.url}: {log.text}"))

    def opened(page, width=1280):
        tab.set_viewport_size({"width": width, "height": 850})
        tab.goto(urljoin(f"{(quick_run / 'book').as_uri()}/", page))
        return tab

    yield opened
    tab.context.close()
    assert not errors


# A table that is too wide must say so, and keep its row names in view with room for more.
UNREADABLE_TABLES = """async () => {
    await window.dataTables;
    for (const frame of [1, 2, 3]) await new Promise(requestAnimationFrame);
    const boxes = document.querySelectorAll(".scrolls, .pst-scrollable-table-container");
    return [...boxes].filter(box => {
        const hinted = box.previousElementSibling?.matches(".scroll-hint:not([hidden])");
        if (box.scrollWidth <= box.clientWidth + 1) return hinted;
        box.scrollLeft = 1000;
        const name = box.querySelector("tbody td").getBoundingClientRect();
        const fixed = Math.abs(name.left - box.getBoundingClientRect().left) < 3;
        return !(hinted && fixed && name.width < 0.7 * box.clientWidth);
    }).map(box => box.closest("[id]").id);
}"""


# Whatever of a formula lies beyond the page's edge must be announced, and within reach.
CUT_FORMULAS = """() => [...document.querySelectorAll("article div.math")].filter(box => {
    const frame = box.getBoundingClientRect();
    const parts = [...box.querySelectorAll("mjx-math")].map(it => it.getBoundingClientRect());
    const hinted = !box.previousElementSibling.hidden;
    return parts.some(it => it.left < frame.left - 2 || (it.right > frame.right + 2 && !hinted));
}).length"""


def test_every_page_works_from_disk_at_both_widths(quick_run, visit):
    formulas, wide = 0, 0
    for page in pages(quick_run):
        tab = visit(page.relative_to(quick_run / "book").as_posix())
        if count := tab.locator("article .math").count():
            tab.wait_for_function(
                f"document.querySelectorAll('article .math mjx-container').length >= {count}"
            )
            assert not tab.locator("mjx-merror").count(), page.name
            formulas += count
        for width in (1280, 390):
            tab.set_viewport_size({"width": width, "height": 850})
            assert not tab.evaluate(UNREADABLE_TABLES), f"{page.name} at {width} px"
            assert not tab.evaluate(CUT_FORMULAS), f"{page.name} at {width} px"
            assert tab.evaluate("document.documentElement.scrollWidth") <= width, page.name
        assert tab.evaluate(
            "[...document.querySelectorAll('td.number')]"
            ".every(cell => getComputedStyle(cell).textAlign == 'right')"
        ), page.name
        wide += tab.locator(".wide").count()
        if page.stem in ("parameters", "case-keys"):
            assert not tab.locator(".wide").count(), page.name
    assert formulas > 20 and wide > 20


def test_a_long_table_is_whole_and_can_be_filtered_and_sorted(quick_run, visit):
    tab = visit("notebooks/44_audit_scorecard.html")
    claims = len(pd.read_csv(quick_run / "tables" / "audit-claims-phenology.csv"))
    expect(tab.locator("#audit-claims-phenology .dt-info")).to_contain_text(f"20 of {claims} rows")
    tab.locator("#audit-claims-heat input[type=search]").fill("0.683")
    expect(tab.locator("#audit-claims-heat tbody tr")).to_have_text([re.compile("SVF")])

    tab = visit("notebooks/22_phenology_trends.html")
    table = tab.locator("#phenology-table-s2")
    table.locator(".dt-info").wait_for()
    column = table.locator("td.number", has_text="−").first.evaluate("cell => cell.cellIndex + 1")
    cells = table.locator(f"td:nth-child({column})")
    table.locator(f"th:nth-child({column})").click()
    expect(table.locator("th[aria-sort=ascending]")).to_have_count(1)
    values = [float(text.replace("−", "-")) for text in cells.all_inner_texts() if text != "–"]
    assert len(values) > 25 and values == sorted(values)


def page_of(frame, out, folder):
    """The address of a page with one table, and the book's scripts."""
    book = (out / "book").as_uri()
    (page := folder / "page.html").write_text(
        f'<html data-content_root="{book}/"><meta charset="utf-8">'
        f'<script src="{book}/_static/book.js"></script>'
        f'<div class="scrolls">{table_html(frame, None, None)}</div>',
        encoding="utf-8",
    )
    return page.as_uri()


@pytest.mark.parametrize(("rows", "shown"), [(20, 20), (21, 21), (40, 40), (41, 20)])
def test_a_table_gets_a_filter_above_20_rows_and_pages_above_40(
    quick_run, visit, tmp_path, rows, shown
):
    tab = visit(page_of(pd.DataFrame({"n": range(rows)}), quick_run, tmp_path))
    expect(tab.locator("input[type=search]")).to_have_count(int(rows > 20))
    expect(tab.locator("td")).to_have_text([str(row) for row in range(shown)])


MARKUP = "<img src=x> **a** $b$ {{ c }} &amp;"


def test_cells_sort_as_numbers_and_names_stay_text(quick_run, visit, tmp_path):
    ascending = ["−1,204.5", "−3", "−0.2", "0", "<0.001", "0.001", "0.3 to 0.5", "9", "1,100", "∞"]
    words, blanks = ["claimed", "no"], [None] * 9
    frame = pd.DataFrame({"value": [*ascending, *words, *blanks], "city": [MARKUP, *"A" * 20]})
    tab = visit(page_of(frame.sample(frac=1, random_state=0), quick_run, tmp_path))
    tab.locator(".dt-info").wait_for()
    for step in (1, -1):
        tab.locator("th").first.click()
        expected = [*ascending[::step], *words[::step], *"–" * 9]
        expect(tab.locator("td:first-child")).to_have_text(expected)
    for typed in ("-1204.5", "−1,204", MARKUP):
        tab.locator("input[type=search]").fill("absent")
        expect(tab.locator("td")).to_have_count(1)
        tab.locator("input[type=search]").fill(typed)
        expect(tab.locator("td")).to_have_text([ascending[0], MARKUP])

    passage = {"anchor": "", "heading": MARKUP, "kind": "table", "lines": [MARKUP]}
    tab = visit("search.html")
    tab.evaluate("history.replaceState(null, '', '?q=$b$ <img')")
    tab.evaluate("showSearch", [{"page": "index", "title": MARKUP, "passages": [passage]}])
    expect(tab.locator("#search-results li")).to_have_text(f"{MARKUP}{MARKUP}: {MARKUP}")


def test_a_filter_finds_a_name_with_or_without_its_accents(quick_run, visit, tmp_path):
    cities = ["São Paulo", "Münster", "İzmir", "天津", "서울"]
    tab = visit(page_of(pd.DataFrame({"city": [*cities, *"A" * 20]}), quick_run, tmp_path))
    for typed, city in zip([*cities, "sao paulo", "munster"], cities * 2, strict=False):
        tab.locator("input[type=search]").fill(typed)
        expect(tab.locator("td")).to_have_text([city])


def test_a_notebook_is_saved_from_disk_and_not_displayed(visit):
    tab = visit("notebooks/40_audit_why.html")
    with tab.expect_download() as saved:
        tab.get_by_role("link", name="this notebook").click()
    assert saved.value.suggested_filename == "40_audit_why.ipynb"
    sources = [cell["source"] for cell in cells_of(ROOT / "notebooks" / "40_audit_why.ipynb")]
    assert [cell.source for cell in nbformat.read(saved.value.path(), 4).cells] == sources


@pytest.mark.parametrize("width", [1280, 390])
def test_the_first_screen_has_the_main_finding_and_each_papers_claim(visit, width):
    answers = visit("index.html", width).locator("article li", has_text="Here:")
    last = answers.last.bounding_box()
    assert answers.count() == 3 and last["y"] + last["height"] < 720


def test_a_phone_shows_each_claims_value_and_verdict_without_scrolling(visit):
    tab = visit("notebooks/44_audit_scorecard.html", 390)
    for study in ("heat", "phenology", "risk"):
        table = tab.locator(f"#audit-claims-{study}")
        table.locator(".dt-info").wait_for()
        box, frame = table.locator("th", has_text="Verdict").bounding_box(), table.bounding_box()
        assert box["x"] + box["width"] <= frame["x"] + frame["width"]


def test_search_finds_cells_and_numbers_and_puts_prose_before_code(visit):
    for words, page in {"Tianjin": "22_phenology", "0.0507": "24_phenology"}.items():
        assert visit(f"search.html?q={words}").locator(f"#search-results a[href*='{page}']").count()

    kinds = "items => items.map(item => item.dataset.kind)"
    found = visit("search.html?q=seed").locator("#search-results li").evaluate_all(kinds)
    assert {"prose", "code"} <= set(found)
    assert found[0] == "prose" and found[-1] == "code"

    assert not visit("search.html?q=<qzx> (").locator("#search-results li").count()

    tab = visit("search.html?q=0.683")
    tab.locator("#search-results a[href$='#audit-claims-heat']").first.click()
    expect(tab.locator("#audit-claims-heat .dt-info")).to_contain_text("filtered")
    expect(tab.locator("#audit-claims-heat tr", has_text="0.683").first).to_be_in_viewport()


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("how to cite", "bibliography.html#how-to-cite-this-book"),
        ("heat Figure 6", "#heat-fig-6"),
        ("0.683 reproduced", ""),
    ],
)
def test_search_answers_a_readers_question_first(visit, words, first):
    best = visit(f"search.html?q={words}").locator("#search-results li").first
    assert best.locator("a").first.get_attribute("href").endswith(first)
    if "0.683" in words:  # or a simulated value would read as a failed replication
        expect(best).to_contain_text(re.compile(r"0\.683.*simulated", re.IGNORECASE))


def test_a_phone_reaches_pages_and_sections_through_the_drawers(visit):
    tab = visit("index.html", 390)
    tab.locator(".primary-toggle:visible").first.click()
    tab.locator("dialog[open] a", has_text="Running the book").click()
    tab.wait_for_url("**/running.html")
    tab.locator(".secondary-toggle:visible").first.click()
    tab.locator("dialog[open] a", has_text="Sweeps").click()
    expect(tab.locator("dialog[open]")).to_have_count(0)
    expect(tab.locator("#sweeps h2")).to_be_in_viewport()
