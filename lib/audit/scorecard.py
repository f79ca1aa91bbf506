"""Verdicts on the papers' claims. What can be judged depends on the kind of data."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd

from lib.audit.claims import CLAIMS, Outcome, look_up
from lib.audit.obtained import NotTested, Obtained

UNTESTED = "not tested on these data"
# What a claim that holds and one that fails are called on each kind of data.
VERDICTS = {
    "papers": ("reproduced", "not reproduced"),
    "observed": ("transfers", "does not transfer"),
    "simulated": ("recovered", "not recovered"),
}
HELD, FAILED = map(list, zip(*VERDICTS.values(), strict=True))
COLUMNS = ["study", "section", "claim", "published", "obtained", "tolerance", "verdict"]


def within(obtained: float, published: float, tolerance: str) -> bool:
    """`tolerance` is a distance, a percentage of the published value, or "same sign".

    >>> within(0.45, 0.408, "0.05"), within(0.45, 0.408, "10%"), within(np.nan, 0.408, "0.05")
    (True, False, False)
    """
    if pd.isna(obtained):
        return False
    if tolerance == "same sign":
        return bool(np.sign(obtained) == np.sign(published))
    unit = abs(published) / 100 if tolerance.endswith("%") else 1
    return bool(abs(obtained - published) <= unit * float(tolerance.rstrip("%")) + 1e-9)


def score_numbers(
    numbers: pd.DataFrame, tolerances: pd.DataFrame, runs: Mapping[str, Obtained]
) -> pd.DataFrame:
    """Each published number. It is set against the run's only on the papers' own places."""
    rows = []
    for row in numbers.merge(tolerances, "left", ["study", "quantity"]).to_dict("records"):
        obtained, verdict = _judged(partial(_check_number, row), runs.get(row["study"]), ["papers"])
        tolerance = f"±{row['tolerance']}" if row["tolerance"][0].isdigit() else row["tolerance"]
        about = row["study"], row["section"], row["claim"].format(**row)
        rows.append((*about, row["value"], obtained, tolerance, verdict))
    return pd.DataFrame(rows, columns=COLUMNS)


def score_claims(runs: Mapping[str, Obtained]) -> pd.DataFrame:
    """Each qualitative claim. Simulated data say nothing about them."""
    rows = []
    for claim in CLAIMS:
        obtained, verdict = _judged(claim.check, runs.get(claim.study), ["papers", "observed"])
        about = claim.study, claim.section, claim.words
        rows.append((*about, "claimed", obtained, claim.criterion, verdict))
    return pd.DataFrame(rows, columns=COLUMNS)


def score_recovery(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Both methods against what a simulator planted. The `tables` are `marked_thresholds`.

    The bounds are those that the calibrated test has to meet.
    """
    rows = []
    for study, table in tables.items():
        for truth, claim, happened, side, bound in _recoveries(table):
            if happened.empty:
                continue
            holds = happened.mean() >= bound if side == "at least" else happened.mean() <= bound
            about = study, "planted truth", f"{truth.capitalize()}: {claim}", truth
            obtained = f"{happened.sum()} of {len(happened)}"
            rows.append((*about, obtained, f"{side} {bound:.0%}", _verdict("simulated", holds)))
    return pd.DataFrame(rows, columns=COLUMNS)


def _recoveries(table: pd.DataFrame) -> Iterator[tuple[str, str, pd.Series, str, float]]:
    plain = table[table["shape"].isin(["straight", "none"])]
    curved, broken = table[table["shape"] == "curved"], table[table["shape"] == "broken"]
    rule, test = "the paper's rule", "the calibrated test"
    near = (broken["paper_rule"] - broken["planted"]).abs() <= 0.25 * broken["spread"]
    covered = broken["test_covers"][broken["test_finds_break"]]
    yield "no bend", f"{rule} reports a threshold", plain["rule_reports"], "at most", 0.08
    yield "no bend", f"{test} reports a bend", plain["test_finds_bend"], "at most", 0.08
    yield "curved", f"{rule} reports a threshold", curved["rule_reports"], "at most", 0.15
    yield "curved", f"{test} reports a break", curved["test_finds_break"], "at most", 0.15
    yield "broken", f"{rule} reports a threshold", broken["rule_reports"], "at least", 0.8
    yield "broken", f"{rule} is within 0.25 SD of it", near, "at least", 0.8
    yield "broken", f"{test} reports a bend", broken["test_finds_bend"], "at least", 0.8
    yield "broken", f"{test} reports a break", broken["test_finds_break"], "at least", 0.5
    yield "broken", f"{test}'s interval holds it, where it gives one", covered, "at least", 0.9


def _check_number(row: Mapping[str, str], obtained: Obtained) -> Outcome:
    value = look_up(obtained, row["source"], row)
    words = "none found" if pd.isna(value) else f"{value:.5g}"
    return words, within(value, float(row["value"]), row["tolerance"])


def _judged(
    check: Callable[[Obtained], Outcome], obtained: Obtained | None, kinds: list[str]
) -> tuple[str, str]:
    """What a check obtained, and its verdict. Only these `kinds` of data can earn one."""
    if obtained is None or obtained.kind not in kinds:
        return "", UNTESTED
    try:
        words, holds = check(obtained)
    except NotTested:
        return "", UNTESTED
    return words, _verdict(obtained.kind, holds)


def _verdict(kind: str, holds: bool) -> str:
    held, failed = VERDICTS[kind]
    return held if holds else failed
