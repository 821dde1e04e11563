"""Expected values for one observation. Here x is a plain symbol, and covariates are held fixed.

Nothing is returned that numerical integration has not confirmed.
"""

import math
from collections.abc import Iterator
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from itertools import chain, combinations_with_replacement, product
from random import Random
from typing import NamedTuple

from derive.algebra.derivative import NotDifferentiable, derivative
from derive.algebra.expansion import expand, isolate
from derive.algebra.factoring import factor
from derive.algebra.interval import Sign
from derive.algebra.normal import (
    add,
    divide,
    mul,
    negative,
    normal,
    power,
    split,
    substitute,
    subtract,
    terms,
)
from derive.algebra.powers import split_logs, split_powers
from derive.algebra.region import draw_values
from derive.algebra.tidy import factored, shortest
from derive.deadline import check_time
from derive.model.model import Model
from derive.model.totals import Totals
from derive.notation.tree import (
    ONE,
    TWO,
    ZERO,
    Formula,
    call,
    node,
    num,
    obs,
    pairs,
    replace,
    rewrite,
    sym,
    walk,
    weight,
)
from derive.notation.value import Point
from derive.stages.constraints import mentions, space_constraints
from derive.stages.properties.constants import evaluated

_POINTS = 3
_FEW_CELLS, _MOST_CELLS = 8, 60
_MOST_KERNELS = 14
_AGREEMENT = 1e-5

Linear = dict[Formula, Formula]
"""The coefficient of each function of the observation. The key 1 holds the rest."""


class Source(StrEnum):
    FIXED = "fixed"
    """It does not depend on the observation."""
    CELLS = "cells"
    IDENTITIES = "identities"
    NUMBERS = "numbers"
    """Powers of the parameters times a constant, as numerical integration shows."""


class Expected(NamedTuple):
    value: Formula
    source: Source
    exact: bool = True


