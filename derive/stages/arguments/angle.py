"""A derivative of the form S cos(t) - C sin(t), whose peak is the direction of (C, S)."""

from collections.abc import Iterator

from derive.algebra.expansion import expand
from derive.algebra.normal import (
    add,
    depends,
    function,
    looks_negative,
    mul,
    negative,
    power,
    subtract,
    terms,
    transform,
)
from derive.algebra.signs import is_nonnegative
from derive.algebra.sums import open_sums
from derive.notation.tree import PI, TWO, ZERO, Formula, equal, node, rel, sym, walk
from derive.stages.arguments.equation import (
    by_kernel,
    clear,
    context,
    distinct,
    multiplied,
    set_to_zero,
)
from derive.stages.constraints import Range
from derive.stages.search import Move, Search
from derive.stages.verification import Claim
from derive.steps import Line, Slots, Stage, Step

_TURN = mul(TWO, PI)


def angle(search: Search) -> Iterator[Move]:
    for name in search.remaining:
        move = _direction(name, search)
        if move:
            yield move


def _direction(name: str, search: Search) -> Move | None:
    ends, unknown = search.smooth_range(name), sym(name)
    score = search.scores[name].whole if ends else ZERO
    if not ends or not any(p.is_call("sin", "cos") and name in p.names for p in walk(score)):
        return None
    opened = open_sums(transform(score, lambda p: addition_formula(p, unknown)), search.facts, name)
    cleared = clear(opened, name, search)
    parts = by_kernel(cleared.numerator, name) if cleared else {}
    sine, cosine = function("sin", unknown), function("cos", unknown)
    if not cleared or set(parts) != {sine, cosine}:
        return None
    across, along = parts[cosine], negative(parts[sine])
    value = _within_one_turn(function("atan2", across, along), ends, search)
    if value is None:
        return None
    provisos = (*cleared.provisos, add(power(across, TWO), power(along, TWO)))
    numerator = search.plain(subtract(mul(across, cosine), mul(along, sine)))
    lines = [
        set_to_zero(score, search),
        Line(equal(search.plain(opened), ZERO), "addition_formula"),
        multiplied(equal(numerator, ZERO), cleared.multiplier, search),
        Line(
            equal(function("tan", unknown), node("div", search.plain(across), search.plain(along))),
            "rearrange",
        ),
    ]
    slots: Slots = context(name, search) | {
        "across": search.plain(across),
        "along": search.plain(along),
        "wrapped": not value.is_call("atan2"),
        "periodic": not (ends.lower or ends.upper),
    }
    points = search.at({name: value}, provisos)
    result = slots["result"] = equal(unknown, search.show(value))
    claims = (
        Claim(Step(Stage.SOLVE, "set_to_zero", slots, distinct(lines)), points),
        Claim(Step(Stage.MAXIMUM, "quadrant", slots), points, (result,)),
    )
    return Move({name: value}, claims, provisos, stationary=True)


def addition_formula(part: Formula, unknown: Formula) -> Formula:
    if not part.is_call("sin", "cos") or not depends(part, unknown):
        return part
    summands = terms(expand(part.args[0]))
    own = add(*(term for term in summands if depends(term, unknown)))
    rest = subtract(add(*summands), own)

    def sin_and_cos(u: Formula) -> tuple[Formula, Formula]:
        if looks_negative(u):
            return negative(function("sin", negative(u))), function("cos", negative(u))
        return function("sin", u), function("cos", u)

    (sin_a, cos_a), (sin_b, cos_b) = sin_and_cos(rest), sin_and_cos(own)
    if part.value == "sin":
        return add(mul(sin_a, cos_b), mul(cos_a, sin_b))
    return subtract(mul(cos_a, cos_b), mul(sin_a, sin_b))


def _within_one_turn(direction: Formula, ends: Range, search: Search) -> Formula | None:
    """atan2 lies in (-pi, pi]; a range that starts higher takes one more turn where needed."""
    lows, highs = ([end.value for end in side] for side in ends)

    def covers(low: Formula) -> bool:
        gaps = [subtract(low, e) for e in lows] + [subtract(e, add(low, _TURN)) for e in highs]
        return all(is_nonnegative(gap, search.facts) for gap in gaps)

    if covers(negative(PI)):
        return direction
    if covers(ZERO):
        return add(direction, mul(_TURN, node("indicator", rel(direction.args[0], "<", ZERO))))
    return None
