"""From a scenario in a case file to each cell's new values, area and cost."""

from dataclasses import dataclass
from fnmatch import filter as matching

import geopandas as gpd
import numpy as np
import pandas as pd

from lib.checks import QUANTITIES
from lib.errors import InputError, check_predictors, refuse_unknown
from lib.indicators.shares import filling_the_ground, side_by_side, stepped, within_the_ground
from lib.inputs.case.heat import CellTable, Proposal
from lib.inputs.read.known_columns import range_of
from lib.inputs.read.predictor_tables import read_amounts
from lib.inputs.read.thermal import in_system
from lib.inputs.read.vectors import read_polygons
from lib.prose import listing, number, split_unit

HECTARE = 10_000  # m²


@dataclass(frozen=True)
class Layout:
    """A scenario on the ground, before the data have had their say."""

    new: pd.DataFrame  # the predictors that it sets, as they would be
    cells: pd.DataFrame  # `hectares`, `cost`, and `partly` where there is no room for all of it
    free: list[str]  # the predictors that move with it
    traded: pd.Series  # the mean change of each share that gains or loses ground
    beside: list[str]  # the other shares of the same ground, which stay as they are
    unfitted: tuple[str, ...]  # the free predictors, and a share that the others determine


def laid_out(
    name: str,
    proposal: Proposal,
    X: pd.DataFrame,
    cells: gpd.GeoDataFrame,
    variables: pd.DataFrame,
    table: CellTable | None = None,
) -> Layout:
    """A scenario applied to the predictors `X` of all `cells`, or a message on why it cannot be.

    `variables` has each predictor's `meaning` and, if we measured it, what it `follows`.
    """
    try:
        return _layout(proposal, X, cells, variables, table)
    except InputError as error:
        raise InputError(f"The scenario '{name}': {error}") from None


def _layout(
    proposal: Proposal,
    X: pd.DataFrame,
    cells: gpd.GeoDataFrame,
    variables: pd.DataFrame,
    table: CellTable | None,
) -> Layout:
    changed, free = proposal.changed, proposal.free
    for key in ("add", "at_least", "at_most"):
        check_predictors(key, getattr(proposal, key), X.columns)
    check_predictors("free", free or [], variables.index)
    if free is None:
        follows = variables.get("follows", pd.Series()).drop(changed, errors="ignore")
        free = [n for n in follows.index if any(matching(changed, f) for f in follows[n].split())]
    free = [name for name in free if name in X]

    filling = filling_the_ground(X)
    filling = filling if filling.keys() & changed else {}
    wholes = pd.Series(_wholes(X, variables.meaning) | filling, dtype=float)
    shares = (X[wholes.index] / wholes).drop(columns=free, errors="ignore")
    shares = shares.filter(filling) if filling else shares
    group = side_by_side(shares, [name for name in changed if name in shares])
    # Shares that fill the ground cannot all be held fixed: a free one gives way, or the largest.
    spare = [name for name in filling if name in free]
    if filling and not spare:
        spare = [name for name in group if name not in changed][:1] or group[-1:]
    group = [name for name in group if name not in spare]

    wanted, new = _new_values(proposal, X, wholes, group)
    cover = _cover(proposal, cells)
    moved = (new - X[changed]).round(9)
    hectares = cells.area * cover * (moved != 0).any(axis=1) / HECTARE
    if not hectares.any():
        raise InputError("it changes no cell. Each meets its limits already, or has no room.")
    cost = hectares * _price(proposal.cost, X, cells, table, hectares > 0)
    if proposal.budget and proposal.budget < (least := cost[hectares > 0].min()):
        raise InputError(
            f"a budget of {number(proposal.budget)} pays for no cell. The cheapest costs "
            f"{number(least)}, since `cost` is for each hectare of it."
        )

    steps, swap = moved[hectares > 0].mean(), not sum(proposal.add.values())
    traded = steps[steps.index.isin([*group, *(proposal.add if swap else ())])]
    traded = pd.concat([traded, pd.Series(-traded.sum(), spare[:1])])
    partly = ((wanted - new).round(9).abs() > 0).any(axis=1)
    return Layout(
        (X[changed] + moved.mul(cover, axis="index")).drop(columns=spare, errors="ignore"),
        pd.DataFrame({"hectares": hectares, "cost": cost, "partly": partly}),
        free,
        traded[traded.round(9) != 0],
        [name for name in group if name not in changed],
        tuple(sorted({*free, *spare})),
    )


