"""Many effect curves as one table."""

from collections.abc import Mapping
from math import nan

import pandas as pd

from lib.thresholds.curve import EffectCurve
from lib.thresholds.estimates import NOTHING
from lib.thresholds.verdicts import LEVEL, verdict_table

ALONE, AREA = ["slope", "low", "high"], ["area_slope", "area_low", "area_high"]


def effects_table(
    curves: Mapping[tuple[str, str], EffectCurve],
    units: Mapping[str, str] | str = "",
    level: float = LEVEL,
) -> pd.DataFrame:
    """One row per (group, feature): both average slopes from `start` to `end`, and the verdict.

    `slope` is for a cell alone, and `area_slope` for a cell and all within `reach` metres. A
    `curve` bends most from `bend_start` to `bend_end`. `p_varies` is against one slope over the
    whole map. `units` names the slopes' unit, for all features or for each. The verdicts and
    `q_value` are those of `verdict_table` at that `level`.
    """
    tests = verdict_table({key: curve.test for key, curve in curves.items()}, level)
    rows = [
        (
            *curve.slope,
            *(curve.area_slope or NOTHING),
            curve.reach,
            *curve.span,
            *(curve.bends_most if verdict == "curve" else (nan, nan)),
            *(curve.levels_off or NOTHING),
            curve.local.p_value if curve.local else nan,
        )
        for curve, verdict in zip(curves.values(), tests["verdict"], strict=True)
    ]
    columns = [*ALONE, *AREA, "reach", "start", "end", "bend_start", "bend_end"]
    columns += ["levels_off", "levels_off_low", "levels_off_high", "p_varies"]
    table = pd.DataFrame(rows, tests.index, columns, dtype=float)
    features = tests.index.get_level_values("feature")
    table.insert(0, "unit", [units if isinstance(units, str) else units[name] for name in features])
    table.insert(4, "verdict", tests["verdict"])
    table["held_fixed"] = [", ".join(map(str, curve.held_fixed)) for curve in curves.values()]
    return table.join(tests[["q_value", "cells", "reason"]])
