"""A score equation with its denominators cleared, and the lines that lead there."""

from dataclasses import dataclass

from derive.algebra.expansion import collect
from derive.algebra.factoring import factor
from derive.algebra.layout import join
from derive.algebra.normal import (
    add,
    base_and_exponent,
    depends,
    divide,
    factors,
    looks_negative,
    mul,
    negative,
    power,
    split,
)
from derive.algebra.signs import sign
from derive.algebra.tidy import factored
from derive.notation.tree import MINUS_ONE, ONE, ZERO, Formula, equal, node, num, sym, weight
from derive.stages.provisos import provisos_for
from derive.stages.search import Search
from derive.steps import Line, Slots


@dataclass(frozen=True)
class Cleared:
    """`numerator` is the derivative times `multiplier`, which is positive given the provisos."""

    numerator: Formula
    multiplier: Formula
    provisos: tuple[Formula, ...]


def clear(score: Formula, name: str, search: Search) -> Cleared | None:
    """None if every factor that holds the parameter keeps one sign."""
    unknown, facts = sym(name), search.facts
    parts = factors(factored(score, facts))
    mixed = [p for p in parts if p.op == "add" and p.uses_data and depends(p, unknown)]
    kept, dropped = [], []
    for part in parts:
        direction = 0 if [part] == mixed else sign(part, facts).direction
        if direction <= 0:
            kept.append(MINUS_ONE if direction else part)
        if direction:
            dropped.append(part if direction > 0 else negative(part))
    # A denominator of unknown sign is multiplied out as a square.
    for part in list(kept):
        base, exponent = base_and_exponent(part)
        if looks_negative(exponent):
            kept.append(power(base, mul(exponent, num(-2))))
            dropped.append(power(base, mul(exponent, num(2))))
    numerator, multiplier = mul(*kept), divide(ONE, mul(*dropped))
    provisos = provisos_for(divide(ONE, multiplier), facts)
    if (
        not depends(numerator, unknown)
        or provisos is None
        or any(depends(p, unknown) for p in provisos)
    ):
        return None
    if numerator.op == "mul" and len(numerator.args) == 2 and numerator.args[0] == MINUS_ONE:
        numerator = negative(numerator.args[1])
    return Cleared(numerator, multiplier, provisos)


def by_kernel(numerator: Formula, name: str) -> dict[Formula, Formula]:
    parts = collect(numerator, sym(name))
    return {kernel: c for kernel, c in parts.items() if factor(c) != ZERO}


def from_kernels(
    parts: dict[Formula, Formula], search: Search, descending: bool = False
) -> Formula:
    """The written polynomial, with each coefficient in its shortest form."""
    ordered = sorted(
        parts.items(), key=lambda part: weight(part[0]) + (part[0] != ONE), reverse=descending
    )
    if not descending:
        return search.plain(add(*(mul(signed_tidy(c, search), kernel) for kernel, c in ordered)))
    return join(
        [_coefficient_first(signed_tidy(c, search), kernel, search) for kernel, c in ordered]
    )


def _coefficient_first(coefficient: Formula, kernel: Formula, search: Search) -> Formula:
    if coefficient.op == "add" and kernel != ONE:
        return node("mul", search.plain(coefficient), search.plain(kernel))
    return search.plain(mul(coefficient, kernel))


def signed_tidy(coefficient: Formula, search: Search) -> Formula:
    """With a minus sign in front, where it is negative."""
    if coefficient.op != "add":
        return coefficient
    if looks_negative(coefficient) or sign(coefficient, search.facts).direction < 0:
        return mul(MINUS_ONE, search.tidy_with_sums(negative(coefficient)))
    return search.tidy_with_sums(coefficient)


def multiplied(equation: Formula, multiplier: Formula, search: Search) -> Line:
    top, _ = split(multiplier, lambda part: looks_negative(base_and_exponent(part)[1]))
    if top == ONE or (top.op == "num" and top.value.numerator == 1):
        if multiplier == ONE:
            return Line(equation, "collect")
        return Line(equation, "divide_by", {"factor": search.show(divide(ONE, multiplier))})
    return Line(equation, "multiply_by", {"factor": search.show(multiplier)})


def set_to_zero(score: Formula, search: Search) -> Line:
    return Line(equal(search.show(score, in_order=True), ZERO))


def distinct(lines: list[Line]) -> tuple[Line, ...]:
    """Without the lines that repeat the one above."""
    kept = lines[:1]
    for line in lines[1:]:
        if line.formula.args[:2] != kept[-1].formula.args[:2]:
            kept.append(line)
        elif len(line.formula.args) > len(kept[-1].formula.args):
            kept[-1] = Line(line.formula, kept[-1].reason, kept[-1].slots)
    return tuple(kept)


def context(name: str, search: Search) -> Slots:
    """The slots that say which parameter is meant, and what the others are doing."""
    return {
        "parameter": sym(name),
        "others": search.others(name),
        "earlier": search.earlier(name),
        "several_others": len(search.remaining) > 2,
        "alone": len(search.model.parameters) == 1,
    }
