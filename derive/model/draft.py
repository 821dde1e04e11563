"""The model exactly as the problem states it, with nothing inferred or checked."""

from collections.abc import Callable, Iterable
from dataclasses import replace as changed
from typing import Any, NamedTuple

from derive.algebra.normal import normal
from derive.errors import DeriveError
from derive.model import catalogue
from derive.model.model import Model, Remark
from derive.model.pieces import conjuncts, negation, separate
from derive.model.roles import assign_roles, merged, stem
from derive.notation.reading import read_conditions, read_names, read_problem
from derive.notation.reading.limits import MOST_SYMBOLS
from derive.notation.reading.operators import constant_value, is_too_large
from derive.notation.reading.problem import Header, Statement, name_of
from derive.notation.reading.sets import all_of
from derive.notation.text import to_text
from derive.notation.tree import (
    ONE,
    PI,
    TRUE,
    TWO,
    ZERO,
    E,
    Formula,
    call,
    equal,
    links,
    names_in_order,
    node,
    num,
    pairs,
    rel,
    replace,
    rewrite,
    sym,
    walk,
)

from derive.notation.value import Point

Names = str | Iterable[Any] | None
_DENSITY_LETTERS = ("f", "p", "P", "g", "h", "q")
_LARGEST_TREE = 20_000


class Draft(NamedTuple):
    model: Model
    other_forms: tuple[Formula, ...]
    undecided: bool
    """The covariates may be responses."""
    counted: bool
    """The header is a probability, P(X = x)."""
    proportional: bool


def read_statement(problem: Any, where: str | None = None) -> Statement:
    if isinstance(problem, str):
        statement = read_problem(catalogue.expand(problem))
    else:
        from derive.model.from_sympy import statement_of

        statement = statement_of(problem)
    extra = read_conditions(where) if where else ()
    return changed(statement, conditions=statement.conditions + extra)


def draft_model(
    statement: Statement, params: Names = None, var: Names = None, valued: tuple[str, ...] = ()
) -> Draft:
    """`valued` are the names that have been given values, and so are surely symbols."""
    symbols = names_in_order(*statement.forms, *statement.conditions)
    if len(symbols) > MOST_SYMBOLS:
        raise DeriveError("model.too_many_symbols", count=len(symbols), limit=MOST_SYMBOLS)
    header = merged(statement.headers)
    spellings = [*symbols, *header.after_bar, *header.after_semicolon, *header.first]
    chosen, observed = (read_names(_listed(names), spellings) for names in (params, var))
    named = (*header.first, *header.after_bar, *header.after_semicolon, *header.subscript)
    statement = _with_letters_as_symbols(statement, (*named, *chosen, *observed, *valued))
    statement, header = _without_index(statement, header)
    statement, definitions = _with_definitions(statement, header, (*chosen, *observed))
    defined = [name_of(definition.args[0]) or "" for definition in definitions]
    header = _renamed(header, lambda name: "" if name in defined else name)
    density, *others = statement.forms
    conditions = list(statement.conditions)
    roles = assign_roles(header, density, conditions, statement.known, chosen, observed)
    columns = roles.responses + roles.covariates

    density, found = separate(density, columns)
    density = rewrite(density, _explicit_otherwise)
    conditions = [part for c in (*found, *conditions) for part in conjuncts(c)]
    for name in roles.parameters:
        if name != stem(name):
            if stem(name) in roles.parameters:
                raise DeriveError("model.same_parameter", name=stem(name))
            density, *others = (_in_variance(form, name) for form in (density, *others))
            conditions = [_condition_in_variance(c, name) for c in conditions]
    support, space = _sorted_conditions(conditions, columns)
    names = names_in_order(density, *support, *space)
    constants = tuple(name for name in names if name not in (*columns, *roles.parameters))
    letters = (header.letter,) * (header.letter in _DENSITY_LETTERS) + _DENSITY_LETTERS
    remarks = (Remark("substituted", {"definitions": definitions}),) * bool(definitions)
    model = Model(density, *roles[:3], constants, support, space, remarks=remarks)
    counted = any(h.events or h.values for h in statement.headers)
    model = changed(model, letter=model.unused(*letters))
    return Draft(model, tuple(others), roles.undecided, counted, statement.proportional)


def _listed(names: Names) -> str | list[Any]:
    if names is None or isinstance(names, str):
        return names or []
    return list(names) if isinstance(names, Iterable) else [names]


def _mapped(statement: Statement, change: Callable[[Formula], Formula]) -> Statement:
    forms, conditions = (tuple(map(change, f)) for f in (statement.forms, statement.conditions))
    return changed(statement, forms=forms, conditions=conditions)


def _renamed(header: Header, rename: Callable[[str], str]) -> Header:
    groups = (header.first, header.after_bar, header.after_semicolon, header.subscript)
    renamed = (tuple(filter(None, map(rename, names))) for names in (*groups, header.events))
    return Header(header.letter, *renamed)


