"""The codes and the valid range that a raster's tags or a NetCDF variable's attributes declare.

GDAL hands tags over as text and applies none. netCDF4 compares a range with the packed values even
where it is given unpacked, as NCEP's is, and xarray applies no range.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

RANGE_KEYS = ("valid_range", "valid_min", "valid_max")


def _numbers(text: str) -> list[str]:
    return text.strip("{}[]() ").replace(" to ", " ").replace(",", " ").split()


def _limits(attributes: Mapping[str, Any]) -> tuple[np.ndarray, bool]:
    """The two ends, and whether the file writes them as floats."""
    ends = attributes.get("valid_range")
    if ends is None:
        ends = attributes.get("valid_min", "-inf"), attributes.get("valid_max", "inf")
    elif isinstance(ends, str):
        ends = _numbers(ends)
    try:
        low, high = map(float, ends)
    except (TypeError, ValueError):  # free text, which sets no limit
        return np.array([-np.inf, np.inf]), False
    return np.array([low, high]), any("." in str(end) for end in ends)


def declared_missing(
    stored: np.ndarray, saved_as: np.dtype, attributes: Mapping[str, Any], scale: Any, offset: Any
) -> np.ndarray:
    """Which of a file's values, still packed, are a declared code or outside the valid range."""
    missing = np.zeros(stored.shape, bool)
    for key in attributes.keys() & {"_FillValue", "_fillvalue", "missing_value"}:
        given = attributes[key]
        with suppress(ValueError):  # free text names no code
            codes = np.asarray(_numbers(given) if isinstance(given, str) else given, float)
            missing |= np.isin(stored, codes.astype(stored.dtype))  # -999.9 as the file stores it
    if attributes.keys() & RANGE_KEYS:
        missing |= out_of_range(stored, saved_as, attributes, scale, offset)
    return missing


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
    # A range that takes most of the distinct values is left over from before they were converted.
    lost, kept = (len(np.unique(stored[part])) for part in (outside, ~outside))
    return outside & (lost < 20 or lost <= kept)
