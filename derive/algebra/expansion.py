"""Multiplying out, and reading a formula as a polynomial."""

from derive.algebra.normal import (
    add,
    base_and_exponent,
    depends,
    factors,
    is_integer,
    mul,
    negative,
    power,
    split,
    terms,
)
from derive.notation.tree import ONE, ZERO, Formula

_HIGHEST_POWER = 8


def expand(formula: Formula, variable: Formula | None = None) -> Formula:
    """Multiply out the brackets (those that hold `variable`, if one is given).

    Arguments of functions, exponents and the bodies of sums are left as they are.
    """
    if formula.op not in ("add", "mul", "pow") or (variable and not depends(formula, variable)):
        return formula
    if formula.op == "add":
        return add(*(expand(term, variable) for term in formula.args))
    brackets, plain = [], []
    for factor in factors(formula):
        base, exponent = base_and_exponent(factor)
        if (
            base.op == "add"
            and is_integer(exponent)
            and 0 < exponent.value <= _HIGHEST_POWER
            and (not variable or depends(base, variable))
        ):
            brackets += [expand(base, variable)] * exponent.value
        else:
            plain.append(factor)
    if not brackets:
        return formula
    product = mul(*plain)
    for bracket in brackets:
        product = add(*(mul(a, b) for a in terms(product) for b in terms(bracket)))
    # A root times itself may have uncovered another bracket.
    return expand(product, variable) if product != formula else product


def collect(formula: Formula, variable: Formula) -> dict[Formula, Formula]:
    """Each function of `variable` that a term holds, with its coefficient. 1 keys the rest."""
    groups: dict[Formula, list[Formula]] = {}
    for term in terms(expand(formula, variable)):
        coefficient, kernel = split(term, lambda factor: depends(factor, variable))
        groups.setdefault(kernel, []).append(coefficient)
    return {kernel: add(*parts) for kernel, parts in groups.items()}


def linear_parts(formula: Formula, variable: Formula) -> tuple[Formula, Formula] | None:
    """(a, b) such that the formula is a * variable + b, if there are such."""
    parts = collect(formula, variable)
    slope, intercept = parts.pop(variable, ZERO), parts.pop(ONE, ZERO)
    return None if parts else (slope, intercept)


def isolate(formula: Formula, variable: Formula) -> Formula | None:
    """The value of `variable` at which a formula that is linear in it vanishes."""
    parts = linear_parts(formula, variable)
    if not parts or parts[0] == ZERO:
        return None
    slope, intercept = parts
    if slope.op == "num":
        return expand(mul(negative(intercept), power(slope, negative(ONE))))
    return mul(negative(intercept), power(slope, negative(ONE)))
