"""The points that statements are tried at, and the judge's answer there."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count

from derive.checking.evidence import Evidence, Sample, is_possible
from derive.checking.formulas.glossary import MULTIPLIER
from derive.judge.verdict import Truth, Verdict, judge
from derive.notation.tree import ZERO, Formula, node, num, rel, sym, walk
from derive.notation.tree import replace as swapped
from derive.notation.value import Definition, Point
from derive.stages.properties.statistics import in_data_alone

# Estimates from a search, and derivatives by differences, are good to about eight digits.
TOLERANCE = 2e-7


class Trials:
    def __init__(self, evidence: Evidence, multiplier_sign: int = 1) -> None:
        self.model = model = evidence.solution.model
        self._turns = count()
        self._estimators = in_data_alone(evidence.solution)
        self.samples = samples = evidence.samples
        self._multiplier = _multiplier(evidence, multiplier_sign)
        self.everywhere = [self.point(s, values) for s in samples for values in s.inside]
        self.anywhere = [
            self.point(sample, values)
            for k, sample in enumerate(samples)
            for values in sample.inside[k % 2 :: 2][: 1 + (k < 3) + (len(samples) < 3)]
        ]
        self.at_estimate = [self.point(s, s.estimates) for s in samples if s.estimates]
        self.interior = [p for p, s in zip(self.at_estimate, samples, strict=False) if not s.edge]
        """The estimates at which the scores that can vanish do so."""
        support = node("indicator", node("and", *model.support))
        density = node("mul", model.density, support)
        gated = {
            "f": replace(model.functions["f"], body=density),
            "L": replace(model.functions["L"], body=node("prod", model.indexed(density))),
        }
        self.outside = [self.point(s, values, gated) for s in samples for values in s.outside]
        """Where the sample is impossible, and the likelihood is 0."""

    @cached_property
    def degenerate(self) -> list[Point]:
        """On samples of equal values, which a working may set apart: "if every count is 0"."""
        model, first = self.model, self.anywhere[0]
        column = model.responses[0]
        span = model.facts.interval(sym(column))
        points = []
        for value in dict.fromkeys((span.low, span.high, first.data[column][0])):
            equal = [value] * first.size
            point = replace(first, data={**first.data, column: equal, f"{column}()": equal})
            if math.isfinite(value) and is_possible(model, point):
                estimates = {name: point(f) for name, f in self._estimators.items()}
                points.append(replace(point, estimates={**first.estimates, **estimates}))
        return points

    def point(
        self,
        sample: Sample,
        values: Mapping[str, float],
        functions: Mapping[str, Definition] | None = None,
    ) -> Point:
        # A plain x stands for one observation, and each value has its turn.
        responses = sample.data[self.model.responses[0]]
        distinct = sorted(set(responses))
        row = responses.index(distinct[next(self._turns) % len(distinct)])
        first = {name: column[row] for name, column in sample.data.items()}
        if self._multiplier and sample.estimates:
            best = Point({**sample.constants, **sample.estimates}, sample.data)
            first[MULTIPLIER] = best(self._multiplier)
        return Point(
            {**first, **sample.constants, **values},
            sample.data,
            sample.estimates or values,
            functions or self.model.functions,
        )


def _multiplier(evidence: Evidence, sign: int) -> Formula | None:
    """Lagrange's, for parameters that an equation ties."""
    for condition in evidence.solution.model.space:
        for name, score in evidence.scores.items():
            if condition.value == ("=",) and name in condition.names:
                tie = node("add", condition.args[0], node("neg", condition.args[1]))
                return node(
                    "div", node("mul", num(sign), score), node("derivative", tie, sym(name))
                )
    return None


def compare(
    left: Formula, relation: str, right: Formula, points: Iterable[Point], hasty: bool = True
) -> Verdict:
    """The judge's verdict, with ± taken both ways and decimals allowed their rounding."""
    points = list(points)
    parts = [part for side in (left, right) for part in walk(side)]
    if any(part.op == "pm" for part in parts):
        points += [replace(point, branch=-point.branch) for point in points]
    verdict = judge(rel(left, relation, right), points, TOLERANCE, hasty)
    if verdict.truth is Truth.FALSE and relation == "=":
        decimals = [part for part in parts if part.op == "decimal"]
        if decimals and all(_agrees_as_rounded(left, right, decimals, p) for p in points):
            return Verdict(Truth.TRUE)
    return verdict


def holds(left: Formula, relation: str, right: Formula, points: Iterable[Point]) -> bool:
    return compare(left, relation, right, points).truth is Truth.TRUE


def is_root(formula: Formula, name: str, value: Formula, points: Sequence[Point]) -> bool:
    """The formula vanishes with this value for the symbol, and not with just any."""
    moved = [point.moved({name: point.each(value)[0]}) for point in points]
    beside = [point.moved({name: point.values[name] * 1.1 + 0.01}) for point in moved]
    return holds(formula, "=", ZERO, moved) and not holds(formula, "=", ZERO, beside)


def roughly_equal(left: Formula, right: Formula, points: Sequence[Point]) -> bool:
    """In floats alone, for sifting many guesses."""
    tested = False
    for point in points:
        for a, b in zip(point.each(left), point.each(right), strict=True):
            if a == a and b == b and not math.isclose(a, b, rel_tol=1e-6, abs_tol=0):
                size = max(map(abs, _term_values(point, left) + _term_values(point, right)))
                if not abs(a - b) <= 1e-7 * size < math.inf:
                    return False
            tested = tested or (a == a and b == b)
    return tested


def _term_values(point: Point, formula: Formula) -> list[float]:
    terms = formula.args if formula.op == "add" else (formula,)
    return [value for term in terms for value in point.each(term)[:1]]


def meeting(points: Iterable[Point], conditions: Sequence[Formula]) -> list[Point]:
    return [point for point in points if all(map(point.satisfies, conditions))]


def _agrees_as_rounded(
    left: Formula, right: Formula, decimals: Sequence[Formula], point: Point
) -> bool:
    difference = node("add", left, node("neg", right))
    gap, allowed = point.each(difference)[0], 0.0
    for decimal in decimals:
        digits, _, power = decimal.value.partition("e")
        stands_alone = any(side in (decimal, node("neg", decimal)) for side in (left, right))
        places, figures = digits.partition(".")[2], digits.replace(".", "").lstrip("0")
        if stands_alone or min(len(places), len(figures)) > 1:  # 0.05 n and 2.5 n are exact.
            half = 0.5 * 10.0 ** (int(power or 0) - len(places))
            nudged = Formula("decimal", (), repr(float(decimal.value) + half))
            allowed += abs(point.each(swapped(difference, {decimal: nudged}))[0] - gap)
    return not abs(gap) > allowed * (1 + 1e-9)
