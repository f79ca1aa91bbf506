"""Simulated green-up and climate for 31 cities, written as MCD12Q2 and TerraClimate files.

Only the cities' names, places and zones are real. The trend in green-up falls with the warming
rate and flattens beyond a break, and falls with wetting in a straight line. Vapour pressure
deficit has no effect of its own. From year to year, green-up comes earlier after a warm first half
of the year, and does not depend on rain.
"""

from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from netCDF4 import Dataset
from scipy.signal import lfilter

from lib.geo.coordinates import WGS84, equal_area_crs, transform_xy
from lib.geo.raster import Raster, blank_raster
from lib.inputs.case.layers import Simulation
from lib.inputs.read.modis import FILL
from lib.inputs.read.rasters import SINUSOIDAL
from lib.inputs.simulate.fields import smooth_field
from lib.project import DATA
from lib.prose import ALL_CITIES
from lib.store.exports import write_geotiff
from lib.trends import mann_kendall

YEARS = np.arange(2001, 2024)
CELLS, CELL_AREA = 115_000, 500**2
WARMING_BREAK, WARMING_EFFECT = 0.04, -40  # °C a year; days a year for each °C a year
WETTING_EFFECT = -0.08  # days a year for each mm a year
SENSITIVITY = -2.0  # days for each °C by which January to June depart from their trend
# Standard deviations from year to year of a city's temperature, that of those months, and green-up.
YEAR_SD, SPRING_SD, GREENUP_SD = 0.35, 0.8, 2
MEMORY = 0.15  # of one year's green-up that carries over to the next
# The paper's model takes the cells whose trend passes this test, on dates within this spring.
MODELLED_P, SPRING = 0.1, (30, 150)

MODIS_PIXEL, CLIMATE_PIXEL = 463.312716528, 1 / 24
PACKED = {"tmax": (0.01, "degC"), "tmin": (0.01, "degC"), "ppt": (0.1, "mm"), "vpd": (0.001, "kPa")}


def generate(folder: Path, simulation: Simulation, quick: bool) -> dict[str, Any]:
    """Write the files, and return the case block that names them."""
    cities = pd.read_csv(DATA / "reference" / "capitals.csv")
    rng = np.random.default_rng(simulation.seed)
    shares = rng.lognormal(0, 0.5, len(cities))
    areas = shares / shares.sum() * CELLS * CELL_AREA * simulation.size * (0.2 if quick else 1)
    # Even ten times as large, neighbours must not meet.
    xy = transform_xy(cities[["lon", "lat"]], WGS84, equal_area_crs(105, 35))
    nearest = np.sort(np.linalg.norm(xy[:, None] - xy, axis=2))[:, 1]
    radii = np.minimum(np.sqrt(areas / np.pi), 0.3 * nearest)

    outlines, pixels = [], {}
    for city, radius, city_rng in zip(
        cities.itertuples(), radii, rng.spawn(len(cities)), strict=True
    ):
        outline = _outline(city.lon, city.lat, radius, city_rng)
        outlines.append(outline.to_crs(WGS84)[0])
        climate, slopes = _climate(outline, city.lat, city_rng)
        path = folder / f"mcd12q2_{city.Index:02}.tif"
        pixels[city.city], late = _write_greenup(path, outline, city.lat, slopes, city_rng)
        _write_climate(folder / f"terraclimate_{city.Index:02}.nc", climate, late, city_rng)
    gpd.GeoSeries(outlines, crs=WGS84).to_file(folder / "outlines.gpkg")
    _truth(pixels).to_csv(folder / "truth.csv", index=False)

    variables = {"tmax": "tmax", "tmin": "tmin", "pre": "ppt", "vpd": "vpd"}
    return {
        "place": "simulated cities at the sites of China's provincial capitals",
        "outlines": "outlines.gpkg",
        "cities": cities.astype({"zone_code": str}).set_index("city").to_dict("index"),
        "greenup": "mcd12q2_*.tif",
        "climate": {k: {"path": "terraclimate_*.nc", "variable": v} for k, v in variables.items()},
        "truth": "truth.csv",
    }


def _outline(lon: float, lat: float, radius: float, rng: np.random.Generator) -> gpd.GeoSeries:
    angle, lobes = np.linspace(0, 2 * np.pi, 120, endpoint=False), np.arange(2, 9)[:, None]
    waves = np.cos(lobes * angle + rng.uniform(0, 2 * np.pi, lobes.shape)) * 0.2 / lobes
    edge = radius * (1 + waves.sum(axis=0))
    ring = np.column_stack([edge * np.cos(angle), edge * np.sin(angle)])
    return gpd.GeoSeries([shapely.Polygon(ring)], crs=equal_area_crs(lon, lat))


