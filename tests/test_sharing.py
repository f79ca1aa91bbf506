"""A book of real data gives away no single row, unless its case says `share_data`."""

import json
import re
from html import unescape
from zipfile import ZipFile

import nbformat
import numpy as np
import pandas as pd
import pytest
import yaml
from nbformat.v4 import new_code_cell, new_markdown_cell
from pyproj import Transformer

from lib.notebook.summaries import is_summary
from lib.project import ROOT, notebooks_of
from lib.store.output import files_under

# Every way that we know for a notebook to put rows on its page or into a file.
CARELESS = """import geopandas as gpd, matplotlib.pyplot as plt, pandas as pd
from IPython.display import HTML, Markdown, display
from lib.notebook import records
rows = pd.read_csv(study.inputs.table.path)
study.table(rows, "shown", "All rows.")
study.table(rows[["t"]].rename_axis("cell"), "keyed", "By cell.")
study.export(rows[["t", "tree"]], "saved")
study.export(rows, "saved.parquet")
study.preview(rows, "saved", "The first rows.")
study.gis(gpd.GeoDataFrame(rows, geometry=gpd.points_from_xy(rows.X, rows.Y), crs=32633), "map")
study.offer("map")
(study.stage.public / "own.txt").write_text(rows.to_csv())
study.hand_on(records.Record(t=list(rows.t)))
figure, axis = plt.subplots()
axis.plot(rows.tree, rows.t, ".")
study.figure(figure, "dots", "Every row.", "Dots.")
print(rows.to_string())
display(HTML(rows.to_html()), Markdown(rows.to_csv()))
rows.head()"""


def planted_cells(folder):
    """A grid whose every value and coordinate has digits that occur nowhere by chance."""
    rng = np.random.default_rng(0)
    x, y = 500 * np.indices((20, 20)).reshape(2, -1) + [[391_234.5], [5_812_345.5]]
    tree, built = rng.uniform(10, 90, (2, len(x))).round(6)
    t = (35 - 0.05 * tree + 0.02 * built + rng.normal(0, 0.3, len(x))).round(6)
    cells = pd.DataFrame({"X": x, "Y": y, "t": t, "tree": tree, "built": built})
    cells.to_csv(folder / "cells.csv", index=False)
    lon, lat = Transformer.from_crs(32633, 4326, always_xy=True).transform(x, y)
    return cells.assign(lon=lon, lat=lat)


def texts_of(book):
    """Everything in a book but its pictures and scripts, unpacked. No other format may be there."""
    texts = {}
    for name, path in files_under(book).items():
        if name.startswith("urban-thresholds") and path.suffix == ".zip":
            with ZipFile(path) as archive:  # the project's own files, and none of the run's
                parts = [part.partition("/")[2] for part in archive.namelist()]
            assert parts and not [part for part in parts if not (ROOT / part).exists()]
        elif path.suffix == ".zip":
            with ZipFile(path) as archive:
                texts |= {f"{name}/{part}": archive.read(part) for part in archive.namelist()}
        elif path.suffix != ".png" and not name.startswith(("_static/", "objects.inv")):
            texts[name] = path.read_bytes()
    return {name: unescape(content.decode("utf-8")) for name, content in texts.items()}


def rows_found(cells, text):
    """The rows of which a text gives a coordinate, or two values to five decimals or more."""
    numbers = re.findall(r"\d[\d,]*\.\d+", text) + re.findall(r"\d+\.\d+", text)
    numbers = pd.Series([float(number.replace(",", "")) for number in numbers], dtype=float)

    def among(columns, decimals):
        return cells[columns].round(decimals).isin(set(numbers.round(decimals)))

    # A summary may quote one value of a row, as a minimum or a median does.
    values = among(["t", "tree", "built"], 5).sum(axis=1) > 1
    placed = among(["X", "Y"], 1).any(axis=1) | among(["lon", "lat"], 4).all(axis=1)
    return int((values | placed).sum()), int(among(["t"], 5).sum().iloc[0])


def assert_private(cells, book):
    texts = texts_of(book)
    assert {"searchindex.js", "tables.zip/run.json", "index.html"} <= texts.keys()
    for name, text in texts.items():
        rows, responses = rows_found(cells, text)
        assert rows == 0 and responses <= 5, name


TABLE = {"path": "cells.csv", "x": "X", "y": "Y", "crs": "EPSG:32633", "responses": {"summer": "t"}}


