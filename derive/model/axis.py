"""The support of one response, cut into the stretches on which the density is smooth."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

from derive.algebra.expansion import collect
from derive.algebra.normal import (
    divide,
    negative,
    normal,
    subtract,
)
from derive.model.pieces import span_of
from derive.model.quadrature import (
    FIRST_TERMS,
    Effort,
    Heights,
    Total,
    finite_sum,
    integral,
    series,
    together,
)
from derive.notation.reading.sets import conjuncts
from derive.notation.tree import (
    INFINITY,
    ONE,
    TWO,
    ZERO,
    Formula,
    call,
    links,
    node,
    pairs,
    rel,
    sym,
    walk,
)
from derive.notation.value import Point

Values = Mapping[str, float]

NEAR = 1e-7


def _zeros(formula: Formula, variable: Formula) -> list[Formula]:
    """Where a normal formula vanishes, if it is linear in x, |x|, x^2 or ln x."""
    parts = collect(formula, variable)
    intercept = parts.pop(ONE, ZERO)
    if len(parts) != 1:
        return []
    ((kernel, slope),) = parts.items()
    value = divide(negative(intercept), slope) if slope != ZERO else ZERO
    if kernel == variable:
        return [value]
    if kernel == call("log", variable):
        return [call("exp", value)]
    if kernel.op == "pow" and kernel.args[1] == TWO:
        kernel, value = call("abs", kernel.args[0]), call("sqrt", value)
    if kernel.is_call("abs"):
        inner = kernel.args[0]
        return [z for v in (value, negative(value)) for z in _zeros(subtract(inner, v), variable)]
    return []


def _differences(relation: Formula, name: str) -> Iterator[Formula]:
    for left, _, right in links(relation):
        if name in left.names | right.names and INFINITY not in (*walk(left), *walk(right)):
            yield subtract(normal(left), normal(right))


def _landmarks(formula: Formula, variable: Formula) -> Iterator[Formula]:
    """Where a formula may have a jump, a kink or its peak."""
    if variable.value not in formula.names:
        return
    found: list[Formula] = []
    if formula.op == "rel":
        for difference in _differences(formula, variable.value):
            yield from _zeros(difference, variable)
        return
    if formula.is_call("min", "max"):
        yield from _zeros(subtract(*map(normal, formula.args[:2])), variable)
    elif formula.is_call("abs", "sign"):
        found = _zeros(normal(formula.args[0]), variable)
    elif formula.op == "add" and all(_is_simple(term, variable) for term in formula.args):
        found = _zeros(normal(formula), variable)
    yield from found
    if not found:
        for arg in formula.args:
            yield from _landmarks(arg, variable)


def _is_simple(term: Formula, variable: Formula) -> bool:
    while term.op == "neg" or term.is_call("log"):
        term = term.args[0]
    return variable.value not in term.names or variable in (
        term,
        *term.args[: 3 * (term.op != "pow")],
    )


def _within(low: float, high: float) -> float:
    if math.isinf(low):
        return high - 1 - abs(high)
    return low + 1 + abs(low) if math.isinf(high) else (low + high) / 2


class Axis:
    """One response, once the responses before it have values."""

    def __init__(
        self, name: str, density: Formula, support: Sequence[Formula], later: Sequence[str]
    ) -> None:
        self.name, self.density, self.later = name, density, later
        self.members: Formula | None = None
        """Its `set` or `run`, if it is discrete."""
        self.conditions: list[Formula] = []
        for condition in (part for whole in support for part in conjuncts(whole)):
            listed = condition.op == "member" and condition.args[0] == sym(name)
            if listed and condition.args[1].op == "reals":
                continue
            if listed and not self.members and condition.names.isdisjoint(later):
                self.members = condition.args[1]
                continue
            parts = (
                [rel(*link) for link in links(condition)] if condition.op == "rel" else [condition]
            )
            self.conditions += [p for p in parts if name in p.names and p.names.isdisjoint(later)]
        self.inside = node("and", *self.conditions)

    @cached_property
    def _cuts(self) -> list[Formula]:
        found = (c for f in (self.inside, self.density) for c in _landmarks(f, sym(self.name)))
        return [cut for cut in dict.fromkeys(found) if cut.names.isdisjoint(self.later)]

    def atoms(self, values: Values) -> list[float]:
        """The single values that carry a mass of their own in a continuous density."""
        rows = self.density.args[1::2] if self.density.op == "cases" and not self.later else ()
        variable, found = sym(self.name), []
        for single in (c.args[1] for c in rows if c.value == ("=",) and c.args[0] == variable):
            if self.name in single.names:
                continue
            x = Point(values)(single)
            beside = [x, x - NEAR * (1 + abs(x)), x + NEAR * (1 + abs(x))]
            height, *others = Point({**values, self.name: beside})(self.density)
            if not any(math.isclose(height, other, rel_tol=1e-4) for other in others):
                found.append(x)
        return found

    def intervals(self, values: Values) -> list[tuple[float, float]]:
        """The stretches of the support on which the density is smooth."""
        point = Point(values)
        cuts = sorted({cut for cut in map(point, self._cuts) if abs(cut) < 1e100}) or [0.0]
        ends = [-math.inf, *cuts, math.inf]
        stretches = list(itertools.pairwise(ends))
        if not self.conditions or not self._is_cut_cleanly:
            return stretches
        inside = self.allowed(values, [_within(*stretch) for stretch in stretches])
        return [stretch for stretch, kept in zip(stretches, inside, strict=True) if kept]

    def _pieces(self, values: Values) -> Iterator[tuple[tuple[float, float], Formula]]:
        """Each stretch, with the one piece of a case split that holds all over it."""
        stretches = self.intervals(values)
        rows = list(pairs(self.density.args)) if self.density.op == "cases" else []
        if self.later or not rows or not all(span_of(when, self.name) for _, when in rows):
            return ((stretch, self.density) for stretch in stretches)
        point = Point({**values, self.name: [_within(*stretch) for stretch in stretches]})
        truths = zip(*(point(when) for _, when in rows), strict=True)
        pieces = (rows[truth.index(True)][0] if any(truth) else ZERO for truth in truths)
        return zip(stretches, pieces, strict=True)

    @cached_property
    def _is_cut_cleanly(self) -> bool:
        """Every end of the support is among the cuts."""
        variable = sym(self.name)
        relations = [part for part in walk(self.inside) if part.op == "rel"]
        return all(
            variable in part.args or _zeros(difference, variable)
            for part in relations
            for difference in ([ZERO] if variable in part.args else _differences(part, self.name))
        )

    def allowed(self, values: Values, nodes: list[float]) -> list[bool]:
        truth = Point({**values, self.name: nodes})(self.inside)
        return truth if type(truth) is list else [truth] * len(nodes)

    def masked(self, values: Values, heights: Heights) -> Heights:
        """The heights, with zero outside the support."""
        if not self.conditions or (not self.members and self._is_cut_cleanly):
            return heights

        def inside_only(nodes: list[float]) -> list[float]:
            inside = self.allowed(values, nodes)
            found = iter(heights([x for x, kept in zip(nodes, inside, strict=True) if kept]))
            return [next(found) if kept else 0.0 for kept in inside]

        return inside_only

    def total(
        self, values: Values, heights_of: Callable[[Formula], Heights], effort: Effort
    ) -> Total:
        heights = self.masked(values, heights_of(self.density))
        if not self.members:
            parts = (
                integral(self.masked(values, heights_of(piece)), *stretch, effort)
                for stretch, piece in self._pieces(values)
            )
            return together([finite_sum(heights, self.atoms(values)), together(parts)])
        items = list(map(Point(values), self.members.args))
        if self.members.op == "set":
            return finite_sum(heights, list(dict.fromkeys(items)))
        first, last = items
        if not math.inf != first <= last != -math.inf:
            return Total()
        total = series(heights, first, last)
        # Where nothing was found in a long series, its mass may lie between the terms tried.
        is_lost = total.value == 0 and last - first > FIRST_TERMS and not self.conditions
        return total._replace(settled=False) if is_lost else total
