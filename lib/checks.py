"""The one check on numbers that come in: no code for "missing" may pass for a measurement."""

from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.errors import InputError


class Quantity(NamedTuple):
    """The values that something can take anywhere on Earth, and what a real 0 looks like."""

    low: float = -np.inf
    high: float = np.inf
    unit: str = ""
    # A real 0 has another value within this many times the others' range, and within `near_zero`.
    zero_gap: float = 3
    near_zero: float = np.inf
    zero_heaps: bool = True  # as it does where it means "none", or the sea


QUANTITIES = {
    "temperature": Quantity(-90, 90, "°C", 1 / 3, near_zero=5, zero_heaps=False),
    "ndvi": Quantity(-1.001, 1.001, "", 1 / 3, near_zero=0.1, zero_heaps=False),
    "albedo": Quantity(-0.2, 1.2, "", 1 / 3, near_zero=0.05, zero_heaps=False),
    "elevation": Quantity(-500, 9000, "m", 1 / 3, near_zero=2),
    "canopy": Quantity(-0.99, 100, "m", np.inf),  # a laser's noise takes bare ground below 0
    "share": Quantity(-0.001, 100.5, "%", np.inf),  # rounded parts may add up to more than 100
    "amount": Quantity(0, zero_gap=np.inf),
    "humidity": Quantity(0, 105, "%", 1 / 3, zero_heaps=False),
    "response": Quantity(zero_gap=1 / 2),
}
_NINES = [999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999, 9999999]
USUAL_CODES = [
    *_NINES,
    *(-code for code in [*_NINES, 99, 99.9, 99.99, 666666666]),  # the last is the US census's
    # The ends of the integer types. MODIS has several codes at each.
    *(-32768, -32767, *range(32761, 32768), *range(65533, 65536)),
    *(-(2**31), 1 - 2**31, 2**31 - 1, 2**31, 2**32 - 1, 2**32),
]
_CODES_IF_REPEATED = [99, 99.9, 99.99, -128, 254, 255, -3000, -8888, 8888, -9998, 9998]
_TAIL = 10  # distinct values, which show how a column ends


