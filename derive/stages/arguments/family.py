"""Recognising an exponential family, whose log-likelihood is concave in its natural parameters."""

from dataclasses import dataclass

from derive.algebra.expansion import expand
from derive.algebra.normal import (
    add,
    coefficient_and_rest,
    divide,
    mul,
    normal,
    split,
    substitute,
    subtract,
    terms,
    times_each,
)
from derive.algebra.sums import open_sums, total_of_terms
from derive.algebra.tidy import factored, shortest
from derive.notation.tree import ONE, SIZE, ZERO, Formula, num
from derive.stages.constraints import mentions, moving_support
from derive.stages.search import Search
from derive.stages.verification import Claim
from derive.steps import Slots, Stage, Step


@dataclass(frozen=True)
class Family:
    """The log-likelihood is the sum of each statistic times its natural parameter, plus `rest`."""

    natural: dict[Formula, Formula]
    rest: Formula

    def concavity(self, search: Search) -> Claim:
        weights = (shortest(w, factored(w, search.opening_facts)) for w in self.natural.values())
        slots: Slots = {
            "natural": tuple(map(search.plain, weights)),
            "statistics": tuple(map(search.plain, self.natural)),
            "several": len(self.natural) > 1,
        }
        return Claim(Step(Stage.MAXIMUM, "exponential_family", slots))


def full_family(search: Search) -> Family | None:
    """The family in the parameters that are still in play, if it has a statistic for each."""
    model, parameters = search.model, search.entangled
    moving = any(mentions(condition, parameters) for condition in moving_support(model))
    if not model.normalised or model.covariates or moving or not search.is_enveloped:
        return None
    products, rest = [], []
    for term in terms(expand(_opened(search))):
        statistic, own = split(term, lambda part: mentions(part, parameters))
        if own.uses_data:
            return None
        if not statistic.uses_data:
            rest.append(term)
        elif own != ONE:
            products.append((own, statistic))
    natural = _gathered(products)
    return Family(natural, add(*rest)) if len(natural) == len(parameters) else None


def _opened(search: Search) -> Formula:
    formula = total_of_terms(search.log_density)
    for name in search.entangled:
        formula = open_sums(formula, search.facts, name)
    if not search.cells:
        return formula
    # The counts add up to n, so the last is no statistic of its own.
    *others, last = search.cells
    counts = {normal(cell.args[0]): cell for cell in others}
    return substitute(formula, counts | {normal(last.args[0]): subtract(SIZE, add(*others))})


def _gathered(products: list[tuple[Formula, Formula]]) -> dict[Formula, Formula]:
    """Each statistic with its natural parameter, so that neither comes twice."""
    by_statistic: dict[Formula, Formula] = {}
    for own, statistic in products:
        constant, data = split(statistic, lambda part: part.uses_data)
        by_statistic[data] = add(by_statistic.get(data, ZERO), mul(constant, own))
    by_weight: dict[Formula, Formula] = {}
    for data, own in by_statistic.items():
        key, constant = split(own, lambda part: not any(part.names & f.names for f, _ in products))
        by_weight[key] = add(by_weight.get(key, ZERO), mul(constant, data))
    scaled = ((num(coefficient_and_rest(terms(s)[0])[0]), s, w) for w, s in by_weight.items())
    return {times_each(divide(ONE, k), s): times_each(k, weight) for k, s, weight in scaled}
