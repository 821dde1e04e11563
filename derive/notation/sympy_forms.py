"""Formulas to and from SymPy, node by node. No text is ever handed to SymPy to evaluate."""

import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from derive.deadline import check_time
from derive.errors import DeriveError
from derive.notation.reading.limits import DEEPEST_NESTING, LARGEST_NUMBER, LONGEST_TEXT
from derive.notation.reading.operators import is_too_large
from derive.notation.reading.sets import MINUS_INFINITY, all_of, any_of, interval
from derive.notation.reading.vocabulary import UNICODE_LETTERS
from derive.notation.tree import (
    INFINITY,
    ONE,
    PI,
    TRUE,
    ZERO,
    E,
    Formula,
    call,
    links,
    node,
    num,
    obs,
    pairs,
    rel,
    sym,
)
from derive.notation.value import Point

_SAME_NAME = (
    "exp log floor sign factorial binomial gamma beta polygamma zeta erf erfc atan2 sin cos tan "
    "sinh cosh tanh sec csc cot sech csch coth asin acos atan asinh acosh atanh"
)
_CLASSES = {name: getattr(sympy, name) for name in _SAME_NAME.split()} | {
    "abs": sympy.Abs,
    "ceil": sympy.ceiling,
    "min": sympy.Min,
    "max": sympy.Max,
    "digamma": sympy.digamma,
    "bessel_i": sympy.besseli,
    "bessel_k": sympy.besselk,
}
_NAMES = {function: name for name, function in _CLASSES.items()}
_UNDEFINED = {
    ("Gamma", 1): "gamma",
    ("zeta", 1): "zeta",
    ("Phi", 1): "normal_cdf",
    ("B", 2): "beta",
}
_CONSTANTS = {PI: sympy.pi, E: sympy.E, INFINITY: sympy.oo}
_ATOMS = {value: key for key, value in _CONSTANTS.items()} | {
    -sympy.oo: MINUS_INFINITY,
    sympy.true: TRUE,
}
_RELATIONS = {
    "=": sympy.Eq,
    "~": sympy.Eq,
    "!=": sympy.Ne,
    "<": sympy.Lt,
    "<=": sympy.Le,
    ">": sympy.Gt,
    ">=": sympy.Ge,
}


def _zeta_derivative(order: Any, argument: Any) -> Any:
    s = sympy.Dummy("s")
    return sympy.Subs(sympy.Derivative(sympy.zeta(s), s, order), s, argument)


_COMPOSED: dict[str, Callable[..., Any]] = {
    "sqrt": sympy.sqrt,
    "normal_pdf": lambda z: sympy.exp(-(z**2) / 2) / sympy.sqrt(2 * sympy.pi),
    "normal_cdf": lambda z: (1 + sympy.erf(z / sympy.sqrt(2))) / 2,
    "zeta_derivative": _zeta_derivative,
}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": sympy.Add,
    "mul": sympy.Mul,
    "pow": sympy.Pow,
    "neg": lambda a: -a,
    "div": lambda a, b: a / b,
    "named": lambda definition: definition,
    "and": sympy.And,
    "or": sympy.Or,
    "not": sympy.Not,
    "indicator": lambda condition: sympy.Piecewise((1, condition), (0, True)),
    "cases": lambda *args: sympy.Piecewise(*pairs(args), (0, True)),
}


class OrderStatistic(sympy.Function):
    """OrderStatistic(Lambda(i, x[i]), k, n) is the k-th smallest of x[1], ..., x[n].

    It evaluates once k, n and the values are numbers.
    """

    @classmethod
    def eval(cls, term: Any, rank: Any, size: Any) -> Any:
        if not (size.is_Integer and rank.is_Integer and 1 <= rank <= size):
            return None
        values = [term(k) for k in range(1, int(size) + 1)]
        if all(value.is_comparable for value in values):
            return sorted(values)[int(rank) - 1]
        if rank in (1, size):
            return (sympy.Min if rank == 1 else sympy.Max)(*values)
        return None


class WeightedMedian(sympy.Function):
    """WeightedMedian(Lambda(i, u[i]), Lambda(i, w[i]), n) evaluates once all are numbers."""

    @classmethod
    def eval(cls, term: Any, weight: Any, size: Any) -> Any:
        rows = [(term(k), weight(k)) for k in range(1, int(size) + 1)] if size.is_Integer else []
        if not rows or not all(value.is_comparable for row in rows for value in row):
            return None
        data = dict(zip("uw", map(list, zip(*rows, strict=True)), strict=True))
        return Point(data=data)(node("weighted_median", obs("u"), obs("w")))


