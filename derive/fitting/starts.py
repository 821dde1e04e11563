"""Starting values, from the places and the scales that the data suggest."""

import numpy as np

from derive.deadline import check_time
from derive.fitting.surface import Surface

_DRAWS = 400
_ATTEMPTS = 6
_CHILDREN = 12


class _Guesses:
    def __init__(self, surface: Surface) -> None:
        self.region = surface.region
        self.rng = np.random.default_rng(0)
        model, sample = surface.objective.model, surface.sample.thinned(200)
        observed = np.concatenate([sample.columns[name] for name in model.responses])
        self.places = np.concatenate([observed, observed, np.log(observed[observed > 0])])
        own = _scales(observed)
        others = [scale for name in model.covariates for scale in _scales(sample.columns[name])]
        others += [abs(value) for value in sample.constants.values() if value]
        self.scales = np.array(
            [1.0] * (4 + len(others))
            + [np.power(scale, power) for scale in own for power in (1, 1, -1, 2, -2)]
            + [top / scale for scale in others for top in (1, own[0])]
        )

    def drawn(self, points: np.ndarray, anew: np.ndarray, daring: float = 1.0) -> np.ndarray:
        """With new values where `anew` is set, and wherever one has fallen out of its range."""
        rng, count, points = self.rng, len(points), points.copy()
        for k in range(points.shape[1]):
            low, high = (np.broadcast_to(end, count) for end in self.region.ends(k, points))
            size = rng.choice(self.scales, count) * np.exp(daring * rng.normal(size=count))
            sign = rng.choice((-1.0, 1.0), count)
            from_low = np.isfinite(low) & ((sign > 0) | np.isinf(high))
            guess = np.where(from_low, low + size, high - size)
            guess = np.where(np.isinf(low) & np.isinf(high), sign * size, guess)
            kind = rng.random(count)
            spread = low + (high - low) * rng.random(count)
            inside = (low < guess) & (guess < high)
            guess = np.where(np.isfinite(spread) & ((kind > 0.4) | ~inside), spread, guess)
            place = rng.choice(self.places, count)
            share = np.where(np.isinf(low) & np.isinf(high), 0.45, 0.25)
            guess = np.where((kind < share) & (low < place) & (place < high), place, guess)
            kept = ~anew[:, k] & (low < points[:, k]) & (points[:, k] < high)
            points[:, k] = np.where(kept, points[:, k], np.where(low <= high, guess, np.nan))
        return points


def _scales(column: np.ndarray) -> list[float]:
    middle = np.median(column)
    spread = np.median(np.abs(column - middle)) or np.std(column)
    return [float(scale) for scale in (spread, np.mean(np.abs(column))) if scale > 0] or [1.0]


def starts(surface: Surface, count: int) -> np.ndarray:
    """Up to `count` points of finite height, the best first. The seed is fixed."""
    guesses, width = _Guesses(surface), len(surface.objective.names)
    for attempt in range(_ATTEMPTS):
        anew = np.ones((_DRAWS, width), bool)
        points = np.unique(guesses.drawn(np.zeros(anew.shape), anew, 1.0 + 3 * attempt), axis=0)
        heights = _finite_heights(surface, points)
        if np.isfinite(heights).any():
            break
    if width == 1:  # The points are in order, so each peak among them can have a start.
        padded = np.pad(heights, 1, constant_values=-np.inf)
        peaks = (heights >= padded[:-2]) & (heights > padded[2:])
        order = np.lexsort((-heights, ~peaks))
        return points[order[np.isfinite(heights[order])][:count]]
    order = np.argsort(-heights, kind="stable")[: np.isfinite(heights).sum()]
    # Half are the best, and half are spread over the good ones, which may lie on other hills.
    spread = np.linspace(0, len(order) // 3, count // 2).astype(int)
    chosen = order[
        np.union1d(np.arange(min(len(order), count - len(spread))), spread[: len(order)])
    ]
    points, heights = points[chosen], heights[chosen]
    for k in range(width if len(points) else 0):
        check_time()
        parents = np.repeat(points, _CHILDREN, axis=0)
        children = guesses.drawn(parents, np.broadcast_to(np.arange(width) == k, parents.shape))
        found = _finite_heights(surface, children)
        best = found.reshape(-1, _CHILDREN).argmax(axis=1) + np.arange(len(points)) * _CHILDREN
        better = found[best] > heights
        points[better], heights[better] = children[best[better]], found[best[better]]
    return points[np.argsort(-heights, kind="stable")]


def _finite_heights(surface: Surface, points: np.ndarray) -> np.ndarray:
    heights = surface.heights(points)[0]
    return np.where(np.isfinite(heights), heights, -np.inf)
