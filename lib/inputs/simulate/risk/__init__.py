"""Simulated inputs of the risk study: a coastal region whose true hazard fields are known.

The stations stand where the paper's do. Everything that they measure is made up.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lib.geo.coordinates import WGS84, transform_xy
from lib.geo.districts import as_districts, masked
from lib.geo.raster import Raster, blank_raster
from lib.indicators.weather import INDICATORS
from lib.inputs.case.risk import RiskSimulation
from lib.inputs.simulate.fields import smooth_field
from lib.inputs.simulate.risk import region, reports
from lib.project import DATA
from lib.store.exports import write_geotiff

AREA = 9.5e9  # m²
QUICK_SIZE = 0.3
BASELINE_YEARS, RECENT_YEARS = (1981, 2010), (2015, 2024)
STATIONS = DATA / "reference" / "ningbo-stations.csv"
SILENT_WHEN_DRY = "584720"  # reports rain only when it falls, as many real stations do
# The usual level; then, relative to it, the rise to the east, the variation and the recent change.
CLIMATE = {
    "HotDays35": (18, -0.35, 0.2, 0.3),
    "R50mm": (3.8, 0.08, 0.13, 0.12),
    "DrySpell": (8, 0.02, 0.06, -0.03),
    "RH": (78, 0.012, 0.02, -0.015),
    "Wind10": (25, 0.6, 0.3, -0.12),
}
EFFECT_DAYS = 12  # hot days that built-up land adds at most


def true_fields(grid: Raster, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The baseline and recent indicators on a 1 km grid, drawn without regard to land cover."""
    east = np.tanh(grid.centres()[0] / 60_000)
    baseline, recent = [], []
    for level, rise, variation, change in CLIMATE.values():
        pattern = smooth_field(grid.shape, 45, rng) + 0.25 * smooth_field(grid.shape, 8, rng)
        pattern += 0.1 * smooth_field(grid.shape, 0, rng)
        baseline.append(level * np.exp(rise * east + variation * pattern))
        recent.append(
            baseline[-1] + level * change * (1 + 0.3 * smooth_field(grid.shape, 150, rng))
        )
    return np.array(baseline), np.maximum(recent, 0.1)


def _measured(fields: Raster, stations: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(fields.at(stations[["lon", "lat"]], WGS84).T, stations.index, INDICATORS)


def _truth(simulation: RiskSimulation, slope: float) -> pd.DataFrame:
    """Each response's shape in each share, and the `slope` of hot days on built-up land."""
    shape = simulation.effect
    location = simulation.location if shape == "broken" else np.nan
    rows = []
    for group in ("hazard", "risk", "true hazard", "HotDays35"):
        # The risk index holds every share in a straight line, whatever the hazard does.
        plain = "straight" if group == "risk" else "none"
        # An index has no unit until the study has scaled and weighted it.
        built, other = (slope, 0) if group == "HotDays35" else (np.nan, np.nan)
        rows += [(group, "BuiltPct", plain if shape == "none" else shape, location, built)]
        rows += [(group, feature, plain, np.nan, other) for feature in ("GreenPct", "WaterPct")]
    return pd.DataFrame(rows, columns=["group", "feature", "shape", "location", "slope"])


def generate(folder: Path, simulation: RiskSimulation, quick: bool) -> dict[str, Any]:
    """Write the raw files, and return the case block that names them."""
    land_rng, climate_rng, weather_rng = np.random.default_rng(simulation.seed).spawn(3)
    area = AREA * max(simulation.size * (QUICK_SIZE if quick else 1), 0.05)
    coast = region.coast_distance(area, land_rng)
    districts = region.districts(coast, area, land_rng)
    districts.to_file(folder / "districts.gpkg")
    cover = region.land_cover(districts, coast, land_rng)
    write_geotiff(cover, folder / "land_cover.tif", nodata=0)

    # The true fields share the study's own 1 km grid, so that a planted break stays sharp.
    outline = as_districts(districts)
    stations = pd.read_csv(STATIONS, dtype={"station": str}).set_index(["period", "station"])
    old, new = stations.loc["baseline"], stations.loc["recent"]
    points = transform_xy(stations[["lon", "lat"]], WGS84, outline.crs)
    points = np.vstack([points, outline.total_bounds.reshape(2, 2)])
    grid = blank_raster([*points.min(axis=0) - 2000, *points.max(axis=0) + 2000], 1000, outline.crs)
    baseline, recent = true_fields(grid, climate_rng)
    slope = 0.0
    if simulation.effect != "none":
        top = simulation.location if simulation.effect == "broken" else 100
        built = region.built_share(cover, grid)
        added = EFFECT_DAYS * np.minimum(built, top) / top
        baseline[0], recent[0] = baseline[0] + added, recent[0] + added
        span = np.nanquantile(masked(grid.holding(built), outline).values, [0.05, 0.95])
        slope = EFFECT_DAYS * np.ptp(np.minimum(span, top)) / top / np.ptp(span)
    write_geotiff(grid.holding(recent.astype("float32")), folder / "true.tif", names=INDICATORS)
    _truth(simulation, slope).to_csv(folder / "truth.csv", index=False)

    old.join(_measured(grid.holding(baseline), old).round(1)).to_csv(folder / "normals.csv")
    (folder / "isd-lite").mkdir()
    for station, target in _measured(grid.holding(recent), new).iterrows():
        rows = reports.hourly_reports(target, RECENT_YEARS, weather_rng)
        rows = reports.with_gaps(rows, station == SILENT_WHEN_DRY, weather_rng)
        reports.write_isd_lite(rows, folder / "isd-lite", station)
    return {
        "place": "a simulated coastal region",
        "boundary": {"path": "districts.gpkg", "name": "name"},
        "baseline": {"years": BASELINE_YEARS, "normals": "normals.csv"},
        "recent": {
            "years": RECENT_YEARS,
            "isd_lite": "isd-lite/*.gz",
            "day_ends_utc": reports.DAY_ENDS,
            "stations": new.to_dict("index"),
        },
        "land_classes": {"path": "land_cover.tif", "classes": "clcd"},
        "true_hazard": "true.tif",
        "truth": "truth.csv",
    }
