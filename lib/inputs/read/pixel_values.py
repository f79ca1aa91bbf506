"""From the numbers that a raster stores to measurements: mask, unpack, convert and check."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from lib.checks import USUAL_CODES, Quantity, check, limits_of, looks_like_codes
from lib.errors import InputError
from lib.indicators.seasons import Period
from lib.inputs.case.layers import RasterLayer
from lib.inputs.read import units
from lib.inputs.read.known_columns import HOTTEST_CITY

# For bit flags, shares and the like, whose own readers know every value that may occur.
UNCHECKED = "unchecked"
Kind = str | Quantity | None  # a name in `QUANTITIES`, or limits of its own

RANGE_KEYS = ("valid_range", "valid_min", "valid_max")
_INDICES = ("ndvi", "albedo")
_REMEDY = "Add `nodata: {listed}` to the layer in the case, or `measured: {listed}` if it is real."
UNBOUNDED = "If its values are right, add `unbounded: true` to the layer in the case."


class Declared(NamedTuple):
    """What a file says about its values. A scale or offset may differ by band."""

    origin: str  # the file's name
    scale: Any
    offset: Any
    unit: str


def _numbers(text: str) -> list[str]:
    return text.strip("{}[]() ").replace(" to ", " ").replace(",", " ").split()


def _valid_range(attributes: Mapping[str, Any]) -> tuple[np.ndarray, bool]:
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
    """Which of a file's values, still packed, are a declared code or outside the valid range.

    GDAL hands tags over as text and applies none. netCDF4 compares a range with the packed values
    even where it is given unpacked, as NCEP's is, and xarray applies no range.
    """
    missing = np.zeros(stored.shape, bool)
    for key in attributes.keys() & {"_FillValue", "_fillvalue", "missing_value"}:
        given = attributes[key]
        with suppress(ValueError):  # free text names no code
            codes = np.asarray(_numbers(given) if isinstance(given, str) else given, float)
            missing |= np.isin(stored, codes.astype(stored.dtype))  # -999.9 as the file stores it
    if attributes.keys() & RANGE_KEYS:
        missing |= _out_of_range(stored, saved_as, attributes, scale, offset)
    return missing


def _out_of_range(
    stored: np.ndarray, saved_as: np.dtype, attributes: Mapping[str, Any], scale: Any, offset: Any
) -> np.ndarray:
    """Which of a file's values, still packed, lie outside its declared range.

    >>> packed, tags = np.array([-500, 8000, 12000]), {"valid_range": "-1.0, 1.0"}
    >>> _out_of_range(packed, np.dtype("int16"), tags, 0.0001, 0).tolist()
    [False, False, True]
    """
    ends, as_floats = _valid_range(attributes)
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


def physical(
    stored: np.ndarray,
    layer: RasterLayer,
    declared: Declared,
    kind: Kind,
    periods: Sequence[Period],
) -> np.ndarray:
    """Bands of stored floats, NaN where the file marks no data, in their quantity's unit."""
    stored[np.isinf(stored) | np.isin(stored, np.array(layer.nodata, stored.dtype))] = np.nan
    scale = declared.scale if layer.scale is None else layer.scale
    offset = declared.offset if layer.offset is None else layer.offset
    if layer.class_codes is not None:
        if not layer.lists_every_class:
            _refuse_false_classes(stored, layer, declared.origin)
    elif kind != UNCHECKED:
        quantity = limits_of(kind, layer.unbounded)
        typical = _typical(stored) * np.mean(scale) + np.mean(offset)
        factor, shift = _conversion(layer, declared, quantity.unit, periods, typical)
        _refuse_other_unit(typical * np.mean(factor) + shift, layer, declared, quantity)
        scale, offset = scale * factor, offset * factor + shift
        packing = np.mean(scale), np.mean(offset)
        as_measured = _clip_overshoot(stored, quantity, *packing) if kind in _INDICES else stored
        check_pixels(as_measured, layer, declared.origin, quantity, *packing)
        if kind == "elevation" and 0 not in layer.measured and _zeros_end_in_a_step(stored[0]):
            raise looks_like_codes(np.zeros(1), declared.origin, _REMEDY)
    stored *= scale
    stored += offset
    return stored


def check_pixels(
    stored: np.ndarray,
    layer: RasterLayer,
    origin: str,
    kind: Kind,
    scale: float = 1,
    offset: float = 0,
) -> None:
    """The one check, with a raster's remedies. Resampling can smear a code out of its sight."""
    check(
        stored, origin, limits_of(kind, layer.unbounded), measured=layer.measured,
        remedy=_REMEDY, scale=scale, offset=offset, if_impossible=UNBOUNDED,
    )  # fmt: skip
    if layer.unbounded or not (stored < 0).any():
        return
    values = np.setdiff1d(stored[~np.isnan(stored)], layer.measured)
    if len(values) and np.quantile(values, 0.25) > 0 and values[0] < -50 * np.quantile(values, 0.9):
        raise InputError(
            f"{origin} falls to {values[0]:g}, far below the rest, as when a code for no data is "
            f"resampled with its neighbours. Mask the code first, and resample again. {UNBOUNDED}"
        )


