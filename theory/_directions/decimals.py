"""Numbers as exact decimals: text as written, and floats as Python prints them."""

from decimal import Context, Decimal, Rounded, localcontext

import numpy as np

from theory._errors import InputError

MAX_ROW_DIGITS = 20_000  # from the first digit of a row's largest entry to the last of any
_TRUTH_TYPES = frozenset({bool, np.bool_})
_EXACT_TENS = np.array([float(10**places) for places in range(23)])
_TOO_CLOSE = 1e-9


def common_places(values: np.ndarray) -> tuple[list[int], int]:
    """Integers k_j and places p such that the values are exactly k_j / 10^p."""
    if values.dtype == np.float64:
        return _common_places_of_floats(values)
    entries = values.tolist()
    if not _TRUTH_TYPES.isdisjoint(map(type, entries)):
        entries = [int(entry) if type(entry) in _TRUTH_TYPES else entry for entry in entries]
    try:
        with localcontext(Context(prec=MAX_ROW_DIGITS, traps=[Rounded])):
            decimals = list(map(Decimal, map(str, entries)))
            # An exact sum has as many places as the longest of its terms.
            places = -int(sum(decimals, Decimal(1)).as_tuple().exponent)
            return list(map(int, map(Decimal(f"1e{places}").__mul__, decimals))), places
    except (ArithmeticError, ValueError):
        raise InputError(
            f"certified digits need decimal numbers that span at most {MAX_ROW_DIGITS:,} digits"
        ) from None


def _common_places_of_floats(values: np.ndarray) -> tuple[list[int], int]:
    # Two decimals of at most 15 digits never round to the same float.
    for places, ten in enumerate(_EXACT_TENS):
        if not np.abs(values).max() < 1e15 / ten:
            break
        short = np.rint(values * ten)
        if (short / ten == values).all():
            return short.astype(np.int64).tolist(), places
    integers, own_places = shortest_decimals(np.abs(values))
    places = max(int(own_places.max()), 0)
    zeros = places - own_places
    tens = np.array([10**count for count in range(zeros.max() + 1)], dtype=object)
    return (np.where(values < 0, -integers, integers) * tens[zeros]).tolist(), places


def shortest_decimals(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For floats >= 0, integers k < 10^18 and places p with k / 10^p equal to what `repr` prints.

    That is the nearest decimal of 15, 16 or 17 digits, whichever first rounds to the float.
    This is thirty times as fast as `repr`, to which it leaves any close call.
    """
    usual = (sizes >= 1e-6) & (sizes < 1e16)
    x = np.where(usual, sizes, 1)
    places = np.minimum(16 - np.floor(np.log10(x)).astype(int), 22)
    tens = _EXACT_TENS[places]
    high, low = _exact_product(x, tens)
    fraction, exponent = np.frexp(x)
    reach = np.ldexp(tens, exponent - 54)  # half the gap between floats, in the same units
    whole = high.astype(np.int64)
    hundreds = whole // 100 * 100
    rest = (whole - hundreds) + low
    nearest, doubtful = np.rint(rest), np.abs(rest - np.rint(rest)) > 0.5 - _TOO_CLOSE
    for unit in (10, 100):
        candidate = np.rint(rest / unit) * unit
        distance = np.abs(rest - candidate)
        fits = distance < reach
        np.copyto(nearest, candidate, where=fits)
        doubtful = np.where(fits, distance > unit / 2 - _TOO_CLOSE, doubtful)
        doubtful |= np.abs(distance - reach) < _TOO_CLOSE
    doubtful |= (fraction == 0.5) & (nearest != rest)  # the gap below a power of two is narrower
    doubtful |= ~usual | (high - 1e16 + low < 0) | (high >= 1e17)
    integers = np.where(usual, hundreds + nearest.astype(np.int64), 0)
    for index in np.flatnonzero(doubtful & (sizes != 0)).tolist():
        mantissa, _, power = repr(float(sizes.flat[index])).partition("e")
        before, _, after = mantissa.partition(".")
        integers.flat[index], places.flat[index] = int(before + after), len(after) - int(power or 0)
    return integers, places


def _exact_product(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Dekker's two floats that add up to a b exactly."""

    def halves(value: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shifted = value * (2.0**27 + 1)
        upper = shifted - (shifted - value)
        return upper, value - upper

    (a1, a2), (b1, b2), product = halves(a), halves(b), a * b
    return product, a1 * b1 - product + a1 * b2 + a2 * b1 + a2 * b2
