"""The one count of a study's dependence plots, for the scorecard and the page of real data."""

import pandas as pd

from lib.thresholds.verdicts import BENT, SHARP

NO_CURVE = ["too few trends", "too few values"]  # the notes of a plot that has no SHAP curve


def plot_counts(thresholds: pd.DataFrame) -> dict[str, int]:
    """Of a `verdict_table`'s plots: those `drawn`, the `tests` that ran, and those that are `bent`.

    A plot that repeats another's test adds no test. The last four counts share out the plots in
    which the paper's rule `reported` a threshold.
    """
    notes = thresholds.reindex(columns=["paper_rule_note", "same_test_as"])
    verdicts = thresholds["verdict"][notes["same_test_as"].isna()]
    of_reported = thresholds["verdict"][thresholds["paper_rule"].notna()]
    counts = {
        "plots": len(thresholds),
        "drawn": (~notes["paper_rule_note"].isin(NO_CURVE)).sum(),
        "tests": (verdicts != "too few").sum(),
        "bent": verdicts.isin(BENT).sum(),
        "reported": len(of_reported),
        "break or jump": of_reported.isin(SHARP).sum(),
        **{name: (of_reported == name).sum() for name in ("curve", "no evidence", "too few")},
    }
    return {name: int(count) for name, count in counts.items()}
