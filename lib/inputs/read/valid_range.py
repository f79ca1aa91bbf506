"""Valid ranges that no library applies rightly: those in a raster's tags, and those that break CF.

GDAL hands a GeoTIFF's tags over as text. netCDF4 compares a range with the packed values even
where it is given unpacked, as NCEP's is, and skips one of another type than the values.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

RANGE_KEYS = ("valid_range", "valid_min", "valid_max")


def hides_the_data(stored: np.ndarray, hidden: np.ndarray) -> bool:
    """Whether a mask takes most of the distinct values, which codes for no data never are.

    Such a range is left over from before the values were unpacked or converted.
    """
    lost = len(np.unique(stored[hidden]))
    return lost >= 20 and lost > len(np.unique(stored[~hidden]))


def _limits(attributes: Mapping[str, Any]) -> tuple[np.ndarray, bool]:
    """The two ends, and whether the file writes them as floats."""
    ends = attributes.get("valid_range")
    if ends is None:
        ends = attributes.get("valid_min", "-inf"), attributes.get("valid_max", "inf")
    elif isinstance(ends, str):
        ends = ends.strip("{}[]() ").replace(" to ", " ").replace(",", " ").split()
    try:
        low, high = map(float, ends)
    except (TypeError, ValueError):  # free text, which sets no limit
        return np.array([-np.inf, np.inf]), False
    return np.array([low, high]), any("." in str(end) for end in ends)


def out_of_range(
    stored: np.ndarray, saved_as: np.dtype, attributes: Mapping[str, Any], scale: Any, offset: Any
) -> np.ndarray:
    """Which of a file's values, still packed, lie outside its declared range.

    >>> packed, tags = np.array([-500, 8000, 12000]), {"valid_range": "-1.0, 1.0"}
    >>> out_of_range(packed, np.dtype("int16"), tags, 0.0001, 0).tolist()
    [False, False, True]
    """
    ends, as_floats = _limits(attributes)
    if saved_as.kind in "iu":
        steps, packed = 256**saved_as.itemsize, (ends - offset) / scale
        # Floats speak of unpacked values, unless the type could never hold those.
        reachable = (np.abs(packed[np.isfinite(packed)]) < 2 * steps).all()
        if reachable and (as_floats or ends[1] == 1) and (scale, offset) != (1, 0):
            ends = np.sort(packed.round())
        elif str(attributes.get("_Unsigned")).lower() == "true" and ends[1] < 0:
            ends[1] += steps
    else:
        ends = ends.astype(saved_as)
    outside = (stored < ends[0]) | (stored > ends[1])
    return outside & (not hides_the_data(stored, outside))
