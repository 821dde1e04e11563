"""A SymPy expression or random variable, as the statement of a problem."""

from collections.abc import Iterator
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from derive.algebra.layout import written
from derive.algebra.normal import base_and_exponent, coefficient_and_rest, factors, mul, normal
from derive.errors import DeriveError
from derive.notation.reading.problem import Header, Statement
from derive.notation.reading.sets import MINUS_INFINITY
from derive.notation.sympy_forms import check_size, from_sympy, membership, symbol_name
from derive.notation.tree import HALF, INFINITY, ONE, ZERO, Formula, node, num, rel, rewrite, sym

_SIGNS = {
    "positive": ">",
    "negative": "<",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
}


def statement_of(problem: Any) -> Statement:
    if not isinstance(problem, sympy.Expr | sympy.Eq):
        raise DeriveError("model.not_a_problem", kind=type(problem).__name__)
    check_size(problem)
    headers: tuple[Header, ...] = ()
    conditions: list[Formula] = []
    if not hasattr(problem, "pspace") and any(
        hasattr(s, "pspace") for s in problem.atoms(sympy.Expr)
    ):
        raise DeriveError("model.random_expression")
    if hasattr(problem, "pspace"):
        problem, variable, members = _density_of(problem)
        headers = (Header(first=(variable.name,)),)
        conditions.append(membership(sym(variable.name), members))
    elif isinstance(problem, sympy.Eq):
        if not isinstance(problem.lhs, AppliedUndef | sympy.Symbol):
            raise DeriveError("reading.sympy_form", form="Eq")
        names = tuple(symbol_name(arg) for arg in problem.lhs.args if arg.is_Symbol)
        headers, problem = (Header(first=names),), problem.rhs
    density = from_sympy(problem)
    symbols = sorted(problem.free_symbols, key=sympy.default_sort_key)
    names = tuple(map(symbol_name, symbols))
    if twice := [name for name in names if names.count(name) > 1]:
        raise DeriveError("model.same_name", name=twice[0])
    conditions += [c for symbol in symbols for c in _assumptions(symbol)]
    return Statement((_laid_out(density),), tuple(map(_laid_out, conditions)), headers)


def _density_of(variable: Any) -> tuple[Any, Any, Any]:
    distribution: Any = getattr(variable.pspace, "distribution", None)
    if not hasattr(type(distribution), "set"):
        raise DeriveError("reading.sympy_form", form=type(variable.pspace).__name__)
    taken = {symbol.name for symbol in distribution.free_symbols}
    x = sympy.Symbol(next(name for name in ("x", "y", "t", "w", "x_0") if name not in taken))
    if variable.pspace.is_Finite and not hasattr(distribution, "low"):
        cells = sorted(distribution.dict.items(), key=lambda cell: sympy.default_sort_key(cell[0]))
        table = sympy.Piecewise(*((chance, sympy.Eq(x, value)) for value, chance in cells))
        return table, x, sympy.FiniteSet(*(value for value, _ in cells))
    if variable.pspace.is_Finite:
        formula = distribution.pmf(x)
        formula = formula.args[0].expr if isinstance(formula, sympy.Piecewise) else formula
        return formula, x, sympy.Range(distribution.low, distribution.high + 1)
    formula = distribution.pdf(x)
    if isinstance(formula, sympy.Piecewise) and [piece.expr for piece in formula.args[1:]] == [0]:
        formula = formula.args[0].expr  # Its condition repeats the set.
    return formula, x, distribution.set


def _assumptions(symbol: Any) -> Iterator[Formula]:
    """`real` alone is left out: people declare every symbol real, scales and waiting times too."""
    variable = from_sympy(symbol)
    signs = [sign for name, sign in _SIGNS.items() if getattr(symbol, f"is_{name}")][:1]
    if symbol.is_integer:
        first = ONE if symbol.is_positive else ZERO if symbol.is_nonnegative else MINUS_INFINITY
        if first != MINUS_INFINITY or not symbol.name.startswith(("x", "y", "k")):
            yield node("member", variable, node("run", first, INFINITY))
        signs = [sign for sign in signs if sign[0] != ">"]
    yield from (rel(variable, sign, ZERO) for sign in signs)


def _laid_out(formula: Formula) -> Formula:
    return written(rewrite(normal(formula), _root_below))


def _root_below(formula: Formula) -> Formula:
    """SymPy writes 1/sqrt(2) as sqrt(2)/2."""
    coefficient, rest = coefficient_and_rest(formula)
    for base, exponent in map(base_and_exponent, factors(rest)):
        if exponent == HALF and base.op == "num" and coefficient.denominator % base.value == 0:
            others = (f for f in factors(rest) if f != node("pow", base, HALF))
            below = node("pow", base, num(-HALF.value))
            return mul(num(coefficient * base.value), below, *others)
    return formula
