"""Parameters that the likelihood knows only through a combination."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from derive.algebra.derivative import NotDifferentiable, derivative
from derive.algebra.factoring import is_zero
from derive.algebra.layout import written
from derive.algebra.normal import (
    add,
    coefficient_and_rest,
    divide,
    mul,
    split,
    subtract,
    terms,
)
from derive.algebra.tidy import length
from derive.notation.tree import Formula, num, sym, walk
from derive.stages.constraints import mentions
from derive.stages.search import Ending, Search
from derive.steps import Outcome, Slots, Stage, Step


def hold_redundant(search: Search) -> tuple[Search, list[Step]]:
    """One parameter of each combination does the work of all; the others are held fixed."""
    combinations = _find_combinations(search)
    if not combinations:
        return search, []
    held = [n for c in combinations for n in [n for n in search.remaining if n in c.names][1:]]
    slots: Slots = {
        "combinations": tuple(map(written, combinations)),
        "involved": tuple(
            sym(n) for n in search.remaining if any(n in c.names for c in combinations)
        ),
        "held": tuple(map(sym, held)),
    }
    remaining = tuple(name for name in search.remaining if name not in held)
    search = replace(search, remaining=remaining, combinations=combinations)
    return search, [Step(Stage.SOLVE, "combination", slots)]


def _find_combinations(search: Search) -> tuple[Formula, ...]:
    """Each holds two or more parameters that the likelihood depends on in no other way."""
    parameters = search.model.parameters
    if len(parameters) < 2 or any(not c.sign.direction for c in search.constraints):
        return ()
    ranked = sorted(
        dict.fromkeys(_candidates(search.log_density, search)),
        key=lambda c: (-len(c.names & set(parameters)), length(c)),
    )
    found: list[Formula] = []
    for candidate in ranked:
        names = [name for name in parameters if name in candidate.names]
        if len(names) > 1 and not any(mentions(other, names) for other in found):
            try:
                if all(_only_through(candidate, a, b, search) for a, b in pairwise(names)):
                    found.append(candidate)
            except NotDifferentiable:
                continue
    return tuple(found)


def _candidates(log_density: Formula, search: Search) -> Iterator[Formula]:
    """The parameters' share of each product, and of each sum's terms that hold the same data."""
    parameters = search.model.parameters
    for formula in (log_density, *(c.margin for c in search.constraints if c.margin.uses_data)):
        for part in walk(formula):
            if part.op not in ("add", "mul"):
                continue
            groups: dict[Formula, list[Formula]] = {}
            for term in terms(part):
                rest, own = split(term, lambda f: mentions(f, parameters) and not f.uses_data)
                scale, data = split(rest, lambda f: f.uses_data)
                if mentions(own, parameters):
                    groups.setdefault(data, []).append(mul(scale, own))
            for members in groups.values():
                whole = add(*members)
                ordered = sorted(terms(whole), key=lambda t: [n not in t.names for n in parameters])
                leading = coefficient_and_rest(ordered[0])[0]
                yield add(*(divide(term, num(leading)) for term in ordered))


def _only_through(candidate: Formula, first: str, second: str, search: Search) -> bool:
    """The gradients are parallel, for the density and for each bound that the data set."""
    a, b = sym(first), sym(second)
    slopes = derivative(candidate, a), derivative(candidate, b)
    if any(map(is_zero, slopes)):
        return False
    bounds = (c.margin for c in search.constraints if c.margin.uses_data)
    for formula in (search.log_density, *bounds):
        cross = subtract(
            mul(derivative(formula, a), slopes[1]), mul(derivative(formula, b), slopes[0])
        )
        if _differs_from_zero(cross, search) or not is_zero(cross):
            return False
    return True


def _differs_from_zero(formula: Formula, search: Search) -> bool:
    return any(abs(value) > 1e-6 for point in search.points[:1] for value in point.each(formula))


def unidentified(search: Search) -> Ending | None:
    """What is left changes nothing, or is only known through a combination."""
    idle = all(
        name in search.scores and is_zero(search.scores[name].collected)
        for name in search.remaining
    )
    bound = any(c.margin.uses_data for c in search.constraints)
    if search.combinations or (idle and not bound):
        return Ending(Outcome.NOT_IDENTIFIABLE, ())
    return None
