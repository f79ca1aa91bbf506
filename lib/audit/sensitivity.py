"""How often the slopes from year to year hold a planted sensitivity of green-up to weather."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from lib.prose import ALL_CITIES
from lib.thresholds.model import MixedModel
from lib.thresholds.verdicts import LEVEL
from lib.thresholds.yearly import city_years, departures, yearly_slopes

CITIES, CELLS = 9, 20
YEARS = (10, 23)
SHARED = (0.2, 0.9)  # of the variance of a city's year, the share that all cities have in common
MEANS = pd.Series({"tem": -5.0, "pre": 0.02})  # days per °C and per mm; cities differ by a fifth


def one_run(rng: np.random.Generator) -> pd.DataFrame:
    """By `years`, `shared` and `feature`, the `share` of cases in which each `measure` happened."""
    rows = []
    for years, shared in product(YEARS, SHARED):
        series, slopes = planted_panel(years, shared, rng)
        means = city_years(departures(series), series["sos"].index.to_series() // CELLS)
        table = yearly_slopes(means, "sos")
        clusters = means.index.to_frame()
        model = MixedModel(means[MEANS.index], means["sos"], None, clusters, measured="all")
        first = means.loc[0]
        alone = MixedModel(first[MEANS.index], first["sos"], None, measured="all")
        for name, mean in MEANS.items():
            found = table.loc[name]
            truth = pd.Series([*slopes[name], mean], found.index)
            held = truth.between(found["low"], found["high"])
            shares = {
                "A city's interval holds its slope": held.drop(ALL_CITIES).mean(),
                "The pooled interval holds the mean slope": held[ALL_CITIES],
                "All cities' straight response is called bent": model.test(name).p_value <= LEVEL,
            }
            if not alone.failure:
                shares["One city's is called bent"] = alone.test(name).p_value <= LEVEL
            rows += [(years, shared, name, what, float(share)) for what, share in shares.items()]
    return pd.DataFrame(rows, columns=["years", "shared", "feature", "measure", "share"])


def planted_panel(
    years: int, shared: float, rng: np.random.Generator
) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """Green-up and weather as cells × years, with drifts and gaps, and each city's true slopes."""

    def series(spread: float, own: float, drift: float) -> np.ndarray:
        common, local = rng.standard_t(8, years), rng.standard_t(8, (CITIES, years))
        city = lfilter([1], [1, -0.15], shared**0.5 * common + (1 - shared) ** 0.5 * local)
        trend = np.outer(rng.normal(drift, abs(drift), CITIES * CELLS), np.arange(years))
        return spread * city.repeat(CELLS, axis=0) + rng.normal(trend, own)

    slopes = MEANS * pd.DataFrame(rng.normal(1, 0.2, (CITIES, 2)), columns=MEANS.index)
    weather = {"tem": series(0.7, 0.1, 0.04), "pre": series(40, 5, 1)}
    weather["pre"] -= 20 * weather["tem"]  # warm years are dry
    sos = series(3, 6, -0.5)
    for name, values in weather.items():
        sos += slopes[[name]].to_numpy().repeat(CELLS, axis=0) * values
    sos[rng.random(sos.shape) < 0.15] = np.nan
    return {name: pd.DataFrame(x) for name, x in {"sos": sos, **weather}.items()}, slopes


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """Each measure's `rate`, by `years`, `shared` and `feature`."""
    groups = runs.groupby(["measure", "years", "shared", "feature"])["share"]
    return groups.agg(runs="size", rate="mean").reset_index()
