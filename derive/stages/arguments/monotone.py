"""No flat point: the derivative keeps one sign, so the best value is an end of the range."""

import math
from collections.abc import Iterator

from derive.algebra.expansion import expand
from derive.algebra.interval import Sign
from derive.algebra.normal import function, mul, subtract
from derive.algebra.signs import sign
from derive.notation.tree import INFINITY, ZERO, Formula, equal, node, num, rel, sym
from derive.stages.arguments.equation import context
from derive.stages.constraints import Constraint, is_whole, mentions
from derive.stages.provisos import proviso_slots, provisos_for
from derive.stages.score import partial
from derive.stages.search import Ending, Move, Search
from derive.stages.verification import Claim
from derive.steps import Outcome, Slots, Stage, Step

_FAR = (0.02, 20, -20)


def _rise(name: str, search: Search) -> tuple[int, tuple[Formula, ...], Claim] | None:
    """The direction in which the likelihood rises, the provisos, and the step that shows it."""
    if name not in search.scores or search.ranges[name] is None:
        return None
    score = search.scores[name]
    if _takes_both_signs(score.collected, name, search):
        return None
    for form in dict.fromkeys((score.whole, score.collected)):
        direction = sign(form, search.facts).direction
        provisos = provisos_for(mul(num(direction), form), search.facts) if direction else None
        if provisos is None or any(mentions(proviso, search.remaining) for proviso in provisos):
            continue
        statement = rel(search.show(form), ">" if direction > 0 else "<", ZERO)
        implied = (statement, equal(partial(name), statement.args[0]))
        step = Step(Stage.SOLVE, "no_flat_point", context(name, search) | {"sign": statement})
        points = search.points_where(provisos)
        return direction, provisos, Claim(step, points, implied[: 1 + search.is_enveloped])
    return None


def _takes_both_signs(slope: Formula, name: str, search: Search) -> bool:
    """A few far values of the parameter often save the search for a proof."""
    far = (p.moved({name: p.values[name] * k}) for p in search.points[:1] for k in _FAR)
    inside = (p for p in far if all(map(p.satisfies, search.facts.conditions)))
    seen = [value for p in (*search.points, *inside) if abs(value := p(slope)) > 1e-6]
    return bool(seen) and min(seen) < 0 < max(seen)


def monotone(search: Search) -> Iterator[Move]:
    for name in search.remaining:
        trend, every = _rise(name, search), search.ranges[name]
        if not trend or not every:
            continue
        direction, provisos, shown = trend
        closed = [end.value for end in every.tightest(search.facts).side(direction) if end.closed]
        if not closed:
            continue
        value = function("min" if direction > 0 else "max", *closed)
        if search.is_whole(name) and not is_whole(value, search.facts):
            value = function("floor" if direction > 0 else "ceil", value)
        points = search.at({name: value}, provisos)
        if not all(math.isfinite(point(search.log_likelihood)) for point in points):
            continue  # The density has a pole there.
        constraints = []
        for side in (-1, 1):
            for end in (end for end in every.side(side) if not end.closed):
                margin = expand(mul(num(side), subtract(end.value, value)))
                if mentions(margin, search.remaining):
                    constraints.append(Constraint(margin, Sign.POSITIVE))
                else:
                    provisos += provisos_for(margin, search.facts) or ()
        result = equal(sym(name), search.show(search.tidy(value)))
        slots: Slots = context(name, search) | {"rises": direction > 0, "result": result}
        claims = shown, Claim(Step(Stage.MAXIMUM, "end_of_range", slots), points, (result,))
        yield Move({name: value}, claims, provisos, constraints=tuple(constraints))


def never_reached(search: Search) -> Ending | None:
    """The likelihood rises all the way to an end that the range does not include."""
    for name in search.remaining:
        trend, every = _rise(name, search), search.ranges[name]
        if not trend or not every:
            continue
        direction, provisos, shown = trend
        ends = every.tightest(search.facts).side(direction)
        if len(ends) > 1 or any(end.closed for end in ends):
            continue
        infinite = INFINITY if direction > 0 else node("neg", INFINITY)
        slots = context(name, search) | {"end": search.show(ends[0].value) if ends else infinite}
        step = Step(Stage.MAXIMUM, "never_reached", {**slots, **proviso_slots(provisos, search)})
        return Ending(Outcome.NO_MAXIMUM, (shown, Claim(step)), provisos=provisos)
    return None
