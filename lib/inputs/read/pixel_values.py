"""From the numbers that a raster stores to measurements: mask, unpack, convert and check."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lib.errors import InputError
from lib.indicators.seasons import always_zero
from lib.inputs.case.layers import RasterLayer
from lib.inputs.read import units
from lib.inputs.read.missing import (
    QUANTITIES,
    USUAL_CODES,
    Quantity,
    looks_like_codes,
    refuse_codes,
)
from lib.inputs.read.zero_masks import zeros_have_no_shore, zeros_stand_out

# For bit flags, shares and the like, whose own readers know every value that may occur.
UNCHECKED = "unchecked"
Kind = str | Quantity | None  # a name in `QUANTITIES`, or limits of its own

_REMEDY = "Add `nodata: {listed}` to the layer in the case, or `measured: {listed}` if it is real."
UNBOUNDED = "If its values are right, add `unbounded: true` to the layer in the case."
_GLAD_CODES = (101, 102, 103)  # water, snow and no data in GLAD's canopy heights
HOTTEST_CITY = 65  # °C; a raster that is mostly above this is in °F


class Declared(NamedTuple):
    """What a file says about its values. A scale or offset may differ by band."""

    scale: Any = 1
    offset: Any = 0
    unit: str = ""


def physical(
    stored: np.ndarray,
    layer: RasterLayer,
    origin: str,
    declared: Declared,
    kind: Kind = None,
    periods: Sequence[units.Period] = (),
) -> np.ndarray:
    """Bands of stored floats, NaN where the file marks no data, in their quantity's unit."""
    stored[np.isinf(stored) | np.isin(stored, np.array(layer.nodata, stored.dtype))] = np.nan
    scale = declared.scale if layer.scale is None else layer.scale
    offset = declared.offset if layer.offset is None else layer.offset
    if layer.class_codes is not None:
        if not layer.lists_every_class:
            _refuse_false_classes(stored, layer, origin)
    elif kind != UNCHECKED:
        quantity = QUANTITIES[kind] if isinstance(kind, str) else kind or Quantity()
        if layer.unbounded:
            quantity = quantity._replace(low=-np.inf, high=np.inf)
        typical = _typical(stored) * np.mean(scale) + np.mean(offset)
        factor, shift = _conversion(layer, origin, declared, quantity.unit, periods, typical)
        _refuse_other_unit(typical * np.mean(factor) + shift, layer, origin, declared, quantity)
        scale, offset = scale * factor, offset * factor + shift
        if kind in ("ndvi", "albedo"):
            _clip_overshoot(stored, quantity, np.mean(scale), np.mean(offset))
        _refuse_false_values(stored, layer, origin, kind, quantity, np.mean(scale), np.mean(offset))
    stored *= scale
    stored += offset
    return stored


def _refuse_false_values(
    stored: np.ndarray,
    layer: RasterLayer,
    origin: str,
    kind: Kind,
    quantity: Quantity,
    scale: float,
    offset: float,
) -> None:
    """The check that tables get too, and those that only a raster's many pixels allow."""
    if 0 not in layer.measured and _zero_is_a_mask(stored, kind, quantity):
        _refuse(np.zeros(1), layer, origin)
    if kind == "canopy" and scale == 1 and not ((stored > 70) & (stored < min(_GLAD_CODES))).any():
        _refuse(stored[np.isin(stored, _GLAD_CODES)], layer, origin)
    refuse_codes(
        stored, origin, _REMEDY, quantity,
        scale=scale, offset=offset, real=layer.measured, wider=UNBOUNDED,
    )  # fmt: skip
    if kind != "amount":
        _refuse_stray_ends(stored, layer, origin, scale)