def test_a_careless_notebook_leaks_nothing_until_the_case_shares_its_data(run_all, tmp_path):
    cells, book = planted_cells(tmp_path), tmp_path / "build" / "case" / "book"
    (tmp_path / "notebooks").mkdir()
    notebook = nbformat.read(first := notebooks_of("effects")[0], 4)
    notebook.cells += [
        new_code_cell(CARELESS),
        new_code_cell("study.only_if(rain=0, sun=1)"),
        new_markdown_cell("It poured.", metadata={"tags": ["if-rain", "deviation"]}),
        new_markdown_cell("It shone.", metadata={"tags": ["if-sun", "deviation"]}),
        new_code_cell("study.skip('Enough.')"),
        new_markdown_cell("It snowed.", metadata={"tags": ["deviation"]}),
    ]
    nbformat.write(notebook, tmp_path / "notebooks" / first.name)
    case = {"title": "Mine", "effects": {"table": TABLE | {"predictors": ["tree", "built"]}}}

    def run(**keys):
        (tmp_path / "case.yml").write_text(yaml.safe_dump(case | keys))
        result = run_all("case.yml", "--notebooks", "notebooks", "--jobs", 1, cwd=tmp_path)
        assert result.returncode == 0, result.stderr
        return result.stdout, (book / "notebooks" / f"{first.stem}.html").read_text("utf-8")

    said, page = run(share_data=True)
    assert "The book holds your data" in said and "left out of the book" not in page
    assert (book / "gis" / "effects-map.observed.gpkg").exists()
    assert (book / "figures" / "effects-dots.pdf").exists()
    for name in (f"notebooks/{first.stem}.html", "searchindex.js"):  # the search can find them
        assert rows_found(cells, (book / name).read_text("utf-8")) == (len(cells), len(cells))

    said, page = run()
    assert "effects: up to date" in said and "holds your data" not in said
    assert_private(cells, book)
    assert (book / "tables" / "effects-summary.observed.csv").exists()
    assert (book / "figures" / "effects-dots.png").exists() and "effects-dots.pdf" not in page
    for name in ("tables/effects-shown.csv", "gis/effects-map.gpkg", f"notebooks/{first.name}"):
        assert f"<code>{name}</code>" in page and (book.parent / name).exists()
    record = json.loads((book.parent / "run.json").read_text("utf-8"))
    assert record["results"]["effects.t"] == list(cells.t)
    for text in (page, (book / "deviations.html").read_text("utf-8")):
        assert re.findall(r"It (poured|shone|snowed)", text) == ["shone"]


def test_the_heat_studys_book_holds_no_row_of_a_users_table(run_all, tmp_path):
    cells, book = planted_cells(tmp_path), tmp_path / "build" / "case" / "book"
    table = TABLE | {"predictors": {"Land": ["tree", "built"]}}
    case = {
        "title": "Mine",
        "heat": {"table": table},
        "parameters": {"heat.what_if_predictors": ["tree"]},
    }
    (tmp_path / "case.yml").write_text(yaml.safe_dump(case))
    result = run_all("case.yml", "--study", "heat", "--quick", "--jobs", 1, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert_private(cells, book)
    for name in ("predictions", "places"):  # the output folder keeps them, and the search sees it
        assert rows_found(cells, (book.parent / f"tables/heat-{name}.csv").read_text("utf-8"))[0]
    for name in ("scores", "effects", "thresholds"):
        assert (book / "tables" / f"heat-{name}.observed.csv").exists()


MEANS = pd.DataFrame({"city": ["Rome", "Oslo"], "cells": [2, 90], "mean": [31.2, 22.4]})


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (MEANS, True),
        (MEANS.set_index("city"), True),
        (MEANS.assign(cells=[1, 90]), False),
        (MEANS.assign(city="Rome"), False),
        (MEANS.assign(city="Rome").rename_axis("fold"), True),
        (MEANS.assign(Longitude=[12.5, 10.8]), False),
        (MEANS.rename(columns={"city": "station"}), False),
        (MEANS[["mean"]], False),
        (MEANS[["mean"]].head(1), False),
        (MEANS[["mean"]].rename_axis("cell"), False),
        (MEANS.head(0), True),
    ],
)
def test_a_summary_has_one_row_for_each_named_group(table, expected):
    assert is_summary(table) == expected
