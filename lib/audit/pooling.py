"""How often the pooled intervals hold a planted truth, and the test of a common threshold errs."""

import numpy as np
import pandas as pd

from lib.audit.answers import wilson
from lib.inputs.simulate import effects as planted
from lib.parameters import defaults_of
from lib.thresholds import (
    EffectCurve,
    Estimate,
    MixedModel,
    areas_of,
    common_threshold,
    pooled_curve,
    pooled_slope,
)
from lib.thresholds.verdicts import LEVEL

CITIES, CELLS = 10, 150
THRESHOLD_SPREAD = 5.0  # points of canopy, between cities whose thresholds differ
POWER_SHARE = 0.2  # of the runs, since power needs less precision

# Each measure, with the least and most allowed.
REQUIREMENTS = {
    "The interval holds the mean slope": (0.9, 1.0),
    "The interval holds the mean slope for an area": (0.9, 1.0),
    "The range holds a new city's slope": (0.9, 1.0),
    "The band holds the whole mean line": (0.9, 1.0),
    "The band holds the whole common curve": (0.9, 1.0),
    "The interval holds the common threshold": (0.9, 1.0),
    "A common threshold is rejected": (0.0, 0.08),
    "A common threshold is found": (0.0, 1.0),
    "Differing thresholds are told apart": (0.0, 1.0),
}


def one_run(rng: np.random.Generator) -> pd.DataFrame:
    """Whether each measure `happened` in one set of cities, and the `value` behind it."""
    cities = [planted.simulate_city(CELLS, rng) for _ in range(CITIES)]
    canopy, paving = _curves(cities, ["canopy", "impervious"])
    pooled, threshold = pooled_slope(paving), common_threshold(canopy)
    share = defaults_of("effects").city_share
    line, curve = pooled_curve(paving, share), pooled_curve(canopy, share)
    outcomes = [
        _holds(pooled.mean, planted.PAVING_MEAN),
        _holds(pooled_slope(areas_of(paving)).mean, planted.PAVING_MEAN),
        _holds(pooled.new_city, rng.normal(planted.PAVING_MEAN, planted.PAVING_SPREAD)),
        _band_holds(line, planted.PAVING_MEAN * line["x"]),
        _band_holds(curve, planted.canopy_effect(curve["x"].to_numpy())),
        _holds(threshold.location, planted.THRESHOLD) if threshold.verdict == "shared" else None,
        (threshold.p_value <= LEVEL, threshold.p_value),
        (threshold.verdict == "shared", len(threshold.sharp)),
        _told_apart(rng) if rng.random() < POWER_SHARE else None,
    ]
    measured = zip(REQUIREMENTS, outcomes, strict=True)
    rows = [(measure, *outcome) for measure, outcome in measured if outcome]
    return pd.DataFrame(rows, columns=["measure", "happened", "value"]).astype({"value": float})


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """Each measure's `rate` with its interval and whether it is `met`."""
    table = pd.DataFrame(REQUIREMENTS, ["least", "most"]).T.rename_axis("measure")
    table = table.join(runs.groupby("measure")["happened"].agg(runs="size", rate="mean"))
    table["low"], table["high"] = wilson(table["rate"], table["runs"])
    table["met"] = table["rate"].between(table["least"], table["most"])
    return table.reset_index()


def _curves(cities: list[planted.City], features: list[str]) -> list[dict[str, EffectCurve]]:
    models = {
        str(number): MixedModel(
            cells[["canopy", "impervious"]], cells["air"], cells[["x", "y"]], measured="all"
        )
        for number, (cells, _) in enumerate(cities)
    }
    return [{city: model.curve(name) for city, model in models.items()} for name in features]


def _holds(estimate: Estimate, truth: float) -> tuple[bool, float]:
    return estimate.low <= truth <= estimate.high, estimate.high - estimate.low


def _band_holds(band: pd.DataFrame, truth: np.ndarray) -> tuple[bool, float]:
    centred = truth - truth.mean()
    inside = (band["low"] <= centred) & (centred <= band["high"])
    return bool(len(band) and inside.all()), (band["high"] - band["low"]).mean()


def _told_apart(rng: np.random.Generator) -> tuple[bool, float]:
    thresholds = rng.normal(planted.THRESHOLD, THRESHOLD_SPREAD, CITIES)
    cities = [planted.simulate_city(CELLS, rng, threshold) for threshold in thresholds]
    test = common_threshold(_curves(cities, ["canopy"])[0])
    return test.verdict == "differs", test.p_value
