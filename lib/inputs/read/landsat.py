"""Read Landsat 8 and 9 Collection 2 Level 2 scenes as cloud-masked reflectance."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lib.errors import InputError
from lib.geo.raster import Raster
from lib.indicators.spectral import BANDS, median_composite
from lib.inputs.case.layers import RasterLayer
from lib.inputs.read.pixel_values import UNCHECKED
from lib.inputs.read.rasters import Area, common_grid, read_bands, within_limit

FILES = dict(zip(BANDS, ["SR_B2", "SR_B4", "SR_B5", "SR_B6", "SR_B7"], strict=True))
QUALITY = "QA_PIXEL"
SCALE, OFFSET = 0.0000275, -0.2
UNUSABLE = 0b11111  # fill, dilated cloud, cirrus, cloud and shadow
SATURATED = 65535

_NAME = re.compile(r"(L[A-Z]\d\d)_.*?_((?:19|20)\d\d)(\d\d)\d\d_.*?(SR_B\d|QA_PIXEL)$")


class Scene(NamedTuple):
    """One acquisition and its files, by band."""

    name: str
    month: int
    files: dict[str, Path]


def list_scenes(paths: Sequence[Path]) -> list[Scene]:
    """The scenes that files belong to, told by their names. Other files are passed over."""
    files: dict[tuple[str, int], dict[str, Path]] = defaultdict(dict)
    for path in paths:
        if path.suffix.lower() in (".tif", ".tiff") and (match := _NAME.search(path.stem.upper())):
            satellite, _, month, band = match.groups()
            if satellite not in ("LC08", "LC09"):
                raise InputError(f"{path.name} is not from Landsat 8 or 9, so its bands differ.")
            scene = match[0].removesuffix(band).rstrip("_")
            files[scene, int(month)][band] = path
    if not files:
        example = "LC08_L2SP_122033_20210715_20210721_02_T1_SR_B4.TIF"
        raise InputError(f"No file under `landsat` has a scene's name, such as {example}.")
    for (name, _), by_band in files.items():
        if absent := [band for band in (*FILES.values(), QUALITY) if band not in by_band]:
            raise InputError(f"The scene {name} lacks its {', '.join(absent)}.")
    return [Scene(name, month, files[name, month]) for name, month in sorted(files)]


def read_scene(scene: Scene, area: Area) -> Raster | None:
    """Reflectance as bands × rows × columns, NaN under cloud. None if the scene lies elsewhere."""
    tiles = []
    for band in (QUALITY, *FILES.values()):
        layer = RasterLayer(path=[scene.files[band]], band=1, scale=1, offset=0, nodata=[SATURATED])
        if (tile := read_bands(scene.files[band], layer, area, UNCHECKED)) is None:
            return None
        tiles.append(tile)
    quality, *stored = (tile.values[0] for tile in tiles)
    numbers = np.stack(stored)
    if np.any(numbers > np.floor(numbers)):
        raise InputError(f"{scene.name} is scaled already. Give its files as they were published.")
    unusable = (np.nan_to_num(quality, nan=1).astype(np.uint16) & UNUSABLE) > 0
    np.copyto(numbers, np.nan, where=unusable | ~(numbers > 0).all(axis=0))
    return tiles[0].holding(numbers * SCALE + OFFSET)


def read_composite(scenes: Sequence[Scene], area: Area) -> Raster | None:
    """The median clear reflectance of scenes, on the first one's grid. None without scenes."""
    read = within_limit((read_scene(scene, area) for scene in scenes), "landsat")
    if not read:
        return None
    whole, aligned = common_grid(read, len(read) * len(BANDS), "landsat")
    by_band = [median_composite(np.stack(band)) for band in zip(*aligned, strict=True)]
    return whole.holding(np.stack(by_band))