def to_sympy(formula: Formula, size: str = "n", index: str = "i") -> Any:
    """Symbols carry no assumptions. The data are `IndexedBase("x")[i]`, for i from 1 to n."""
    return _Writer(sympy.Symbol(size), index).write(formula, 0)


class _Writer:
    def __init__(self, size: Any, index: str) -> None:
        self.size, self.letter = size, index

    def index(self, depth: int) -> Any:
        """A sum inside a sum has an index of its own."""
        return sympy.Symbol(self.letter if depth < 2 else f"{self.letter}_{depth}")

    def write(self, formula: Formula, depth: int) -> Any:
        check_time()
        match formula.op:
            case "num" | "decimal":
                return sympy.Rational(*Fraction(formula.value).as_integer_ratio())
            case "const":
                return _CONSTANTS[formula]
            case "sym" | "hat":
                return sympy.Symbol(formula.value)
            case "size":
                return self.size
            case "obs":
                return sympy.IndexedBase(sympy.Symbol(formula.value))[self.index(depth)]
            case "member":
                return self.member(formula.args[0], formula.args[1], depth)
            case "rel":
                each = (
                    (op, self.write(a, depth), self.write(b, depth)) for a, op, b in links(formula)
                )
                return sympy.And(*(_RELATIONS[op](a, b) for op, a, b in each))
            case "call":
                function = _CLASSES.get(formula.value) or _COMPOSED[formula.value]
            case op if op in _OPERATIONS:
                function = _OPERATIONS[op]
            case _:
                return self.statistic(formula, depth)
        return function(*(self.write(arg, depth) for arg in formula.args))

    def member(self, element: Formula, members: Formula, depth: int) -> Any:
        value, *items = (self.write(part, depth) for part in (element, *members.args))
        if members.op == "set":
            return sympy.Or(*(sympy.Eq(value, item) for item in items))
        if members.op == "reals":
            return sympy.Contains(value, sympy.Reals)
        return sympy.And(sympy.Eq(value, sympy.floor(value)), value >= items[0], value <= items[1])

    def statistic(self, formula: Formula, depth: int) -> Any:
        size, index = self.size, self.index(depth + 1)
        body, *rest = (self.write(arg, depth + 1) for arg in formula.args)

        def total(term: Any) -> Any:
            return sympy.Sum(term, (index, 1, size))

        def ranked(rank: Any) -> Any:
            return OrderStatistic(sympy.Lambda(index, body), rank, size)

        match formula.op:
            case "sum":
                return total(body)
            case "mean":
                return total(body) / size
            case "prod":
                return sympy.Product(body, (index, 1, size))
            case "smallest" | "largest":
                return ranked(1 if formula.op == "smallest" else size)
            case "order":
                return ranked(rest[0])
            case "median":
                return (ranked(sympy.ceiling(size / 2)) + ranked(sympy.floor(size / 2) + 1)) / 2
            case "weighted_median":
                return WeightedMedian(sympy.Lambda(index, body), sympy.Lambda(index, rest[0]), size)
            case "at":
                return body.subs(index, rest[0])
            case "regression":
                response, *columns = rest
                moments = sympy.ImmutableMatrix(
                    [[total(body * a * b) for b in columns] for a in columns]
                )
                cross = sympy.ImmutableMatrix([total(body * a * response) for a in columns])
                swapped = moments.as_mutable()
                swapped[:, formula.value] = cross
                return sympy.Determinant(swapped.as_immutable()) / sympy.Determinant(moments)
        raise ValueError(formula.op)


def symbol_name(symbol: Any) -> str:
    """`theta_1` for `\\theta_{1}`, `θ_1` or `theta1`."""
    plain = "".join(UNICODE_LETTERS.get(c, c) for c in re.sub(r"[\\{}\s]", "", symbol.name))
    found = re.fullmatch(r"([A-Za-z]+)(?:_([A-Za-z0-9]+)|([0-9]+))?(\^2)?", plain)
    if not found:
        raise DeriveError("reading.not_a_name", text=symbol.name[:60])
    stem, subscript = found[1], found[2] or found[3]
    return (
        ("lambda" if stem == "lamda" else stem)
        + f"_{subscript}" * bool(subscript)
        + (found[4] or "")
    )


def from_sympy(expression: Any) -> Formula:
    """In a `cases` node, the condition of the last piece may be `TRUE`."""
    check_size(expression)
    return _read(expression)


