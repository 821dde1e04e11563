"""Intervals that enclose a formula's values: the cheap first answer to a question of sign."""

import math
from collections.abc import Callable, Mapping
from enum import IntFlag
from functools import reduce
from typing import NamedTuple

from derive.notation.arithmetic import FLOATS
from derive.notation.tree import Formula

_ROUNDING = 1e-12


class Sign(IntFlag):
    """The signs that a quantity may take."""

    NEGATIVE = 1
    ZERO = 2
    POSITIVE = 4
    NONPOSITIVE = 3
    NONZERO = 5
    NONNEGATIVE = 6
    UNKNOWN = 7

    @property
    def flipped(self) -> "Sign":
        return _FLIPPED[self]

    def times(self, other: "Sign") -> "Sign":
        if self is Sign.ZERO or other is Sign.ZERO:
            return Sign.ZERO
        a, b = int(self), int(other)
        return Sign((b if a & 4 else 0) | (int(other.flipped) if a & 1 else 0) | (a & 2))

    def plus(self, other: "Sign") -> "Sign":
        a, b = int(self), int(other)
        return Sign.UNKNOWN if (a | b) & 5 == 5 else Sign(((a | b) & 5) | (a & b & 2))

    @property
    def direction(self) -> int:
        """1 if it is never negative, -1 if it is never positive, 0 if neither or both."""
        return _DIRECTIONS[self]


_FLIPPED = [Sign(k) for k in (0, 4, 2, 6, 1, 5, 3, 7)]
_DIRECTIONS = (0, -1, 0, -1, 1, 0, 1, 0)


class Interval(NamedTuple):
    low: float = -math.inf
    high: float = math.inf
    low_open: bool = True
    high_open: bool = True

    @property
    def sign(self) -> Sign:
        below, above = self.low < 0, self.high > 0
        zero = (below or (self.low == 0 and not self.low_open)) and (
            above or (self.high == 0 and not self.high_open)
        )
        return Sign(below + 2 * zero + 4 * above or 7)

    def meet(self, other: "Interval") -> "Interval":
        low, low_open = max((self.low, self.low_open), (other.low, other.low_open))
        high, closed = min((self.high, not self.high_open), (other.high, not other.high_open))
        return Interval(low, high, low_open, not closed)


EVERYTHING = Interval()
POSITIVE = Interval(0.0)
NONNEGATIVE = Interval(0.0, low_open=False)
_UNIT = Interval(0.0, 1.0)
_SAMPLE_SIZE = Interval(1.0, low_open=False)


def exactly(value: float) -> Interval:
    return Interval(value, value, False, False) if math.isfinite(value) else EVERYTHING


def _hull(ends: list[tuple[float, bool]]) -> Interval:
    if any(value != value for value, _ in ends):
        return EVERYTHING
    low, low_open = min(ends)
    high, closed = max((value, not is_open) for value, is_open in ends)
    return Interval(low, high, low_open or math.isinf(low), not closed or math.isinf(high))


def _ends(interval: Interval) -> tuple[tuple[float, bool], ...]:
    return (interval.low, interval.low_open), (interval.high, interval.high_open)


def _snapped_sum(a: float, b: float) -> float:
    return 0.0 if abs(a + b) < _ROUNDING * abs(a) else a + b


def _plus(a: Interval, b: Interval) -> Interval:
    return Interval(
        _snapped_sum(a.low, b.low),
        _snapped_sum(a.high, b.high),
        a.low_open or b.low_open,
        a.high_open or b.high_open,
    )


def _times(a: Interval, b: Interval) -> Interval:
    return _hull(
        [
            (x * y, x_open or y_open)
            if x and y
            else (0.0, (x_open or x != 0) and (y_open or y != 0))
            for x, x_open in _ends(a)
            for y, y_open in _ends(b)
        ]
    )


def _image(interval: Interval, function: Callable[[float], float]) -> Interval:
    """Under a strictly monotone function."""
    return _hull([(function(value), is_open) for value, is_open in _ends(interval)])


def _through(name: str, interval: Interval) -> Interval:
    def snapped(x: float) -> float:
        value = FLOATS.apply(name, x)
        return 0.0 if name != "exp" and abs(value) < _ROUNDING else value

    return _image(interval, snapped)


def _magnitude(a: Interval) -> Interval:
    ends = [(abs(value), is_open) for value, is_open in _ends(a)]
    return _hull([*ends, (0.0, False)] if a.low < 0 < a.high else ends)


