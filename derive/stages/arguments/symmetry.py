"""Shifts and scalings of several parameters at once that leave the density as it is.

The samples suggest a symmetry, and the algebra confirms it.
"""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction

from derive.algebra.derivative import derivative
from derive.algebra.factoring import is_zero
from derive.algebra.normal import add, log, mul, power
from derive.algebra.signs import is_positive
from derive.notation.tree import ONE, E, Formula, num, sym
from derive.notation.value import Point
from derive.stages.search import Search

_STEP, _NEGLIGIBLE = 1e-6, 1e-5
_LARGEST_DENOMINATOR = 12


def dependence(point: Point, search: Search) -> dict[str, float] | None:
    """A direction in which the density is flat at every observation of one sample."""
    basis: list[tuple[list[float], dict[str, float]]] = []
    for name in search.model.parameters:
        column = _slopes(search.log_density, name, point)
        size, direction = math.hypot(*column), {name: 1.0}
        for unit, its_direction in basis:
            overlap = sum(a * b for a, b in zip(column, unit, strict=True))
            column = [a - overlap * b for a, b in zip(column, unit, strict=True)]
            for other, share in its_direction.items():
                direction[other] = direction.get(other, 0) - overlap * share
        rest = math.hypot(*column)
        if not rest > _NEGLIGIBLE * size:
            return direction
        basis.append(([a / rest for a in column], {n: v / rest for n, v in direction.items()}))
    return None


def _slopes(log_density: Formula, name: str, point: Point) -> list[float]:
    above, below = (
        point.moved({name: point.values[name] + step}).each(log_density) for step in (_STEP, -_STEP)
    )
    return [(a - b) / (2 * _STEP) for a, b in zip(above, below, strict=True)]


def invariants(
    direction: Mapping[str, float], point: Point, search: Search
) -> tuple[str, dict[str, Formula]] | None:
    """A parameter to hold fixed, and what the symmetry leaves unchanged of each of the others."""
    moved = [name for name, share in direction.items() if _NEGLIGIBLE < abs(share) < math.inf]
    moved.sort(key=search.model.parameters.index)
    values = point.values
    if len(moved) < 2 or any(search.is_whole(name) or not values[name] for name in moved):
        return None
    bounds = [c.margin for c in search.constraints if c.margin.uses_data]
    for held, scaled in _kinds(moved, search):
        speeds = {n: direction[n] / (values[n] if n in scaled else 1) for n in moved}
        rates = {
            name: Fraction(speed / speeds[held]).limit_denominator(_LARGEST_DENOMINATOR)
            for name, speed in speeds.items()
        }
        flow = {name: mul(num(rates[name]), sym(name) if name in scaled else ONE) for name in moved}
        if all(
            is_zero(add(*(mul(flow[name], derivative(formula, sym(name))) for name in moved)))
            for formula in (search.log_density, *bounds)
        ):
            return held, {
                name: _invariant(name, held, num(-rates[name]), scaled)
                for name in moved
                if name != held and rates[name]
            }
    return None


def _kinds(moved: list[str], search: Search) -> Iterator[tuple[str, list[str]]]:
    """The parameter to hold, and those that are scaled; the rest are shifted."""
    yield moved[0], []
    positive = [name for name in moved if is_positive(sym(name), search.opening_facts)]
    if positive:
        yield positive[-1], moved
        free = [name for name in moved if name not in positive]
        if free:
            yield free[0], positive


def _invariant(name: str, held: str, rate: Formula, scaled: list[str]) -> Formula:
    time = log(sym(held)) if held in scaled else sym(held)
    if name not in scaled:
        return add(sym(name), mul(rate, time))
    return mul(sym(name), power(sym(held), rate) if held in scaled else power(E, mul(rate, time)))
