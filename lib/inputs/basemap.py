"""Fetch map tiles to lie under a map."""

from typing import Any
from urllib.parse import urlsplit

import requests
from matplotlib.axes import Axes

from lib.inputs.case.files import cache_folder
from lib.inputs.fetch.web import routed


def add_basemap(axis: Axes, crs: Any, tiles: str, timeout: float = 3) -> str:
    """Put tiles under a map, with their credit. Returns why not, or "" if they were drawn.

    `tiles` is a contextily provider such as "OpenStreetMap.Mapnik", or a URL with {z}/{x}/{y}.
    """
    import contextily  # slow to import, and off by default

    limits = axis.axis()
    contextily.set_cache_dir(str(cache_folder() / "tiles"))
    try:
        source: Any = tiles if "://" in tiles else contextily.providers.query_name(tiles)
        source = routed(source) if "://" in tiles else source(url=routed(source["url"]))
        credit = f"Tiles: {urlsplit(tiles).hostname}" if "://" in tiles else None
        contextily.add_basemap(
            axis, crs=crs, source=source, attribution=credit, attribution_size=5, zorder=0.5,
            timeout=timeout, headers={"user-agent": "urban-thresholds"},
        )  # fmt: skip
    except (requests.RequestException, OSError, ValueError) as error:
        axis.axis(limits)
        return f"The basemap could not be fetched ({type(error).__name__}), so the map has none."
    return ""
