"""The exact values of factorials and their kin, which the derivation itself leaves as written."""

import math
from fractions import Fraction

from derive.algebra.normal import divide, is_integer, mul, power, transform
from derive.notation.tree import HALF, PI, Formula, Rational, num

_LARGEST_ARGUMENT = 200


def evaluated(formula: Formula) -> Formula:
    """Of a normal formula."""
    return transform(formula, _value)


def _value(part: Formula) -> Formula:
    if not part.is_call("factorial", "gamma", "binomial", "beta") or not all(
        arg.op == "num" and abs(arg.value) <= _LARGEST_ARGUMENT for arg in part.args
    ):
        return part
    a, b = part.args[0].value, part.args[-1].value
    if part.value == "binomial" and is_integer(part.args[1]) and b >= 0:
        return num(Fraction(math.prod(a - k for k in range(b)), math.factorial(b)))
    above, below = {
        "factorial": ([a + 1], []),
        "gamma": ([a], []),
        "binomial": ([a + 1], [b + 1, a - b + 1]),
        "beta": ([a, b], [a + b]),
    }[part.value]
    if not all(x > 0 and x.denominator <= 2 for x in (*above, *below)):
        return part
    return divide(mul(*map(_gamma, above)), mul(*map(_gamma, below)))


def _gamma(x: Rational) -> Formula:
    """At a positive multiple of one half."""
    falling = num(math.prod(x - k for k in range(1, math.ceil(x))))
    return falling if x.denominator == 1 else mul(falling, power(PI, HALF))
