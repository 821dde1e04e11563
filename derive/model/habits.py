"""Habits of writing that change what a symbol stands for."""

from collections.abc import Callable, Mapping
from dataclasses import replace as changed
from functools import partial

from derive.algebra.normal import normal
from derive.errors import DeriveError
from derive.model.roles import listing, merged, stem
from derive.notation.reading.limits import LONGEST_TEXT
from derive.notation.reading.operators import constant_value, is_too_large
from derive.notation.reading.problem import Statement, name_of
from derive.notation.reading.shorthands import SHORTHANDS
from derive.notation.text import to_text
from derive.notation.tree import (
    INFINITY,
    ONE,
    PI,
    TWO,
    E,
    Formula,
    call,
    equal,
    names_in_order,
    node,
    num,
    replace,
    sym,
    walk,
)

_COMPLEMENT_OF_PI = node("add", ONE, node("neg", PI))
_HIGHEST_TREE = 160


def _mapped(statement: Statement, change: Callable[[Formula], Formula]) -> Statement:
    forms, conditions = (tuple(map(change, f)) for f in (statement.forms, statement.conditions))
    return changed(statement, forms=forms, conditions=conditions)


def _renamed(statement: Statement, table: Mapping[str, tuple[str, ...]]) -> Statement:
    return changed(statement, headers=tuple(h.renamed(table) for h in statement.headers))


def with_letters_as_symbols(statement: Statement, named: tuple[str, ...]) -> Statement:
    """pi is often a probability, and e sometimes an exposure or an error."""
    has_range = any(not c.names and PI in c.args for c in statement.conditions)
    has_complement = any(_COMPLEMENT_OF_PI in walk(form) for form in statement.forms)
    if "pi" in named or has_range or has_complement:
        statement = _mapped(statement, _pi_as_symbol)
    return _mapped(statement, _e_as_symbol) if "e" in named else statement


def _pi_as_symbol(formula: Formula) -> Formula:
    if formula.is_call("sqrt") and formula.args[0].args[:2] == (TWO, PI):
        return formula  # A mixture of normal densities has both meanings.
    if formula == PI:
        return sym("pi")
    return formula.with_args(tuple(map(_pi_as_symbol, formula.args)))


def _e_as_symbol(formula: Formula) -> Formula:
    if formula.op == "pow" and formula.args[0] == E:
        exponent = _e_as_symbol(formula.args[1])
        if exponent.names and any(part.op == "neg" for part in walk(exponent)):
            return call("exp", exponent)
    if formula == E:
        return sym("e")
    return formula.with_args(tuple(map(_e_as_symbol, formula.args)))


def without_index(statement: Statement) -> Statement:
    """x_i is the observation x."""
    header = merged(statement.headers)
    names = names_in_order(*statement.forms, *statement.conditions)
    if "i" in names_in_order(*statement.forms):
        return statement
    indexed = {
        name: name[:-2]
        for name in (*names, *header.first)
        if name.endswith("_i") and name[:-2] not in names
    }
    if not indexed:
        return statement
    defined = [name_of(c.args[0]) for c in statement.conditions if c.value == ("=",)]
    for name, plain in indexed.items():
        if plain not in "xyztk" and name not in (*header.first, *header.after_bar, *defined):
            raise DeriveError("model.indexed_parameter", name=name)
    kept = tuple(condition for condition in statement.conditions if "i" not in condition.names)
    table = {sym(old): sym(new) for old, new in indexed.items()}
    statement = _mapped(changed(statement, conditions=kept), partial(replace, table=table))
    return _renamed(statement, {old: (new,) for old, new in indexed.items()})


def without_vectors(statement: Statement) -> Statement:
    """After "theta = (mu, sigma)", a header that lists theta lists those."""
    for condition in statement.conditions:
        if condition.value == ("=",) and condition.args[1].op == "set":
            vector, *names = map(name_of, (condition.args[0], *condition.args[1].args))
            if not vector or not all(names) or vector in names_in_order(*statement.forms):
                raise DeriveError("model.vector", name=to_text(condition.args[0]))
            rest = tuple(other for other in statement.conditions if other is not condition)
            table = {vector: tuple(filter(None, names))}
            statement = _renamed(changed(statement, conditions=rest), table)
    return statement


