"""A product through its logarithm, for where a part of it is too large for a float."""

import math
from collections.abc import Callable

from derive.notation.tree import E, Formula
from derive.notation.value import Point

_LARGEST_LOG = 700.0


def _log_gamma(x: float) -> float:
    return math.lgamma(x) if 0 < x < 1e15 else math.nan


_LOGS: dict[str, Callable[..., float]] = {
    "exp": float,
    "gamma": _log_gamma,
    "factorial": lambda x: _log_gamma(x + 1),
    "binomial": lambda n, k: _log_gamma(n + 1) - _log_gamma(k + 1) - _log_gamma(n - k + 1),
    "beta": lambda a, b: _log_gamma(a) + _log_gamma(b) - _log_gamma(a + b),
}


def rescued(formula: Formula, point: Point, heights: list[float]) -> list[float]:
    """The heights on a grid, with those that came out as 0, infinite or undefined found anew."""
    if all(0 < height < math.inf for height in heights):
        return heights
    logs = _logarithm(formula, point, len(heights))
    return [
        math.exp(log) if -_LARGEST_LOG < log < _LARGEST_LOG and not 0 < abs(h) < math.inf else h
        for h, log in zip(heights, logs, strict=True)
    ]


def _logarithm(formula: Formula, point: Point, size: int) -> list[float]:
    """NaN where a factor is not positive."""

    def values(part: Formula) -> list[float]:
        return list(point.arithmetic.spread(point(part), size))

    if formula.op in ("mul", "div"):
        columns = zip(*(_logarithm(arg, point, size) for arg in formula.args), strict=True)
        return [sum(logs) if formula.op == "mul" else logs[0] - logs[1] for logs in columns]
    if formula.op == "pow":
        base, exponent = formula.args
        logs = [1.0] * size if base == E else _logarithm(base, point, size)
        return [log * power for log, power in zip(logs, values(exponent), strict=True)]
    if formula.is_call(*_LOGS):
        return list(map(_LOGS[formula.value], *map(values, formula.args)))
    return [math.log(value) if value > 0 else math.nan for value in values(formula)]
