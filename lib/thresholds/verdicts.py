"""The result of one break test, and false-discovery control across a study's tests."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from math import nan
from typing import Literal, get_args

import pandas as pd

from lib.errors import InputError

Verdict = Literal["break", "jump", "curve", "no evidence", "too few"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
SHARP = ["break", "jump"]  # the verdicts that come with a location
BENT = [*SHARP, "curve"]
LEVEL = 0.05


@dataclass(frozen=True)
class BreakTest:
    """What `break_test` found. Locations and slopes are in the units of the input.

    Attributes
    ----------
    p_value
        Against a straight line. NaN when the verdict is `too few`.
    location, low, high
        The best place for a break or jump, and its 95% interval. They are given whatever the
        verdict, but mark a threshold only under `break` and `jump`.
    verdict
        `break`: not straight, and two joined lines fit better than smooth curves. `jump`: the
        response steps from one level to another. `curve`: not straight, but no single sharp point
        is shown; the bend may be smooth, sharp but faint, or in several places. `no evidence`: of
        a bend. The predictor may still have a strong straight effect. `too few`: the data cannot
        carry the test.
    slope_below, slope_above
        On each side of `location`. NaN if the other predictors determine this one, as shares
        that sum to 100% do.
    jump
        The size of the step, under the verdict `jump`.
    sharpness
        The lead of the sharp shape over smooth ones, on the scale of a chi-square statistic. NaN
        without a bend.
    detectable
        The change of slope, at the middle of the predictor's values, that this one test would
        notice about three times in four. It says how much `no evidence` rules out.
    cells
        Complete rows in the input.
    reason
        Why the verdict is `too few`.
    """

    p_value: float = nan
    location: float = nan
    low: float = nan
    high: float = nan
    verdict: Verdict = "too few"
    slope_below: float = nan
    slope_above: float = nan
    jump: float = nan
    sharpness: float = nan
    detectable: float = nan
    cells: int = 0
    reason: str = ""


def verdict_table(
    results: Mapping[tuple[str, str], BreakTest],
    level: float = LEVEL,
    rule: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """One row per (group, feature), with Benjamini-Hochberg control across all of them.

    A bend whose q-value exceeds `level` becomes `no evidence`. Tests with `too few` are not
    counted. The control covers straight against bent only, not which bend, nor any interval. Only
    a `break` or `jump` keeps its location, interval and slopes.

    `rule` has what a paper's rule made of the same (group, feature) pairs: `paper_rule` and more.
    """
    from scipy.stats import false_discovery_control  # slow to import

    if not 0 < level < 1:
        raise InputError(f"The false-discovery level must lie between 0 and 1, not {level}.")
    names = [field.name for field in fields(BreakTest)]
    table = pd.DataFrame(
        [(*key, *asdict(result).values()) for key, result in results.items()],
        columns=["group", "feature", *names],
    )
    of_a_break = ["location", "low", "high", "slope_below", "slope_above", "jump"]
    table = table.astype(dict.fromkeys(["p_value", "sharpness", "detectable", *of_a_break], float))
    table.insert(table.columns.tolist().index("verdict") + 1, "q_value", nan)
    tested = table["verdict"] != "too few"
    if tested.any():
        table.loc[tested, "q_value"] = false_discovery_control(table.loc[tested, "p_value"])
    table.loc[table["q_value"] > level, "verdict"] = "no evidence"
    table.loc[~table["verdict"].isin(SHARP), of_a_break] = nan
    table = table.set_index(["group", "feature"])
    if rule is None:
        return table
    beside = rule.reindex(table.index)
    return pd.concat([beside.pop("paper_rule"), table, beside], axis="columns")
