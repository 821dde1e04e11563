"""From a problem as a person gives it to a checked Model."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from derive.errors import DeriveError
from derive.model.draft import Draft, Names, draft_model, read_statement
from derive.model.finding import Finding, Kind, values_text
from derive.model.implied import with_bounds_joined, with_conditions
from derive.model.model import Model, Remark
from derive.model.normalisation import find_density
from derive.model.ranges import RangeFinder
from derive.model.trials import Trials
from derive.notation.text import to_text
from derive.notation.tree import ONE, TWO, Formula, equal, names_in_order, node, num, sym, walk
from derive.notation.tree import replace as swap
from derive.notation.value import Point

_CONFIRMATIONS = 2


def build_model(
    problem: Any,
    params: Names = None,
    var: Names = None,
    where: str | None = None,
    likelihood: bool = False,
) -> Model:
    """`problem` is text, a name from the catalogue, or a SymPy expression or random variable."""
    draft = draft_model(read_statement(problem, where, (params, var)), params, var)
    if not draft.model.parameters:
        raise DeriveError("model.no_parameter", name=draft.model.responses[0])
    found = _find(draft, likelihood)
    _compare_forms(found, draft.other_forms)
    model = _with_ranges(found)
    found = _confirmed(found, model, likelihood)
    is_mixed = not found.totals.discrete and bool(found.totals.axes[0].atoms(found.values))
    return replace(
        model,
        discrete=found.totals.discrete,
        normalised=found.kind is Kind.DENSITY,
        contribution=found.kind in (Kind.CENSORED, Kind.DECLARED) or is_mixed,
        remarks=model.remarks + _remarks(found),
    )


def _find(draft: Draft, likelihood: bool) -> Finding:
    """Where nothing says which columns are responses, the reading that gives a density wins."""
    model = draft.model
    readings = [model]
    if draft.undecided:
        first, *others = model.columns
        readings += [
            replace(model, responses=model.columns, covariates=()),
            replace(model, responses=(others[0],), covariates=(first, *others[1:])),
        ]
    outcomes: list[Finding | DeriveError] = []
    for reading in readings:
        try:
            found = find_density(reading, draft.counted, likelihood)
        except DeriveError as refusal:
            if not refusal.key.startswith("model."):
                raise
            outcomes.append(refusal)
        else:
            if found.kind in (Kind.DENSITY, Kind.CENSORED):
                return found
            outcomes.append(found)
    if isinstance(outcomes[0], DeriveError):
        raise outcomes[0]
    return outcomes[0]


def _with_ranges(found: Finding) -> Model:
    model = found.model
    given = [c for c in (*model.space, *model.support) if c not in model.inferred]
    stated = {name for c in given if len(c.names) == 1 for name in _unsquared(c)}
    added: list[Formula] = []
    remarks: list[Remark] = []
    for name in found.trials.names:
        conditions = RangeFinder(found, name, is_stated=name in stated).conditions()
        added += conditions
        if conditions and name in stated:
            remarks.append(Remark("narrowed", {"symbol": sym(name), "range": tuple(conditions)}))
    model = with_bounds_joined(with_conditions(model, added))
    return replace(model, remarks=model.remarks + tuple(remarks))


def _unsquared(condition: Formula) -> frozenset[str]:
    """Its names, but for those whose sign it leaves open: sigma^2 > 0 is no range for sigma."""
    squares = {node("pow", sym(name), TWO): ONE for name in condition.names}
    return swap(condition, squares).names


def _further_trials(found: Finding, model: Model) -> Iterator[tuple[dict[str, float], bool]]:
    """Values from the whole of the ranges, and whether each is extreme."""
    trials = found.trials if model.inferred == found.model.inferred else Trials(model)
    yield from (
        (values, False) for values in found.doubts[:_CONFIRMATIONS] if trials.allows(values)
    )
    held = model.constants + model.covariates if found.kind is Kind.CONSTANT else ()
    for _ in range(_CONFIRMATIONS if len(model.responses) == 1 else 1):
        if values := trials.completed({name: found.values[name] for name in held}, centre=0.0):
            yield values, False
    # A law that is cut off at 50 with no new constant has total 1 for all moderate values.
    ends = (abs(part.value) for c in model.support for part in walk(c) if part.op == "num")
    if (farthest := max(ends, default=0)) > 2 and model.density.op != "cases":
        for name in model.parameters:
            for value in (float(farthest), 1 / (1 + float(farthest))):
                if values := trials.moved(found.values, name, value):
                    yield values, True


def _confirmed(found: Finding, model: Model, likelihood: bool) -> Finding:
    for values, extreme in _further_trials(found, model):
        total = found.checked_total(values)
        converged = total.settled and total.has_mass
        if found.agrees(total, values) or (extreme and not converged):
            continue
        if not total.valid:
            raise DeriveError("model.partly_valid", values=values_text(values))
        if likelihood:
            return replace(found, kind=Kind.DECLARED)
        if converged and found.total.settled:
            raise found.refusal("model.not_a_density", values, total)
        return replace(found, kind=Kind.UNSETTLED)
    return found


def _compare_forms(found: Finding, others: tuple[Formula, ...]) -> None:
    """In `f(x) = one form = another`, the forms have to agree."""
    if not others:
        return
    values = found.inner_point()
    point = Point(values)
    for form in others:
        comparable = set(names_in_order(form)) <= values.keys()
        if not comparable or not math.isclose(
            point(form), point(found.model.density), rel_tol=1e-6
        ):
            raise DeriveError("model.forms_differ", form=to_text(form))


def _remarks(found: Finding) -> tuple[Remark, ...]:
    if found.kind is Kind.CENSORED and found.fixed:
        ((name, value),) = found.fixed.items()
        slots = {"observed": equal(sym(name), num(int(value)))}
        return (Remark("censored", slots),)
    if found.kind is Kind.CONSTANT:
        fixed = not (found.model.constants or found.model.covariates)
        total = Formula("decimal", (), f"{found.total.value:.4g}".replace("e+", "e"))
        return (Remark("constant_factor", {"total": (total,) if fixed else ()}),)
    rule = {Kind.UNSETTLED: "total_unknown", Kind.DECLARED: "declared_likelihood"}.get(found.kind)
    return (Remark(rule),) if rule else ()