def _wholes(X: pd.DataFrame, meanings: pd.Series) -> dict[str, float]:
    """100 or 1, for each predictor whose unit or name says that it is a share."""
    wholes = {}
    for name in X.columns[(X.min() >= 0) & (X.max().round() <= 100)]:
        unit = split_unit(meanings[name])[1]
        if range_of(unit or f"{name} {meanings[name]}") is QUANTITIES["share"]:
            wholes[name] = 100.0 if unit == "%" or X[name].max().round(2) > 1 else 1.0
    return wholes


def _new_values(
    proposal: Proposal, X: pd.DataFrame, wholes: pd.Series, group: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """What a proposal asks of each cell, and the part of it that is possible."""
    old = X[proposal.changed]
    steps = pd.Series(proposal.add, old.columns, float).fillna(0)
    least = pd.Series(proposal.at_least, old.columns, float).fillna(-np.inf)
    most = pd.Series(proposal.at_most, old.columns, float).fillna(np.inf)
    low = pd.Series(np.where(old.min() < 0, -np.inf, 0), old.columns)
    high = wholes.reindex(old.columns, fill_value=np.inf)
    for name, values in old.items():
        if abs(steps[name]) > (span := values.max() - values.min()):
            raise InputError(
                f"a step of {steps[name]:g} is more than the whole range of {name}, {span:.3g}."
            )
        if least[name] > values.max() or most[name] < values.min():
            raise InputError(
                f"no cell meets its limit on {name}, which runs from {number(values.min())} to "
                f"{number(values.max())}. Check the unit."
            )
    if (claims := (least / wholes).filter(group).clip(lower=0).dropna()).sum() > 1:
        raise InputError(f"its least {listing(claims.index)} add up to more than the ground.")
    new = stepped(old, steps, low, high).clip(least, most, axis="columns")
    after = new.combine_first(X[group])[group]
    fitting = within_the_ground(X[group] / wholes[group], after / wholes[group]) * wholes[group]
    new.update(fitting)
    return (old + steps).clip(least, most, axis="columns"), new


def _cover(proposal: Proposal, cells: gpd.GeoDataFrame) -> pd.Series:
    """The share of each cell that a proposal is for."""
    cover = pd.Series(1.0, cells.index)
    if proposal.districts:
        if "district" not in cells:
            raise InputError("it names districts, but the case has none. Add `districts`.")
        known = sorted(cells.district.dropna().unique())
        refuse_unknown(sorted(proposal.districts), known, "no cell lies in a district")
        cover *= cells.district.isin(proposal.districts)
    if proposal.where:
        polygons = in_system(read_polygons(proposal.where, cells.geometry).geometry, cells.crs)
        inside = cells.clip(polygons).area.reindex(cells.index, fill_value=0)
        cover *= (inside / cells.area).round(4)  # without the slivers that reprojection leaves
        if not cover.any():
            within = "its districts" if proposal.districts else "the study area"
            raise InputError(f"{proposal.where.path.name} covers no cell of {within}.")
    elif not proposal.districts and "residents" in cells:
        cover *= cells.residents > 0
    return cover


def _price(
    cost: float | str | None,
    X: pd.DataFrame,
    cells: pd.DataFrame,
    table: CellTable | None,
    needed: pd.Series,
) -> pd.Series | float:
    """Of a hectare in each cell."""
    if not isinstance(cost, str):
        return cost or np.nan
    if not table:
        check_predictors("cost", [cost], X.columns)
    prices = read_amounts(table, cells, [cost])[cost] if table else X[cost]
    if lacking := (needed & ~(prices >= 0)).sum():
        raise InputError(f"'{cost}' gives no price for {lacking:,} of the cells that it changes.")
    return prices
