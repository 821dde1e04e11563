"""Rewriting formulas so that rounding does not spoil them, and 80 digits for when it still does."""

import math
from collections.abc import Callable

import mpmath

from derive.algebra.normal import add, negative, terms
from derive.notation.arithmetic import PreciseArithmetic, Value
from derive.notation.tree import (
    HALF,
    MINUS_ONE,
    ONE,
    E,
    Formula,
    call,
    node,
    rel,
    rewrite,
)


def stable(formula: Formula) -> Formula:
    """The same normal formula, for `WIDE` and `MANY_DIGITS` alone. It is no longer normal."""
    return rewrite(formula, _stable)


def _stable(part: Formula) -> Formula:
    if part.op == "add" and len(part.args) == 2:
        for first, second in (part.args, part.args[::-1]):
            if first == ONE and (difference := _from_one(negative(second))):
                return difference
            if first == MINUS_ONE and (difference := _from_one(second)):
                return node("neg", difference)
    if (
        part.op == "pow"
        and part.args[1].names
        and part.args[0].op == "add"
        and ONE in part.args[0].args
    ):
        # (1 + tiny)^huge is not 1.
        return node("pow", E, node("mul", part.args[1], _stable(call("log", part.args[0]))))
    if not part.is_call("log"):
        return part
    inner = part.args[0]
    if inner.is_call("gamma"):
        return call("log_gamma", *inner.args)
    if inner.is_call("factorial"):
        return call("log_gamma", add(*inner.args, ONE))
    if inner.op == "add" and ONE in inner.args:
        return call("log1p", add(*(term for term in terms(inner) if term != ONE)))
    if inner.op == "neg" and inner.args[0].is_call("expm1"):
        power = call("exp", *inner.args[0].args)
        return node("cases", call("log1p", node("neg", power)), rel(power, "<", HALF), part, ONE)
    return part


def _from_one(formula: Formula) -> Formula | None:
    """1 - formula, where a function of its own keeps the digits that a subtraction would lose."""
    if formula.is_call("normal_cdf"):
        return call("normal_cdf", node("neg", *formula.args))
    if formula.is_call("erf"):
        return call("erfc", *formula.args)
    if formula.op != "pow" or formula.args[1].op == "num":
        return None
    base, exponent = formula.args
    if base.op == "num" and base.value <= 0:
        return None
    logarithm = exponent if base == E else node("mul", exponent, _stable(call("log", base)))
    return node("neg", call("expm1", logarithm))


def _log_gamma(x: Value) -> Value:
    return mpmath.loggamma(x) if x > 0 else math.inf if x == 0 else math.nan


def _polygamma(order: Value, x: Value) -> Value:
    """By differences, which is many times quicker than mpmath's own series."""
    if not 0 < x < math.inf:
        return math.nan
    if order != 1:
        return mpmath.psi(int(order), x)
    step = x * mpmath.cbrt(mpmath.eps)
    return (mpmath.digamma(x + step) - mpmath.digamma(x - step)) / (2 * step)


class ManyDigits(PreciseArithmetic):
    """Use it inside `mpmath.workdps(digits)`. `exact` takes a float to such a number."""

    def __init__(self, digits: int, exact: Callable[[float], Value]) -> None:
        super().__init__()
        self.digits, self.exact = digits, exact
        self.operations |= {
            "log1p": lambda x: mpmath.log1p(x) if x >= -1 else math.nan,
            "expm1": lambda x: mpmath.expm1(x) if x < 1 else self.apply("exp", x) - 1,
            "log_gamma": _log_gamma,
            # Unlike most functions, these two stay quick for a huge argument.
            "digamma": lambda x: mpmath.digamma(x) if x > 0 else math.nan,
            "polygamma": _polygamma,
        }


MANY_DIGITS = ManyDigits(80, mpmath.mpf)
AS_TYPED = ManyDigits(120, lambda value: mpmath.mpf(str(value)))
"""Takes 0.1 to be a tenth, which the float is not. What it changes wholly was only rounding."""
