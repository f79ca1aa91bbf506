"""The real notebooks, on real rasters, on a planted truth and on a user's panel."""

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from scipy.optimize import brentq
from scipy.stats import false_discovery_control

from lib.audit.pipelines import phenology as pipeline
from lib.audit.planted import data_sets
from lib.inputs.simulate.phenology import WARMING_BREAK, WARMING_EFFECT, WETTING_EFFECT
from lib.parameters import defaults_of
from lib.project import JOBS_VARIABLE

# Pixels, those with 8 years, those with p < 0.10, and the advancing among them; counted by others.
COUNTS = {
    "Denver": (8221, 5340, 996, 992),
    "Houston": (20857, 10818, 654, 639),
    "Dallas-Fort Worth": (18681, 11761, 131, 97),
    "San Antonio": (4880, 843, 82, 82),
    "Albuquerque": (3124, 379, 72, 71),
    "Beaumont": (2805, 2080, 67, 62),
    "Austin": (3574, 1589, 30, 28),
    "Colorado Springs": (2070, 1152, 15, 13),
    "McAllen": (1118, 13, 0, 0),
}


def table(out, name, **options):
    return pd.read_csv(out / "tables" / f"phenology-{name}.csv", **options)


def page_text(out, chapter):
    page = (out / "book" / "notebooks" / f"{chapter}.html").read_bytes()
    return BeautifulSoup(page, "html.parser").get_text()


def test_real_rasters_give_the_known_counts(observed_run):
    counts = table(observed_run, "table-s2", index_col="city")[
        ["cells", "valid", "with_trend", "advancing"]
    ]
    assert {city: tuple(row) for city, row in counts.iterrows()} == COUNTS
    thresholds = table(observed_run, "thresholds", index_col="group")
    assert set(thresholds.paper_rule_note["McAllen"]) == {"too few trends"}
    assert set(thresholds.verdict["McAllen"]) == {"too few"}


def test_the_ranges_are_those_of_the_saved_panel(observed_run):
    ranges = table(observed_run, "input-ranges", index_col="input")
    rain = pd.read_parquet(observed_run / "tables" / "phenology-panel.parquet").pre
    shown = ranges.loc["Precipitation (mm)", ["values", "minimum", "maximum"]]
    assert shown.tolist() == pytest.approx([rain.count(), rain.min(), rain.max()])
    assert ranges.maximum["Green-up (day of year)"] > 150  # before the screen


@pytest.mark.parametrize(
    ("chapter", "passage"),
    [
        ("20_phenology_data", "The quality cut-off"),
        ("23_phenology_model", "adds the trend in vapour pressure deficit"),
        ("24_phenology_thresholds", "Against the planted slopes"),
        ("25_phenology_robustness", "Against a planted truth"),
        ("26_phenology_scopes", "plants one response in every city"),
        ("27_phenology_sensitivity", "Choose that number before"),
    ],
)
def test_a_passage_appears_only_where_its_step_happened(quick_run, observed_run, chapter, passage):
    simulated, observed = (
        (out / "book" / "notebooks" / f"{chapter}.html").read_text(encoding="utf-8")
        for out in (quick_run, observed_run)
    )
    assert passage in simulated and passage not in observed


def test_only_yearly_climate_is_said_to_have_a_cost(quick_run, observed_run):
    monthly, yearly = (
        page_text(out, "27_phenology_sensitivity") for out in (quick_run, observed_run)
    )
    assert "That has a" in yearly and "That has a" not in monthly


def test_planted_responses_come_back_through_the_files(quick_run):
    trends = table(quick_run, "trends")
    flat = trends[trends.tem_slope > WARMING_BREAK]
    assert np.polyfit(flat.pre_slope, flat.slope, 1)[0] == pytest.approx(WETTING_EFFECT, rel=0.2)
    warming = table(quick_run, "thresholds", index_col=["feature", "group"]).loc["tem_slope"]
    assert warming.verdict["All cities"] == "break"
    assert warming.location["All cities"] == pytest.approx(WARMING_BREAK, abs=0.004)


def test_planted_slopes_lie_in_their_intervals(quick_run):
    slopes = table(quick_run, "planted-slopes", index_col=["group", "feature"])
    assert len(slopes) == 66 and slopes.held.mean() >= 0.9
    together = slopes.loc["All cities"]
    assert together.area_slope.to_numpy() == pytest.approx(together.planted.to_numpy(), rel=0.1)
    assert slopes.held[["All cities", "Mean of the cities"]].all()


