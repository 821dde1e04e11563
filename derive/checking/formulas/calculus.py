"""Substitution and differentiation of formulas in any coordinates, such as sigma^2 or ln(theta)."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import reduce

from derive.algebra.derivative import NotDifferentiable, derivative
from derive.algebra.expansion import isolate
from derive.algebra.facts import Facts
from derive.algebra.inversion import invert
from derive.algebra.normal import depends, mul, normal, subtract
from derive.checking.formulas.matrices import determinant
from derive.errors import DeriveError
from derive.notation.tree import (
    TWO,
    ZERO,
    Formula,
    call,
    hat,
    node,
    pairs,
    rel,
    replace,
    rewrite,
    sym,
    walk,
)
from derive.steps import Solution

HIGHEST_ORDER = 3


def given(body: Formula, values: Mapping[str, Formula]) -> Formula:
    changes = [
        (sym(n), value) for n, value in values.items() if n in body.names and value != sym(n)
    ]
    return node("given", body, *(part for pair in changes for part in pair)) if changes else body


def free_names(formula: Formula) -> frozenset[str]:
    """The symbols whose present values matter to it."""
    if formula.op == "given":
        changes = list(pairs(formula.args[1:]))
        kept = free_names(formula.args[0]) - {name.value for name, _ in changes}
        return kept.union(*(free_names(value) for _, value in changes))
    if not formula.names or not formula.args:
        return formula.names
    return frozenset().union(*map(free_names, formula.args))


def hats_in(formula: Formula) -> set[str]:
    return {part.value for part in walk(formula) if part.op == "hat"}


def without_hats(formula: Formula) -> Formula:
    return rewrite(formula, lambda part: sym(part.value) if part.op == "hat" else part)


def with_hats(formula: Formula, parameters: Collection[str]) -> Formula:
    table = {name: hat(name) for name in parameters}
    if not is_elementary(formula):
        return given(formula, table)
    return replace(formula, {sym(name): value for name, value in table.items()})


def spelled_out(formula: Formula, solution: Solution) -> Formula:
    """With the problem's own formulas for f and L, and with derivatives carried out."""
    model = solution.model
    if formula == call("log", model.likelihood_symbol) and solution.log_likelihood:
        return solution.log_likelihood
    args = tuple(spelled_out(arg, solution) for arg in formula.args)
    if formula.op == "apply":
        function = model.functions[formula.value]
        return replace(function.body, dict(zip(function.variables, args, strict=False)))
    if formula.op == "given" and is_elementary(args[0]):
        return replace(args[0], dict(pairs(args[1:])))
    if formula.op == "derivative" and is_elementary(args[0]):
        with suppress(NotDifferentiable):
            return reduce(derivative, args[1:], normal(args[0]))
    return formula.with_args(args)


def is_elementary(formula: Formula) -> bool:
    return all(part.op not in ("apply", "derivative", "given") for part in walk(formula))


def order_of(formula: Formula) -> int:
    """How many times it differentiates."""
    inner = max(map(order_of, formula.args), default=0)
    return inner + (len(formula.args) - 1) * (formula.op == "derivative")


def on_branch(formula: Formula, branch: int) -> Formula:
    """With each ± as + or as -."""
    if formula.op == "pm":
        inner = on_branch(formula.args[0], branch)
        return inner if branch > 0 else node("neg", inner)
    return formula.with_args(tuple(on_branch(arg, branch) for arg in formula.args))


def squared(formula: Formula) -> Formula:
    return formula.args[0] if formula.is_call("sqrt") else node("pow", formula, TWO)


def logarithm(formula: Formula) -> Formula:
    """The values that are put into L stay outermost, where a derivative can find them."""
    if formula.op == "given":
        return formula.with_args((logarithm(formula.args[0]), *formula.args[1:]))
    return call("log", formula)


def solved_for(name: str, formula: Formula, value: Formula, facts: Facts) -> Formula | None:
    """The value of the symbol at which the formula has that value. It is taken to be unique."""
    unknown, target = sym(name), sym("'")
    if formula == unknown:
        return value
    left = normal(formula)
    right: Formula | None = target
    if formula.op == "div" and all(depends(part, unknown) for part in formula.args):
        # A ratio of two linear functions of one kernel, such as e^t / (1 + e^t).
        top, bottom = map(normal, formula.args)
        cleared = subtract(top, mul(target, bottom))
        options = (
            (k, isolate(cleared, k)) for k in walk(bottom) if depends(k, unknown) and k.op != "add"
        )
        left, right = next(((k, r) for k, r in options if r and name not in r.names), (left, None))
    elif formula.is_call("log"):
        return solved_for(name, formula.args[0], call("exp", value), facts)
    if right is None:
        return None
    positive = facts.assuming(rel(unknown, ">", ZERO))
    moves = invert(left, right, unknown, positive)
    if moves is None:
        return None
    return replace(moves[-1].right if moves else right, {target: value})


def slope(
    body: Formula, variables: Sequence[Formula], signatures: Sequence[Sequence[Formula]]
) -> Formula:
    """A derivative, with the other coordinates of the latest fitting signature held fixed."""
    if order_of(body) + len(variables) > HIGHEST_ORDER:
        raise DeriveError("checking.order", limit=HIGHEST_ORDER)
    plain = [without_hats(variable) for variable in variables]
    if plain != list(variables):
        hatted = sorted(hats_in(node("add", *variables)))
        inner = slope(replace(body, {hat(n): sym(n) for n in hatted}), plain, signatures)
        return given(inner, {name: hat(name) for name in hatted})
    moving = frozenset().union(*(variable.names for variable in variables))
    if body.op == "given" and not moving <= free_names(body):
        # d/dt L(t-hat) is the derivative, taken at t-hat.
        return body.with_args((slope(body.args[0], variables, signatures), *body.args[1:]))
    for variable in variables:
        body = _one_slope(body, variable, signatures)
    return body


def _one_slope(
    body: Formula, variable: Formula, signatures: Sequence[Sequence[Formula]]
) -> Formula:
    coordinates = next((list(s) for s in reversed(signatures) if variable in s), [variable])
    # Only coordinates that share a parameter with others make the chain rule longer.
    tied = [c for c in coordinates if len(c.names & _parameters(signatures)) > 1]
    names = sorted(
        frozenset().union(*(c.names for c in (variable, *tied))) & _parameters(signatures)
    )
    coordinates = [c for c in coordinates if c.names & {*names}]
    if variable.op == "sym" and (len(coordinates) != len(names) or not tied):
        return _partial(body, variable.value)
    if len(coordinates) != len(names):
        raise DeriveError("checking.variable")
    try:
        jacobian = [[derivative(normal(c), sym(name)) for name in names] for c in coordinates]
    except NotDifferentiable:
        raise DeriveError("checking.variable") from None
    gradient = [_partial(body, name) for name in names]
    top = [gradient if c == variable else row for c, row in zip(coordinates, jacobian, strict=True)]
    if len(names) == 1:
        return node("div", gradient[0], jacobian[0][0])
    return node("div", determinant(top), determinant(jacobian))


def _parameters(signatures: Sequence[Sequence[Formula]]) -> frozenset[str]:
    return frozenset(parameter.value for parameter in signatures[0])


def _partial(body: Formula, name: str) -> Formula:
    if body.op == "derivative":
        return node("derivative", *body.args, sym(name))
    return node("derivative", body, sym(name))
