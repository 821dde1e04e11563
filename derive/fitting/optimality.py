"""The tests that a derived estimate must pass on the data in hand."""

import math
from dataclasses import replace

import numpy as np

from derive.fitting.climb import is_strict_maximum, newton
from derive.fitting.neighbours import better_neighbour
from derive.fitting.summit import Summit
from derive.fitting.surface import EPSILON, Surface

PLAINLY = 1e-5
"""A formula gives way to another point only if that is higher by this much."""
_LONG = 20_000


def checked(
    surface: Surface, values: dict[str, float], loglik: float | None = None
) -> Summit | None:
    """The values as a maximum, or as the limit on an open end. None if they are neither."""
    region, names = surface.region, surface.objective.names
    given = surface.point(values)
    if not np.isfinite(given).all():
        return None
    point = region.clipped(given[None])[0]
    spread = np.max(np.abs(given), initial=0.0) if region.coupled else np.abs(given)
    if (np.abs(point - given) > 64 * EPSILON * spread).any() or not region.allows(point[None])[0]:
        return None
    for k in range(len(point) * region.coupled):  # 1/3 falls just short of 1 - 2/3.
        for (end,) in region.ends(k, point[None]):
            if region.follows[k] and abs(point[k] - end) <= 2 * EPSILON * np.max(
                np.abs(point[: k + 1])
            ):
                point[k] = end
    below, above = (np.maximum(gaps[0], 0.0) for gaps in region.gaps(point[None]))
    values = values | dict(zip(names, point.tolist(), strict=True))
    ends = [
        (k, side) for side, gaps in ((-1, below), (1, above)) for k, g in enumerate(gaps) if not g
    ]
    surface = _quickest(surface, point)
    (height,), (noise,) = surface.heights(point[None], ahead=not surface.objective.corners)
    if limits := {
        names[k]: float(point[k]) for k, side in ends if not region.is_closed(k, point, side)
    }:
        return Summit(values, height, limits=limits, unbounded=not math.isfinite(height))
    if not math.isfinite(height):
        return None
    if len(point) and not _is_highest_nearby(surface, point, height + 2 * noise):
        return None
    if loglik is None:
        loglik = height + noise
        if noise > 1e-9 * max(1.0, abs(loglik)) and (precise := surface.in_many_digits()):
            loglik = np.sum(precise.heights(point[None]))
    return Summit(values, float(loglik), noise, edges=tuple(names[k] for k, _ in ends))


def _quickest(surface: Surface, point: np.ndarray) -> Surface:
    """On a long sample, the form whose sums are already known, if it loses few digits."""
    if surface.cost < _LONG or surface.objective.corners:
        return surface
    opened = replace(surface, objective=surface.objective.opened)
    (height,), (noise,) = opened.heights(point[None], ahead=True)
    return opened if math.isfinite(height) and noise < 1e-13 * surface.sample.size else surface


def _is_highest_nearby(surface: Surface, point: np.ndarray, height: float) -> bool:
    if surface.objective.separate:
        tried = _separate_neighbours(surface, point)
        better = tried[(surface.region.clipped(tried) == tried).all(axis=1)]
    elif not surface.objective.corners and is_strict_maximum(newton(surface.loose, point[None]))[0]:
        return True
    elif surface.cost > _LONG:
        better = _a_step_away(surface, point)
    else:
        neighbour = better_neighbour(surface, point)
        better = np.empty((0, len(point))) if neighbour is None else neighbour[None]
    if not len(better) or surface.heights(better)[0].max() <= height + PLAINLY:
        return True
    precise = surface.in_many_digits()
    return bool(
        precise and precise.heights(better)[0].max() <= precise.heights(point[None])[0][0] + PLAINLY
    )


def _a_step_away(surface: Surface, point: np.ndarray) -> np.ndarray:
    """Each way along each axis, by a part of a standard error. A long sample allows no more."""
    spread = np.std(surface.sample.thinned(200).columns[surface.objective.model.responses[0]])
    steps = (
        np.minimum(np.where(point == 0, spread, np.abs(point)), spread) / surface.sample.size**0.5
    )
    return np.vstack(
        [
            surface.region.placed(point, k, point[k] + step * np.array([-1, 1]))
            for k, step in enumerate(steps)
        ]
    )


def _separate_neighbours(surface: Surface, point: np.ndarray) -> np.ndarray:
    """One parameter at a time takes its other listed values, or moves by 1."""
    objective, found = surface.objective, []
    for name in objective.separate:
        k = objective.names.index(name)
        listed = [surface.sample(choice) for choice in objective.choices(name)]
        for value in listed or (point[k] - 1, point[k] + 1):
            found.append(np.where(np.arange(len(point)) == k, value, point))
    return np.array(found)
