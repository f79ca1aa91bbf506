"""Rank predictors, and pairs of them, by the size of their SHAP values."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

Item = TypeVar("Item")


def ranked(shap: pd.DataFrame) -> pd.Series:
    """Mean absolute SHAP value of each predictor, largest first and then by name."""
    return shap.abs().mean().sort_index().sort_values(ascending=False, kind="stable")


def unsplit(shap: pd.DataFrame) -> pd.Series:
    """The cells whose model made no split, and so credits no predictor."""
    return (shap == 0).all(axis=1)


def contrast(x: pd.Series, shap: pd.Series) -> float:
    """Mean SHAP value in the top quarter of `x`, minus that in its bottom quarter.

    Where most cells share one value, such as no water, they are set against the rest.
    """
    low, high = x.quantile([0.25, 0.75])
    if low < high:
        return shap[x >= high].mean() - shap[x <= low].mean()
    if (x > high).any():
        return shap[x > high].mean() - shap[x <= high].mean()
    return shap[x >= low].mean() - shap[x < low].mean()


def ranked_pairs(pairs: np.ndarray, names: Sequence[str], order: Sequence[str]) -> pd.Series:
    """Mean absolute off-diagonal entry of each pair, largest first.

    `names` labels the last two axes of `pairs`. Of each pair, the earlier in `order` leads.
    """
    sizes = pd.DataFrame(np.abs(pairs).mean(axis=0, dtype=float), names, names).loc[order, order]
    lead, partner = np.triu_indices(len(order), 1)
    index = pd.MultiIndex.from_arrays([sizes.index[lead], sizes.index[partner]])
    strengths = pd.Series(sizes.to_numpy()[lead, partner], index.set_names(["feature", "partner"]))
    return strengths.sort_values(ascending=False, kind="stable")


def leading(ranking: Iterable[Item], count: int, wanted: Iterable[Item] = ()) -> list[Item]:
    """`count` items: those of `wanted` that are in the ranking, and then its top."""
    ranking = list(ranking)
    return list(dict.fromkeys([*(item for item in wanted if item in ranking), *ranking]))[:count]
