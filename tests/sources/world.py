"""A made-up Earth: each quantity is a known function of longitude and latitude."""

import io
import tempfile
import zipfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import rasterio
import shapely
from pyproj import Transformer
from rasterio.warp import transform_bounds
from rasterio.windows import Window


def wave(lon, lat, km, seed):
    """A smooth field within ±1, whose hills are about `km` apart."""
    angles, phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, (2, 4))
    turns = 2 * np.pi * 111 / km
    parts = zip(angles, phases, strict=True)
    return sum(np.sin(turns * (lon * np.cos(a) + lat * np.sin(a)) + p) for a, p in parts) / 4


def green(lon, lat):
    return 0.5 + 0.3 * wave(lon, lat, 5, 1) + 0.2 * wave(lon, lat, 0.5, 2)


def utci(lon, lat, month):
    return 15 + month - 6 * green(lon, lat) + wave(lon, lat, 7, 3)


def surface_temperature(lon, lat, month):
    return 20 + 3 * month - 12 * green(lon, lat)


def elevation(lon, lat):
    return 60 + 30 * wave(lon, lat, 6, 4) + 5 * wave(lon, lat, 0.7, 5)


def cover(lon, lat, built, crop, shrub, tree, bare, water):
    land = np.array([built, bare, crop, shrub, tree])[
        np.digitize(green(lon, lat), [0.44, 0.47, 0.53, 0.58])
    ]
    return np.where(wave(lon, lat, 3, 6) > 0.55, water, land)


def warming(lon, lat):
    return 0.03 + 0.04 * wave(lon, lat, 20, 7)


def climate(variable, lon, lat, year, month):
    heat = 12 + 0.5 * month + warming(lon, lat) * (year - 2000)
    rain = 70 + wave(lon, lat, 25, 8) * (year - 2000) + 5 * np.sin(year)
    rest = {"ppt": rain, "aet": rain / 2 + month, "vpd": heat / 20}
    return ({"tmax": heat + 5, "tmin": heat - 5} | rest)[variable]


def greenup_day(lon, lat, year):
    """Day of the year. Southern springs come half a year later."""
    trend = -(0.5 + 12 * warming(lon, lat)) * (year - 2012)
    return np.round(90 + 182 * (lat < 0) + trend + 4 * wave(lon, lat, 1, year))


def geotiff(crs, grid, shape, dtype, nodata, places, values, block=256):
    """A product's whole tile, of which only the blocks under some places take up room."""
    to_degrees = Transformer.from_crs(crs, 4326, always_xy=True).transform
    with rasterio.MemoryFile() as file:
        with file.open(
            driver="GTiff", height=shape[0], width=shape[1], count=1, crs=crs, transform=grid,
            dtype=dtype, nodata=nodata, tiled=True, blockxsize=block, blockysize=block,
            compress="deflate", zlevel=1, sparse_ok=True,
        ) as raster:  # fmt: skip
            for place in places:
                west, south, east, north = transform_bounds("EPSG:4326", crs, *place)
                left, right = (np.clip((x - grid.c) // grid.a, 0, shape[1]) for x in (west, east))
                top, low = (np.clip((y - grid.f) // grid.e, 0, shape[0]) for y in (north, south))
                if left < right and top < low:
                    x = grid.c + grid.a * (np.arange(left, right) + 0.5)
                    y = grid.f + grid.e * (np.arange(top, low) + 0.5)
                    at = (x, y[:, None]) if crs == "EPSG:4326" else to_degrees(*np.meshgrid(x, y))
                    window = Window(left, top, right - left, low - top)
                    raster.write(values(*at).astype(dtype), 1, window=window)
        return file.read()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def shapefile(frame, stem):
    with tempfile.TemporaryDirectory() as folder:
        frame.to_file(Path(folder) / "layer.shp")
        return {stem + path.suffix: path.read_bytes() for path in Path(folder).iterdir()}


def buildings(west, south, east, north):
    lon, lat = (a.ravel() for a in np.mgrid[west:east:0.002, south:north:0.002])
    lon, lat = (a[green(lon, lat) < 0.56] for a in (lon, lat))
    side = 0.0006 + 0.0004 * wave(lon, lat, 4, 9)
    shapes = shapely.box(lon, lat, lon + side, lat + side)
    return gpd.GeoDataFrame({"Height": 25 + 20 * wave(lon, lat, 3, 10)}, geometry=shapes, crs=4326)


def weather(station, year, steps_a_day):
    """Temperature and dew point in °C, wind in m/s and rain in mm, through one year."""
    station_rng, rng = (
        np.random.default_rng(int(station)),
        np.random.default_rng([int(station), year]),
    )
    warmth, damp, breeze, wet = station_rng.uniform(0, 1, 4)
    days = np.arange(f"{year}", f"{year + 1}", dtype="datetime64[D]")
    count = len(days) * steps_a_day
    season = np.sin(np.linspace(0, np.pi, count))
    temperature = 8 + 3 * warmth + 22 * season + rng.normal(0, 2, count)
    rain = rng.exponential(14 + 10 * wet, count) * (rng.random(count) < 0.3 / steps_a_day)
    return days, temperature, temperature - 3 - 3 * damp, rng.gamma(4, 1 + breeze, count), rain
