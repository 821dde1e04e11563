"""The numeric value of a formula, as written, at one point."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import accumulate

from derive.deadline import check_time
from derive.notation.arithmetic import FLOATS, Arithmetic, Value
from derive.notation.tree import E, Formula, links, node, num, pairs


@dataclass(frozen=True)
class Definition:
    """What an `apply` node stands for: L(mu, sigma) is `body` with its arguments put in."""

    variables: tuple[Formula, ...]
    body: Formula


@dataclass(frozen=True)
class Point:
    """Values for everything that a formula may mention. Call it with a formula.

    A symbol's value may be a list, which evaluates a formula on a whole grid at once.
    A missing value raises `KeyError`; an undefined operation gives NaN.
    """

    values: Mapping[str, Value] = field(default_factory=dict)
    data: Mapping[str, Sequence[Value]] = field(default_factory=dict)
    estimates: Mapping[str, Value] = field(default_factory=dict)
    """The values of the hatted symbols."""
    functions: Mapping[str, Definition] = field(default_factory=dict)
    branch: int = 1
    """The sign that ± takes."""
    arithmetic: Arithmetic = FLOATS
    _known: dict[Formula, Value] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def __call__(self, formula: Formula) -> Value:
        value = self._known.get(formula)
        if value is None:
            value = self._known[formula] = _RULES[formula.op](self, formula)
        return value

    @property
    def size(self) -> int:
        return len(next(iter(self.data.values()), ()))

    def moved(self, values: Mapping[str, Value]) -> "Point":
        """The same point with other values for some symbols."""
        check_time()
        return Point(
            {**self.values, **values},
            self.data,
            self.estimates,
            self.functions,
            self.branch,
            self.arithmetic,
        )

    def following(self, formulas: Iterable[tuple[str, Formula]]) -> "Point":
        """Each symbol in turn takes the value of its formula, which may hold the earlier ones."""
        point = self
        for name, formula in formulas:
            # What is free of symbols is found here, where its statistics are already known.
            point = point.moved({name: (point if formula.names else self)(formula)})
        return point

    def in_arithmetic(self, arithmetic: Arithmetic) -> "Point":
        def convert(value: Value) -> Value:
            return list(map(convert, value)) if type(value) is list else arithmetic.number(value)

        return replace(
            self,
            values={name: convert(value) for name, value in self.values.items()},
            data={name: convert(list(column)) for name, column in self.data.items()},
            estimates={name: convert(value) for name, value in self.estimates.items()},
            arithmetic=arithmetic,
        )

    def each(self, formula: Formula) -> Sequence[Value]:
        """Its value at each observation."""
        return self.arithmetic.spread(self(formula), self.size)

    def satisfies(self, condition: Formula) -> bool:
        """The condition holds, at every observation if it mentions one."""
        truth = self(condition)
        return all(truth) if hasattr(truth, "__len__") else bool(truth)


def _fold(point: Point, operation: str, values: list[Value]) -> Value:
    apply = point.arithmetic.apply
    result = values[0]
    for value in values[1:]:
        result = apply(operation, result, value)
    return result


def _operate(point: Point, formula: Formula) -> Value:
    return point.arithmetic.apply(formula.value or formula.op, *map(point, formula.args))


def _add(point: Point, formula: Formula) -> Value:
    return _fold(point, "add", [point(arg) for arg in formula.args])


def _multiply(point: Point, formula: Formula) -> Value:
    product = _fold(point, "mul", [point(arg) for arg in formula.args])
    for factor in formula.args:
        if factor.op == "indicator":  # It switches off even a factor that is undefined.
            product = point.arithmetic.apply("choose", point(factor.args[0]), product, 0.0)
    return product


def _power(point: Point, formula: Formula) -> Value:
    if formula.args[0] == E:
        return point.arithmetic.apply("exp", point(formula.args[1]))
    return _operate(point, formula)


def _mean(point: Point, formula: Formula) -> Value:
    return point.arithmetic.total(point.each(formula.args[0])) / point.size


def _ranked(point: Point, formula: Formula, rank: Value) -> Value:
    if not 1 <= rank <= point.size or rank % 1:
        return math.nan
    values = point.each(formula.args[0])
    if formula.op == "at":
        return values[int(rank) - 1]
    return point.arithmetic.ranked(values, int(rank))


def _median(point: Point, formula: Formula) -> Value:
    low, high = (point.size + 1) // 2, point.size // 2 + 1
    return (_ranked(point, formula, low) + _ranked(point, formula, high)) / 2


def _weighted_median(point: Point, formula: Formula) -> Value:
    ordered = sorted(zip(*map(point.each, formula.args), strict=True))
    passed = list(accumulate(weight for _, weight in ordered))
    reached = (pair[0] for pair, w in zip(ordered, passed, strict=True) if 2 * w >= passed[-1])
    return next(reached, math.nan)


def _regression(point: Point, formula: Formula) -> Value:
    """One coefficient, or with no index all of them, which are then found only once."""
    if formula.value is not None:
        return point(node("regression", *formula.args))[formula.value]
    weight, response, *columns = formula.args

    def moment(first: Formula, second: Formula) -> Value:
        return point(node("sum", node("mul", weight, first, second)))

    matrix = [[moment(a, b) for b in columns] for a in columns]
    return point.arithmetic.solve(matrix, [moment(a, response) for a in columns])


def _put(point: Point, variables: Sequence[Formula], arguments: Sequence[Formula]) -> Point:
    changes = {v.value: point(a) for v, a in zip(variables, arguments, strict=False) if v != a}
    return point.moved(changes) if changes else point


def _apply(point: Point, formula: Formula) -> Value:
    """Arguments that are left off at the end keep their present values."""
    definition = point.functions[formula.value]
    return _put(point, definition.variables, formula.args)(definition.body)


def _given(point: Point, formula: Formula) -> Value:
    return _put(point, formula.args[1::2], formula.args[2::2])(formula.args[0])


def _derivative(point: Point, formula: Formula) -> Value:
    """By differences, so that it owes nothing to the algebra that it checks."""
    body, *variables = formula.args
    arithmetic = point.arithmetic
    relative_step = arithmetic.step(len(variables))

    def slope(at: Point, remaining: list[Formula]) -> Value:
        if not remaining:
            return at(body)
        name = remaining[0].value
        centre = at.values[name]
        step = relative_step * (arithmetic.apply("min", abs(centre), 1) + (centre == 0))
        terms = [
            arithmetic.apply(
                "mul",
                slope(at.moved({name: centre + offset * step}), remaining[1:]),
                share / (12 * step),
            )
            for offset, share in ((-2, 1), (-1, -8), (1, 8), (2, -1))
        ]
        return _fold(point, "add", terms)

    return slope(point, variables)


def _relation(point: Point, formula: Formula) -> Value:
    apply = point.arithmetic.apply
    return _fold(point, "and", [apply(op, point(a), point(b)) for a, op, b in links(formula)])


def _logic(point: Point, formula: Formula) -> Value:
    return _fold(point, formula.op, [formula.op == "and", *map(point, formula.args)])


def _member(point: Point, formula: Formula) -> Value:
    element, members = formula.args
    apply, value = point.arithmetic.apply, point(element)
    if members.op == "set":
        return _fold(point, "or", [apply("=", value, point(item)) for item in members.args])
    if members.op == "run":
        first, last = map(point, members.args)
        tests = [apply("whole", value), apply(">=", value, first), apply("<=", value, last)]
        return _fold(point, "and", tests)
    return apply("<", apply("abs", value), math.inf)


def _cases(point: Point, formula: Formula) -> Value:
    return reduce(
        lambda rest, piece: point.arithmetic.apply(
            "choose", point(piece[1]), point(piece[0]), rest
        ),
        reversed(list(pairs(formula.args))),
        point(num(0)),
    )


_RULES: dict[str, Callable[[Point, Formula], Value]] = {
    "num": lambda p, f: p.arithmetic.number(f.value),
    "decimal": lambda p, f: p.arithmetic.number(f.value),
    "const": lambda p, f: p.arithmetic.constant(f.value),
    "sym": lambda p, f: p.values[f.value],
    "hat": lambda p, f: p.estimates[f.value],
    "obs": lambda p, f: p.data[f.value],
    "size": lambda p, f: p.arithmetic.number(p.size),
    "add": _add,
    "mul": _multiply,
    "neg": _operate,
    "pm": lambda p, f: p.arithmetic.apply("mul", p.branch, p(f.args[0])),
    "div": _operate,
    "pow": _power,
    "call": _operate,
    "sum": lambda p, f: p.arithmetic.total(p.each(f.args[0])),
    "prod": lambda p, f: p.arithmetic.product(p.each(f.args[0])),
    "mean": _mean,
    "smallest": lambda p, f: _ranked(p, f, 1),
    "largest": lambda p, f: _ranked(p, f, p.size),
    "median": _median,
    "weighted_median": _weighted_median,
    "order": lambda p, f: _ranked(p, f, p(f.args[1])),
    "at": lambda p, f: _ranked(p, f, p(f.args[1])),
    "regression": _regression,
    "named": lambda p, f: p(f.args[0]),
    "apply": _apply,
    "given": _given,
    "derivative": _derivative,
    "rel": _relation,
    "and": _logic,
    "or": _logic,
    "not": _operate,
    "member": _member,
    "cases": _cases,
    "indicator": lambda p, f: p.arithmetic.apply("choose", p(f.args[0]), p(num(1)), p(num(0))),
}
