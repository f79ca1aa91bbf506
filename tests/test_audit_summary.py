"""The committed summary of a full observed run."""

import json
import shutil

import pandas as pd
import pytest

from lib.audit.claims import CLAIMS
from lib.audit.summary import FIGURES, _slopes, refresh, summary_tables
from lib.errors import InputError
from lib.inputs.case.load import load_case
from lib.project import BOOK, DATA


@pytest.fixture(scope="module")
def fresh(observed_run):
    return summary_tables(observed_run)


def test_both_effects_are_worded_and_only_the_leading_group_is_kept(tmp_path):
    (tmp_path / "risk-effects.csv").write_text(
        "group,feature,unit,slope,low,high,area_slope,area_low,area_high,reach,held_fixed,verdict\n"
        "hazard,BuiltPct,per point,0.5,0.2,0.8,-1.5,-4,1,4000,GreenPct,curve\n"
        "hazard,GreenPct,per point,0.5,0.2,0.8,,,,0,BuiltPct,curve\n"
        "risk,BuiltPct,per point,9,8,10,9,8,10,4000,GreenPct,curve\n"
    )
    assert _slopes(tmp_path, "risk")[["alone", "area", "reach", "held_fixed"]].values.tolist() == [
        ["0.50 (0.20 to 0.80)", "−1.5 (−4.0 to 1.0)", 4000, "GreenPct"],
        ["0.50 (0.20 to 0.80)", "no estimate", 0, "BuiltPct"],
    ]


def test_every_stored_headline_has_both_effects_a_reach_and_what_is_held_fixed_beside_it():
    slopes = pd.read_csv(DATA / "audit" / "observed-effects.csv")
    headlines = pd.read_csv(DATA / "audit" / "observed-headlines.csv")
    assert set(headlines.study) - {"change"} == set(slopes.study)  # which has a table of its own
    page = (BOOK / "observed.md").read_text(encoding="utf-8")
    for row in slopes.dropna(subset="area_slope").itertuples():
        (line,) = [line for line in page.splitlines() if f"| {row.alone} | {row.area} |" in line]
        reach, held = line.split(" | ")[5:7]
        assert float(reach.replace(",", "")) == round(row.reach)
        assert held.count(", ") == row.held_fixed.count(", ") and held != "nothing"


def test_the_stored_claims_have_todays_criteria():
    stored = pd.read_csv(DATA / "audit" / "observed-claims.csv", index_col="claim")
    assert stored.criterion.to_dict().items() <= {c.words: c.criterion for c in CLAIMS}.items()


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


def test_the_caption_of_the_stored_plan_is_the_observed_cases_first_plan():
    plan = next(iter(load_case("observed").heat.scenarios.values()))
    (step,) = plan.add.values()
    caption = f"a rise of {step} in greenness in {len(plan.districts)} districts"
    assert list(plan.add) == ["NDVI"]
    assert caption in (BOOK / "observed.md").read_text(encoding="utf-8")
