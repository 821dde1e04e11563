"""In an exponential family the score equations set each statistic to its expected value."""

from collections.abc import Iterator

from derive.algebra.derivative import NotDifferentiable, derivative
from derive.algebra.expansion import expand, isolate
from derive.algebra.factoring import factor
from derive.algebra.interval import Sign
from derive.algebra.inversion import invert
from derive.algebra.linear import solve_linear
from derive.algebra.normal import (
    base_and_exponent,
    divide,
    factors,
    looks_negative,
    negative,
    power,
    split,
    substitute,
    subtract,
    times_each,
)
from derive.algebra.signs import is_nonnegative, is_positive
from derive.algebra.tidy import factored, length, shortest, termwise
from derive.notation.tree import SIZE, TWO, ZERO, Formula, equal, rel, sym, weight
from derive.stages.arguments.family import Family, full_family
from derive.stages.constraints import mentions
from derive.stages.provisos import provisos_for
from derive.stages.search import Move, Search, in_working_order
from derive.stages.verification import Claim
from derive.steps import Line, Slots, Stage, Step

_MOST_PARAMETERS = 6
_LONGEST_PROVISO = 12
"""Beyond this it is clearer to ask that the estimate lie in its range."""

_Equation = tuple[Formula, Formula]
"""A function of the parameters, and the statistic that it equals."""


def moments(search: Search) -> Move | None:
    """All the parameters at once, where the equations can then be solved one after another."""
    names = search.remaining
    smooth = all(name in search.scores and not search.is_whole(name) for name in names)
    family = full_family(search) if smooth and len(names) <= _MOST_PARAMETERS else None
    equations = _expectations(family, search) if family else None
    solved = _in_turn(equations, search) if equations else None
    if not (family and equations and solved):
        return None
    values, margins = solved
    provisos = _inside(values, margins, search)
    points = [p for p in search.at(values, margins) if all(p(f) > 0 for f in provisos or ())]
    if provisos is None or not points:
        return None
    slots: Slots = {"statistics": tuple(map(search.plain, family.natural))}
    means = (equal(search.show(mean), search.show(expected)) for expected, mean in equations)
    results = (equal(sym(name), search.show(search.tidy(v))) for name, v in values.items())
    vanishing = tuple(equal(search.plain(search.scores[name].whole), ZERO) for name in names)
    claims = (
        Claim(Step(Stage.SOLVE, "moments", slots, tuple(map(Line, means))), points, vanishing),
        Claim(Step(Stage.SOLVE, "in_turn", {}, tuple(map(Line, results))), points),
        family.concavity(search),
    )
    return Move(values, claims, provisos, stationary=True)


def _expectations(family: Family, search: Search) -> list[_Equation] | None:
    names, facts = search.remaining, search.facts
    parts = (*family.natural.values(), negative(divide(family.rest, SIZE)))
    try:
        expected = solve_linear([[derivative(p, sym(name)) for p in parts] for name in names])
    except NotDifferentiable:
        return None
    if expected is None:
        return None
    pairs = zip(expected, family.natural, strict=True)
    found = (
        (shortest(factored(e, facts), expand(e)), divide(statistic, SIZE)) for e, statistic in pairs
    )
    return sorted(found, key=lambda equation: weight(equation[0]))


def _in_turn(
    equations: list[_Equation], search: Search
) -> tuple[dict[str, Formula], list[Formula]] | None:
    """The values, and what must be positive for them to exist. A long one keeps its name."""
    values: dict[str, Formula] = {}
    margins: list[Formula] = []
    while equations:
        unknowns = [name for name in search.remaining if name not in values]
        choices = (
            (equation, *solution)
            for equation in sorted(equations, key=lambda e: len(e[0].names.intersection(unknowns)))
            for solution in _solutions(*equation, unknowns, search)
        )
        chosen = next(choices, None)
        if chosen is None:
            return None
        used, name, value, needs = chosen
        is_put_in = mentions(value, unknowns) or length(value) == 1
        table = {sym(name): value} if is_put_in else {}
        equations = [(_put(e[0], table), e[1]) for e in equations if e is not used]
        values = {other: _put(v, table) for other, v in values.items()} | {name: value}
        margins = [*(_put(margin, table) for margin in margins), *needs]
    return in_working_order(values), margins


def _put(formula: Formula, table: dict[Formula, Formula]) -> Formula:
    changed = substitute(formula, table)
    return formula if changed == formula else shortest(changed, factor(changed))


def _solutions(
    left: Formula, right: Formula, unknowns: list[str], search: Search
) -> Iterator[tuple[str, Formula, list[Formula]]]:
    for name in (name for name in unknowns if name in left.names):
        value = isolate(subtract(left, right), sym(name))
        if value:
            spread = times_each(*split(value, lambda part: part.op == "add"))
            value = shortest(value, termwise(spread, search.facts))
            parts = map(base_and_exponent, factors(value))
            yield name, value, [power(base, TWO) for base, k in parts if looks_negative(k)]
        elif moves := invert(left, right, sym(name), search.facts):
            yield name, moves[-1].right, [margin for move in moves for margin in move.positive]


def _inside(
    values: dict[str, Formula], margins: list[Formula], search: Search
) -> tuple[Formula, ...] | None:
    """The provisos that put the solution in the range. None if a closed end may take over."""
    table = {sym(name): value for name, value in values.items()}
    found: list[Formula] = []
    for margin in margins:
        needs = provisos_for(margin, search.facts)
        if needs is None:
            return None
        found += needs
    facts = search.facts.assuming(*(rel(margin, ">", ZERO) for margin in margins))
    for constraint in search.constraints:
        margin = substitute(constraint.margin, table)
        needs = () if is_positive(margin, facts) else provisos_for(margin, search.facts)
        is_open = constraint.sign is Sign.POSITIVE
        if needs is None or not (
            is_open or (constraint.sign.direction and is_nonnegative(margin, search.facts))
        ):
            return None
        if is_open:
            found += needs if sum(map(length, needs)) <= _LONGEST_PROVISO else (constraint.margin,)
    return tuple(dict.fromkeys(found))