def check_size(expression: Any) -> None:
    """SymPy's own walks recurse, and visit a shared part each time it appears."""
    level, count = [expression], 0
    for _ in range(DEEPEST_NESTING):
        count += sum(len(part.args) for part in level)
        if count > LONGEST_TEXT:
            break
        level = [arg for part in level for arg in part.args if isinstance(arg, sympy.Basic)]
    if level:
        raise DeriveError("reading.sympy_too_large")


def _read(expression: Any) -> Formula:
    if expression.is_Atom:
        return _atom(expression)
    if isinstance(expression, sympy.Contains):
        return membership(_read(expression.args[0]), expression.args[1])
    parts = expression.args
    if isinstance(expression, sympy.Piecewise):
        parts = [part for piece in parts for part in piece.args]
    found = _combined(expression, list(map(_read, parts)))
    if found.op in ("pow", "call") and is_too_large(found):
        raise DeriveError("reading.sympy_too_large")
    return found


def _atom(expression: Any) -> Formula:
    if expression.is_Symbol:
        name = symbol_name(expression)
        return node("pow", sym(name[:-2]), num(2)) if name.endswith("^2") else sym(name)
    if expression.is_Rational or expression.is_Float:
        sizes = (
            (expression.p, expression.q)
            if expression.is_Rational
            else (expression, 1 / (expression or 1))
        )
        if max(map(abs, sizes)) > LARGEST_NUMBER:
            raise DeriveError("reading.sympy_too_large")
        if expression.is_Rational:
            return num(Fraction(expression.p, expression.q))
        size = Formula("decimal", (), repr(abs(float(expression))).replace("e+", "e"))
        return node("neg", size) if expression < 0 else size
    if expression not in _ATOMS:
        raise DeriveError("reading.sympy_form", form=str(expression))
    return _ATOMS[expression]


def _combined(expression: Any, args: list[Formula]) -> Formula:
    kind = expression.func
    if expression.is_Add or expression.is_Mul or expression.is_Pow:
        return node(kind.__name__.lower(), *args)
    if kind is sympy.log and len(args) == 2:
        return node("div", call("log", args[0]), call("log", args[1]))
    if kind in _NAMES and not (kind is sympy.zeta and len(args) == 2):
        return call(_NAMES[kind], *args)
    if expression.is_Relational:
        return rel(args[0], expression.rel_op.replace("==", "="), args[1])
    if kind is sympy.Heaviside:
        return node("indicator", rel(args[0], ">=", ZERO))
    if kind is sympy.loggamma:
        return call("log", call("gamma", *args))
    if kind in (sympy.And, sympy.Or):
        return (all_of if kind is sympy.And else any_of)(args)
    if kind is sympy.Piecewise:
        return node("cases", *args)
    if kind is sympy.UnevaluatedExpr:
        return args[0]
    if isinstance(expression, AppliedUndef):
        # latex2sympy2 leaves these functions undefined, and may take p(1 - p) for a call.
        name = symbol_name(expression)
        if (name, len(args)) in _UNDEFINED:
            return call(_UNDEFINED[name, len(args)], *args)
        if len(args) == 1 and name in args[0].names:
            return node("mul", sym(name), *args)
    raise DeriveError("reading.sympy_form", form=kind.__name__)


def membership(element: Formula, members: Any) -> Formula:
    """The condition that the element lies in a SymPy set."""
    starts = {sympy.Naturals0: ZERO, sympy.Naturals: ONE, sympy.Integers: MINUS_INFINITY}
    if members in starts:
        return node("member", element, node("run", starts[members], INFINITY))
    if isinstance(members, sympy.Interval):
        operators = [
            "<" if is_open else "<=" for is_open in (members.left_open, members.right_open)
        ]
        return interval(from_sympy(members.start), element, from_sympy(members.end), operators)
    if isinstance(members, sympy.FiniteSet):
        return node("member", element, node("set", *map(from_sympy, members.args)))
    if isinstance(members, sympy.Range) and members.step == 1:
        return node(
            "member", element, node("run", *map(from_sympy, (members.start, members.stop - 1)))
        )
    if isinstance(members, sympy.Intersection) and len(members.args) == 2:
        for counts, span in (members.args, members.args[::-1]):
            if counts in starts and isinstance(span, sympy.Interval):
                return node(
                    "member", element, node("run", *map(from_sympy, (span.start, span.end)))
                )
    raise DeriveError("reading.sympy_form", form=type(members).__name__)
