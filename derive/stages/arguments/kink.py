"""A sum of absolute values: the slope counts observations, so the peak is a quantile."""

from collections.abc import Iterator

from derive.algebra.expansion import expand, isolate, linear_parts
from derive.algebra.factoring import factor
from derive.algebra.interval import Sign
from derive.algebra.inversion import invert
from derive.algebra.normal import (
    add,
    divide,
    function,
    mul,
    negative,
    split,
    subtract,
    terms,
    times_each,
)
from derive.algebra.signs import is_positive, trend
from derive.algebra.sums import total_of_terms
from derive.notation.tree import (
    HALF,
    ONE,
    SIZE,
    TWO,
    Formula,
    equal,
    named,
    node,
    rel,
    sym,
    walk,
)
from derive.stages.arguments.equation import context
from derive.stages.arguments.placement import case_split, peak_at, place
from derive.stages.constraints import mentions
from derive.stages.score import partial
from derive.stages.search import Move, Search
from derive.stages.verification import Claim
from derive.steps import Line, Slots, Stage, Step


def kink(search: Search) -> Iterator[Move]:
    for name in search.remaining:
        move = _quantile(name, search)
        if move:
            yield move


def _quantile(name: str, search: Search) -> Move | None:
    ends, unknown = search.smooth_range(name), sym(name)
    if ends is None:
        return None
    score = add(*(_with_sums_split(term, name) for term in terms(search.scores[name].whole)))
    signs = {
        p for p in walk(score) if p.op == "sum" and p.args[0].is_call("sign") and name in p.names
    }
    if len(signs) != 1:
        return None
    (balance,) = signs
    sides = _sides(balance.args[0].args[0], name, search)
    parts = linear_parts(score, balance)
    if not sides or not parts:
        return None
    observed, level, direction = sides
    # With k values below the level, the signs of (observed - level) add up to n - 2k.
    scale = factor(parts[0] if direction > 0 else negative(parts[0]))
    share = expand(factor(mul(HALF, add(ONE, divide(parts[1], mul(SIZE, scale))))))
    facts = search.facts
    if mentions(share, search.remaining) or not all(
        is_positive(positive, facts) for positive in (scale, share, subtract(ONE, share))
    ):
        return None
    position = mul(SIZE, share)
    low = node("order", observed, function("ceil", position))
    high = node("order", observed, add(function("floor", position), ONE))
    peak = node("median", observed) if share == HALF else low
    values = [_undo(level, value, unknown, search) for value in (peak, low, high)]
    placement = values[0] and place(peak_at(name, values[0]), ends, search)
    if not placement or not (values[0] and values[1] and values[2]):
        return None

    shown = [search.show(f) for f in (observed, level)]
    below = named(
        search.model.unused("k", "c", "r"),
        node("sum", node("indicator", rel(shown[0], "<", shown[1]))),
    )
    slope = search.show(
        mul(TWO, scale, subtract(position, below))
        if share != HALF
        else mul(scale, subtract(SIZE, mul(TWO, below)))
    )
    slots: Slots = context(name, search) | {
        "observed": shown[0],
        "level": shown[1],
        "position": search.show(position),
        "median": share == HALF,
    }
    slots["count"] = equal(below, *below.args)
    lines = (Line(equal(partial(name), slope)),)
    result = slots["result"] = equal(unknown, search.show(values[0]))
    claims = (
        Claim(Step(Stage.SOLVE, "slope_by_count", slots, lines), search.points),
        Claim(Step(Stage.MAXIMUM, "quantile", slots), search.at({name: values[0]}), (result,)),
        *case_split(peak_at(name, values[0]), placement, search),
    )
    ties = {} if placement.clipped_at else {name: (values[1], values[2])}
    return Move({name: placement.value}, claims, placement.provisos, ties=ties)


def _with_sums_split(term: Formula, name: str) -> Formula:
    outside, inside = split(term, lambda part: part.op == "sum" and name in part.names)
    if inside.op != "sum":
        return term
    return times_each(outside, total_of_terms(expand(inside.args[0])))


def _sides(gap: Formula, name: str, search: Search) -> tuple[Formula, Formula, int] | None:
    """(g, u, s) where the gap has the sign of s (g(x_i) - u), and u rises with the parameter."""
    unknown, facts = sym(name), search.facts
    gap = expand(gap)
    slope_sign = trend(gap, unknown, facts)
    observed = add(*(term for term in terms(gap) if term.indexed))
    level = subtract(observed, gap)
    if name in observed.names:
        observed, level = isolate(gap, unknown) or observed, unknown
    elif slope_sign is Sign.POSITIVE:
        observed, level = negative(observed), negative(level)
    if name in observed.names or slope_sign not in (Sign.POSITIVE, Sign.NEGATIVE):
        return None
    return observed, level, -slope_sign.direction


def _undo(level: Formula, value: Formula, unknown: Formula, search: Search) -> Formula | None:
    moves = invert(level, value, unknown, search.facts)
    if moves is None or not all(is_positive(p, search.facts) for m in moves for p in m.positive):
        return None
    return moves[-1].right if moves else value
