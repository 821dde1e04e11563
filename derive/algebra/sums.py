"""Sums over the observations as statistics: opened to free the parameters, and tidied."""

from functools import partial

from derive.algebra.expansion import expand
from derive.algebra.facts import Facts
from derive.algebra.normal import (
    add,
    base_and_exponent,
    depends,
    factors,
    is_singular,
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
from derive.notation.tree import ONE, SIZE, STATISTICS, ZERO, Formula, node, walk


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
        summands = (part for term in terms(body) for part in terms(_of_binary(term, facts, name)))
        return add(*(_total_with_exponents_split(term) for term in summands))

    return transform(formula, opened)


def _of_binary(term: Formula, facts: Facts, name: str | None) -> Formula:
    """Where d is 0 or 1: d^2 is d, d(1 - d) is 0, and g(d) is (1 - d) g(0) + d g(1)."""
    for d, choices in facts.choices.items():
        if d.op != "obs" or set(choices) != {ZERO, ONE} or not depends(term, d):
            continue
        rest, own = split(term, partial(_holds_only, d))
        off, on = (substitute(own, {d: value}) for value in (ZERO, ONE))
        if (ZERO in (off, on) or name in own.names) and not is_singular(add(off, on)):
            return add(mul(rest, off, subtract(ONE, d)), mul(rest, on, d))
    return term


def _holds_only(column: Formula, formula: Formula) -> bool:
    parts = {part for part in walk(formula) if part.op == "obs" or part.op in STATISTICS}
    return parts == {column}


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


def with_means(formula: Formula, every: bool = False) -> Formula:
    """Write each sum of x_i (or `every` sum) as n times the mean. `normal` undoes it."""
    sums = (n for n in walk(formula) if n.op == "sum" and (every or n.args[0].op == "obs"))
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
