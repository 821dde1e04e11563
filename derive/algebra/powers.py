"""The rules for powers and logarithms that hold only for some signs."""

from derive.algebra.derivative import log_by_gammas
from derive.algebra.facts import Facts
from derive.algebra.normal import (
    add,
    function,
    is_integer,
    log,
    mul,
    negative,
    power,
    times_each,
    transform,
)
from derive.algebra.signs import is_nonnegative, sign
from derive.notation.tree import MINUS_ONE, Formula, num


def nonnegative_factors(product: Formula, facts: Facts) -> list[Formula]:
    """Factors, none negative, of a product that is not negative."""
    known, unknown = [], []
    for part in product.args:
        direction = sign(part, facts).direction
        if direction:
            known.append(part if direction > 0 else negative(part))
        if direction <= 0:
            unknown.append(MINUS_ONE if direction else part)
    return [*known, mul(*unknown)]


def split_powers(formula: Formula, facts: Facts) -> Formula:
    """(ab)^k = a^k b^k, (a^2)^k = |a|^(2k) and |a| = a, where the signs allow."""

    def split(part: Formula) -> Formula:
        if part.is_call("abs"):
            inner = part.args[0]
            direction = sign(inner, facts).direction
            if direction:
                return inner if direction > 0 else negative(inner)
            if inner.op == "mul":
                return mul(*(split(function("abs", piece)) for piece in inner.args))
        if part.op != "pow" or is_integer(part.args[1]):
            return part
        base, exponent = part.args
        if base.op == "mul":
            pieces = nonnegative_factors(base, facts)
            if base not in pieces:
                return mul(*(split(power(piece, exponent)) for piece in pieces))
        if base.op == "pow":
            return power(split(function("abs", base.args[0])), mul(base.args[1], exponent))
        return part

    return transform(formula, split)


def split_logs(formula: Formula, facts: Facts, name: str | None = None) -> Formula:
    """Take apart each logarithm (each that holds the symbol `name`, if one is given)."""

    def split(part: Formula) -> Formula:
        if not part.is_call("log") or (name and name not in part.names):
            return part
        inner = part.args[0]
        if inner.op == "mul":
            pieces = nonnegative_factors(inner, facts)
            return part if inner in pieces else add(*(split(log(piece)) for piece in pieces))
        if inner.op == "pow":
            base, exponent = inner.args
            if is_integer(exponent) and exponent.value % 2 == 0 and not is_nonnegative(base, facts):
                base = function("abs", base)
            return times_each(exponent, split(log(base)))
        if inner.op == "num" and inner.value.numerator == 1:
            return negative(log(num(inner.value.denominator)))
        if inner.is_call("beta"):
            return log_by_gammas(inner)
        return part

    return transform(formula, split)
