"""Numbers as they are shown."""

import math

import numpy as np

from derive.fitting.sample import Sample
from derive.notation.tree import INFINITY, Formula, node, num

DIGITS = 6
MOST_DIGITS = 17
_SURE_DIGITS = 15


def figure(value: float, digits: int = DIGITS) -> Formula:
    if value < 0:
        return node("neg", figure(-value, digits))
    if math.isinf(value):
        return INFINITY
    if value < 1e15 and (value % 1 == 0 or round(value) >= 10 ** (digits - 1) > value / 1e4):
        return num(round(value))
    text = (
        repr(float(f"{value:.{digits}g}"))
        if 1e-4 <= value < 1e9 or digits > 9
        else f"{value:.{digits}g}"
    )
    mantissa, _, exponent = text.partition("e")
    return Formula("decimal", (), mantissa.removesuffix(".0") + (exponent and f"e{int(exponent)}"))


def to_precision(value: float, error: float) -> Formula:
    """To the place of the third digit of the standard error, and with two digits at least."""
    if not (math.isfinite(value) and value and error):
        return figure(value)
    place = math.floor(math.log10(abs(value)))
    digits = int(np.clip(place - math.floor(math.log10(error)) + 3, 2, _SURE_DIGITS))
    if not -5 < place < max(digits, 9) or place >= digits:
        return figure(value, digits)
    shown = Formula("decimal", (), f"{abs(value):.{digits - 1 - place}f}")
    return node("neg", shown) if value < 0 else shown


def shown_value(shown: Formula) -> float:
    if shown.op == "neg":
        return -shown_value(shown.args[0])
    return float(shown.value)


def is_exact(shown: Formula, value: float) -> bool:
    """But for the rounding of floats, which a short figure cannot be mistaken for."""
    figured = shown_value(shown)
    short = float(f"{figured:.8g}") == figured and abs(figured) < 1e5
    return math.isclose(figured, value, rel_tol=1e-13 if short else 4e-16)


def digits_for(value: float, sample: Sample) -> int:
    """More for a place among data that lie far from 0, whose first digits tell nothing."""
    extra = 0
    for column in sample.thinned(200).columns.values():
        spread = float(np.ptp(column))
        if 0 < spread < abs(value) and abs(value - column[0]) < 10 * spread:
            extra = max(extra, int(math.log10(abs(value) / spread)))
    return min(DIGITS + extra, _SURE_DIGITS)
