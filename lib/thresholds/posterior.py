"""What the data say of some predictors' terms, with all the other terms held fixed."""

from functools import cached_property

import numpy as np
from scipy import special

from lib.thresholds.estimates import Coefficients
from lib.thresholds.regression import Regression
from lib.thresholds.shapes import bends, jump
from lib.thresholds.terms import Term, Terms

KNOTS = 40
# Smoothing pulls a curve towards a line, and a band around it then misses real bends. So the curve
# is drawn with this share of the penalty that the data favour. Plans keep it all, as the wiggles
# would misrank places.
PENALTY_SHARE = 1 / 8


class Posterior:
    """The terms of some predictors, refitted with finer bends and any steps that `jumps` locates.

    REML's variance for a term of a few columns is a rough guess, so here each term gets a prior
    that allows for that. Bends, and the products that can mimic them, keep a `share` of their
    penalty.

    Attributes
    ----------
    terms, at
        The terms, and the positions of each one's coefficients.
    others
        All the other terms, which are held fixed.
    columns, y
        What those leave of the terms' whitened columns, and of the response.
    penalty
        The coefficients' prior precision.
    of_the_test
        The same, with REML's variances for the products. Looser ones would hide real breaks.
    varies
        Each predictor's p-value against one slope over the whole map.
    """

    def __init__(
        self, regression: Regression, all_terms: Terms, jumps: dict[int, float], share: float
    ) -> None:
        def chosen(term: Term) -> bool:
            return not jumps.keys().isdisjoint(term.of)

        self.regression, self.others = regression, regression.without(chosen)
        self.freedom = float(regression.freedom[list(jumps)].min())
        self.terms = [_finer(term, regression) for term in filter(chosen, regression.terms)]
        self.terms += [Term("jump", (j,), jump(at)) for j, at in jumps.items() if np.isfinite(at)]
        self.terms += [Term("local around", t.of) for t in self.terms if t.kind == "around"]
        parts = regression.columns_of(all_terms, self.terms)
        counts = [part.shape[1] for part in parts]
        self.at = np.split(np.arange(sum(counts)), np.cumsum(counts)[:-1])
        white = self.others.beyond(*parts, regression.y)
        self.columns, self.y = white[:, :-1], white[:, -1]
        self.information, self._score = np.split(white.T @ self.columns, [-1])
        # Lines are free. What REML has not fitted starts at 0, until its prior is chosen.
        first = {"line": 0.0, "jump": 0.0, "local around": 1e6}
        penalties = [
            first[term.kind] if term.kind in first else 1 / regression.variance(term)
            for term in self.terms
        ]
        self.penalty = np.diag(np.repeat(penalties, counts)).astype(float)
        self.varies: dict[int, float] = {}
        self._doubts: list[tuple[np.ndarray, np.ndarray]] = []
        for kind in ("around", "bends", "local", "bends around", "local around", "product"):
            if kind == "product":
                self.of_the_test = self.penalty.copy()
            for j in sorted(jumps):
                self._choose_prior(kind, j, self.positions(kind, of=j), share)

    def positions(self, *kinds: str, of: int | None = None) -> np.ndarray:
        """Of the coefficients of some kinds of term: one predictor's, or all."""
        pairs = zip(self.terms, self.at, strict=True)
        found = [at for term, at in pairs if term.kind in kinds and of in (None, *term.of)]
        return np.concatenate([np.empty(0, int), *found])

    @cached_property
    def solution(self) -> tuple[Coefficients, np.ndarray, np.ndarray]:
        """The coefficients in the response's units, their weights on the rows, and the residual."""
        size, unit = self.regression.size, self.regression.unit
        covariance = np.linalg.inv(self.information + self.penalty)
        mean, weights = covariance @ self._score[0], self.columns @ covariance
        residual = self.y - self.columns @ mean
        leverage = np.einsum("ij,ij->i", weights[:size], self.columns[:size])
        squares = self.others.squared_errors(residual, leverage)[:size]
        excess = (weights[:size].T * (squares - 1)) @ weights[:size]
        # The mean itself moves with the variances, and the other terms' coefficients with it.
        moved = [
            covariance[:, own] @ np.linalg.solve(covariance[own][:, own], doubt)
            for own, doubt in self._doubts
        ]
        covariance = covariance + sum(each @ each.T for each in moved)
        both = unit**2 * covariance, unit**2 * (covariance + excess)
        return Coefficients(unit * mean, *both, self.freedom), weights, residual

    def owed_to_kernels(self, contrast: np.ndarray) -> float:
        """The part of a contrast's standard error that comes of guessing how spill-over fades."""
        around = self.positions("around")
        weights = np.linalg.solve(self.information + self.penalty, contrast)[around]
        return float(
            self.regression.unit * np.sqrt(weights @ self.penalty[around][:, around] @ weights)
        )

    def _choose_prior(self, kind: str, j: int, own: np.ndarray, share: float) -> None:
        if not len(own):
            return
        precision, spread = self.information + self.penalty, self.regression.response_spread
        information, scores = _beyond_the_rest(own, self.information, precision, self._score[0])
        if kind == "around":
            penalty = _spill_over_penalty(information, scores, spread)
        else:
            # The columns keep the relative sizes that REML gave them.
            size = np.diag(self.penalty)[own] ** -0.5
            size = size[:, None] / size.max()
            most = 100 * spread if kind == "bends" else spread
            share = share if kind in ("bends", "product") else 1
            penalty, doubt = _averaged(
                information * size * size.T, scores * size[:, 0], most**2, share
            )
            penalty /= size * size.T
            self._doubts.append((own, doubt * size))
        self.penalty[np.ix_(own, own)] = penalty
        if kind == "local":
            self.varies[j] = _p_value(information, scores, self.freedom)


def _finer(term: Term, regression: Regression) -> Term:
    if term.kind != "bends":
        return term
    x = regression.cells.z[: regression.size, term.of[0]]
    return term._replace(shape=bends(x, KNOTS) or term.shape)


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
