"""The seeded samples that a working is tested on, each with its maximum likelihood estimates."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random

from derive.algebra.derivative import NotDifferentiable, derivative
from derive.algebra.normal import subtract
from derive.algebra.region import draw_values
from derive.checking.rules.roots import roots
from derive.deadline import check_time
from derive.errors import DeriveError, OutOfTime
from derive.judge.samples import draw_point
from derive.judge.verdict import magnitude
from derive.model.model import Model
from derive.model.sampling import draw_sample
from derive.notation.tree import ZERO, Formula, rewrite, sym, walk
from derive.notation.value import Point
from derive.stages.constraints import closed, mentions
from derive.stages.pipeline import solve
from derive.steps import Certainty, Outcome, Solution

Values = dict[str, float]

# Sizes of both parities, with either sign dominating among the observations.
_SHAPES = ((3, 1.2), (6, -1.2), (5, 0.3), (4, 1.5), (7, -0.6), (8, 0.0))
_WANTED, _WANTED_BY_SEARCH, _AT_AN_EDGE, _ATTEMPTS = 6, 3, 3, 40
_DRAWS, _MOST_SEARCHES = 5, 24


@dataclass(frozen=True)
class Sample:
    data: dict[str, list[float]]
    """Besides each column `x`, it has `x()` in increasing order, and the positions `#`."""
    constants: Values
    estimates: Values
    """Empty where there is no maximum."""
    edge: tuple[int, ...]
    """The sign of each score at the estimate, if some score that could vanish does not."""
    inside: tuple[Values, ...]
    """Values of the parameters under which the sample is possible."""
    outside: tuple[Values, ...]


@dataclass(frozen=True)
class Evidence:
    solution: Solution
    scores: dict[str, Formula]
    """The derivatives of the log-likelihood, which also have values outside the range."""
    samples: tuple[Sample, ...]
    is_own: bool = False
    """They have the figures that one working gives for its own data."""
    is_unbounded: bool = False


def gather(model: Model) -> Evidence:
    solution = solve(model)
    is_unbounded = any(step.rule == "unbounded" for step in solution.steps)
    solution = replace(solution, steps=())
    check_time()
    scores = {}
    for name in model.parameters if solution.log_likelihood else ():
        with suppress(NotDifferentiable):
            scores[name] = derivative(solution.log_likelihood or ZERO, sym(name))
    rng = Random(5)
    evidence = on_points(Evidence(solution, scores, ()), _points(solution, rng), rng)
    if evidence is None:
        raise DeriveError("checking.no_samples")
    return replace(evidence, is_unbounded=is_unbounded)


def on_points(evidence: Evidence, points: Iterable[Point], rng: Random) -> Evidence | None:
    """The same problem with samples from these points: those with a maximum, if any has one."""
    model = evidence.solution.model
    samples, plain = _samples(evidence.solution, evidence.scores, points, rng)
    samples = samples or [_sample(model, point, {}, (), rng) for point in plain[:_WANTED]]
    return replace(evidence, samples=tuple(samples)) if samples else None


def _samples(
    solution: Solution, scores: Mapping[str, Formula], points: Iterable[Point], rng: Random
) -> tuple[list[Sample], list[Point]]:
    model = solution.model
    is_searched = bool(solution.unknowns) or solution.outcome is Outcome.UNSOLVED
    has_branches = any(map(_branches, solution.estimators.values()))
    wanted = _WANTED_BY_SEARCH if is_searched else _WANTED
    if solution.outcome is Outcome.NOT_UNIQUE:  # A wrong value often lies among the right ones.
        wanted *= 3
    samples: list[Sample] = []
    plain: list[Point] = []
    for attempt, point in enumerate(points):
        plain.append(point)
        if solution.outcome is Outcome.NO_MAXIMUM:
            if len(plain) >= wanted:
                break
            continue
        if is_searched and attempt >= (_MOST_SEARCHES // 2 if len(samples) > 1 else _MOST_SEARCHES):
            break
        if not (estimates := _estimates(solution, point)):
            continue
        edge = _edge(solution, scores, point.moved(estimates))
        if sum(sample.edge == edge for sample in samples) < (_AT_AN_EDGE if edge else wanted):
            samples.append(_sample(model, point, estimates, edge, rng))
        enough = sum(not sample.edge for sample in samples) >= wanted
        if (enough and not has_branches) or (
            attempt > 12 and len(samples) >= wanted + has_branches * 6
        ):
            break
    return samples, plain


def _branches(formula: Formula) -> bool:
    return (
        formula.op == "cases" or formula.is_call("min", "max") or any(map(_branches, formula.args))
    )


def _points(solution: Solution, rng: Random) -> Iterator[Point]:
    """Small samples first. Every category of a table occurs, so that every term counts."""
    model, is_hard = solution.model, len(solution.unknowns) > 2
    categories = max(len(model.facts.choices.get(sym(c), ())) for c in model.columns)
    categories *= categories <= 50
    extra = (
        max(len(model.parameters) - 2, 0) + 3 * categories * (categories > 2) + (categories == 2)
    )
    for attempt in range(_ATTEMPTS):
        size, centre = _SHAPES[attempt % len(_SHAPES)]
        point = draw_point(model, rng, size + extra + attempt // 8 * 3, centre)
        if point is None:
            continue
        if is_hard:
            point = _from_the_density(model, point, 25 + attempt, rng)
        elif attempt % 3 == 2 and attempt > 6:
            point = _spread_out(model, point, rng)
        elif attempt % 3 == 1 and attempt > 3:
            point = _from_the_density(model, point, attempt + extra + 6, rng)
        seen = max(len(set(column)) for column in point.data.values())
        if seen >= max(min(categories, 6), 2) or attempt > _ATTEMPTS - 8:
            yield _rounded(model, point)


def _from_the_density(model: Model, point: Point, size: int, rng: Random) -> Point:
    """Such a sample is the likeliest to have its maximum inside the range."""
    values = {name: point.values[name] for name in (*model.parameters, *model.constants)}
    try:
        drawn = Point(values, draw_sample(model, values, size, rng), functions=point.functions)
    except OutOfTime:
        raise
    except DeriveError:
        return point
    return drawn if is_possible(model, drawn) else point


def _spread_out(model: Model, point: Point, rng: Random) -> Point:
    """On other scales, which some likelihoods need in order to have a maximum at all."""
    data = {name: list(column) for name, column in point.data.items()}
    column, whole = data[model.responses[0]], sym(model.responses[0]) in model.facts.integers
    scale = rng.choice((0.1, 1.0, 1.0, 10.0))
    for k in range(len(column)):
        old, new = column[k], column[k] * scale * math.exp(rng.gauss(0, 1.2))
        column[k] = float(round(new)) if whole else new
        if not is_possible(model, Point(point.values, data)):
            column[k] = old
    return Point(point.values, data, functions=point.functions)


def _rounded(model: Model, point: Point) -> Point:
    """With few digits, so that a reader can redo a counterexample."""
    data = {name: [round(v, 2) for v in column] for name, column in point.data.items()}
    values = {name: round(value, 2) for name, value in point.values.items()}
    kept = all(len({*data[name]}) == len({*column}) for name, column in point.data.items())
    is_plain = any(
        new in (0, 1) and new != old
        for name in data
        for new, old in zip(data[name], point.data[name], strict=True)
    )
    rounded = Point(values, data, functions=point.functions)
    return rounded if kept and not is_plain and is_possible(model, rounded) else point


def closed_support(model: Model) -> list[Formula]:
    """An end of the support that moves with a parameter counts as part of it."""

    def moves(*sides: Formula) -> bool:
        return any(mentions(side, model.parameters) for side in sides)

    return [rewrite(condition, lambda part: closed(part, moves)) for condition in model.support]


def is_possible(model: Model, point: Point) -> bool:
    return all(map(point.satisfies, (*model.space, *map(model.indexed, closed_support(model)))))


def _estimates(solution: Solution, point: Point) -> Values | None:
    model = solution.model
    equations = [c for c in solution.combinations if c.op == "rel"]
    if solution.outcome is Outcome.NOT_IDENTIFIABLE and equations and not solution.unknowns:
        found = _on_the_ridge(solution, equations, point)
    elif solution.outcome in (Outcome.CLOSED_FORM, Outcome.NOT_UNIQUE) and not solution.unknowns:
        found = point.following(solution.estimators.items())
        found = found if all(map(found.satisfies, solution.conditions)) else None
    else:
        found = _by_search(solution, point)
    if found is None or not is_possible(model, found):
        return None
    estimates = {name: float(found.values[name]) for name in model.parameters}
    estimates = {name: value * (abs(value) > 1e-12) for name, value in estimates.items()}
    return estimates if all(abs(value) < 1e6 for value in estimates.values()) else None


def _on_the_ridge(solution: Solution, equations: list[Formula], point: Point) -> Point | None:
    """One of the equally good points, with the spare parameters left where they were drawn."""
    model = solution.model
    for equation in equations:
        difference = subtract(equation.args[0], equation.args[-1])
        options = (
            found
            for name in model.parameters
            if name in equation.args[0].names
            for found in roots(difference, point, name)
        )
        possible = next((found for found in options if is_possible(model, found)), None)
        if possible is None:
            return None
        point = possible
    return point.following(solution.estimators.items())


def _by_search(solution: Solution, point: Point) -> Point | None:
    from derive.fitting.sample import Sample as Columns
    from derive.fitting.search import search
    from derive.fitting.surface import Objective, Surface

    model = solution.model
    columns = Columns(point.data, {name: point.values[name] for name in model.constants})
    # Equations hold on every hill, so the highest is sought only where that is cheap or needed.
    widely = solution.certainty is not Certainty.PROVED and len(solution.unknowns) < 2
    hints = [{name: point.values[name] for name in model.parameters}]
    summit = search(Surface.on(Objective.of(model), columns), hints, widely)
    if not summit or not summit.attained:
        return None
    if solution.unknowns and solution.outcome is Outcome.IMPLICIT and summit.level:
        return None
    return point.moved(summit.values)


def _edge(solution: Solution, scores: Mapping[str, Formula], point: Point) -> tuple[int, ...]:
    model = solution.model
    if any(condition.value == ("=",) for condition in model.space):
        return ()
    signs = []
    for name, score in scores.items():
        value = 0.0 if name in solution.irregular else point(score)
        is_flat = abs(value) <= 1e-6 * magnitude(point, score) + 1e-12
        if is_flat and name not in solution.irregular:  # An end of the range can be flat too.
            beside = (point.moved({name: point.values[name] + step}) for step in (-1e-7, 1e-7))
            below, above = (all(map(near.satisfies, model.space)) for near in beside)
            value = below - above
            is_flat = not value
        signs.append(0 if is_flat else 1 if value > 0 else -1)
    return tuple(signs) if any(signs) else ()


def _sample(
    model: Model, point: Point, estimates: Values, edge: tuple[int, ...], rng: Random
) -> Sample:
    constants = {name: point.values[name] for name in model.constants}
    start = {name: point.values[name] for name in model.parameters}
    start = start if is_possible(model, point) else estimates or start
    inside: list[Values] = []
    outside: list[Values] = []
    for attempt in range(6 * _DRAWS):
        values = draw_values(model.facts, model.parameters, rng, constants) or start
        if attempt % 3 == 2 and estimates:  # Either side of the estimate, however far out it is.
            values = {n: v * rng.choice((0.3, 0.8, 1.25, 4.0)) for n, v in estimates.items()}
        elif attempt >= 2 * _DRAWS:  # A narrow range is found by staying near what lies in it.
            share = rng.uniform(0.1, 0.9) ** (attempt // _DRAWS)
            values = {n: v + share * ((estimates or values)[n] - v) for n, v in start.items()}
        values = _tidied(model, point, values)
        if not all(map(point.moved(values).satisfies, model.space)):
            continue
        (inside if is_possible(model, point.moved(values)) else outside).append(values)
        if len(inside) >= _DRAWS:
            break
    for name in estimates:  # Just past an end of the support, where a wrong indicator shows.
        for step in (-0.02, 0.02, -0.3, 0.3):
            values = {**estimates, name: round(estimates[name] + step, 4)}
            moved = point.moved(values)
            if all(map(moved.satisfies, model.space)) and not is_possible(model, moved):
                outside.insert(0, values)
    data = {name: list(column) for name, column in point.data.items()}
    data |= {f"{name}()": sorted(column) for name, column in data.items()}
    data["#"] = list(map(float, range(1, point.size + 1)))
    inside += [start] * (len(inside) < _DRAWS)
    return Sample(data, constants, estimates, edge, tuple(inside), tuple(outside[: 2 * _DRAWS]))


def _tidied(model: Model, point: Point, values: Values) -> Values:
    """Few digits, but never a value at which terms vanish or the likelihood has a corner."""
    special = {0, 0.5, 1, 2, *(value for column in point.data.values() for value in column)}
    whole = model.facts.integers
    has_corners = any(part.op == "rel" or part.is_call("abs") for part in walk(model.density))
    for shift in (0, 0.03, -0.03):
        short = {
            n: round(v if sym(n) in whole else v + shift, 2 * (sym(n) not in whole))
            for n, v in values.items()
        }
        if has_corners:
            short = {n: v if sym(n) in whole else round(v + 0.0013, 4) for n, v in short.items()}
        is_special = any({v, -v} & special for n, v in short.items() if sym(n) not in whole)
        if not is_special and all(map(point.moved(short).satisfies, model.space)):
            return short
    return {n: short[n] if sym(n) in whole else v for n, v in values.items()}
