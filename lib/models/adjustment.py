"""Which predictors are held fixed while the effect of one is measured."""

import pandas as pd

from lib.models.screening import filled_with, screen, vif

DETERMINED = 50  # at this variance inflation, the others explain 98% of a predictor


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
