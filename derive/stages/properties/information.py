"""The Fisher information, the Cramér-Rao bound and the asymptotic variances."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import combinations_with_replacement

from derive.algebra.derivative import NotDifferentiable, derivative
from derive.algebra.expansion import expand
from derive.algebra.layout import written
from derive.algebra.normal import divide, mul, negative, split, subtract, terms, transform
from derive.algebra.sums import total_of_terms
from derive.algebra.tidy import length, shortest
from derive.deadline import check_time
from derive.notation.tree import (
    ONE,
    SIZE,
    ZERO,
    Formula,
    apply,
    call,
    equal,
    hat,
    node,
    num,
    rel,
    replace,
    rewrite,
    sym,
    walk,
)
from derive.notation.value import Point
from derive.stages.properties.expectation import Expectations, Expected, Source
from derive.stages.verification import require
from derive.steps import Certainty, Line, Outcome, Slots, Solution, Stage, Step

_MOST_INVERTED = 4
_LONGEST_VARIANCE = 60

Entries = dict[tuple[int, int], Formula]


@dataclass
class Information:
    steps: list[Step]
    covariance: Entries = field(default_factory=dict)
    """The inverse of the expected information, where it was found."""
    exact: bool = True
    applies: bool = True


def mean_of(formula: Formula) -> Formula:
    return apply("E", formula)


def shown(formula: Formula, exact: bool = True) -> Formula:
    """A number that was rounded is written as the decimal that it is."""
    if exact:
        return written(formula)

    def folded(part: Formula) -> Formula:
        constant = part.op == "call" and not part.names and SIZE not in walk(part)
        value = Point()(part) if constant and not part.uses_data else math.nan
        return num(Fraction(f"{value:.6g}")) if math.isfinite(value) else part

    if (rounded := transform(formula, folded)) != formula:
        formula = expand(rounded)
    decimals: dict[Formula, Formula] = {}

    def marked(part: Formula) -> Formula:
        """A whole number stands in for it while the factors find their places."""
        if part.op != "num" or max(map(abs, part.value.as_integer_ratio())) < 100:
            return part
        mark = num(1000 + len(decimals))
        decimals[mark] = Formula("decimal", (), f"{abs(float(part.value)):.4g}".replace("e+", "e"))
        return num(-mark.value) if part.value < 0 else mark

    return replace(written(rewrite(formula, marked)), decimals)


def _step(rule: str, slots: Slots | None = None, lines: Sequence[Formula] = ()) -> Step:
    return Step(Stage.INFORMATION, rule, slots or {}, tuple(map(Line, lines)))


def information(solution: Solution, expect: Expectations, points: Sequence[Point]) -> Information:
    if solution.irregular:
        slots: Slots = {"parameters": tuple(map(sym, solution.irregular))}
        return Information([_step("information_irregular", slots)], applies=False)
    if solution.outcome is Outcome.NOT_IDENTIFIABLE:
        return Information([_step("information_singular")], applies=False)
    try:
        return _Working(solution, expect, points).finish()
    except NotDifferentiable:
        return Information([_step("information_no_derivative")])


class _Working:
    def __init__(self, solution: Solution, expect: Expectations, points: Sequence[Point]) -> None:
        self.solution, self.model, self.expect, self.points = (
            solution,
            solution.model,
            expect,
            points,
        )
        self.variables = tuple(map(sym, expect.parameters))
        self.several = len(self.variables) > 1
        self.places = list(combinations_with_replacement(range(len(self.variables)), 2))
        self.slots: Slots = {
            "several": self.several,
            "unproved": solution.certainty is not Certainty.PROVED,
            "parameters": self.variables,
            "covariates": tuple(map(sym, self.model.covariates)),
            "solved": tuple(equal(v, written(f)) for v, f in expect.solved.items()),
        }

    def finish(self) -> Information:
        seconds = {place: self._second(*place) for place in self.places}
        curvatures = {place: self._shortest(second) for place, second in seconds.items()}
        lines = [equal(self._symbol(*place), written(c)) for place, c in curvatures.items()]
        for line in lines:
            require(self._with_constraints(line), self.points)
        steps = [_step("second_derivatives", self.slots, lines)]
        means = {}
        for place, second in seconds.items():
            # Unsimplified, it holds the same functions of x as the identities do.
            if not (mean := self.expect(second, by_numbers=True)):
                return Information([*steps, *self._observed(curvatures)])
            means[place] = mean
        steps += self._moments(seconds, means)
        entries = {
            place: self._summed(self.expect.short(negative(mean.value)))
            for place, mean in means.items()
        }
        lines = [self._entry(place, entries[place], means[place].exact) for place in self.places]
        sources = {mean.source for mean in means.values()}
        slots = {**self.slots, **{source.value: source in sources for source in Source}}
        steps.append(_step("expected_information", slots, lines))
        exact = all(mean.exact for mean in means.values())
        covariance = self._inverse(entries)
        return Information([*steps, *self._variances(covariance, exact)], covariance, exact)

    def _second(self, j: int, k: int) -> Formula:
        slope = derivative(self.expect.log_density, self.variables[j])
        return derivative(slope, self.variables[k])

    def _shortest(self, second: Formula) -> Formula:
        forms = (second, expand(second), self.expect.short(second))
        return shortest(*map(self.expect.with_pieces_joined, forms))

    def _symbol(self, j: int, k: int) -> Formula:
        return node("derivative", call("log", apply("f")), self.variables[j], self.variables[k])

    def _with_constraints(self, line: Formula) -> Formula:
        """For the judge, f is a function of the free parameters alone."""
        density = replace(self.model.density, self.expect.solved)
        return replace(line, {apply("f"): density})

    def _name(self, letter: str, place: tuple[int, int]) -> Formula:
        subscript = f"_{place[0] + 1}{',' * (len(self.variables) > 9)}{place[1] + 1}"
        return sym(letter + subscript) if self.several else apply(letter, *self.variables)

    def _summed(self, formula: Formula) -> Formula:
        """Over the observations."""
        indexed = self.model.indexed(formula)
        return total_of_terms(indexed) if indexed.indexed else mul(SIZE, formula)

    def _entry(self, place: tuple[int, int], value: Formula, exact: bool) -> Formula:
        mean = mean_of(self._symbol(*place))
        whole = node("sum", mean) if self.model.covariates else node("mul", SIZE, mean)
        sides = (
            self._name(self.model.unused("I", "F"), place),
            node("neg", whole),
            shown(value, exact),
        )
        return Formula("rel", sides, ("=", "=" if exact else "~"))

    def _moments(
        self, curvatures: Entries, means: dict[tuple[int, int], Expected]
    ) -> Iterator[Step]:
        """The means that the score identities give, as the derivatives hold them."""
        expect, lines = self.expect, {}
        for place in (p for p in self.places if means[p].source is Source.IDENTITIES):
            for part in self._random_parts(expect.with_pieces_joined(curvatures[place])):
                if part not in lines and (mean := expect(part)):
                    lines[part] = equal(mean_of(written(part)), written(mean.value))
        if lines:
            slots = {**self.slots, "by_parts": expect.by_parts}
            yield _step("score_identities", slots, list(lines.values()))

    def _random_parts(self, formula: Formula) -> Iterator[Formula]:
        """Without the factors and the terms that a mean passes through. x - mu stays whole."""
        for term in terms(formula):
            part = split(term, self.expect.is_random)[1]
            if part.op == "add" and not any(sym(x) in part.args for x in self.model.responses):
                yield from self._random_parts(part)
            elif part != ONE:
                yield part

    def _observed(self, curvatures: Entries) -> Iterator[Step]:
        letter = self.model.unused("J", "H")
        lines = [
            equal(self._name(letter, place), written(self._summed(negative(curvature))))
            for place, curvature in curvatures.items()
        ]
        yield _step("observed_information", self.slots, lines)
        if self.solution.outcome is not Outcome.NO_MAXIMUM:
            yield _step("observed_variance", {**self.slots, "J": sym(letter)})

    def _inverse(self, entries: Entries) -> Entries:
        """By sweeping on each pivot. Empty if it is singular, or too long to read."""
        count = len(self.variables)
        matrix = {(j, k): entries[min(j, k), max(j, k)] for j in range(count) for k in range(count)}
        if count > _MOST_INVERTED:
            return {}
        for p in range(count):
            pivot, before = matrix[p, p], dict(matrix)
            if pivot == ZERO or any(
                length(entry) > 3 * _LONGEST_VARIANCE for entry in before.values()
            ):
                return {}
            for j, k in before:
                check_time()
                if p in (j, k):
                    value = divide(negative(ONE) if j == k else before[j, k], pivot)
                else:
                    value = subtract(before[j, k], divide(mul(before[j, p], before[p, k]), pivot))
                matrix[j, k] = self.expect.short(value)
        inverse = {place: self.expect.short(negative(value)) for place, value in matrix.items()}
        if any(length(inverse[j, j]) > _LONGEST_VARIANCE for j in range(count)):
            return {}
        for j in range(count):
            row = (node("mul", entries[min(j, k), max(j, k)], inverse[k, j]) for k in range(count))
            require(equal(node("add", *row), ONE), self.points)
        return inverse

    def _variances(self, covariance: Entries, exact: bool) -> Iterator[Step]:
        letter = self.model.unused("T", "W", "U")
        slots = {**self.slots, "I": sym(self.model.unused("I", "F")), "T": sym(letter)}
        if not covariance:
            yield _step("variance_in_words", slots)
            return
        variances = [shown(covariance[j, j], exact) for j in range(len(self.variables))]
        if not self.several:
            yield _step("cramer_rao", slots, [rel(apply("Var", sym(letter)), ">=", variances[0])])
        if self.solution.outcome is not Outcome.NO_MAXIMUM:
            named = zip(self.expect.parameters, variances, strict=True)
            lines = [rel(apply("Var", hat(name)), "~", variance) for name, variance in named]
            yield _step("asymptotic_variance", slots, lines)
