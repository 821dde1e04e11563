"""Where an expression in one symbol changes sign."""

import math
from collections.abc import Callable
from itertools import pairwise

from derive.notation.tree import Formula
from derive.notation.value import Point

_OFFSETS = (0.03, 0.1, 0.3, 0.6, 1.0, 2.0, 4.0, 10.0, 40.0, 1000.0)
_SHARES = (0.5, 0.2, 0.05, 0.005, 1e-5)


def roots(formula: Formula, point: Point, name: str) -> list[Point]:
    """The point moved to each root that a coarse scan finds, the nearest first."""

    def value(at: float) -> float:
        return point.moved({name: at})(formula)

    start = point.values[name]
    grid = {start + side * offset for offset in _OFFSETS for side in (1, -1)}
    grid |= {start, *(start * s for s in _SHARES), *(1 - (1 - start) * s for s in _SHARES)}
    scan = [(at, height) for at in sorted(grid) if math.isfinite(height := value(at))]
    found = (_closed_in(value, *a, *b) for a, b in pairwise(scan) if (a[1] < 0) != (b[1] < 0))
    places = sorted((at for at in found if at is not None), key=lambda at: abs(at - start))
    return [point.moved({name: at}) for at in places]


def _closed_in(
    value: Callable[[float], float], a: float, at_a: float, b: float, at_b: float
) -> float | None:
    """By the Illinois method. None if the change of sign is a pole or a jump."""
    scale = min(abs(at_a), abs(at_b))
    for step in range(90):
        middle = (a + b) / 2 if step % 4 == 3 else (a * at_b - b * at_a) / (at_b - at_a)
        height = value(middle)
        if not math.isfinite(height):
            return None
        if not height or abs(middle - b) <= 1e-15 * abs(middle):
            break
        if (height < 0) != (at_b < 0):
            a, at_a = b, at_b
        else:
            at_a /= 2
        b, at_b = middle, height
    return middle if abs(height) <= 1e-6 * scale + 1e-13 else None
