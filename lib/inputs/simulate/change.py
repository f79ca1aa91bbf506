"""A simulated city in several summers, whose map misleads: damp ground is both leafy and cool."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from lib.inputs.case.effects import ChangeSimulation
from lib.inputs.simulate.fields import smooth_field

PLACES, QUICK_PLACES = 400, 200
CELL_SIZE = 300  # m
COOLING = -0.04  # °C for a point of canopy
DAMP_COOLING = -0.8  # °C for a standard deviation of dampness, which the table does not hold
LAPSE = -0.0065  # °C a metre
FIRST_YEAR = 2011


def simulate_years(count: int, years: int, rng: np.random.Generator) -> pd.DataFrame:
    """A row for each place and year. Trees are planted or lost over the years, damp or not."""
    side = math.ceil(math.sqrt(count))

    def field(scale: float) -> np.ndarray:
        return smooth_field((side, side), scale, rng).ravel()[:count]

    damp, leafy, planting = (0.7 * field(side / 5) + 0.7 * field(0) for _ in range(3))
    elevation = 80 + 25 * field(side / 3) + 8 * field(0)
    y, x = CELL_SIZE * np.array(np.divmod(np.arange(count), side))
    places = pd.DataFrame({"place": np.arange(count) + 1, "x": x, "y": y, "elevation": elevation})
    rows, drift = [], 0.2 * field(0)
    for year, progress in enumerate(np.linspace(0, 1, years), FIRST_YEAR):
        green = 0.5 * damp + 0.5 * leafy + progress * (0.2 + 0.6 * planting) + 0.05 * field(0)
        canopy = 70 * expit(green - 0.4)
        drift = 0.8 * drift + 0.12 * field(0)  # a place's own noise lasts for some years
        weather = rng.normal(28, 1.5) + 0.3 * field(side / 3) + 0.2 * field(0)
        air = weather + COOLING * canopy + DAMP_COOLING * damp + LAPSE * elevation + drift
        rows.append(places.assign(year=year, canopy=canopy, air=air))
    return pd.concat(rows, ignore_index=True)


def generate(folder: Path, settings: ChangeSimulation, quick: bool) -> dict[str, Any]:
    """Write the places and years as one CSV. Returns the block that reads it."""
    count = math.ceil((QUICK_PLACES if quick else PLACES) * settings.size)
    rows = simulate_years(count, settings.years, np.random.default_rng(settings.seed))
    rows[["x", "y"]] += [500_000, 5_300_000]
    rows.round(3).to_csv(folder / "years.csv", index=False)
    truth = {"group": "air temperature", "feature": "canopy", "shape": "straight", "slope": COOLING}
    pd.DataFrame([truth]).assign(location="").to_csv(folder / "truth.csv", index=False)
    table = {
        "path": "years.csv",
        "id": "place",
        "time": "year",
        "x": "x",
        "y": "y",
        "crs": "EPSG:32632",
        "responses": {"air temperature": "air"},
        "predictors": ["canopy", "elevation"],
        "labels": {"canopy": "tree canopy (%)", "elevation": "elevation (m)"},
    }
    return {"place": "a simulated city", "unit": "°C", "truth": "truth.csv", "table": table}
