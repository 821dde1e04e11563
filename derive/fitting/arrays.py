"""Formulas on NumPy arrays: `Point(values, data, arithmetic=ARRAYS)`.

Observations run along the last axis. Give symbols a last axis of length 1 to evaluate a statistic
on a whole grid of their values.
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
from scipy import special

from derive.notation.arithmetic import FLOATS, Arithmetic, Value
from derive.notation.functions import FUNCTIONS

_ROUNDING = 4 * np.finfo(float).eps


def times(a: Value, b: Value) -> Value:
    """0 ln 0 = 0."""
    product = np.multiply(a, b)
    undefined = np.isnan(product)
    if undefined.any():
        return np.where(undefined & ~np.isnan(a) & ~np.isnan(b), 0.0, product)[()]
    return product


def _power(base: Value, exponent: Value) -> Value:
    if np.ndim(exponent) == 0:
        if exponent == -1:
            return np.divide(1.0, base)
        if exponent in (-2, 3, -3, 4):  # Far quicker than the general routine.
            whole = np.square(base)
            whole = whole if exponent == -2 else whole * (whole if exponent == 4 else base)
            return whole if exponent > 0 else 1 / whole
    return np.asarray(base, dtype=float) ** exponent


def _same(a: Value, b: Value) -> Value:
    return (a == b) | (np.abs(a - b) <= _ROUNDING * np.minimum(np.abs(a), np.abs(b)))


def _at_most(a: Value, b: Value) -> Value:
    plainly = np.less_equal(a, b)
    return plainly if plainly.all() else plainly | _same(a, b)


def _polygamma(order: Value, x: Value) -> Value:
    return (-1.0) ** (order + 1) * special.gamma(order + 1) * special.zeta(order + 1, x)


def _reciprocal(function: Callable[[Value], Value]) -> Callable[[Value], Value]:
    return lambda x: 1 / function(x)


_OPERATIONS: dict[str, Callable[..., Value]] = {
    "add": np.add,
    "mul": times,
    "neg": np.negative,
    "div": np.divide,
    "pow": _power,
    "=": _same,
    "~": _same,
    "!=": lambda a, b: ~_same(a, b),
    "<": np.less,
    ">": np.greater,
    "<=": _at_most,
    ">=": lambda a, b: _at_most(b, a),
    "and": np.logical_and,
    "or": np.logical_or,
    "not": np.logical_not,
    "whole": lambda a: np.floor(a) == a,
    "choose": lambda condition, a, b: np.asarray(np.where(condition, a, b))[()],
    "min": lambda *xs: reduce(np.minimum, xs),
    "max": lambda *xs: reduce(np.maximum, xs),
    "factorial": lambda x: special.gamma(x + 1),
    "binomial": special.binom,
    "polygamma": _polygamma,
    "normal_pdf": lambda x: np.exp(-np.square(x) / 2) / math.sqrt(2 * math.pi),
    "normal_cdf": special.ndtr,
    "bessel_i": special.iv,
    "bessel_k": special.kv,
    "sec": _reciprocal(np.cos),
    "csc": _reciprocal(np.sin),
    "cot": _reciprocal(np.tan),
    "sech": _reciprocal(np.cosh),
    "csch": _reciprocal(np.sinh),
    "coth": _reciprocal(np.tanh),
}


def _on_arrays(name: str) -> Callable[..., Value]:
    ready = getattr(np, name, None) or getattr(special, name, None)
    return ready or np.vectorize(lambda *args: FLOATS.apply(name, *args), otypes=[float])


class ArrayArithmetic(Arithmetic):
    def __init__(self) -> None:
        self.operations = {name: _on_arrays(name) for name in FUNCTIONS} | _OPERATIONS

    def apply(self, name: str, *args: Value) -> Value:
        with np.errstate(all="ignore"):
            return self.operations[name](*args)

    def total(self, values: Value) -> Value:
        with np.errstate(all="ignore"):
            totals = np.add.reduce(values, axis=-1)
        return totals[..., None] if totals.ndim else totals

    def product(self, values: Sequence[Value]) -> Value:
        with np.errstate(all="ignore"):
            return np.prod(values, axis=-1, keepdims=np.ndim(values) > 1)

    def spread(self, value: Value, size: int) -> Value:
        shape = np.shape(value)
        return value if shape[-1:] == (size,) else np.broadcast_to(value, (*shape[:-1], size))

    def ranked(self, values: Sequence[Value], rank: int) -> Value:
        array = np.asarray(values)
        on_grid = array.ndim > 1
        if rank in (1, array.shape[-1]):
            return (np.min if rank == 1 else np.max)(array, axis=-1, keepdims=on_grid)
        return np.partition(array, rank - 1, axis=-1)[..., [rank - 1] if on_grid else rank - 1][()]


ARRAYS = ArrayArithmetic()
