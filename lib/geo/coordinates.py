"""Coordinate systems: choose one in metres, and catch coordinates that are not what they claim."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pyproj import CRS, Geod, Transformer
from pyproj.exceptions import CRSError

from lib.errors import InputError

WGS84 = CRS.from_epsg(4326)
METRES_A_DEGREE = 111_200  # of latitude, roughly
SCALE_ERROR = 0.005


@lru_cache(maxsize=256)
def transformer(source: Any, target: Any) -> Transformer:
    """From one system to another, x first. Remembered, since finding one is slow."""
    return Transformer.from_crs(source, target, always_xy=True)


def transform_xy(xy: ArrayLike, source: Any, target: Any) -> np.ndarray:
    """Rows of (x, y) in another coordinate system."""
    x, y = np.asarray(xy, dtype=float).T
    return np.column_stack(transformer(source, target).transform(x, y))


def utm_crs(lon: float, lat: float) -> CRS:
    """The UTM zone of a point, in either hemisphere."""
    return CRS.from_epsg((32601 if lat >= 0 else 32701) + int((lon + 180) // 6) % 60)


def equal_area_crs(lon: float, lat: float) -> CRS:
    """Lambert's azimuthal equal-area projection around a point."""
    return CRS.from_proj4(f"+proj=laea +lon_0={lon:.2f} +lat_0={lat:.2f} +datum=WGS84 +units=m")


def unit_lengths(point: ArrayLike, crs: Any, step: float) -> np.ndarray:
    """Metres on the ground for each unit along x and along y."""
    lon, lat = transform_xy(np.asarray(point) + step * np.eye(3, 2, -1), crs, WGS84).T
    return Geod(ellps="WGS84").inv(lon[[0, 0]], lat[[0, 0]], lon[1:], lat[1:])[2] / step


def metric_crs(bounds: ArrayLike, crs: Any) -> CRS:
    """The system itself if it measures true metres within the bounds, or else their UTM zone.

    Degrees, feet and Web Mercator all fail that test.
    """
    crs, centre = CRS.from_user_input(crs), np.reshape(bounds, (2, 2)).mean(axis=0)
    if crs.is_projected and np.allclose(unit_lengths(centre, crs, 1), 1, atol=SCALE_ERROR):
        return crs
    return utm_crs(*transform_xy([centre], crs, WGS84)[0])


def centres_in_metres(shapes: Any) -> np.ndarray:
    """The middle of each shape of a GeoSeries, in metres around the middle of them all.

    A missing shape gives NaN. Shapes with no system are taken as they are.
    """
    import shapely

    middles = shapely.centroid(np.asarray(shapes.values))
    xy, known = np.full((len(middles), 2), np.nan), shapely.get_num_coordinates(middles) > 0
    xy[known] = shapely.get_coordinates(middles)
    if shapes.crs is None or not known.any():
        return xy
    lon, lat = transform_xy(xy[known], shapes.crs, WGS84).T
    if not (np.abs(lat) <= 90).all():
        raise InputError(f"Some places lie off the globe. Are they really in {shapes.crs.name}?")
    # A mean direction, since a mean longitude is wrong across the date line.
    middle = np.angle(np.exp(1j * np.radians(lon)).mean(), deg=True), lat.mean()
    if shapes.crs.is_projected and np.allclose(
        unit_lengths(xy[known].mean(axis=0), shapes.crs, 1), 1, atol=SCALE_ERROR
    ):
        return xy
    xy[known] = transform_xy(np.column_stack([lon, lat]), WGS84, equal_area_crs(*middle))
    return xy


