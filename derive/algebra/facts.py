"""What a list of conditions says about each symbol."""

import copy
import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from derive.algebra.expansion import expand, linear_parts
from derive.algebra.interval import EVERYTHING, Interval, Sign, enclosure
from derive.algebra.normal import (
    add,
    coefficient_and_rest,
    mul,
    negative,
    normal,
    subtract,
    terms,
    times_each,
)
from derive.notation.tree import INFINITY, MINUS_ONE, ZERO, Formula, links, num, rel, walk
from derive.notation.value import Point

SIGNS = {
    ">": Sign.POSITIVE,
    ">=": Sign.NONNEGATIVE,
    "=": Sign.ZERO,
    "!=": Sign.NONZERO,
    "<": Sign.NEGATIVE,
    "<=": Sign.NONPOSITIVE,
}
OPERATORS = {sign: operator for operator, sign in SIGNS.items()}


class Bound(NamedTuple):
    value: Formula
    strict: bool


def comparisons(condition: Formula) -> Iterator[tuple[Formula, Sign]]:
    """Normal formulas, with the signs that the condition gives them. Alternatives are left out."""
    if condition.op == "and":
        for part in condition.args:
            yield from comparisons(part)
    elif condition.op == "member" and condition.args[1].op == "run":
        element, run = condition.args
        yield from comparisons(Formula("rel", (run.args[0], element, run.args[1]), ("<=", "<=")))
    elif condition.op == "member" and condition.args[1].op == "set":
        values = [normal(item) for item in condition.args[1].args]
        if all(value.op == "num" for value in values):
            low, high = (num(pick(value.value for value in values)) for pick in (min, max))
            yield from comparisons(Formula("rel", (low, condition.args[0], high), ("<=", "<=")))
    elif condition.op == "rel":
        for left, operator, right in links(condition):
            if INFINITY in (*walk(left), *walk(right)) or operator not in SIGNS:
                continue
            if operator[0] == "<":
                left, operator, right = right, operator.replace("<", ">"), left
            left, right = normal(left), normal(right)
            if right.is_call("abs") and operator[0] == ">":
                yield subtract(left, right.args[0]), SIGNS[operator]
                yield add(left, right.args[0]), SIGNS[operator]
            yield subtract(left, right), SIGNS[operator]


def _primitive(formula: Formula) -> Formula:
    """Multiplied out and scaled by a positive number, so that multiples look alike."""
    formula = expand(formula)
    sizes = (coefficient_and_rest(term)[0] for term in terms(formula))
    smallest = min(max(size, -size) for size in sizes)
    return formula if smallest in (0, 1) else times_each(num(1 / Fraction(smallest)), formula)


