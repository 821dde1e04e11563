"""The total of a formula over its support, at given values of the other symbols."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from derive.algebra.expansion import collect, expand
from derive.algebra.normal import (
    base_and_exponent,
    divide,
    factors,
    mul,
    negative,
    normal,
    power,
    subtract,
    terms,
)
from derive.model.overflow import rescued
from derive.model.quadrature import (
    CAREFUL,
    FIRST_TERMS,
    ROUGH,
    USUAL,
    Effort,
    Heights,
    Total,
    finite_sum,
    integral,
    multiplied,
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
    rel,
    sym,
    walk,
)
from derive.notation.value import Point

Values = Mapping[str, float]

_FAR, _NEAR = 30.0, 1e-7
_MOST_DIMENSIONS = 2
_MOST_CELLS = 30_000


def zeros(formula: Formula, variable: Formula) -> list[Formula]:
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
        return [z for v in (value, negative(value)) for z in zeros(subtract(inner, v), variable)]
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
            yield from zeros(difference, variable)
        return
    if formula.is_call("min", "max"):
        yield from zeros(subtract(*map(normal, formula.args[:2])), variable)
    elif formula.is_call("abs", "sign"):
        found = zeros(normal(formula.args[0]), variable)
    elif formula.op == "add" and all(_is_simple(term, variable) for term in formula.args):
        found = zeros(normal(formula), variable)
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
            beside = [x, x - _NEAR * (1 + abs(x)), x + _NEAR * (1 + abs(x))]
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
        middles = [cuts[0] - 1 - abs(cuts[0]), *((a + b) / 2 for a, b in stretches[1:-1])]
        middles.append(cuts[-1] + 1 + abs(cuts[-1]))
        if not self.conditions or not self._is_cut_cleanly:
            return stretches
        inside = self.allowed(values, middles)
        return [stretch for stretch, kept in zip(stretches, inside, strict=True) if kept]

    @cached_property
    def _is_cut_cleanly(self) -> bool:
        """Every end of the support is among the cuts."""
        variable = sym(self.name)
        relations = [part for part in walk(self.inside) if part.op == "rel"]
        return all(
            variable in part.args or zeros(difference, variable)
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

    def total(self, values: Values, heights: Heights, effort: Effort) -> Total:
        heights = self.masked(values, heights)
        if not self.members:
            parts = (integral(heights, *stretch, effort) for stretch in self.intervals(values))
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


def _independent_factors(
    density: Formula, responses: Sequence[str], support: Sequence[Formula]
) -> dict[str, Formula]:
    """One factor for each of several responses, if the density and its support split so."""
    if len(responses) < 2:
        return {}
    parts: list[Formula] = []
    for factor in factors(normal(density)):
        base, exponent = base_and_exponent(factor)
        if base.names.isdisjoint(responses) and len(exponent.names.intersection(responses)) > 1:
            parts += [power(base, term) for term in terms(expand(exponent))]
        else:
            parts.append(factor)
    if any(len(part.names.intersection(responses)) > 1 for part in (*parts, *support)):
        return {}
    own: dict[str, list[Formula]] = {name: [] for name in responses}
    for part in parts:
        own[next((name for name in responses if name in part.names), responses[0])].append(part)
    return {name: mul(*found) for name, found in own.items()}


class Totals:
    def __init__(
        self, density: Formula, responses: Sequence[str], support: Sequence[Formula]
    ) -> None:
        self.density = density
        self.axes = [
            Axis(name, density, support, responses[k + 1 :]) for k, name in enumerate(responses)
        ]
        self._dimensions = sum(not axis.members for axis in self.axes)
        self._effort = ROUGH if self._dimensions > 1 else USUAL
        self._cells = 0
        self._independent = [
            Totals(factor, [name], [c for c in support if name in c.names])
            for name, factor in _independent_factors(density, responses, support).items()
        ]

    @property
    def discrete(self) -> bool:
        return not self._dimensions

    def __call__(self, values: Values, careful: bool = False) -> Total:
        if self._independent:
            parts = [totals(values, careful) for totals in self._independent]
            return multiplied(parts)
        if self._dimensions > _MOST_DIMENSIONS:
            return Total(0.0, False)
        self._effort = (ROUGH, USUAL, CAREFUL)[careful + (self._dimensions < 2)]
        self._cells = 0
        return self._from(0, values)._replace(tolerance=self._tolerance)

    @property
    def _tolerance(self) -> float:
        return (ROUGH if self._dimensions > 1 else USUAL).tolerance

    def _from(self, depth: int, values: Values) -> Total:
        self._cells += 1
        if self._cells > _MOST_CELLS:
            return Total(0.0, False)
        return self.axes[depth].total(values, self.heights(depth, values), self._effort)

    def heights(self, depth: int, values: Values) -> Heights:
        """The density of one response, with those after it summed out."""
        name = self.axes[depth].name
        if depth + 1 == len(self.axes):
            return lambda nodes: self._on_grid(values, name, nodes)

        def marginal(nodes: list[float]) -> list[float]:
            totals = [self._from(depth + 1, {**values, name: x}) for x in nodes]
            return [t.value if t.settled or t.diverges or not t.valid else math.inf for t in totals]

        return marginal

    def _on_grid(self, values: Values, name: str, nodes: list[float]) -> list[float]:
        point = Point({**values, name: nodes})
        found = point(self.density)
        if type(found) is not list:
            found = [found] * len(nodes)
        if self._effort is CAREFUL or (self.axes[-1].members and len(nodes) > FIRST_TERMS):
            found = rescued(self.density, point, found)
        total = sum(found)
        if total == total:
            return found
        # Far out, or beside an end, infinity over infinity does not make the formula undefined.
        lost = [x for x, height in zip(nodes, found, strict=True) if height != height]
        start, end = nodes[0], nodes[-1]
        extreme = any(abs(values[axis.name]) > _FAR for axis in self.axes if axis.name in values)
        ordinary = [x for x in lost if _NEAR < abs(x - start) < _FAR and abs(x - end) > _NEAR]
        if len(lost) == len(nodes) or self.axes[-1].members:
            ordinary = [x for x in lost if abs(x - start) < _FAR]
        tamest = min(ordinary, key=lambda x: abs(abs(x - start) - 1), default=None)
        if tamest is not None and not extreme and not self._overflows({**values, name: tamest}):
            return found
        return [height if height == height else math.inf for height in found]

    def _overflows(self, values: Values) -> bool:
        point = Point(values)
        parts = [part for part in walk(self.density) if part.op in ("pow", "call", "mul")]
        return any(point(part) == math.inf for part in parts)
