"""Every source by the name that a case calls it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lib.inputs.sources import (
    circle,
    clcd,
    copernicus_dem,
    eth_canopy,
    gctb,
    geoboundaries,
    globfp,
    gloutci,
    landsat,
    mcd12q2,
    natural_earth,
    noaa,
    terraclimate,
    urban_outlines,
    worldcover,
    worldpop,
)
from lib.inputs.sources.job import About, Job


class Route(NamedTuple):
    """A source: `fetch` gives keys of a study's block, and `size` the bytes to expect."""

    folder: str
    about: About
    fetch: Callable[[Job, Any], dict[str, Any]]
    size: Callable[[Job, Any], float]


def _route(module: Any, about: About | None = None) -> Route:
    folder = module.__name__.rpartition(".")[2]
    return Route(folder, about or module.ABOUT, module.fetch, module.size)


ROUTES = {
    "circle": _route(circle),
    "geoboundaries": _route(geoboundaries),
    "gctb": _route(gctb),
    "natural-earth": _route(natural_earth),
    "own-outlines": _route(urban_outlines),
    "gloutci": _route(gloutci),
    "landsat": _route(landsat),
    "copernicus-dem": _route(copernicus_dem),
    "eth-canopy": _route(eth_canopy),
    "worldcover": _route(worldcover),
    "clcd": _route(clcd),
    "worldpop": _route(worldpop),
    "3d-globfp": _route(globfp),
    "terraclimate": _route(terraclimate),
    "mcd12q2": _route(mcd12q2),
    "gsod": _route(noaa, noaa.ABOUT_GSOD),
    "isd-lite": _route(noaa, noaa.ABOUT_ISD_LITE),
}
