"""Newton's method with a line search, from many starts at once."""

import math
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from derive.deadline import check_time
from derive.fitting.surface import Surface

_LONGEST_STEP = 20.0
_SHORTER = (0.5, 0.2, 0.05, 1e-2, 1e-3, 1e-5, 1e-8, 1e-12)
_LONGER = (2.0, 6.0, 40.0, 1e3)
_CHEAP = 1000
_CREEPING = 1e-3
_MOST_SLOW_STEPS = 12
"""Those that rise by a tiny part of what they promise, as against a fence or on rounding."""
_LOOSE_STEPS = 25
_DIFFERENCE = 1e-4
# After this many steps only the best few starts go on.
_HEATS = {15: 12, 30: 6, 60: 3}


class Newton(NamedTuple):
    """For each point. Steps are those of `Region.moved`."""

    steps: np.ndarray
    gains: np.ndarray
    """Twice the rise that the step promises."""
    softest: np.ndarray
    """The direction of least curvature."""
    curvatures: np.ndarray
    """The least, relative to those along the axes. It is positive at a strict maximum."""
    widths: np.ndarray
    """How far along each axis the height falls by about 1."""
    bounded: np.ndarray
    """The parameters whose steps are on a logarithmic scale."""


def tolerance(noise: np.ndarray) -> np.ndarray:
    """A rise that rounding could not explain."""
    return 20 * noise + 1e-13


def newton(surface: Surface, points: np.ndarray, frozen: np.ndarray | None = None) -> Newton:
    below, above = surface.region.gaps(points)
    bounded = np.isfinite(below) | np.isfinite(above)
    units = np.where(bounded, 1 / (1 / below + 1 / above), 1.0)
    if surface.region.coupled:
        gradients, hessians = _through_the_ends(surface, points, units, bounded)
    else:
        gradients, hessians = surface.slopes(points, units)
        bends = np.where(bounded, units / below - units / above, 0.0)
        hessians += _diagonal(gradients * bends)
    curvature = np.diagonal(hessians, axis1=1, axis2=2)
    free = (units > 0) & np.isfinite(gradients) & np.isfinite(curvature)
    if frozen is not None:
        free &= ~frozen
    gradients = np.where(free, gradients, 0.0)
    hessians = np.where(free[:, :, None] & free[:, None, :] & np.isfinite(hessians), hessians, 0.0)
    # Along a straight slope the step has to be given a length.
    least = np.abs(gradients) / (_LONGEST_STEP * np.where(bounded, 1.0, np.abs(points) + 1))
    curvature = np.where(free, np.where(np.abs(curvature) < least, -least, curvature), -1.0)
    index = np.arange(points.shape[1])
    hessians[:, index, index] = curvature
    scales = np.sqrt(np.where(curvature == 0, 1.0, np.abs(curvature)))
    scaled = np.clip(-hessians / scales[:, :, None] / scales[:, None, :], -1e100, 1e100)
    values, vectors = np.linalg.eigh(scaled)
    shares = np.einsum("mjk,mj->mk", vectors, gradients / scales)
    lengths = shares / np.maximum(np.abs(values), 1e-15)
    steps = np.einsum("mjk,mk->mj", vectors, lengths) / scales * free
    longest = np.max(np.abs(steps) * bounded, axis=1, keepdims=True)
    steps /= np.maximum(longest / _LONGEST_STEP, 1.0)
    gains = np.nan_to_num(np.sum(steps * gradients, axis=1))
    softest = vectors[:, :, 0] / scales * free
    return Newton(steps, gains, softest, values[:, 0], free / scales, bounded)


def is_strict_maximum(found: Newton) -> np.ndarray:
    """For each point, by its derivatives alone."""
    short = (np.abs(found.steps) * found.bounded).max(axis=1) < 1e-3
    return short & (found.gains < 1e-6) & (found.curvatures > 1e-9) & found.widths.all(axis=1)


def _diagonal(rows: np.ndarray) -> np.ndarray:
    return np.where(np.eye(rows.shape[1], dtype=bool), rows[:, :, None], 0.0)


