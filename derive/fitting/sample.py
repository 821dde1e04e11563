"""A sample, and formulas evaluated on it a block of rows at a time."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import mpmath
import numpy as np

from derive.algebra.normal import normal
from derive.deadline import check_time
from derive.fitting.arrays import ARRAYS
from derive.fitting.stable import ManyDigits, stable
from derive.fitting.wide import WIDE, plain
from derive.notation.arithmetic import Arithmetic, Value
from derive.notation.tree import STATISTICS, Formula, call, node, walk
from derive.notation.value import Point

# Intermediate arrays of this length stay in the processor's cache.
_BLOCK = 32_000
_PRECISE_BLOCK = 500
_LONG = 4000


class Sample:
    """Columns of equal length, the known constants, and how often each row occurs."""

    def __init__(
        self,
        columns: Mapping[str, Value],
        constants: Mapping[str, float] | None = None,
        counts: Value = None,
    ) -> None:
        self.columns = {name: np.asarray(values, dtype=float) for name, values in columns.items()}
        self.constants = dict(constants or {})
        self.counts = None if counts is None else np.asarray(counts, dtype=float)
        self.rows = len(next(iter(self.columns.values())))
        self.size = self.rows if self.counts is None else int(self.counts.sum())
        self.statistics: dict[Hashable, Value] = {}
        """Those that hold no parameter; of a long sample, also all others that were found."""

    def __call__(self, formula: Formula, values: Mapping[str, Value] | None = None) -> Value:
        """The value of any formula. Arrays among `values` need a last axis of length 1."""
        return Evaluation(self, values or {}).of([stable(normal(formula))])[0]

    def thinned(self, rows: int) -> "Sample":
        """At most this many rows, drawn by a fixed seed."""
        if self.rows <= rows:
            return self
        chosen = np.sort(np.random.default_rng(0).choice(self.rows, rows, False, shuffle=False))
        columns = {name: column[chosen] for name, column in self.columns.items()}
        return Sample(columns, self.constants, None if self.counts is None else self.counts[chosen])

    def tallied(self) -> "Sample":
        """As a frequency table, if it is long and looks to have few distinct rows."""
        few = self.thinned(200)
        if self.rows <= 200 or any(len(np.unique(c)) > 100 for c in few.columns.values()):
            return self
        if len(self.columns) == 1 and self.counts is None:
            ((name, column),) = self.columns.items()
            values, counts = np.unique(column, return_counts=True)
            return Sample({name: values}, self.constants, counts)
        order = np.lexsort(tuple(self.columns.values()))
        ordered = {name: column[order] for name, column in self.columns.items()}
        changes = np.any([column[1:] != column[:-1] for column in ordered.values()], axis=0)
        firsts = np.flatnonzero(np.append(True, changes))
        each = np.ones(self.rows) if self.counts is None else self.counts[order]
        distinct = {name: column[firsts] for name, column in ordered.items()}
        return Sample(distinct, self.constants, np.add.reduceat(each, firsts))


@dataclass(frozen=True)
class _Rows(Point):
    """Some rows of a sample. Its statistics are those of the whole."""

    whole: "Evaluation" = field(kw_only=True)

    def __call__(self, formula: Formula) -> Value:
        if formula.op in _OF_THE_WHOLE:
            return self.whole.statistic(formula)
        if formula.op == "pow" and self.whole.sample.rows > _BLOCK and not self.whole.precise:
            formula = self._as_exponential(formula)
        return Point.__call__(self, formula)

    def _as_exponential(self, power: Formula) -> Formula:
        """The derivatives need ln x as well as x^k, and from it the power is far quicker."""
        base, exponent = power.args
        if base.op == "obs" and exponent.names and self(node("smallest", base)) > 0:
            return call("exp", node("mul", exponent, call("log", base)))
        return power

    def moved(self, values: Mapping[str, Value]) -> "_Rows":
        whole = Evaluation(self.whole.sample, {**self.values, **values}, self.arithmetic)
        return whole.on(self.data)


_OF_THE_WHOLE = STATISTICS - {"regression"} | {"size"}


class Evaluation:
    """Formulas on one sample at one set of values, or on a grid of them."""

    def __init__(
        self, sample: Sample, values: Mapping[str, Value], arithmetic: Arithmetic = WIDE
    ) -> None:
        self.sample, self.arithmetic = sample, arithmetic
        self.precise = arithmetic if isinstance(arithmetic, ManyDigits) else None
        self._digits = self.precise.digits if self.precise else 15
        self.values = {**sample.constants, **values}
        if self.precise:
            with mpmath.workdps(self._digits):
                self.values = {name: self.precise.exact(v) for name, v in self.values.items()}
        self._known: dict[Hashable, Value] = {}

    def of(self, formulas: Sequence[Formula], sums: Iterable[Formula] = ()) -> list[Value]:
        """Floats, or arrays of them. `sums` are found first, in one pass over the data."""
        if self.precise:
            return [float(value) for value in self.exactly(formulas, sums)]
        self._add_up(sums)
        point = self.on({})
        return [plain(point(formula)) for formula in formulas]

    def exactly(self, formulas: Sequence[Formula], sums: Iterable[Formula] = ()) -> list[Value]:
        with mpmath.workdps(self._digits):
            self._add_up(sums)
            return list(map(self.on({}), formulas))

    def on(self, data: Mapping[str, Sequence[Value]]) -> _Rows:
        return _Rows(self.values, data, arithmetic=self.arithmetic, whole=self)

    def each(self, formula: Formula) -> Value:
        """Its value at each row."""
        if formula.op == "obs":
            return self.sample.columns[formula.value]
        blocks = [plain(rows.each(formula)) for rows, _ in self._blocks([formula])]
        return np.concatenate(blocks, axis=-1)

    def statistic(self, formula: Formula) -> Value:
        if formula.op == "size":
            return self.arithmetic.number(self.sample.size)
        store, key = self._place(formula)
        if key not in store:
            if formula.op == "sum":
                self._add_up([formula])
            else:
                store[key] = self._other_statistic(formula)
        return store[key]

    def _place(self, formula: Formula) -> tuple[dict[Hashable, Value], Hashable]:
        """Where its value is kept."""
        sample = self.sample
        if formula.names <= sample.constants.keys():
            return sample.statistics, (formula, self._digits)
        if sample.rows > _LONG:
            values = [self.values[name] for name in sorted(formula.names)]
            if not any(isinstance(value, np.ndarray) for value in values):
                return sample.statistics, (formula, self._digits, *values)
        return self._known, formula

    def _width(self, formulas: Iterable[Formula]) -> int:
        """The number of points in the grid that these formulas are evaluated on."""
        values = (self.values[name] for formula in formulas for name in formula.names)
        return max((getattr(value, "size", 1) for value in values), default=1)

    @cached_property
    def _only_block(self) -> list[tuple[_Rows, Value]]:
        return [self._block(slice(None))]

    def _blocks(self, formulas: Iterable[Formula]) -> Iterator[tuple[_Rows, Value]]:
        if self.sample.rows <= _PRECISE_BLOCK:
            yield from self._only_block
            return
        length = max(0 if self.precise else _BLOCK // self._width(formulas), _PRECISE_BLOCK)
        for start in range(0, self.sample.rows, length):
            check_time()
            yield self._block(slice(start, start + length))

    def _block(self, rows: slice) -> tuple[_Rows, Value]:
        def cut(column: np.ndarray) -> Value:
            return (
                list(map(self.precise.exact, column[rows].tolist()))
                if self.precise
                else column[rows]
            )

        counts = self.sample.counts
        data = {name: cut(column) for name, column in self.sample.columns.items()}
        return self.on(data), None if counts is None else cut(counts)

    def _add_up(self, sums: Iterable[Formula]) -> None:
        places = {formula: self._place(formula) for formula in sums}
        wanted = [formula for formula, (store, key) in places.items() if key not in store]
        arithmetic = self.arithmetic
        totals: dict[Formula, Value] = {}
        for rows, counts in self._blocks(wanted) if wanted else ():
            for formula in wanted:
                values = rows.each(formula.args[0])
                if counts is not None:
                    values = arithmetic.apply("mul", counts, values)
                part = arithmetic.total(values)
                if formula in totals:
                    part = arithmetic.apply("add", totals[formula], part)
                totals[formula] = part
        for formula, value in totals.items():
            store, key = places[formula]
            store[key] = value

    def _other_statistic(self, formula: Formula) -> Value:
        body, size, apply = formula.args[0], self.sample.size, self.arithmetic.apply
        match formula.op:
            case "mean":
                return apply("div", self.statistic(node("sum", body)), size)
            case "prod":
                return apply("exp", self.statistic(node("sum", call("log", body))))
            case "weighted_median":
                counts = 1 if self.sample.counts is None else self.sample.counts
                weights = self.each(formula.args[1]) * counts
                values, weights = np.asarray(self.each(body), float), np.asarray(weights, float)
                middle = float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
                return self.precise.exact(middle) if self.precise else middle
            case "smallest":
                ranks = [1]
            case "largest":
                ranks = [size]
            case "median" if self.sample.counts is None and size > _BLOCK and not body.names:
                # One partition gives both middle values, and copies a long column only once.
                halves = np.partition(self.each(body), size // 2)
                middle = (halves[: (size + 1) // 2].max() + halves[size // 2]) / 2
                return self.precise.exact(middle) if self.precise else middle
            case "median":
                ranks = list(dict.fromkeys(((size + 1) // 2, size // 2 + 1)))
            case _:
                ranks = [self.on({})(formula.args[1])]
        if not all(1 <= rank <= size and rank % 1 == 0 for rank in ranks):
            return math.nan
        values = self.each(body)
        found = [self._ranked(values, int(rank), formula.op != "at") for rank in ranks]
        found = list(map(self.precise.exact, found)) if self.precise else found
        return sum(found) / len(found)

    def _ranked(self, values: np.ndarray, rank: int, by_size: bool) -> Value:
        counts = self.sample.counts
        if by_size and (counts is None or rank in (1, self.sample.size)):
            return ARRAYS.ranked(values, len(values.T) if rank == self.sample.size else rank)  # type: ignore[arg-type]
        rows = np.broadcast_to(np.arange(self.sample.rows), values.shape)
        order = np.argsort(values, axis=-1) if by_size else rows
        passed = order + 1 if counts is None else np.cumsum(counts[order], axis=-1)
        chosen = np.take_along_axis(order, np.argmax(passed >= rank, axis=-1, keepdims=True), -1)
        value = np.take_along_axis(values, chosen, -1)
        return value if value.ndim > 1 else value[0]


def sums_in(formulas: Iterable[Formula]) -> list[Formula]:
    """Those that one pass over the data can add up."""
    found = (part for formula in formulas for part in walk(formula) if part.op == "sum")
    return list(dict.fromkeys(found))