def _zeros_end_in_a_step(heights: np.ndarray) -> bool:
    """Whether zeros are cut out of the ground. Land falls to a real sea about as it does inland."""
    pairs = []  # of the first and the second pixel of land, going away from a 0
    for turned in (np.rot90(heights, turns) for turns in range(4)):
        land = np.abs(turned) > 0
        edge = (turned[:-2] == 0) & land[1:-1] & land[2:]
        pairs.append([turned[1:-1][edge], turned[2:][edge]])
    shore, inland = np.hstack(pairs)
    if len(shore) < 20:
        return False
    rounding = np.diff(np.unique([0, *shore])).min()  # whole metres make a step of any shore
    return bool(np.median(np.abs(shore)) - rounding > 4 * np.abs(inland - shore).mean())


def _typical(stored: np.ndarray) -> float:
    """The middle one of the distinct values, which a much repeated code cannot move."""
    distinct = np.setdiff1d(stored[~np.isnan(stored)], [0, *USUAL_CODES])
    return float(distinct[(len(distinct) - 1) // 2]) if len(distinct) else np.nan


def _conversion(
    layer: RasterLayer, declared: Declared, wanted: str, periods: Sequence[Period], typical: float
) -> tuple[Any, float]:
    """The factor and shift that remain after the scale and offset."""
    origin, unit = declared.origin, layer.units or declared.unit
    file_scale, file_offset = np.mean(declared.scale), np.mean(declared.offset)
    rescaled = 1 if layer.scale is None else layer.scale / file_scale
    shifted = layer.offset is not None and not np.isclose(layer.offset, file_offset)
    as_declared = np.isclose(rescaled, 1, 1e-3) and not shifted
    temperature = units.conversion("K", wanted) is not None
    if not units.is_stated(unit):
        # Landsat's and MODIS's tags unpack to kelvin without saying so.
        if not (temperature and as_declared and file_scale != 1 and 180 < typical < 360):
            return 1, 0
        unit = "K"
    if not units.is_convertible(wanted):
        return 1, 0
    found = units.conversion(unit, wanted, periods)
    if found is None:
        if layer.units or as_declared:
            raise InputError(
                f"{origin} is in '{unit}', which cannot be converted to {wanted}. Name its unit "
                f"in the case, as in `units: {wanted}`, with a `scale` if it needs one."
            )
        return 1, 0  # the case's own scale or offset converts it
    factor = found[0]
    if layer.units:
        return found
    converted = shifted if temperature else np.isclose(rescaled, np.mean(factor), 0.04)
    in_millimetres = typical * (1 if converted else np.mean(factor))
    in_metres = wanted == "mm" and np.ndim(factor) == 0 and factor == 1000
    if in_metres and (as_declared or converted) and in_millimetres < 25:
        raise InputError(
            f"{origin} declares metres, with about {in_millimetres:.2g} mm in each step. ERA5's "
            "monthly means are such daily amounts: give the layer `units: m/day` and no `scale`. "
            "If they are the steps' totals, give `units: m`."
        )
    if converted or (in_metres and rescaled > 1000):
        return 1, 0
    if not (as_declared or np.allclose(factor, 1)):
        raise InputError(
            f"{origin} declares '{unit}', and the case's `scale` or `offset` does not turn that "
            f"into {wanted}. Say what they lead to: `units: {unit}` or `units: {wanted}`."
        )
    return found


def _refuse_other_unit(
    typical: float, layer: RasterLayer, declared: Declared, quantity: Quantity
) -> None:
    from_celsius, highest = units.conversion("°C", quantity.unit), quantity.high
    if from_celsius and not (layer.units or layer.unbounded):
        highest = HOTTEST_CITY * from_celsius[0] + from_celsius[1]
    if not (typical < quantity.low or typical > highest):
        return
    advice = f"Give the layer its `scale`, `units` or `nodata`. {UNBOUNDED}"
    if from_celsius:
        advice = "Give the layer `units: K`, `units: °F`, `units: °C` or a `scale` (0.01 for "
        advice += "GloUTCI-M). A heat response such as days needs the study's `unit`."
    if layer.offset is not None and (own := np.mean(declared.offset)):
        advice = f"The case's `offset` replaces the file's own {own:g}, so remove it."
    raise InputError(
        f"{declared.origin} has values around {typical:.4g}, which cannot be "
        f"{quantity.unit or 'right'}. {advice}"
    )


def _clip_overshoot(
    stored: np.ndarray, quantity: Quantity, scale: float, offset: float
) -> np.ndarray:
    """Clip the few pixels that dark water carries past an index's range, and return the others."""
    low, high = ((end - offset) / scale for end in (quantity.low + 1e-3, quantity.high - 1e-3))
    beyond = (stored < low) | (stored > high)
    beyond[beyond] = (stored[beyond] % 1 != 0) & (np.abs(stored[beyond]) < 99)
    beyond &= beyond.mean() < 0.01
    stored[beyond] = stored[beyond].clip(low, high)
    return stored[~beyond]


def _refuse_false_classes(codes: np.ndarray, layer: RasterLayer, origin: str) -> None:
    """Classes have no order and no range, so only the well-known codes can be told."""
    suspects = codes[(codes < 0) | (codes >= 255)]
    false = (suspects < 0) | (suspects > 1e9) | np.isin(suspects, [255, *USUAL_CODES])
    named = [*(layer.class_codes or []), *layer.measured]
    if (unnamed := np.setdiff1d(suspects[false], named)).size:
        raise looks_like_codes(unnamed, origin, _REMEDY)
    if 0 not in named and (codes == 0).any():
        raise InputError(
            f"{origin} holds 0, which is a class in some maps and no data in others. Add "
            "`nodata: 0` to the layer in the case, or name the class, as in `legend: {0: Water}`."
        )