def _through_the_ends(
    surface: Surface, points: np.ndarray, units: np.ndarray, bounded: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The chain rule where a parameter is carried along by an end that moves with another."""
    count = points.shape[1]
    axes = np.eye(count)
    pairs = list(combinations_with_replacement(range(count), 2))
    offsets = [axes[j] * a + axes[k] * b for j, k in pairs for a in (1, -1) for b in (1, -1)]
    sizes = _DIFFERENCE * np.where(bounded, 1.0, np.abs(points) + (points == 0))
    steps = (np.array(offsets)[None] * sizes[:, None]).reshape(-1, count)
    near = surface.region.moved(np.repeat(points, len(offsets), axis=0), steps)
    near = near.reshape(len(points), len(pairs), 4, count)
    gradients, hessians = surface.slopes(points, np.ones_like(points))
    gradients, hessians = (np.where(np.isfinite(a), a, 0.0) for a in (gradients, hessians))
    jacobians, bends = np.zeros_like(hessians), np.zeros_like(hessians)
    for position, (j, k) in enumerate(pairs):
        both, first, second, neither = np.moveaxis(near[:, position], 1, 0)
        bend = np.sum(gradients * ((both - first) - (second - neither)), axis=1)
        bends[:, j, k] = bends[:, k, j] = bend / (4 * sizes[:, j] * sizes[:, k])
        if j == k:
            jacobians[:, :, j] = (both - neither) / (4 * sizes[:, j, None])
            jacobians[:, j, j] = units[:, j]
    turned = jacobians.transpose(0, 2, 1)
    return (turned @ gradients[:, :, None])[:, :, 0], turned @ hessians @ jacobians + bends


def climb(surface: Surface, starts: np.ndarray, most_steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each start ends, and its height there."""
    points, heights, done = inner_maxima(surface, starts)
    if not done.all():
        points[~done], heights[~done] = _climb(surface, starts[~done], most_steps)
    return points, heights


def inner_maxima(surface: Surface, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where ends move: points, heights, and which are strict maxima clear of every end."""
    if not surface.region.coupled or surface.objective.corners:
        return starts.copy(), np.empty(len(starts)), np.zeros(len(starts), bool)
    points, heights = _climb(surface.loose, starts, _LOOSE_STEPS)
    done = np.isfinite(heights) & (np.minimum(*surface.region.gaps(points)) > 0).all(axis=1)
    if done.any():
        done[done] = is_strict_maximum(newton(surface.loose, points[done]))
    return points, heights, done


def _climb(surface: Surface, starts: np.ndarray, most_steps: int) -> tuple[np.ndarray, np.ndarray]:
    points = starts.copy()
    heights, noise = surface.heights(points, ahead=True)
    active = np.flatnonzero(np.isfinite(heights))
    kinked = surface.objective.kinked
    slow = np.zeros(len(points), int)
    for count in range(most_steps if points.size else 0):
        check_time()
        if count in _HEATS:
            active = active[np.argsort(-heights[active], kind="stable")[: _HEATS[count]]]
        if not len(active):
            break
        before = heights[active]
        for frozen in (None, kinked) if kinked.any() and not kinked.all() else (None,):
            found = newton(surface, points[active], frozen)
            going = found.gains > tolerance(noise[active])
            moves = found.steps[going], found.gains[going]
            _line_search(surface, active[going], *moves, points, heights, noise)
        rises = heights[active] - before
        slow[active] += rises < _CREEPING * np.minimum(found.gains, 1.0)
        # Steps that straddle a corner creep, and a look at the corners finishes the job sooner.
        going = (rises > _CREEPING * kinked.any()) & (slow[active] < _MOST_SLOW_STEPS)
        active = active[going & np.isfinite(heights[active])]
    return points, heights


def _line_search(
    surface: Surface,
    rows: np.ndarray,
    steps: np.ndarray,
    gains: np.ndarray,
    points: np.ndarray,
    heights: np.ndarray,
    noise: np.ndarray,
) -> None:
    """Move these rows uphill, in place."""
    if surface.cost <= _CHEAP:
        rounds = [(1.0, *_SHORTER[:3], *_LONGER), _SHORTER[3:]]
    else:
        rounds = [(factor,) for factor in (1.0, *_SHORTER)]
    for factors in map(np.array, rounds):
        if not len(rows):
            return
        tried = surface.region.moved(
            np.repeat(points[rows], len(factors), axis=0),
            (steps[:, None] * factors[:, None]).reshape(-1, steps.shape[1]),
        )
        found, errors = surface.heights(tried, ahead=factors[0] == 1)
        # Near the top a longer step could only leap on to a plain, where nothing can be measured.
        wild = ((gains < 1)[:, None] & (factors > 1)).ravel() | (found == math.inf)
        best = np.where(wild, -math.inf, found).reshape(len(rows), -1).argmax(axis=1)
        best += np.arange(len(rows)) * len(factors)
        rose = (found[best] > heights[rows]) & ~wild[best]
        points[rows[rose]], heights[rows[rose]] = tried[best[rose]], found[best[rose]]
        noise[rows[rose]] = errors[best[rose]]
        rows, steps, gains = rows[~rose], steps[~rose], gains[~rose]


def polish(surface: Surface, point: np.ndarray) -> tuple[np.ndarray, Newton]:
    """Steps too small for the height to show, as long as they shrink as they do near a maximum."""
    points = point[None]
    frozen = surface.objective.kinked if surface.objective.kinked.any() else None
    found = newton(surface, points, frozen)
    # On a long sample, a further pass would move no estimate by a thousandth of its standard error.
    enough = min(1e-15 * surface.cost, 1e-7) if surface.cost > 100_000 else 1e-22
    for _ in range(40):
        if not enough < found.gains[0] < 1e-3:
            break
        moved = surface.region.moved(points, found.steps)
        if not surface.region.allows(moved)[0]:
            break
        after = newton(surface, moved, frozen)
        if not after.gains[0] < found.gains[0] / 4:
            break
        points, found = moved, after
    return points[0], found
