"""What the data say of some predictors' terms, with all the other terms held fixed."""

from typing import NamedTuple

import numpy as np
from scipy import special

from lib.thresholds.estimates import Coefficients
from lib.thresholds.regression import Regression
from lib.thresholds.shapes import bends, jump
from lib.thresholds.terms import Term, Terms

KNOTS = 40
# Smoothing pulls a curve towards a line, and a band around it then misses real bends. So the curve
# is drawn with this share of the penalty that the data favour.
PENALTY_SHARE = 1 / 8


class Posterior(NamedTuple):
    """The `terms`' coefficients in the response's units, and `at` which positions each one's are.

    `varies` has each predictor's p-value against one slope everywhere. `weights` turns a contrast
    into weights on the rows of the whitened `residual`.
    """

    terms: list[Term]
    at: list[np.ndarray]
    coefficients: Coefficients
    varies: dict[int, float]
    weights: np.ndarray
    residual: np.ndarray


def posterior(regression: Regression, all_terms: Terms, jumps: dict[int, float]) -> Posterior:
    """Refit the terms of the predictors in `jumps`, with finer bends and a step where it says.

    REML's variance for a term of a few columns is a rough guess, so here each gets a prior that
    allows for that.
    """
    z, size = regression.cells.z[: regression.size], regression.size

    def chosen(term: Term) -> bool:
        return not jumps.keys().isdisjoint(term.of)

    terms = [
        term._replace(shape=bends(z[:, term.of[0]], KNOTS) or term.shape)
        if term.kind == "bends"
        else term
        for term in filter(chosen, regression.terms)
    ]
    terms += [Term("jump", (j,), jump(at)) for j, at in jumps.items() if np.isfinite(at)]
    parts = regression.columns_of(all_terms, terms)
    counts = [part.shape[1] for part in parts]
    at = np.split(np.arange(sum(counts)), np.cumsum(counts)[:-1])
    others = regression.without(chosen)
    white = others.beyond(np.column_stack([*parts, regression.y]))
    columns, y = white[:, :-1], white[:, -1]
    information, score = columns.T @ columns / regression.noise, y @ columns / regression.noise
    penalties = [0 if t.kind in ("line", "jump") else 1 / regression.variance(t) for t in terms]
    precision = information + np.diag(np.repeat(penalties, counts))

    doubts, varies = [], {}
    for kind in ("around", "bends", "local", "bends around"):
        for term, own in zip(terms, at, strict=True):
            if term.kind != kind:
                continue
            seen, scores = _beyond_the_rest(own, information, precision, score)
            if kind == "around":
                penalty = _spill_over_penalty(seen, scores, regression.response_spread)
            else:
                most = regression.response_spread**2 * (1e4 if kind == "bends" else 1)
                penalty, doubt = _averaged(
                    seen, scores, most, PENALTY_SHARE if kind == "bends" else 1
                )
                doubts.append((own, doubt))
            precision[np.ix_(own, own)] = information[np.ix_(own, own)] + penalty
            if kind == "local":
                varies[term.of[0]] = _p_value(seen, scores, regression.freedom[term.of[0]])

    covariance = np.linalg.inv(precision)
    mean, weights = covariance @ score, columns @ covariance / regression.noise
    residual = y - columns @ mean
    squares = others.squared_errors(residual, (weights[:size] * columns[:size]).sum(axis=1))
    excess = (weights[:size].T * (squares[:size] - regression.noise)) @ weights[:size]
    # The mean itself moves with the variances, and the other terms' coefficients with it.
    moved = [
        covariance[:, own] @ np.linalg.solve(covariance[np.ix_(own, own)], doubt)
        for own, doubt in doubts
    ]
    covariance = covariance + sum(each @ each.T for each in moved)
    unit, freedom = regression.unit, float(regression.freedom[list(jumps)].min())
    coefficients = Coefficients(
        unit * mean, unit**2 * covariance, unit**2 * (covariance + excess), freedom
    )
    return Posterior(terms, at, coefficients, varies, weights, residual)


def _beyond_the_rest(
    own: np.ndarray, information: np.ndarray, precision: np.ndarray, score: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The information and score of some coefficients, once the rest have taken their share."""
    rest = np.delete(np.arange(len(score)), own)
    shared = information[rest][:, own]
    taken = np.linalg.solve(precision[rest][:, rest], shared)
    return information[own][:, own] - shared.T @ taken, score[own] - score[rest] @ taken


def _spill_over_penalty(information: np.ndarray, scores: np.ndarray, spread: float) -> np.ndarray:
    """The prior precision of the kernels' weights, whose total is the surroundings' effect.

    The total is all but free, since shrinking it would bias every city alike. The weights may
    differ as much as if one kernel, taken at random, had twice that total.
    """
    count = len(scores)
    even = np.full(count, 1 / count)
    variance = 1 / (even @ information @ even + (2 * spread) ** -2)
    square = (variance * even @ scores) ** 2 + variance
    return (2 * spread) ** -2 + count / (4 * square) * (np.eye(count) - even)


def _averaged(
    information: np.ndarray, scores: np.ndarray, most: float, penalty_share: float
) -> tuple[np.ndarray, np.ndarray]:
    """Average over a term's variance, from one that the data cannot see up to the `most`.

    Returns the penalty that shrinks each of the term's independent directions as much as the
    average does, and a root of the spread of their means.
    """
    information, rotation = np.linalg.eigh(information)
    information, scores = information.clip(1e-12), scores @ rotation
    variances = np.geomspace(min(0.1 / information.max(), most), most, 60)[:, None]
    total = 1 + variances * information
    weights = special.softmax(0.5 * (variances * scores**2 / total - np.log(total)).sum(axis=1))
    variances = variances / penalty_share
    shrunk = 1 / (1 + variances * information)
    means = variances * shrunk * scores
    penalties = (weights @ shrunk) / (weights @ (variances * shrunk))
    doubt = (means - weights @ means).T * np.sqrt(weights)
    return (rotation * penalties) @ rotation.T, rotation @ doubt


def _p_value(information: np.ndarray, scores: np.ndarray, freedom: float) -> float:
    """Of the score test that a term's variance is 0, by the F distribution that matches it."""
    mean, half_variance = np.trace(information), (information**2).sum()
    return float(special.fdtrc(mean**2 / half_variance, freedom, scores @ scores / mean))
