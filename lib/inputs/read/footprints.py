"""Read building footprints with their heights."""

import geopandas as gpd
import numpy as np

from lib.errors import InputError
from lib.inputs.case.heat import Buildings
from lib.inputs.read.typed_values import decimal_mark, to_numbers
from lib.inputs.read.vectors import field_called, read_polygons

LARGEST = {"height": 1000, "floors": 200}


def read_footprints(layer: Buildings, area: gpd.GeoSeries) -> gpd.GeoDataFrame:
    """Footprints in the area's coordinate system, with `height` and `floors` or NaN.

    A height or floor count of 0 or less means that it is not known.
    """
    frame, origin = read_polygons(layer, area, [layer.height, layer.floors]), layer.path.name
    footprints = gpd.GeoDataFrame(geometry=frame.geometry.to_crs(area.crs))
    if not len(footprints.sindex.query(area, predicate="intersects")[0]):
        raise InputError(
            f"{origin} has no building in the study area. Check its coordinate system."
        )
    for column, field in {"height": layer.height, "floors": layer.floors}.items():
        footprints[column] = np.nan
        if field:
            cells, where = frame[field_called(frame, field, origin)], f"{origin}, field '{field}'"
            mark = decimal_mark(cells.to_frame(), where, [], commas=True)
            values = to_numbers(cells, where, mark, ["-999", "-9999"])
            if values.max() > LARGEST[column]:
                raise InputError(
                    f"{where} reaches {values.max():g}, too much for a building's {column}."
                )
            footprints[column] = values.where(values > 0)
    footprints.attrs["repaired"] = frame.attrs["repaired"]
    return footprints