def _power(base: Interval, exponent: Interval) -> Interval:
    if exponent.low != exponent.high:
        positive = _through("exp", _times(exponent, _through("log", base.meet(POSITIVE))))
        if base.sign is Sign.POSITIVE:
            return positive
        return _hull([*_ends(positive), (0.0, False), (1.0, False)])
    k = exponent.low
    if k % 2 == 1 and base.low < 0:
        if k < 0 < base.high:
            return EVERYTHING
        if k < 0:
            return _times(exactly(-1.0), _power(_magnitude(base), exponent))
        return _image(base, lambda x: math.copysign(FLOATS.apply("pow", abs(x), k), x))
    base = _magnitude(base) if k % 2 == 0 else base.meet(NONNEGATIVE)
    return _image(base, lambda x: FLOATS.apply("pow", x, k) if x or k > 0 else math.inf)


def _sine(a: Interval) -> Interval:
    if not a.high - a.low < 2 * math.pi:
        return Interval(-1.0, 1.0, False, False)
    first = math.floor(a.low / math.pi - 0.5 + _ROUNDING) + 1
    peaks = [k for k in (first, first + 1) if (k + 0.5) * math.pi < a.high - _ROUNDING]
    return _hull([*_ends(_through("sin", a)), *(((-1.0) ** k, False) for k in peaks)])


_INCREASING = ("sinh", "tanh", "atan", "asinh", "erf", "normal_cdf", "asin", "atanh")
_RANGES = {
    "normal_pdf": _UNIT,
    "erfc": Interval(0.0, 2.0),
    "sech": Interval(0.0, 1.0, True, False),
    "cosh": _SAMPLE_SIZE,
    "sign": Interval(-1.0, 1.0, False, False),
    "atan2": Interval(-math.pi, math.pi, True, False),
    # Where a density is positive, so are these, and its zeta has an argument above 1.
    "binomial": POSITIVE,
    "factorial": POSITIVE,
    "zeta": Interval(1.0),
}


def _call(name: str, args: list[Interval]) -> Interval:
    last = args[-1]
    if name in _INCREASING:
        return _through(name, last)
    if name in _RANGES:
        return _RANGES[name]
    match name:
        case "log":
            return _through(name, last.meet(NONNEGATIVE))
        case "abs":
            return _magnitude(last)
        case "sin":
            return _sine(last)
        case "cos":
            return _sine(_plus(last, exactly(math.pi / 2)))
        case "tan" if -math.pi / 2 <= last.low <= last.high <= math.pi / 2:
            return _times(_sine(last), _power(_call("cos", args), exactly(-1.0)))
        case "min" | "max":
            pick = min if name == "min" else max
            lows, highs = (
                pick(end[0] for end in ends) for ends in zip(*map(_ends, args), strict=True)
            )
            return Interval(
                lows, highs, all(a.low_open for a in args), all(a.high_open for a in args)
            )
        case "gamma" | "beta" if all(arg.low >= 0 for arg in args):
            return POSITIVE
        case "bessel_i" if args[0].low == args[0].high == 0:
            return _SAMPLE_SIZE
        case "bessel_i" if args[0].low >= -1 and last.low >= 0:
            return POSITIVE if last.sign is Sign.POSITIVE else NONNEGATIVE
        case "bessel_k" if last.low >= 0:
            return POSITIVE
        case "polygamma" if args[0].low == 1 and last.low >= 0:
            return POSITIVE
    return EVERYTHING


def enclosure(formula: Formula, known: dict[Formula, Interval]) -> Interval:
    """For a normal formula. `known` starts with the symbols' intervals, and remembers the rest."""
    if formula not in known:
        known[formula] = _enclosure(formula, known)
    return known[formula]


def _enclosure(formula: Formula, known: dict[Formula, Interval]) -> Interval:
    op = formula.op
    if op in _LEAVES:
        return _LEAVES[op](formula)
    args = [enclosure(arg, known) for arg in formula.args]
    match op:
        case "add":
            return reduce(_plus, args)
        case "mul":
            return reduce(_times, args)
        case "pow":
            return _power(*args)
        case "call":
            return _call(formula.value, args)
        case "sum":
            return _times(args[0], _SAMPLE_SIZE)
        case (
            "named"
            | "mean"
            | "smallest"
            | "largest"
            | "median"
            | "weighted_median"
            | "order"
            | "at"
        ):
            return args[0]
    return EVERYTHING


_LEAVES: Mapping[str, Callable[[Formula], Interval]] = {
    "num": lambda f: exactly(FLOATS.number(f.value)),
    "const": lambda f: exactly(FLOATS.constant(f.value)),
    "size": lambda f: _SAMPLE_SIZE,
    "indicator": lambda f: Interval(0.0, 1.0, False, False),
}