def with_definitions(
    statement: Statement, chosen: tuple[str, ...]
) -> tuple[Statement, tuple[Formula, ...]]:
    """Put in what "where q = 1 - p" or "n = 10" defines."""
    header = merged(statement.headers)
    protected = {*chosen, *(header.first[:1] or ("x",))}
    listed = set(header.names)

    def defines(condition: Formula) -> bool:
        if condition.value != ("=",):
            return False
        name, uses = name_of(condition.args[0]), condition.args[1].names
        is_constraint = name in listed and bool(uses) and uses <= listed
        is_free = name not in protected and not is_constraint and bool(condition.args[0].names)
        return bool(name) and is_free and stem(name or "") not in uses

    statement = changed(statement, conditions=tuple(map(_unlinked, statement.conditions)))
    definitions: list[Formula] = []
    while definition := next(filter(defines, statement.conditions), None):
        left, value = definition.args
        name, symbols = name_of(left) or "", names_in_order(*statement.forms)
        rest = tuple(other for other in statement.conditions if other is not definition)
        if name in listed and stem(name) not in (*symbols, *names_in_order(*rest)):
            raise DeriveError("model.unused_parameter", name=name, symbols=listing(symbols))
        definitions.append(definition)
        table = {left: value} | ({left.args[0]: call("sqrt", value)} if left.args else {})
        statement = _mapped(changed(statement, conditions=rest), partial(replace, table=table))
        statement = _renamed(statement, {name: ()})
        if not _is_within_limits((*statement.forms, *statement.conditions)):
            raise DeriveError("model.definition_too_large", name=name)
    return statement, tuple(definitions)


def _unlinked(condition: Formula) -> Formula:
    """ln mu = a + b x defines mu, and logit p = a + b x defines p."""
    if condition.value != ("=",) or len(condition.args[0].names) != 1:
        return condition
    left, right = condition.args
    mean = sym(*left.names)
    if left == call("log", mean):
        return equal(mean, call("exp", right))
    if left == SHORTHANDS["logit"](mean):
        odds = call("exp", right)
        return equal(mean, node("div", odds, node("add", ONE, odds)))
    return condition


def _is_within_limits(formulas: tuple[Formula, ...]) -> bool:
    """A chain of definitions can double the size of a formula at each link."""
    level, count, powers = list(formulas), 0, []
    for _ in range(_HIGHEST_TREE):
        count += len(level)
        if count > LONGEST_TEXT:
            break
        powers += [part for part in level if part.op in ("pow", "call")]
        level = [arg for part in level for arg in part.args]
    return not level and not any(map(is_too_large, powers))


def in_variance(formula: Formula, name: str) -> Formula:
    """With sigma^2 as one symbol, and sigma as its root. `1 < sigma` becomes `1 < sigma^2`."""
    root, variance = sym(stem(name)), sym(name)
    if formula == root:
        return call("sqrt", variance)
    if formula.op == "pow" and formula.args[0] == root:
        exponent = constant_value(formula.args[1])
        if exponent == 2:
            return variance
        if exponent and exponent % 2 == 0:
            half = num(int(abs(exponent)) // 2)
            return node("pow", variance, half if exponent > 0 else node("neg", half))
    if formula.op == "rel" and root in formula.args:
        bounds = [constant_value(side) for side in formula.args if side != root]
        if all(bound is not None and bound >= 0 for bound in bounds):
            squares = {root: variance, INFINITY: INFINITY}
            sides = (squares.get(side) or normal(node("pow", side, TWO)) for side in formula.args)
            return formula.with_args(tuple(sides))
    return formula.with_args(tuple(in_variance(arg, name) for arg in formula.args))
