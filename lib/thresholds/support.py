"""Whether the data hold cells like those that a plan would make."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

PEERS = 50
COMPANIONS = 5  # with many more predictors, no cell is much like any other
NO_DATA = "data are missing"
BEYOND = "no cell has such a value today"
UNLIKE = "no similar cell has such a value today"


def why_unsupported(X: pd.DataFrame, changed: pd.DataFrame) -> pd.Series:
    """For each cell, why the data cannot speak for its `changed` values, or "" if they can.

    A new value must lie within the values of the cells most like that cell, as it would then be.
    """
    known = X.dropna(axis="columns", how="all").notna().all(axis=1).to_numpy()
    old = X[known].reset_index(drop=True)
    new = old.copy()
    new[list(changed)] = changed.to_numpy()[known]
    reasons = np.full(len(old), "", object)
    for name in changed:
        moved = (new[name] != old[name]).to_numpy()
        least, most = _range_of_peers(old, new[moved], name)
        value = new[name].to_numpy()[moved]
        reasons[np.flatnonzero(moved)[(value < least) | (value > most)]] = UNLIKE
    for name in changed:
        reasons[~new[name].between(old[name].min(), old[name].max())] = BEYOND
    why = np.full(len(X), NO_DATA, object)
    why[known] = reasons
    return pd.Series(why, X.index, dtype=str)


def _range_of_peers(
    X: pd.DataFrame, cells: pd.DataFrame, name: str
) -> tuple[np.ndarray, np.ndarray]:
    """The least and most of a predictor among the rows of `X` that are most like each cell.

    Likeness is judged on the other predictors that go most closely with it, each weighted by its
    correlation. So open water is compared with open water.
    """
    x, others = X[name].to_numpy(), X.drop(columns=name)
    others = others.loc[:, others.nunique() > 1]
    if others.empty or cells.empty:
        return x.min(), x.max()
    closeness = others.corrwith(X[name]).abs().nlargest(COMPANIONS)
    weights = closeness / others[closeness.index].std()
    traits, wanted = ((each[weights.index] * weights).to_numpy() for each in (X, cells))
    peers = x[KDTree(traits).query(wanted, min(PEERS, len(x)))[1]]
    return peers.min(axis=1), peers.max(axis=1)
