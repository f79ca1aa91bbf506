"""The one check that a code for "missing" is not taken for a measurement."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lib.errors import InputError


class Quantity(NamedTuple):
    """The values that something can take anywhere on Earth.

    Where 0 is no likelier than its neighbours, a real 0 has another value within `near_zero`.
    """

    low: float = -np.inf
    high: float = np.inf
    unit: str = ""
    near_zero: float = np.inf


QUANTITIES = {
    "temperature": Quantity(-90, 90, "°C", near_zero=5),
    "elevation": Quantity(-500, 9000, "m"),
    "ndvi": Quantity(-1.001, 1.001, near_zero=0.1),
    "albedo": Quantity(-0.2, 1.2, near_zero=0.05),
    "canopy": Quantity(-0.99, 130, "m"),  # a laser's noise leaves bare ground a little below 0
    "share": Quantity(-0.001, 100.5, "%"),  # parts that were rounded may add up to more
    "amount": Quantity(low=0),
}
USUAL_CODES = [
    *(sign * code for code in (999.9, 9999, 9999.9, 99999, 999999, 32767) for sign in (1, -1)),
    *(-999, -32768, 32766, 65535),
]
_MOST_CODES = 10  # at either end of a file's values; MODIS products have up to 7


def refuse_codes(
    stored: ArrayLike,
    origin: str,
    remedy: str,
    quantity: str | Quantity | None = None,
    *,
    scale: float = 1,
    offset: float = 0,
    real: Collection[float] = (),
    wider: str = "",
) -> None:
    """Stop at codes that nothing has masked, and at values that the quantity cannot take.

    `stored` has NaN where it is masked, and is not yet scaled or averaged. The codes replace `{}`
    in `remedy`, with commas between them. Values listed in `real` always pass. `wider` says how
    to lift the quantity's range.

    >>> refuse_codes([0, 0, 3, 12, 100], "cover", "Mask {}.")
    >>> refuse_codes([0, 0, 3, 12, 9999], "cover", "Mask {}.")
    Traceback (most recent call last):
    lib.errors.InputError: cover holds 9999, which looks like a code for no data. Mask 9999.
    """
    limits = QUANTITIES[quantity] if isinstance(quantity, str) else quantity or Quantity()
    stored = np.asarray(stored)
    values, counts = np.unique(stored[np.isfinite(stored)], return_counts=True)
    if not len(values):
        return
    values = values.astype(float)
    physical = values * scale + offset
    # As the file would store them: 999.9 in single precision is another number.
    vouched = np.isin(values, np.array(list(real), np.result_type(stored.dtype, np.float32)))
    possible = vouched | ((physical >= limits.low) & (physical <= limits.high))

    suspect = _usual_codes(values, counts) | _far_from_the_rest(values, counts, physical)
    if limits.unit == "%":
        suspect &= ~possible  # a share can jump to any value, as where one cell is a lake
    zero = values == 0
    if zero.any() and not zero.all():
        suspect |= zero & (np.abs(physical[~zero] - offset).min() > limits.near_zero)
    # Many impossible values point to a wrong unit, and a few to codes.
    if (~possible).sum() <= min(_MOST_CODES, possible.sum() / 10):
        suspect |= ~possible
    if (codes := values[suspect & ~vouched]).size:
        raise looks_like_codes(codes.astype(stored.dtype), origin, remedy)
    if not possible.all():
        worst = np.flatnonzero(~possible)[np.abs(physical[~possible]).argmax()]
        raise InputError(
            f"{origin} reaches {physical[worst]:g}, {outside(limits)}. Check its unit and scale. "
            + (wider or _advice(remedy, written(values[worst], stored.dtype)))
        )


def outside(limits: Quantity) -> str:
    """A range in words, without its slack.

    >>> outside(QUANTITIES["share"]), outside(QUANTITIES["amount"])
    ('outside the possible 0 to 100 %', 'below the possible 0')
    """
    low, high = np.trunc(limits[:2]) + 0
    span = (
        f"below the possible {low:g}"
        if limits.high == np.inf
        else f"outside the possible {low:g} to {high:g}"
    )
    return f"{span} {limits.unit}".strip()


def looks_like_codes(codes: np.ndarray, origin: str, remedy: str) -> InputError:
    """The error for values that seem to mean no data."""
    shown = ", ".join(written(code, codes.dtype) for code in codes[:_MOST_CODES])
    return InputError(
        f"{origin} holds {shown}, which looks like a code for no data. {_advice(remedy, shown)}"
    )


def _advice(remedy: str, codes: str) -> str:
    """A remedy with the codes for `{}`, or for `{listed}` in brackets if there are several."""
    return remedy.format(codes, listed=f"[{codes}]" if "," in codes else codes)


def written(value: float, kind: np.dtype) -> str:
    """The shortest text that reads back as the stored value."""
    return str(kind.type(value)).removesuffix(".0")


def _usual_codes(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A real value has neighbours, as -999 has among temperatures stored in hundredths."""
    found = np.abs(values) >= 1e19
    for code in USUAL_CODES:
        near = slice(*np.searchsorted(values, [code - abs(code) / 4, code + abs(code) / 4]))
        same = np.abs(values[near] - code) < 0.01
        if counts[near][same].sum() > 2 * counts[near][~same].sum():
            found[near] |= same
    return found


def _gap_of_a_code(value: float, count: int, variety: int) -> float:
    """How far from all the rest a value must lie to be a code, in multiples of their range.

    The more it looks like one, the less. `variety` counts the file's distinct values.
    """
    digits = f"{abs(value):.7g}".replace(".", "") if abs(value) >= 9 else ""
    if re.fullmatch(r"9{2,}|9{3,}\d|8{4,}|7{4,}", digits):
        if 0 < value < 100:
            return 3 if count > 1 else 10
        return 0.5 if count > 1 or value < 0 else 1
    if any(0 <= 2**bits - abs(value) <= 8 for bits in (15, 16, 31, 32)):
        return 0.5
    if re.fullmatch(r"3276[0-8]|6553[0-5]", digits):  # the same, after a scale such as 0.1
        return 1
    if count > 1 and value in (-128, -9, 254, 255):
        return 1
    repeated_or_round = count > 1 or len(digits.rstrip("0")) == 1
    return 20 if repeated_or_round and variety >= 20 else np.inf


def _far_from_the_rest(values: np.ndarray, counts: np.ndarray, physical: np.ndarray) -> np.ndarray:
    """Repeated or round values at either end of the sorted values, beyond a wide gap."""
    found = np.zeros(len(values), bool)
    for order in (slice(None), slice(None, None, -1)):
        ranked, needed = values[order], 0.0
        for at in range(min(_MOST_CODES, len(values) - 1)):
            if ranked[at] == 0 or physical[order][at] in (1, 100):  # none, or all
                break
            needed = max(needed, _gap_of_a_code(ranked[at], counts[order][at], len(values)))
            gap, spread = abs(ranked[at] - ranked[at + 1]), abs(ranked[at + 1] - ranked[-1])
            # Values that are all alike have no range to judge by, so their size stands in.
            if needed < np.inf and gap > needed * (spread or abs(ranked[-1])):
                found[order][: at + 1] = True
    if len(values) > 1 and values[0] < 0 <= values[1]:  # the only negative value
        found[0] |= round(values[0], 2) in (-99, -99.9, -99.99, -999, -9999)
        measured_finely = len(values) >= 20 and (values % 1 != 0).any()
        found[0] |= values[0] in (-1, -9) and counts[0] > 1 and measured_finely
    return found
