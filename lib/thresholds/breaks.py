"""The break test on standardised cells: is the response straight, is a bend sharp, and where?"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from lib.thresholds.estimates import normals
from lib.thresholds.rivals import CLEAR, Straight, corner_evidence, lead, stands_out
from lib.thresholds.shapes import hinges, s_curves, span, steps, unit
from lib.thresholds.verdicts import LEVEL, BreakTest, Verdict

# Of `corner_evidence`. Set on simulated data, to pass half of the clear breaks and few S-curves.
SHARP_EVIDENCE = 1.45
# A step is sought at many places, so it must lead the best hinge by about a 0.1% chi-square.
STEP_LEAD = 11.0
STEEP_RATES = (1.0, 2.0, 4.0, 8.0)  # of the S-curves that a jump must beat
# A step's place is not a regular parameter: its 95% likelihood ratio is -2 ln(1 - √0.95).
STEP_RATIO = -2 * np.log(1 - np.sqrt(1 - LEVEL))
REFINEMENTS = 3
POWER = 0.8
SEARCH_LEVEL = LEVEL / 2  # the search costs about as much as a second test
DRAWS = 4000
EXPECTED_T = 3.0  # the test is most powerful against breaks of about this size


class Place(NamedTuple):
    """The best location and its 95% interval."""

    location: float
    low: float
    high: float

    def inside(self, x: np.ndarray) -> bool:
        """An open interval leaves room for a few odd cells at that end, and no threshold."""
        return bool(x.min() < self.low and self.high < x.max())


def search_for_break(model: Straight, locations: np.ndarray, seed: int) -> BreakTest:
    """The whole test. `seed` is for the simulated null."""
    x = model.x
    directions, lengths = model.directions(hinges(x, locations))
    if not (usable := lengths > 0).any():
        return BreakTest(reason="the other predictors already describe every bend")
    locations, directions, lengths = locations[usable], directions[:, usable], lengths[usable]
    freedom = model.freedom
    scores = model.y @ directions
    noise = np.sqrt(model.variance_along(directions, directions[:, [np.abs(scores).argmax()]]))
    p_value = search_p_value(scores / noise, directions.T @ directions, lengths**2, freedom, seed)
    middle = np.abs(locations - np.median(np.unique(x))).argmin()
    needed = special.stdtrit(freedom, [1 - SEARCH_LEVEL / 2, POWER]).sum()
    detectable = float(needed * noise[middle] / lengths[middle])

    critical = special.stdtrit(freedom, 1 - LEVEL / 2) ** 2
    place = _place_of_hinge(model, locations, scores**2, critical, refine=p_value <= LEVEL)
    hinge = model.directions(hinges(x, np.array([place.location])))[0]
    verdict: Verdict = "no evidence"
    sharpness = np.nan
    if p_value <= LEVEL:
        sharpness = corner_evidence(model, locations, place.location, hinge)
        sharp = sharpness > SHARP_EVIDENCE and place.inside(x) and stands_out(model, hinge)
        verdict = "break" if sharp else "curve"
        if jump := _jump(model, locations, directions, hinge, critical):
            verdict, (place, sharpness) = "jump", jump
    below, above, size = _slopes(model, place.location, verdict == "jump")
    return BreakTest(p_value, *place, verdict, below, above, size, sharpness, detectable)


def _place_of_hinge(
    model: Straight, locations: np.ndarray, first_gains: np.ndarray, critical: float, refine: bool
) -> Place:
    x = model.x

    def gains(locations: np.ndarray) -> np.ndarray:
        return (model.y @ model.directions(hinges(x, locations))[0]) ** 2

    def allowance(best: np.ndarray) -> float:
        # Moving a hinge adds a step, so the noise along that step decides how far it can move.
        hinge, step = model.directions(np.hstack([hinges(x, best), steps(x, best)]))[0].T
        shift = unit(step - hinge * (hinge @ step))
        return critical * model.variance_along(shift, hinge[:, None])[0]

    return _profile(x, locations, first_gains, gains, allowance, REFINEMENTS * refine)


def _jump(
    model: Straight, locations: np.ndarray, bends: np.ndarray, hinge: np.ndarray, critical: float
) -> tuple[Place, float] | None:
    """The place of a step and its lead, if it clearly beats the best hinge and every smooth rival.

    The slope may change at the step too. `bends` are the directions of hinges at the `locations`.
    """
    x = model.x

    def gains(locations: np.ndarray, bend: np.ndarray | None = None) -> np.ndarray:
        bend = model.directions(hinges(x, locations))[0] if bend is None else bend
        step = model.directions(steps(x, locations))[0]
        step = step - bend * (bend * step).sum(axis=0)
        return (model.y @ bend) ** 2 + (model.y @ step) ** 2 / ((step**2).sum(axis=0) + 1e-12)

    def both(at: np.ndarray) -> np.ndarray:
        return span(model.directions(np.hstack([hinges(x, at), steps(x, at)]))[0])

    def allowance(best: np.ndarray) -> float:
        noise = model.variance_along(model.directions(steps(x, best))[0], both(best))[0]
        return STEP_RATIO * noise * critical / special.ndtri(LEVEL / 2) ** 2

    if (first_gains := gains(locations, bends)).max() < (model.y @ hinge)[0] ** 2 + CLEAR:
        return None
    place = _profile(x, locations, first_gains, gains, allowance, REFINEMENTS)
    at = np.array([place.location])
    if not place.inside(x) or lead(model, both(at), hinge) < STEP_LEAD:
        return None
    bend = model.directions(hinges(x, at))[0]
    smooth_steps = model.directions(s_curves(x, at, STEEP_RATES))[0].T
    rivals = [span(np.column_stack([bend, curve])) for curve in smooth_steps]
    leads = [lead(model, both(at), rival) for rival in rivals]
    leads[-1] += CLEAR  # the steepest is all but a step, so a match will do
    return (place, min(leads)) if min(leads) > CLEAR and stands_out(model, both(at)) else None


def _profile(
    x: np.ndarray,
    locations: np.ndarray,
    gains: np.ndarray,
    gains_at: Callable[[np.ndarray], np.ndarray],
    allowance: Callable[[np.ndarray], float],
    refinements: int,
) -> Place:
    """The locations whose gain is within an allowance of the best, on a grid refined there."""
    for refinement in range(refinements + 1):
        best = int(gains.argmax())
        first, last = np.flatnonzero(gains >= gains[best] - allowance(locations[[best]]))[[0, -1]]
        if refinement < refinements and len(locations) > 1:
            gaps = np.unique(np.clip([first - 1, best - 1, best, last], 0, len(locations) - 2))
            extra = np.linspace(locations[gaps], locations[gaps + 1], 6)[1:-1].ravel()
            locations, order = np.unique(np.r_[locations, extra], return_index=True)
            gains = np.r_[gains, gains_at(extra)][order]
    # An interval that reaches the end of the search is open on that side.
    bounds = np.r_[x.min(), locations, x.max()]
    return Place(float(locations[best]), float(bounds[first]), float(bounds[last + 2]))


def _slopes(model: Straight, location: float, jumps: bool) -> tuple[float, float, float]:
    """The slopes below and above a location, and the size of a jump there."""
    x, at = model.x, np.array([location])
    columns = [x, hinges(x, at), steps(x, at)] if jumps else [x, hinges(x, at)]
    below, change, *size = model.coefficients(np.column_stack(columns))
    below = below if model.has_slope else np.nan
    return float(below), float(below + change), float(size[0]) if jumps else np.nan


def search_p_value(
    t: np.ndarray,
    correlation: np.ndarray,
    information: np.ndarray,
    freedom: float,
    seed: int,
) -> float:
    """The chance that a straight line gives as much evidence, averaged over the locations.

    `t` is the statistic at each location, and `information` its squared size for a unit change of
    slope. The average of the likelihood ratios has more power than their maximum, which spends
    its false alarms in the tails, where no break could be seen.

    The null is simulated by importance sampling: draws come from the breaks themselves and are
    weighted back, so small p-values are as precise as large ones.
    """
    signal = (EXPECTED_T**2 * information / information.max()).astype(np.float32)

    def log_ratio(z: np.ndarray) -> np.ndarray:
        each = (z**2 * (signal / (1 + signal))[:, None] - np.log1p(signal)[:, None]) / 2
        top = each.max(axis=0)
        return top + np.log(np.exp(each - top).mean(axis=0))

    values, vectors = np.linalg.eigh(correlation)
    root = (vectors * np.sqrt(np.maximum(values - 1e-9, 0))) @ vectors.T
    normal, planted = normals(seed, len(t) + 1, DRAWS), np.arange(DRAWS) % len(t)
    breaks = (correlation * np.sqrt(signal)).astype(np.float32)[:, planted]
    draws = root.astype(np.float32) @ normal[1:] + normal[0] * breaks

    z = special.ndtri(np.maximum(special.stdtr(freedom, -np.abs(t)), 1e-200))
    observed = log_ratio(z[:, None])[0]
    simulated = log_ratio(draws)
    # Counting the data among the draws keeps the p-value valid beyond the largest of them.
    weights = np.exp(-np.append(simulated[simulated >= observed], observed))
    return float(min(1.0, weights.sum() / (DRAWS + 1)))
