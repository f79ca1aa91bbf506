"""Simulated cities in which canopy has one common effect, and paving a different one in each."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from lib.geo.coordinates import METRES_A_DEGREE
from lib.inputs.case.effects import EffectsSimulation
from lib.inputs.simulate.fields import smooth_field

CELLS, QUICK_CELLS = 450, 150  # in an average city
CELL_SIZE = 300  # m
THRESHOLD, COOLING = 25.0, -0.06  # canopy does nothing up to this cover, then so many °C a point
PAVING_MEAN, PAVING_SPREAD = 0.015, 0.01  # °C a point: the mean and spread of the cities' slopes


class City(NamedTuple):
    """One city's cells, with `x` and `y` in metres, and its true slope for each predictor."""

    cells: pd.DataFrame
    slopes: dict[str, float]


def canopy_effect(canopy: np.ndarray, threshold: float = THRESHOLD) -> np.ndarray:
    """The planted effect of canopy, in °C."""
    return COOLING * np.maximum(canopy - threshold, 0)


def simulate_city(count: int, rng: np.random.Generator, threshold: float = THRESHOLD) -> City:
    """A square of cells whose predictors and noise are all smooth over the map.

    Cities differ in how green they are, so each covers another part of the common curve.
    """
    side = math.ceil(math.sqrt(count))

    def field(scale: float) -> np.ndarray:
        return smooth_field((side, side), scale, rng).ravel()[:count]

    green, built = (0.8 * field(side / 5) + 0.6 * field(0) for _ in range(2))
    canopy = 70 * expit(rng.normal(-0.5, 0.35) + 0.8 * green)
    paving = 100 * expit(rng.normal(0, 0.3) - 0.4 * green + 0.7 * built)
    slope = rng.normal(PAVING_MEAN, PAVING_SPREAD)
    air = rng.normal(26, 3) + canopy_effect(canopy, threshold) + slope * paving
    air += 0.6 * field(side / 3) + 0.25 * field(0)
    y, x = CELL_SIZE * np.array(np.divmod(np.arange(count), side))
    span = np.quantile(canopy, [0.05, 0.95])
    cooling = float(np.diff(canopy_effect(span, threshold))[0] / np.diff(span)[0])
    cells = pd.DataFrame({"x": x, "y": y, "air": air, "canopy": canopy, "impervious": paving})
    return City(cells, {"canopy": cooling, "impervious": slope})


def generate(folder: Path, settings: EffectsSimulation, quick: bool) -> dict[str, Any]:
    """Write the cities, scattered over the globe, as one CSV. Returns the block that reads it."""
    rng = np.random.default_rng(settings.seed)
    shares = rng.uniform(0.6, 1.4, settings.cities)
    counts = np.ceil((QUICK_CELLS if quick else CELLS) * settings.size * shares / shares.mean())
    tables, truth = [], []
    for number, count in enumerate(counts.astype(int), 1):
        name = f"City {number:0{len(str(settings.cities))}}"
        cells, slopes = simulate_city(count, rng)
        lat = rng.uniform(-45, 60) + cells.pop("y") / METRES_A_DEGREE
        east = cells.pop("x") / (METRES_A_DEGREE * np.cos(np.radians(lat)))
        tables.append(cells.round(3).assign(city=name, lon=rng.uniform(-170, 170) + east, lat=lat))
        truth.append((name, "canopy", "broken", THRESHOLD, slopes["canopy"]))
        truth.append((name, "impervious", "straight", np.nan, slopes["impervious"]))
    pd.concat(tables).round(6).to_csv(folder / "cells.csv", index=False)
    columns = ["group", "feature", "shape", "location", "slope"]
    pd.DataFrame(truth, columns=columns).to_csv(folder / "truth.csv", index=False)
    table = {
        "path": "cells.csv",
        "x": "lon",
        "y": "lat",
        "crs": "EPSG:4326",
        "city": "city",
        "responses": {"air temperature": "air"},
        "predictors": ["canopy", "impervious"],
        "labels": {"canopy": "tree canopy (%)", "impervious": "impervious cover (%)"},
    }
    return {"place": "simulated cities", "unit": "°C", "truth": "truth.csv", "table": table}
