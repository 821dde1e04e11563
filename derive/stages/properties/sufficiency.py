"""Sufficient statistics, by factorising the likelihood."""

from collections.abc import Iterator, Sequence

from derive.algebra.expansion import expand
from derive.algebra.layout import written
from derive.algebra.normal import add, subtract, terms
from derive.algebra.sums import open_sums
from derive.algebra.tidy import shortest
from derive.notation.tree import Formula, apply, call, equal, node, sym, walk
from derive.notation.value import Point
from derive.stages.constraints import inequality, mentions, support_constraints
from derive.stages.properties.statistics import outermost_statistics
from derive.stages.verification import require
from derive.steps import Line, Slots, Solution, Stage, Step


def sufficiency(solution: Solution, whole: Formula, points: Sequence[Point]) -> Iterator[Step]:
    """`whole` is the log-likelihood."""
    model = solution.model
    opened = whole
    for name in model.parameters:
        opened = open_sums(opened, model.facts, name)
    margins = [bound.margin for bound in support_constraints(model)]
    moving = add(*(term for term in terms(opened) if mentions(term, model.parameters)))
    found = dict.fromkeys(part for f in (moving, *margins) for part in outermost_statistics(f))
    stuck = tuple(written(part) for part in found if mentions(part, model.parameters))
    if stuck:
        slots: Slots = {"stuck": stuck[0], "one_column": len(model.columns) == 1}
        yield Step(Stage.SUFFICIENCY, "no_reduction", slots)
        return
    moving, rest = shortest(moving, expand(moving)), subtract(opened, moving)
    require(equal(call("log", model.likelihood_symbol), node("add", moving, rest)), points)
    # What holds only covariates is fixed by the design, and is no statistic of the responses.
    statistics = tuple(
        written(part)
        for part in found
        if any(leaf.op == "obs" and leaf.value in model.responses for leaf in walk(part))
    )
    g, h = (sym(model.unused(*letters)) for letters in (("g", "G"), ("h", "H")))
    slots = {
        "g": g,
        "h": h,
        "product": equal(apply("L"), node("mul", g, h)),
        "parameters": tuple(map(sym, model.parameters)),
        "allowed": tuple(inequality(margin, ">=") for margin in margins),
        "statistics": statistics,
        "several": len(statistics) > 1,
        "covariates": tuple(map(sym, model.covariates)),
    }
    lines = (
        equal(call("log", g), written(moving, True)),
        equal(call("log", h), written(rest, True)),
    )
    yield Step(Stage.SUFFICIENCY, "factorisation", slots, tuple(map(Line, lines)))
    yield Step(Stage.SUFFICIENCY, "sufficient", slots)
