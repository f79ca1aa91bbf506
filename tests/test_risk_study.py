import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from lib.audit.pipelines import risk
from lib.audit.planted import data_sets
from lib.parameters import defaults_of
from lib.project import DATA
from lib.thresholds.verdicts import BENT

THRESHOLD_COLUMNS = ["group", "feature", "paper_rule", "p_value", "location", "low", "high"]


def table(out, name):
    return pd.read_csv(out / "tables" / f"risk-{name}.csv")


def page(out, chapter):
    html = (out / "book" / "notebooks" / f"{chapter}.html").read_bytes()
    return BeautifulSoup(html, "html.parser")


@pytest.fixture(params=["quick_run", "observed_run"])
def built(request):
    return request.getfixturevalue(request.param)


def test_every_exhibit_of_the_paper_is_made(built):
    exhibits = pd.read_csv(DATA / "published" / "exhibits.csv").query("study == 'risk'").iloc[:, 1]
    made = {path.stem for folder in ("figures", "tables") for path in (built / folder).iterdir()}
    assert len(exhibits) == 20 and {f"risk-{name}" for name in exhibits} <= made


def test_the_mapped_risk_follows_from_the_mapped_indicators(built):
    """The paper's equations, written again with NumPy."""

    def weighted(x):
        z = (x - x.min(axis=0)) / np.ptp(x, axis=0)
        information = z.std(axis=0) * (1 - np.corrcoef(z.T)).sum(axis=0)
        return z @ information / information.sum()

    cells = gpd.read_file(built / "gis" / "risk-indices.gpkg")
    names = ["HotDays35", "R50mm", "DrySpell", "Wind10", "RH", "BuiltPct", "GreenPct", "WaterPct"]
    x = cells[names].to_numpy() * [1, 1, 1, 1, -1, 1, -1, -1]
    expected = weighted(np.column_stack([weighted(x[:, :5]), weighted(x[:, 5:])]))
    assert cells["risk"].to_numpy() == pytest.approx(expected)
    assert cells["high_risk"].equals(cells["risk_class"] >= 4)
    assert table(built, "weights").groupby("index")["weight"].sum().tolist() == pytest.approx(
        [1] * 3
    )


def test_the_findings_give_each_labels_turning_point_as_its_table_does(built):
    findings = page(built, "35_risk_shap").select_one(".conclusion").get_text()
    points = table(built, "turning-points").set_index(["feature", "group"])["paper_rule"]
    for label in ("hazard", "risk"):
        assert f"{points['BuiltPct', label]:.1f}% under the {label} label" in findings


def test_only_the_simulated_book_speaks_of_a_true_hazard(quick_run, observed_run):
    for chapter in ("31_risk_hazard", "33_risk_indices", "35_risk_shap"):
        for out, expected in [(quick_run, True), (observed_run, False)]:
            paragraphs = page(out, chapter).select("article p")
            assert any("simulator" in text.get_text() for text in paragraphs) == expected


def test_the_ranges_show_the_dutch_heat_wave_of_2019(observed_run):
    """KNMI measured over 40 °C that July, for the first time."""
    hottest = table(observed_run, "input-ranges").set_index("input")["maximum"]
    recent, baseline = (hottest[f"Highest temperature (°C), {p}"] for p in ("recent", "baseline"))
    assert baseline < 40 < recent < 41


def test_skill_is_built_into_the_risk_label_only(built):
    shuffled = table(built, "built-in-skill").set_index("label")["hazard_shuffled"]
    assert shuffled["hazard"] == pytest.approx(0.5, abs=0.05) and shuffled["risk"] > 0.8


def test_a_break_planted_in_the_hazard_index_is_located(quick_run, observed_run):
    # On the small map the test sees the bend, but cannot always show that it is sharp.
    assert table(quick_run, "planted").set_index("planted")["verdict"]["broken"] in BENT
    broken = table(observed_run, "planted").set_index("planted").loc["broken"]
    assert broken["verdict"] == "break"
    assert broken["location"] == pytest.approx(broken["true_location"], abs=5)


def test_planted_slopes_are_recovered_from_the_cells(built):
    planted = table(built, "planted")
    assert planted["slope"].tolist() == pytest.approx(planted["true_slope"].tolist(), rel=0.15)


def test_an_interpolated_hazard_cannot_tell(built):
    rows = table(built, "thresholds").query("group != 'true hazard'")
    assert rows["verdict"].tolist() == ["too few"] * 6 and rows["detectable"].isna().all()
    assert rows["reason"].str.contains("station").all() and rows["same_test_as"].count() == 3