def check(
    values: ArrayLike,
    name: str,
    quantity: str | Quantity | None = None,
    *,
    measured: Collection[float] | Literal["all"] = (),
    remedy: str = "Replace {0} with NaN, or pass measured=[{0}] if it is real.",
    scale: float = 1,
    offset: float = 0,
    if_zero: str = "",
    if_impossible: str = "",
) -> None:
    """Stop at the usual codes, at values heaped apart from the rest, and at impossible ones.

    `values` has any shape, with NaN for the codes that were declared. Those in `measured` always
    pass. A `scale` and an `offset` lead to the quantity's unit. The codes replace `{0}` in
    `remedy`. `if_zero` is a remedy for 0 alone, and `if_impossible` adds to that for a range.

    >>> check([0, 0, 0, 3, 12, 2000], "residents")
    >>> check([0, 0, 0, 3, 12, -9999], "n", remedy="Mask it.")
    Traceback (most recent call last):
    lib.errors.InputError: n holds -9999, which looks like a code for no data. Mask it.
    """
    if isinstance(measured, str):
        return
    limits, stored = limits_of(quantity), _known(values)
    # As the file would store them: 999.9 in single precision is another number.
    stored = stored[~np.isin(stored, np.array(list(measured), stored.dtype))]
    distinct, counts = np.unique(stored, return_counts=True)
    levels = distinct.astype(float)
    physical = levels * scale + offset
    impossible = (physical < limits.low) | (physical > limits.high)

    codes = _usual_codes(levels, counts)
    rest = ~codes
    codes[rest] = _heaped_apart(levels[rest], counts[rest]) & ~np.isin(physical[rest], [1, 100])
    if limits.unit == "%":
        codes &= impossible  # a share can jump to any value, as where one cell is a lake
    rest = ~(codes | impossible)
    codes[rest] = _false_zero(levels[rest], counts[rest], limits, abs(scale))
    if codes.any():
        remedy = if_zero if if_zero and not levels[codes].any() else remedy
        raise looks_like_codes(distinct[codes], name, remedy, _row_of(distinct[codes], values))
    if impossible.any():
        worst = distinct[[np.maximum(limits.low - physical, physical - limits.high).argmax()]]
        # A few such values point to codes, and many to a wrong unit.
        few = impossible.sum() <= min(_TAIL, 1 + len(levels) // 20)
        advice = _filled(remedy, distinct[impossible]) if few else "Check its unit and scale."
        raise InputError(
            f"{name} reaches {worst[0] * scale + offset:g}{_row_of(worst, values)}, "
            f"{_outside(limits)}. {advice} {if_impossible}".strip()
        )


def limits_of(quantity: str | Quantity | None, unbounded: bool = False) -> Quantity:
    """A quantity by its name. With none, or if it is `unbounded`, any value is possible."""
    limits = QUANTITIES[quantity] if isinstance(quantity, str) else quantity or Quantity()
    return limits._replace(low=-np.inf, high=np.inf) if unbounded else limits


def looks_like_codes(codes: np.ndarray, name: str, remedy: str, row: str = "") -> InputError:
    """The error for values that seem to mean no data."""
    problem = f"{name} holds {_filled('{}', codes)}, which looks like a code for no data{row}."
    return InputError(f"{problem} {_filled(remedy, codes)}")


def value_ranges(inputs: Mapping[str, ArrayLike] | pd.DataFrame) -> pd.DataFrame:
    """A row for each column or raster, in which a reader can spot a code that passed the check.

    `share` is the percentage of the values that equal the commonest, which is NaN if none repeats.

    >>> value_ranges({"trees": [0, 0, 12, 40, np.nan]}).loc["trees"].to_dict()
    {'values': 4.0, 'minimum': 0.0, 'maximum': 40.0, 'commonest': 0.0, 'share': 50.0}
    """
    rows = {}
    for name, values in inputs.items():
        if not pd.api.types.is_numeric_dtype(getattr(values, "dtype", float)):
            continue
        levels, counts = np.unique(_known(values), return_counts=True)
        rows[name] = {"values": counts.sum()}
        if len(levels):
            rows[name] |= {"minimum": levels[0], "maximum": levels[-1]}
        if counts.max(initial=0) > 1:
            share = 100 * counts.max() / counts.sum()
            rows[name] |= {"commonest": levels[counts.argmax()], "share": share}
    columns = ["values", "minimum", "maximum", "commonest", "share"]
    return pd.DataFrame(rows.values(), pd.Index(list(rows), name="input"), columns)


def varies(values: pd.DataFrame | pd.Series) -> pd.Series:
    """Whether each column changes by more than the rounding of single precision."""
    table = pd.DataFrame(values)
    return table.max() - table.min() > 1e-6 * table.abs().max() + 1e-12


def _known(values: ArrayLike) -> np.ndarray:
    """The finite values as floats, in single precision if they came so."""
    known = values.compressed() if isinstance(values, np.ma.MaskedArray) else np.asarray(values)
    known = known if known.dtype == np.float32 else known.astype(float, copy=False)
    return known[np.isfinite(known)]


def _usual_codes(levels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Codes with few neighbours. A real -999 has many, among temperatures in hundredths."""
    rounded = levels.clip(-1e19, 1e19).round(3)
    listed = np.isin(rounded, USUAL_CODES) | (np.isin(rounded, _CODES_IF_REPEATED) & (counts > 1))
    found = np.abs(levels) >= 1e19  # the ends of single precision, and netCDF's fill values
    for at in np.flatnonzero(listed):
        near = np.abs(levels - levels[at]) < abs(levels[at]) / 4
        found[at] = counts[at] > 2 * counts[near & ~listed].sum()
    if len(levels) > 4 and levels[0] in (-1, -9) and levels[1] >= 0 and counts[0] > 1:
        # The only negative value. Whole degrees may end so too, but they thin out towards it.
        last, zeros, ones = counts[:3]
        thins_out = levels[:3].tolist() == [-1, 0, 1] and last**2 < 5 * zeros < 10 * ones + 25
        found[0] = not thins_out
    return found


def _heaped_apart(levels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A round end that is commoner than its neighbours, and further off than they all span."""
    found = np.zeros(len(levels), bool)
    if len(levels) > _TAIL:
        for order in (slice(None), slice(None, None, -1)):
            ranked, often = levels[order], counts[order]
            heaped = often[0] >= 2 * often[1 : _TAIL + 1].max()
            # A few equal values may be the parts of one tower, so they must lie much further off.
            far = np.ptp(ranked[1:]) * (1 if often[0] >= 5 else 20)
            found[order][0] = heaped and abs(ranked[0] - ranked[1]) > far
    return found & (levels != 0) & (levels.round(1) == levels.round(3))


def _false_zero(
    levels: np.ndarray, counts: np.ndarray, limits: Quantity, scale: float
) -> np.ndarray:
    """The same for 0, which a mask leaves behind, and which may lie amid the other values."""
    zero = levels == 0
    others = levels[~zero]
    # A few levels with a 0 among them are classes, unless 0 is a number like any other.
    if not zero.any() or len(others) < (5 if limits.zero_heaps else 1):
        return np.zeros_like(zero)
    nearest = np.sort(np.abs(others))[: _TAIL + 1]
    gap = nearest[0]
    far = gap * scale > limits.near_zero
    far |= len(others) >= 5 and gap / np.ptp(others) > limits.zero_gap
    # Real values run up to 0 in steps like those among them, or longer ones at a steep coast.
    runs_up = gap <= np.ptp(nearest) * (2 if limits.zero_heaps else 1)
    clipped = runs_up and others[0] > 0
    heaped = len(others) > _TAIL and counts[zero][0] > max(10, 5 * counts[~zero].max())
    return zero & ((far and not runs_up) or (heaped and not (clipped or limits.zero_heaps)))


def _outside(limits: Quantity) -> str:
    """A range in words, without its slack."""
    low, high = np.trunc(limits[:2]) + 0
    if limits.high == np.inf:
        return f"below the possible {low:g} {limits.unit}".strip()
    return f"outside the possible {low:g} to {high:g} {limits.unit}".strip()


def _row_of(wrong: np.ndarray, values: ArrayLike) -> str:
    return f" (row {values.isin(wrong).idxmax()})" if isinstance(values, pd.Series) else ""


def _filled(text: str, codes: np.ndarray) -> str:
    """A text with codes as they are stored. In `{listed}`, several stand in brackets."""
    shown = ", ".join(str(code).removesuffix(".0") for code in codes[:_TAIL])
    return text.format(shown, listed=f"[{shown}]" if len(codes) > 1 else shown)
