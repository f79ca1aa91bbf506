"""The built books, as files and in a browser."""

import json
import os
import re
import shutil
from urllib.parse import unquote, urlsplit

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright

from lib.project import DATA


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
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.mark.parametrize("width", [1300, 390])
def test_book_works_from_disk(quick_run, browser, width):
    tab = browser.new_context(viewport={"width": width, "height": 850}, offline=True).new_page()
    failed, formulas = [], 0
    tab.on("requestfailed", lambda request: failed.append(request.url))
    for page in pages(quick_run):
        tab.goto(page.as_uri())
        assert tab.evaluate("[...document.images].every(image => image.naturalWidth)"), page.name
        if count := tab.locator("article .math").count():
            tab.wait_for_function(
                f"document.querySelectorAll('article .math mjx-container').length >= {count}"
            )
            assert not tab.locator("mjx-merror").count(), page.name
            formulas += count
        assert tab.evaluate("document.documentElement.scrollWidth") <= width, page.name
    assert formulas > 20
    assert not [url for url in failed if not url.startswith("file:")]

    tab.goto((quick_run / "book" / "search.html").as_uri() + "?q=Kendall")
    tab.wait_for_selector("ul.search a[href*='22_phenology_trends']")
    tab.goto((quick_run / "book" / "index.html").as_uri())
    if width < 900:
        tab.locator(".primary-toggle:visible").first.click()
    tab.locator("a:visible", has_text="Glossary").first.click()
    tab.wait_for_url("**/glossary.html")