class Facts:
    """Bounds and known signs. A `variable` is a `sym` or an `obs` node."""

    def __init__(self, conditions: Iterable[Formula] = ()) -> None:
        self.conditions: tuple[Formula, ...] = ()
        self.lower: dict[Formula, tuple[Bound, ...]] = {}
        self.upper: dict[Formula, tuple[Bound, ...]] = {}
        self.integers: frozenset[Formula] = frozenset()
        self.choices: dict[Formula, tuple[Formula, ...]] = {}
        """The values of the variables that have finitely many."""
        self.witnesses: tuple[Point, ...] = ()
        """Points at which the conditions hold. They refute a sign quickly, and prove nothing."""
        self.signs: dict[Formula, Sign] = {}
        """What `signs.sign` has found under these facts."""
        self.attempts_left = 0
        """What `signs.sign` may still spend on the question in hand."""
        self._stated: dict[Formula, Sign] = {}
        self._stated_symbols: frozenset[tuple[frozenset[str], bool]] = frozenset()
        self._intervals: dict[Formula, Interval] = {}
        self._ranges: dict[Formula, Interval] = {}
        self._learn(tuple(conditions))

    def assuming(self, *conditions: Formula) -> "Facts":
        other = copy.copy(self)
        other.lower, other.upper = dict(self.lower), dict(self.upper)
        other.choices, other._stated = dict(self.choices), dict(self._stated)
        other.signs = {f: sign for f, sign in self.signs.items() if sign in _SETTLED}
        other.witnesses = tuple(p for p in self.witnesses if all(map(p.satisfies, conditions)))
        other._learn(conditions)
        return other

    def witnessed(self, points: Iterable[Point]) -> "Facts":
        other = copy.copy(self)
        other.signs = dict(self.signs)
        other.witnesses = tuple(points)
        return other

    def without(self, name: str) -> "Facts":
        """With nothing known about one symbol."""
        kept = (
            rel(difference, OPERATORS[sign], ZERO)
            for condition in self.conditions
            if name in condition.names
            for difference, sign in comparisons(condition)
            if name not in difference.names
        )
        others = (condition for condition in self.conditions if name not in condition.names)
        return Facts((*others, *kept)).witnessed(self.witnesses)

    def interval(self, formula: Formula) -> Interval:
        """Numbers between which a normal formula lies."""
        return enclosure(formula, self._intervals)

    def stated_sign(self, formula: Formula) -> Sign:
        """The sign that a condition gives this very formula, or a multiple of it."""
        if (formula.names, formula.uses_data) not in self._stated_symbols:
            return Sign.UNKNOWN  # Multiplying out is dear, and could not give a match.
        return self._stated.get(_primitive(formula), Sign.UNKNOWN)

    def _learn(self, conditions: tuple[Formula, ...]) -> None:
        self.conditions += conditions
        for condition in conditions:
            if condition.op == "member":
                self._learn_members(*condition.args)
            for difference, sign in comparisons(condition):
                key = _primitive(difference)
                self._stated_symbols |= {(key.names, key.uses_data)}
                for form, its_sign in ((key, sign), (negative(key), sign.flipped)):
                    self._stated[form] = its_sign & self._stated.get(form, Sign.UNKNOWN)
                if sign is not Sign.NONZERO:
                    self._learn_bounds(key, sign)
        self._find_ranges()

    def _learn_members(self, element: Formula, members: Formula) -> None:
        values = tuple(map(normal, members.args))
        whole = all(value.op == "num" and value.value.denominator == 1 for value in values)
        if members.op == "run" or (members.op == "set" and whole):
            self.integers |= {element}
        if members.op == "set":
            self.choices[element] = values
        elif members.op == "run" and whole and values[1].value - values[0].value < _MOST_CHOICES:
            self.choices[element] = tuple(map(num, range(values[0].value, values[1].value + 1)))

    def _learn_bounds(self, difference: Formula, sign: Sign) -> None:
        for term in terms(difference):
            variable = coefficient_and_rest(term)[1]
            parts = variable.op in ("sym", "obs") and linear_parts(difference, variable)
            if not parts or parts[0].op != "num":
                continue
            slope, intercept = parts
            value = times_each(mul(MINUS_ONE, num(1 / Fraction(slope.value))), intercept)
            bound = Bound(value, sign is Sign.POSITIVE)
            for side, applies in ((self.lower, slope.value > 0), (self.upper, slope.value < 0)):
                if (applies or sign is Sign.ZERO) and bound not in side.get(variable, ()):
                    side[variable] = (*side.get(variable, ()), bound)

    def _find_ranges(self) -> None:
        ranges = dict(self._ranges)
        for _ in range(4):
            before, known = dict(ranges), dict(ranges)
            for variable in {**self.lower, **self.upper}:
                span = ranges.get(variable, EVERYTHING)
                for value, strict in self.lower.get(variable, ()):
                    ends = enclosure(value, known)
                    span = span.meet(Interval(ends.low, low_open=strict or ends.low_open))
                for value, strict in self.upper.get(variable, ()):
                    ends = enclosure(value, known)
                    span = span.meet(Interval(high=ends.high, high_open=strict or ends.high_open))
                ranges[variable] = _whole(span) if variable in self.integers else span
            if ranges == before:
                break
        self._ranges, self._intervals = ranges, dict(ranges)


_SETTLED = (Sign.POSITIVE, Sign.NEGATIVE, Sign.ZERO)
_MOST_CHOICES = 100


def _whole(span: Interval) -> Interval:
    low, high, low_open, high_open = span
    if math.isfinite(low):
        low, low_open = (math.floor(low) + 1 if low_open else math.ceil(low)), False
    if math.isfinite(high):
        high, high_open = (math.ceil(high) - 1 if high_open else math.floor(high)), False
    return Interval(float(low), float(high), low_open, high_open)
