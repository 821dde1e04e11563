"""A score equation with no closed form, in the form that a textbook would give it."""

from collections.abc import Iterator
from typing import NamedTuple

from derive.algebra.expansion import expand
from derive.algebra.normal import (
    add,
    base_and_exponent,
    coefficient_and_rest,
    divide,
    factors,
    is_integer,
    looks_negative,
    mul,
    negative,
    normal,
    power,
    split,
    substitute,
    subtract,
    terms,
    times_each,
)
from derive.algebra.powers import split_logs
from derive.algebra.signs import is_positive
from derive.algebra.sums import with_means
from derive.algebra.tidy import factored, length, shortest
from derive.notation.tree import ONE, SIZE, TWO, ZERO, Formula, equal, node, num, sym, walk
from derive.stages.arguments.equation import by_kernel, clear, context, multiplied
from derive.stages.constraints import mentions
from derive.stages.score import is_inside_a_sum, partial
from derive.stages.search import Search
from derive.stages.verification import Claim
from derive.steps import Line, Stage, Step

# In units of length: what it is worth to have the data on one side alone, and as means.
_WORTH_OF_SEPARATION, _WORTH_OF_MEANS = 8, 4
_WITH_REARRANGING = {
    "collect": "rearrange",
    "multiply_by": "multiply_and_rearrange",
    "divide_by": "divide_and_rearrange",
}


class _Scaled(NamedTuple):
    """`residual` is the derivative times the positive `multiplier`."""

    multiplier: Formula
    residual: Formula


def reduce_equation(name: str, search: Search) -> tuple[Claim, Formula, Formula]:
    """The step, the written equation, and a positive multiple of the derivative."""
    score = search.scores[name].collected
    multiplier, residual = min(_scalings(score, name, search), key=lambda s: _cost(s, search))
    left, right = _sides(residual, search)
    turned = _reads_better_turned(left, right)
    if turned:
        left, right = negative(left), negative(right)
    if right == ZERO:
        right = negative(add(*filter(looks_negative, terms(left))))
        left = add(left, right)
    equation = equal(search.show(left), search.show(right))
    first = equal(search.show(score, in_order=True), ZERO)
    lines = [Line(first)]
    if equation != first:
        scaled = multiplied(equation, multiplier, search)
        lines.append(Line(equation, _WITH_REARRANGING[scaled.reason], scaled.slots))
    # With no root at hand, what the lines claim is checked as an identity.
    difference = node("add", equation.args[turned], node("neg", equation.args[not turned]))
    implied = [equal(node("mul", search.plain(multiplier), first.args[0]), difference)]
    if search.is_enveloped:
        implied.append(equal(partial(name), first.args[0]))
    step = Step(Stage.SOLVE, "set_to_zero", context(name, search), tuple(lines))
    return Claim(step, search.points, tuple(implied), lines_hold=False), equation, normal(residual)


def _sides(residual: Formula, search: Search) -> tuple[Formula, Formula]:
    left = add(*(term for term in terms(residual) if mentions(term, search.remaining)))
    return left, subtract(left, residual)


def _cost(scaled: _Scaled, search: Search) -> int:
    left, right = _sides(scaled.residual, search)
    alike = len(search.remaining) == 1 or not left.uses_data
    has_means = SIZE in walk(scaled.multiplier) and right.uses_data and alike
    mixed = _WORTH_OF_SEPARATION * left.uses_data
    return length(scaled.residual) + mixed - _WORTH_OF_MEANS * has_means


def _scalings(score: Formula, name: str, search: Search) -> Iterator[_Scaled]:
    facts = search.facts
    known = {sym(other): search.values[other] for other in search.settled if other in score.names}
    forms = dict.fromkeys((score, expand(substitute(score, known)) if known else score))
    for multiplier in dict.fromkeys(_multipliers(score, sym(name))):
        for form in forms if is_positive(multiplier, facts) else ():
            plain = times_each(multiplier, form)
            apart = split_logs(with_means(plain), facts) if SIZE in walk(multiplier) else plain
            for residual in dict.fromkeys((plain, apart, expand(apart))):
                left, right = _sides(residual, search)
                if not left.uses_data:
                    left = shortest(left, factored(left, facts))
                yield _Scaled(multiplier, subtract(left, right))
    cleared = None if is_inside_a_sum(score, name) else clear(score, name, search)
    if cleared and not cleared.provisos:
        parts = by_kernel(cleared.numerator, name)
        order = sorted(parts, key=lambda kernel: -_degree(kernel))
        polynomial = add(*(mul(search.tidy(divide(parts[k], SIZE)), k) for k in order))
        yield _Scaled(divide(cleared.multiplier, SIZE), polynomial)


def _multipliers(score: Formula, unknown: Formula) -> Iterator[Formula]:
    """Ways to clear n, a factor of every term, a power of the unknown, or a sum in front."""
    first, *others = (split(term, lambda part: part.uses_data)[0] for term in terms(score))
    number, rest = coefficient_and_rest(first)
    shared = mul(*(f for f in factors(rest) if f != SIZE and all(f in factors(o) for o in others)))
    for common in (ONE, shared, mul(num(max(number, -number)), shared)):
        yield divide(ONE, common)
        yield divide(ONE, mul(SIZE, common))
    yield divide(unknown, SIZE)
    yield divide(power(unknown, TWO), SIZE)
    if SIZE not in walk(score):
        parts = (part for term in terms(score) for part in factors(term))
        yield from (divide(ONE, part) for part in parts if part.op == "sum" and not part.names)


def _degree(kernel: Formula) -> int:
    exponent = base_and_exponent(kernel)[1]
    return 0 if kernel == ONE else exponent.value if is_integer(exponent) else 1


def _reads_better_turned(left: Formula, right: Formula) -> bool:
    minus = [looks_negative(term) for side in (left, right) for term in terms(side) if term != ZERO]
    if 2 * sum(minus) != len(minus):
        return 2 * sum(minus) > len(minus)
    return looks_negative(terms(left)[0]) if len(terms(right)) > 1 else looks_negative(right)
