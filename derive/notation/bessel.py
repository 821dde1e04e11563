"""Modified Bessel functions in floats. A grid of values takes mpmath a hundred times as long."""

import math

HIGHEST_I, HIGHEST_K = 2000, 200
"""Orders beyond which one call to mpmath could take minutes."""
_UNDERFLOW = 750.0


def bessel_i(order: float, x: float) -> float:
    """By its power series, whose terms are all positive."""
    if not abs(order) <= HIGHEST_I or x != x:
        return math.nan
    if order < 0 and order % 1:
        reflected = 2 / math.pi * math.sin(-order * math.pi) * bessel_k(order, x)
        return bessel_i(-order, x) + reflected
    order = abs(order)
    if x == 0:
        return float(not order)
    if x < 0:
        return math.nan if order % 1 else (-1) ** int(order) * bessel_i(order, -x)
    if x > max(_UNDERFLOW, 2 * order):
        return math.inf
    total = term = math.exp(order * (math.log(x) - math.log(2)) - math.lgamma(order + 1))
    k = 0
    while term > 1e-17 * total:
        k += 1
        term *= x * x / (4 * k * (k + order))
        total += term
    return total


def bessel_k(order: float, x: float) -> float:
    """The integral of exp(-x cosh t) cosh(order t) over t > 0, by the trapezoidal rule."""
    if not (abs(order) <= HIGHEST_K and x >= 0):
        return math.nan
    if x == 0 or x > 2 * _UNDERFLOW:
        return 0.0 if x else math.inf
    order = abs(order)
    step = min(0.2, 0.5 / math.sqrt(math.hypot(x, order)))
    peak, total, k = math.asinh(order / x), math.exp(-x) / 2, 0
    while True:
        k += 1
        t = k * step
        term = math.exp(order * t - x * math.cosh(t)) * (1 + math.exp(-2 * order * t)) / 2
        total += term
        if t > peak and term <= 1e-17 * total:
            return total * step