def _grid_around(
    outline: gpd.GeoSeries, margin: float, size: float, crs: Any
) -> tuple[Raster, np.ndarray]:
    """A product's grid over a city, and which of its pixels are within `margin` metres of it."""
    around = outline.buffer(margin).to_crs(crs)
    grid = blank_raster(around.total_bounds, size, crs)
    return grid, shapely.contains_xy(around[0], *grid.centres())


def _climate(outline: gpd.GeoSeries, lat: float, rng: np.random.Generator) -> tuple[Raster, Raster]:
    """Each variable of `PACKED` by month, and the Sen slopes of the yearly temperature and rain."""
    grid, near = _grid_around(outline, 6000, CLIMATE_PIXEL, WGS84)
    first, second = (smooth_field(grid.shape, 1.5, rng) for _ in range(2))
    warming = rng.normal(0.04, 0.012) + 0.012 * first
    wetting = rng.normal(1, 3) + 2.5 * (0.8 * second - 0.6 * first)
    elapsed = (YEARS - YEARS.mean())[:, None, None, None]
    season = -np.cos(np.pi * (np.arange(12) + 0.5) / 6)[:, None, None]

    def weather(spread: float) -> np.ndarray:
        """Each year's anomaly: mostly shared by the city, a little each pixel's own."""
        shared = rng.normal(0, spread, elapsed.shape)
        return shared + rng.normal(0, spread / 8, (len(YEARS), 1, *grid.shape))

    anomaly = warming * elapsed + weather(YEAR_SD)
    tem = 38 - 0.7 * lat + 0.35 * lat * season + anomaly
    rain = np.maximum(2400 - 42 * lat + wetting * elapsed + weather(60), 0)
    vpd = 0.9 + 0.4 * season + 0.05 * anomaly + weather(0.04)
    monthly = np.where(near, [tem + 5, tem - 5, rain * (1 + 0.8 * season) / 12, vpd], np.nan)
    yearly = (values.reshape(len(YEARS), -1).T for values in (tem.mean(axis=1), rain))
    slopes = [mann_kendall(values, YEARS, "all").slope.to_numpy() for values in yearly]
    return grid.holding(monthly), grid.holding(np.reshape(slopes, (2, *grid.shape)))


def _write_climate(path: Path, climate: Raster, late: np.ndarray, rng: np.random.Generator) -> None:
    """Packed NetCDF, whose springs explain how `late` the city's green-up was in each year.

    Of two jointly normal variables, either may be drawn given the other. July to December give
    back what January to June gain, so no yearly mean moves and the planted trends stay exact.
    """
    variance = GREENUP_SD**2 / (1 - MEMORY**2)
    weight = SENSITIVITY * SPRING_SD**2 / variance
    spring = rng.normal(weight * late, np.sqrt(SPRING_SD**2 - YEAR_SD**2 - weight**2 * variance))
    climate.values[:2] += np.outer(spring.round(2), [1] * 6 + [-1] * 6)[..., None, None]

    data = Dataset("file", "w", memory=0)  # in memory, since on Windows it needs an ASCII path
    months = pd.date_range(f"{YEARS[0]}", periods=12 * len(YEARS), freq="MS")
    x, y = climate.centres()
    axes = {"time": (months - pd.Timestamp("1900")).days, "lat": y[:, 0], "lon": x[0]}
    for axis, steps in axes.items():
        data.createDimension(axis, len(steps))
        data.createVariable(axis, "f8", [axis])[:] = steps
    data.title, data["time"].units = "Simulated", "days since 1900-01-01"
    for (name, (scale, unit)), values in zip(PACKED.items(), climate.values, strict=True):
        variable = data.createVariable(name, "i2", list(axes), fill_value=-32768)
        variable[:] = np.nan_to_num(values / scale, nan=-32768).round().reshape(variable.shape)
        variable.setncatts({"units": unit, "scale_factor": scale})
    path.write_bytes(data.close())


