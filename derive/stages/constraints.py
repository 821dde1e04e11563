"""Where the parameters may lie: their own ranges, and what the support adds through the data."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from derive.algebra.expansion import expand, isolate, linear_parts
from derive.algebra.facts import Facts, comparisons
from derive.algebra.interval import Sign
from derive.algebra.inversion import invert
from derive.algebra.layout import written
from derive.algebra.normal import (
    add,
    depends,
    function,
    is_integer,
    looks_negative,
    negative,
    substitute,
    subtract,
    terms,
)
from derive.algebra.signs import is_nonnegative, sign, trend
from derive.model.model import Model
from derive.notation.tree import ONE, ZERO, Formula, links, node, obs, rel, sym, walk


@dataclass(frozen=True)
class Constraint:
    """`margin` has this sign. It holds parameters, and the data only through statistics."""

    margin: Formula
    sign: Sign = Sign.NONNEGATIVE


class End(NamedTuple):
    value: Formula
    closed: bool


class Range(NamedTuple):
    """Every end holds at once; a side with none is unbounded."""

    lower: tuple[End, ...]
    upper: tuple[End, ...]

    def side(self, direction: int) -> tuple[End, ...]:
        return self.upper if direction > 0 else self.lower

    def tightest(self, facts: Facts) -> "Range":
        """Without the ends that others imply."""
        return Range(_tightest(self.lower, -1, facts), _tightest(self.upper, 1, facts))


class UnreadSupport(Exception):
    """The support depends on a parameter in a way that gives no bound on order statistics."""


def inequality(margin: Formula, operator: str = ">") -> Formula:
    """`margin > 0`, written with no minus signs and with the data on the left."""
    above = add(*(term for term in terms(margin) if not looks_negative(term)))
    below = subtract(above, margin)
    if below == ZERO and len(terms(above)) == 2 and not above.uses_data:
        number, rest = sorted(terms(above), key=lambda term: term.op != "num")
        if number.op == "num":
            return rel(written(rest), operator, written(negative(number)))
    if above.op == "num" or (below.uses_data and not above.uses_data):
        return rel(written(below), operator.replace(">", "<"), written(above))
    return rel(written(above), operator, written(below))


def closed(
    condition: Formula, chosen: Callable[[Formula, Formula], object] | None = None
) -> Formula:
    """With <= for < and >= for >, in every link or in those whose sides are `chosen`."""
    if condition.op != "rel":
        return condition
    operators = (
        f"{operator}=" if operator in ("<", ">") and (not chosen or chosen(a, b)) else operator
        for a, operator, b in links(condition)
    )
    return Formula("rel", condition.args, tuple(operators))


def mentions(formula: Formula, names: Iterable[str]) -> bool:
    return not formula.names.isdisjoint(names)


def moving_support(model: Model) -> tuple[Formula, ...]:
    """The conditions of the support that hold a parameter, at observation i."""
    return tuple(model.indexed(c) for c in model.support if mentions(c, model.parameters))


def space_constraints(model: Model) -> list[Constraint]:
    conditions = (*model.space, *moving_support(model))
    return [
        Constraint(margin, its_sign)
        for condition in conditions
        for margin, its_sign in _comparisons(condition, model)
        if mentions(margin, model.parameters) and not margin.indexed
    ]


def _comparisons(condition: Formula, model: Model) -> list[tuple[Formula, Sign]]:
    """|u| <= h is left out, since its two halves are there. A positive whole number is >= 1."""
    return [
        (subtract(margin, ONE), Sign.NONNEGATIVE)
        if its_sign is Sign.POSITIVE and is_whole(margin, model.facts)
        else (margin, its_sign)
        for margin, its_sign in comparisons(condition)
        if its_sign is Sign.NONZERO or not any(negative(t).is_call("abs") for t in terms(margin))
    ]


def is_whole(formula: Formula, facts: Facts) -> bool:
    if formula.op in ("add", "mul", "sum", "smallest", "largest") or formula.is_call(
        "min", "max", "abs"
    ):
        return all(is_whole(arg, facts) for arg in formula.args)
    return is_integer(formula) or formula in facts.integers


def support_constraints(model: Model) -> list[Constraint]:
    """A strict end is taken as closed."""
    found = []
    for condition in moving_support(model):
        margins = _comparisons(condition, model)
        if not margins or not all(its_sign.direction for _, its_sign in margins):
            raise UnreadSupport
        found += [
            Constraint(_at_every_observation(margin, model))
            for margin, _ in margins
            if margin.indexed and mentions(margin, model.parameters)
        ]
    return _with_moduli(found)


def _with_moduli(bounds: list[Constraint]) -> list[Constraint]:
    """-h <= x_(1) and x_(n) <= h are one bound, max |x_i| <= h."""
    for upper in bounds:
        for extreme in (negative(term) for term in terms(upper.margin)):
            if extreme.op != "largest":
                continue
            reach = add(upper.margin, extreme)
            lower = Constraint(add(reach, node("smallest", *extreme.args)))
            if lower in bounds:
                both = Constraint(subtract(reach, node("largest", function("abs", *extreme.args))))
                return _with_moduli([both, *(b for b in bounds if b not in (lower, upper))])
    return bounds


def strict_margins(model: Model) -> list[Formula]:
    """What a strict end of the support that holds a parameter asks to be positive."""
    return [
        margin
        for condition in moving_support(model)
        for margin, its_sign in _comparisons(condition, model)
        if its_sign is Sign.POSITIVE and margin.indexed and mentions(margin, model.parameters)
    ]


def _at_every_observation(margin: Formula, model: Model) -> Formula:
    """A formula that is not negative exactly when `margin` is not, for every i."""
    facts = model.facts
    for variable in (None, *map(obs, model.responses), *map(sym, model.parameters)):
        form = expand(margin)
        if variable:
            parts = linear_parts(margin, variable)
            slope = sign(parts[0], facts) if parts else Sign.UNKNOWN
            if slope not in (Sign.POSITIVE, Sign.NEGATIVE):
                continue
            form = subtract(variable, isolate(margin, variable) or ZERO)
            form = form if slope is Sign.POSITIVE else negative(form)
        observed = add(*(term for term in terms(form) if term.indexed))
        if observed == ZERO:
            return form
        if not mentions(observed, model.parameters):
            return add(subtract(form, observed), smallest(observed, facts))
    raise UnreadSupport


def smallest(body: Formula, facts: Facts) -> Formula:
    """The least value over the sample, through an order statistic where the body is monotone."""
    columns = list(dict.fromkeys(part for part in walk(body) if part.op == "obs"))
    direction = trend(body, columns[0], facts).direction if len(columns) == 1 else 0
    if direction:
        extreme = node("smallest" if direction > 0 else "largest", columns[0])
        return substitute(body, {columns[0]: extreme})
    return (
        negative(node("largest", negative(body)))
        if looks_negative(body)
        else node("smallest", body)
    )


def range_of(name: str, constraints: Iterable[Constraint], facts: Facts) -> Range | None:
    """The ends for one parameter, given the others. None if its values are not one interval."""
    unknown = sym(name)
    sides: dict[int, list[End]] = {1: [], -1: []}
    for constraint in constraints:
        margin = constraint.margin
        if not depends(margin, unknown):
            continue
        direction = trend(margin, unknown, facts).direction if constraint.sign.direction else 0
        value = direction and isolate(margin, unknown)
        if direction and not value:
            moves = invert(margin, ZERO, unknown, facts)
            if moves and all(is_nonnegative(p, facts) for move in moves for p in move.positive):
                value = moves[-1].right
        if not value:
            return None
        sides[-direction].append(End(value, constraint.sign is Sign.NONNEGATIVE))
    return Range(tuple(sides[-1]), tuple(sides[1]))


def _tightest(ends: tuple[End, ...], direction: int, facts: Facts) -> tuple[End, ...]:
    kept = list(dict.fromkeys(ends))
    for end in sorted(kept, key=lambda end: (end.value.uses_data, not end.closed)):
        gaps = (subtract(end.value, other.value) for other in kept if other is not end)
        if any(is_nonnegative(gap if direction > 0 else negative(gap), facts) for gap in gaps):
            kept.remove(end)
    return tuple(kept)
