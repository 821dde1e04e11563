"""Sums over the observations as statistics: opened to free the parameters, and tidied."""

from derive.algebra.expansion import expand
from derive.algebra.facts import Facts
from derive.algebra.normal import (
    add,
    base_and_exponent,
    factors,
    looks_negative,
    mul,
    negative,
    power,
    split,
    substitute,
    subtract,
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
    """Where d is 0 or 1, d^2 is d and d(1 - d) is 0."""
    for variable, choices in facts.choices.items():
        if variable.op == "obs" and set(choices) == {ZERO, ONE}:
            at = [{p: substitute(p, {variable: d}) for p in factors(term)} for d in (ZERO, ONE)]
            rest, own = split(term, lambda p: p.indexed and at[0][p].op == at[1][p].op == "num")  # noqa: B023
            off, on = (substitute(own, {variable: d}) for d in (ZERO, ONE))
            if ZERO in (off, on):
                term = mul(rest, add(mul(off, subtract(ONE, variable)), mul(on, variable)))
    return term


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


def with_plain_means(formula: Formula) -> Formula:
    """Write the mean only where a sum of x_i stands divided by n."""

    def mean(part: Formula) -> Formula:
        if part.op != "mul":
            return part
        exponents = dict(map(base_and_exponent, part.args))
        for base, exponent in exponents.items():
            if base.op == "sum" and base.args[0].op == "obs":
                size = exponents.get(SIZE)
                if size and looks_negative(size) != looks_negative(exponent):
                    shares = (power(base, negative(exponent)), power(SIZE, exponent))
                    return mean(mul(part, *shares, power(node("mean", *base.args), exponent)))
        return part

    return transform(formula, mean) if formula.uses_data else formula
