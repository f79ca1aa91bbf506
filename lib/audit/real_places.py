"""Planted responses on real predictors and coordinates: does every kind of interval hold?

The planted kernels and fields are of other families than the fitted ones. Distances are in
spacings, and effects are for one standard deviation of a predictor.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from lib.audit.answers import holds
from lib.audit.planting import NOISE
from lib.audit.shapes import SLOPE
from lib.inputs.prepare import open_case, prepare_inputs
from lib.inputs.read.predictor_tables import read_cell_table, read_city_table
from lib.thresholds.estimates import Estimate
from lib.thresholds.model import MixedModel
from lib.thresholds.places import REACH, spacing
from lib.thresholds.pooling.means import areas_of, pooled_slope
from lib.thresholds.scenarios import Scenario
from lib.thresholds.table import metres
from lib.thresholds.verdicts import LEVEL

STEP = 0.5  # of the planned change
DISTRICT, TREATED = 25, 0.1  # the cells of a district, and the share of cells that a ranking picks

KERNELS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "nearest ring": lambda distance: 1e-9 * np.exp(-distance) + (distance < 1.5),
    "flat disc": lambda distance: 1e-9 * np.exp(-distance) + (distance < 3),
    "exponential": lambda distance: np.exp(-distance),
}


class Trial(NamedTuple):
    """What is planted. `spill` is the share of the first predictor's effect from its neighbours.

    `other_spill` is that of its closest correlate. `drift` is the standard deviation of its slope
    over the map. `confounder` is the effect of an unmeasured cause that follows its surroundings,
    and `error` the standard deviation of the error with which it is measured.
    """

    spill: float = 0
    other_spill: float = 0
    drift: float = 0
    bent: bool = False
    beyond_reach: bool = False
    confounder: float = 0
    error: float = 0


TRIALS = {
    "nothing spills over": Trial(),
    "half comes from neighbours": Trial(spill=0.5),
    "a bend, half from neighbours": Trial(spill=0.5, bent=True),
    "another predictor spills over": Trial(other_spill=0.5),
    "the slope varies by place": Trial(drift=0.3),
    "it varies and spills over": Trial(spill=0.5, drift=0.3),
    "spill-over beyond the reach": Trial(spill=0.5, beyond_reach=True),
    "a confounder as fine as the surroundings": Trial(confounder=0.3),
    "error in the predictor": Trial(error=0.3),
}
BEYOND_THE_MODEL = list(TRIALS)[-3:]
PART, TRACTS, WHOLE, POOLED = (
    "300 cells of Seoul",
    "a US city's tracts",
    "all Seoul",
    "US cities, pooled",
)
RUNS = {
    (place, trial): 100 if trial in BEYOND_THE_MODEL else 200
    for place in (PART, TRACTS)
    for trial in TRIALS
}
RUNS |= {(place, list(TRIALS)[trial]): 50 for place in (WHOLE, POOLED) for trial in (1, 4)}
INTERVALS = ["slope", "area_slope", "local_slope", "cell", "district", "district_alone", "city"]
Place = tuple[pd.DataFrame, np.ndarray]


def one_run(place: str, trial: str, rng: np.random.Generator) -> pd.DataFrame:
    """The `marks` of one planted response, on the predictors of the `observed` case."""
    seoul, cities = real_places()
    if place == POOLED:
        found = pooled_marks(cities, TRIALS[trial], rng)
    else:
        large = [city for city in cities if len(city[0]) >= 100]
        X, xy = large[rng.integers(len(large))] if place == TRACTS else seoul
        rows = np.linalg.norm(xy - rng.choice(xy), axis=1).argsort()[
            : None if place == WHOLE else 300
        ]
        first = rng.choice(X.columns[:2])  # building cover or NDVI; canopy or paving
        X = X.iloc[rows][[first, *X.columns.drop(first)]].reset_index(drop=True)
        found = marks(X.loc[:, X.nunique() > 1], xy[rows], TRIALS[trial], rng)
    return pd.DataFrame([{"place": place, "trial": trial} | found])


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """Each mark's mean, by place and trial."""
    groups = runs.drop(columns="run").groupby(["place", "trial"], sort=False)
    return groups.size().to_frame("runs").join(groups.mean()).reset_index()


@cache
def real_places() -> tuple[Place, list[Place]]:
    """The predictors and coordinates of Seoul, and of each US city. They may be downloaded."""
    case = open_case("observed")[0]
    heat, effects = (prepare_inputs(case, study, Path(), False) for study in ("heat", "effects"))
    seoul = read_cell_table(heat.table)  # type: ignore[attr-defined]
    tracts = read_city_table(effects.table, "")  # type: ignore[attr-defined]
    assert tracts.places is not None
    X = next(iter(seoul.predictors.values()))[["BCR", "NDVI", "SVF", "BHV", "EV", "WR"]]
    known = tracts.predictors[tracts.places.notna()].dropna()
    cities = [(rows, metres(tracts.places[rows.index])) for _, rows in known.groupby(tracts.cities)]
    return (X, seoul.cells[["x", "y"]].to_numpy()), cities


class World(NamedTuple):
    """A planted response, with the change that any `step` in the first predictor would make."""

    X: pd.DataFrame
    y: np.ndarray
    slopes: np.ndarray
    area_slope: float
    change: Callable[[np.ndarray], np.ndarray]
    gain: Callable[[np.ndarray], np.ndarray]


