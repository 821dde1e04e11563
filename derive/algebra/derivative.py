"""Derivatives of normal formulas."""

from collections.abc import Callable

from derive.algebra.normal import (
    add,
    depends,
    divide,
    function,
    log,
    looks_negative,
    mul,
    negative,
    power,
    subtract,
    total,
)
from derive.notation.tree import HALF, MINUS_ONE, ONE, PI, TWO, ZERO, E, Formula, num, pairs


class NotDifferentiable(Exception):
    """No rule gives this derivative."""


def _square(x: Formula) -> Formula:
    return power(x, TWO)


def _inverse_root(x: Formula) -> Formula:
    return power(x, negative(HALF))


def _bell(x: Formula) -> Formula:
    return mul(TWO, _inverse_root(PI), power(E, negative(_square(x))))


def _product(x: Formula, *names: str) -> Formula:
    return mul(*(function(name, x) for name in names))


_OF_ONE_ARGUMENT: dict[str, Callable[[Formula], Formula]] = {
    "log": lambda x: power(x, MINUS_ONE),
    "abs": lambda x: function("sign", x),
    "gamma": lambda x: _product(x, "gamma", "digamma"),
    "factorial": lambda x: mul(function("factorial", x), function("digamma", add(x, ONE))),
    "digamma": lambda x: function("polygamma", ONE, x),
    "zeta": lambda x: function("zeta_derivative", ONE, x),
    "erf": _bell,
    "erfc": lambda x: negative(_bell(x)),
    "normal_pdf": lambda x: mul(MINUS_ONE, x, function("normal_pdf", x)),
    "normal_cdf": lambda x: function("normal_pdf", x),
    "sin": lambda x: function("cos", x),
    "cos": lambda x: negative(function("sin", x)),
    "tan": lambda x: power(function("cos", x), num(-2)),
    "sec": lambda x: _product(x, "sec", "tan"),
    "csc": lambda x: negative(_product(x, "csc", "cot")),
    "cot": lambda x: negative(_product(x, "csc", "csc")),
    "sinh": lambda x: function("cosh", x),
    "cosh": lambda x: function("sinh", x),
    "tanh": lambda x: _product(x, "sech", "sech"),
    "sech": lambda x: negative(_product(x, "sech", "tanh")),
    "csch": lambda x: negative(_product(x, "csch", "coth")),
    "coth": lambda x: negative(_product(x, "csch", "csch")),
    "asin": lambda x: _inverse_root(subtract(ONE, _square(x))),
    "acos": lambda x: negative(_inverse_root(subtract(ONE, _square(x)))),
    "atan": lambda x: divide(ONE, add(ONE, _square(x))),
    "asinh": lambda x: _inverse_root(add(ONE, _square(x))),
    "acosh": lambda x: _inverse_root(subtract(_square(x), ONE)),
    "atanh": lambda x: divide(ONE, subtract(ONE, _square(x))),
}
_LOGARITHMIC: dict[str, Callable[[Formula], Formula]] = {
    "abs": lambda x: power(x, MINUS_ONE),
    "cosh": lambda x: function("tanh", x),
    "sinh": lambda x: function("coth", x),
}


def derivative(formula: Formula, variable: Formula) -> Formula:
    """The derivative in a symbol or any other atom. That of |u| holds away from u = 0."""
    if formula == variable:
        return ONE
    if not depends(formula, variable):
        return ZERO
    args = formula.args
    match formula.op:
        case "add":
            return add(*(derivative(term, variable) for term in args))
        case "mul":
            return add(
                *(
                    mul(*args[:k], derivative(factor, variable), *args[k + 1 :])
                    for k, factor in enumerate(args)
                    if depends(factor, variable)
                )
            )
        case "pow":
            return _of_power(formula, variable)
        case "sum":
            slope = derivative(args[0], variable)
            return negative(total(negative(slope))) if looks_negative(slope) else total(slope)
        case "call":
            return _of_call(formula, variable)
        case "cases" if not any(depends(condition, variable) for condition in args[1::2]):
            pieces = ((derivative(value, variable), where) for value, where in pairs(args))
            return formula.with_args(tuple(part for piece in pieces for part in piece))
    raise NotDifferentiable(formula)


def _of_power(formula: Formula, variable: Formula) -> Formula:
    base, exponent = formula.args
    parts = []
    if depends(base, variable):
        lowered = power(base, subtract(exponent, ONE))
        if base.op == "mul":  # (x/a)^k gives -(k/a)(x/a)^k, with the power as it was written.
            lowered = formula
            parts.append(mul(exponent, lowered, divide(derivative(base, variable), base)))
        else:
            parts.append(mul(exponent, lowered, derivative(base, variable)))
    if depends(exponent, variable):
        parts.append(mul(formula, log(base), derivative(exponent, variable)))
    return add(*parts)


def _of_call(formula: Formula, variable: Formula) -> Formula:
    name, args = formula.value, formula.args
    if name == "log" and args[0].is_call(*_LOGARITHMIC):
        inner = args[0].args[0]
        return mul(_LOGARITHMIC[args[0].value](inner), derivative(inner, variable))
    if name in _OF_ONE_ARGUMENT:
        return mul(_OF_ONE_ARGUMENT[name](args[0]), derivative(args[0], variable))
    if name in ("beta", "binomial"):
        return mul(formula, derivative(log_by_gammas(formula), variable))
    if len(args) == 2 and not depends(args[0], variable):
        outer = _in_second_argument(name, *args)
        if outer:
            return mul(outer, derivative(args[1], variable))
    raise NotDifferentiable(formula)


def _in_second_argument(name: str, order: Formula, x: Formula) -> Formula | None:
    raised = function(name, add(order, ONE), x)
    if name in ("polygamma", "zeta_derivative"):
        return raised
    if name in ("bessel_i", "bessel_k"):
        sign = num(1 if name == "bessel_i" else -1)
        return add(mul(sign, raised), mul(divide(order, x), function(name, order, x)))
    return None


def log_by_gammas(formula: Formula) -> Formula:
    """The logarithm of a beta function or a binomial coefficient, in gamma functions."""
    a, b = formula.args
    if formula.value == "beta":
        above, below = [a, b], [add(a, b)]
    else:
        above, below = [add(a, ONE)], [add(b, ONE), add(subtract(a, b), ONE)]
    return subtract(*(add(*(log(function("gamma", x)) for x in side)) for side in (above, below)))
