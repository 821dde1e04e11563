"""Standard errors and profile-likelihood intervals, where the usual theory applies."""

import math
from collections.abc import Mapping
from functools import cached_property
from itertools import combinations_with_replacement

import mpmath
import numpy as np
from scipy import special

from derive.algebra.normal import normal, substitute
from derive.deadline import check_time
from derive.fitting.climb import climb
from derive.fitting.estimation import Estimate
from derive.fitting.refusals import require_moderate
from derive.fitting.region import Region, chart
from derive.fitting.sample import Evaluation
from derive.fitting.search import search
from derive.fitting.stable import MANY_DIGITS
from derive.fitting.surface import Surface, slope
from derive.notation.tree import Formula, sym
from derive.steps import Solution

_WELL_CONDITIONED = 1e-7
_SINGULAR = 1e-13
_LEVELLED = 0.01
_LONG = 20_000
_GRID = 200


class Uncertainty:
    def __init__(self, solution: Solution, estimate: Estimate) -> None:
        self.solution, self.estimate = solution, estimate
        self.surface, self.values = estimate.surface, estimate.summit.values
        self._units = np.where(estimate.point == 0, 1.0, np.abs(estimate.point))

    @cached_property
    def obstacle(self) -> tuple[str, tuple[str, ...]] | None:
        """Why the asymptotics are withheld, and the parameters to blame."""
        if self.solution.irregular:
            return "irregular", self.solution.irregular
        if self.estimate.summit.edges:
            return "edge", self.estimate.summit.edges
        return ("singular", ()) if self._covariance is None else None

    @cached_property
    def _covariance(self) -> np.ndarray | None:
        """The inverse of the observed information, with each parameter in units of its size."""
        with np.errstate(all="ignore"):
            information = -self.surface.slopes(self.estimate.point[None], self._units[None])[1][0]
            scales = np.sqrt(np.diag(information))
            scaled = information / scales[:, None] / scales
        least = np.linalg.eigvalsh(scaled).min(initial=1) if np.isfinite(scaled).all() else 0.0
        rounded = self.estimate.summit.noise > 1e-9 * self.surface.sample.size
        if (least < _WELL_CONDITIONED or rounded) and self.surface.in_many_digits():
            return self._covariance_in_many_digits()
        return np.linalg.inv(scaled) / scales[:, None] / scales if least > _SINGULAR else None

    def _covariance_in_many_digits(self) -> np.ndarray | None:
        count = len(self._units)
        values = self.values | {f"#{k}": float(unit) for k, unit in enumerate(self._units)}
        evaluation = Evaluation(self.surface.sample, values, MANY_DIGITS)
        seconds = evaluation.exactly(*self.surface.objective.slopes)[count:]
        with mpmath.workdps(MANY_DIGITS.digits):
            information = mpmath.zeros(count)
            places = combinations_with_replacement(range(count), 2)
            for (j, k), second in zip(places, seconds, strict=True):
                information[j, k] = information[k, j] = -second
            try:
                mpmath.cholesky(information)
                covariance = np.array(mpmath.inverse(information).tolist(), dtype=float)
            except (ValueError, ZeroDivisionError, TypeError):
                return None
        return covariance if np.isfinite(covariance).all() else None

    def _gradient(self, function: Formula) -> np.ndarray:
        objective = self.surface.objective
        solved = {sym(name): value for name, value in objective.chart.solved.items()}
        function = substitute(normal(function), solved)
        slopes = (self.surface.sample(slope(function, n), self.values) for n in objective.names)
        return np.fromiter(slopes, float) * self._units

    def std_error(self, function: Formula) -> float:
        """Of any function of the parameters, by the delta method."""
        gradient = self._gradient(function)
        size = np.abs(gradient).max(initial=0) or 1.0
        variance = (gradient / size) @ self._covariance @ (gradient / size)
        return float(size * np.sqrt(np.maximum(variance, 0.0)))

    def interval(self, name: str, level: float) -> tuple[float, float]:
        """The values at which the profile log-likelihood is within the chi-squared margin."""
        with np.errstate(all="ignore"):
            profile = _Profile(self, name)
            margin = float(special.ndtri((1 + level) / 2))
            return profile.crossing(-1, margin), profile.crossing(1, margin)

    def carried_over(
        self, function: Formula, intervals: Mapping[str, tuple[float, float]]
    ) -> tuple[float, float] | None:
        """The interval of a function that is monotone over that of its only parameter."""
        name, *others = (name for name in self.values if name in function.names)
        if others or name not in intervals or not np.isfinite(intervals[name]).all():
            return None
        grid = np.linspace(*intervals[name], _GRID)[:, None]
        values = np.ravel(self.surface.sample(function, {name: grid}))
        changes = np.diff(values)
        monotone = np.isfinite(values).all() and ((changes >= 0).all() or (changes <= 0).all())
        return (float(values.min()), float(values.max())) if monotone else None

    def drift(self, name: str) -> dict[str, float]:
        """How fast the best values of the other parameters move with this one."""
        shared = self._covariance @ self._gradient(sym(name))
        own = shared @ self._gradient(sym(name))
        return {other: float(shared @ self._gradient(sym(other)) / own) for other in self.values}


