"""Rank predictors by the size of their SHAP values, and say how surely."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.parallel import parallel_map

Item = TypeVar("Item")

NOISE = "(noise)"
EXPLAINED_ROWS = 500  # enough for a mean of absolute values


def ranked(shap: pd.DataFrame) -> pd.Series:
    """Mean absolute SHAP value of each predictor, largest first and then by name."""
    return shap.abs().mean().sort_index().sort_values(ascending=False, kind="stable")


def smooth_noise(xy: np.ndarray, reach: float, rng: np.random.Generator) -> np.ndarray:
    """A random field at any places: a sum of waves, with correlation exp(-(d / reach)²)."""
    waves = 100
    frequencies = rng.normal(0, 2**0.5 / reach, (2, waves))
    phases = xy @ frequencies + rng.uniform(0, 2 * np.pi, waves)
    return np.cos(phases, dtype=np.float32).sum(axis=1)  # XGBoost keeps no more digits


def refitted_importance(
    X: pd.DataFrame,
    y: ArrayLike,
    xy: np.ndarray,
    blocks: ArrayLike,
    settings: Mapping[str, Any],
    reach: float,
    replicates: int,
    seed: int,
) -> pd.DataFrame:
    """A row of importances for each global XGBoost refitted on `blocks` drawn with replacement.

    Each refit also gets three new noise fields, smooth over half, one and two times `reach`
    metres. The column `NOISE` has the strongest of them.
    """
    members = list(pd.Series(range(len(X))).groupby(np.asarray(blocks)).indices.values())
    refit = partial(_refit, X, np.asarray(y), xy, members, settings, reach)
    return pd.DataFrame(parallel_map(refit, [(seed, number) for number in range(replicates)]))


def _refit(
    X: pd.DataFrame,
    y: np.ndarray,
    xy: np.ndarray,
    members: list[np.ndarray],
    settings: Mapping[str, Any],
    reach: float,
    seed: tuple[int, int],
) -> pd.Series:
    from lib.models.boosting import fit_booster  # XGBoost is slow to import
    from lib.models.explain import tree_shap

    rng = np.random.default_rng(seed)
    rows = np.concatenate([members[k] for k in rng.integers(len(members), size=len(members))])
    noise = {
        f"{NOISE} {times}": smooth_noise(xy[rows], times * reach, rng) for times in (0.5, 1, 2)
    }
    drawn = X.iloc[rows].assign(**noise)
    explained = drawn.iloc[rng.permutation(len(rows))[:EXPLAINED_ROWS]]
    sizes = tree_shap(fit_booster(drawn, y[rows], settings), explained).values.abs().mean()
    return pd.Series({**sizes[X.columns], NOISE: sizes[list(noise)].max()})


def rank_intervals(refits: pd.DataFrame) -> pd.DataFrame:
    """Each predictor's median importance and its rank, with their 95% ranges over the refits.

    The noise `floor` is the importance that the strongest noise field exceeds in 5% of the refits.
    """
    sizes = refits.drop(columns=NOISE)
    importance = sizes.median().sort_index().sort_values(ascending=False, kind="stable")
    floor = refits[NOISE].quantile(0.95)
    best, worst = (sizes.rank(axis=1, ascending=False, method=tie) for tie in ("min", "max"))
    table = {
        "importance": importance,
        "low": sizes.quantile(0.025),
        "high": sizes.quantile(0.975),
        "rank": importance.rank(ascending=False, method="min").astype(int),
        "rank_low": best.quantile(0.025, interpolation="lower").astype(int),
        "rank_high": worst.quantile(0.975, interpolation="higher").astype(int),
        "floor": floor,
        "above_floor": importance > floor,
    }
    return pd.DataFrame(table, importance.index).rename_axis("feature")


def unsplit(shap: pd.DataFrame) -> pd.Series:
    """The cells whose model made no split, and so credits no predictor."""
    return (shap == 0).all(axis=1)


def leading(ranking: Iterable[Item], count: int, wanted: Iterable[Item] = ()) -> list[Item]:
    """`count` items: those of `wanted` that are in the ranking, and then its top."""
    ranking = list(ranking)
    return list(dict.fromkeys([*(item for item in wanted if item in ranking), *ranking]))[:count]
