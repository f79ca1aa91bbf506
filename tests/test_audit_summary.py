"""The committed summary of a full observed run, against what a quick run must share with it."""

import json
import shutil

import pandas as pd
import pytest

from lib.audit.claims import CLAIMS
from lib.audit.summary import FIGURES, refresh, summary_tables
from lib.errors import InputError
from lib.project import BOOK, DATA

STALE = "Refresh the summary with `python -m lib.audit.summary`."


@pytest.fixture(scope="module")
def fresh(observed_run):
    return summary_tables(observed_run)


def both(fresh, name, keys):
    return pd.read_csv(DATA / "audit" / f"{name}.csv").set_index(keys), fresh[name].set_index(keys)


def test_the_stored_slopes_are_those_of_a_fresh_run(fresh):
    """A quick run examines fewer predictors of heat, but gives each the same curve."""
    stored, now = both(fresh, "observed-effects", ["study", "group", "feature"])
    shared, numbers = now.index.intersection(stored.index), ["slope", "low", "high"]
    assert len(shared) >= 0.8 * len(now) and set(shared.unique("study")) == set(
        now.index.unique("study")
    )
    gaps = (stored.loc[shared, numbers] - now.loc[shared, numbers]).abs()
    assert gaps.le(0.05 * (now.high - now.low)[shared], axis=0).all(axis=None), STALE


def test_the_stored_test_of_the_map_is_that_of_a_fresh_run(fresh):
    for name, key, numbers in [
        ("observed-change", "design", ["slope", "area_slope"]),
        ("observed-back-test", "model", ["came_true", "skill"]),
    ]:
        stored, now = (table[numbers].to_numpy() for table in both(fresh, name, key))
        assert stored == pytest.approx(now, rel=0.03, abs=0.01), STALE


def test_the_stored_claims_are_those_of_a_fresh_run(fresh):
    stored, now = both(fresh, "observed-claims", "claim")
    same = ["criterion", "passes_with_no_effect"]
    assert stored[same].to_dict() == now[same].to_dict(), STALE
    of_data = [claim.words for claim in CLAIMS if claim.descriptive]
    assert stored.obtained[of_data].to_dict() == now.obtained[of_data].to_dict(), STALE
    assert stored.verdict[of_data].to_dict() == now.verdict[of_data].to_dict(), STALE


def test_the_stored_counts_of_plots_are_those_of_a_fresh_run(fresh):
    stored, now = both(fresh, "observed-thresholds", "study")
    fixed = ["phenology", "risk"], ["plots", "drawn", "tests", "bent"]
    assert stored.loc[fixed].to_dict() == now.loc[fixed].to_dict(), STALE


def test_the_counts_are_those_of_the_chapters(fresh, observed_run):
    results = json.loads((observed_run / "run.json").read_text(encoding="utf-8"))["results"]
    counts = fresh["observed-thresholds"].set_index("study")
    assert counts.plots["heat"] == results["heat.candidates"]
    assert counts.reported["heat"] == results["heat.paper_breakpoints"]
    assert counts.reported["phenology"] == results["phenology.city_thresholds"]
    assert counts["break or jump"]["phenology"] == results["phenology.with_break"]
    assert counts.plots["risk"] == 2 * len(results["risk.verdicts"])


def test_no_claim_about_an_interpolated_hazard_is_decided(fresh):
    assert set(fresh["observed-claims"].query("study == 'risk'").verdict) == {"inconclusive"}


def test_only_claims_about_seasons_and_humidity_go_untested(fresh):
    """A renamed result would otherwise pass silently as "not tested"."""
    tested = set(fresh["observed-claims"].claim)
    assert [claim.words for claim in CLAIMS if claim.words not in tested] == [
        "Winter is predicted best",
        "The leading predictor changes with the season",
        "Landscape composition contributes most in winter",
        "Thresholds stay put when a third predictor is added",
    ]


def test_a_full_run_gives_the_stored_files_and_small_figures(observed_run, tmp_path):
    out, written = tmp_path / "out", tmp_path / "written"
    shutil.copytree(
        observed_run, out, ignore=shutil.ignore_patterns("book", "gis", "*.pickle", "*.ipynb")
    )
    run = json.loads((out / "run.json").read_text(encoding="utf-8"))
    (out / "run.json").write_text(json.dumps(run | {"quick": False}), encoding="utf-8")
    written.mkdir()
    refresh(out, written, written)
    stored = [*(DATA / "audit").glob("observed-*"), *(BOOK / "observed").iterdir()]
    assert {path.name for path in stored} == {path.name for path in written.iterdir()}
    assert all((BOOK / "observed" / f"{name}.png").stat().st_size < 300_000 for name in FIGURES)


def test_neither_a_quick_run_nor_simulated_results_are_stored(observed_run, quick_run, tmp_path):
    with pytest.raises(InputError, match="without --quick"):
        refresh(observed_run, tmp_path, tmp_path)
    for folder in (quick_run, tmp_path):
        with pytest.raises(InputError, match="all the results"):
            refresh(folder, tmp_path, tmp_path)
