"""Parameters that the likelihood knows only through a combination."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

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
from derive.algebra.sums import open_sums
from derive.algebra.tidy import length
from derive.notation.tree import Formula, num, sym, walk
from derive.stages.arguments.symmetry import dependence, invariants
from derive.stages.constraints import mentions
from derive.stages.search import Ending, Search
from derive.steps import Outcome, Slots, Stage, Step

_Redundancy = tuple[list[str], dict[str, Formula]]
"""The parameters to hold fixed, and the combination that each of the others then stands for."""


def hold_redundant(search: Search) -> tuple[Search, list[Step]]:
    """One parameter of each combination does the work of all; the others are held fixed."""
    if len(search.remaining) < 2 or any(not c.sign.direction for c in search.constraints):
        return search, []
    if not all(dependence(point, search) for point in search.points):
        return search, []
    try:
        held, combinations = _through_combinations(search) or _by_symmetry(search)
    except NotDifferentiable:
        held = []
    if not held:
        return search, []
    remaining = tuple(name for name in search.remaining if name not in held)
    search = replace(search, remaining=remaining, combinations=combinations)
    slots: Slots = {
        "combinations": tuple(map(written, combinations.values())),
        "involved": search.confounded,
        "held": tuple(map(sym, held)),
    }
    return search, [Step(Stage.SOLVE, "combination", slots)]


def _by_symmetry(search: Search) -> _Redundancy:
    for point in search.points:
        found = invariants(dependence(point, search) or {}, point, search)
        if found:
            return [found[0]], found[1]
    return [], {}


def _through_combinations(search: Search) -> _Redundancy | None:
    """Each holds two or more parameters that the likelihood depends on in no other way."""
    parameters = search.model.parameters
    opened = search.log_likelihood
    for name in parameters:
        opened = open_sums(opened, search.facts, name)
    bounds = (c.margin for c in search.constraints if c.margin.uses_data)
    ranked = sorted(
        dict.fromkeys(_candidates((search.log_density, opened, *bounds), parameters)),
        key=lambda c: (-len(c.names & set(parameters)), length(c)),
    )
    held: list[str] = []
    found: dict[str, Formula] = {}
    for candidate in ranked:
        first, *others = (name for name in parameters if name in candidate.names)
        if not mentions(candidate, (*held, *found)):
            twins = [other for other in others if _only_through(candidate, first, other, search)]
            if twins:
                held += twins
                found[first] = candidate
    return (held, found) if held else None


def _candidates(formulas: Iterable[Formula], parameters: Sequence[str]) -> Iterator[Formula]:
    """The parameters' share of each product, and of each sum's terms that hold the same data."""
    for formula in formulas:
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
                if len(whole.names.intersection(parameters)) > 1:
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
    """Something that is left changes nothing, or is only known through a combination."""
    bound = any(c.margin.uses_data for c in search.constraints)
    if search.combinations or (search.idle and not bound):
        return Ending(Outcome.NOT_IDENTIFIABLE, ())
    return None