@pytest.mark.slow
def test_the_default_book_holds_the_planted_slopes_on_its_own_grid(tmp_path, run_all):
    result = run_all("--study", "phenology", "--no-book", "--out", tmp_path)
    assert result.returncode == 0, result.stderr
    wetting = table(tmp_path, "pooled-slopes", index_col=["feature", "zone"]).loc["pre_slope"]
    assert wetting.area_low["All zones"] < WETTING_EFFECT < wetting.area_high["All zones"] < 0
    slopes = table(tmp_path, "planted-slopes", index_col="group")
    assert slopes.held[["All cities", "Mean of the cities"]].all()


def test_the_methods_name_the_family_of_tests_in_the_table(quick_run):
    tested = table(quick_run, "thresholds").dropna(subset="p_value")
    assert tested.q_value.tolist() == pytest.approx(false_discovery_control(tested.p_value))
    assert f"across the {len(tested)} tests" in page_text(quick_run, "24_phenology_thresholds")


def test_each_city_has_its_own_mean_beside_the_models(quick_run):
    warming = table(quick_run, "thresholds-ranked", index_col=["feature", "group"]).loc["tem_slope"]
    cells = table(quick_run, "trends").query("selected")
    own = warming.city_mean.drop("All cities").dropna()
    assert own.tolist() == pytest.approx(cells.groupby("city").tem_slope.mean()[own.index].tolist())
    assert warming.predictor_mean.dropna().to_numpy() == pytest.approx(cells.tem_slope.mean())


def test_the_true_crossing_is_that_of_the_cells_read_back(quick_run):
    """The simulator centres on its own pixels, and the study on cells read from the files."""
    cells = table(quick_run, "trends").query("selected")
    effect = WARMING_EFFECT * cells.tem_slope.clip(upper=WARMING_BREAK)
    zero = brentq(lambda x: WARMING_EFFECT * min(x, WARMING_BREAK) - effect.mean(), -1, 1)
    warming = table(quick_run, "own-target", index_col="feature").loc["tem_slope"]
    assert warming.median_true == pytest.approx(zero, abs=0.0005)
    assert abs(warming.median_found - zero) < abs(warming.median_found - WARMING_BREAK) / 4


def test_one_planted_response_gives_each_city_its_own_threshold(quick_run):
    scopes = table(quick_run, "scopes", index_col=["scope", "feature", "city"]).sort_index()
    reported = table(quick_run, "thresholds", index_col=["feature", "group"]).paper_rule
    pooled = scopes.paper_rule["pooled"]
    np.testing.assert_array_equal(pooled, reported[pooled.index])
    spread = scopes.paper_rule.groupby(["feature", "scope"]).std()["tem_slope"]
    assert spread["city"] > 5 * spread["pooled"]
    straight = scopes.loc["city", "pre_slope"]
    assert straight.paper_rule.corr(straight.predictor_mean) > 0.9


def test_the_papers_thresholds_stand_beside_each_runs(quick_run, observed_run):
    simulated = table(quick_run, "published-thresholds", index_col="city")
    reported = table(quick_run, "thresholds", index_col=["feature", "group"]).paper_rule
    assert simulated.loc["Harbin", ["tem_published", "pre_published"]].tolist() == [0.0507, 0.4565]
    np.testing.assert_array_equal(simulated.pre_obtained, reported["pre_slope"][simulated.index])
    observed = table(observed_run, "published-thresholds", index_col="city")
    assert len(observed) == 31 + len(COUNTS)
    assert observed.pre_published.count() == 31 and observed.pre_published[[*COUNTS]].isna().all()


def test_each_open_choice_moves_only_what_it_can(quick_run):
    choices = table(quick_run, "open-choices").groupby(["quantity", "choice"]).value.first()
    slope, median = (
        choices["Green-up, for an area (days per °C)"],
        choices["Median warming threshold (°C a year)"],
    )
    moved = set(slope.index[slope != slope["As run"]])
    assert moved == {"Worst grade kept", "Years needed"}
    assert all(median[name] != median["As run"] for name in [*moved, "Scope", "Search grid"])


def test_the_driver_with_no_effect_stays_under_the_noise_floor(quick_run):
    above = table(quick_run, "importance-intervals", index_col="feature").above_floor
    assert above.to_dict() == {"tem_slope": True, "pre_slope": True, "vpd_slope": False}


def test_every_real_plot_that_can_be_tested_has_a_slope(observed_run):
    tested = table(observed_run, "effects").query("verdict != 'too few'")
    assert len(tested) >= 16
    assert ((tested.low < tested.slope) & (tested.slope < tested.high)).all()


def test_the_recovery_table_counts_each_city_plot_once(quick_run):
    recovery = table(quick_run, "recovery")
    thresholds = table(quick_run, "thresholds").query("group != 'All cities'")
    assert recovery.plots.sum() == len(thresholds)
    assert recovery.rule_finds_threshold.sum() == thresholds.paper_rule.count()
    assert "broken" in set(recovery["shape"])


