"""Building form from footprints. Footprints and zones share one metric coordinate system."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree


def without_overlaps(footprints: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Ground that two footprints claim goes to the taller, so none is counted twice."""
    keys = footprints.bounds.assign(
        height=-footprints["height"], floors=-footprints["floors"], area=footprints.area
    )
    order = keys.sort_values(["height", "floors", "minx", "miny", "maxx", "maxy", "area"]).index
    ranked = footprints.loc[order].reset_index(drop=True)
    whole = np.asarray(ranked.geometry.values)
    shapes = whole.copy()
    lower, taller = ranked.sindex.query(whole, sort=True)
    lower, taller = lower[taller < lower], taller[taller < lower]
    overlap = shapely.relate_pattern(whole[lower], whole[taller], "2********")
    for covered, covering in zip(lower[overlap], taller[overlap], strict=True):
        shapes[covered] = shapes[covered].difference(whole[covering])
    ranked.geometry = gpd.GeoSeries(shapes, crs=ranked.crs)
    return ranked[ranked.area > 0.01 * shapely.area(whole)].reset_index(drop=True)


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


def surveyed(footprints: gpd.GeoDataFrame, zones: gpd.GeoSeries, extent: object) -> gpd.GeoSeries:
    """The part of each zone within the building layer's `extent`, for zones that lie mostly there.

    Beyond it, no footprint does not mean no building. The extent ends at the outermost walls, so
    it is widened by half the usual distance between buildings.
    """
    middles = shapely.get_coordinates(footprints.centroid.values)
    spacing = np.median(KDTree(middles).query(middles, 2)[0][:, 1]) if len(middles) > 1 else 0
    covered = shapely.buffer(extent, spacing / 2, join_style="mitre")
    parts = zones.where(zones.within(covered), zones.intersection(covered))
    return parts[parts.area >= zones.area / 2]
