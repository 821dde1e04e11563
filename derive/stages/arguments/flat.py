"""The likelihood does not change with a parameter, as long as the data allow its value."""

from collections.abc import Iterator

from derive.algebra.expansion import expand
from derive.algebra.factoring import is_zero
from derive.algebra.normal import add, function, mul
from derive.notation.tree import HALF, Formula, sym
from derive.stages.arguments.equation import context
from derive.stages.constraints import is_whole
from derive.stages.search import Move, Search
from derive.stages.verification import Claim
from derive.steps import Line, Stage, Step


def flat(search: Search) -> Iterator[Move]:
    for name in search.remaining:
        if not any(name in c.margin.names and c.margin.uses_data for c in search.constraints):
            continue
        every = search.ranges[name]
        if not every or name not in search.scores or not is_zero(search.scores[name].collected):
            continue
        ends = every.tightest(search.facts)
        if not (ends.lower and ends.upper):
            continue
        low = function("max", *(end.value for end in ends.lower))
        high = function("min", *(end.value for end in ends.upper))
        middle = expand(mul(HALF, add(low, high)))
        if search.is_whole(name):
            if not (is_whole(low, search.facts) and is_whole(high, search.facts)):
                continue
            middle = function("floor", middle)
        closed = ("<=" if all(end.closed for end in side) else "<" for side in ends)
        allowed = Formula("rel", (search.show(low), sym(name), search.show(high)), tuple(closed))
        step = Step(Stage.SOLVE, "flat", context(name, search), (Line(allowed),))
        claim = Claim(step, search.at({name: middle}))
        yield Move({name: middle}, (claim,), ties={name: (low, high)}, flat=True)
