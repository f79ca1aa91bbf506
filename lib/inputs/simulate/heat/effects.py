"""The planted effects of predictors on thermal comfort."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Effect(NamedTuple):
    """A slope in °C for each standard deviation, and a bend's place in standard deviations.

    `drift` is the share by which the slope changes for each standard deviation of northing.
    """

    feature: str
    shape: str
    slope: float
    bend: float = 0
    drift: float = 0


LEVELS = {"summer": 31.0, "autumn": 17.0, "winter": 0.3, "spring": 21.5}
EFFECTS = {
    "summer": [
        Effect("NDVI", "broken", -0.7, bend=0.3),
        Effect("ET", "straight", -0.4),
        Effect("POPD_Elder", "straight", 0.35, drift=0.5),
    ],
    "autumn": [
        Effect("DEM", "broken", 0.7, bend=-0.2, drift=0.2),
        Effect("NDVI", "straight", -0.4, drift=-0.5),
        Effect("Pland_Water", "straight", 0.3),
    ],
    "winter": [
        Effect("BD", "straight", 0.5, drift=0.6),
        Effect("BH", "broken", 0.8, bend=0.1),
        Effect("Pland_Water", "straight", 0.35),
    ],
    "spring": [
        Effect("ET", "straight", -0.5),
        Effect("DEM", "straight", 0.4),
        Effect("Albedo", "curved", -0.4),
        Effect("DEM × ET", "interaction", 0.3),
    ],
}


def planted(season: str, X: pd.DataFrame, northing: np.ndarray) -> tuple[np.ndarray, list[tuple]]:
    """The sum of a season's effects in each cell, and their rows of the truth table.

    A row ends with the average slope from the 5th to the 95th percentile, in the data's units, and
    its drift.
    """
    mean, spread = X.mean(), X.std()
    z, north = ((X - mean) / spread).fillna(0), (northing - northing.mean()) / northing.std()
    total, rows = np.zeros(len(X)), []
    for feature, shape, slope, bend, drift in EFFECTS[season]:
        form = _shaped(z[feature.split(" × ")].prod(axis=1).to_numpy(), shape, bend)
        total += slope * (1 + drift * north) * (form - form.mean())
        location = mean[feature] + bend * spread[feature] if shape == "broken" else np.nan
        average = np.nan
        if shape != "interaction":  # it and the drift average 0 over the cells
            ends = X[feature].quantile([0.05, 0.95]).to_numpy()
            start, end = _shaped((ends - mean[feature]) / spread[feature], shape, bend)
            average = slope * (end - start) / np.ptp(ends)
        rows.append((season, feature, shape, location, average, drift))
    return total, rows


def _shaped(z: np.ndarray, shape: str, bend: float) -> np.ndarray:
    if shape == "broken":
        return np.minimum(z, bend)
    return z - 0.35 * z**2 if shape == "curved" else z
