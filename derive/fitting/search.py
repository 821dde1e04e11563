"""The highest point of a likelihood, by numbers alone."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from derive.deadline import check_time
from derive.fitting.climb import climb, is_strict_maximum, newton
from derive.fitting.neighbours import corners
from derive.fitting.sample import Sample
from derive.fitting.starts import starts
from derive.fitting.summit import Summit, settle
from derive.fitting.surface import Objective, Surface
from derive.model.model import Model

_SCOUTING_ROWS = 300
_MIDDLE_ROWS = 15_000
_PROBE_ROWS = 8
_MOST_HILLS = 8
_SAME_HEIGHT = 1e-6
_ON_THE_WAY = np.array([0.003, 0.03, 0.2, 0.5])

Values = Mapping[str, float]


def maximise(model: Model, sample: Sample) -> Summit | None:
    """Needs no derivation. None if no parameter values were found that make the data possible."""
    return search(Surface.on(Objective.of(model), sample))


def search(surface: Surface, hints: Sequence[Values] = (), widely: bool = True) -> Summit | None:
    """Search `widely` unless the surface is known to have a single hill."""
    with np.errstate(all="ignore"):
        if separate := surface.objective.separate:
            return _over_separate_values(surface, separate[0], widely)
        return _over_real_values(surface, hints, widely)


def _over_real_values(surface: Surface, hints: Sequence[Values], widely: bool) -> Summit | None:
    names = surface.objective.names
    if not names:
        summit = settle(surface, np.empty(0))
        return summit if summit.loglik > -math.inf else None
    scout = surface.thinned(_SCOUTING_ROWS) if surface.objective.needs_rows else surface
    first = starts(scout, 24 if widely else 4)
    given = np.array([[hint[name] for name in names] for hint in hints]).reshape(-1, len(names))
    first = np.vstack([first, surface.region.clipped(given)]) if hints else first
    if not len(first):
        return None
    points, heights = climb(scout, first, 100)
    if widely and len(more := _edges_and_corners(scout, first, points, heights)):
        further = climb(scout, more, 100)
        points, heights = np.vstack([points, further[0]]), np.append(heights, further[1])
    points, heights = _hills(scout, points, heights)
    wary = True
    if scout.sample is not surface.sample and len(points):
        wary = not is_strict_maximum(newton(scout.loose, points[:1]))[0]
        points = np.vstack([points[heights >= heights[0] - 10][:4], first[: 1 * wary]])
        scout = surface.thinned(_MIDDLE_ROWS)
        points, heights = _hills(scout, *climb(scout, points, 100))
        points = points[heights >= heights[:1] - 30]
        wary = wary or surface.cost <= _MIDDLE_ROWS
    top = _highest(surface, points, wary) if len(points) else None
    return top if widely or not top else replace(top, rivals=())


def _edges_and_corners(
    surface: Surface, first: np.ndarray, points: np.ndarray, heights: np.ndarray
) -> np.ndarray:
    """More starts: at each closed end, at each corner, and far out wherever that is higher."""
    region, best = surface.region, points[np.argmax(heights)]
    found = [np.empty((0, len(best)))]
    both = np.vstack([best, first])
    for k, axis in enumerate(np.eye(len(best))):
        check_time()
        if surface.objective.kinked[k] and len(best) > 1:
            found.append(region.placed(best, k, corners(surface, best, k)))
        for side in (-1, 1):
            ends = np.broadcast_to(region.ends(k, both)[side > 0], len(both))
            if not np.isfinite(ends).any():
                continue
            far = region.moved(both, np.tile(axis * side * 300, (len(both), 1)))
            tried = np.vstack([region.placed(both, k, ends), far])
            reached = surface.heights(tried)[0]
            least = -math.inf if region.is_closed(k, best, side) else heights.max()
            if reached.max() > least:
                found.append(tried[[reached.argmax()]])
    return np.vstack(found)


def _hills(surface: Surface, points: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, ...]:
    """One point of each hill, the highest first."""
    left = np.argsort(-heights, kind="stable")[: np.sum(heights > -math.inf)]
    kept: list[int] = []
    while len(left) and len(kept) < _MOST_HILLS:
        top, left = left[0], left[1:]
        kept.append(top)
        if len(left):
            way = points[left, None] + _ON_THE_WAY[:, None] * (points[top] - points[left, None])
            passed = surface.heights(way.reshape(-1, points.shape[1]))[0].reshape(len(left), -1)
            left = left[passed.min(axis=1) < heights[left] - 1e-9 * (1 + np.abs(heights[left]))]
    return points[kept], heights[kept]


def _highest(surface: Surface, points: np.ndarray, wary: bool) -> Summit | None:
    summits: list[Summit] = []
    for point in points:
        check_time()
        best = max((summit.loglik for summit in summits), default=-math.inf)
        careful = wary
        if summits and surface.cost <= _SCOUTING_ROWS:
            height = surface.heights(point[None])[0][0]
            if abs(height - best) < 1e-3 and any(_joined(surface, point, s) for s in summits):
                continue
            if (
                is_strict_maximum(newton(surface.loose, point[None]))[0]
                and not surface.objective.corners
            ):
                careful = False
            elif len(summits) > 2 or not best - 1 < height < best - 1e-6:
                continue
        summits += filter(None, [_trusted(surface, settle(surface, point, careful), best)])
    if not summits:
        return None
    top, *others = sorted(summits, key=lambda s: -(s.loglik - s.noise - 1e-9 * s.stalled))
    rivals: list[Summit] = []
    for other in others:
        if (
            other.attained
            and not other.level
            and not any(_same(surface, other, s) for s in (top, *rivals))
        ):
            rivals.append(other)
    return replace(top, rivals=tuple(rivals))


def _joined(surface: Surface, point: np.ndarray, summit: Summit) -> bool:
    """The point is a small part of a standard error from the summit: only rounding parts them."""
    top = surface.point(summit.values)
    found = newton(surface, top[None])
    units = np.where(found.bounded, np.minimum(*surface.region.gaps(top[None])), 1.0)
    return bool((np.abs(point - top) < 0.01 * found.widths * units).all())


def _same(surface: Surface, first: Summit, second: Summit) -> bool:
    pairs = ((value, second.values[name]) for name, value in first.values.items())
    alike = all(math.isclose(a, b, rel_tol=1e-4, abs_tol=1e-9) for a, b in pairs)
    if alike and abs(first.loglik - second.loglik) < _SAME_HEIGHT + first.noise + second.noise:
        return True
    return _joined(surface, surface.point(first.values), second)


def _trusted(surface: Surface, summit: Summit, best: float) -> Summit | None:
    """If rounding may have shaped it, climb on in many digits, or drop it if that is too slow."""
    point = surface.point(summit.values)
    probe = surface.thinned(_PROBE_ROWS)
    quick, exact = (s.heights(point[None]) for s in (probe, replace(probe, precise=True)))
    error = 0.0 if quick[0] == exact[0] else abs(float(np.sum(quick) - np.sum(exact)))
    if summit.edges and surface.region.coupled and exact[0] == -math.inf:
        error = 0.0  # The float nearest to a moving end may lie just beyond it.
    per_row = summit.noise / surface.sample.size
    if error < 1e-10 * probe.sample.size + 1e-13 * abs(summit.loglik) and per_row < 1e-11:
        return summit
    if summit.limits and not summit.unbounded and summit.noise < 1e-8 and error < 1e-8:
        return summit
    if summit.loglik + 100 * (summit.noise + error * surface.sample.size) < best - 1:
        return None
    if precise := surface.in_many_digits():
        summit = settle(precise, point, wary=not summit.attained)
        if summit.attained and summit.noise > 1:
            return None
        return summit if summit.loglik > -math.inf else None
    return summit if error < 1e-4 * probe.sample.size or summit.unbounded else None


def _over_separate_values(surface: Surface, name: str, widely: bool) -> Summit | None:
    """The parameter is a whole number, or takes a few listed values. The others follow it."""
    objective, sample = surface.objective, surface.sample
    found: dict[float, Summit | None] = {}

    def height(value: float) -> float:
        if value not in found:
            check_time()
            held = {**surface.region.held, name: value}
            found[value] = search(Surface.on(objective.without(name), sample, held), (), widely)
        summit = found[value]
        return summit.loglik if summit else -math.inf

    choices = objective.choices(name)
    if choices:
        values = [float(sample(choice)) for choice in choices]
    else:
        relaxed = _over_real_values(surface, (), widely)
        if relaxed and math.isinf(relaxed.limits.get(name, 0.0)):
            return relaxed
        near = [s.values[name] for s in (relaxed, *relaxed.rivals)] if relaxed else _powers_of_two()
        values = [float(whole(value)) for value in near for whole in (math.floor, math.ceil)]
    best, step = max(values, key=height), 1.0
    while not choices and step >= 1:
        if abs(best) > 1e15:
            return replace(found[best] or Summit({}, -math.inf), limits={name: best * math.inf})
        neighbour = max(best - step, best + step, key=height)
        best, step = (
            (neighbour, 2 * step) if height(neighbour) > height(best) else (best, step // 2)
        )
    summit = found[best]
    if summit is None:
        return None
    ties = [s for value, s in found.items() if s and value != best and s.attained]
    tied = any(summit.loglik - s.loglik < 1e-12 + 20 * summit.noise for s in ties)
    return replace(summit, level=summit.level + (name,) * tied, rivals=())


def _powers_of_two() -> list[float]:
    return [sign * 2.0**k for k in range(-1, 24) for sign in (1, -1)]
