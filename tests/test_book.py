"""The built books, as files and in a browser."""

import json
import os
import re
import shutil
import subprocess
import sys
from urllib.parse import unquote, urlsplit
from zipfile import ZipFile

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from lib.parameters import cells_of
from lib.project import DATA, ROOT


def pages(out):
    paths = [path for path in (out / "book").rglob("*.html") if "_static" not in path.parts]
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


def test_pages_link_to_what_exists_and_show_no_local_path(out, root):
    soups = {page: BeautifulSoup(page.read_bytes(), "html.parser") for page in pages(out)}
    for page, soup in soups.items():
        assert not re.findall(f"{re.escape(str(root))}|{re.escape(str(out))}", str(soup)), page.name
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


def test_a_chapter_numbers_its_exhibits_sizes_its_images_and_offers_its_notebook(quick_run):
    for path, page in chapters(quick_run):
        numbers = [lead.text.rstrip(".") for lead in page.select(".exhibit strong")]
        for kind in ("Figure", "Table"):
            found = [number for number in numbers if number.startswith(kind)]
            assert found == [f"{kind} {path.name[:2]}.{n + 1}" for n in range(len(found))]
        for image in page.select("figure.exhibit img"):
            with Image.open(path.parent / image["src"]) as file:
                assert (int(image["width"]), int(image["height"])) == file.size
            assert image["loading"] == "lazy"
        assert page.find("a", href=f"{path.stem}.ipynb", download=True), path.name


def test_every_result_can_be_taken_home_whole_and_names_its_kind_of_data(out):
    page = BeautifulSoup((out / "book" / "downloads.html").read_bytes(), "html.parser")
    offered = {}
    for link in page.select("ul.files a"):
        stem, kind, suffix = link["href"].rsplit(".", 2)
        offered[f"{stem}.{suffix}"] = kind
        assert (out / "book" / link["href"]).read_bytes() == (out / f"{stem}.{suffix}").read_bytes()
    results = [*out.glob("tables/*"), *out.glob("gis/*")]
    assert set(offered) == {path.relative_to(out).as_posix() for path in results}
    kind = json.loads((out / "run.json").read_text(encoding="utf-8"))["studies"]["heat"]
    assert offered["tables/heat-scores.csv"] == offered["gis/heat-shap.gpkg"] == kind
    assert offered["tables/audit-error-rates.csv"] == "simulated"  # in any case
    with ZipFile(out / "book" / "tables.zip") as archive:
        assert f"heat-scores.{kind}.csv: {kind.title()} data" in archive.read("README.txt").decode()
        assert len(archive.namelist()) == len(list(out.glob("tables/*"))) + 2


def test_no_download_holds_a_local_path(out, root):
    files = [
        *out.glob("book/notebooks/*.ipynb"),
        *out.glob("book/tables/*"),
        *out.glob("book/gis/*"),
    ]
    contents = {path.name: path.read_bytes() for path in [*files, out / "book" / "searchindex.js"]}
    for path in out.glob("book/*.zip"):
        with ZipFile(path) as archive:
            contents |= {f"{path.name}/{name}": archive.read(name) for name in archive.namelist()}
    for name, content in contents.items():
        assert bytes(root) not in content and bytes(out) not in content, name


def test_the_student_copy_has_no_solution_and_needs_none(quick_run, tmp_path):
    shutil.unpack_archive(quick_run / "book" / "student-notebooks.zip", tmp_path)
    for path in (ROOT / "notebooks").glob("*.ipynb"):
        copy = nbformat.read(tmp_path / "notebooks" / path.name, 4)
        nbformat.validate(copy)
        for cell, students in zip(cells_of(path), copy.cells, strict=True):
            solution = "solution" in cell["metadata"].get("tags", [])
            assert students.source == ("# Your answer" if solution else cell["source"])
            assert not (solution and "study.conclude(" in cell["source"])
    undefined_names = ["-m", "ruff", "check", "--isolated", "--no-cache", "--select", "F821"]
    subprocess.run([sys.executable, *undefined_names, tmp_path], check=True)


def test_references_keep_the_spaces_around_code(quick_run):
    page = BeautifulSoup((quick_run / "book/manual/case-keys.html").read_bytes(), "html.parser")
    after = [code.next_sibling for code in page.select("article p > code") if code.next_sibling]
    assert len(after) > 20
    assert not [text for text in after if re.match(r"\w\w", text.text)]


def test_api_page_shows_the_public_names_with_their_examples(quick_run):
    page = BeautifulSoup((quick_run / "book" / "manual" / "api.html").read_bytes(), "html.parser")
    names = {entry["id"].rpartition(".")[2] for entry in page.select("dl.py > dt[id]")}
    assert {"mann_kendall", "break_test", "BreakTest", "data_sets"} <= names
    assert len(names) < 20
    assert ">>> mann_kendall(" in page.get_text()


def test_run_record_has_checksums_seeds_and_times(observed_run, shared):
    record = json.loads((observed_run / "run.json").read_text(encoding="utf-8"))
    checksums = {file["sha256"] for study in record["inputs"].values() for file in study}
    assert checksums == set(pd.read_csv(shared / "mirror" / "files.csv").sha256)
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
        tab.goto(f"{(quick_run / 'book').as_uri()}/{page}")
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


def test_search_finds_cells_and_numbers_and_puts_prose_before_code(visit):
    assert visit("search.html?q=Tianjin").locator("#search-results a[href*='22_phenology']").count()

    kinds = "items => items.map(item => item.dataset.kind)"
    found = visit("search.html?q=seed").locator("#search-results li").evaluate_all(kinds)
    assert {"prose", "code"} <= set(found)
    assert found == sorted(found, key=["prose", "table", "code"].index)

    assert not visit("search.html?q=<img src=x> (").locator("#search-results li").count()

    tab = visit("search.html?q=0.683")
    tab.locator("#search-results a[href$='#audit-claims-heat']").first.click()
    expect(tab.locator("#audit-claims-heat .dt-info")).to_contain_text("filtered")
    expect(tab.locator("#audit-claims-heat tr", has_text="0.683").first).to_be_in_viewport()


def test_a_phone_reaches_pages_and_sections_through_the_drawers(visit):
    tab = visit("index.html", 390)
    tab.locator(".primary-toggle:visible").first.click()
    tab.locator("dialog[open] a", has_text="Running the book").click()
    tab.wait_for_url("**/running.html")
    tab.locator(".secondary-toggle:visible").first.click()
    tab.locator("dialog[open] a", has_text="Sweeps").click()
    expect(tab.locator("dialog[open]")).to_have_count(0)
    expect(tab.locator("#sweeps h2")).to_be_in_viewport()