class _Profile:
    def __init__(self, uncertainty: Uncertainty, name: str) -> None:
        surface = uncertainty.surface
        self.name, self.sample, self.values = name, surface.sample, uncertainty.values
        self.objective = surface.objective.without(name)
        self.top = uncertainty.estimate.summit.loglik
        self.precise = uncertainty.estimate.summit.noise > 1e-4 and bool(surface.in_many_digits())
        self.width, self.drift = uncertainty.std_error(sym(name)), uncertainty.drift(name)
        model = surface.objective.model
        others = [other for other in model.parameters if other != name]
        own = Region(chart(model, [name], others), surface.sample, {})
        ends = own.ends(0, np.zeros((1, 1))) if own.names else ([self.values[name]],) * 2
        self.ends = {-1: float(ends[0][0]), 1: float(ends[1][0])}
        summit = uncertainty.estimate.summit
        self.peaks = (summit, *summit.rivals)
        self._reached = {peak.values[name]: peak.values for peak in reversed(self.peaks)}

    def depth(self, value: float) -> float:
        """The root of twice the fall, which is nearly linear in the value."""
        check_time()
        held = Surface.on(self.objective, self.sample, {self.name: value})
        held = (self.precise and held.in_many_digits()) or held
        nearest = min(self._reached, key=lambda reached: abs(reached - value))
        known, names = self._reached[nearest], self.objective.names
        guesses = [
            [known[n] + k * self.drift[n] * (value - nearest) for n in names] for k in (1, 0)
        ]
        tried = held.region.clipped(np.array(guesses).reshape(2, -1))
        (point,), (height,) = climb(held, tried[[held.heights(tried)[0].argmax()]], 200)
        at_an_end = (np.minimum(*held.region.gaps(point[None])) == 0).any()
        if names and (at_an_end or not math.isfinite(height)):
            summit = search(held, [known], widely=False)
            height = summit.loglik if summit else -math.inf
        else:
            self._reached[value] = held.named(point)
        return self._depth_of(height)

    def _depth_of(self, height: float) -> float:
        return min(math.sqrt(2 * max(self.top - height, 0.0)), 1e3)

    def crossing(self, side: int, margin: float) -> float:
        """Beyond the last peak that is high enough. The end of the range, if there is none."""
        from scipy.optimize import brentq

        depths = {p.values[self.name]: self._depth_of(p.loglik) for p in reversed(self.peaks)}
        centre = side * max(side * value for value, depth in depths.items() if depth < margin)
        end = self.ends[side]

        def excess(value: float) -> float:
            if value not in depths:
                depths[value] = self.depth(value)
            return depths[value] - margin

        share = 1e-3 if self.sample.rows > _LONG else 1e-7
        inner, distance = centre, 1.05 * margin * self.width
        for _ in range(14):
            outer = centre + side * distance
            if not math.isfinite(outer):
                require_moderate(self.sample)
            if side * (outer - end) >= 0:
                outer = end + (inner - end) / 8
            if excess(outer) > 0:
                tolerance = share * abs(outer - inner) + math.ulp(0)
                return float(brentq(excess, inner, outer, xtol=tolerance))
            if abs(depths[outer] - depths[inner]) < _LEVELLED * -excess(outer):
                break  # Further out, only rounding would make it fall.
            inner, distance = outer, 3 * distance
        return end
