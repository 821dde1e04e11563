"""What must be said of an estimator before anything is claimed for it."""

from collections.abc import Collection, Iterator

from derive.algebra.facts import comparisons
from derive.algebra.interval import Sign
from derive.algebra.normal import factors
from derive.algebra.signs import sign
from derive.model.model import Model
from derive.notation.tree import Formula, equal, hat, replace, sym, walk
from derive.stages.properties.statistics import holds_responses, in_data_alone
from derive.steps import Line, Slots, Solution, Stage, Step


def chosen_maximiser(solution: Solution, names: Collection[str], stage: Stage) -> Iterator[Step]:
    """Which of several equally good values the estimators of these parameters rest on."""
    used = set(names)
    for name, estimator in reversed(list(solution.estimators.items())):
        if name in used:
            used |= estimator.names
    lines = tuple(
        Line(replace(equal(sym(name), estimator), _hats(solution)))
        for name, estimator in solution.estimators.items()
        if name in used and name in solution.maximisers
    )
    if lines:
        yield Step(stage, "chosen_maximiser", {}, lines)


def over_all_samples(solution: Solution, names: Collection[str]) -> Iterator[Step]:
    """The means take no notice of the conditions under which the formulas give the maximum."""
    estimators = {sym(name): value for name, value in in_data_alone(solution).items()}
    risky = tuple(
        replace(condition, _hats(solution))
        for condition in solution.conditions
        if not _almost_sure(replace(condition, estimators), solution.model)
    )
    if risky:
        slots: Slots = {
            "conditions": risky,
            "estimators": tuple(map(hat, names)),
            "several": len(names) > 1,
        }
        yield Step(Stage.BIAS, "bias_over_all_samples", slots)


def _hats(solution: Solution) -> dict[Formula, Formula]:
    return {sym(name): hat(name) for name in solution.model.parameters}


def _almost_sure(condition: Formula, model: Model) -> bool:
    """Only an exact tie could break it, and continuous observations have none."""
    if not holds_responses(condition, model):
        return True
    whole = any(sym(x) in (*model.facts.integers, *model.facts.choices) for x in model.responses)
    if model.discrete or whole or any(map(_may_be_flat, walk(condition))):
        return False
    return all(
        wanted is Sign.NONZERO or sign(margin, model.facts) in (wanted, wanted | Sign.ZERO)
        for margin, wanted in comparisons(condition)
    )


def _may_be_flat(part: Formula) -> bool:
    """It can keep one value while the observations move, as a count does, or x + |x|."""
    if part.op == "add":
        return any(factor.is_call("abs") for term in part.args for factor in factors(term))
    return part.op in ("indicator", "cases") or part.is_call("min", "max", "floor", "ceil", "sign")