@pytest.mark.parametrize(
    "change",
    [
        {"marginal_p": 1e-4},
        {"n_estimators": [2]},
        {"lowess_fraction": 0.1},
        {"min_city_cells": 10_000},
        {"bootstrap_replicates": 40},
    ],
    ids=str,
)
def test_a_changed_default_reaches_the_audit(monkeypatch, change):
    monkeypatch.setenv(JOBS_VARIABLE, "1")
    data = next(
        data
        for data in data_sets("phenology", 0, 1)
        if any(shape == "broken" for shape, _ in data.truths.values())
    )

    def places(**changed):
        defaults = defaults_of("phenology")
        small = {"n_estimators": [10], "max_depth": [3], "learning_rate": [0.3], "cv_folds": 2}
        vars(defaults).update(small | {"bootstrap_replicates": 20} | changed)
        monkeypatch.setattr(pipeline, "defaults_of", lambda study: defaults)
        return [(answer.location, answer.low, answer.high) for answer in pipeline.paper_rule(data)]

    before = places()
    np.testing.assert_array_equal(places(), before)
    assert not np.array_equal(places(**change), before, equal_nan=True)


NAMES = ["061", "NA", "乌鲁木齐 São", "=1+1 <b>$x$</b> {{ y }}"]


def small_panel():
    rng = np.random.default_rng(0)
    rows = pd.MultiIndex.from_product(
        [range(4), range(12), range(12), range(2011, 2023)], names=["n", "i", "j", "year"]
    ).to_frame(index=False)
    pixel, elapsed = rows.n * 36 + rows.i // 2 * 6 + rows.j // 2, rows.year - 2016
    warming, wetting = rng.normal(0.04, 0.02, 144)[pixel], rng.normal(0, 3, 144)[pixel]
    return pd.DataFrame(
        {
            "city": np.array(NAMES)[rows.n],
            "cell": rows.i * 12 + rows.j,
            "lon": (10 + rows.n + rows.i / 200).round(4),
            "lat": (-33 + rows.j / 200).round(4),
            "year": rows.year,
            "sos": (100 - 25 * warming * elapsed + rng.normal(0, 3, len(rows))).round(),
            "tem": (12 + warming * elapsed).round(4),
            "pre": (700 + wetting * elapsed).round(2),
        }
    )


@pytest.mark.slow
def test_messy_shuffled_panel_on_two_cores_equals_the_clean_one_on_one(tmp_path, run_all):
    panel = small_panel()
    panel.to_csv(tmp_path / "clean.csv", index=False)
    before = panel[panel.year == 2011].assign(year=1990, sos=np.nan)  # climate, but no green-up
    messy = pd.concat([panel, before]).sample(frac=1, random_state=0).rename(columns=str.upper)
    messy.to_csv(tmp_path / "messy.csv", sep=";", decimal=",", index=False, encoding="utf-16")
    for name, more in [("clean", ["--jobs", 1, "--no-book"]), ("messy", ["--jobs", 2])]:
        case = tmp_path / f"{name}.yml"
        title = "title: '<i>*Mine*</i> {{ 1 }}'"
        case.write_text(f"{title}\nshare_data: true\nphenology: {{panel: {name}.csv}}")
        result = run_all(case, "--study", "phenology", "--quick", "--out", tmp_path / name, *more)
        assert result.returncode == 0, result.stderr

    tables = [
        path for path in (tmp_path / "clean" / "tables").glob("*.csv") if "table-2" not in path.name
    ]
    assert len(tables) > 10
    for path in tables:  # Table 2 holds the file's name
        assert path.read_bytes() == (tmp_path / "messy" / "tables" / path.name).read_bytes(), (
            path.name
        )
    cities = table(tmp_path / "messy", "table-1", dtype=str, keep_default_na=False).city
    assert set(cities) == {*NAMES[:3], f"'{NAMES[3]}"}
    book = tmp_path / "messy" / "book"
    for page, text in [
        ("index", "<i>*Mine*</i> {{ 1 }}"),
        ("index", "own data, row by row"),
        ("downloads", "Before you share this book"),
        ("notebooks/20_phenology_data", NAMES[3]),
    ]:
        assert text in BeautifulSoup((book / f"{page}.html").read_bytes(), "html.parser").get_text()
    data_page = (book / "notebooks" / "20_phenology_data.html").read_text(encoding="utf-8")
    assert "brings a ready panel" in data_page and "The quality cut-off" not in data_page
    assert NAMES[3] in (book / "searchindex.js").read_text(encoding="utf-8")
    assert "The book holds your data" in result.stdout
    assert not any(
        "missing from font" in path.read_text(encoding="utf-8")
        for path in (tmp_path / "messy" / "notebooks").iterdir()
    )
