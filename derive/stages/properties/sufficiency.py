"""Sufficient statistics, by factorising the likelihood."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial

from derive.algebra.expansion import expand
from derive.algebra.factoring import factor
from derive.algebra.layout import written
from derive.algebra.normal import add, coefficient_and_rest, mul, split, subtract, terms, transform
from derive.algebra.powers import split_logs
from derive.algebra.sums import open_sums
from derive.algebra.tidy import shortest
from derive.judge.verdict import Truth, judge
from derive.model.model import Model
from derive.notation.tree import (
    ONE,
    SIZE,
    Formula,
    Rational,
    apply,
    call,
    equal,
    node,
    num,
    sym,
    walk,
)
from derive.notation.value import Point
from derive.stages.arguments.angle import addition_formula
from derive.stages.constraints import inequality, mentions, support_constraints
from derive.stages.properties.statistics import holds_responses, outermost_statistics
from derive.stages.verification import require
from derive.steps import Line, Slots, Solution, Stage, Step


def sufficiency(solution: Solution, whole: Formula, points: Sequence[Point]) -> Iterator[Step]:
    """`whole` is the log-likelihood."""
    model = solution.model
    opened = whole
    for name in model.parameters:
        opened = transform(opened, partial(addition_formula, unknown=sym(name)))
        opened = split_logs(open_sums(opened, model.facts, name), model.facts, name)
    margins = [bound.margin for bound in support_constraints(model)]
    moving, rest = _separated(opened, model)
    found = dict.fromkeys(part for f in (moving, *margins) for part in outermost_statistics(f))
    random = [part for part in found if holds_responses(part, model)]
    stuck = tuple(written(part) for part in random if mentions(part, model.parameters))
    if stuck:
        slots: Slots = {"stuck": stuck[0], "one_column": len(model.columns) == 1}
        yield Step(Stage.SUFFICIENCY, "no_reduction", slots)
        return
    require(equal(call("log", model.likelihood_symbol), node("add", moving, rest)), points)
    in_margins = {part for margin in margins for part in outermost_statistics(margin)}
    sums = [part for part in random if part not in in_margins]
    fewer = [*_fewest(moving, sums, model, points), *(p for p in random if p in in_margins)]
    statistics = tuple(map(written, random))
    g, h = (sym(model.unused(*letters)) for letters in (("g", "G"), ("h", "H")))
    slots = {
        "g": g,
        "h": h,
        "product": equal(apply("L"), node("mul", g, h)),
        "parameters": tuple(map(sym, model.parameters)),
        "allowed": tuple(inequality(margin, ">=") for margin in margins),
        "statistics": statistics,
        "fewer": tuple(map(written, fewer)) if 0 < len(fewer) < len(random) else (),
        "several": len(fewer or random) > 1,
        "covariates": tuple(map(sym, model.covariates)),
    }
    lines = (
        equal(call("log", g), written(moving, True)),
        equal(call("log", h), written(rest, True)),
    )
    yield Step(Stage.SUFFICIENCY, "factorisation", slots, tuple(map(Line, lines)))
    yield Step(Stage.SUFFICIENCY, "sufficient", slots)


def _separated(whole: Formula, model: Model) -> tuple[Formula, Formula]:
    """The terms that hold a parameter, and the rest. A bracket that hides neither kind from the
    other stays, where that is shorter."""

    def moves(term: Formula) -> bool:
        return mentions(term, model.parameters)

    kept: list[Formula] = []
    for term in terms(whole):
        parts = terms(expand(term))
        kept += parts if moves(term) and not all(map(moves, parts)) else [term]
    moving, rest = add(*filter(moves, kept)), [term for term in kept if not moves(term)]
    # The parameters may also cancel between the multiples of one statistic.
    multiples: dict[Formula, list[Formula]] = {}
    for term in terms(opened := expand(moving)):
        coefficient, statistic = split(term, lambda part: part.uses_data)
        multiples.setdefault(statistic, []).append(coefficient)
    for statistic, coefficients in multiples.items():
        if not moves(free := mul(factor(add(*coefficients)), statistic)):
            opened = subtract(opened, add(*(mul(c, statistic) for c in coefficients)))
            moving = opened
            rest.append(free)
    same = set(outermost_statistics(moving)) == set(outermost_statistics(opened))
    return shortest(moving, opened) if same else opened, add(*rest)


def _fewest(
    moving: Formula, statistics: list[Formula], model: Model, points: Sequence[Point]
) -> list[Formula]:
    """The combinations of them that multiply functions of the parameters, less those that follow
    from the others, as one does where counts add up to n."""
    from sympy import Matrix

    groups: dict[Formula, dict[Formula, Rational]] = {}
    for term in terms(expand(moving)):
        number, rest = coefficient_and_rest(term)
        function, statistic = split(rest, lambda part: part in statistics)
        if any(part in statistics for part in walk(function)) or statistic.op == "mul":
            return statistics
        if statistic != ONE:
            groups.setdefault(function, {})[statistic] = number
    counts = [s for s in statistics if _is_count(s)]
    # A sample could miss a rare piece, so each piece must also have its count among them.
    complete = model.density.op == "cases" and len(model.density.args) == 2 * len(counts)
    add_up = complete and judge(equal(add(*counts), SIZE), points).truth is Truth.TRUE
    known: list[dict[Formula, Rational]] = [dict.fromkeys(counts, 1)] if add_up else []
    rows = [*known, *groups.values()]
    _, chosen = Matrix([[row.get(s, 0) for row in rows] for s in statistics]).rref()
    return [
        add(*(mul(num(Fraction(c) / min(row.values(), key=abs)), s) for s, c in row.items()))
        for row in (rows[k] for k in chosen if k >= len(known))
    ]


def _is_count(statistic: Formula) -> bool:
    if statistic.op == "named":
        return _is_count(statistic.args[0])
    return statistic.op == "sum" and statistic.args[0].op == "indicator"
