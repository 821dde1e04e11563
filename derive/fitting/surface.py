"""A log-likelihood as a function of the free parameters, with its exact derivatives."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import combinations_with_replacement

import numpy as np

from derive.algebra.derivative import NotDifferentiable, derivative
from derive.algebra.expansion import expand, isolate
from derive.algebra.facts import comparisons
from derive.algebra.normal import add, log, negative, normal, substitute, subtract, terms
from derive.algebra.powers import split_logs
from derive.algebra.sums import open_sums, total_of_terms
from derive.fitting.region import Chart, Region, chart
from derive.fitting.sample import Evaluation, Sample, sums_in
from derive.fitting.stable import MANY_DIGITS, stable
from derive.fitting.wide import WIDE, WIDE_WITH_POLES
from derive.model.model import Model
from derive.notation.arithmetic import Arithmetic
from derive.notation.tree import (
    INFINITY,
    TRUE,
    Formula,
    call,
    node,
    obs,
    pairs,
    rel,
    rewrite,
    sym,
    walk,
)
from derive.notation.tree import replace as swap
from derive.stages.constraints import mentions

EPSILON = float(np.finfo(float).eps)
_STEPWISE = ("sign", "floor", "ceil")
_MOST_ROWS_IN_MANY_DIGITS = 1000


def log_density(model: Model) -> Formula:
    """At observation i, in normal form."""

    def logarithm(density: Formula) -> Formula:
        if density.op != "cases":
            return split_logs(log(density), model.facts)
        pieces = [part for value, c in pairs(density.args) for part in (logarithm(value), c)]
        return node("cases", *pieces, negative(INFINITY), TRUE)

    return model.indexed(logarithm(normal(model.density)))


def slope(formula: Formula, name: str) -> Formula:
    """The derivative between the corners and jumps; by differences where no rule gives it."""
    formula = rewrite(formula, _as_cases)
    fixed = [
        p for p in walk(formula) if p.op in ("rel", "member", "indicator") or p.is_call(*_STEPWISE)
    ]
    masks = {
        p: (obs if p.indexed else sym)(f"#{k}") for k, p in enumerate(fixed) if name in p.names
    }
    slopes = []
    for term in terms(formula):
        try:
            masked = derivative(swap(term, masks), sym(name))
            slopes.append(swap(masked, {mask: part for part, mask in masks.items()}))
        except NotDifferentiable:
            inner = term.args if term.op == "derivative" else (term,)
            slopes.append(node("derivative", *inner, sym(name)))
    return add(*slopes)


def _as_cases(part: Formula) -> Formula:
    if not part.is_call("min", "max"):
        return part
    operator = "<" if part.value == "min" else ">"
    return reduce(lambda a, b: node("cases", a, rel(a, operator, b), b, TRUE), part.args)


class Objective:
    """The symbolic part. `formula` is normal, and holds the data only through statistics."""

    def __init__(
        self, model: Model, formula: Formula, names: Sequence[str], dropped: Sequence[str] = ()
    ) -> None:
        self.model, self.whole, self.dropped = model, formula, tuple(dropped)
        self.chart: Chart = chart(model, names, dropped)
        self.names = tuple(self.chart.ranges)
        self.formula = substitute(formula, {sym(n): v for n, v in self.chart.solved.items()})
        parts = [stable(term) for term in terms(self.formula)]
        self.heights = [node("add", *parts), node("add", *(call("abs", part) for part in parts))]
        """The value, and the size of its terms."""
        self.sums = sums_in(self.heights)
        self.needs_rows = any(
            mentions(part, self.names) and any(arg.indexed for arg in part.args)
            for part in walk(self.formula)
        )
        """Each evaluation passes over the data."""
        self._held: dict[tuple[str, ...], Objective] = {}

    @classmethod
    def of(cls, model: Model, log_likelihood: Formula | None = None) -> "Objective":
        return cls(model, log_likelihood or total_of_terms(log_density(model)), model.parameters)

    @cached_property
    def opened(self) -> "Objective":
        """With the parameters taken out of the sums. It is quicker, but its terms may cancel."""
        formula = self.whole
        for name in self.names:
            formula = open_sums(formula, self.model.facts, name)
        return Objective(self.model, expand(formula), (*self.names, *self.chart.solved))

    def without(self, *held: str) -> "Objective":
        if held not in self._held:
            free = [name for name in (*self.names, *self.chart.solved) if name not in held]
            self._held[held] = Objective(self.model, self.whole, free, self.dropped)
        return self._held[held]

    def choices(self, name: str) -> Sequence[Formula]:
        return self.model.facts.choices.get(sym(name), ())

    @cached_property
    def separate(self) -> list[str]:
        """The parameters that are whole numbers, or take a few listed values."""
        integers = self.model.facts.integers
        return [name for name in self.names if sym(name) in integers or self.choices(name)]

    @cached_property
    def corners(self) -> list[Formula]:
        """The formulas at whose zeros there is a corner or a jump that moves."""
        found: list[Formula] = []
        for part in walk(self.formula):
            if part.is_call("abs", *_STEPWISE):
                found.append(part.args[0])
            elif part.is_call("min", "max"):
                found += [subtract(part.args[0], other) for other in part.args[1:]]
            elif part.op == "rel":
                found += [margin for margin, _ in comparisons(part)]
        return [corner for corner in dict.fromkeys(found) if mentions(corner, self.names)]

    @cached_property
    def breaks(self) -> list[list[Formula]]:
        """For each parameter, where its corners are. An observation stands in for a hard one."""
        guess = obs(self.model.responses[0])
        return [
            [isolate(corner, sym(name)) or guess for corner in self.corners if name in corner.names]
            for name in self.names
        ]

    @cached_property
    def kinked(self) -> np.ndarray:
        return np.array([bool(places) for places in self.breaks], bool)

    @cached_property
    def slopes(self) -> tuple[list[Formula], list[Formula]]:
        """The gradient and then the Hessian's upper half, and the sums that they hold.

        Each is multiplied by units `#0`, `#1`, ... before it has to fit into a float.
        """
        first = [slope(self.formula, name) for name in self.names]
        formulas = [node("mul", stable(f), sym(f"#{j}")) for j, f in enumerate(first)]
        for j, k in combinations_with_replacement(range(len(first)), 2):
            second = stable(slope(first[j], self.names[k]))
            formulas.append(node("mul", second, sym(f"#{j}"), sym(f"#{k}")))
        return formulas, sums_in([*formulas, *self.heights])


@dataclass(frozen=True)
class Surface:
    """An objective on a sample. The region may be that of a larger sample."""

    objective: Objective
    sample: Sample
    region: Region = field(repr=False)
    precise: bool = False

    @classmethod
    def on(
        cls, objective: Objective, sample: Sample, held: Mapping[str, float] | None = None
    ) -> "Surface":
        return cls(objective, sample, Region(objective.chart, sample, held or {}))

    @property
    def cost(self) -> int:
        """The rows that one evaluation passes over."""
        return (self.sample.rows if self.objective.needs_rows else 1) * (1 + 3000 * self.precise)

    def thinned(self, rows: int) -> "Surface":
        return replace(self, sample=self.sample.thinned(rows))

    @property
    def loose(self) -> "Surface":
        return replace(self, region=self.region.loose) if self.region.coupled else self

    def in_many_digits(self) -> "Surface | None":
        """None if that would be too slow."""
        rows = _MOST_ROWS_IN_MANY_DIGITS * (1 if self.objective.needs_rows else 200)
        return replace(self, precise=True) if self.sample.rows <= rows else None

    def point(self, values: Mapping[str, float]) -> np.ndarray:
        return np.array([values[name] for name in self.objective.names])

    def named(self, point: np.ndarray) -> dict[str, float]:
        """With the held parameters, and those that an equation gives."""
        values = {name: float(value) for name, value in self.region.values(point[None]).items()}
        solved = self.objective.chart.solved
        return values | {name: float(self.sample(solved[name], values)) for name in solved}

    def heights(self, points: np.ndarray, ahead: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The values less their possible rounding error, and that error. -inf where undefined.

        `ahead` says that the slopes will be wanted too, so one pass over a long sample does both.
        """
        allowed = self.region.allows(points)
        heights, noise = np.full(len(points), -math.inf), np.zeros(len(points))
        if allowed.any():
            objective = self.objective
            sums = (
                objective.slopes[1]
                if ahead and self.cost > 4000 and not self.precise
                else objective.sums
            )
            found = self._table(objective.heights, sums, points[allowed], {}, WIDE)
            size = found[:, 1]
            if self.precise:
                size = np.abs(found[:, 0]) + size * 10.0**-MANY_DIGITS.digits / EPSILON
            error = np.where(np.isfinite(size), 2 * EPSILON * size, 0.0)
            # Where rounding swamps the value, a search would seek out its luckiest errors.
            noise[allowed] = np.where(error > 1, 50 * error, error)
            heights[allowed] = np.where(np.isnan(found[:, 0]), -math.inf, found[:, 0])
        return heights - noise, noise

    def slopes(self, points: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradients and the Hessians, with each parameter measured in its unit."""
        count = len(self.objective.names)
        extra = {f"#{k}": units[:, k] for k in range(count)}
        found = self._table(*self.objective.slopes, points, extra, WIDE_WITH_POLES)
        hessians = np.empty((len(points), count, count))
        rows, columns = np.triu_indices(count)
        hessians[:, rows, columns] = hessians[:, columns, rows] = found[:, count:]
        return found[:, :count], hessians

    def _table(
        self,
        formulas: list[Formula],
        sums: list[Formula],
        points: np.ndarray,
        extra: Mapping[str, np.ndarray],
        arithmetic: Arithmetic,
    ) -> np.ndarray:
        table = np.empty((len(points), len(formulas)))
        alone = self.precise or self.cost > 4000 or len(points) == 1
        for rows in (
            map(slice, range(len(points)), range(1, len(points) + 1)) if alone else [slice(None)]
        ):
            values = self.region.values(points[rows])
            values |= {n: float(v[rows][0]) if alone else v[:, None] for n, v in extra.items()}
            evaluation = Evaluation(
                self.sample, values, MANY_DIGITS if self.precise else arithmetic
            )
            for k, value in enumerate(evaluation.of(formulas, sums)):
                table[rows, k, None] = value
        return table
