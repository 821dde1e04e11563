"""Array arithmetic that neither overflows nor underflows.

A result that leaves the range of floats is carried as mantissa * exp(scale) until it comes back,
as it does in a logarithm or in a ratio of two such sums.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from derive.fitting.arrays import ArrayArithmetic, times
from derive.notation.arithmetic import Value

_MODERATE = 200.0
_SMALLEST, _LARGEST = 1e-290, 1e290


@dataclass(frozen=True)
class Wide:
    mantissa: Value
    scale: Value


def plain(value: Value) -> Value:
    """As floats, which may be 0 or infinite."""
    if type(value) is not Wide:
        return value
    with np.errstate(all="ignore"):
        half = np.exp(value.scale / 2)
        return times(times(value.mantissa, half), half)


def _widened(value: Value) -> Wide:
    """With a mantissa that can be squared."""
    mantissa, scale = (value.mantissa, value.scale) if type(value) is Wide else (value, 0.0)
    size = np.log(np.abs(mantissa))
    extreme = (np.abs(size) > _MODERATE) & np.isfinite(size)
    if extreme.any():
        return Wide(
            np.where(extreme, np.sign(mantissa), mantissa), scale + np.where(extreme, size, 0)
        )
    return Wide(mantissa, scale)


def _exponential(scale: Value, mantissa: Value = 1.0) -> Wide:
    finite = np.isfinite(scale)
    if finite.all():
        return Wide(mantissa, scale)
    return Wide(np.where(finite, mantissa, mantissa * np.exp(scale)), np.where(finite, scale, 0.0))


def _reach(value: Wide) -> Value:
    """The scale, but lower than any other where the value is 0."""
    return np.where(value.mantissa == 0, -_LARGEST, value.scale)


def _add(a: Value, b: Value) -> Wide:
    a, b = _widened(a), _widened(b)
    first, second = _reach(a), _reach(b)
    top = np.maximum(first, second)
    mantissa = times(a.mantissa, np.exp(first - top)) + times(b.mantissa, np.exp(second - top))
    return Wide(mantissa, np.where(mantissa == 0, 0.0, top))


def _multiply(a: Value, b: Value) -> Wide:
    a, b = _widened(a), _widened(b)
    return Wide(times(a.mantissa, b.mantissa), a.scale + b.scale)


def _divide(a: Value, b: Value) -> Wide:
    a, b = _widened(a), _widened(b)
    return Wide(np.divide(a.mantissa, b.mantissa), a.scale - b.scale)


def _log(value: Value) -> Value:
    value = _widened(value)
    return np.log(value.mantissa) + value.scale


def _power(base: Value, exponent: Value) -> Wide:
    base, exponent = _widened(base), plain(exponent)
    if np.ndim(exponent) == 0 and abs(exponent) <= 3:
        return Wide(np.power(base.mantissa, exponent), base.scale * exponent)
    sign = np.where(base.mantissa < 0, np.power(-1.0, exponent), 1.0)
    return _exponential(times(exponent, np.log(np.abs(base.mantissa)) + base.scale), sign)


def _log1p(value: Value) -> Value:
    near = plain(value)
    return np.where(np.isfinite(near), np.log1p(near), _log(value))


def _less_one(power: Wide, near: Value) -> Wide:
    return _choose(np.isfinite(near), near, power)


def _choose(condition: Value, a: Value, b: Value) -> Wide:
    a, b = _widened(a), _widened(b)
    return Wide(np.where(condition, a.mantissa, b.mantissa), np.where(condition, a.scale, b.scale))


def _on_mantissa(function: Callable[[Value], Value]) -> Callable[[Value], Wide]:
    return lambda value: Wide(function(_widened(value).mantissa), _widened(value).scale)


_ON_WIDE: dict[str, Callable[..., Value]] = {
    "add": _add,
    "mul": _multiply,
    "div": _divide,
    "pow": _power,
    "log": _log,
    "log1p": _log1p,
    "choose": _choose,
    "neg": _on_mantissa(np.negative),
    "abs": _on_mantissa(np.abs),
    "sqrt": lambda value: _power(value, 0.5),
    "exp": lambda value: _exponential(plain(value)),
    "expm1": lambda value: _less_one(_exponential(plain(value)), np.expm1(plain(value))),
}


def _log_binomial(top: Value, bottom: Value) -> Value:
    return -np.log1p(top) - special.betaln(bottom + 1, top - bottom + 1)


def _scaled_bessel(scaled: Callable[..., Value], factor: float) -> Callable[..., Value]:
    """SciPy gives up on a large argument, where two terms of the expansion are exact."""

    def mantissa(order: Value, x: Value) -> Value:
        correction = np.sign(math.log(factor)) * (4 * np.square(order) - 1) / 8 / x
        return np.where(
            x < 1e8, scaled(order, x), math.sqrt(factor) / np.sqrt(x) * (1 + correction)
        )

    return mantissa


_scaled_i = _scaled_bessel(special.ive, 1 / (2 * math.pi))
_scaled_k = _scaled_bessel(special.kve, math.pi / 2)

# Functions that leave the range of floats, with or without a signal.
_FAR_OUT: dict[str, Callable[..., Wide]] = {
    "gamma": lambda x: _exponential(special.gammaln(x), special.gammasgn(x)),
    "factorial": lambda x: _exponential(special.gammaln(x + 1), special.gammasgn(x + 1)),
    "beta": lambda a, b: _exponential(special.betaln(a, b)),
    "binomial": lambda top, bottom: _exponential(_log_binomial(top, bottom)),
    "bessel_i": lambda order, x: _exponential(np.abs(x), _scaled_i(order, x)),
    "bessel_k": lambda order, x: _exponential(-x, _scaled_k(order, x)),
    "normal_pdf": lambda x: _exponential(-np.square(x) / 2, 1 / math.sqrt(2 * math.pi)),
    "normal_cdf": lambda x: _exponential(special.log_ndtr(x)),
    "erfc": lambda x: _exponential(special.log_ndtr(-math.sqrt(2) * x), 2.0),
    "cosh": lambda x: _exponential(np.abs(x), 0.5),
    "sech": lambda x: _exponential(-np.abs(x), 2.0),
    "sinh": lambda x: _exponential(np.abs(x), -np.expm1(-2 * np.abs(x)) * np.sign(x) / 2),
    "csch": lambda x: _exponential(-np.abs(x), -2 * np.sign(x) / np.expm1(-2 * np.abs(x))),
}


class WideArithmetic(ArrayArithmetic):
    """It also has the functions of `stable.py`. `pole` is the value of 1/0."""

    def __init__(self, pole: float) -> None:
        super().__init__()
        self.pole = pole
        self.operations |= {
            "mul": np.multiply,
            "log1p": np.log1p,
            "expm1": np.expm1,
            "log_gamma": special.gammaln,
        }

    def apply(self, name: str, *args: Value) -> Value:
        if name in _ON_WIDE and Wide not in map(type, args):
            try:
                with np.errstate(all="raise"):
                    return self.operations[name](*args)
            except FloatingPointError:
                pass
        with np.errstate(all="ignore"):
            if name in _ON_WIDE:
                result = _ON_WIDE[name](*args)
                if name in ("pow", "div"):
                    result = _choose(np.isinf(result.mantissa), result.mantissa * self.pole, result)
                return _narrowed(result)
            args = tuple(map(plain, args))
            result = self.operations[name](*args)
            if name in _FAR_OUT:
                inside = (np.abs(result) > _SMALLEST) & (np.abs(result) < _LARGEST)
                if not inside.all():
                    return _narrowed(_choose(inside, result, _FAR_OUT[name](*args)))
            return result

    def total(self, values: Value) -> Value:
        if type(values) is not Wide:
            return super().total(values)
        with np.errstate(all="ignore"):
            reach = _reach(values)
            top = np.max(reach, axis=-1, keepdims=reach.ndim > 1)
            mantissa = super().total(times(values.mantissa, np.exp(reach - top)))
            return _narrowed(Wide(mantissa, np.where(mantissa == 0, 0.0, top)))

    def spread(self, value: Value, size: int) -> Value:
        if type(value) is Wide:
            return Wide(super().spread(value.mantissa, size), value.scale)
        return super().spread(value, size)


def _narrowed(value: Value) -> Value:
    if type(value) is Wide:
        value = _widened(value)
        if np.max(np.abs(value.scale)) < _MODERATE:
            return (value.mantissa * np.exp(value.scale))[()]
    return value


WIDE = WideArithmetic(pole=math.nan)
"""For values: 0 times 1/0 is a limit that only algebra could take."""
WIDE_WITH_POLES = WideArithmetic(pole=math.inf)
"""For derivatives, in which the slope of 0 ln 0 is 0 times 1/0."""
