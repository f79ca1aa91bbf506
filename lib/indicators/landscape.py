"""Landscape metrics of a land-cover map, with FRAGSTATS' definitions and 8-neighbour patches."""

from collections.abc import Mapping, Sequence
from math import isqrt

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy import ndimage

from lib.errors import InputError
from lib.geo.raster import Raster
from lib.geo.zonal import zonal_mean

MAX_CLASSES = 100
_QUEEN = np.ones((3, 3), bool)


def merge_classes(cover: Raster, classes: Mapping[str, Sequence[int]]) -> tuple[Raster, dict]:
    """The map with one code for each named class, and that code for the classes that occur."""
    values, occurring = cover.values.copy(), pd.unique(cover.values.ravel())
    occurring = occurring[~np.isnan(occurring)]
    if len(occurring) > MAX_CLASSES or (occurring % 1).any():
        raise InputError(
            f"The land cover holds {len(occurring):,} different values. It must be whole class "
            f"codes, at most {MAX_CLASSES}."
        )
    present = {
        name: min(codes) for name, codes in classes.items() if np.isin(codes, occurring).any()
    }
    for name, code in present.items():
        values[np.isin(cover.values, classes[name])] = code
    return cover.holding(values), present


def class_shares(
    cover: Raster, zones: gpd.GeoSeries, classes: Mapping[str, Sequence[int]]
) -> pd.DataFrame:
    """Each class's share of the mapped part of each zone, in %. Classes may overlap."""
    shares = {}
    for name, codes in classes.items():
        member = np.where(np.isnan(cover.values), cover.values, np.isin(cover.values, codes))
        shares[name] = 100 * zonal_mean(cover.holding(member), zones)[0]
    return pd.DataFrame(shares, zones.index)


def _most_joins(pixels: int) -> int:
    """Shared sides in the most compact shape of so many pixels."""
    side = isqrt(pixels)
    spare = pixels - side**2
    in_square = 2 * side * (side - 1)
    if spare == 0:
        return in_square
    return in_square + 2 * spare - (1 if spare <= side else 2)


def _patches(inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each patch's pixels, and the sides that they share with each other."""
    labels, count = ndimage.label(inside, _QUEEN)
    joined = np.r_[
        labels[:, 1:][inside[:, 1:] & inside[:, :-1]], labels[1:][inside[1:] & inside[:-1]]
    ]
    return np.bincount(labels[inside])[1:], np.bincount(joined, minlength=count + 1)[1:]


def landscape_metrics(
    cover: np.ndarray, pixel: float, classes: Mapping[str, int]
) -> dict[str, float]:
    """Six metrics of the whole map, and PD, LSI, AI and Pland of each named class.

    NaN pixels lie outside the map. LSI is 0.25 E / √A with the map's edge counted; for a class,
    A is the class's area. An absent class has PD and Pland 0, and no LSI or AI.
    """
    by_code = {code: _patches(cover == code) for code in np.unique(cover[~np.isnan(cover)])}
    if not by_code:
        return {}
    area, joins = (np.concatenate(part) for part in zip(*by_code.values(), strict=True))
    total, edge = area.sum(), 4 * area - 2 * joins
    share = {code: sizes.sum() / total for code, (sizes, _) in by_code.items()}
    aggregation = {
        code: 100 * shared.sum() / _most_joins(int(sizes.sum()))
        for code, (sizes, shared) in by_code.items()
        if sizes.sum() > 1
    }
    outer_edge = 4 * total - 2 * _patches(~np.isnan(cover))[1].sum()
    linked = 1 - edge.sum() / (edge @ np.sqrt(area))
    metrics = {
        "AI": sum(share[code] * value for code, value in aggregation.items()),
        "LSI": 0.25 * (edge.sum() + outer_edge) / 2 / np.sqrt(total),  # inner edges have two sides
        "Cohesion": 100 * linked / (1 - total**-0.5) if total > 1 else np.nan,
        "LPI": 100 * area.max() / total,
        "SHDI": sum(part * np.log(1 / part) for part in share.values()),
        "Split": float(total) ** 2 / (area.astype(float) ** 2).sum(),
    }
    for name, code in classes.items():
        sizes, shared = by_code.get(code, (area[:0], joins[:0]))
        class_edge = 4 * sizes.sum() - 2 * shared.sum()
        metrics[f"PD_{name}"] = len(sizes) / (total * pixel**2 / 1e6)
        metrics[f"LSI_{name}"] = 0.25 * class_edge / np.sqrt(sizes.sum()) if len(sizes) else np.nan
        metrics[f"AI_{name}"] = aggregation.get(code, np.nan)
        metrics[f"Pland_{name}"] = 100 * share.get(code, 0.0)
    return metrics


def zonal_metrics(
    cover: Raster, zones: gpd.GeoSeries, classes: Mapping[str, int], least: float = 0.5
) -> pd.DataFrame:
    """The metrics of the pixels centred in each zone. NaN where under `least` of it is mapped.

    The map and the zones share one metric coordinate system.
    """
    grid, rows = cover.transform, []
    for zone in zones:
        west, south, east, north = zone.bounds
        (left, top), (right, bottom) = ~grid @ (west, north), ~grid @ (east, south)
        left, top = max(int(left), 0), max(int(top), 0)
        part = cover.values[top : max(int(bottom) + 1, 0), left : max(int(right) + 1, 0)]
        x, y = Raster(part, grid @ grid.translation(left, top), cover.crs).centres()
        part = np.where(shapely.contains_xy(zone, x, y), part, np.nan)
        mapped = np.isfinite(part).sum() * grid.a**2 >= least * zone.area
        rows.append(landscape_metrics(part, grid.a, classes) if mapped else {})
    return pd.DataFrame(rows, zones.index, dtype=float)


def area_weighted(
    values: pd.DataFrame, sources: gpd.GeoSeries, zones: gpd.GeoSeries
) -> pd.DataFrame:
    """Polygons' values averaged over zones by shared area. An undefined value has no weight."""
    zone, source = sources.sindex.query(zones, predicate="intersects")
    shared = shapely.area(shapely.intersection(zones.values[zone], sources.values[source]))
    pieces = values.iloc[source].set_axis(zones.index[zone])
    weights = pieces.notna().mul(shared, axis=0)
    means = (pieces * weights).groupby(level=0).sum() / weights.groupby(level=0).sum()
    return means.reindex(zones.index)
