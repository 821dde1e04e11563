"""The total of a formula over its support, at given values of the other symbols."""

import math
from collections.abc import Sequence
from functools import partial

from derive.algebra.expansion import expand
from derive.algebra.normal import (
    base_and_exponent,
    factors,
    mul,
    normal,
    power,
    terms,
)
from derive.model.axis import NEAR, Axis, Values
from derive.model.overflow import rescued
from derive.model.quadrature import (
    CAREFUL,
    FIRST_TERMS,
    ROUGH,
    USUAL,
    Heights,
    Total,
    multiplied,
)
from derive.notation.tree import (
    Formula,
    walk,
)
from derive.notation.value import Point

_FAR = 30.0
_MOST_DIMENSIONS = 2
_MOST_CELLS = 30_000


def _independent_factors(
    density: Formula, responses: Sequence[str], support: Sequence[Formula]
) -> dict[str, Formula]:
    """One factor for each of several responses, if the density and its support split so."""
    if len(responses) < 2:
        return {}
    parts: list[Formula] = []
    for factor in factors(normal(density)):
        base, exponent = base_and_exponent(factor)
        if base.names.isdisjoint(responses) and len(exponent.names.intersection(responses)) > 1:
            parts += [power(base, term) for term in terms(expand(exponent))]
        else:
            parts.append(factor)
    if any(len(part.names.intersection(responses)) > 1 for part in (*parts, *support)):
        return {}
    own: dict[str, list[Formula]] = {name: [] for name in responses}
    for part in parts:
        own[next((name for name in responses if name in part.names), responses[0])].append(part)
    return {name: mul(*found) for name, found in own.items()}


class Totals:
    def __init__(
        self, density: Formula, responses: Sequence[str], support: Sequence[Formula]
    ) -> None:
        self.density = density
        self.axes = [
            Axis(name, density, support, responses[k + 1 :]) for k, name in enumerate(responses)
        ]
        self._dimensions = sum(not axis.members for axis in self.axes)
        self._effort = ROUGH if self._dimensions > 1 else USUAL
        self._cells = 0
        self._independent = [
            Totals(factor, [name], [c for c in support if name in c.names])
            for name, factor in _independent_factors(density, responses, support).items()
        ]

    @property
    def discrete(self) -> bool:
        return not self._dimensions

    def __call__(self, values: Values, careful: bool = False) -> Total:
        if self._independent:
            parts = [totals(values, careful) for totals in self._independent]
            return multiplied(parts)
        if self._dimensions > _MOST_DIMENSIONS:
            return Total(0.0, False)
        self._effort = (ROUGH, USUAL, CAREFUL)[careful + (self._dimensions < 2)]
        self._cells = 0
        return self._from(0, values)._replace(tolerance=self._tolerance)

    @property
    def _tolerance(self) -> float:
        return (ROUGH if self._dimensions > 1 else USUAL).tolerance

    def _from(self, depth: int, values: Values) -> Total:
        self._cells += 1
        if self._cells > _MOST_CELLS:
            return Total(0.0, False)
        return self.axes[depth].total(values, partial(self.heights, depth, values), self._effort)

    def heights(self, depth: int, values: Values, density: Formula) -> Heights:
        """The density of one response, with those after it summed out."""
        name = self.axes[depth].name
        if depth + 1 == len(self.axes):
            return lambda nodes: self._on_grid(density, values, name, nodes)

        def marginal(nodes: list[float]) -> list[float]:
            totals = [self._from(depth + 1, {**values, name: x}) for x in nodes]
            return [t.value if t.settled or t.diverges or not t.valid else math.inf for t in totals]

        return marginal

    def _on_grid(
        self, density: Formula, values: Values, name: str, nodes: list[float]
    ) -> list[float]:
        point = Point({**values, name: nodes})
        found = point(density)
        if type(found) is not list:
            found = [found] * len(nodes)
        if self._effort is CAREFUL or (self.axes[-1].members and len(nodes) > FIRST_TERMS):
            found = rescued(density, point, found)
        total = sum(found)
        if total == total:
            return found
        # Far out, or beside an end, infinity over infinity does not make the formula undefined.
        lost = [x for x, height in zip(nodes, found, strict=True) if height != height]
        start, end = nodes[0], nodes[-1]
        extreme = any(abs(values[axis.name]) > _FAR for axis in self.axes if axis.name in values)
        ordinary = [x for x in lost if NEAR < abs(x - start) < _FAR and abs(x - end) > NEAR]
        if len(lost) == len(nodes) or self.axes[-1].members:
            ordinary = [x for x in lost if abs(x - start) < _FAR]
        tamest = min(ordinary, key=lambda x: abs(abs(x - start) - 1), default=None)
        if tamest is not None and not extreme and not self._overflows({**values, name: tamest}):
            return found
        return [height if height == height else math.inf for height in found]

    def _overflows(self, values: Values) -> bool:
        point = Point(values)
        parts = [part for part in walk(self.density) if part.op in ("pow", "call", "mul")]
        return any(point(part) == math.inf for part in parts)
