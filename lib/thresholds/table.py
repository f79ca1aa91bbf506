"""A caller's table, checked and turned into plain arrays."""

from collections.abc import Collection
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from lib.checks import check
from lib.errors import InputError
from lib.thresholds.places import spacing

Measured = Collection[float] | Literal["all"]
_REMEDY = "Replace {0} with NaN, or pass measured=[{0}] if it is real."


class Table(NamedTuple):
    """Every row of the caller's, with NaN for a gap. Categories are numbered from 0."""

    numbers: pd.DataFrame
    categories: pd.DataFrame
    y: np.ndarray
    xy: np.ndarray | None
    clusters: pd.DataFrame


def checked_table(
    X: pd.DataFrame, y: ArrayLike, xy: Any, clusters: Any = None, measured: Measured = ()
) -> Table:
    """Pair the arguments row by row, and stop at anything that would be misread."""
    rows = X.index if isinstance(X, pd.DataFrame) else None
    X = pd.DataFrame(X)
    if X.columns.has_duplicates:
        name = X.columns[X.columns.duplicated()][0]
        raise InputError(f"Two predictors are called '{name}'. Rename or drop one.")
    response = as_numbers(pd.DataFrame(aligned(y, rows, "The response")), "The response column")
    places = np.zeros((len(X), 2)) if xy is None else metres(aligned(xy, rows, "xy"))
    if response.shape != (len(X), 1) or places.shape != (len(X), 2):
        raise InputError(
            f"Each of the {len(X)} rows of predictors needs one response and two coordinates, "
            f"but their shapes are {response.shape} and {places.shape}."
        )
    _refuse_degrees(places[np.isfinite(places).all(axis=1)])
    labelled = np.array([is_category(column) for _, column in X.items()], dtype=bool)
    numbers = pd.DataFrame(as_numbers(X.loc[:, ~labelled], "The predictor"), X.index)
    numbers.columns = X.columns[~labelled]
    check(response, "The response", "response", measured=measured, remedy=_REMEDY)
    for name, column in numbers.items():
        check(column, f"The predictor '{name}'", measured=measured, remedy=_REMEDY)
    categories, clusters = _codes(X.loc[:, labelled]), labels_of(X, clusters, "clusters")
    return Table(numbers, categories, response[:, 0], None if xy is None else places, clusters)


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
    if column.dtype.name == "geometry":
        raise InputError(f"'{column.name}' holds shapes. Pass it as `xy`, and drop it from X.")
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
    if not hasattr(xy, "crs"):
        return as_numbers(pd.DataFrame(xy), "The coordinate")
    from geopandas import GeoSeries  # only shapes pay for these imports

    from lib.geo.coordinates import centres_in_metres

    return centres_in_metres(GeoSeries(getattr(xy, "geometry", xy)))


def as_numbers(frame: pd.DataFrame, role: str) -> np.ndarray:
    """The values as floats, with NaN for gaps and infinities."""
    values = np.empty(frame.shape)
    for position, (name, column) in enumerate(frame.items()):
        try:
            values[:, position] = column.to_numpy(dtype=float, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(f"{role} '{name}' must hold numbers: {error}.") from error
    return np.where(np.isfinite(values), values, np.nan)


def _codes(labels: pd.DataFrame) -> pd.DataFrame:
    codes = np.empty(labels.shape)
    for position, (_, column) in enumerate(labels.items()):
        codes[:, position] = pd.factorize(column, sort=True)[0]
    return pd.DataFrame(np.where(codes < 0, np.nan, codes), labels.index, labels.columns)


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
            "Pass a GeoSeries, as from geopandas.GeoSeries.from_xy(lon, lat, crs=4326), or metres."
        )
