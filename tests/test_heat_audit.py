"""The audit's heat pipeline follows the notebooks' parameters cells."""

import shutil

import numpy as np
import pandas as pd
import pytest

from lib.audit.pipelines import heat
from lib.audit.planted import Planted
from lib.project import JOBS_VARIABLE, NOTEBOOKS_VARIABLE
from lib.thresholds import BreakTest


@pytest.fixture
def change_default(root, tmp_path, monkeypatch):
    """Edit a parameters cell in a copy of the notebooks."""
    folder = shutil.copytree(root / "notebooks", tmp_path / "notebooks")
    monkeypatch.setenv(NOTEBOOKS_VARIABLE, str(folder))
    monkeypatch.setenv(JOBS_VARIABLE, "1")

    def change(notebook, old, new):
        path = next(folder.glob(f"{notebook}_*.ipynb"))
        path.write_text(path.read_text("utf-8").replace(f'"{old}  #', f'"{new}  #'), "utf-8")

    return change


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    xy = 1000.0 * np.indices((10, 10)).reshape(2, -1).T
    X = pd.DataFrame(rng.normal(size=(100, 2)), columns=["a", "b"])
    X["twin"] = X.b + rng.normal(0, 0.4, 100)
    return Planted(X, X.a.to_numpy(), xy, {"a": ("straight", np.nan)}, np.ones(100, bool), 0)


def test_changed_defaults_reach_the_papers_rule(change_default, data):
    change_default(12, "trees = 120", "trees = 3")
    change_default(12, "bandwidth = 120", "bandwidth = 60")  # 120 would be refused on 100 cells
    change_default(14, "lowest_quantile = 0.2", "lowest_quantile = 0.79")
    (answer,) = heat.paper_rule(data)
    assert heat.model_settings()["n_estimators"] == 3
    assert data.X.a.quantile(0.78) < answer.location < data.X.a.quantile(0.81)


def test_the_calibrated_test_gets_the_screened_predictors(change_default, data, monkeypatch):
    given = []

    def break_test(X, *_, **__):
        given.append(sorted(X))
        return BreakTest()

    monkeypatch.setattr(heat, "break_test", break_test)
    list(heat.calibrated_test(data))
    change_default(12, "max_correlation = 0.8", "max_correlation = 0.99")
    list(heat.calibrated_test(data))
    assert given in ([["a", kept], ["a", "b", "twin"]] for kept in ("b", "twin"))
