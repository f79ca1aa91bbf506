"""What an effect curve expects in each cell if one predictor were changed by a step."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from lib.errors import InputError, check_predictors
from lib.thresholds.curve import EffectCurve

PEERS = 50
COMPANIONS = 5  # with many more predictors, no cell is much like any other


def checked_steps(X: pd.DataFrame, levers: Sequence[str], steps: Sequence[float]) -> pd.Series:
    """The step that the user gave each lever, or no rows if the steps are left to the run."""
    check_predictors("heat.what_if_predictors", levers, X.columns)
    if steps and (len(steps) != len(levers) or 0 in steps):
        raise InputError(
            "heat.what_if_steps needs one step, other than 0, for each of heat.what_if_predictors."
        )
    given = pd.Series(dict(zip(levers, steps, strict=False)), dtype=float)
    ranges = (X.max() - X.min())[given.index]
    if (too_large := given.abs() > ranges).any():
        name = too_large.idxmax()
        raise InputError(
            f"heat.what_if_steps: {given[name]:g} is more than the whole range of {name}, "
            f"{ranges[name]:.3g}."
        )
    return given


def among_peers(X: pd.DataFrame, feature: str, step: float) -> pd.Series:
    """Whether each cell's changed value lies within the values of the cells most like it.

    Likeness is judged on the other predictors that go most closely with `feature`, each weighted
    by its correlation. So open water is compared with open water.
    """
    known = X.dropna()
    x, others = known[feature].to_numpy(), known.drop(columns=feature)
    others = others.loc[:, others.nunique() > 1]
    if others.empty:
        peers = x[None, :]
    else:
        weights = others.corrwith(known[feature]).abs().sort_index().nlargest(COMPANIONS)
        others = others[weights.index]
        traits = (weights * (others - others.mean()) / others.std()).to_numpy()
        peers = x[KDTree(traits).query(traits, min(PEERS, len(x)))[1]]
    within = (peers.min(axis=1) <= x + step) & (x + step <= peers.max(axis=1))
    return pd.Series(within, known.index).reindex(X.index, fill_value=False)


def what_if(curve: EffectCurve, X: pd.DataFrame, feature: str, step: float) -> pd.DataFrame:
    """Each cell's `change` with its 95% interval, and whether the data make it `supported`.

    `X` is the table that the curve was fitted on. A cell whose changed value lies beyond all the
    data gets no number. One that would become unlike any other cell gets an unsupported one.
    """
    x = X[feature][(X[feature] + step).between(*curve.ends)]
    table = pd.DataFrame(np.nan, X.index, ["change", "low", "high"])
    table.loc[x.index] = np.column_stack(curve.change(x, x + step))
    return table.assign(supported=table["change"].notna() & among_peers(X, feature, step))


def summed_change(
    curve: EffectCurve, x: pd.Series, step: float, residents: pd.Series | None = None
) -> dict[str, float]:
    """The mean change of cells with the values `x`, and its sum over their residents.

    The cells share one curve, so their errors do not average out as independent ones would.
    """
    totals: dict[str, float] = {"cells": len(x)}
    totals |= zip(["change", "low", "high"], curve.mean_change(x, x + step), strict=True)
    if residents is None:
        return totals
    people = residents[x.index].fillna(0)
    each = curve.mean_change(x, x + step, people) if people.sum() else (0, 0, 0)
    sums = zip(["sum", "sum_low", "sum_high"], people.sum() * np.array(each), strict=True)
    return {**totals, "residents": round(people.sum()), **dict(sums)}


def first_apart(xy: np.ndarray, distance: float, most: int) -> list[int]:
    """The first `most` rows, passing over each that lies within `distance` of one already taken."""
    taken: list[int] = []
    for row, point in enumerate(xy):
        if len(taken) < most and (np.linalg.norm(xy[taken] - point, axis=1) > distance).all():
            taken.append(row)
    return taken