def _with_letters_as_symbols(statement: Statement, named: tuple[str, ...]) -> Statement:
    """pi is often a probability, and e sometimes an exposure or an error."""
    everything = (*statement.forms, *statement.conditions)
    has_range = any(not c.names and PI in c.args for c in statement.conditions)
    complement = node("add", ONE, node("neg", PI))
    if (
        "pi" in named
        or has_range
        or any(part == complement for f in everything for part in walk(f))
    ):

        def as_symbol(formula: Formula) -> Formula:
            doubled = formula.op == "mul" and formula.args[:2] == (TWO, PI)
            if formula.is_call("sqrt") and (TWO, PI) == formula.args[0].args[:2]:
                return formula  # The circle's constant can stand beside it, in a normal density.
            if doubled and len(formula.args) == 2:
                return formula
            return (
                sym("pi")
                if formula == PI
                else formula.with_args(tuple(map(as_symbol, formula.args)))
            )

        statement = _mapped(statement, as_symbol)
    if "e" in named:

        def off_base(formula: Formula) -> Formula:
            if formula.op == "pow" and formula.args[0] == E and normal(formula.args[1]).names:
                if any(part.op == "neg" for part in walk(formula.args[1])):
                    return call("exp", off_base(formula.args[1]))
            return (
                sym("e") if formula == E else formula.with_args(tuple(map(off_base, formula.args)))
            )

        statement = _mapped(statement, off_base)
    return statement


def _without_index(statement: Statement, header: Header) -> tuple[Statement, Header]:
    """x_i is the observation x."""
    names = names_in_order(*statement.forms, *statement.conditions)
    in_density = names_in_order(*statement.forms)
    indexed = {
        name: name[:-2]
        for name in (*names, *header.first)
        if name.endswith("_i") and name[:-2] not in names and "i" not in in_density
    }
    for name in indexed:
        if len(indexed[name]) > 1 and name not in header.first + header.after_bar:
            if not any(name_of(c.args[0]) == name for c in statement.conditions if c.args):
                raise DeriveError("model.indexed_parameter", name=name)
    if not indexed:
        return statement, header
    kept = tuple(condition for condition in statement.conditions if "i" not in condition.names)
    table = {sym(old): sym(new) for old, new in indexed.items()}
    statement = _mapped(changed(statement, conditions=kept), lambda f: replace(f, table))
    return statement, _renamed(header, lambda name: indexed.get(name, name))


def _with_definitions(
    statement: Statement, header: Header, chosen: tuple[str, ...]
) -> tuple[Statement, tuple[Formula, ...]]:
    """Put in what "where q = 1 - p" or "n = 10" defines."""
    protected = {*chosen, *header.first[:1], *(() if header.first else ("x",))}
    listed = {*header.first, *header.after_bar, *header.after_semicolon}
    definitions: list[Formula] = []
    while True:
        for condition in statement.conditions:
            if condition.op != "rel" or condition.value != ("=",):
                continue
            left, value = condition.args
            name = name_of(left)
            is_constraint = name in listed and value.names and value.names <= listed
            if name and left.names and not (name in protected or is_constraint):
                if stem(name) not in value.names:
                    break
        else:
            return statement, tuple(definitions)
        definitions.append(equal(left, value))
        rest = tuple(other for other in statement.conditions if other is not condition)
        table = {left: value} | ({left.args[0]: call("sqrt", value)} if left.args else {})
        statement = _mapped(changed(statement, conditions=rest), lambda f: replace(f, table))  # noqa: B023
        for formula in (*statement.forms, *statement.conditions):
            for count, part in enumerate(walk(formula)):
                if count > _LARGEST_TREE or (part.op in ("pow", "call") and is_too_large(part)):
                    raise DeriveError("model.definition_too_large", name=name)


def _explicit_otherwise(formula: Formula) -> Formula:
    if formula.op != "cases" or TRUE not in formula.args:
        return formula
    rest = all_of([negation(c) for _, c in pairs(formula.args) if c != TRUE])
    return formula.with_args(tuple(rest if part == TRUE else part for part in formula.args))


def _in_variance(formula: Formula, name: str) -> Formula:
    """With sigma^2 as one symbol, and sigma as its root."""
    root, variance = sym(stem(name)), sym(name)
    if formula == root:
        return call("sqrt", variance)
    if formula.op == "pow" and formula.args[0] == root:
        exponent = constant_value(formula.args[1])
        if exponent and exponent % 2 == 0:
            half = num(int(abs(exponent)) // 2)
            if exponent == 2:
                return variance
            return node("pow", variance, half if exponent > 0 else node("neg", half))
    return formula.with_args(tuple(_in_variance(arg, name) for arg in formula.args))


def _condition_in_variance(condition: Formula, name: str) -> Formula:
    """sigma > 0 becomes sigma^2 > 0, and 1 < sigma < 2 becomes 1 < sigma^2 < 4."""
    root = sym(stem(name))
    if condition.op == "rel" and root in condition.args:
        bounds = [constant_value(side) for side in condition.args if side != root]
        if all(bound is not None and bound >= 0 for bound in bounds):
            squares = [
                sym(name)
                if side == root
                else side
                if side.op == "const" and side != PI
                else normal(node("pow", side, TWO))
                for side in condition.args
            ]
            return condition.with_args(tuple(squares))
    return _in_variance(condition, name)


def _sorted_conditions(
    conditions: list[Formula], columns: tuple[str, ...]
) -> tuple[tuple[Formula, ...], tuple[Formula, ...]]:
    """Those on the data, and those on the other symbols."""
    support, space = [], []
    for condition in dict.fromkeys(conditions):
        if not condition.names:
            if not Point().satisfies(condition):
                raise DeriveError("model.false_condition", condition=to_text(condition))
        elif condition.names.isdisjoint(columns):
            space.append(condition)
        else:
            support.append(condition)
            for left, operator, right in links(condition) if condition.op == "rel" else ():
                link = rel(left, operator, right)
                if link.names and link.names.isdisjoint(columns):
                    if left == ZERO and operator[0] == "<":
                        link = rel(right, operator.replace("<", ">"), left)
                    space.append(link)
    return tuple(support), tuple(dict.fromkeys(space))
