"""The kinds of number that formulas are evaluated in: quick floats and precise mpmath numbers.

A value is one number, or a list with one number for each observation. Where an operation is
undefined the result is NaN: evaluation never raises.
"""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import repeat
from typing import Any

import mpmath

from derive.notation.functions import FUNCTIONS
from derive.notation.tree import Rational

DIGITS = 50
_LARGEST_PRECISE_ARGUMENT = 1e15

Value = Any


def _times(a: Value, b: Value) -> Value:
    product = a * b
    # 0 ln 0 = 0, and an underflow wins over an overflow in a tail.
    return product if product == product or a != a or b != b else 0.0


def _same(a: Value, b: Value) -> bool:
    return a == b or abs(a - b) <= 1e-13 * min(abs(a), abs(b))


_OPERATIONS: dict[str, Callable[..., Value]] = {
    "add": operator.add,
    "mul": _times,
    "neg": operator.neg,
    "div": operator.truediv,
    "=": _same,
    "~": _same,
    "!=": lambda a, b: not _same(a, b),
    "<": operator.lt,
    ">": operator.gt,
    "<=": lambda a, b: a < b or _same(a, b),
    ">=": lambda a, b: a > b or _same(a, b),
    "and": lambda a, b: bool(a and b),
    "or": lambda a, b: bool(a or b),
    "not": operator.not_,
    "whole": lambda a: a % 1 == 0,
    "choose": lambda condition, a, b: a if condition else b,
}


class Arithmetic:
    """Floats. Other kinds of number override what differs."""

    def __init__(self) -> None:
        self.operations = _OPERATIONS | {"pow": math.pow}
        for name, function in FUNCTIONS.items():
            self.operations[name] = function.quick or _in_floats(function.precise)

    def number(self, value: Rational | float | str) -> Value:
        try:
            return float(value)
        except OverflowError:
            return math.inf if Fraction(value) > 0 else -math.inf

    def constant(self, name: str) -> Value:
        return getattr(math, name)

    def apply(self, name: str, *args: Value) -> Value:
        """An operation or a function of `FUNCTIONS`, observation by observation."""
        operation = self.operations[name]
        for arg in args:
            if type(arg) is list:
                break
        else:
            return _guarded(operation, *args)
        columns = [arg if type(arg) is list else repeat(arg) for arg in args]
        try:
            return list(map(operation, *columns))
        except (ArithmeticError, ValueError):
            return list(map(_guarded, repeat(operation), *columns))

    def total(self, values: Sequence[Value]) -> Value:
        return sum(values)

    def product(self, values: Sequence[Value]) -> Value:
        return math.prod(values)

    def spread(self, value: Value, size: int) -> Sequence[Value]:
        """One value for each observation."""
        return value if type(value) is list else [value] * size

    def ranked(self, values: Sequence[Value], rank: int) -> Value:
        """The value with `rank - 1` others below it."""
        return math.nan if any(v != v for v in values) else sorted(values)[rank - 1]

    def solve(self, matrix: list[list[Value]], vector: list[Value]) -> Sequence[Value]:
        try:
            return [self.number(v) for v in mpmath.lu_solve(matrix, vector)]
        except (ZeroDivisionError, TypeError, ValueError):
            return [math.nan] * len(vector)

    def step(self, order: int) -> float:
        """The relative step of a numerical derivative."""
        return 1e-4 if order == 1 else 2e-3


class PreciseArithmetic(Arithmetic):
    """mpmath numbers. Use it inside `mpmath.workdps(DIGITS)`."""

    def __init__(self) -> None:
        self.operations = _OPERATIONS | {"pow": _real(_power)}
        for name, function in FUNCTIONS.items():
            bounded = name not in ("log", "sqrt", "abs", "sign", "min", "max")
            self.operations[name] = _real(function.precise, bounded)

    def number(self, value: Rational | float | str) -> Value:
        return mpmath.mpmathify(value)

    def constant(self, name: str) -> Value:
        return +getattr(mpmath, name)

    def step(self, order: int) -> float:
        return 1e-9


def _power(base: Value, exponent: Value) -> Value:
    if abs(exponent) > _LARGEST_PRECISE_ARGUMENT:
        return math.pow(base, exponent)
    return mpmath.power(base, exponent)


def _real(function: Callable[..., Value], bounded: bool = False) -> Callable[..., Value]:
    def real(*args: Value) -> Value:
        # mpmath would spend as many digits as such an argument is large.
        if bounded and any(_LARGEST_PRECISE_ARGUMENT < abs(arg) < math.inf for arg in args):
            vanishes = function == mpmath.npdf or (function is mpmath.exp and args[0] < 0)
            return 0.0 if vanishes else math.nan
        try:
            value = function(*args)
        except mpmath.libmp.NoConvergence:
            return math.nan
        return math.nan if isinstance(value, mpmath.mpc | complex) else value

    return real


def _in_floats(function: Callable[..., Value]) -> Callable[..., float]:
    real = _real(function, bounded=True)
    return lambda *args: float(real(*args))


def _guarded(operation: Callable[..., Value], *args: Value) -> Value:
    try:
        return operation(*args)
    except OverflowError:
        return math.inf
    except (ArithmeticError, ValueError):
        return math.nan


FLOATS = Arithmetic()
PRECISE = PreciseArithmetic()
