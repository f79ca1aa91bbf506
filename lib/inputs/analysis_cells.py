"""Choose the cells and the predictors that a response is modelled on."""

from collections.abc import Mapping

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from lib.checks import varies
from lib.errors import InputError
from lib.prose import listing

MIN_LOCAL_MODELS, MAX_LOCAL_MODELS = 30, 20_000
SEVERAL_CITIES = "For several cities, give a table under `effects:`, with its `city` column."


def check_cell_count(count: int, subject: str) -> None:
    """Refuse too few cells to validate on, and too many to fit one model for each."""
    few = count < MIN_LOCAL_MODELS
    if few or count > MAX_LOCAL_MODELS:
        raise InputError(
            f"{subject} {count:,} cells, but the study takes from {MIN_LOCAL_MODELS} to "
            f"{MAX_LOCAL_MODELS:,}. Use {'smaller' if few else 'larger'} cells; for rasters, set "
            f"`heat.cell_size` in metres. {'' if few else SEVERAL_CITIES}".strip()
        )


def check_one_city(xy: np.ndarray, max_gap: float) -> None:
    """Refuse cells that fall into groups with more than `max_gap` metres between them."""
    # Rounded to a twentieth of the gap, so that a fine grid makes few pairs.
    places, place = np.unique((20 * xy / max_gap).round(), axis=0, return_inverse=True)
    tree = KDTree(places)
    links = tree.sparse_distance_matrix(tree, 20, output_type="coo_matrix")
    count, group = connected_components(links, directed=False)
    if count > 1:
        sizes = sorted(np.bincount(group[place.ravel()]), reverse=True)
        raise InputError(
            f"The cells lie in {count:,} groups over {max_gap / 1000:g} km apart (of "
            f"{listing(sizes, most=6)} cells), but the heat study models one city. "
            f"{SEVERAL_CITIES} To study one of them, give its `boundary`. If they are one place, "
            "raise `heat.max_gap`."
        )


def from_north_west(xy: np.ndarray) -> np.ndarray:
    """An order of cells that their places decide, whatever order they came in."""
    return np.lexsort((xy[:, 0], -xy[:, 1]))


def main_district(cells: gpd.GeoSeries, districts: gpd.GeoDataFrame) -> pd.Series:
    """The `name` of the district that holds most of each cell, or none for a cell outside all."""
    shapes = districts.to_crs(cells.crs).make_valid()
    cell, district = shapes.sindex.query(cells, "intersects")
    shared = shapely.area(shapely.intersection(cells.values[cell], shapes.values[district]))
    names = districts["name"].to_numpy()[district]
    parts = pd.DataFrame({"cell": cells.index[cell], "name": names, "area": shared.round()})
    parts = parts[parts.area > 0].groupby(["cell", "name"], as_index=False).sum()
    if parts.empty:
        raise InputError("No cell lies in any of the `districts`. Check that layer and its `crs`.")
    largest = parts.loc[parts.groupby("cell").area.idxmax()]
    return largest.set_index("cell")["name"].reindex(cells.index)


def check_response(name: str, y: pd.Series, predictors: int, lost: Mapping[str, int]) -> None:
    """Refuse a response that cannot be modelled. `lost` counts the cells that each rule removed."""
    if len(y) < MIN_LOCAL_MODELS:
        causes = "; ".join(f"{count:,} with {cause}" for cause, count in lost.items() if count)
        raise InputError(
            f"The response '{name}' keeps {len(y)} cells and needs {MIN_LOCAL_MODELS}. "
            f"Removed: {causes}. See `heat.min_coverage` and `heat.min_support`."
        )
    if not varies(y).all():
        raise InputError(
            f"The response '{name}' is constant, {y.iloc[0]:g} in every cell, so there is nothing "
            "to explain. Check its column or layer."
        )
    if not predictors:
        raise InputError(
            f"Every predictor of '{name}' is constant, or emptier than `heat.max_missing` allows."
        )
