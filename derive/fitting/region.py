"""The parameter values that a sample allows, and moves that stay among them.

The parameters are put in an order in which each has ends that depend only on earlier ones. A move
changes the logarithm of the distance to an end (the log-odds between two ends), so it is the same
at every scale, and a parameter that sits at an end stays there while the others move.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from derive.algebra.expansion import expand, isolate, linear_parts
from derive.algebra.facts import Facts, comparisons
from derive.algebra.interval import Sign
from derive.algebra.normal import divide, negative, normal, substitute, subtract
from derive.algebra.signs import sign
from derive.errors import DeriveError
from derive.fitting.sample import Evaluation, Sample
from derive.model.model import Model
from derive.notation.tree import INFINITY, TRUE, ZERO, Formula, node, obs, rel, sym, walk
from derive.stages.constraints import (
    Constraint,
    End,
    Range,
    UnreadSupport,
    mentions,
    moving_support,
    range_of,
    space_constraints,
    support_constraints,
)

_MOST_CONSTRAINTS = 200
_ROUNDING = 1e-15


@dataclass(frozen=True)
class Chart:
    """The symbolic part, which is the same for every sample."""

    ranges: dict[str, Range]
    """The free parameters in their order."""
    solved: dict[str, Formula]
    """The parameters that an equation gives from the free ones."""
    checks: tuple[Formula, ...]
    """The conditions that the ranges do not ensure."""


def constraints_of(model: Model) -> tuple[list[Constraint], list[Formula]]:
    """Margins, and the conditions on the parameters that are not margins."""
    found = space_constraints(model)
    try:
        found += support_constraints(model)
    except UnreadSupport:
        margins = (pair for condition in moving_support(model) for pair in comparisons(condition))
        found += [
            Constraint(extreme)
            for margin, its_sign in margins
            if margin.indexed and its_sign.direction and mentions(margin, model.parameters)
            for extreme in _at_extremes(margin, model)
        ]
    others = [
        node("smallest", node("indicator", condition)) if condition.indexed else condition
        for condition in (*model.space, *moving_support(model))
        if mentions(condition, model.parameters)
        and not any(comparisons(condition))
        and (condition.op not in ("rel", "member") or condition.indexed)
    ]
    return list(dict.fromkeys(found)), others


def _at_extremes(margin: Formula, model: Model) -> list[Formula]:
    """A margin that is linear in the only column that it holds is least at one of its ends."""
    for column in map(obs, model.columns):
        parts = linear_parts(margin, column)
        if parts and not any(part.indexed for part in parts):
            return [
                substitute(margin, {column: node(end, column)}) for end in ("smallest", "largest")
            ]
    return [margin]


def chart(model: Model, names: Sequence[str], dropped: Sequence[str] = ()) -> Chart:
    """For `names`. The `dropped` parameters may take any value; the rest are held."""
    constraints, checks = constraints_of(model)
    facts = model.facts
    pending = [*names, *dropped]
    solved: dict[str, Formula] = {}
    while equation := next(
        (c for c in constraints if c.sign is Sign.ZERO and mentions(c.margin, pending)), None
    ):
        values = ((name, isolate(equation.margin, sym(name))) for name in reversed(pending))
        name, value = next((pair for pair in values if pair[1]), ("", None))
        if value is None:
            raise DeriveError("fitting.curved_equation")
        pending.remove(name)
        table = {sym(name): value}
        solved = {other: substitute(v, table) for other, v in solved.items()} | {name: value}
        checks = [substitute(normal(check), table) for check in checks]
        constraints = [
            Constraint(expand(substitute(c.margin, table)), c.sign)
            for c in constraints
            if c is not equation
        ]
    ranges: dict[str, Range] = {}
    while pending:
        candidates = [name for name in pending if name in dropped] or pending
        ends = {}
        for name in reversed(candidates):
            ends[name] = _ends(name, constraints, facts)
            if not ends[name][1] and sym(name) not in facts.integers:
                break
        last = min(ends, key=lambda name: (len(ends[name][1]), sym(name) in facts.integers))
        ranges[last], unused = ends[last]
        pending.remove(last)
        checks += [_as_condition(constraint) for constraint in unused]
        constraints = [c for c in constraints if last not in c.margin.names]
        constraints += _room(ranges[last], pending)[: _MOST_CONSTRAINTS - len(constraints)]
    return Chart(
        {name: ranges[name] for name in reversed(ranges) if name in names},
        {name: value for name, value in solved.items() if name in names},
        tuple(c for c in (*checks, *map(_as_condition, constraints)) if not mentions(c, dropped)),
    )


def _as_condition(constraint: Constraint) -> Formula:
    margin = constraint.margin
    operator = {Sign.NONZERO: "!=", Sign.POSITIVE: ">", Sign.ZERO: "="}.get(constraint.sign, ">=")
    return rel(node("smallest", margin) if margin.indexed else margin, operator, ZERO)


def _ends(name: str, constraints: list[Constraint], facts: Facts) -> tuple[Range, list[Constraint]]:
    """The range of one parameter, and the constraints on it that give no end."""
    lower: list[End] = []
    upper: list[End] = []
    unused = []
    for constraint in (c for c in constraints if name in c.margin.names):
        margin, closed = constraint.margin, constraint.sign is Sign.NONNEGATIVE
        parts = linear_parts(margin, sym(name)) if constraint.sign.direction else None
        if parts:
            slope, root = parts[0], expand(divide(negative(parts[1]), parts[0]))
            its_sign = sign(slope, facts)
            for side, operator, extreme, nothing, excluded in (
                (lower, ">", "largest", negative(INFINITY), Sign.NEGATIVE),
                (upper, "<", "smallest", INFINITY, Sign.POSITIVE),
            ):
                end = root
                if its_sign not in (Sign.POSITIVE, Sign.NEGATIVE):
                    end = node("cases", root, rel(slope, operator, ZERO), nothing, TRUE)
                if its_sign is not excluded:
                    side.append(End(node(extreme, end) if end.indexed else end, closed))
        elif not margin.indexed and (inverted := range_of(name, [constraint], facts)):
            lower += inverted.lower
            upper += inverted.upper
        else:
            unused.append(constraint)
    return Range(tuple(dict.fromkeys(lower)), tuple(dict.fromkeys(upper))), unused


def _room(ends: Range, earlier: list[str]) -> list[Constraint]:
    """What the earlier parameters must do for a range not to be empty."""
    return [
        Constraint(gap, Sign.NONNEGATIVE if low.closed and high.closed else Sign.POSITIVE)
        for low, high in product(*ends)
        if "cases" not in (low.value.op, high.value.op)
        and mentions(gap := expand(subtract(high.value, low.value)), earlier)
    ]


class Region:
    """A chart on one sample. Points are the rows of an array, with a column for each name."""

    def __init__(self, chart: Chart, sample: Sample, held: Mapping[str, float]) -> None:
        self.chart, self.sample, self.held = chart, sample, held
        self.names = tuple(chart.ranges)
        self.follows = [
            any(mentions(end.value, self.names) for side in ends for end in side)
            for ends in chart.ranges.values()
        ]
        """For each parameter, whether its ends move with the earlier ones."""
        self.coupled = any(self.follows)
        self._fixed_ends: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    @cached_property
    def _reach(self) -> float:
        """The size of the data that the ends are computed from."""
        ends = (end.value for both in self.chart.ranges.values() for side in both for end in side)
        extremes = [
            part
            for end in ends
            for part in walk(end)
            if part.op in ("smallest", "largest") and not part.names
        ]
        return max(map(abs, Evaluation(self.sample, {}).of(extremes)), default=0.0)

    @cached_property
    def loose(self) -> "Region":
        """The same points, but a parameter stays put when an end of its range moves.

        Well inside, this is the better way to move: a far end may race off to infinity.
        """
        ranges = {
            name: Range(
                *(tuple(e for e in side if not mentions(e.value, self.names)) for side in ends)
            )
            for name, ends in self.chart.ranges.items()
        }
        return _Fenced(Chart(ranges, self.chart.solved, ()), self)

    def values(self, points: np.ndarray) -> dict[str, np.ndarray | float]:
        if len(points) == 1:
            return {**self.held, **dict(zip(self.names, points[0].tolist(), strict=True))}
        return {**self.held, **{name: points[:, k, None] for k, name in enumerate(self.names)}}

    def ends(self, k: int, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and the highest value of parameter k, given the earlier ones."""
        if k in self._fixed_ends:
            return self._fixed_ends[k]
        evaluation = Evaluation(self.sample, self.values(points))
        low, high = np.array([-math.inf]), np.array([math.inf])
        lower, upper = self.chart.ranges[self.names[k]]
        for value in evaluation.of([end.value for end in lower]):
            low = np.maximum(low, np.ravel(value))
        for value in evaluation.of([end.value for end in upper]):
            high = np.minimum(high, np.ravel(value))
        if not self.follows[k]:
            self._fixed_ends[k] = low, high
        return low, high

    def gaps(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far each parameter is from its lower and from its upper end."""
        below, above = np.empty_like(points), np.empty_like(points)
        for k in range(len(self.names)):
            low, high = self.ends(k, points)
            below[:, k], above[:, k] = points[:, k] - low, high - points[:, k]
        return below, above

    def clipped(self, points: np.ndarray) -> np.ndarray:
        points = points.copy()
        for k in range(len(self.names)):
            points[:, k] = np.clip(points[:, k], *self.ends(k, points))
        return points

    def moved(self, points: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """An infinite step goes to the end. NaN marks a move that finds no room."""
        points = np.broadcast_to(points, steps.shape)
        result = points.copy()
        for k in range(len(self.names)):
            before, after = self.ends(k, points), self.ends(k, result)
            result[:, k] = _moved(points[:, k], steps[:, k], before, after)
        return result

    def placed(self, points: np.ndarray, k: int, values: np.ndarray) -> np.ndarray:
        """With these values for parameter k, as far as its range allows. Later ones follow."""
        points = np.broadcast_to(points, (len(values), points.shape[-1]))
        result = points.copy()
        result[:, k] = np.clip(values, *self.ends(k, points))
        for j in range(k + 1, len(self.names)):
            if self.follows[j]:
                before, after = self.ends(j, points), self.ends(j, result)
                result[:, j] = _moved(points[:, j], np.zeros(len(values)), before, after)
        return result

    def is_closed(self, k: int, point: np.ndarray, direction: int) -> bool:
        """The lower (-1) or upper (1) end of parameter k belongs to its range."""
        ends = self.chart.ranges[self.names[k]].side(direction)
        values = Evaluation(self.sample, self.values(point[None])).of([e.value for e in ends])
        tightest = self.ends(k, point[None])[int(direction > 0)][0]
        closed = [end.closed for end, v in zip(ends, values, strict=True) if v == tightest]
        return math.isfinite(tightest) and all(closed)

    def almost_outside(self, point: np.ndarray) -> np.ndarray:
        """For each parameter, whether it agrees with a fixed, open end to 11 digits."""
        fixed = (
            [e.value for side in ends for e in side if not e.closed and e.value.op == "num"]
            for ends in self.chart.ranges.values()
        )
        return np.array(
            [
                any(math.isclose(x, e.value, rel_tol=1e-11) for e in ends)
                for x, ends in zip(point, fixed, strict=True)
            ]
        )

    def allows(self, points: np.ndarray) -> np.ndarray:
        """Rounding may close a range that has room for just one value."""
        inside = np.minimum(*self.gaps(points)) >= -_ROUNDING * np.maximum(
            np.abs(points), self._reach
        )
        allowed = (np.isfinite(points) & inside).all(axis=1)
        if self.chart.checks:
            for truth in Evaluation(self.sample, self.values(points)).of(self.chart.checks):
                allowed &= np.ravel(truth) == 1
        return allowed


class _Fenced(Region):
    def __init__(self, chart: Chart, fence: Region) -> None:
        super().__init__(chart, fence.sample, fence.held)
        self._fence = fence

    def allows(self, points: np.ndarray) -> np.ndarray:
        return self._fence.allows(points)


def _moved(value: np.ndarray, step: np.ndarray, before: tuple, after: tuple) -> np.ndarray:
    low, high = after
    has_low, has_high = np.isfinite(before[0] + low), np.isfinite(before[1] + high)
    if not (has_low.any() or has_high.any()):
        return np.where(low <= high, np.clip(value + step, low, high), math.nan)
    below, above = value - before[0], before[1] - value

    def away(gap: np.ndarray, step: np.ndarray, old: np.ndarray, end: np.ndarray) -> np.ndarray:
        # A small step is added to the value itself, which keeps all its digits.
        small = value + (end - old) + gap * np.expm1(step)
        return np.where((step > -0.5) & (gap != 0), small, end + gap * np.exp(step))

    odds = below / above * np.exp(step)
    width = high - low
    between = np.where(odds < 1, low + width / (1 + 1 / odds), high - width / (1 + odds))
    between = np.where(width == 0, low, between)
    between = np.where((step == 0) & (low == before[0]) & (high == before[1]), value, between)
    result = np.where(
        has_low,
        np.where(has_high, between, away(below, step, before[0], low)),
        np.where(has_high, away(-above, -step, before[1], high), value + step),
    )
    return np.where(low <= high, np.clip(result, low, high), math.nan)
