"""A path along which the likelihood grows without bound, on every sample."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import mpmath

from derive.algebra.expansion import expand
from derive.algebra.facts import OPERATORS, Facts, comparisons
from derive.algebra.growth import BOUNDED, Growth, Leading, NoLeadingTerm, Order, sum_of
from derive.algebra.interval import Sign
from derive.algebra.normal import (
    add,
    divide,
    function,
    log,
    mul,
    negative,
    power,
    substitute,
    subtract,
    total,
)
from derive.algebra.signs import is_positive, sign
from derive.notation.arithmetic import DIGITS, PRECISE
from derive.notation.tree import (
    HALF,
    ONE,
    SIZE,
    ZERO,
    Formula,
    call,
    equal,
    named,
    node,
    num,
    obs,
    rel,
    sym,
    walk,
)
from derive.stages.constraints import mentions
from derive.stages.profile import profile
from derive.stages.search import Ending, Search
from derive.stages.verification import Claim
from derive.steps import Outcome, Slots, Stage, Step

_EPSILON, _ANCHOR, _TIES, _GAP = sym("#epsilon"), sym("#anchor"), sym("#ties"), obs("#gap")


@dataclass(frozen=True)
class Path:
    """One parameter tends to an end from one side, and some others are held at chosen values."""

    name: str
    end: Formula
    direction: int
    held: Mapping[str, Formula]
    extreme: Formula
    """The observation that the path closes in on."""


def unbounded(search: Search) -> Ending | None:
    model = search.model
    has_mixture = any(
        part.is_call("log")
        and part.args[0].op == "add"
        and len(part.names & set(model.parameters)) > 1
        for part in walk(search.log_density)
    )
    if len(model.responses) > 1 or model.covariates or model.discrete:
        return None
    if not has_mixture and not any(c.margin.uses_data for c in search.constraints):
        return None
    formula = profile(search)
    for path in _paths(search):
        leading = along(path, formula, search)
        if leading and leading[1] is Sign.POSITIVE and _grows_numerically(path, search):
            return _ending(path, leading[0], search)
    return None


def _paths(search: Search) -> Iterator[Path]:
    smallest = node("smallest", obs(search.model.responses[0]))
    ranges = {name: search.smooth_range(name) for name in search.remaining}
    choices: list[dict[str, Formula]] = [{}]
    for name, ends in ranges.items():
        if ends == ((), ()):
            choices.append({name: smallest})
        elif ends and not any(end.value.op != "num" for side in ends for end in side):
            span = search.facts.interval(sym(name))
            choices += [{name: v} for v in (HALF, num(2)) if span.low < v.value < span.high]
    for held in choices:
        for name in (name for name in ranges if name not in held):
            yield from paths_to_ends(name, held, search)


def paths_to_ends(name: str, held: Mapping[str, Formula], search: Search) -> Iterator[Path]:
    ends = search.smooth_range(name)
    smallest = node("smallest", obs(search.model.responses[0]))
    for direction in (-1, 1) if ends else ():
        side = ends.side(direction) if ends else ()
        if len(side) == 1:
            extremes = (p for p in walk(side[0].value) if p.op in ("smallest", "largest"))
            yield Path(name, side[0].value, direction, held, next(extremes, smallest))


def along(path: Path, formula: Formula, search: Search) -> tuple[Leading, Sign] | None:
    """The leading term and its sign, if the formula tends to an infinity along the path.

    The observations equal to the extreme one are counted apart from the rest, which lie a
    positive gap away from it.
    """
    column = _column(path.extreme.args[0], formula)
    if column is None or mentions(formula, search.settled):
        return None
    inward = 1 if path.extreme.op == "smallest" else -1
    elsewhere = add(_ANCHOR, mul(num(inward), _GAP))
    table = {sym(name): value for name, value in path.held.items()}
    table[sym(path.name)] = add(substitute(path.end, table), mul(num(-path.direction), _EPSILON))
    formula = substitute(substitute(formula, table), {path.extreme: _ANCHOR})
    facts = _facts_along(path, column, elsewhere, search)

    def atom(part: Formula) -> Leading | None:
        if part == SIZE:
            return Leading(add(_TIES, SIZE), BOUNDED)
        if part.op != "sum":
            return None
        inner = {p: p for p in walk(part.args[0]) if p.op == "sum"}
        at_extreme, at_others = (
            growth.leading(substitute(part.args[0], inner | {column: value}))
            for value in (_ANCHOR, elsewhere)
        )
        return sum_of(
            [
                Leading(mul(_TIES, at_extreme.coefficient), at_extreme.order),
                Leading(total(at_others.coefficient), at_others.order),
            ]
        )

    growth = Growth(_EPSILON, facts, atom)
    try:
        leading = growth.leading(formula)
    except NoLeadingTerm:
        return None
    return (leading, sign(leading.coefficient, facts)) if leading.order > BOUNDED else None


def _column(body: Formula, formula: Formula) -> Formula | None:
    """x_i, which may stand for |x_i| in a formula that is even in it."""
    column = body.args[0] if body.is_call("abs") else body
    if column.op != "obs":
        return None
    even = column is body or substitute(formula, {column: negative(column)}) == formula
    return column if even else None


def _facts_along(path: Path, column: Formula, elsewhere: Formula, search: Search) -> Facts:
    """What holds of the extreme observation, and of the others, wherever the path is."""
    variable = sym(column.value)
    ranges = [
        (margin, its_sign)
        for condition in search.facts.conditions
        for margin, its_sign in comparisons(condition)
        if not margin.uses_data and not mentions(margin, [path.name, *path.held])
    ]
    if column is not path.extreme.args[0]:
        ranges = [
            (variable, Sign.NONNEGATIVE),
            *(r for r in ranges if column.value not in r[0].names),
        ]
    known = [rel(_GAP, ">", ZERO), rel(_TIES, ">=", ONE)]
    for margin, its_sign in ranges:
        at_anchor, at_others = (substitute(margin, {variable: v}) for v in (_ANCHOR, elsewhere))
        known += [rel(at, OPERATORS[its_sign], ZERO) for at in (at_anchor, at_others)]
        # The others lie between the extreme observation and the far end of the support.
        if its_sign.direction > 0 and is_positive(
            expand(subtract(at_anchor, at_others)), Facts(known)
        ):
            known.append(rel(at_anchor, ">", ZERO))
    return Facts(known)


def _grows_numerically(path: Path, search: Search) -> bool:
    height = call("log", search.model.likelihood_symbol)
    with mpmath.workdps(2 * DIGITS):
        for point in search.points:
            start = point.in_arithmetic(PRECISE)
            heights = []
            for exponent in (-40, -80):
                offset = mul(num(-path.direction), power(num(10), num(exponent)))
                values = {**path.held, path.name: add(path.end, offset)}
                heights.append(search.placed(start, values)(height))
            if not -math.inf < heights[0] < heights[1]:
                return False
    return bool(search.points)


def _ending(path: Path, leading: Leading, search: Search) -> Ending:
    column = path.extreme.args[0]
    ties = named(
        search.model.unused("m", "r", "c"),
        node("sum", node("indicator", equal(column, path.extreme))),
    )
    distance = mul(num(-path.direction), add(sym(path.name), mul(num(-1), path.end)))
    order: Order = leading.order
    inverse = divide(ONE, _EPSILON)
    scale = mul(
        power(inverse, num(order.power)),
        power(log(inverse), num(order.log)),
        power(function("log", log(inverse)), num(order.log_log)),
    )
    table = {
        _EPSILON: search.tidy(distance),
        _TIES: ties,
        _ANCHOR: path.extreme,
        SIZE: add(SIZE, mul(num(-1), ties)),
    }
    slots: Slots = {
        "parameter": sym(path.name),
        "end": search.show(path.end),
        "from_below": path.direction > 0,
        "held": tuple(equal(sym(name), search.show(value)) for name, value in path.held.items()),
        "following": tuple(sym(name) for name in search.values),
        "term": search.show(substitute(mul(leading.coefficient, scale), table)),
        "ties": ties,
        "extreme": path.extreme,
        "column": column,
    }
    return Ending(Outcome.NO_MAXIMUM, (Claim(Step(Stage.MAXIMUM, "unbounded", slots)),))
