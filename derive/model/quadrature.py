"""Sums and integrals in floats, with a verdict on whether they converged.

Integrals use the double-exponential rule, which copes with singular ends and slow tails.
"""

import itertools
import math
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from derive.deadline import check_time

Heights = Callable[[list[float]], list[float]]
"""A density on a grid. NaN is undefined, and infinity is an overflow on the way."""


class Effort(NamedTuple):
    densities: tuple[int, ...]
    """Nodes per unit of the rule's own variable, at each attempt."""
    agreement: float
    """Halving the step about squares the error, so half of the nodes need agree only this well."""
    tolerance: float


ROUGH = Effort((4, 8, 16), 3e-2, 5e-3)
USUAL = Effort((8, 16, 32, 64), 1e-3, 2e-4)
CAREFUL = Effort((32, 64, 128), 1e-5, 2e-4)

_NEGLIGIBLE = 2e-5
_ROUNDING, _ENDLESS = 1e-9, 1e6
_REACH = {True: 3.25, False: 4.0}
"""How far the rule's own variable goes, for a finite and for an infinite interval."""
FIRST_TERMS, _MOST_TERMS = 48, 2000


class Total(NamedTuple):
    value: float = 0.0
    settled: bool = True
    """It has converged. Otherwise the value is only what was found so far."""
    valid: bool = True
    """The formula is defined, and not negative, wherever it was evaluated."""
    tolerance: float = USUAL.tolerance

    def equals(self, target: float) -> bool:
        return self.valid and self.settled and abs(self.value - target) <= self.tolerance * target

    @property
    def has_mass(self) -> bool:
        return self.valid and (self.value > 0 or not self.settled)

    @property
    def diverges(self) -> bool:
        return self.valid and not self.settled and self.value > _ENDLESS


INVALID = Total(math.nan, False, False)


def together(parts: Iterable[Total]) -> Total:
    value, settled = 0.0, True
    for part in parts:
        if not part.valid:
            return INVALID
        value, settled = value + part.value, settled and part.settled
    return Total(value, settled)


def multiplied(parts: list[Total]) -> Total:
    if not all(part.valid for part in parts):
        return INVALID
    if any(part.diverges for part in parts):
        return Total(math.inf, False)
    return Total(math.prod(part.value for part in parts), all(part.settled for part in parts))


@cache
def _rule(finite: bool, per_unit: int) -> list[tuple[float, float]]:
    """(distance, weight) at each node. On (0, 1), a negative distance is from the upper end."""
    nodes = []
    count = int(_REACH[finite] * per_unit)
    for k in range(-count, count + 1):
        growth = math.exp(math.pi / 2 * math.sinh(k / per_unit))
        slope = math.pi / 2 * math.cosh(k / per_unit) / per_unit
        if finite:
            near = 1 / (1 + max(growth, 1 / growth) ** 2)
            nodes.append((near if k <= 0 else -near, 2 * slope * near * (1 - near)))
        else:
            nodes.append((growth, slope * growth))
    return nodes


def grid(low: float, high: float, per_unit: int) -> tuple[list[float], list[float]]:
    """Nodes and weights on an interval with at least one finite end, starting from that end."""
    if math.isfinite(high - low):
        width = high - low
        rule = _rule(True, per_unit)
        return [(low if d > 0 else high) + width * d for d, _ in rule], [width * w for _, w in rule]
    rule = _rule(False, per_unit)
    start, direction = (low, 1.0) if math.isfinite(low) else (high, -1.0)
    return [start + direction * d for d, _ in rule], [w for _, w in rule]


def integral(
    heights: Heights, low: float, high: float, effort: Effort = USUAL, may_split: bool = True
) -> Total:
    total = Total(0.0, False)
    for per_unit in effort.densities:
        check_time()
        nodes, weights = grid(low, high, per_unit)
        first, last = 0, len(nodes)
        while first < last and not low < nodes[first] < high:
            first += 1
        while first < last and not low < nodes[last - 1] < high:
            last -= 1
        found = heights(nodes[first:last])
        terms = [height * weight for height, weight in zip(found, weights[first:], strict=False)]
        total = _added(terms, per_unit, open_start=True)
        if not (total.valid and total.settled):
            return total
        finite = [term if term < math.inf else 0.0 for term in terms]
        if abs(2 * sum(finite[::2]) - total.value) <= effort.agreement * total.value:
            return total
    if may_split and effort is not ROUGH and total.value > 0:
        # The nodes crowd at the ends, so a narrow peak is resolved by making it one.
        peak = nodes[first + finite.index(max(finite))]
        return together(
            integral(heights, *ends, effort, False) for ends in ((low, peak), (peak, high))
        )
    return Total(total.value, total.value < _ROUNDING)


def _added(terms: list[float], per_unit: int, open_start: bool) -> Total:
    """The sum of terms that should die away at the end, and with `open_start` at both ends."""
    value = sum(terms)
    if value != value or min(terms, default=0) < -_ROUNDING:
        return INVALID
    edges = terms[-1:] + terms[:open_start]
    if value == math.inf:
        for before, after in itertools.pairwise(terms):
            if (before == math.inf) != (after == math.inf):
                edges.append(min(before, after))
        edges = [edge for edge in edges if edge < math.inf] or [math.inf]
        value = sum(term for term in terms if term < math.inf)
    if open_start and len(terms) > 2 and value > 2:
        # The weights grow by this much at each node, so the mass per decade is not falling.
        growth = 0.999 * math.exp(1 / per_unit)
        if any(math.inf > a > growth * b > 1e-3 for a, b in (terms[:2], terms[:-3:-1])):
            return Total(max(value, 10 * _ENDLESS), False)
    return Total(value, max(edges, default=0) * per_unit <= 10 * _NEGLIGIBLE * max(value, 1e-3))


def finite_sum(heights: Heights, values: list[float]) -> Total:
    terms = heights(values) if values else []
    total = _added(terms, 0, open_start=False)
    return total._replace(settled=total.valid and math.inf not in terms)


def series(heights: Heights, first: float, last: float) -> Total:
    """The sum from `first` in steps of 1. A slow tail is taken as an integral."""
    if first == -math.inf:
        start = min(0.0, last)
        mirrored = series(lambda xs: heights([-x for x in xs]), -start, math.inf)
        return together([mirrored, series(heights, start + 1, last)])
    if last - first <= _MOST_TERMS:
        return finite_sum(heights, [first + k for k in range(math.floor(last - first + 1e-9) + 1)])
    count = FIRST_TERMS
    while True:
        check_time()
        terms = heights([first + k for k in range(count)])
        head = _added(terms, 0, open_start=False)
        if not head.valid or math.inf in terms:
            return _added(terms, count, open_start=False)
        if max(terms[-2:]) * count <= 1e-2 * _NEGLIGIBLE * head.value and head.value:
            return head
        smooth = abs(terms[-1] - terms[-2]) <= _NEGLIGIBLE * 10 * head.value
        if (smooth and count > FIRST_TERMS) or count > _MOST_TERMS or head.value > 1e12:
            tail = integral(heights, first + count - 0.5, last + 0.5)
            if not tail.valid or not smooth:
                return Total(head.value, False)
            return together([head, tail])
        count *= 3
