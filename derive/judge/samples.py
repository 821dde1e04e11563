"""Seeded points of a model: parameter values, and a small sample from inside the support."""

from collections.abc import Iterator, Mapping
from random import Random

from derive.algebra.region import draw_values
from derive.model.model import Model
from derive.notation.tree import sym
from derive.notation.value import Point

# Odd and even sizes, with either sign dominating among the observations.
_SHAPES = ((5, 1.2), (4, -1.2), (7, 0.0), (6, 0.4), (3, -0.5))
_ATTEMPTS = 12


def draw_points(model: Model, count: int, seed: int = 0) -> list[Point]:
    """Up to `count` points. No column is constant, unless the support leaves no choice."""
    rng = Random(seed)
    points = (draw_point(model, rng, *_SHAPES[k % len(_SHAPES)]) for k in range(count))
    return [point for point in points if point]


def draw_point(model: Model, rng: Random, size: int, centre: float = 0.0) -> Point | None:
    found = None
    for _ in range(_ATTEMPTS):
        values = draw_values(model.facts, model.constants + model.parameters, rng)
        if values is None:
            break
        rows = list(_rows(model, values, rng, size + 2 * (len(model.covariates) // 2), centre))
        if len(rows) < size:
            continue
        rows += _one_of_each(model, values, rows)
        data = {column: [row[column] for row in rows] for column in model.columns}
        # A plain x stands for the first observation.
        found = Point({**values, **rows[0]}, data, functions=model.functions)
        if all(len(set(column)) > 1 for column in data.values()):
            break
    return found


def _rows(
    model: Model, values: Mapping[str, float], rng: Random, size: int, centre: float
) -> Iterator[dict[str, float]]:
    for _ in range(size):
        row = draw_values(model.facts, model.covariates + model.responses, rng, values, centre)
        if row is None:
            return
        yield row


def _one_of_each(
    model: Model, values: Mapping[str, float], rows: list[dict[str, float]]
) -> list[dict[str, float]]:
    """The cells of a table that no row has: an empty cell would hide its term."""
    if model.density.op != "cases" or len(model.columns) > 1:
        return []
    column = model.columns[0]
    cells = map(Point(values), model.facts.choices.get(sym(column), ()))
    return [row for row in ({column: cell} for cell in cells) if row not in rows]