def check_coordinates(xy: ArrayLike, crs: Any, origin: str) -> None:
    """Refuse blanks, swapped axes, and coordinates that cannot be in the system they claim."""
    xy, crs = np.asarray(xy, dtype=float), CRS.from_user_input(crs)
    if not np.isfinite(xy).all():
        raise InputError(f"{origin} has rows without coordinates.")
    x, y = np.abs(xy).max(axis=0)
    if crs.is_geographic and (x > 180 or y > 90):
        cause = "longitude and latitude look swapped" if x <= 90 < y <= 180 else "they are not"
        raise InputError(
            f"{origin}: coordinates must be degrees within ±180 and ±90, but {cause} "
            f"(they reach {x:g} and {y:g})."
        )
    if not crs.is_geographic and x <= 180 and y <= 180:
        raise InputError(
            f"{origin}: the coordinates look like degrees, but {crs.name} is projected. "
            "For longitude and latitude, set `crs: EPSG:4326`."
        )
    middle = np.median(xy, axis=0)
    beyond = degrees_outside(middle, crs)
    # A UTM zone is often stretched over its neighbours.
    if beyond > (3 if crs.utm_zone else 1) and degrees_outside(middle[::-1], crs) == 0:
        raise InputError(f"{origin}: x and y look swapped. In {crs.name}, x must be the easting.")
    if beyond > 15:
        raise InputError(
            f"{origin}: coordinates such as ({middle[0]:.0f}, {middle[1]:.0f}) lie far outside "
            f"the area of {crs.name}. Check `crs`; Web Mercator is EPSG:3857."
        )


def degrees_outside(point: ArrayLike, crs: Any) -> float:
    """How far a point lies from the area that its projection is meant for. 0 if none is stated."""
    crs = CRS.from_user_input(crs)
    lon, lat = transform_xy(np.atleast_2d(point), crs, WGS84)[0]
    if not np.isfinite([lon, lat]).all():
        return np.inf
    if not crs.area_of_use and (named := crs.to_json_dict().get("id")):
        with suppress(CRSError):  # a file's own text gives only the system's number
            crs = CRS.from_authority(named["authority"], named["code"])
    if not (crs.is_projected and crs.area_of_use):
        return 0
    west, south, east, north = crs.area_of_use.bounds
    if crs.utm_zone:  # Landsat keeps the northern zones south of the equator
        south, north = -80, 84
    half_width = ((east - west) % 360 or 360) / 2
    from_middle = abs((lon - west - half_width + 180) % 360 - 180)
    return max(from_middle - half_width, south - lat, lat - north, 0)


def signed_longitudes(xy: ArrayLike, crs: Any) -> np.ndarray:
    """Rows of (x, y), with longitudes of 180 to 360 counted west from Greenwich."""
    xy = np.array(xy, dtype=float)
    if CRS.from_user_input(crs).is_geographic:
        xy[(xy[:, 0] > 180) & (xy[:, 0] <= 360), 0] -= 360
    return xy


def gcj02_to_wgs84(lonlat: np.ndarray) -> np.ndarray:
    """Undo the offset that Chinese web maps add. It is smooth, so iteration inverts it."""
    estimate = lonlat
    for _ in range(5):
        estimate = lonlat - _gcj02_offset(estimate)
    return estimate


def _gcj02_offset(lonlat: np.ndarray) -> np.ndarray:
    lon, lat = lonlat.T
    x, y = lon - 105, lat - 35

    def waves(t: np.ndarray, amplitudes: dict[float, float]) -> np.ndarray:
        return np.sum([size * np.sin(np.pi * t / span) for span, size in amplitudes.items()], 0)

    ripple, root = waves(x, {1 / 6: 20, 1 / 2: 20}), np.sqrt(np.abs(x))
    east = 300 + x + 2 * y + 0.1 * (x * x + x * y + root)
    east += 2 / 3 * (ripple + waves(x, {1: 20, 3: 40, 12: 150, 30: 300}))
    north = -100 + 2 * x + 3 * y + 0.2 * y * y + 0.1 * x * y + 0.2 * root
    north += 2 / 3 * (ripple + waves(y, {1: 20, 3: 40, 12: 160, 30: 320}))
    radius, eccentricity2 = 6378245, 0.006693421622966  # the Krasovsky ellipsoid
    squeeze = 1 - eccentricity2 * np.sin(np.radians(lat)) ** 2
    parallel = radius / np.sqrt(squeeze) * np.cos(np.radians(lat))
    meridian = radius * (1 - eccentricity2) / squeeze**1.5
    in_china = (lon > 73.66) & (lon < 135.05) & (lat > 3.86) & (lat < 53.55)
    return np.degrees(np.column_stack([east / parallel, north / meridian])) * in_china[:, None]