def test_the_dutch_slopes_are_those_of_a_regression_on_the_stations(observed_run):
    cells = gpd.read_file(observed_run / "gis" / "risk-indices.gpkg")
    stations = gpd.read_file(observed_run / "gis" / "risk-stations.gpkg").to_crs(cells.crs)
    held = cells.sjoin(stations.query("period == 'baseline'")[["geometry"]])
    shares = ["BuiltPct", "GreenPct", "WaterPct"]
    effects = table(observed_run, "effects").set_index("group")
    for index in ("hazard", "risk"):
        expected = np.linalg.lstsq(held[shares].assign(intercept=1), held[index])[0][:3]
        assert effects.loc[index, "slope"].tolist() == pytest.approx(expected, rel=1e-4)
    assert effects["cells"].eq(11).all() and (effects["low"] < effects["high"]).all()


def test_high_cells_are_high_in_more_resamples_of_the_stations(built):
    cells = gpd.read_file(built / "gis" / "risk-class-certainty.gpkg")
    means = cells.groupby("high_hazard")["high_hazard_draws_pct"].mean()
    assert 0 < means[False] < means[True] < 100


def test_six_dutch_stations_test_the_correction(observed_run):
    errors = table(observed_run, "correction-error").set_index("indicator")
    assert errors.loc["HotDays35", "rmse_final"] < errors.loc["HotDays35", "rmse_baseline"]
    assert gpd.read_file(observed_run / "gis" / "risk-stations.gpkg")["held_out"].sum() == 6


@pytest.mark.parametrize(
    "change",
    [
        {"boosting_depth": 1},
        {"high_classes": 3},
        {"lowess_fraction": 0.8},
        {"shap_cells": 200},
        {"balanced_classes": False},
    ],
)
def test_a_changed_default_reaches_the_audit(monkeypatch, change):
    data = next(iter(data_sets("risk", 0, seed=1)))
    defaults = defaults_of("risk")
    defaults.boosting_trees = 20
    monkeypatch.setattr(risk, "defaults_of", lambda study: defaults)
    before = [answer.location for answer in risk.paper_rule(data)]
    vars(defaults).update(change)
    after = [answer.location for answer in risk.paper_rule(data)]
    assert not np.allclose(before, after, equal_nan=True)


@pytest.mark.slow
def test_a_ready_table_with_a_constant_indicator_and_a_real_break(run_all, tmp_path):
    rng = np.random.default_rng(0)
    north, east = 1000 * np.indices((24, 24)).reshape(2, -1)
    built, green, water = 100 * rng.dirichlet([1, 1, 0.3, 1], 576).T[:3]
    rain = 3 + np.minimum(built, 30) / 10 + 0.2 * rng.standard_normal(576)
    grid = {"X": 36e4 + east, "Y": 33e5 + north, "HotDays35": 0, "R50mm": rain}
    grid |= {"DrySpell": 8 + east / 1e4, "RH": 75 + north / 1e4, "Wind10": rng.normal(20, 2, 576)}
    grid |= {"BuiltPct": built, "GreenPct": green, "WaterPct": water}
    pd.DataFrame(grid).to_csv(tmp_path / "grid.csv", index=False)
    block = {"table": {"path": "grid.csv", "x": "X", "y": "Y", "crs": "EPSG:32651"}}
    (case := tmp_path / "case.yml").write_text(json.dumps({"title": "Town", "risk": block}))
    arguments = [case, "--study", "risk", "--quick", "--no-book", "--out", out := tmp_path / "out"]

    result = run_all(*arguments)
    assert result.returncode == 0, result.stderr
    weights = table(out, "weights").set_index("indicator")["weight"]
    assert weights["HotDays35"] == 0 and weights.notna().all()
    thresholds = table(out, "thresholds")
    assert list(thresholds)[:8] == [*THRESHOLD_COLUMNS, "verdict"]
    row = thresholds.set_index(["group", "feature"]).loc["hazard", "BuiltPct"]
    assert row["verdict"] == "break" and row["location"] == pytest.approx(30, abs=5)

    assert table(out, "effects").dropna(subset=["slope", "low", "high"]).shape[0] == 6

    result = run_all(*arguments, "-p", "risk.hazard_cut", "0.99")
    assert result.returncode == 2 and "has only one class" in result.stderr
