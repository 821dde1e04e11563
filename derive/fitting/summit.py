"""Finishing one climb, and telling a maximum from a slope that only levels off."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from derive.fitting.climb import Newton, climb, inner_maxima, is_strict_maximum, polish, tolerance
from derive.fitting.neighbours import better_neighbour, corners, simplex_search
from derive.fitting.surface import EPSILON, Surface

_ROUNDS, _PRECISE_ROUNDS = 25, 4
_SINGULAR = 1e-11
_VISIBLE_GAIN = 1e-3
_FAR = 1e100


@dataclass(frozen=True)
class Summit:
    """The highest point that a search reached."""

    values: dict[str, float]
    loglik: float
    noise: float = 0.0
    """The rounding error that `loglik` may hold."""
    limits: dict[str, float] = field(default_factory=dict)
    """Where there is no maximum, what the parameters tend to as the likelihood rises."""
    unbounded: bool = False
    stalled: bool = False
    """The search ended at a point that failed the tests of a maximum."""
    edges: tuple[str, ...] = ()
    """The parameters that lie at a closed end of their range."""
    level: tuple[str, ...] = ()
    """The parameters that can change without lowering the likelihood."""
    rivals: tuple["Summit", ...] = ()
    """Other local maxima, the highest first."""

    @property
    def attained(self) -> bool:
        return not self.limits and not self.stalled


def settle(surface: Surface, point: np.ndarray, wary: bool = True) -> Summit:
    """Unless `wary`, derivatives that show a strict maximum are believed."""
    if not len(point):
        return _summit(surface, point)
    (inner,), _, (done,) = inner_maxima(surface, point[None])
    if done:
        return settle(surface.loose, inner, wary)
    kinked = surface.objective.kinked
    heights = [-math.inf] * (len(point) + 1)
    for _ in range(_PRECISE_ROUNDS if surface.precise else _ROUNDS):
        (point,), (height,) = climb(surface, point[None], 50 if surface.precise else 400)
        if not math.isfinite(height):
            return _at_open_ends(surface, point, unbounded=height > 0)
        point, found = polish(surface, point)
        if not wary and is_strict_maximum(found)[0] and not kinked.any():
            return _summit(surface, point)
        better = better_neighbour(surface, point)
        rough = kinked.sum() > 1 or (surface.region.coupled and found.gains[0] > _VISIBLE_GAIN)
        if better is None and (rough or (kinked.any() and surface.region.coupled)):
            better = simplex_search(surface, point)
        if better is None:
            return _examined(surface, point, found)
        point = better
        heights.append(height)
        if height < heights[-len(point) - 2] + 1e-11:  # It only wanders among equal points.
            return _examined(surface, point, polish(surface, point)[1])
    last = _examined(surface, point, polish(surface, point)[1])
    return replace(last, stalled=not last.limits)


def _summit(surface: Surface, point: np.ndarray, **findings: object) -> Summit:
    (height,), (noise,) = surface.heights(point[None])
    at_end = np.minimum(*surface.region.gaps(point[None]))[0] == 0
    findings.setdefault("edges", _names(surface, at_end))
    return Summit(surface.named(point), float(height + noise), float(noise), **findings)  # type: ignore[arg-type]


def _names(surface: Surface, chosen: np.ndarray) -> tuple[str, ...]:
    return tuple(name for name, c in zip(surface.objective.names, chosen, strict=True) if c)


def _at_open_ends(surface: Surface, point: np.ndarray, unbounded: bool) -> Summit:
    below, above = surface.region.gaps(point[None])
    direction = (above[0] == 0).astype(int) - (below[0] == 0)
    limits = _limits(surface, point, direction)
    return _summit(surface, point, limits=limits, unbounded=unbounded, stalled=not limits)


def _limits(surface: Surface, point: np.ndarray, direction: np.ndarray) -> dict[str, float]:
    return {
        name: float(surface.region.ends(k, point[None])[int(direction[k] > 0)][0])
        for k, name in enumerate(surface.objective.names)
        if direction[k]
    }


def _examined(surface: Surface, point: np.ndarray, found: Newton) -> Summit:
    """No neighbour is higher. Is the point a maximum?"""
    region = surface.region
    (height,), (noise,) = surface.heights(point[None])
    below, above = (gaps[0] for gaps in region.gaps(point[None]))
    steps, gain, bounded = found.steps[0], found.gains[0], found.bounded[0]
    nearer = np.where(below <= above, -1, 1)
    closed = np.array([region.is_closed(k, point, side) for k, side in enumerate(nearer)])
    gaps = np.minimum(below, above)
    closed &= ~(almost := region.almost_outside(point))
    touching = almost | ((~closed | (gaps > 0)) & (gaps <= 8 * EPSILON * np.abs(point) + 1e-290))
    outward = (steps * point > 0) & (np.abs(steps) > 1e-3 * np.abs(point)) & (gain > 1e-22)
    direction = np.sign(steps) * np.where(bounded, np.abs(steps) > 0.05, outward)
    if np.count_nonzero(direction) == 1 and (bounded * direction).any():
        # On a plain the step is all rounding, and may point the wrong way.
        ahead, back = surface.heights(region.moved(point[None], np.outer((20, -20), direction)))[0]
        direction *= -1 if -math.inf < ahead < height - 1e-3 and back > height - 1e-6 else 1
    direction = np.where(touching, nearer, direction)
    steep = gain > _VISIBLE_GAIN
    if steep and not touching.any():
        extreme = (gaps < 1 / _FAR) | (np.abs(point) > _FAR) | (gain < 1e3 * noise)
        if not (extreme & (direction != 0)).any():
            # Only a condition that gives no end can stop a climb on a slope.
            fenced = bool(region.chart.checks) and len(point) == 1
            on_slope = gain > tolerance(noise) * 50
            edges = surface.objective.names * fenced
            return _summit(surface, point, stalled=on_slope and not fenced, edges=edges)
    level = np.zeros(len(point), bool)
    if not direction.any():
        direction, level = _level_ways(surface, point, found, height - tolerance(noise) - 1e-11)
    if touching.any():
        behind = surface.heights(region.moved(point[None], -3.0 * (nearer * touching)[None]))[0]
        steep = steep or height - behind[0] > 0.1
    undefined_end = closed & (direction == nearer)
    if direction.any() and (undefined_end == (direction != 0)).all() and not steep:
        # The formula is 0/0 at this end, which is allowed, so its limit there stands for it.
        values = surface.named(point) | _limits(surface, point, direction)
        return Summit(values, height + noise, noise, edges=_names(surface, undefined_end))
    limits = _limits(surface, point, direction)
    unbounded = bool(limits) and bool(steep)
    return _summit(surface, point, limits=limits, unbounded=unbounded, level=_names(surface, level))


def _level_ways(
    surface: Surface, point: np.ndarray, found: Newton, floor: float
) -> tuple[np.ndarray, np.ndarray]:
    """A way to the end of the range along which the height never falls; or the level axes."""
    count, bounded, widths = len(point), found.bounded[0], found.widths[0]
    smooth = widths > 0
    long = np.where(bounded, 2.0, np.minimum(np.abs(point) + 3 * widths, _FAR)) * smooth
    softest = found.softest[0] / (
        np.max(np.abs(found.softest[0])[smooth] / long[smooth], initial=0) or 1
    )
    radial = np.where(bounded, 0.0, point) * smooth
    ways = np.vstack([radial, softest, np.diag(long)])
    factors = np.array([1.0, 10.0, -1.0, -10.0])
    tried = surface.region.moved(point[None], (ways[:, None] * factors[:, None]).reshape(-1, count))
    heights, noise = surface.heights(tried)
    holds = (heights + 2 * noise >= floor).reshape(len(ways), 2, 2).all(axis=2)
    level = np.zeros(count, bool)
    for position, (way, (forward, back)) in enumerate(zip(ways, holds, strict=True)):
        moving = np.abs(way) > 0.02 * long * (position > 0)
        if position == 0 and (back or heights[2] > floor - 1e-6):
            continue
        if forward and back and position > 1 and not surface.objective.corners:
            # A climb may have leapt so far along a plain that its one slope is out of sight.
            far = surface.heights(surface.region.moved(point[None], np.outer((200, -200), way)))[0]
            forward, back = ~(np.isfinite(far) & (far < floor - 1))
        # Only between corners can the height be truly level on one side alone.
        if forward != back and (found.curvatures[0] != 0 or not surface.objective.corners):
            return np.sign(way) * moving * (1 if forward else -1), level
        if (forward and back) or (position == 1 and found.curvatures[0] < _SINGULAR):
            level |= moving
    for k in np.flatnonzero(~smooth).tolist():
        others = np.concatenate([corners(surface, point, k), *surface.region.ends(k, point[None])])
        others = others[np.isfinite(others) & (np.abs(others - point[k]) > 1e-9 * abs(point[k]))]
        if len(others):
            tried = surface.region.placed(point, k, others)
            level[k] = ((surface.heights(tried)[0] >= floor) & (tried[:, k] != point[k])).any()
    return np.zeros(count), level
