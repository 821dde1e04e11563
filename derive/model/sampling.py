"""Seeded draws from the density itself, by inverting its distribution function on a grid."""

import math
from bisect import bisect_right
from collections.abc import Callable, Mapping
from itertools import accumulate, pairwise
from random import Random

from derive.algebra.region import draw_values
from derive.deadline import check_time
from derive.errors import DeriveError
from derive.model.axis import Axis
from derive.model.finding import values_text
from derive.model.implied import given_facts
from derive.model.model import Model
from derive.model.quadrature import grid
from derive.model.totals import Totals
from derive.notation.value import Point

Sampler = Callable[[Random], float]

_FINE, _COARSE = 48, 12
"""Nodes per unit of the rule: the finer grid is for when one serves the whole sample."""
_MOST_COUNTS = 20_000


def draw_sample(
    model: Model, values: Mapping[str, float], size: int, rng: Random
) -> dict[str, list[float]]:
    """`values` holds the parameters and constants. Covariates are drawn from their own ranges.

    A formula whose total is not 1 is scaled to make it so.
    """
    totals = Totals(model.density, model.responses, model.support)
    facts = given_facts(model) if model.covariates else None
    sample: dict[str, list[float]] = {name: [] for name in model.columns}
    shared = None if facts else _sampler(totals, 0, values, _COARSE if totals.axes[1:] else _FINE)
    for _ in range(size):
        check_time()
        row = dict(values)
        if facts:
            covariates = draw_values(facts, model.covariates, rng, values)
            if covariates is None:
                raise DeriveError("model.no_draw", values=values_text(values))
            row |= covariates
        row = _with_responses(row, totals, shared or _sampler(totals, 0, row), rng)
        for name, column in sample.items():
            column.append(row[name])
    return sample


def _with_responses(
    given: dict[str, float], totals: Totals, first: Sampler, rng: Random, attempts: int = 20
) -> dict[str, float]:
    row = given | {totals.axes[0].name: first(rng)}
    try:
        for depth, axis in enumerate(totals.axes[1:], 1):
            row[axis.name] = _sampler(totals, depth, row)(rng)
    except DeriveError as refusal:
        # A cell of the grid may stick out of a curved support.
        if refusal.key != "model.no_draw" or not attempts:
            raise
        return _with_responses(given, totals, first, rng, attempts - 1)
    return row


def _sampler(
    totals: Totals, depth: int, values: Mapping[str, float], per_unit: int = _COARSE
) -> Sampler:
    axis = totals.axes[depth]
    heights = axis.masked(values, totals.heights(depth, values, totals.density))

    def masses(nodes: list[float], widths: list[float]) -> list[float]:
        found = (height * width for height, width in zip(heights(nodes), widths, strict=True))
        return [mass if 0 < mass < math.inf else 0.0 for mass in found]

    if axis.members:
        nodes, weights = _counts(axis, values, lambda xs: masses(xs, [1.0] * len(xs)))
        cells = [(x, x) for x in nodes]
    else:
        cells = [(x, x) for x in axis.atoms(values)]
        for low, high in axis.intervals(values):
            edges = [x for x in grid(low, high, per_unit)[0] if low < x < high]
            cells += [(a, b) for a, b in pairwise(edges) if a != b]
        weights = masses([(a + b) / 2 for a, b in cells], [abs(b - a) or 1.0 for a, b in cells])
    cumulative = list(accumulate(weights))
    if not cumulative or not cumulative[-1] > 0:
        raise DeriveError("model.no_draw", values=values_text(values))

    def draw(rng: Random) -> float:
        index = bisect_right(cumulative, rng.random() * cumulative[-1])
        low, high = cells[min(index, len(cells) - 1)]
        return low + (high - low) * rng.random()

    return draw


def _counts(
    axis: Axis, values: Mapping[str, float], masses: Callable[[list[float]], list[float]]
) -> tuple[list[float], list[float]]:
    """The values that hold nearly all of the mass, and their masses."""
    assert axis.members
    items = list(map(Point(values), axis.members.args))
    if axis.members.op == "set":
        return items, masses(items)
    first, last = items
    count = 32
    while True:
        check_time()
        start = first if math.isfinite(first) else min(last, count // 2) - count + 1
        nodes = [start + k for k in range(count) if start + k <= last]
        found = masses(nodes)
        tails = found[-2:] + found[: math.isinf(first)]
        if len(nodes) < count or count > _MOST_COUNTS or max(tails) * count < 1e-4 * sum(found):
            return nodes, found
        count *= 4
