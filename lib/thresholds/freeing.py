"""How much a slope depends on what is held fixed."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from lib.parallel import parallel_map
from lib.thresholds.cells import complete_rows
from lib.thresholds.estimates import NOTHING
from lib.thresholds.model import MixedModel
from lib.thresholds.table import Table
from lib.thresholds.verdicts import BreakTest


def set_free(model: MixedModel, features: Sequence[str]) -> pd.DataFrame:
    """Each feature's `slope` and `area_slope` when one other predictor at a time is left out.

    The index is `feature` and `freed`. The model is fitted again for each predictor set free.
    """
    tests = {name: model.test(name) for name in features if not model.why_no_slope(name)}
    freed = [name for name in model.predictors if set(tests) - {name}]
    fitted = parallel_map(partial(_slopes, model.table, model.reach, tests), freed)
    columns = ["feature", "freed", "slope", "area_slope"]
    rows = [row for name in tests for rows in fitted for row in rows if row[0] == name]
    return pd.DataFrame(rows, columns=columns).set_index(["feature", "freed"]).astype(float)


def range_when_freed(freed: pd.DataFrame, effects: pd.DataFrame) -> pd.DataFrame:
    """For each feature of `set_free`, the least and greatest of its two slopes.

    `effects` has the slopes and intervals by feature. Where a range leaves its interval, `moved_by`
    or `area_moved_by` names the predictor that moves the slope most.
    """
    table = pd.DataFrame(index=effects.index)
    for kind in ("", "area_"):
        slopes = freed[f"{kind}slope"].dropna()
        by_feature = slopes.groupby("feature")
        least, most = (ends.reindex(table.index) for ends in (by_feature.min(), by_feature.max()))
        moved = slopes.sub(effects[f"{kind}slope"], level="feature").abs().dropna()
        mover = moved.groupby("feature").idxmax().map(lambda key: key[1]).reindex(table.index)
        outside = (least < effects[f"{kind}low"]) | (most > effects[f"{kind}high"])
        table[f"{kind}free_least"], table[f"{kind}free_most"] = least, most
        table[f"{kind}moved_by"] = mover.astype(object).where(outside, "")
    return table


def _slopes(table: Table, reach: float, tests: dict[str, BreakTest], freed: str) -> list[tuple]:
    X = pd.concat([table.numbers, table.categories.astype("category")], axis="columns")
    y = np.where(complete_rows(table)[1], table.y, np.nan)  # the same rows, whatever is left out
    model = MixedModel(X.drop(columns=freed), y, table.xy, table.clusters, reach, "all")
    curves = {name: model.curve(name, test=test) for name, test in tests.items() if name != freed}
    return [
        (name, freed, each.slope.value, (each.area_slope or NOTHING).value)
        for name, each in curves.items()
    ]