def _typical(stored: np.ndarray) -> float:
    """The middle one of the distinct values, which a much repeated code cannot move."""
    known = stored[~np.isnan(stored)]
    distinct = np.unique(known[:: len(known) // 100_000 + 1])
    distinct = distinct[~np.isin(distinct, [0, *USUAL_CODES])]
    return float(distinct[(len(distinct) - 1) // 2]) if len(distinct) else np.nan


def _conversion(
    layer: RasterLayer,
    origin: str,
    declared: Declared,
    wanted: str,
    periods: Sequence[units.Period],
    typical: float,
) -> tuple[Any, float]:
    """The factor and shift that remain after the scale and offset."""
    unit = layer.units or declared.unit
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
    typical: float, layer: RasterLayer, origin: str, declared: Declared, quantity: Quantity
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
        f"{origin} has values around {typical:.4g}, which cannot be {quantity.unit or 'right'}. "
        + advice
    )


def _clip_overshoot(stored: np.ndarray, quantity: Quantity, scale: float, offset: float) -> None:
    """Negative reflectance over dark water carries a few real pixels past an index's range."""
    low, high = ((end - offset) / scale for end in (quantity.low + 1e-3, quantity.high - 1e-3))
    beyond = (stored < low) | (stored > high)
    beyond[beyond] = (stored[beyond] % 1 != 0) & (np.abs(stored[beyond]) < 99)
    if beyond.mean() < 0.01:
        stored[beyond] = stored[beyond].clip(low, high)


def _zero_is_a_mask(stored: np.ndarray, kind: Kind, quantity: Quantity) -> bool:
    if kind == "elevation":
        return zeros_have_no_shore(stored)
    if quantity.near_zero == np.inf:
        return False
    return zeros_stand_out(stored) or (len(stored) > 2 and bool(always_zero(stored).any()))


def _refuse_stray_ends(stored: np.ndarray, layer: RasterLayer, origin: str, scale: float) -> None:
    """Stop at codes that no list holds, as MODIS's -3000, and at those that resampling has smeared.

    Real pixels thin out towards either end of their range, and do not heap up beyond a gap.
    """
    values, counts = np.unique(stored[~np.isnan(stored)], return_counts=True)
    if len(values) < 20:
        return
    values = values.astype(float)
    for ranked, often in [(values, counts), (values[::-1], counts[::-1])]:
        gap, tail, spread = np.abs(ranked[[0, 11, -1]] - ranked[1])
        crowded = often[0] >= 5 * often[1:12].max() and gap > spread / 10
        heaped = often[0] >= 10 and gap > 2 * tail and (crowded or gap > spread)
        if heaped and ranked[0].is_integer() and round(ranked[0] * scale, 6) not in (0, 1, 100):
            _refuse(ranked[:1], layer, origin)
    low, high = np.quantile(values, [0.25, 0.9])
    if low >= 0 and values[0] < -50 * high and not layer.unbounded:
        raise InputError(
            f"{origin} falls to {values[0]:g}, far below the rest, as when a code for no data is "
            f"resampled with its neighbours. Mask the code first, and resample again. {UNBOUNDED}"
        )


def _refuse_false_classes(codes: np.ndarray, layer: RasterLayer, origin: str) -> None:
    """Classes have no order and no range, so only the well-known codes can be told."""
    suspects = codes[(codes < 0) | (codes >= 255)]
    false = (suspects < 0) | (suspects > 1e9) | np.isin(suspects, [255, *USUAL_CODES])
    _refuse(np.setdiff1d(suspects[false], layer.class_codes or []), layer, origin)
    if 0 not in [*(layer.class_codes or []), *layer.measured] and (codes == 0).any():
        raise InputError(
            f"{origin} holds 0, which is a class in some maps and no data in others. Add "
            "`nodata: 0` to the layer in the case, or name the class, as in `legend: {0: Water}`."
        )


def _refuse(codes: np.ndarray, layer: RasterLayer, origin: str) -> None:
    if (codes := np.setdiff1d(codes, layer.measured)).size:
        raise looks_like_codes(codes, origin, _REMEDY)
