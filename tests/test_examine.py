"""The one call for a researcher's own table, and its tutorial."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.ensemble import RandomForestRegressor
from xgboost import XGBClassifier, XGBRegressor

from lib.errors import InputError
from lib.project import BOOK, JOBS_VARIABLE
from lib.thresholds import examine


def table(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"canopy": rng.uniform(0, 60, rows), "paved $a$": rng.uniform(0, 90, rows)})
    y = -0.05 * X["canopy"].clip(upper=30) + 0.02 * X["paved $a$"] + rng.normal(0, 0.2, rows)
    return X, y.rename("heat")


def texts(figure):
    return " ".join(text.get_text() for text in figure.findobj(plt.Text))


def test_the_tutorial_runs_and_finds_what_it_planted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (BOOK / "manual" / "examine.md").read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    canopy, paved = names["beside"].table.itertuples()
    assert canopy.verdict == "break" and paved.verdict not in ("break", "jump")
    assert canopy.location_low < 30 < canopy.location_high
    assert paved.low < 0.03 < paved.high
    assert paved.shap_zero_crossing == pytest.approx(paved.mean, abs=5)
    assert names["canopy"].change(10, 20).value == pytest.approx(-0.8, abs=0.15)
    planted = -0.08 * (20 - names["cells"].canopy).clip(lower=0).mean()
    assert names["plan"].mean().low < planted < names["plan"].mean().high
    assert (tmp_path / "effects.pdf").stat().st_size


@pytest.mark.parametrize(
    "model",
    [
        XGBRegressor(n_estimators=40, max_depth=2),
        LGBMRegressor(n_estimators=40, verbose=-1),
        RandomForestRegressor(10, min_samples_leaf=5, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_model_is_matched_by_name_and_changes_no_effect(model):
    X, y = table()
    report = examine(X[X.columns[::-1]], y, features=["canopy"], model=model.fit(X, y))
    (row,) = report.table.itertuples()
    assert row.shap_breakpoint == pytest.approx(30, abs=6)
    assert row.slope == pytest.approx(examine(X, y, features="canopy").table.slope[0])
    assert "SHAP curve" in texts(report.figure()) and "SHAP" in report.methods


def test_the_figure_is_plain_and_leaves_the_settings_alone():
    before, open_figures = dict(plt.rcParams), plt.get_fignums()
    figure = examine(*table()).figure({"canopy": "Trees (%)"})
    words = texts(figure)
    assert "Trees (%)" in words and "paved $a$" in words and "Effect on heat" in words
    assert not re.search("paper|simulated|SHAP|calibrated", words, re.IGNORECASE)
    assert dict(plt.rcParams) == before and plt.get_fignums() == open_figures


def test_the_paragraph_has_this_runs_numbers_and_every_reference_is_cited():
    X, y = table()
    report = examine(X.mask(X.index.to_series() < 7, axis=0), y, clusters=X.index % 12)
    text, references = report.methods.split("\n\n")
    assert "293 complete rows of 300" in text and "12 clusters" in text
    assert f"{report.table.slope[1]:+.4f}" in text and "No places were given" in text
    assert re.findall(r"\[\d\]", text) == re.findall(r"\[\d\]", references)


def test_a_named_category_is_compared_with_its_commonest_level():
    X, y = table()
    X["use"] = np.resize(["homes", "homes", "park", "works"], len(X))
    y = y + (X["use"] == "works")
    assert list(examine(X, y).table.feature) == ["canopy", "paved $a$"]
    report = examine(X, y, features=["use"])
    park, works = report.table.itertuples()
    assert works.feature == "use: works against homes"
    assert (park.slope, works.slope) == pytest.approx((0, 1), abs=0.08)
    assert len(report.figure().axes) == 2


def test_cities_are_fitted_alone_and_pooled(monkeypatch):
    monkeypatch.setenv(JOBS_VARIABLE, "1")
    X, y = table(605)
    city = pd.Series(np.repeat([*"ABCD", "Tiny"], [150] * 4 + [5]))
    y = y + 5 * (city == "B")
    report = examine(X, y, features=["paved $a$"], cities=city)
    rows = report.table.set_index("city")
    assert rows.loc["All cities", "low"] < 0.02 < rows.loc["All cities", "high"]
    assert rows.loc["Tiny", "verdict"] == "too few" and "left out: Tiny" in report.methods
    assert "All cities" in texts(report.figure())


def test_what_has_no_effect_to_give_says_why():
    X, y = table()
    X["empty"] = np.nan
    report = examine(X, y, model=XGBRegressor(n_estimators=20).fit(X, y))
    assert "2 predictors" in report.methods and "empty, none (0 distinct" in report.methods
    assert report.table.shap_breakpoint[0] == pytest.approx(30, abs=6)
    constant = examine(X, np.full(len(X), 23.7), features="canopy")
    assert constant.table.slope.isna().all() and "the same in every row" in constant.methods


def test_mistakes_are_named():
    X, y = table()
    unnamed = XGBRegressor(n_estimators=20).fit(X.to_numpy(), y)
    counts = XGBRegressor(n_estimators=20, objective="count:poisson").fit(X, y + 20)
    for arguments, message in [
        ({"features": ["Canopy"]}, "nearest valid choice is 'canopy'"),
        ({"X": X.assign(heat=y)}, "also a column"),
        ({"X": X.to_numpy()}, "DataFrame"),
        ({"X": X.assign(share=X["canopy"] / 100)}, "'canopy' and 'share' say the same"),
        ({"X": X.assign(name=[f"cell {row}" for row in X.index])}, "label in every row"),
        ({"X": X[X.columns[::-1]], "model": unnamed}, "same order|pass the whole pipeline"),
        ({"y": y + 20, "model": counts}, "no link"),
        ({"clusters": "year"}, "a label for each row"),
        ({"model": XGBClassifier(n_estimators=2).fit(X, y > 0)}, "regressor"),
        ({"model": XGBRegressor(n_estimators=2).fit(X.add_prefix("a"), y)}, "was fitted to"),
    ]:
        with pytest.raises(InputError, match=message):
            examine(**{"X": X, "y": y} | arguments)
