"""A made-up coastal region with districts, and its land cover in the encoding of CLCD."""

import geopandas as gpd
import numpy as np
import shapely
from rasterio.features import geometry_mask, shapes
from rasterio.warp import Resampling, reproject
from scipy import ndimage

from lib.geo.coordinates import WGS84, equal_area_crs
from lib.geo.raster import Raster, blank_raster
from lib.inputs.simulate.fields import smooth_field
from lib.project import DATA

CENTRE = (121.45, 29.65)
CLCD_CRS = "+proj=aea +lat_1=25 +lat_2=47 +lat_0=0 +lon_0=105 +datum=WGS84 +units=m"
CROPLAND, FOREST, SHRUB, GRASSLAND, WATER, BARREN, IMPERVIOUS = 1, 2, 3, 4, 5, 7, 8
OFFSHORE = 700  # metres of sea that the land-cover map includes
STEP = 500  # metres: the grid on which the coast and the outline are drawn
DETAIL = 4  # 30 m pixels along the side of a pixel of the random fields


def coast_distance(area: float, rng: np.random.Generator) -> Raster:
    """Metres inland (negative at sea) from the real coast, roughened at random."""
    reach, crs = 1.3 * np.sqrt(area), equal_area_crs(*CENTRE)
    grid = blank_raster([-reach, -reach, reach, reach], STEP, crs)
    land = gpd.read_parquet(DATA / "reference" / "land.parquet").clip_by_rect(114, 23, 129, 36)
    sea = geometry_mask(land[~land.is_empty].to_crs(crs), grid.shape, grid.transform)
    inland = STEP * (ndimage.distance_transform_edt(~sea) - ndimage.distance_transform_edt(sea))
    rough = 1500 * smooth_field(grid.shape, 12, rng) + 500 * smooth_field(grid.shape, 4, rng)
    return grid.holding(inland + rough)


def districts(coast: Raster, area: float, rng: np.random.Generator) -> gpd.GeoDataFrame:
    """Ten districts that cover `area` m² near the centre, and reach a little out to sea."""
    x, y = coast.centres()
    side = np.sqrt(area) / STEP
    remoteness = np.hypot(x, y / 1.25) * (1 + 0.08 * smooth_field(coast.shape, side / 6, rng))
    remoteness[coast.values < -1.5 * OFFSHORE] = np.inf
    inside = remoteness <= np.sort(remoteness, axis=None)[round(area / STEP**2)]
    parts = shapes(inside.astype("uint8"), inside, transform=coast.transform)
    outline = shapely.union_all([shapely.geometry.shape(part) for part, _ in parts])
    outline = outline.buffer(STEP).buffer(-2 * STEP).buffer(STEP).simplify(STEP / 2)
    # One seat in each tenth of the area from north to south keeps the districts alike in size.
    seats = [
        rng.choice(band) for band in np.array_split(np.column_stack([x[inside], y[inside]]), 10)
    ]
    pieces = shapely.voronoi_polygons(shapely.multipoints(seats), extend_to=outline, ordered=True)
    names = [f"District {letter}" for letter in "ABCDEFGHIJ"]
    geometry = shapely.intersection(shapely.get_parts(pieces), outline)
    return gpd.GeoDataFrame({"name": names}, geometry=geometry, crs=coast.crs).to_crs(WGS84)


def land_cover(area: gpd.GeoDataFrame, coast: Raster, rng: np.random.Generator) -> Raster:
    """Class codes at 30 m: wooded hills, towns on the plains, rivers, lakes and a strip of sea."""
    bounds = area.to_crs(CLCD_CRS).total_bounds + np.array([-1, -1, 1, 1]) * 2000
    grid = blank_raster(bounds, 30 * DETAIL, CLCD_CRS)

    def field(metres: float) -> np.ndarray:
        return smooth_field(grid.shape, metres / (30 * DETAIL), rng).astype("float32")

    hills, patches = field(12_000), field(300)
    codes = np.full(grid.shape, CROPLAND, "uint8")
    wooded = hills + 0.5 * field(2000) + 0.5 * patches
    codes[wooded > -0.15] = GRASSLAND
    codes[wooded > -0.1] = SHRUB
    codes[wooded > -0.05] = FOREST
    codes[patches < -2.9] = BARREN
    codes[0.7 * (field(7000) - hills) + 0.5 * field(1500) + 0.9 * field(250) > 1.4] = IMPERVIOUS
    codes[(np.abs(field(16_000)) < 0.014) | (field(1200) + 0.3 * patches > 2.3)] = WATER
    inland = coast.warped(grid, "bilinear").values
    codes[inland < 0] = WATER
    codes[inland < -OFFSHORE] = 0

    fine = codes.repeat(DETAIL, axis=0).repeat(DETAIL, axis=1)
    for axis in (0, 1):  # fray the edges, so that they do not follow the coarse pixels
        frayed = np.resize(rng.random(100_003) < 0.4, fine.shape)
        np.copyto(fine, np.roll(fine, 2, axis), where=frayed)
    return blank_raster(grid.bounds, 30, CLCD_CRS).holding(fine)


def built_share(cover: Raster, onto: Raster) -> np.ndarray:
    """The impervious percentage of each pixel of a coarser grid, 0 beyond the map."""
    built = np.where(cover.values == 0, np.uint8(255), np.uint8(100) * (cover.values == IMPERVIOUS))
    share = np.zeros(onto.shape, "float32")
    reproject(
        built, share, cover.transform, src_crs=cover.crs, src_nodata=255, dst_nodata=np.nan,
        dst_transform=onto.transform, dst_crs=onto.crs, resampling=Resampling.average,
    )  # fmt: skip
    return np.nan_to_num(share)
