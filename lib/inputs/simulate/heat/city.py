"""The ground of a simulated city: its outline, land cover, terrain, buildings and residents."""

import geopandas as gpd
import numpy as np
import shapely

from lib.geo.raster import Raster, blank_raster
from lib.inputs.simulate.fields import smooth_field

CRS, CENTRE = "EPSG:32650", np.array([517_000, 4_331_000])
PIXEL, FINE, PLOT, MARGIN = 30, 3, 90, 1800  # land cover has FINE pixels to a PIXEL's side
TREE, SHRUB, GRASS, BUILT, SOIL, WATER = 10, 20, 30, 50, 60, 80  # as in ESA WorldCover


class City:
    """A 30 m grid around an outline, and the random numbers that fill it."""

    def __init__(self, area: float, rng: np.random.Generator) -> None:
        """A ring road's shape around so many square metres."""
        angle = np.linspace(0, 2 * np.pi, 240, endpoint=False)
        reach = 1 + sum(0.04 * np.cos(k * angle + rng.uniform(0, 7)) for k in (2, 3, 5))
        ring = np.column_stack([0.9 * reach * np.cos(angle), 1.1 * reach * np.sin(angle)])
        ring *= np.sqrt(area / shapely.Polygon(ring).area)
        self.outline, self.rng = gpd.GeoSeries([shapely.Polygon(CENTRE + ring)], crs=CRS), rng
        self.grid = blank_raster(self.outline.buffer(MARGIN).total_bounds, PIXEL, CRS)
        x, y = self.grid.centres()
        core = np.exp(-((x - CENTRE[0]) ** 2 + (y - CENTRE[1]) ** 2) / (area / 5))
        self.core = core.astype("float32")  # 1 at the centre, near 0 at the edge

    def field(self, metres: float) -> np.ndarray:
        """A new smooth field of mean 0 and standard deviation 1 on the 30 m grid."""
        return smooth_field(self.grid.shape, metres / PIXEL, self.rng).astype("float32")

    def districts(self) -> np.ndarray:
        """A new field that differs between neighbouring cells, and between quarters of the city."""
        return 0.8 * self.field(900) + 0.6 * self.field(3000)

    def fine(self, values: np.ndarray) -> Raster:
        """Values of the 30 m grid on the land cover's grid."""
        grid = self.grid.transform
        return Raster(values.repeat(FINE, 0).repeat(FINE, 1), grid @ grid.scale(1 / FINE), CRS)


def boroughs(city: City) -> gpd.GeoDataFrame:
    """A round centre, and the four quarters around it."""
    outline = city.outline[0]
    reach = np.sqrt(outline.area)
    shapes = {"Centre": shapely.Point(CENTRE).buffer(reach / 4)}
    ring = outline - shapes["Centre"]
    ways = {
        "North-east": (1, 1),
        "North-west": (-1, 1),
        "South-east": (1, -1),
        "South-west": (-1, -1),
    }
    for name, way in ways.items():
        shapes[name] = ring & shapely.box(*CENTRE, *(CENTRE + reach * np.array(way)))
    return gpd.GeoDataFrame({"name": list(shapes)}, geometry=list(shapes.values()), crs=CRS)


def land_cover(city: City) -> Raster:
    """Patches whose amount and grain vary by district, on built ground, crossed by a river."""
    cover = city.fine(np.full(city.grid.shape, BUILT, "uint8"))
    rarity = {GRASS: 0.5 + 0.8 * city.core, SHRUB: 1.4, TREE: 1.0, SOIL: 1.8, WATER: 1.9}
    for code, level in rarity.items():
        coarseness = np.arctan(np.exp(0.7 * city.districts()))
        excess = np.sin(coarseness) * city.field(160) + 0.35 * city.districts() - level
        grain = smooth_field(cover.shape, 3, city.rng).astype("float32")
        grain *= city.fine(np.cos(coarseness)).values
        cover.values[grain + city.fine(excess).values > 0] = code
    x, y = city.grid.centres()
    bank = x - CENTRE[0] + 0.6 * (y - CENTRE[1]) + 900 * np.sin(y / 1300)
    cover.values[city.fine(np.abs(bank) < 80).values] = WATER
    return cover


def share_of(cover: Raster, *codes: int) -> np.ndarray:
    """The share of each 30 m pixel that some classes take."""
    inside = np.isin(cover.values, codes).astype("float32")
    return np.sum([inside[i::FINE, j::FINE] for i, j in np.ndindex(FINE, FINE)], axis=0) / FINE**2


def elevation(city: City) -> Raster:
    """A low plain, rough by a metre or two, as a satellite surface model shows one."""
    roughness = 1.3 * np.exp(0.25 * city.districts()) * city.field(70)
    return city.grid.holding(6 + 2 * city.districts() + roughness)


def canopy(city: City, cover: Raster) -> Raster:
    """Metres, and 0 where no tree stands."""
    height = city.fine(11 * np.exp(0.35 * city.districts())).values
    return cover.holding(np.where(cover.values == TREE, height.clip(3, 40), 0).astype("uint8"))


def buildings(city: City, cover: Raster) -> gpd.GeoDataFrame:
    """One block on each built plot, larger and taller towards the centre."""
    step = PLOT // PIXEL
    plots = np.s_[step // 2 :: step, step // 2 :: step]
    built = share_of(cover, BUILT)[plots] > 0.4
    x, y, core, size, height = (
        values[plots][built]
        for values in (*city.grid.centres(), city.core, city.districts(), city.districts())
    )
    scatter = city.rng.lognormal(0, 0.2, (3, len(x)))
    wide, deep = ((22 + 4 * core + 3.5 * size) * scatter[:2]).clip(5, PLOT / 2 - 3)
    metres = (15 * np.exp(0.4 * core + 0.35 * height) * scatter[2] ** 2).clip(3, 200).round(1)
    shapes = shapely.box(x - wide, y - deep, x + wide, y + deep)
    return gpd.GeoDataFrame({"Height": metres}, geometry=shapes, crs=CRS)


def residents(city: City, cover: Raster) -> dict[str, Raster]:
    """People per hectare in two age groups, whose shares vary by district."""
    people = 60 * np.exp(city.core + 0.3 * city.districts()) * share_of(cover, BUILT)
    shares = {"elderly": 0.15, "child": 0.12}
    return {
        group: city.grid.holding(people * share * np.exp(0.2 * city.districts()))
        for group, share in shares.items()
    }
