"""Looking around a point without derivatives: along each axis, at its ends and at its corners."""

import math

import numpy as np

from derive.deadline import check_time
from derive.fitting.climb import newton, tolerance
from derive.fitting.sample import Evaluation
from derive.fitting.surface import Surface

_CHEAP = 5000
_LADDER = 10.0 ** np.arange(-14.0, 2.0)


def corners(surface: Surface, point: np.ndarray, k: int) -> np.ndarray:
    """Values of parameter k at which the height has a corner: the nearest, and a spread of all."""
    evaluation = Evaluation(surface.sample, surface.region.values(point[None]))
    found = [evaluation.each(place) for place in surface.objective.breaks[k]]
    places = np.unique(np.concatenate([[], *found]))
    places = places[np.isfinite(places)]
    count = 100 if surface.cost <= _CHEAP else 3
    if len(places) <= 4 * count:
        return places
    here = np.searchsorted(places, point[k])
    spread = np.linspace(0, len(places) - 1, 2 * count).astype(int)
    return np.union1d(places[max(here - count, 0) : here + count], places[spread])


def better_neighbour(surface: Surface, point: np.ndarray) -> np.ndarray | None:
    """A higher point along some axis, or an equally high one at a closed end or a corner."""
    region = surface.region
    (height,), (noise,) = surface.heights(point[None])
    slack = tolerance(noise)
    below, above = region.gaps(point[None])
    ladder = _LADDER if surface.cost <= _CHEAP else _LADDER[::2]
    ladder = np.concatenate([ladder, -ladder])
    for k, value in enumerate(point):
        check_time()
        gap = min(below[0, k], above[0, k])
        ends = np.concatenate(region.ends(k, point[None]))
        size = gap if 0 < gap < math.inf else abs(value) or 1.0
        breaks = corners(surface, point, k)
        values = np.concatenate([value + size * ladder, ends[np.isfinite(ends)], breaks])
        tried = region.placed(point, k, values)
        heights = surface.heights(tried)[0]
        if heights.max() > height + slack:
            return tried[heights.argmax()]
        exact = [
            end for end, side in zip(ends, (-1, 1), strict=True) if region.is_closed(k, point, side)
        ]
        exact += list(breaks)
        level = np.flatnonzero((heights >= height - slack) & np.isin(values, exact))
        if len(level) and value not in exact:
            nearest = tried[level[np.abs(values[level] - value).argmin()]]
            if nearest[k] != value and surface.objective.kinked.sum() < 2:
                return nearest
    return None


def simplex_search(surface: Surface, point: np.ndarray) -> np.ndarray | None:
    """A higher point by Nelder and Mead's method, which can follow a ridge between corners."""
    from scipy.optimize import minimize

    (height,), (noise,) = surface.heights(point[None])
    bounded = newton(surface, point[None]).bounded[0]
    sizes = np.where(bounded, 0.1, [_reach(surface, point, k, height) for k in range(len(point))])

    def depth(step: np.ndarray) -> float:
        check_time()
        return -surface.heights(surface.region.moved(point[None], (step * sizes)[None]))[0][0]

    origin = np.zeros(len(point))
    options = {
        "initial_simplex": np.vstack([origin, np.eye(len(point))]),
        "xatol": 1e-9,
        "fatol": tolerance(noise),
        "maxfev": 400 * len(point),
    }
    found = minimize(depth, origin, method="Nelder-Mead", options=options)
    if -found.fun > height + 10 * tolerance(noise):
        return surface.region.moved(point[None], (found.x * sizes)[None])[0]
    return None


def _reach(surface: Surface, point: np.ndarray, k: int, height: float) -> float:
    """The shortest step along an axis that changes the height plainly."""
    steps = (abs(point[k]) or 1.0) * _LADDER
    changes = np.abs(surface.heights(surface.region.placed(point, k, point[k] + steps))[0] - height)
    return float(steps[np.argmax(changes > 0.05)] if (changes > 0.05).any() else steps[-2])
