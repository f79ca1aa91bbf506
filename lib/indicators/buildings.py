"""Building form from footprints. Footprints and zones share one metric coordinate system."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely


def with_storeys(footprints: gpd.GeoDataFrame, storey: float = 3) -> gpd.GeoDataFrame:
    """Heights and floors, each from the other where missing, and else the median building's.

    `measured` marks the buildings that had either.
    """
    height = footprints["height"].fillna(footprints["floors"] * storey)
    floors = footprints["floors"].fillna((height / storey).round().clip(lower=1))
    if height.isna().all():
        return footprints.assign(measured=False)
    return footprints.assign(
        height=height.fillna(height.median()),
        floors=floors.fillna(floors.median()),
        measured=height.notna(),
    )


def building_form(footprints: gpd.GeoDataFrame, zones: gpd.GeoSeries) -> pd.DataFrame:
    """Mean height BH, percentage built on BD, and floor area ratio FAR of each zone.

    A building on a zone's edge counts by the share of its footprint that lies inside.
    """
    zone, building = footprints.sindex.query(zones, predicate="intersects", sort=True)
    parts, sites = footprints.iloc[building], np.asarray(zones.values)[zone]
    shapes, inside = np.asarray(parts.geometry.values), parts.area.to_numpy(copy=True)
    shapely.prepare(sites)
    cut = ~shapely.contains(sites, shapes)
    inside[cut] = shapely.area(shapely.intersection(sites[cut], shapes[cut]))
    share = inside / parts.area * parts["measured"]

    def total(values: np.ndarray | pd.Series) -> pd.Series:
        return pd.Series(np.bincount(zone, values, len(zones)), zones.index)

    density = {"BD": 100 * total(inside) / zones.area}
    if not footprints["measured"].any():
        return pd.DataFrame(density)
    height = total(share * parts["height"]) / total(share)
    return pd.DataFrame(
        {"BH": height, **density, "FAR": total(inside * parts["floors"]) / zones.area}
    )
