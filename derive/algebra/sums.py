"""Sums over the observations as statistics: opened to free the parameters, and tidied."""

from derive.algebra.expansion import expand
from derive.algebra.facts import Facts
from derive.algebra.normal import (
    add,
    base_and_exponent,
    factors,
    is_integer,
    mul,
    power,
    substitute,
    terms,
    total,
    transform,
)
from derive.algebra.powers import split_logs, split_powers
from derive.notation.tree import ONE, SIZE, ZERO, Formula, node, walk


def total_of_terms(body: Formula) -> Formula:
    return add(*map(total, terms(body)))


def open_sums(formula: Formula, facts: Facts, name: str | None = None) -> Formula:
    """Bring all that is the same for every observation out of the sums.

    With `name`, only the sums that hold that parameter, and only as far as frees it.
    """

    def opened(part: Formula) -> Formula:
        if part.op != "sum" or (name and name not in part.names):
            return part
        body = split_powers(split_logs(part.args[0], facts, name), facts)
        body = expand(body, Formula("sym", (), name) if name else None)
        summands = (_of_binary(term, facts) for term in terms(body))
        return add(*(_total_with_exponents_split(term) for term in summands))

    return transform(formula, opened)


def _of_binary(term: Formula, facts: Facts) -> Formula:
    """d^2 is d, where d is 0 or 1."""
    parts = []
    for part in factors(term):
        base, exponent = base_and_exponent(part)
        binary = set(facts.choices.get(base, ())) == {ZERO, ONE}
        parts.append(base if binary and is_integer(exponent) and exponent.value > 0 else part)
    return mul(*parts)


def _total_with_exponents_split(term: Formula) -> Formula:
    outside, inside = [], []
    for part in factors(term):
        base, exponent = base_and_exponent(part)
        if exponent.indexed and not base.indexed:
            pieces = terms(expand(exponent))
            fixed = [piece for piece in pieces if not piece.indexed]
            if fixed:
                outside.append(power(base, add(*fixed)))
                part = power(base, add(*(piece for piece in pieces if piece.indexed)))
        inside.append(part)
    return mul(*outside, total(mul(*inside)))


def with_means(formula: Formula) -> Formula:
    """Write each sum of x_i as n times the mean. `normal` undoes it."""
    sums = (n for n in walk(formula) if n.op == "sum" and n.args[0].op == "obs")
    return substitute(formula, {n: mul(SIZE, node("mean", *n.args)) for n in sums})
