"""Turn monthly or yearly climate rasters into one value a year."""

import numpy as np
import pandas as pd

from lib.checks import QUANTITIES, Quantity
from lib.errors import InputError
from lib.indicators.seasons import always_zero
from lib.inputs.case.phenology import Climate
from lib.inputs.read.series import Sampler
from lib.inputs.read.units import is_stated

DESERT = 100  # mm a year; wet places stay under this in inches, and in sums of mm a day
# Of a month or a year. Packing can leave a true 0 a little below it.
CLIMATE = {
    "tem": QUANTITIES["temperature"]._replace(high=52),  # a cold place's summer is over this in °F
    "pre": Quantity(-0.5, 27_000, "mm", np.inf),
    "vpd": Quantity(-0.5, 10, "kPa", np.inf),
}


def annual(values: pd.DataFrame, total: bool) -> pd.DataFrame:
    """Points × years from points × (year, month). A year needs all twelve months."""
    table, years = values.to_numpy(float), {}
    in_year, in_month = (values.columns.get_level_values(level).to_numpy() for level in (0, 1))
    for year in values.columns.unique("year"):
        months = table[:, (in_year == year) & (in_month > 0)]
        if months.shape[1] == 0:  # a yearly layer
            years[year] = values[year, 0].to_numpy()
        elif months.shape[1] < 12:
            years[year] = np.full(len(table), np.nan)
        else:
            years[year] = months.sum(axis=1) if total else months.mean(axis=1)
    # Rounded, so that equal totals tie in a rank test whatever the order of summing.
    return pd.DataFrame(years, values.index).round(5)


def climate_samplers(climate: Climate, years: range) -> dict[str, Sampler]:
    """The listed files of each variable that the case gives."""
    samplers = {}
    for name, layer in climate:
        if layer:
            whole = Sampler.of(layer, kind=CLIMATE.get(name, CLIMATE["tem"]))
            samplers[name] = whole.only(lambda period: period[0] in years)
            if not samplers[name].files:
                raise InputError(f"{layer.path[0].name} has no data for {years[0]} to {years[-1]}.")
    return samplers


def annual_climate(samplers: dict[str, Sampler], lonlat: np.ndarray) -> dict[str, pd.DataFrame]:
    """`tem`, `pre` and, if given, `vpd` under each point, each as points × years."""
    climate = {
        name: annual(without_masks(sampler, lonlat, name), name == "pre")
        for name, sampler in samplers.items()
    }
    if "tem" not in climate:
        climate["tem"] = (climate.pop("tmax") + climate.pop("tmin")) / 2
    rain, wettest = samplers["pre"], climate["pre"].max(axis=1)
    if wettest.max() < DESERT and not is_stated(rain.layer.units or rain.files[0].unit):
        raise InputError(
            f"{rain.layer.path[0].name} states no unit, and no year has over {wettest.max():.3g}. "
            "Give the layer `units: mm/day`, `units: in` or, for a desert, `units: mm`."
        )
    return climate


def without_masks(sampler: Sampler, lonlat: np.ndarray, name: str) -> pd.DataFrame:
    """A pixel that is exactly 0 at every step is a mask, unless that is the rain of a desert."""
    steps = sampler.at(lonlat)
    desert = name == "pre" and not annual(steps, total=True).max(axis=None) > DESERT
    if not (desert or 0 in sampler.layer.measured):
        steps[always_zero(steps.to_numpy().T)] = np.nan
    return steps
