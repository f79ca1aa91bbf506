"""Shares of a cell's ground: which exclude each other, and how far they can change."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

ROUNDING = 0.02  # by which shares that were rounded one by one may miss the whole


def filling_the_ground(X: pd.DataFrame) -> dict[str, float]:
    """The columns that add up to 100, or to 1, in every row, each with that whole.

    >>> filling_the_ground(pd.DataFrame({"a": [10, 70, 5], "b": [90, 30, 95], "c": [3, 1, 8]}))
    {'a': 100, 'b': 100}
    """
    known = X.fillna(X.median()).dropna(axis="columns")
    weights = np.linalg.lstsq(known, np.ones(len(known)))[0]
    for whole in (100, 1):
        names = known.columns[(weights * whole).round() == 1]
        if len(names) > 1 and np.allclose(X[names].dropna().sum(axis=1), whole, ROUNDING):
            return dict.fromkeys(names, whole)
    return {}


def side_by_side(shares: pd.DataFrame, first: Sequence[str]) -> list[str]:
    """Those of `first`, and then of the other shares of 1, that never overlap in the data.

    >>> side_by_side(pd.DataFrame({"tree": [0.1, 0.7], "roof": [0.6, 0], "shade": 0.8}), ["tree"])
    ['tree', 'roof']
    """
    group: list[str] = []
    for name in dict.fromkeys([*first, *shares.mean().sort_values(ascending=False).index]):
        if shares[[*group, name]].sum(axis=1).max() <= 1 + ROUNDING:
            group.append(name)
    return group if first else []


def stepped(old: pd.DataFrame, steps: pd.Series, low: pd.Series, high: pd.Series) -> pd.DataFrame:
    """Steps taken together, and all cut short where one meets its limit, so that a swap stays one.

    >>> old, steps = pd.DataFrame({"tree": [5], "paved": 4}), pd.Series({"tree": 10, "paved": -10})
    >>> stepped(old, steps, 0 * steps, 0 * steps + 100).iloc[0].to_dict()
    {'tree': 9.0, 'paved': 0.0}
    """
    steps = steps.reindex(old.columns, fill_value=0)
    possible = ((old + steps).clip(low, high, axis="columns") - old) / steps.where(steps != 0)
    new = old + np.outer(possible.min(axis=1).fillna(1).clip(0, 1), steps)
    return new.clip(low, high, axis="columns")


def within_the_ground(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """New shares of 1, whose gains are cut back where they would add up to more than the ground."""
    gains = (new - old).clip(lower=0)
    excess = (new.sum(axis=1) - old.sum(axis=1).clip(lower=1)).clip(lower=0)
    return new - gains.mul((excess / gains.sum(axis=1)).fillna(0).clip(upper=1), axis="index")
