"""A caller's table, checked and turned into `Cells` whose order their own values decide."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from lib.errors import InputError, nearest_choice
from lib.thresholds.cells import Cells, spacing

MAX_LEVELS = 30  # a category with more levels is taken as a set of shocks


def complete_cells(
    X: pd.DataFrame, y: ArrayLike, feature: str, xy: Any, clusters: Any = None
) -> Cells:
    """The rows without gaps. Categories among the other predictors become columns of 0 and 1."""
    rows = X.index if isinstance(X, pd.DataFrame) else None
    X = pd.DataFrame(X)
    named = np.array([column == feature for column in X.columns], dtype=bool)
    if not named.any():
        raise InputError(f"No predictor is called '{feature}'. {nearest_choice(feature, X)}")
    if named.sum() > 1:
        raise InputError(f"{named.sum()} predictors are called '{feature}'. Rename or drop one.")
    x = _numbers(X.loc[:, named], "The predictor")
    response = _numbers(pd.DataFrame(aligned(y, rows, "The response")), "The response column")
    places = np.zeros((len(X), 2)) if xy is None else metres(aligned(xy, rows, "xy"))
    if response.shape != (len(X), 1) or places.shape != (len(X), 2):
        raise InputError(
            f"Each of the {len(X)} rows of predictors needs one response and two coordinates, "
            f"but their shapes are {response.shape} and {places.shape}."
        )
    others, groups = _other_predictors(X.loc[:, ~named])
    groups += [_codes(labels) for _, labels in labels_of(X, clusters, "clusters").items()]
    table = np.column_stack([places, x, response, *groups, *others])
    table = table[np.isfinite(table).all(axis=1)]
    table = table[np.lexsort(table.T[3::-1])]
    if (table[1:, :4] == table[:-1, :4]).all(axis=1).any():
        table = table[np.lexsort(table.T[::-1])]
    _refuse_degrees(table[:, :2])
    groups_end = 4 + len(groups)
    return Cells(
        x=table[:, 2],
        others=table[:, groups_end:],
        y=table[:, 3],
        xy=table[:, :2],
        count=np.ones(len(table)),
        groups=table[:, 4:groups_end].astype(int),
    )


def aligned(values: Any, rows: pd.Index | None, role: str) -> Any:
    """Values with a pandas index, put in the order of `rows`. Others are taken by position."""
    indexed = isinstance(values, pd.Series | pd.DataFrame)
    if rows is None or not indexed or values.index.equals(rows):
        return values
    # A fresh 0, 1, 2, ... beside a reordered X could mean either pairing, unless nothing is named.
    fresh = values.index.equals(pd.RangeIndex(len(rows)))
    if fresh and isinstance(getattr(values, "columns", None), pd.RangeIndex):
        return values
    if not fresh and values.index.is_unique and rows.is_unique and rows.isin(values.index).all():
        return values.loc[rows]
    raise InputError(
        f"{role} has a pandas index that does not match that of the {len(rows)} rows of X, so the "
        "pairing is in doubt. Pass `.loc[X.index]` to pair them by index, or `.to_numpy()` to pair "
        "them by position."
    )


def labels_of(X: pd.DataFrame, labels: Any, role: str) -> pd.DataFrame:
    """Columns of labels for the rows of `X`: none for None."""
    if labels is None:
        return X.iloc[:, :0]
    if isinstance(labels, str):
        raise InputError(f"`{role}` takes a label for each row, such as table[{labels!r}].")
    frame = pd.DataFrame(aligned(labels, X.index, f"`{role}`"))
    if len(frame) != len(X):
        raise InputError(f"`{role}` has {len(frame)} labels, but X has {len(X)} rows.")
    return frame.set_axis(X.index)


def is_category(column: pd.Series) -> bool:
    """Whether a column holds labels. Numbers saved as text are refused, not taken for labels."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if is_numeric_dtype(column.infer_objects()) or column.isna().all():
        return False
    if is_datetime64_any_dtype(column):
        raise InputError(f"The predictor '{column.name}' holds dates. Give it as a number.")
    values = pd.Series(column.dropna().unique()).astype(str)
    if values.str.fullmatch(r"\s*[-−+]?[\d.,\s]+(e[-+]?\d+)?%?\s*").mean() > 0.5:
        raise InputError(
            f"The predictor '{column.name}' holds numbers as text, such as {values.iloc[0]!r}. "
            "Convert it with pandas.to_numeric, or with .astype('category') if they are codes."
        )
    return True


def metres(xy: Any) -> np.ndarray:
    """Two columns as they are, or the middles of a GeoSeries' shapes in metres."""
    if not hasattr(xy, "geometry"):
        return _numbers(pd.DataFrame(xy), "The coordinate")
    from lib.geo.coordinates import centres_in_metres  # only shapes pay for its imports

    return centres_in_metres(xy.geometry)


def _other_predictors(X: pd.DataFrame) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Columns of numbers, and the codes of categories with too many levels for a column each."""
    others, groups = [], []
    for _, column in X.items():
        if column.isna().all():
            continue
        if not is_category(column):
            others.append(_numbers(column.to_frame(), "The predictor")[:, 0])
        elif column.nunique() > MAX_LEVELS:
            groups.append(_codes(column))
        else:
            codes = _codes(column)
            levels = range(1, column.nunique())
            others += [np.where(np.isnan(codes), np.nan, codes == level) for level in levels]
    return others, groups


def _codes(labels: pd.Series) -> np.ndarray:
    codes = pd.factorize(labels, sort=True)[0]
    return np.where(codes < 0, np.nan, codes)


def _numbers(frame: pd.DataFrame, role: str) -> np.ndarray:
    values = np.empty(frame.shape)
    for position, (name, column) in enumerate(frame.items()):
        try:
            values[:, position] = column.to_numpy(dtype=float, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(f"{role} '{name}' must hold numbers: {error}.") from error
    return values


def _refuse_degrees(xy: np.ndarray) -> None:
    if len(xy) == 0:
        return
    reach, extent = np.abs(xy).max(axis=0), np.ptp(xy, axis=0)
    on_the_globe = reach.max() <= 360 and reach.min() <= 90
    # A local grid starts near its origin; no city lies at 0° N, 0° E.
    local = (reach <= 1.25 * extent).all()
    if on_the_globe and not local and spacing(xy) < 0.999:
        raise InputError(
            f"The coordinates look like degrees (the first is {xy[0, 0]:g}, {xy[0, 1]:g}). "
            "Pass a GeoSeries, as from geopandas.points_from_xy(lon, lat, crs=4326), or metres."
        )
