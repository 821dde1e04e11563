"""Estimators as functions of statistics."""

from collections.abc import Iterator

from derive.notation.tree import STATISTICS, Formula, replace, sym
from derive.steps import Solution


def outermost_statistics(formula: Formula) -> Iterator[Formula]:
    if formula.op in STATISTICS or (formula.op == "named" and formula.uses_data):
        yield formula
    else:
        for arg in formula.args:
            yield from outermost_statistics(arg)


def in_data_alone(solution: Solution) -> dict[str, Formula]:
    """The estimators, each with the earlier ones put in."""
    found: dict[Formula, Formula] = {}
    for name, formula in solution.estimators.items():
        found[sym(name)] = replace(formula, found)
    return {name: found[sym(name)] for name in solution.model.parameters if sym(name) in found}
