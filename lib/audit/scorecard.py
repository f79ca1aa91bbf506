"""Verdicts on the papers' claims. What can be judged depends on the kind of data."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd

from lib.audit.claims import CLAIMS, Claim, Outcome, look_up
from lib.audit.obtained import Inconclusive, NotTested, Obtained
from lib.audit.published import claim_in_words
from lib.audit.rates import wilson

UNTESTED, INCONCLUSIVE = "not tested on these data", "inconclusive"
# What a claim that holds and one that fails are called on each kind of data.
VERDICTS = {
    "papers": ("reproduced", "not reproduced"),
    "observed": ("transfers", "does not transfer"),
    "simulated": ("recovered", "not recovered"),
}
HELD, FAILED = map(list, zip(*VERDICTS.values(), strict=True))
COLUMNS = ["study", "section", "claim", "published", "obtained", "tolerance", "verdict"]
# How a page heads the claims of one study.
HEADERS = {
    "claim": "Claim",
    "published": "Published",
    "verdict": "Verdict",
    "why": "Reason",
    "obtained": "This run",
    "tolerance": "Criterion",
    "section": "Section",
}
_WRONG_DATA = {"simulated": "the data are simulated", "observed": "the data are from elsewhere"}
NEAR = 0.25  # standard deviations of the predictor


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
    numbers: pd.DataFrame,
    tolerances: pd.DataFrame,
    variables: pd.DataFrame,
    runs: Mapping[str, Obtained],
) -> pd.DataFrame:
    """Each published number, its verdict and `why`. It is scored only on the papers' own places."""
    rows = []
    for row in numbers.merge(tolerances, "left", ["study", "quantity"]).to_dict("records"):
        check = partial(_check_number, row)
        obtained, verdict, why = _judged(check, runs.get(row["study"]), ["papers"])
        tolerance = f"±{row['tolerance']}" if row["tolerance"][0].isdigit() else row["tolerance"]
        about = row["study"], row["section"], claim_in_words(row, variables)
        rows.append((*about, row["value"], obtained, tolerance, verdict, why))
    return pd.DataFrame(rows, columns=[*COLUMNS, "why"])


def pass_rates(no_effect: pd.DataFrame) -> pd.DataFrame:
    """By claim: its `runs` with no effect and its `passes`. An `easy` one clearly passes most."""
    table = no_effect.groupby("claim", sort=False)["holds"].agg(runs="size", passes="sum")
    return table.assign(easy=wilson(table["passes"] / table["runs"], table["runs"])[0] > 0.5)


def score_claims(
    runs: Mapping[str, Obtained], chance: pd.DataFrame, stations: float
) -> pd.DataFrame:
    """Each qualitative claim, its verdict and `why`. Simulated data say nothing about them.

    `chance` is the `pass_rates`. A hazard interpolated from fewer than `stations` decides nothing.
    """
    rows = []
    for claim in CLAIMS:
        words, verdict, why = _judged(claim.check, runs.get(claim.study), ["papers", "observed"])
        if verdict != UNTESTED and (
            doubt := _doubt(claim, verdict, runs[claim.study], chance, stations)
        ):
            verdict, why = INCONCLUSIVE, doubt
        about = claim.study, claim.section, claim.words, "claimed", words, claim.criterion
        passes = (
            "{passes} of {runs}".format(**chance.loc[claim.words])
            if not claim.descriptive
            else "no meaning"
        )
        rows.append((*about, verdict, why, passes))
    return pd.DataFrame(rows, columns=[*COLUMNS, "why", "passes_with_no_effect"])


def _doubt(
    claim: Claim, verdict: str, obtained: Obtained, chance: pd.DataFrame, stations: float
) -> str:
    if claim.study == "risk" and (count := obtained["hazard_stations"]) and count < stations:
        return f"the hazard is interpolated from {count} stations"
    if verdict in HELD and not claim.descriptive and chance["easy"][claim.words]:
        return "data with no effect pass too"
    return ""


