"""A density at one point: the substitution, then the number."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace as changed
from fractions import Fraction
from numbers import Real
from typing import Any, NamedTuple

import mpmath

from derive.algebra.layout import written
from derive.algebra.normal import normal
from derive.errors import DeriveError
from derive.model.draft import draft_model, read_statement
from derive.model.model import Model
from derive.model.roles import listing, merged, stem
from derive.notation.arithmetic import DIGITS, PRECISE
from derive.notation.names import USUALLY_OBSERVED
from derive.notation.reading import assigned_names, read_assignments, read_formula, read_name
from derive.notation.reading.operators import constant_value
from derive.notation.reading.problem import Statement
from derive.notation.reading.sets import NATURALS
from derive.notation.text import to_text
from derive.notation.tree import (
    TWO,
    ZERO,
    Formula,
    call,
    equal,
    names_in_order,
    node,
    num,
    pairs,
    rel,
    replace,
    sym,
    walk,
    weight,
)
from derive.notation.value import Point
from derive.steps import Layout, Line, Slots, Stage, Step

_SHOWN_DIGITS, _FINAL_DIGITS = 6, 3
_ROLE_DOUBTS = ("model.ambiguous_role", "model.no_observation", "model.unused_parameter")


class Evaluated(NamedTuple):
    model: Model
    steps: tuple[Step, ...]
    value: float


def evaluate_problem(problem: Any, at: Mapping[Any, Any] | str) -> Evaluated:
    """`at` holds numbers, or text such as `1/3`. Nothing is inferred, and no total is checked."""
    statement = read_statement(
        problem, named=[assigned_names(at) if isinstance(at, str) else list(at)]
    )
    if statement.proportional:
        raise DeriveError("model.proportional")
    listed = merged(statement.headers).names
    given = _read_values(at, [*names_in_order(*statement.forms, *statement.conditions), *listed])
    model = _model(statement, tuple(given))
    table = _substitution(model, given, listed)
    values = tuple(equal(sym(name), value) for name, value in given.items())
    arguments = (table.get(variable) for variable in model.density_symbol.args)
    at_point = model.density_symbol.with_args(tuple(filter(None, arguments)))
    formula = Step(
        Stage.EVALUATION,
        "evaluation_formula",
        lines=(Line(equal(model.density_symbol, model.density)),),
    )

    with mpmath.workdps(DIGITS):
        point = Point(arithmetic=PRECISE)

        def holds(condition: Formula) -> bool:
            filled = replace(condition, table)
            if filled.names:
                return True
            if filled.args[-1:] == (NATURALS,) and point(filled.args[0]) == 0:
                raise DeriveError("model.naturals", name=to_text(condition.args[0]))
            return point.satisfies(filled)

        for condition in model.space:
            if not holds(condition):
                raise DeriveError("model.outside_space", condition=to_text(condition))
        for condition in model.support:
            if not holds(condition):
                slots: Slots = {"values": values, "condition": condition}
                zero = Step(
                    Stage.EVALUATION, "evaluation_outside", slots, (Line(equal(at_point, ZERO)),)
                )
                return Evaluated(model, (formula, zero), 0.0)
        density = model.density
        if density.op == "cases":
            density = next((value for value, when in pairs(density.args) if holds(when)), ZERO)
        filled = replace(density, table)
        value = point(filled)
        if not math.isfinite(value):
            raise DeriveError("model.undefined_value")
        lines = _working(at_point, filled, value)
    working = Step(Stage.EVALUATION, "evaluation", {"values": values}, lines, Layout.CHAIN)
    return Evaluated(model, (formula, working), float(value))


def _read_values(at: Mapping[Any, Any] | str, names: list[str]) -> dict[str, Formula]:
    if isinstance(at, str):
        found = read_assignments(at, names)
    else:
        found = {read_name(str(key), names): _number(str(key), value) for key, value in at.items()}
    for name, value in found.items():
        number = constant_value(value)
        if number is None or not math.isfinite(number):
            raise DeriveError("model.bad_value", name=name)
    return found


def _number(name: str, value: Any) -> Formula:
    if isinstance(value, bool):
        return num(int(value))
    if isinstance(value, Real) and not isinstance(value, int | Fraction):
        value = repr(float(value)).removesuffix(".0")
    try:
        return read_formula(str(value))
    except (DeriveError, ValueError):
        raise DeriveError("model.bad_value", name=name) from None


def _model(statement: Statement, given: tuple[str, ...]) -> Model:
    """A value does not depend on which symbols are observed, so doubt about that is no obstacle."""
    try:
        return draft_model(statement, valued=given).model
    except DeriveError as refusal:
        if refusal.key not in _ROLE_DOUBTS:
            raise
    names = names_in_order(*statement.forms, *statement.conditions)
    observed = [name for name in names if name in USUALLY_OBSERVED] or names[:1]
    if not observed:
        return Model(statement.forms[0], (), (), (), (), (), ())
    return draft_model(changed(statement, headers=()), var=observed, valued=given).model


def _substitution(
    model: Model, given: dict[str, Formula], listed: tuple[str, ...]
) -> dict[Formula, Formula]:
    """Either of sigma and sigma^2 may be given for the other."""
    needed = names_in_order(model.density, *model.support)
    table = {}
    for name, value in given.items():
        root, square = stem(name), f"{stem(name)}^2"
        if name in model.symbols:
            table[sym(name)] = value
        elif root in given and square in given:
            raise DeriveError("model.both_values", name=root)
        elif square in model.symbols:
            table[sym(square)] = node("pow", value, TWO)
        elif root in model.symbols:
            table[node("pow", sym(root), TWO)] = value
            table[sym(root)] = call("sqrt", value)
        elif name not in (*USUALLY_OBSERVED, *listed):
            raise DeriveError("model.extra_value", name=name, symbols=listing(model.symbols))
    if missing := [name for name in needed if sym(name) not in table]:
        raise DeriveError("model.missing_value", names=listing(missing), example=f"{missing[0]}=1")
    return table


def _working(at_point: Formula, filled: Formula, value: Any) -> tuple[Line, ...]:
    sides = [at_point, filled]
    if all(part.op != "decimal" for part in walk(filled)):
        simpler = written(normal(filled))
        is_short = all(abs(p.value) < 10**7 for p in walk(simpler) if p.op == "num")
        if is_short and weight(simpler) < weight(filled):
            sides.append(simpler)
    lines = [Line(equal(a, b)) for a, b in itertools.pairwise(sides)]
    is_exact = mpmath.almosteq(mpmath.mpf(mpmath.nstr(value, _SHOWN_DIGITS)), value, 1e-40, 0)
    number = _rounded(value, _SHOWN_DIGITS, is_exact)
    if not is_exact:
        lines.append(Line(rel(sides[-1], "~", number)))
        lines.append(Line(rel(number, "~", _rounded(value, _FINAL_DIGITS)), "to_three_figures"))
    elif sides[-1].op not in ("num", "decimal"):
        lines.append(Line(equal(sides[-1], number)))
    return tuple(lines)


def _rounded(value: Any, figures: int, is_exact: bool = False) -> Formula:
    """The zeros at the end of a rounded number are among its figures."""
    text = mpmath.nstr(abs(value), figures, min_fixed=-5, strip_zeros=is_exact)
    digits, mark, power = text.partition("e")
    digits = digits.removesuffix(".0" if is_exact else ".")
    number = Formula("decimal", (), digits + mark + power.lstrip("+"))
    return node("neg", number) if value < 0 else number