class Expectations:
    def __init__(self, model: Model, log_density: Formula) -> None:
        self.model, self.facts = model, model.facts
        self.solved = self._solved()
        """The parameters that an equation gives from the others."""
        self.parameters = tuple(name for name in model.parameters if sym(name) not in self.solved)
        self.log_density = evaluated(substitute(self.plain(log_density), self.solved))
        self._relations: dict[Formula, Linear] = {}
        self._identities = chain(self._score_identities(), self._identities_by_parts())
        self._found: dict[Formula, Expected | None] = {}
        self.by_parts = False
        """The score identities alone were not enough for some result."""
        self._score_pivots: set[Formula] | None = None

    def _solved(self) -> dict[Formula, Formula]:
        solved: dict[Formula, Formula] = {}
        for equation in (c for c in space_constraints(self.model) if c.sign is Sign.ZERO):
            margin = substitute(equation.margin, solved)
            for variable in map(sym, reversed(self.model.parameters)):
                if value := isolate(margin, variable):
                    solved = {v: substitute(f, {variable: value}) for v, f in solved.items()}
                    solved[variable] = value
                    break
        return solved

    def plain(self, formula: Formula) -> Formula:
        return replace(formula, {obs(name): sym(name) for name in self.model.columns})

    def is_random(self, formula: Formula) -> bool:
        return mentions(formula, self.model.responses)

    def short(self, formula: Formula) -> Formula:
        formula = evaluated(formula)
        in_factors = factored(formula, self.facts)
        return shortest(in_factors, expand(in_factors), formula)

    def linear(self, formula: Formula) -> Linear:
        groups: dict[Formula, list[Formula]] = {}
        for term in terms(expand(split_powers(split_logs(formula, self.facts), self.facts))):
            coefficient, kernel = split(term, self.is_random)
            groups.setdefault(kernel, []).append(coefficient)
        return {kernel: add(*parts) for kernel, parts in groups.items()}

    def __call__(self, formula: Formula, by_numbers: bool = False) -> Expected | None:
        """Of a normal formula. `by_numbers` allows a result that only integration shows."""
        formula = self.with_pieces_joined(substitute(formula, self.solved))
        if not self.is_random(formula):
            return Expected(formula, Source.FIXED)
        if not self.model.normalised or self.model.contribution:
            return None
        if formula not in self._found:
            self._found[formula] = self._exactly(formula)
        return self._found[formula] or (self._as_powers(formula) if by_numbers else None)

    def _exactly(self, formula: Formula) -> Expected | None:
        rules = [(Source.CELLS, self._over_cells), (Source.IDENTITIES, self._deduced)]
        cells = self.facts.choices.get(sym(self.model.responses[0]), ())
        if len(cells) > _FEW_CELLS and self.model.density.op != "cases":
            rules.reverse()  # A long sum of high powers would not collapse.
        for source, rule in rules:
            value = rule(formula)
            if value is not None and self.confirms(formula, value):
                return Expected(self.short(self.short(value)), source)
        return None

    @cached_property
    def _pieces(self) -> Formula:
        """The sum of the indicators of a density in pieces, which is 1."""
        found = (part for part in walk(self.log_density) if part.op == "indicator")
        whole = add(*dict.fromkeys(found))
        return whole if whole.op == "add" and self.confirms(whole, ONE) else ONE

    def with_pieces_joined(self, formula: Formula) -> Formula:
        return formula if self._pieces == ONE else substitute(formula, {self._pieces: ONE})

    def _over_cells(self, formula: Formula) -> Formula | None:
        (response, *others) = map(sym, self.model.responses)
        cells = self.facts.choices.get(response, ())
        if others or not 0 < len(cells) <= _MOST_CELLS:
            return None
        weighted = node("mul", formula, substitute(normal(self.model.density), self.solved))
        at_cells = (rewrite(replace(weighted, {response: cell}), _decided) for cell in cells)
        return evaluated(add(*map(normal, at_cells)))

    def _score_identities(self) -> Iterator[Formula]:
        """Formulas with mean zero. They hold for any symbol that the support does not mention."""
        edges = node(
            "and",
            *self.model.support,
            *self.model.density.args[1::2] * (self.model.density.op == "cases"),
        )
        scores = {}
        yield subtract(self._pieces, ONE)
        for name in (*self.parameters, *self.model.constants):
            if name not in edges.names and sym(name) not in self.facts.integers:
                try:
                    scores[name] = derivative(self.log_density, sym(name))
                except NotDifferentiable:
                    continue
                yield scores[name]
        for first, second in combinations_with_replacement(scores, 2):
            try:
                curvature = derivative(scores[first], sym(second))
            except NotDifferentiable:
                continue
            yield add(curvature, mul(scores[first], scores[second]))

    def _identities_by_parts(self) -> Iterator[Formula]:
        """The derivative of g(x) f(x) has total zero, if that product vanishes at the ends."""
        responses = list(map(sym, self.model.responses))
        self._score_pivots = set(self._relations)
        for x in () if self.model.discrete else responses:
            try:
                slope = derivative(self.log_density, x)
            except NotDifferentiable:
                continue
            bounded = x in self.facts.lower or x in self.facts.upper
            for g in [x] if bounded else [ONE, *responses]:
                yield add(derivative(g, x), mul(g, slope))

    def _deduced(self, formula: Formula) -> Formula | None:
        """By elimination between the identities, of which no more are used than are needed."""
        whole = self.linear(formula)
        wanted = self._reduced(whole)
        while wanted.keys() - {ONE}:
            check_time()
            identity = next(self._identities, None)
            if identity is None:
                return None
            self._learn(self.linear(identity))
            wanted = self._reduced(wanted)
        if self._score_pivots is not None:
            self.by_parts |= bool(self._reduced(whole, self._score_pivots).keys() - {ONE})
        return wanted.get(ONE, ZERO)

    def _learn(self, identity: Linear) -> None:
        if len(identity) > _MOST_KERNELS:
            return
        identity = self._reduced(identity)
        if kernels := [kernel for kernel in identity if kernel != ONE]:
            pivot = max(kernels, key=weight)
            scale = negative(identity.pop(pivot))
            self._relations[pivot] = {k: factor(divide(c, scale)) for k, c in identity.items()}

    def _reduced(self, linear: Linear, pivots: set[Formula] | None = None) -> Linear:
        linear = dict(linear)
        for pivot, relation in self._relations.items():
            if pivot in linear and (pivots is None or pivot in pivots):
                share = linear.pop(pivot)
                for kernel, coefficient in relation.items():
                    linear[kernel] = add(linear.get(kernel, ZERO), mul(share, coefficient))
        return {k: c for k, c in ((k, factor(c)) for k, c in linear.items()) if c != ZERO}

    @cached_property
    def _points(self) -> list[dict[str, float]]:
        model, rng = self.model, Random(3)
        names = model.constants + model.parameters + model.covariates
        drawn = (draw_values(self.facts, names, rng) for _ in range(2 * _POINTS))
        return [values for values in drawn if values]

    def _integrals(self, formula: Formula) -> Iterator[tuple[dict[str, float], float, float]]:
        """Points at which the mean converges, each with the mean and the size of the formula."""
        model = self.model
        # The rule is for positive functions, and the difference of these two is the formula.
        size = call("sqrt", node("add", ONE, node("pow", formula, TWO)))
        shifted = node("add", formula, node("mul", TWO, size))
        totals = [
            Totals(node("mul", model.density, f), model.responses, model.support)
            for f in (shifted, size)
        ]
        for values in self._points:
            check_time()
            high, low = (total(values, careful=len(model.responses) == 1) for total in totals)
            if all(t.valid and t.settled and math.isfinite(t.value) for t in (high, low)):
                yield (
                    values,
                    high.value - 2 * low.value,
                    low.value * max(1, high.tolerance / _AGREEMENT),
                )

    def confirms(self, formula: Formula, value: Formula) -> bool:
        # A double integral is slow, and at random values one agreement is no accident.
        agreed, enough = 0, _POINTS if len(self.model.responses) == 1 else 1
        for values, mean, size in self._integrals(formula):
            if not abs(Point(values)(value) - mean) <= _AGREEMENT * size:
                return False
            if (agreed := agreed + 1) == enough:
                break
        return agreed >= min(enough, 2)

    def _as_powers(self, formula: Formula) -> Expected | None:
        """A change of variable takes a place or a scale out of an integral, and leaves a number."""
        found = list(self._integrals(formula))
        if len(found) <= _POINTS:
            return None
        if all(abs(mean) < 1e-8 * size for _, mean, size in found):
            return Expected(ZERO, Source.NUMBERS)
        names = [name for name in found[0][0] if name in self.log_density.names]
        for exponents in _exponents(len(names)) if len(names) <= 3 else ():
            shape = mul(*(power(sym(name), k) for name, k in zip(names, exponents, strict=True)))
            ratios = [mean / (Point(values)(shape) or math.nan) for values, mean, _ in found]
            # A heavy tail spoils the last digits at some of the points.
            middle = min(ratios, key=lambda ratio: sorted(abs(ratio - r) for r in ratios)[1])
            errors = sorted(abs(ratio / middle - 1) for ratio in ratios) if middle else [1.0] * 2
            if errors[1] < 1e-6 and all(error < 1e-3 for error in errors):
                simple = Fraction(middle).limit_denominator(100)
                if math.isclose(simple, middle, rel_tol=1e-7):
                    return Expected(mul(num(simple), shape), Source.NUMBERS)
                return Expected(mul(num(Fraction(f"{middle:.5g}")), shape), Source.NUMBERS, False)
        return None


def _exponents(count: int) -> Iterator[tuple[Formula, ...]]:
    return product(map(num, range(-2, 3)), repeat=count)


def _decided(part: Formula) -> Formula:
    """Once the observation has a value, its piece is known."""
    if part.op == "indicator" and not part.names:
        return num(int(Point()(part)))
    if part.op == "cases" and not any(condition.names for condition in part.args[1::2]):
        return next((value for value, c in pairs(part.args) if Point().satisfies(c)), ZERO)
    return part
