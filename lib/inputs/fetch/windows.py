"""Copy the part of a raster that covers an area, from a file or straight from a server."""

import io
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError
from rasterio.warp import transform_bounds

from lib.errors import InputError
from lib.inputs.fetch.progress import Progress
from lib.inputs.fetch.web import Absent, TransientError, Web, state_of
from lib.inputs.read.rasters import window_over

Bounds = tuple[float, float, float, float]  # west, south, east and north, in degrees
BLOCK = 1 << 18  # the least bytes of a request, since services count requests


class Elsewhere(Absent):
    """The raster does not reach the area."""


class NoRanges(Exception):
    """The server sends only whole files."""


def cut(address: str, bounds: Bounds, target: Path, opener: Any = None) -> None:
    """Copy the first band's window as a GeoTIFF, with the stored values and their meaning."""
    try:
        with rasterio.open(address, driver="GTiff", opener=opener) as source:
            if not source.crs:
                raise InputError(f"{Path(address).name} has no coordinate system.")
            box = transform_bounds("EPSG:4326", source.crs, *bounds, 50)
            window = window_over(box, source.transform, pad=2).crop(source.height, source.width)
            if not (window.width and window.height):
                raise Elsewhere
            part = f"vrt://{source.name}?bands=1&srcwin={','.join(map(str, window.flatten()))}"
            rasterio.shutil.copy(part, target, driver="GTiff", tiled=True, compress="deflate")
    except (RasterioError, CPLE_BaseError):
        raise InputError(f"{Path(address).name} cannot be read as a GeoTIFF.") from None


class RemoteFile:
    """A file on a server, for GDAL to read.

    GDAL's own client knows nothing of the system's proxy, of rerouting or of rate limits.
    """

    def __init__(self, web: Web, url: str, name: str, sign: Callable[[str], str]) -> None:
        reply = web.sample(sign(url), "TIFF")
        size = reply.headers.get("Content-Range", "").rpartition("/")[2]
        if reply.status_code != 206 or not size.isdigit():
            raise NoRanges
        self.web, self.url, self.name, self.sign = web, url, name, sign
        self.size, self.state = int(size), state_of(reply)
        self.blocks: dict[int, bytes] = {}
        self.progress = Progress(web.tell, name, 0)
        self.failure: BaseException | None = None

    def _fetch(self, first: int, last: int) -> None:
        start, end = first * BLOCK, min((last + 1) * BLOCK, self.size)
        wanted = {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
        try:
            reply = self.web.send(self.sign(self.url), headers=wanted)
        except Absent:  # it was there a moment ago, so this is no tile of open sea
            raise TransientError("the file has gone") from None
        with reply:
            fits = reply.headers.get("Content-Range") == f"bytes {start}-{end - 1}/{self.size}"
            if not fits or state_of(reply) != self.state or len(reply.content) != end - start:
                raise TransientError("not the part that was asked for")
        for at in range(0, end - start, BLOCK):
            self.blocks[first + at // BLOCK] = reply.content[at : at + BLOCK]
        self.progress.advance(self.name, len(self.blocks) * BLOCK, end - start)

    def part(self, start: int, count: int) -> bytes:
        """Some bytes, or none after a failure, which is kept since GDAL cannot pass it on."""
        numbers = range(start // BLOCK, math.ceil(min(start + count, self.size) / BLOCK))
        lacking = [number for number in numbers if number not in self.blocks]
        try:
            if lacking and not self.failure:
                self.web.persist(partial(self._fetch, lacking[0], lacking[-1]), self.url)
        except BaseException as error:  # Ctrl-C too
            self.failure = error
        held = b"" if self.failure else b"".join(self.blocks[number] for number in numbers)
        return held[start % BLOCK :][:count]

    def cut(self, bounds: Bounds, target: Path) -> None:
        """`cut` by range requests."""
        remote = self

        class Opened(io.BytesIO):  # an empty one, which only keeps the position
            def __init__(self, name: str, mode: str = "rb") -> None:
                if name != remote.name:  # GDAL looks for side-car files
                    raise FileNotFoundError(name)

            def seek(self, offset: int, whence: int = 0) -> int:
                return super().seek(offset + (0, self.tell(), remote.size)[whence])

            def read(self, count: Any = -1) -> bytes:
                content = remote.part(self.tell(), count)
                self.seek(len(content), io.SEEK_CUR)
                return content

        try:
            cut(self.name, bounds, target, Opened)
        finally:
            if self.failure:
                raise self.failure from None
