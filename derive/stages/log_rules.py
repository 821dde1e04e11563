"""The rules that take a written logarithm apart, in the order in which they are tried."""

from collections.abc import Callable
from typing import NamedTuple

from derive.algebra.derivative import log_by_gammas
from derive.algebra.facts import Facts
from derive.algebra.layout import written
from derive.algebra.normal import (
    coefficient_and_rest,
    factors,
    is_integer,
    mul,
    negative,
    normal,
    terms,
)
from derive.algebra.powers import nonnegative_factors
from derive.algebra.signs import is_nonnegative
from derive.notation.tree import (
    HALF,
    MINUS_ONE,
    ONE,
    PI,
    TWO,
    E,
    Formula,
    call,
    node,
    num,
)


class Term(NamedTuple):
    """A normal coefficient times a written formula, or times the logarithm of one."""

    coefficient: Formula
    body: Formula
    logged: bool = True


def _nonnegative(formula: Formula, facts: Facts) -> bool:
    return is_nonnegative(normal(formula), facts)


def _product(body: Formula, facts: Facts) -> list[Term] | None:
    if body.op != "mul" or not body.names:
        return None
    parts = [part for arg in body.args for part in factors(arg)]
    # The whole is positive, so one factor of unknown sign is positive too.
    if sum(not _nonnegative(part, facts) for part in parts) > 1:
        return None
    numbers = [part for part in parts if part.op in ("num", "decimal", "const")]
    if len(numbers) > 1:
        parts = [node("mul", *numbers), *(part for part in parts if part not in numbers)]
    return [Term(ONE, part) for part in parts if part != ONE]


def _exponential(body: Formula, facts: Facts) -> list[Term] | None:
    if body.is_call("exp") or (body.op == "pow" and body.args[0] == E):
        return [Term(ONE, body.args[-1], logged=False)]
    return None


def _quotient(body: Formula, facts: Facts) -> list[Term] | None:
    if body.op != "div" or not (body.names or body.args[0] == ONE):
        return None
    top, bottom = body.args
    if not _nonnegative(bottom, facts) and not _nonnegative(top, facts):
        return None
    return [Term(ONE, top)] * (top != ONE) + [Term(MINUS_ONE, bottom)]


def _power(body: Formula, facts: Facts) -> list[Term] | None:
    if body.is_call("sqrt"):
        return [Term(HALF, body.args[0])]
    if body.op != "pow":
        return None
    base, exponent = body.args[0], normal(body.args[1])
    if _nonnegative(base, facts):
        return [Term(exponent, base)]
    if is_integer(exponent):
        return [Term(exponent, base if exponent.value % 2 else call("abs", base))]
    # A negative base would need a whole exponent.
    whole = any(variable.value in exponent.names for variable in facts.integers)
    return None if whole else [Term(exponent, base)]


def _signed_product(body: Formula, facts: Facts) -> list[Term] | None:
    """Negative factors are turned round in pairs."""
    product = normal(body)
    if body.op not in ("mul", "div", "neg") or product.op != "mul" or not body.names:
        return None
    parts = [part for part in nonnegative_factors(product, facts) if part != ONE]
    if len(parts) < 2:
        return None
    return [Term(ONE, written(part)) for part in parts]


def _definition(body: Formula, facts: Facts) -> list[Term] | None:
    if body.is_call("normal_pdf"):
        exponent = written(mul(num(-1), HALF, normal(node("pow", body.args[0], TWO))))
        root = call("sqrt", node("mul", TWO, PI))
        return [Term(MINUS_ONE, root), Term(ONE, exponent, logged=False)]
    if body.is_call("beta") and body.names:
        logs = map(coefficient_and_rest, terms(log_by_gammas(normal(body))))
        return [Term(num(count), written(rest.args[0])) for count, rest in logs if rest.args]
    return None


RULES: dict[str, Callable[[Formula, Facts], list[Term] | None]] = {
    "log_of_product": _product,
    "log_of_exponential": _exponential,
    "log_of_quotient": _quotient,
    "log_of_power": _power,
    "log_of_positive_factors": _signed_product,
    "by_definition": _definition,
}


def shown(term: Term) -> Formula:
    body = call("log", term.body) if term.logged else term.body
    number, _ = coefficient_and_rest(term.coefficient)
    flipped = number < 0 or all(coefficient_and_rest(t)[0] < 0 for t in terms(term.coefficient))
    size = negative(term.coefficient) if flipped else term.coefficient
    if size != ONE:
        front = written(size)
        if not term.logged:
            return written(mul(term.coefficient, normal(body)))
        body = node("mul", *factors(front), body)
    if flipped:
        return body.args[0] if body.op == "neg" else node("neg", body)
    return body
