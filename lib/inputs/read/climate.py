"""Turn monthly or yearly climate rasters into one value a year."""

import numpy as np
import pandas as pd

from lib.errors import InputError
from lib.inputs.case.phenology import Climate
from lib.inputs.read.missing import QUANTITIES, Quantity
from lib.inputs.read.series import Sampler

# Wider than any place on Earth, and narrow enough to catch kelvin or an unapplied scale.
PLAUSIBLE = {
    "tem": (-60, 45, "°C"),
    "pre": (0, 27_000, "mm"),
    "vpd": (0, 8, "kPa"),
}
# Of a single pixel and step. Packing can leave a true 0 a little below it.
_KINDS = {"pre": Quantity(-0.5, 27_000, "mm"), "vpd": Quantity(-0.5, 15, "kPa")}
_AIR = QUANTITIES["temperature"]._replace(high=52)  # a cold place's summer is over this in °F
DESERT = 100  # mm a year; wet places stay under this in inches, and in sums of mm a day


def refuse_implausible(name: str, yearly: np.ndarray, origin: str, remedy: str) -> None:
    """Stop at yearly values that cannot be in the expected unit."""
    low, high, unit = PLAUSIBLE[name]
    if (wrong := yearly[(yearly < low) | (yearly > high)]).size:
        raise InputError(f"{origin}: a yearly '{name}' of {wrong[0]:g} cannot be {unit}. {remedy}")


def annual(values: pd.DataFrame, total: bool) -> pd.DataFrame:
    """Points × years from points × (year, month). A year needs all twelve months."""
    table, years = values.to_numpy(float), {}
    year_of, month_of = (values.columns.get_level_values(level).to_numpy() for level in (0, 1))
    for year in values.columns.unique("year"):
        months = table[:, (year_of == year) & (month_of > 0)]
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
    return {
        name: Sampler.of(layer, years=years, kind=_KINDS.get(name, _AIR))
        for name, layer in climate
        if layer
    }


def annual_climate(samplers: dict[str, Sampler], lonlat: np.ndarray) -> dict[str, pd.DataFrame]:
    """`tem`, `pre` and, if given, `vpd` under each point, each as points × years."""
    climate = {
        name: annual(sampler.at(lonlat), name == "pre") for name, sampler in samplers.items()
    }
    if "tem" not in climate:
        climate["tem"] = (climate.pop("tmax") + climate.pop("tmin")) / 2
    for name, values in climate.items():
        origin = samplers.get(name, samplers.get("tmax", samplers["pre"])).layer.path[0].name
        refuse_implausible(name, values.to_numpy(), origin, "Set the layer's `units` or `scale`.")
    rain, wettest = samplers["pre"], climate["pre"].max(axis=1)
    if wettest.max() < DESERT and not rain.states_unit:
        raise InputError(
            f"{rain.layer.path[0].name} states no unit, and no year has over {wettest.max():.3g}. "
            "Give the layer `units: mm/day`, `units: in` or, for a desert, `units: mm`."
        )
    if wettest.max() > DESERT and 0 not in rain.layer.measured:
        climate["pre"].loc[wettest == 0] = np.nan  # no rain in any year is a mask saved as 0
    return climate
