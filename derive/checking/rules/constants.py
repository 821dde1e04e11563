"""Sides that differ by something free of the parameters, openly or silently."""

import math
from collections.abc import Collection, Sequence
from itertools import combinations, pairwise, product

from derive.algebra.normal import coefficient_and_rest, factors, mul, normal, total
from derive.checking.formulas.calculus import spelled_out
from derive.checking.rules.trials import compare
from derive.deadline import check_time
from derive.judge.verdict import Truth, Verdict
from derive.notation.tree import SIZE, TWO, ZERO, E, Formula, call, hat, node, walk
from derive.notation.value import Point
from derive.steps import Solution

_MOST_TERMS, _MOST_CONSTANTS = 200, 10


def paired(points: Sequence[Point], varying: Collection[str]) -> list[Point]:
    """Two points of one sample as one, with the second's values in the place of the estimates."""
    return [
        Point(a.values, a.data, {name: b.values[name] for name in varying}, a.functions)
        for a, b in pairwise(points)
        if a.data is b.data and any(a.values[name] != b.values[name] for name in varying)
    ]


def change(formula: Formula, varying: Collection[str], operation: str = "add") -> Formula:
    """Its difference or its ratio between the two halves of a paired point."""
    settings = (part for name in varying for part in (Formula("sym", (), name), hat(name)))
    other = node("given", formula, *settings)
    return (
        node("add", formula, node("neg", other))
        if operation == "add"
        else node("div", formula, other)
    )


def differ_by_constant(
    left: Formula, right: Formula, pairs: Sequence[Point], operation: str, hasty: bool = True
) -> Verdict:
    varying = list(pairs[0].estimates) if pairs else []
    first, second = (change(side, varying, operation) for side in (left, right))
    verdict = compare(first, "=", second, pairs, hasty)
    values = ((point.each(first)[0], point.each(second)[0]) for point in pairs)
    if verdict.truth is Truth.TRUE and any(a == a and b != b for a, b in values):
        return Verdict(Truth.UNKNOWN)  # The right side vanishes where the left does not.
    return verdict


def is_positive_multiple(left: Formula, right: Formula, pairs: Sequence[Point]) -> bool:
    """Whether `left = a * right + b`, with a > 0 and both free of the parameters."""
    varying = list(pairs[0].estimates) if pairs else []
    ratio = node("div", change(left, varying), change(right, varying))
    found = [(point, point.each(ratio)[0]) for point in pairs]
    neighbours = [(a, b) for (p, a), (q, b) in pairwise(found) if p.data is q.data]
    return bool(neighbours) and all(
        a > 0 and math.isclose(a, b, rel_tol=1e-6) for a, b in neighbours
    )


def is_dropped(
    left: Formula,
    right: Formula,
    solution: Solution,
    varying: Collection[str],
    points: Sequence[Point],
) -> bool:
    """Whether the constant that two logarithms differ by was left out, and not written wrongly."""

    def constants(formula: Formula, squares: bool) -> list[Formula]:
        terms = _terms(normal(spelled_out(formula, solution)), squares)
        return [term for term in terms if term.names.isdisjoint(varying)]

    kept = constants(right, False)
    arrangements = [term for term in kept if _counts_arrangements(term)]
    if solution.model.discrete and any(SIZE in walk(term) for term in arrangements):
        # The likelihood of the counts, and not of the sequence, has such a coefficient.
        kept = [term for term in kept if term not in arrangements]
        right = node("add", right, node("neg", node("add", *arrangements)))
    if compare(node("add", ZERO, *kept), "=", ZERO, points).truth is Truth.TRUE:
        return True
    gaps = [point.each(left)[0] - point.each(right)[0] for point in points]
    for squares in (False, True):
        terms = constants(left, squares)[:_MOST_CONSTANTS]
        values = [[point.each(term)[0] for point in points] for term in terms]
        for chosen in (c for k in range(len(values) + 1) for c in combinations(values, k)):
            totals = [sum(value[k] for value in chosen) for k in range(len(points))]
            if all(abs(a - b) < 1e-7 * (1 + abs(a)) for a, b in zip(gaps, totals, strict=True)):
                return True
    return False


def _counts_arrangements(term: Formula) -> bool:
    logarithm = coefficient_and_rest(term)[1]
    inside = logarithm.args[0].args if logarithm.is_call("log") else ()
    return any(part.is_call("factorial", "binomial") for part in inside)


def _terms(formula: Formula, squares: bool) -> list[Formula]:
    """With brackets multiplied out and logarithms of products split."""
    check_time()
    args = formula.args
    if formula.op == "add":
        return [term for arg in args for term in _terms(arg, squares)]
    if formula.op == "sum":
        return [total(term) for term in _terms(args[0], squares)]
    if formula.is_call("log"):
        return _logarithms(args[0], squares)
    if formula.op == "pow" and args[1] == TWO and squares and args[0].op == "add":
        args = (args[0], args[0])
    elif formula.op != "mul":
        return [formula]
    return _products([_terms(arg, squares) for arg in args]) or [formula]


def _products(choices: list[list[Formula]]) -> list[Formula]:
    if math.prod(map(len, choices)) > _MOST_TERMS:
        return []
    return [mul(*chosen) for chosen in product(*choices)]


def _logarithms(formula: Formula, squares: bool) -> list[Formula]:
    whole = [call("log", call("abs", formula))]
    if formula.op == "cases" and len(pieces := [v for v in formula.args[::2] if v != ZERO]) == 1:
        return _logarithms(pieces[0], squares)
    if formula.op == "prod":
        return [total(term) for term in _logarithms(formula.args[0], squares)]
    if formula.op == "pow":
        base, exponent = formula.args
        terms = _terms(exponent, squares)
        return terms if base == E else _products([terms, _logarithms(base, squares)]) or whole
    # Numbers stay together, so that pi in the place of 2 pi is a wrong constant.
    numbers = [f for f in factors(formula) if not f.names and not f.uses_data and f.op != "pow"]
    others = [f for f in factors(formula) if f not in numbers]
    if formula.op != "mul" or not others:
        return whole
    parts = [mul(*numbers)] * bool(numbers) + others
    return [term for part in parts for term in _logarithms(part, squares)]
