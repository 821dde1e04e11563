"""Numbers as they are shown."""

import math

import numpy as np

from derive.fitting.sample import Sample
from derive.notation.tree import INFINITY, Formula, node, num

DIGITS = 6
MOST_DIGITS = 17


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


def shown_value(shown: Formula) -> float:
    if shown.op == "neg":
        return -shown_value(shown.args[0])
    return float(shown.value)


def is_exact(shown: Formula, value: float) -> bool:
    return math.isclose(shown_value(shown), value, rel_tol=4e-16)


def digits_for(value: float, sample: Sample) -> int:
    """More for a place among data that lie far from 0, whose first digits tell nothing."""
    extra = 0
    for column in sample.thinned(200).columns.values():
        spread = float(np.ptp(column))
        if 0 < spread < abs(value) and abs(value - column[0]) < 10 * spread:
            extra = max(extra, int(math.log10(abs(value) / spread)))
    return min(DIGITS + extra, MOST_DIGITS)
