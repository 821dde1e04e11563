"""The estimator of a function of the parameters, and its variance by the delta method."""

from collections.abc import Iterator, Sequence

from derive.algebra.derivative import NotDifferentiable, derivative
from derive.algebra.expansion import expand
from derive.algebra.layout import written
from derive.algebra.normal import add, mul, normal, substitute
from derive.algebra.tidy import tidy
from derive.notation.tree import ZERO, Formula, apply, equal, hat, node, rel, replace, sym
from derive.notation.value import Point
from derive.stages.constraints import mentions
from derive.stages.properties.expectation import Expectations
from derive.stages.properties.information import Information, shown
from derive.stages.properties.statistics import in_data_alone, with_roots
from derive.stages.verification import require
from derive.steps import Layout, Line, Outcome, Slots, Solution, Stage, Step


def invariance(solution: Solution, function: Formula, name: str, points: Sequence[Point]) -> Step:
    model = solution.model
    slots: Slots = {"function": equal(sym(name), with_roots(function))}
    if solution.outcome in (Outcome.NO_MAXIMUM, Outcome.NOT_IDENTIFIABLE):
        return Step(Stage.INVARIANCE, "invariance_without_estimator", slots)
    sides = [hat(name), replace(function, {sym(p): hat(p) for p in model.parameters})]
    estimators = {sym(p): value for p, value in in_data_alone(solution).items()}
    put_in = replace(function, estimators)
    if not mentions(put_in, model.parameters):
        sides.append(written(tidy(normal(put_in), model.facts)))
        require(equal(put_in, sides[-1]), points)
    return Step(Stage.INVARIANCE, "invariance", slots, (Line(equal(*sides)),), Layout.BOXED)


def delta_method(
    function: Formula, name: str, found: Information, expect: Expectations, points: Sequence[Point]
) -> Iterator[Step]:
    if not found.applies:
        yield Step(Stage.INVARIANCE, "delta_withheld")
        return
    free, variables = substitute(normal(function), expect.solved), list(map(sym, expect.parameters))
    try:
        slopes = [expect.short(derivative(free, variable)) for variable in variables]
    except NotDifferentiable:
        yield Step(Stage.INVARIANCE, "delta_withheld")
        return
    lines = []
    for variable, slope in zip(variables, slopes, strict=True):
        require(equal(node("derivative", free, variable), slope), points)
        if slope != ZERO:
            lines.append(equal(node("derivative", sym(name), variable), written(with_roots(slope))))
    if found.covariance:
        variance = add(*(mul(slopes[j], slopes[k], c) for (j, k), c in found.covariance.items()))
        # Factorising would take the rounded numbers for exact ones.
        variance = expect.short(variance) if found.exact else expand(variance)
        variance = shown(with_roots(variance), found.exact)
        lines.append(rel(apply("Var", hat(name)), "~", variance))
    slots: Slots = {"several": len(variables) > 1, "worked": bool(found.covariance)}
    yield Step(Stage.INVARIANCE, "delta_method", slots, tuple(map(Line, lines)))
