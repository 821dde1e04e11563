"""The range of each symbol over which the formula stays a density.

A range can end only where some part of the formula vanishes or blows up. Those values cut the line
into cells, and one trial in each cell decides it.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

from derive.algebra.expansion import isolate
from derive.algebra.layout import written
from derive.algebra.normal import mul, normal, substitute
from derive.algebra.signs import is_nonnegative
from derive.errors import DeriveError
from derive.model.finding import Finding
from derive.model.pieces import Span
from derive.notation.reading.sets import MINUS_INFINITY
from derive.notation.tree import (
    INFINITY,
    PI,
    REALS,
    Formula,
    node,
    num,
    rel,
    sym,
    walk,
)
from derive.notation.value import Point

_ROUND_VALUES = sorted({k / d for d in (1, 2, 3, 4) for k in range(-2 * d, 2 * d + 1)})
_ENDS_AT_ONE = ("log", "zeta", "asin", "acos", "atanh", "acosh")
_ANGLES = [k * math.pi / 2 for k in (-2, -1, 1, 2)]
_JUST, _FAR_OFF = 0.01, 40.0


def exact(value: float) -> Formula:
    if math.isinf(value):
        return INFINITY if value > 0 else MINUS_INFINITY
    if value in _ANGLES:
        return written(mul(num(Fraction(round(2 * value / math.pi), 2)), PI))
    return written(num(Fraction(value).limit_denominator(10_000)))


class RangeFinder:
    def __init__(self, found: Finding, name: str, is_stated: bool) -> None:
        """A range that the user has stated is cut only where the formula stops being a density."""
        self.is_stated = is_stated
        self.found, self.name, self.variable = found, name, sym(name)
        self.model, self.facts = found.model, found.trials.facts
        self.span = self.facts.interval(self.variable)
        self.start = found.values[name]

    def conditions(self) -> list[Formula]:
        """What has to be added to the conditions on the symbol."""
        if self.variable in self.facts.integers or self.variable in self.facts.choices:
            return []
        cuts = sorted(cut for cut in set(self._cuts()) if self.span.low < cut < self.span.high)
        holes: list[float] = []
        low, low_closed = self._end([c for c in reversed(cuts) if c < self.start], -1, holes)
        high, high_closed = self._end([c for c in cuts if c > self.start], 1, holes)
        found = [rel(self.variable, "!=", exact(hole)) for hole in sorted(holes)]
        if low is not None or high is not None:
            ends = (
                exact(-math.inf if low is None else low),
                exact(math.inf if high is None else high),
            )
            return [Span(*ends, low_closed, high_closed).condition(self.variable), *found]
        mentioned = any(self.name in condition.names for condition in self.facts.conditions)
        return found if found or mentioned else [node("member", self.variable, REALS)]

    def works(self, value: float, at_cut: bool = False) -> bool | None:
        """None if the conditions rule the value out already."""
        values = self.found.trials.moved(self.found.values, self.name, value)
        if values is None:
            return None
        if not self.is_stated and any(Point(values)(base) < 0 for base in self._bases):
            return False
        total = self.found.checked_total(values)
        # At an end, a total that has not converged is usually one that never will.
        is_known = total.settled or total.diverges or not at_cut
        return is_known and self.found.agrees(total, values)

    @cached_property
    def _bases(self) -> list[Formula]:
        """The positive quantities that are raised to a power of the observation."""
        responses, start = self.model.responses, Point(self.found.values)
        powers = (part.args for part in walk(self.model.density) if part.op == "pow")
        return [
            base
            for base, exponent in powers
            if base.names.isdisjoint(responses) and not exponent.names.isdisjoint(responses)
            if self.name in base.names and start(base) > 0
        ]

    def _is_negative_at(self, value: float) -> bool:
        values = self.found.trials.moved(self.found.values, self.name, value)
        return values is not None and not self.found.total_at(values).valid

    def _end(
        self, cuts: list[float], direction: int, holes: list[float]
    ) -> tuple[float | None, bool]:
        """Walk outward from the start. Gives the end and whether it belongs, or None for no end."""
        limit = self.span.high if direction > 0 else self.span.low
        inside = self.start
        for cut, beyond in zip(cuts, [*cuts[1:], limit], strict=False):
            probe = cut + (beyond - cut) * 0.47 if math.isfinite(beyond) else cut + 1.37 * direction
            if self._may_turn_negative and self._is_negative_at(cut - direction * _JUST / 10):
                return self._edge(inside, cut)
            if cut == 0 and direction < 0:
                if self.name.endswith("^2") or (self._is_in_bessel and not self.is_stated):
                    return cut, bool(self.works(cut, at_cut=True))
                if not self.is_stated and self._is_even and not self.works(cut, at_cut=True):
                    return cut, False
            if self.works(probe) is False:
                closed = bool(self.works(cut, at_cut=True))
                if closed and self._may_turn_negative and self.works(cut + direction * _JUST):
                    return self._edge(cut, probe)
                # Known quantities are kept off the ends, where a density is often degenerate.
                return cut, closed and self.name in self.model.parameters
            may_be_hole = self._may_be_singular(cut) or (cut == 0 and self._vanishes_at_zero)
            if may_be_hole and self.works(cut, at_cut=True) is False:
                holes.append(cut)
            inside = probe
        if self._may_turn_negative:
            far = limit - direction * _JUST / 10 if math.isfinite(limit) else direction * _FAR_OFF
            if self._is_negative_at(far):
                return self._edge(inside, far)
        return None, False

    def _edge(self, good: float, bad: float) -> tuple[float, bool]:
        """An end that no part of the formula points to. It has to be a simple fraction."""
        for _ in range(16):
            middle = (good + bad) / 2
            good, bad = (middle, bad) if self.works(middle) else (good, middle)
        edge = float(Fraction(good).limit_denominator(12))
        if abs(edge - good) > 3e-3 * max(1, abs(edge)) or self._moves_with_others(edge):
            raise DeriveError("model.no_range", name=self.name, edge=f"{good:.3g}")
        return edge, bool(self.works(edge, at_cut=True))

    def _moves_with_others(self, edge: float) -> bool:
        others = {n: v * 0.8 for n, v in self.found.values.items() if n != self.name and v % 1}
        sides = ({**self.found.values, **others, self.name: edge + d} for d in (-_JUST, _JUST))
        valid = [
            self.found.total_at(v).valid for v in sides if others and self.found.trials.allows(v)
        ]
        return valid in ([True, True], [False, False])

    def _may_be_singular(self, value: float) -> bool:
        """Some part that is free of the responses is infinite there, or is a zero divisor."""
        point = Point({**self.found.values, self.name: value})

        def is_own(part: Formula) -> bool:
            is_set = part.op in ("set", "run")
            return self.name in part.names and part.names <= point.values.keys() and not is_set

        return any(
            (is_own(part) and not math.isfinite(point(part)))
            or (part.op == "div" and is_own(part.args[1]) and point(part.args[1]) == 0)
            for part in walk(self.model.density)
        )

    @property
    def _is_in_bessel(self) -> bool:
        """A concentration or an amplitude, whose sign would only repeat other values."""
        calls = (p for p in walk(self.model.density) if p.is_call("bessel_i", "bessel_k"))
        return any(self.variable in _factors(part.args[1]) for part in calls)

    @property
    def _vanishes_at_zero(self) -> bool:
        point = Point({**self.found.values, self.name: 0.0})
        own = (f for f in _factors(self.model.density) if f.names <= point.values.keys())
        return any(self.name in factor.names and point(factor) == 0 for factor in own)

    @cached_property
    def _is_even(self) -> bool:
        """Only its size matters, so that it is taken to be positive, as a scale is."""
        values = self.found.inner_point()
        sides = (Point(values), Point({**values, self.name: -values[self.name]}))
        here, mirrored = (point(self.model.density) for point in sides)
        inside = all(map(sides[1].satisfies, self.model.support))
        return inside and math.isclose(here, mirrored, rel_tol=1e-9)

    @cached_property
    def _may_turn_negative(self) -> bool:
        """A factor such as 1 + a cos x changes sign at values that only a search can find."""
        sums = [
            part
            for part in _factors(self.model.density)
            if part.op == "add" and self.name in part.names
            if not part.names.isdisjoint(self.model.responses)
        ]
        return any(not is_nonnegative(normal(part), self.model.facts) for part in sums)

    def _cuts(self) -> Iterator[float]:
        yield 0.0
        if self.found.doubts or self.found.totals.discrete:
            yield 1.0  # Where series stop converging.
        responses = set(self.model.responses)
        for part in walk(self.model.density):
            if self.name not in part.names:
                continue
            if part.op == "add" and part.names == {self.name}:
                yield from self._zeros(normal(part))
            elif part.op == "add" and part.names - responses == {self.name}:
                for response, end in self._response_ends():
                    at_end = substitute(normal(part), {sym(response): normal(exact(end))})
                    if at_end.names == {self.name}:
                        yield from self._zeros(at_end)
            elif part.is_call(*_ENDS_AT_ONE) and part.names == {self.name}:
                yield from (-1.0, 1.0)
            elif part.is_call("sin", "cos", "tan") and part.args[0] == self.variable:
                yield from _ANGLES
            elif part.op == "pow" and part.args[0].names & responses:
                is_exponent = part.args[1] in (self.variable, node("neg", self.variable))
                yield from (-1.0, 1.0) * is_exponent

    def _zeros(self, formula: Formula) -> list[float]:
        root = isolate(formula, self.variable)
        if root and root.op == "num":
            return [float(root.value)]
        found = Point({self.name: _ROUND_VALUES})(formula)
        if type(found) is not list:
            return []
        return [v for v, height in zip(_ROUND_VALUES, found, strict=True) if abs(height) < 1e-12]

    def _response_ends(self) -> Iterator[tuple[str, float]]:
        for response in self.model.responses:
            span = self.model.facts.interval(sym(response))
            yield from ((response, end) for end in span[:2] if math.isfinite(end))


def _factors(formula: Formula) -> Iterator[Formula]:
    """What is multiplied or divided to make the formula, in any of its pieces."""
    if formula.op in ("mul", "div", "neg", "cases"):
        for part in formula.args[:: 2 if formula.op == "cases" else 1]:
            yield from _factors(part)
    else:
        yield formula
