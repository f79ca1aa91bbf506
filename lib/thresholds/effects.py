"""Many effect curves as one table."""

from collections.abc import Mapping
from math import nan

import pandas as pd

from lib.thresholds.curve import EffectCurve
from lib.thresholds.verdicts import LEVEL, verdict_table


def effects_table(
    curves: Mapping[tuple[str, str], EffectCurve],
    units: Mapping[str, str] | str = "",
    level: float = LEVEL,
) -> pd.DataFrame:
    """One row per (group, feature): the average slope from `start` to `end`, and its verdict.

    `units` names the slope's unit, for all features or for each. The verdicts and `q_value` are
    those of `verdict_table` at that `level`.
    """
    tests = verdict_table({key: curve.test for key, curve in curves.items()}, level)
    rows = [
        (*curve.slope, *curve.span, *(curve.levels_off or (nan, nan, nan)))
        for curve in curves.values()
    ]
    levels_off = ["levels_off", "levels_off_low", "levels_off_high"]
    columns = ["slope", "low", "high", "start", "end", *levels_off]
    table = pd.DataFrame(rows, tests.index, columns, dtype=float)
    features = tests.index.get_level_values("feature")
    table.insert(0, "unit", [units if isinstance(units, str) else units[name] for name in features])
    table.insert(4, "verdict", tests["verdict"])
    return table.join(tests[["q_value", "cells", "reason"]])
