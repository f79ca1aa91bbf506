"""Which predictors a model takes, and which are held fixed while one's effect is measured."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lib.checks import varies
from lib.errors import InputError

DETERMINED = 50  # at this variance inflation, the others explain 98% of a predictor


@dataclass(frozen=True)
class Screen:
    """The training median of each kept predictor, and why each other one was dropped."""

    medians: pd.Series
    dropped: dict[str, str]

    @property
    def kept(self) -> list[str]:
        """The kept predictors, sorted by name."""
        return list(self.medians.index)

    def apply(self, X: pd.DataFrame) -> pd.DataFrame:
        """The kept columns of any rows, with their gaps filled."""
        return filled_with(self.medians, X)


def filled_with(medians: pd.Series, X: pd.DataFrame) -> pd.DataFrame:
    """The columns that `medians` names, with them in the gaps. `fillna` is slow on wide tables."""
    values = X[medians.index].to_numpy(float)
    return pd.DataFrame(np.where(np.isnan(values), medians, values), X.index, medians.index)


def screen(
    train: pd.DataFrame,
    max_correlation: float = 0.8,
    max_vif: float = 10,
    keep: Collection[str] = (),
) -> Screen:
    """Impute medians, thin out correlated pairs, then drop the largest VIF until all are small.

    Of the most correlated pair, the one more correlated with the rest goes. Ties go against the
    later name, so the order of the columns does not matter. A predictor in `keep` that varies is
    put back afterwards: it displaces no other, and the limits need not hold for it.
    """
    train = train[sorted(train.columns)].astype(float)
    usable = varies(train)
    dropped = dict.fromkeys(train.columns[~usable], "constant")
    if not usable.any():
        raise InputError("No predictor varies among the training cells.")
    medians = train.loc[:, usable].median()
    filled = filled_with(medians, train)

    r = np.abs(np.atleast_2d(np.corrcoef(filled, rowvar=False))).round(9)
    np.fill_diagonal(r, 0)
    while r.max() > max_correlation:
        first, second = np.unravel_index(r.argmax(), r.shape)
        if round(r[first].sum() - r[second].sum(), 6) > 0:
            first, second = second, first
        dropped[filled.columns[second]] = f"correlated with {filled.columns[first]}"
        r[second, :] = r[:, second] = 0
    filled = filled.drop(columns=list(dropped), errors="ignore")

    while filled.shape[1] > 1:
        factors = vif(filled)
        if factors.max() < max_vif:
            break
        worst = factors.clip(upper=1e6).round(6)[::-1].idxmax()
        dropped[worst] = "VIF"
        filled = filled.drop(columns=worst)
    kept = [name for name in medians.index if name in filled or name in keep]
    return Screen(medians[kept], {name: why for name, why in dropped.items() if name not in kept})


def vif(X: pd.DataFrame) -> pd.Series:
    """Variance inflation factors over the complete rows: huge if collinear, NaN if constant."""
    X = X.dropna()
    varying = X.loc[:, (X.to_numpy() != X.to_numpy()[:1]).any(axis=0)]
    if varying.empty:
        return pd.Series(np.nan, X.columns)
    # The diagonal of the inverse correlation matrix, with a floor in place of a zero eigenvalue.
    sizes, directions = np.linalg.eigh(np.atleast_2d(np.corrcoef(varying, rowvar=False)))
    factors = (directions**2 / np.maximum(sizes, 1e-12)).sum(axis=1)
    return pd.Series(factors, varying.columns).reindex(X.columns)


def twins(X: pd.DataFrame, feature: str, max_correlation: float) -> list[str]:
    """The other predictors that are too correlated with `feature` to pass screening beside it."""
    alike = filled_with(X.median(), X).corr()[feature].drop(feature).abs()
    return list(alike.index[alike > max_correlation])


def held_fixed(
    X: pd.DataFrame, feature: str, max_correlation: float, max_vif: float
) -> pd.DataFrame:
    """The predictors that pass the screening, the twins of `feature`, and last `feature` itself.

    Screening keeps one of two twins, which would be credited with the effect of both. So the
    dropped twin comes back. But where the others leave `feature` no room to vary, as shares that
    add up to 100% do, the one that binds it most is set free: it is what `feature` replaces.
    """
    passed = screen(X, max_correlation, max_vif).apply(X)
    held = passed.drop(columns=feature, errors="ignore").join(X[feature])
    returning = X[[name for name in twins(X, feature, max_correlation) if name not in held]]
    held = filled_with(returning.median(), returning).join(held)
    while vif(held)[feature] > DETERMINED:
        others = sorted(held.columns.drop(feature))
        left = pd.Series({name: vif(held.drop(columns=name))[feature] for name in others})
        held = held.drop(columns=left.round(6).idxmin())
    return held
