"""A simulated city at Tianjin's coordinates, written in the encodings of the real products.

Thermal comfort is a sum of planted effects, some straight and some bent, whose slopes may drift
from south to north, plus noise that is partly smooth in space.
"""

from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from rasterio.warp import transform_bounds

from lib.geo.grids import centres, pixel_cells
from lib.geo.raster import Raster, blank_raster
from lib.geo.zonal import zonal_mean
from lib.indicators import spectral
from lib.indicators.buildings import building_form, with_storeys
from lib.indicators.seasons import SEASONS, months_of, twelve_months
from lib.inputs.case.layers import Simulation
from lib.inputs.read.landsat import FILES, OFFSET, QUALITY, SCALE
from lib.inputs.simulate.fields import smooth_field
from lib.inputs.simulate.heat import city as ground
from lib.inputs.simulate.heat.city import City
from lib.inputs.simulate.heat.effects import LEVELS, planted
from lib.store.exports import write_geotiff

AREA, QUICK_SHARE = 345e6, 0.6  # m²
THERMAL_PIXEL = 0.008983  # degrees: nominally 1 km
NOISE = 0.25  # °C, for each of the smooth and the white part
MONTHS = {name: months_of(name, SEASONS[name], twelve_months("2021-03")) for name in SEASONS}
LEAF = {"summer": 1.0, "autumn": 0.75, "winter": 0.35, "spring": 0.65}
CLEAR, CLOUD = 21824, 22280


def generate(folder: Path, simulation: Simulation, quick: bool) -> dict[str, Any]:
    """Write the files, and return the case block that names them."""
    area = AREA * simulation.size * (QUICK_SHARE if quick else 1)
    city = City(area, np.random.default_rng(simulation.seed))
    cover, dem = ground.land_cover(city), ground.elevation(city)
    blocks, residents = ground.buildings(city, cover), ground.residents(city, cover)

    city.outline.to_crs(4326).to_file(folder / "boundary.geojson")
    ground.boroughs(city).to_crs(4326).to_file(folder / "districts.geojson")
    blocks.to_crs(4326).to_file(folder / "buildings.gpkg")
    _write_in_degrees(cover, 1 / 12000, folder / "land_cover.tif", "uint8", 0)
    _write_in_degrees(ground.canopy(city, cover), 1 / 6000, folder / "canopy.tif", "uint8", 255)
    _write_in_degrees(dem, 1 / 3600, folder / "dem.tif", "int16", -9999)
    for group, people in residents.items():
        # A pixel of 3 arc-seconds is two thirds of a hectare here, and holds half for each sex.
        counts = people.holding(people.values * 0.6665 / 2)
        for sex in "fm":
            path = folder / f"people_{group}_{sex}.tif"
            _write_in_degrees(counts, 1 / 1200, path, "float32", -99999, "average")

    thermal = _degree_grid(city.grid, THERMAL_PIXEL)
    pixels = pixel_cells(thermal, city.outline, "overlap")
    cells = pixels.geometry.to_crs(ground.CRS)
    sites = cells.intersection(city.outline[0])
    water = ground.share_of(cover, ground.WATER)
    shared = building_form(with_storeys(blocks.assign(height=blocks.Height, floors=np.nan)), sites)
    shared["DEM"] = zonal_mean(dem, cells)[0]
    shared["Pland_Water"] = 100 * zonal_mean(dem.holding(water), sites)[0]
    shared["POPD_Elder"] = 100 * zonal_mean(residents["elderly"], sites)[0]

    green = ground.share_of(cover, ground.TREE, ground.SHRUB, ground.GRASS)
    zeroed = smooth_field(thermal.shape, 1.5, city.rng) > 1.645  # one pixel in twenty
    truth = []
    for season in SEASONS:
        surface = _write_landsat(folder, city, season, green, water)
        X = shared.assign(ET=zonal_mean(_write_evaporation(folder, city, season), sites)[0])
        X["NDVI"], X["Albedo"] = zonal_mean(surface, cells)[0]
        effect, rows = planted(season, X, centres(cells)[:, 1])
        _write_thermal(folder, thermal, pixels, season, effect, zeroed, city.rng)
        truth += rows
    columns = ["group", "feature", "shape", "location", "slope", "drift"]
    pd.DataFrame(truth, columns=columns).to_csv(folder / "truth.csv", index=False)

    classes = {
        "tree": ground.TREE,
        "shrub": ground.SHRUB,
        "soil": ground.SOIL,
        "water": ground.WATER,
    }
    legend = {ground.GRASS: "Grass", ground.BUILT: "Built"}
    return {
        "place": "a simulated city at the site of Tianjin",
        "quantity": "UTCI",
        "boundary": "boundary.geojson",
        "districts": {"path": "districts.geojson", "name": "name"},
        "thermal": {"path": "UTCI_YEAR_*.tif", "scale": 0.01},
        "dem": "dem.tif",
        "canopy": "canopy.tif",
        "land_cover": {"path": "land_cover.tif", "classes": classes, "legend": legend},
        "landsat": "LC08_*.TIF",
        "et_monthly": {"path": "et_*.tif", "scale": 0.1},
        "buildings": {"path": "buildings.gpkg", "height": "Height"},
        "population": {group: f"people_{group}_*.tif" for group in residents},
        "truth": "truth.csv",
    }


