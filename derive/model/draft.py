"""The model exactly as the problem states it, with nothing inferred or checked."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from derive.errors import DeriveError
from derive.model import catalogue
from derive.model.habits import (
    in_variance,
    with_definitions,
    with_letters_as_symbols,
    without_index,
    without_vectors,
)
from derive.model.model import Model, Remark
from derive.model.pieces import separate
from derive.model.roles import assign_roles, merged, stem
from derive.notation.reading import read_names, read_problem
from derive.notation.reading.limits import MOST_PARTS, MOST_SYMBOLS
from derive.notation.reading.parser import Parser
from derive.notation.reading.problem import Statement
from derive.notation.reading.sets import all_of, conjuncts, negation
from derive.notation.text import to_text
from derive.notation.tree import (
    TRUE,
    ZERO,
    Formula,
    links,
    names_in_order,
    pairs,
    rel,
    rewrite,
    walk,
)
from derive.notation.value import Point

Names = str | Iterable[Any] | None
_DENSITY_LETTERS = ("f", "p", "P", "g", "h", "q")


class Draft(NamedTuple):
    model: Model
    other_forms: tuple[Formula, ...]
    undecided: bool
    """The covariates may be responses."""
    counted: bool
    """The header is a probability, P(X = x)."""


def read_statement(
    problem: Any, where: str | None = None, named: Iterable[Names] = ()
) -> Statement:
    """`named` holds the names that the options give. They are symbols, wherever they stand."""
    parser = Parser(where or "")
    conditions, known = parser.only_conditions(), tuple(parser.declared_known)
    if isinstance(problem, str):
        symbols = names_in_order(*conditions) + [n for each in named for n in _spelled(each)]
        statement = read_problem(catalogue.expand(problem), set(map(stem, symbols)))
    else:
        from derive.model.from_sympy import statement_of

        statement = statement_of(problem)
    conditions, known = statement.conditions + conditions, statement.known + known
    return without_vectors(replace(statement, conditions=conditions, known=known))


def _spelled(names: Names) -> tuple[str, ...]:
    """A name that cannot be read yet may be one of the problem's own, spelled as in Python."""
    try:
        return read_names(_items(names))
    except DeriveError:
        return ()


def draft_model(
    statement: Statement, params: Names = None, var: Names = None, valued: tuple[str, ...] = ()
) -> Draft:
    """`valued` are the names that have been given values, and so are surely symbols."""
    symbols = names_in_order(*statement.forms, *statement.conditions)
    if len(symbols) > MOST_SYMBOLS:
        raise DeriveError("model.too_many_symbols", count=len(symbols), limit=MOST_SYMBOLS)
    parts = (p for whole in (*statement.forms, *statement.conditions) for p in walk(whole))
    sizes = (len(p.args) // (2 if p.op == "cases" else 1) for p in parts)
    if max(len(statement.forms), len(statement.conditions), *sizes) > MOST_PARTS:
        raise DeriveError("model.too_many_parts", limit=MOST_PARTS)
    listed = merged(statement.headers).names
    chosen, observed = (read_names(_items(names), (*symbols, *listed)) for names in (params, var))
    statement = with_letters_as_symbols(statement, (*listed, *chosen, *observed, *valued))
    statement, definitions = with_definitions(without_index(statement), (*chosen, *observed))
    header = merged(statement.headers)
    density, *others = statement.forms
    roles = assign_roles(header, density, statement.conditions, statement.known, chosen, observed)
    columns = roles.responses + roles.covariates

    density, found = separate(density, columns)
    density = rewrite(density, _explicit_otherwise)
    conditions = [part for c in (*found, *statement.conditions) for part in conjuncts(c)]
    for name in roles.parameters:
        if name != stem(name):
            if stem(name) in roles.parameters:
                raise DeriveError("model.same_parameter", name=stem(name))
            density, *others = (in_variance(form, name) for form in (density, *others))
            conditions = [in_variance(condition, name) for condition in conditions]
    for condition in conditions:
        if not condition.names and not Point().satisfies(condition):
            raise DeriveError("model.false_condition", condition=to_text(condition))
    for part in (part for whole in (density, *conditions) for part in walk(whole)):
        if part.op == "member" and part.args[0].names & part.args[1].names:
            raise DeriveError("model.circular", condition=to_text(part))
    support = tuple(dict.fromkeys(c for c in conditions if not c.names.isdisjoint(columns)))
    space = tuple(dict.fromkeys(_free_of(columns, conditions)))
    names = names_in_order(density, *support, *space)
    constants = tuple(name for name in names if name not in (*columns, *roles.parameters))
    remarks = (Remark("substituted", {"definitions": definitions}),) * bool(definitions)
    model = Model(density, *roles[:3], constants, support, space, remarks=remarks)
    letters = (header.letter,) * (header.letter in _DENSITY_LETTERS) + _DENSITY_LETTERS
    counted = any(h.events or h.values for h in statement.headers)
    model = replace(model, letter=model.unused(*letters))
    return Draft(model, tuple(others), roles.undecided, counted)


def _items(names: Names) -> str | list[Any]:
    if names is None or isinstance(names, str):
        return names or []
    return list(names) if isinstance(names, Iterable) else [names]


def _explicit_otherwise(formula: Formula) -> Formula:
    if formula.op != "cases" or TRUE not in formula.args:
        return formula
    rest = all_of([negation(c) for _, c in pairs(formula.args) if c != TRUE])
    return formula.with_args(tuple(rest if part == TRUE else part for part in formula.args))


def _free_of(columns: tuple[str, ...], conditions: list[Formula]) -> Iterator[Formula]:
    """The conditions on the other symbols alone, such as theta > 0 from 0 < theta <= x."""
    for condition in conditions:
        parts = [condition]
        if condition.op == "rel" and not condition.names.isdisjoint(columns):
            parts = [
                rel(b, op.replace("<", ">"), a) if a == ZERO and "<" in op else rel(a, op, b)
                for a, op, b in links(condition)
            ]
        yield from (part for part in parts if part.names and part.names.isdisjoint(columns))
