"""Estimators as functions of statistics."""

from collections.abc import Iterator

from derive.algebra.normal import power
from derive.model.model import Model
from derive.notation.tree import HALF, STATISTICS, Formula, num, replace, rewrite, sym, walk
from derive.steps import Solution


def outermost_statistics(formula: Formula) -> Iterator[Formula]:
    if formula.op in STATISTICS or (formula.op == "named" and formula.uses_data):
        yield formula
    else:
        for arg in formula.args:
            yield from outermost_statistics(arg)


def holds_responses(formula: Formula, model: Model) -> bool:
    """What holds only covariates is fixed by the design, and is not random."""
    return any(part.op == "obs" and part.value in model.responses for part in walk(formula))


def with_roots(formula: Formula) -> Formula:
    """For the page: the root of the variance sigma^2 is sigma."""

    def root(part: Formula) -> Formula:
        if not (part.op == "pow" or part.is_call("sqrt")):
            return part
        base, exponent = (*part.args, HALF)[:2]
        if (
            base.op == "sym"
            and base.value.endswith("^2")
            and exponent.op == "num"
            and exponent.value.denominator == 2
        ):
            return power(sym(base.value.removesuffix("^2")), num(exponent.value.numerator))
        return part

    return rewrite(formula, root)


def in_data_alone(solution: Solution) -> dict[str, Formula]:
    """The estimators, each with the earlier ones put in."""
    found: dict[Formula, Formula] = {}
    for name, formula in solution.estimators.items():
        found[sym(name)] = replace(formula, found)
    return {name: found[sym(name)] for name in solution.model.parameters if sym(name) in found}