def _degree_grid(raster: Raster, step: float) -> Raster:
    return blank_raster(transform_bounds(raster.crs, 4326, *raster.bounds), step, "EPSG:4326")


def _write_in_degrees(
    raster: Raster, step: float, path: Path, kind: str, nodata: float, resampling: str = "nearest"
) -> None:
    floats = raster.holding(raster.values.astype("float32"))
    moved = floats.warped(_degree_grid(raster, step), resampling)
    values = moved.values if kind == "float32" else moved.values.round()
    write_geotiff(moved.holding(np.nan_to_num(values, nan=nodata).astype(kind)), path, nodata)


def _write_landsat(
    folder: Path, city: City, season: str, green: np.ndarray, water: np.ndarray
) -> Raster:
    """Two scenes, clouded in different places. Returns the true NDVI and albedo."""
    leaves = (LEAF[season] * (0.15 + 0.7 * green) * np.exp(0.3 * city.districts())).clip(0, 1)
    paving = np.exp(0.12 * city.districts())
    spectra = [(0.10, 0.03), (0.14, 0.04), (0.18, 0.40), (0.22, 0.18), (0.19, 0.08)]
    bands = {
        band: (1 - water) * ((1 - leaves) * paved * paving + leaves * leafy) + water * 0.03
        for band, (paved, leafy) in zip(spectral.BANDS, spectra, strict=True)
    }
    weather = city.field(1500)
    # One winter haze lies over both scenes, so a few cells lack complete optical support.
    haze_width = 0.012 if season == "winter" else 0
    haze = np.abs(city.core - 0.8) + np.abs(city.field(4000)) < haze_width
    for (year, month), side in zip(MONTHS[season][:2], (1, -1), strict=True):
        cloud, day = (side * weather > 1.2) | haze, f"{year}{month:02}15"
        stored = {FILES[b]: (np.where(cloud, 0.6, v) - OFFSET) / SCALE for b, v in bands.items()}
        for band, values in (stored | {QUALITY: np.where(cloud, CLOUD, CLEAR)}).items():
            path = folder / f"LC08_L2SP_122033_{day}_{day}_02_T1_{band}.TIF"
            fill = 1 if band == QUALITY else 0
            write_geotiff(city.grid.holding(values.round().astype("uint16")), path, fill)
    return city.grid.holding(np.stack([spectral.ndvi(bands), spectral.albedo(bands)]))


def _write_evaporation(folder: Path, city: City, season: str) -> Raster:
    """Millimetres a month on a 500 m grid, stored in tenths. Returns the season's mean."""
    fine = city.grid.holding(70 * LEAF[season] ** 2 * np.exp(0.2 * city.districts()))
    mean = fine.warped(blank_raster(city.outline.buffer(1200).total_bounds, 500, ground.CRS))
    for (year, month), share in zip(MONTHS[season], (0.9, 1.1, 1), strict=True):
        stored = np.nan_to_num(mean.values * share * 10, nan=32767).round().astype("int16")
        write_geotiff(mean.holding(stored), folder / f"et_{year}-{month:02}.tif", 32767)
    return mean


def _write_thermal(
    folder: Path,
    grid: Raster,
    pixels: gpd.GeoDataFrame,
    season: str,
    effect: np.ndarray,
    zeroed: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Hundredths of a degree, with some pixels stuck at 0 all year, as in GloUTCI-M."""
    noise = smooth_field(grid.shape, 3, rng) + smooth_field(grid.shape, 0, rng)
    mean = LEVELS[season] + NOISE * noise
    mean[pixels.row, pixels.column] += effect
    for (year, month), swing in zip(MONTHS[season], (-2, 0, 2), strict=True):
        stored = np.where(zeroed, 0, 100 * (mean + swing)).round().astype("int16")
        write_geotiff(
            grid.holding(stored), folder / f"UTCI_YEAR_{year}_MONTH_{month:02}.tif", -32768
        )