def planted_world(X: pd.DataFrame, xy: np.ndarray, trial: Trial, rng: np.random.Generator) -> World:
    """Plant a trial in the first column of real predictors."""
    X = (X - X.mean()) / X.std()
    distance, x = cdist(xy, xy) / spacing(xy), X.iloc[:, 0].to_numpy()
    kernel = KERNELS[rng.choice(list(KERNELS))](distance) * (distance < REACH)
    if trial.beyond_reach:
        kernel = np.exp(-0.5 * (distance / REACH) ** 2)
    np.fill_diagonal(kernel, 1e-100)  # so that a cell with no neighbours is its own
    around = kernel / kernel.sum(axis=1, keepdims=True)
    knot = np.quantile(x, rng.uniform(0.35, 0.65)) if trial.bent else np.inf
    local = 1 + trial.drift / SLOPE * matern_field(xy, rng.uniform(3, 8) * spacing(xy), rng)

    def effect(values: np.ndarray) -> np.ndarray:
        shape = SLOPE * np.minimum(values, knot)
        return local * ((1 - trial.spill) * shape + trial.spill * around @ shape)

    def gain(people: np.ndarray) -> np.ndarray:
        step = SLOPE * (np.minimum(x + STEP, knot) - np.minimum(x, knot))
        return step * ((1 - trial.spill) * people * local + trial.spill * (people * local) @ around)

    other = X[X.corr().iloc[1:, 0].abs().idxmax()].to_numpy()
    y = effect(x) - 0.4 * ((1 - trial.other_spill) * other + trial.other_spill * around @ other)
    y += trial.confounder * around @ x
    y += NOISE * (matern_field(xy, 4 * spacing(xy), rng) + rng.standard_normal(len(x))) / np.sqrt(2)
    span = np.quantile(x, [0.05, 0.95])
    average = SLOPE * float(np.ptp(np.minimum(span, knot)) / np.ptp(span))
    X[X.columns[0]] += rng.normal(0, trial.error, len(x))
    slopes = average * (1 - trial.spill) * local
    return World(X, y, slopes, average, lambda step: effect(x + step) - effect(x), gain)


def matern_field(xy: np.ndarray, length: float, rng: np.random.Generator) -> np.ndarray:
    """A field of smoothness 3/2, with mean 0 and SD 1 over the places, as a sum of random waves."""
    frequencies = rng.standard_normal((2, 300)) / np.sqrt(rng.chisquare(3, 300) / 3) / length
    field = np.cos(xy @ frequencies + rng.uniform(0, 2 * np.pi, 300)).sum(axis=1)
    return (field - field.mean()) / field.std()


def marks(
    X: pd.DataFrame, xy: np.ndarray, trial: Trial, rng: np.random.Generator
) -> dict[str, float]:
    """Whether each interval holds in one planted world, and how good the ranking of places is."""
    world, feature = planted_world(X, xy, trial, rng), X.columns[0]
    model = MixedModel(world.X, world.y, xy, measured="all")
    curve, plan = model.curve(feature), Scenario(model, {feature: world.X[feature] + STEP})
    assert curve.area_slope and curve.local
    true, people = world.change(np.full(len(X), STEP)), rng.lognormal(0, 1, len(X))
    district = np.linalg.norm(xy - rng.choice(xy), axis=1).argsort().argsort() < DISTRICT
    one_district = Scenario(model, {feature: world.X[feature] + STEP * district})
    gain, count = world.gain(people), int(TREATED * len(X))

    def share_of_best(score: np.ndarray) -> float:
        best = np.sort(gain)[-count:].sum()
        return gain[np.argsort(-score)[:count]].sum() / best if best else np.nan

    return _of_slopes(curve.slope, curve.area_slope, world.slopes.mean(), world.area_slope) | {
        "local_slope": holds(Estimate(*curve.local.table.to_numpy().T), world.slopes),
        "cell": holds(Estimate(*plan.cells[["change", "low", "high"]].to_numpy().T), true),
        "district": holds(plan.mean(district), true[district].mean()),
        "district_alone": holds(
            one_district.mean(district), world.change(STEP * district)[district].mean()
        ),
        "city": holds(plan.mean(people), np.average(true, weights=people)),
        "varies": float(curve.local.p_value <= LEVEL),
        "bends": float(curve.test.p_value <= LEVEL),
        "ranked": share_of_best(plan.by_source(people)["change"].to_numpy()),
        "heat_by_people": share_of_best((world.y - world.y.min()) * people),
        "band_width": (curve.table["high"] - curve.table["low"]).mean(),
    }


def pooled_marks(cities: list[Place], trial: Trial, rng: np.random.Generator) -> dict[str, float]:
    """Whether the pooled intervals hold the slopes that are planted in every city."""
    curves = {}
    for number, (X, xy) in enumerate(cities):
        world = planted_world(X, xy, trial, rng)
        model = MixedModel(world.X, world.y, xy, measured="all")
        curves[str(number)] = model.curve(X.columns[0])
    alone, area = pooled_slope(curves).mean, pooled_slope(areas_of(curves)).mean
    return _of_slopes(alone, area, SLOPE * (1 - trial.spill), SLOPE)


def _of_slopes(
    alone: Estimate, area: Estimate, true_alone: float, true_area: float
) -> dict[str, float]:
    return {
        "slope": holds(alone, true_alone),
        "area_slope": holds(area, true_area),
        "slope_bias": alone.value - true_alone,
        "area_bias": area.value - true_area,
        "slope_width": alone.high - alone.low,
        "area_width": area.high - area.low,
    }
