"""Composite indices: common scales, weights that the data decide, and classes."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.checks import varies
from lib.errors import InputError
from lib.prose import listing

JENKS_VALUES = 3000
PROTECTIVE = ["RH", "GreenPct", "WaterPct"]  # more of these means less risk


def rescale(table: pd.DataFrame, reverse: Collection[str] = ()) -> pd.DataFrame:
    """Each column from 0 at its least to 1 at its most, or the `reverse`. A constant one is 0."""
    scaled = (table - table.min()) / (table.max() - table.min())
    flipped = table.columns.intersection(list(reverse))
    scaled[flipped] = 1 - scaled[flipped]
    scaled.loc[:, ~varies(table)] = 0.0
    return scaled


def unscale(scaled: ArrayLike, original: pd.Series, reverse: bool) -> np.ndarray:
    """Values on the scale of `rescale`, back in the units of the original column."""
    share = 1 - np.asarray(scaled) if reverse else np.asarray(scaled)
    return original.min() + share * (original.max() - original.min())


def critic_weights(scaled: pd.DataFrame) -> pd.Series:
    """Spread times conflict with the other columns, summing to 1. A constant column gets 0."""
    varying = scaled.loc[:, varies(scaled)]
    if varying.empty:
        raise InputError(f"{listing(scaled)}: none varies between cells, so no index can be made.")
    conflict = (1 - varying.corr()).sum()
    # A lone column, or columns that all agree, have no conflict: the spread alone decides.
    information = varying.std() * (conflict if conflict.max() > 1e-9 else 1)
    return (information / information.sum()).reindex(scaled.columns, fill_value=0.0)


class Composite(NamedTuple):
    """The hazard, sensitivity and risk indices, their weights, and the two terms of the risk."""

    indices: pd.DataFrame
    weights: pd.Series
    risk_parts: pd.DataFrame


def build_indices(
    hazards: pd.DataFrame,
    shares: pd.DataFrame,
    stretch: bool,
    weigh: Callable[[pd.DataFrame], pd.Series] = critic_weights,
) -> Composite:
    """A weighted sum of each scaled table, and a weighted sum of those two.

    With `stretch`, the two run from 0 to 1 as they enter the third.
    """
    weights = {"hazard": weigh(hazards), "sensitivity": weigh(shares)}
    indices = pd.DataFrame(
        {"hazard": hazards @ weights["hazard"], "sensitivity": shares @ weights["sensitivity"]}
    )
    parts = rescale(indices) if stretch else indices
    weights["risk"] = weigh(parts)
    return Composite(
        indices.assign(risk=parts @ weights["risk"]),
        pd.concat(weights, names=["index", "indicator"]),
        parts * weights["risk"],
    )


def jenks_breaks(values: ArrayLike, classes: int = 5) -> np.ndarray:
    """The inclusive upper bound of each class, for the least variance within classes.

    The search is quadratic, so over 3,000 values it runs on that many evenly spaced ranks.
    """
    ranked = np.sort(np.asarray(values, dtype=float))
    if len(ranked) > JENKS_VALUES:
        ranked = ranked[np.linspace(0, len(ranked) - 1, JENKS_VALUES).round().astype(int)]
    distinct = len(np.unique(ranked))
    if distinct < classes:
        raise InputError(
            f"The index takes {distinct} distinct values, too few for {classes} classes. "
            "Lower `risk.classes`."
        )
    return ranked[_class_ends((ranked - ranked.mean()) / ranked.std(), classes)]


def _class_ends(ranked: np.ndarray, classes: int) -> list[int]:
    """Fisher's search for the last position of each class, among sorted values near zero.

    It finds the classes of mapclassify's `FisherJenks`, which takes seconds to compile in every
    process. Like that, it sums in single precision.
    """
    x = ranked.astype("float32")
    sizes = np.arange(1, len(x) + 1, dtype="float32")
    # The least sum of squares of the values up to each position, in 1, 2, ... classes, and how
    # many of them the last class then holds.
    least = np.zeros((classes, len(x)), "float32")
    held = np.ones((classes, len(x)), int)
    for end in range(1, len(x)):
        backwards = x[end::-1]
        within = (backwards**2).cumsum() - backwards.cumsum() ** 2 / sizes[: end + 1]
        totals = least[:-1, :end] + within[end - 1 :: -1]  # by the end of the class before
        best = totals.argmin(axis=1)
        least[0, end], least[1:, end] = within[-1], totals[np.arange(classes - 1), best]
        held[1:, end] = end - best
    ends = [len(x) - 1]
    for number in range(classes - 1, 0, -1):
        ends.insert(0, ends[0] - held[number, ends[0]])
    return ends


def top_classes_cut(values: ArrayLike, classes: int, top: int) -> float:
    """The value above which the `top` Jenks classes begin."""
    return float(jenks_breaks(values, classes)[-top - 1])


def label_cuts(indices: pd.DataFrame, classes: int, top: int, hazard_cut: float) -> pd.Series:
    """The value above which a cell is high, for the hazard and the risk index.

    A `hazard_cut` other than 0 takes the place of the hazard's classes.
    """
    hazard = hazard_cut or top_classes_cut(indices["hazard"], classes, top)
    return pd.Series({"hazard": hazard, "risk": top_classes_cut(indices["risk"], classes, top)})
