"""Copy the part of a raster that covers an area, from a file or straight from a server."""

import math
from collections.abc import Callable
from pathlib import Path
from uuid import uuid4

import rasterio
from affine import Affine
from rasterio.errors import RasterioError
from rasterio.warp import transform_bounds
from rasterio.windows import Window

from lib.errors import InputError
from lib.inputs.fetch import web as net

Bounds = tuple[float, float, float, float]  # west, south, east and north, in degrees
ROWS_AT_ONCE = 2048


class Elsewhere(net.Absent):
    """The raster does not reach the area."""


class NoRanges(Exception):
    """The server sends only whole files."""


def cut(
    address: str, bounds: Bounds, target: Path, tell: Callable[[str], None] = lambda line: None
) -> None:
    """Write the first band's window as a GeoTIFF, with the stored values and their meaning."""
    with rasterio.open(address, driver="GTiff") as source:
        if not source.crs:
            raise InputError("The raster has no coordinate system.")
        west, south, east, north = transform_bounds("EPSG:4326", source.crs, *bounds, 50)
        grid = source.transform
        columns = sorted([(west - grid.c) / grid.a, (east - grid.c) / grid.a])
        rows = sorted([(north - grid.f) / grid.e, (south - grid.f) / grid.e])
        if not all(map(math.isfinite, [*columns, *rows])):
            raise Elsewhere
        left, right = max(int(columns[0]) - 2, 0), min(int(columns[1]) + 3, source.width)
        top, bottom = max(int(rows[0]) - 2, 0), min(int(rows[1]) + 3, source.height)
        if bottom <= top or right <= left:
            raise Elsewhere
        width, height = right - left, bottom - top
        moved = Affine(grid.a, 0, grid.c + grid.a * left, 0, grid.e, grid.f + grid.e * top)
        with rasterio.open(
            target, "w", "GTiff", width, height, 1, source.crs, moved, source.dtypes[0],
            source.nodata, tiled=True, compress="deflate",
        ) as copy:  # fmt: skip
            copy.scales, copy.offsets = source.scales[:1], source.offsets[:1]
            for row in range(0, height, ROWS_AT_ONCE):
                count = min(ROWS_AT_ONCE, height - row)
                values = source.read(1, window=Window(left, top + row, width, count))
                copy.write(values, 1, window=Window(0, row, width, count))
                if row + count < height:
                    tell(f"{(row + count) / height:.0%} of the window")


def cut_remote(
    web: net.Web, url: str, bounds: Bounds, target: Path, sign: Callable[[str], str] = str
) -> str:
    """`cut` by range requests. Returns what the server calls this state of the file."""

    def attempt() -> str:
        # GDAL cannot tell a missing tile from a busy server or an error page, so look first.
        reply = web.peek(sign(url), "TIFF")
        if reply.status_code != 206:
            raise NoRanges
        try:
            with rasterio.Env(
                GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR",
                GDAL_HTTP_CONNECTTIMEOUT=15,
                GDAL_HTTP_LOW_SPEED_TIME=max(int(net.TIMEOUT), 1),
                GDAL_HTTP_LOW_SPEED_LIMIT=1,
                GDAL_HTTP_MAX_RETRY=4,  # the waits add up to over a minute, a rate limit's span
                GDAL_HTTP_RETRY_DELAY=5 * net.BACKOFF,
                GDAL_HTTP_MULTIRANGE="SERIAL",  # one request at a time, for the rate limits
                GDAL_HTTP_USERAGENT=net.USER_AGENT,
                CPL_VSIL_CURL_CHUNK_SIZE=1 << 18,
            ):
                # GDAL remembers a failure by address. A fragment is new, and is never sent.
                cut(f"/vsicurl/{reply.url}#{uuid4().hex}", bounds, target, web.tell)
        except RasterioError:
            raise net.TransientError("a broken reply") from None
        return reply.headers.get("ETag", reply.headers.get("Last-Modified", "")).strip('"')

    return web.persist(attempt, url)
