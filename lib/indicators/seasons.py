"""The seasons of a place, and monthly layers to seasonal means."""

from collections.abc import Mapping, Sequence

import numpy as np

from lib.errors import InputError

Period = tuple[int, int]  # year and month; month 0 is the whole year
SEASONS = {"summer": [6, 7, 8], "autumn": [9, 10, 11], "winter": [12, 1, 2], "spring": [3, 4, 5]}


def default_seasons(latitude: float) -> dict[str, list[int]]:
    """The meteorological seasons of a hemisphere, from summer on."""
    southern = {name: [(month + 5) % 12 + 1 for month in SEASONS[name]] for name in SEASONS}
    return dict(SEASONS) if latitude >= 0 else southern


def month_of(year: int, month: int) -> Period:
    """A month that is counted on past December, or back before January."""
    return year + (month - 1) // 12, (month - 1) % 12 + 1


def twelve_months(first: str) -> list[Period]:
    """A year of months from one written as 2021-03."""
    return [month_of(int(first[:4]), int(first[5:]) + step) for step in range(12)]


def months_of(season: str, months: Sequence[int], available: Sequence[Period]) -> list[Period]:
    """Every complete run of a season's months. After December comes January of the next year."""
    years_on = np.cumsum(np.diff(months, prepend=0) <= 0)
    runs = [
        [(year + int(later), month) for later, month in zip(years_on, months, strict=True)]
        for year in range(min(available)[0], max(available)[0] + 1)
    ]
    if complete := [run for run in runs if set(run) <= set(available)]:
        return [month for run in complete for month in run]
    best = min(runs, key=lambda run: len(set(run) - set(available)))
    absent = ", ".join(
        f"{year}-{month:02}" for year, month in best if (year, month) not in available
    )
    raise InputError(
        f"The monthly rasters hold no complete {season}: {absent} would complete one. Add the "
        "files, or list under `seasons` only the months that you have."
    )


def seasonal_means(
    monthly: np.ndarray, available: Sequence[Period], seasons: Mapping[str, Sequence[int]]
) -> dict[str, np.ndarray]:
    """Each season's mean. A pixel that lacks one of its months has none."""
    return {
        name: monthly[
            [available.index(month) for month in months_of(name, months, available)]
        ].mean(0)
        for name, months in seasons.items()
    }


def always_zero(monthly: np.ndarray) -> np.ndarray:
    """The pixels that are exactly 0 in every month, as no real place is."""
    return (monthly == 0).all(axis=0) & (len(monthly) > 1)
