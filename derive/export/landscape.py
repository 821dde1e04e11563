"""The log-likelihood round its maximum, as numbers for a picture."""

import math
from bisect import bisect
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from derive.deadline import check_time
from derive.fitting.climb import climb
from derive.fitting.sample import Sample
from derive.fitting.search import search
from derive.fitting.surface import Objective, Surface
from derive.model.model import Model
from derive.notation.tree import sym
from derive.stages.constraints import mentions, moving_support

DEPTH = 4.5
"""How far below its maximum the log-likelihood is followed."""
_BEYOND_A_JUMP = 0.25
_CHUNK = 500
_KNOTS = 4
"""On each side of the peak, where heights are dear and a spline fills the gaps."""


class Curve(NamedTuple):
    values: np.ndarray
    heights: np.ndarray
    """-inf where the likelihood is zero or the value is not allowed."""
    separate: bool


class Landscape:
    def __init__(self, model: Model, sample: Sample, estimates: Mapping[str, float]) -> None:
        self.model, self.estimates = model, estimates
        self.surface = Surface.on(Objective.of(model), sample)
        self.names = self.surface.objective.names
        """The parameters that are free: one that an equation fixes is left out."""
        self.best = np.array([estimates[name] for name in self.names], float)
        self.top = float(self.heights(self.best[None])[0])
        self.coarse = self.surface.cost > 5000

    def heights(self, points: np.ndarray) -> np.ndarray:
        found = np.full(len(points), -math.inf)
        for start in range(0, len(points), _CHUNK):
            check_time()
            chunk = points[start : start + _CHUNK]
            inside = (np.minimum(*self.surface.region.gaps(chunk)) >= -1e-13 * abs(chunk)).all(1)
            if inside.any():
                found[start : start + _CHUNK][inside] = self.surface.heights(chunk[inside])[0]
        return found

    def profile(self, name: str, values: np.ndarray) -> np.ndarray:
        """The highest log-likelihood at each value of one parameter."""
        if len(self.names) == 1:
            return self.heights(values[:, None])
        objective = self.surface.objective.without(name)
        start = np.array([[self.estimates[other] for other in objective.names]])
        found = np.empty(len(values))
        reached = dict.fromkeys((False, True), start)
        for k in np.argsort(abs(values - self.estimates[name])):
            side = bool(values[k] > self.estimates[name])
            held = Surface.on(objective, self.surface.sample, {name: float(values[k])})
            points, (found[k],) = climb(held, held.region.clipped(reached[side]), 30)
            if math.isfinite(found[k]) and not objective.corners:
                reached[side] = points
            elif objective.corners or held.region.allows(start).any():
                summit = search(held, [self.estimates], widely=False)
                found[k] = summit.loglik if summit else -math.inf
        return found

    def window(self, name: str) -> tuple[float, float]:
        """Out to `DEPTH` on each side, or to a wall. A wall at the peak or of the data is shown."""
        estimate = self.estimates[name]
        (left, low_wall), (right, high_wall) = (self._reach(name, side) for side in (-1, 1))
        width = left + right or abs(estimate) or 1.0
        moves = any(mentions(condition, [name]) for condition in moving_support(self.model))
        left += _BEYOND_A_JUMP * width * (low_wall and (moves or left < 1e-6 * width))
        right += _BEYOND_A_JUMP * width * (high_wall and (moves or right < 1e-6 * width))
        return estimate - left, estimate + right

    def _reach(self, name: str, side: int) -> tuple[float, bool]:
        """The distance, and whether a wall ends it."""
        estimate, floor = self.estimates[name], self.top - DEPTH
        steps = (abs(estimate) or 1.0) * 2.0 ** np.arange(-44, 30 if abs(estimate) < 1 else 12)
        axis = np.eye(len(self.names))[self.names.index(name)]
        first = self._first_below(floor, self.best + side * steps[:, None] * axis)
        near, far = 0.0, steps[first] if first < len(steps) else 4 * (abs(estimate) or 1.0)

        def height(distance: float) -> float:
            return self.profile(name, np.array([estimate + side * distance]))[0]

        # With the others held the fall is steeper, so that distance is only a start.
        if first == 0 and len(self.names) > 1 and height(0.01 * abs(estimate)) > -math.inf:
            far = 0.01 * abs(estimate)
        for _ in range(6):
            if (last := height(far)) < floor:
                break
            near, far = far, 2 * far
        else:
            return near / 8, False  # it levels off
        for _ in range(12 if last == -math.inf else 3):
            middle = (near + far) / 2
            if (found := height(middle)) < floor:
                far, last = middle, found
            else:
                near = middle
        return (near, True) if last == -math.inf else (far, False)

    def _first_below(self, floor: float, points: np.ndarray) -> int:
        """Its place, or the number of points if there is none."""
        if self.coarse:
            return bisect(points, False, key=lambda point: self.heights(point[None])[0] < floor)
        return int(np.append(self.heights(points) < floor, True).argmax())

    def _spread(self, name: str, window: tuple[float, float], each_side: int) -> np.ndarray:
        return np.union1d(
            *(np.linspace(self.estimates[name], end, each_side + 1) for end in window)
        )

    def is_separate(self, name: str) -> bool:
        return sym(name) in self.model.facts.integers or sym(name) in self.model.facts.choices

    @np.errstate(all="ignore")
    def curve(self, name: str) -> Curve:
        estimate = self.estimates[name]
        if choices := self.model.facts.choices.get(sym(name)):
            values = np.array([float(self.surface.sample(choice)) for choice in choices])
        elif self.is_separate(name):
            low, high = self.window(name)
            whole = np.linspace(min(low, estimate - 3), max(high, estimate + 3), 60).round()
            values = np.union1d(whole, [estimate])
        else:
            window = self.window(name)
            if self.coarse or (len(self.names) > 1 and not self.surface.objective.corners):
                knots, values = self._spread(name, window, _KNOTS), self._spread(name, window, 50)
                heights = self.profile(name, knots)
                if _is_smooth(heights):
                    from scipy.interpolate import CubicSpline

                    return Curve(values, CubicSpline(knots, heights)(values), False)
            each_side = 12 if len(self.names) > 1 else 40 if self.coarse else 300
            values = self._spread(name, window, each_side)
        return Curve(values, self.profile(name, values), self.is_separate(name))

    @np.errstate(all="ignore")
    def grid(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For two parameters."""
        windows = {name: self.window(name) for name in self.names}

        def axes(each_side: int) -> list[np.ndarray]:
            return [self._spread(name, window, each_side) for name, window in windows.items()]

        def heights(across: np.ndarray, up: np.ndarray) -> np.ndarray:
            points = np.stack(np.meshgrid(across, up), axis=-1)
            return self.heights(points.reshape(-1, 2)).reshape(points.shape[:2])

        across, up = axes(60)
        if self.coarse:
            xs, ys = axes(_KNOTS)
            known = heights(xs, ys)
            if _is_smooth(known):
                from scipy.interpolate import RectBivariateSpline

                return across, up, RectBivariateSpline(ys, xs, known)(up, across)
            across, up = axes(12)
        return across, up, heights(across, up)


def _is_smooth(heights: np.ndarray) -> bool:
    """It has no wall, no cliff and no dip, so a spline through it is true to the eye."""
    if min(heights.shape) <= 2 * _KNOTS or not np.isfinite(heights).all():
        return False
    halves = (heights[: _KNOTS + 1], heights[_KNOTS:])
    is_concave = all((np.diff(half, 2, axis=0) < 1e-3).all() for half in halves)
    return is_concave and bool(np.ptp(heights) < (4 if heights.ndim == 1 else 100) * DEPTH)