def score_recovery(study: str, table: pd.DataFrame, slopes_held: pd.Series) -> pd.DataFrame:
    """Each method against what a simulator planted. The `table` is `marked_thresholds`.

    The bounds are those that the calibrated test has to meet. NaN marks a test with too few data.
    """
    slopes = "slope", "the effect curve's interval holds it", slopes_held, "at least", 0.9
    rows = []
    for truth, claim, outcomes, side, bound in [*_of_rule(table), *_of_test(table), slopes]:
        if outcomes.empty:
            continue
        happened = outcomes.dropna()
        holds = happened.mean() >= bound if side == "at least" else happened.mean() <= bound
        verdict = _verdict("simulated", holds) if len(happened) else INCONCLUSIVE
        obtained = f"{happened.sum():.0f} of {len(happened)}"
        if untested := len(outcomes) - len(happened):
            obtained += f", and {untested} with too few data"
        about = study, "planted truth", f"{truth.capitalize()}: {claim}", truth
        rows.append((*about, obtained, f"{side} {bound:.0%}", verdict))
    return pd.DataFrame(rows, columns=COLUMNS)


def _of_rule(table: pd.DataFrame) -> Iterator[tuple[str, str, pd.Series, str, float]]:
    """A straight line has a zero crossing, so to report that one is no false alarm."""
    rule, shape = "the paper's rule", table["shape"]
    if "rule_break" in table:
        reports = table["rule_break"].notna()
        near = (table["rule_break"] - table["planted"]).abs() <= NEAR * table["spread"]
        plain, broken = shape.isin(["straight", "none"]), shape == "broken"
        yield "no bend", f"{rule} reports a break", reports[plain], "at most", 0.08
        yield "curved", f"{rule} reports a break", reports[shape == "curved"], "at most", 0.15
        yield "broken", f"{rule} reports a break", reports[broken], "at least", 0.8
        yield "broken", f"{rule} is within {NEAR} SD of it", near[broken], "at least", 0.8
    if "rule_crossing" in table:
        reports = table["rule_crossing"].notna()
        yield (
            "no effect",
            f"{rule} reports a change of sign",
            reports[shape == "none"],
            "at most",
            0.08,
        )
    if "crossing" in table:
        crossed = table.dropna(subset="crossing")
        near = (crossed["rule_crossing"] - crossed["crossing"]).abs() <= NEAR * crossed["spread"]
        yield "change of sign", f"{rule} is within {NEAR} SD of it", near, "at least", 0.8


def _of_test(table: pd.DataFrame) -> Iterator[tuple[str, str, pd.Series, str, float]]:
    table = table[table.reindex(columns=["same_test_as"])["same_test_as"].isna()]
    test, shape, ran = "the calibrated test", table["shape"], table["verdict"] != "too few"
    bend, sharp = (
        table[name].astype(float).where(ran) for name in ("test_finds_bend", "test_finds_break")
    )
    plain, broken = shape.isin(["straight", "none"]), shape == "broken"
    covered = table["test_covers"][broken & table["test_finds_break"]]
    yield "no bend", f"{test} reports a bend", bend[plain], "at most", 0.08
    yield "curved", f"{test} reports a break", sharp[shape == "curved"], "at most", 0.15
    yield "broken", f"{test} reports a bend", bend[broken], "at least", 0.8
    yield "broken", f"{test} reports a break", sharp[broken], "at least", 0.5
    yield "broken", f"{test}'s interval holds it, where it gives one", covered, "at least", 0.9


def _check_number(row: Mapping[str, str], obtained: Obtained) -> Outcome:
    value = look_up(obtained, row["source"], row)
    words = "none found" if pd.isna(value) else f"{value:.5g}"
    return words, within(value, float(row["value"]), row["tolerance"])


def _judged(
    check: Callable[[Obtained], Outcome], obtained: Obtained | None, kinds: list[str]
) -> tuple[str, str, str]:
    """What a check obtained, its verdict, and why. Only these `kinds` of data can earn one."""
    if obtained is None:
        return "", UNTESTED, "this run has not scored the study"
    if obtained.kind not in kinds:
        return "", UNTESTED, _WRONG_DATA[obtained.kind]
    try:
        words, holds = check(obtained)
    except NotTested as lacking:
        reason = str(lacking).rstrip(".")
        return "", UNTESTED, reason[0].lower() + reason[1:]
    except Inconclusive as undecided:
        return str(undecided), INCONCLUSIVE, "the test is too weak here"
    return (
        words,
        _verdict(obtained.kind, holds),
        f"it {'meets' if holds else 'misses'} the criterion",
    )


def _verdict(kind: str, holds: bool) -> str:
    held, failed = VERDICTS[kind]
    return held if holds else failed
