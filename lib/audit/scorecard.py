"""The outcome of each published number and claim: holds, fails, inconclusive or untested."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import pandas as pd

from lib.audit.claims import CLAIMS, Outcome
from lib.audit.obtained import Inconclusive, NotTested, Obtained, look_up
from lib.audit.published import claim_in_words
from lib.prose import in_sentence

_COLUMNS = ["study", "section", "claim", "published", "tolerance", "obtained", "outcome", "why"]
_WRONG_DATA = {"simulated": "the data are simulated", "observed": "the data are from elsewhere"}


def within(obtained: float, published: float, tolerance: str) -> bool:
    """`tolerance` is a distance, a percentage of the published value, or "same sign".

    >>> within(0.45, 0.408, "0.05"), within(0.45, 0.408, "10%"), within(np.nan, 0.408, "0.05")
    (True, False, False)
    """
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
    """Each published number, its `outcome` and `why`. Only the papers' own places can test it."""
    rows = []
    for row in numbers.merge(tolerances, "left", ["study", "quantity"]).to_dict("records"):
        tolerance = f"±{row['tolerance']}" if row["tolerance"][0].isdigit() else row["tolerance"]
        about = row["study"], row["section"], claim_in_words(row, variables), row["value"]
        judged = _judged(partial(_check_number, row), runs.get(row["study"]), ["papers"])
        rows.append((*about, tolerance, *judged))
    return pd.DataFrame(rows, columns=_COLUMNS)


def score_claims(runs: Mapping[str, Obtained]) -> pd.DataFrame:
    """Each qualitative claim, its `outcome` and `why`. Simulated data say nothing about them."""
    rows = []
    for claim in CLAIMS:
        judged = _judged(claim.check, runs.get(claim.study), ["papers", "observed"])
        rows.append((claim.study, claim.section, claim.words, "claimed", claim.criterion, *judged))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _check_number(row: Mapping[str, str], obtained: Obtained) -> Outcome:
    if pd.isna(value := look_up(obtained, row["source"], row)):
        return "none found", False
    return f"{value:.5g}", within(value, float(row["value"]), row["tolerance"])


def _judged(
    check: Callable[[Obtained], Outcome], obtained: Obtained | None, kinds: list[str]
) -> tuple[str, str, str]:
    """What a check obtained, its outcome, and why. Only these `kinds` of data can test it."""
    if obtained is None:
        return "", "untested", "this run has not scored the study"
    if obtained.kind not in kinds:
        return "", "untested", _WRONG_DATA[obtained.kind]
    try:
        words, holds = check(obtained)
    except NotTested as lacking:
        return "", "untested", in_sentence(str(lacking)).rstrip(".")
    except Inconclusive as undecided:
        return str(undecided), "inconclusive", "the test is too weak here"
    if holds:
        return words, "holds", "it meets the criterion"
    return words, "fails", "it misses the criterion"