def _write_greenup(
    path: Path, outline: gpd.GeoSeries, lat: float, slopes: Raster, rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray]:
    """A stack as Earth Engine exports it.

    Returns the city's rates and which are `modelled`, and the days by which each year is late.
    """
    grid, near = _grid_around(outline, 1000, MODIS_PIXEL, SINUSOIDAL)
    xy = np.column_stack([axis[near] for axis in grid.centres()])
    warming, wetting = slopes.at(xy, grid.crs)
    shape = len(YEARS), len(xy)
    ground = blank_raster(outline.buffer(1500).total_bounds, MODIS_PIXEL, outline.crs)

    def field(scale: float) -> np.ndarray:
        # Drawn on the ground, since the sinusoidal grid would shear it into streaks.
        return ground.holding(smooth_field(ground.shape, scale, rng)).at(xy, grid.crs)

    trend = WARMING_EFFECT * (np.minimum(warming, WARMING_BREAK) - WARMING_BREAK)
    trend += WETTING_EFFECT * wetting - 0.5 + 0.25 * field(5) + rng.normal(0, 0.2, len(xy))
    usual = 45 + 1.5 * lat + rng.normal(0, 5) + 5 * field(6)
    own, shared = 5 * rng.standard_normal(shape), rng.normal(0, GREENUP_SD, (len(YEARS), 1))
    noise, late = (lfilter([1], [1, -MEMORY], x, axis=0) for x in (own + shared, shared[:, 0]))
    day = usual + np.outer(YEARS - YEARS.mean(), trend) + noise

    overall, greenup_grade = (rng.choice(4, shape, p=[0.86, 0.1, 0.02, 0.02]) for _ in range(2))
    day += np.where(np.maximum(overall, greenup_grade) == 3, rng.normal(0, 25, shape), 0)
    day += np.where(rng.random(shape) < 0.01, rng.choice([-110, 110], shape), 0)  # wrong season
    detailed = greenup_grade + 4 * rng.integers(0, 4**6, shape)
    no_cycle = rng.random(shape) < np.where(field(3) > 1.6, 0.6, 0.04)  # mostly sealed ground
    first_days = (YEARS - 1970).astype("datetime64[Y]").astype("datetime64[D]").astype(int)
    layers = {
        "Greenup_1": first_days[:, None] + day.round() - 1,
        "QA_Overall_1": overall,
        "QA_Detailed_1": detailed,
    }
    stack = np.full((len(layers), len(YEARS), *grid.shape), FILL, "int16")
    stack[:, :, near] = np.where(no_cycle, FILL, list(layers.values()))
    names = [f"{year}_01_01_{layer}" for layer in layers for year in YEARS]
    write_geotiff(grid.holding(stack), path, FILL, names)

    usable = ~no_cycle & (np.maximum(overall, greenup_grade) < 3)
    dates = np.where(usable & (day >= SPRING[0]) & (day <= SPRING[1]), day.round(), np.nan)
    kept = shapely.contains_xy(outline.to_crs(grid.crs)[0], *xy.T)
    kept &= np.isfinite(dates).mean(axis=0) >= 0.7
    modelled = mann_kendall(dates.T[kept], YEARS, "all").p.to_numpy() < MODELLED_P
    rates = {"tem_slope": warming[kept], "pre_slope": wetting[kept]}
    return pd.DataFrame({**rates, "modelled": modelled}), late


def _truth(cities: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Each city's shape, `slope` and `sensitivity`, and where its centred effect is zero.

    The effect is centred on the modelled cells of all cities for `crossing`, and on the city's
    own for `crossing_alone`. With few cells on one side of the break, the shape is `edge`.
    """
    everywhere = pd.concat(cities)
    planted = {"tem_slope": (WARMING_EFFECT, WARMING_BREAK), "pre_slope": (WETTING_EFFECT, np.inf)}
    rows = []
    for city, pixels in {**cities, ALL_CITIES: everywhere}.items():
        for feature, (effect, limit) in planted.items():
            x, modelled = pixels[feature], pixels[feature][pixels.modelled]
            fewer = min((x < limit).mean(), (x > limit).mean())
            shape = "broken" if fewer >= 0.15 else "edge" if fewer > 0 else "straight"
            start, end = x.quantile([0.05, 0.95])
            rise = np.minimum(end, limit) - np.minimum(start, limit)
            row: dict[str, Any] = {"group": city, "feature": feature, "shape": shape}
            row["location"] = limit if fewer > 0 else np.nan
            row["slope"] = effect * rise / (end - start) if end > start else np.nan
            row["sensitivity"] = SENSITIVITY if feature == "tem_slope" else 0
            samples = {"crossing": everywhere, "crossing_alone": pixels}
            for name, sample in samples.items():
                # Below the break the effect is a line, so it meets its mean at the mean capped x.
                zero = np.minimum(sample[feature][sample.modelled], limit).mean()
                row[name] = zero if modelled.min() < zero < modelled.max() else np.nan
            rows.append(row)
    return pd.DataFrame(rows)
