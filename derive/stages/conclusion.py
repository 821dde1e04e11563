"""The last step: the results in their final form, checked against the likelihood itself."""

from dataclasses import replace

from derive.algebra.expansion import expand
from derive.algebra.factoring import is_zero
from derive.algebra.layout import written
from derive.algebra.normal import add, normal, substitute, subtract
from derive.algebra.powers import split_logs, split_powers
from derive.algebra.signs import is_positive
from derive.algebra.sums import open_sums, with_plain_means
from derive.algebra.tidy import length
from derive.notation.tree import Formula, apply, equal, hat, node, num, rel, sym
from derive.notation.tree import replace as swap
from derive.notation.value import Point
from derive.stages.constraints import mentions, moving_support, space_constraints, strict_margins
from derive.stages.profile import profile
from derive.stages.provisos import proviso_slots, statement
from derive.stages.search import Ending, Search
from derive.stages.verification import Claim, Unverified, require
from derive.steps import Certainty, Layout, Line, Outcome, Slots, Solution, Stage, Step

_LONGEST_VALUE_PUT_IN = 6
_MOST_PROVISOS_COMPARED = 6
_NUDGES = (0.99, 1.01)


def conclude(search: Search, ending: Ending | None, so_far: Solution) -> Solution:
    """Add the closing step to the derivation so far, and say what was found."""
    values = _final_values(search)
    ties = _ties(search, values)
    outcome = ending.outcome if ending else Outcome.CLOSED_FORM
    if not ending and any(
        name in ties for move in search.moves if move.flat for name in move.values
    ):
        outcome = Outcome.NOT_UNIQUE
    if search.combinations:
        outcome = Outcome.NOT_IDENTIFIABLE
    argued = all(move.argued for move in search.moves)
    certainty = (ending.certainty if ending else Certainty.PROVED) if argued else Certainty.UNPROVED
    provisos = _needed((*search.provisos, *(ending.provisos if ending else ())), search)
    solution = replace(
        so_far,
        outcome=outcome,
        certainty=certainty,
        conditions=tuple(statement(proviso, search) for proviso in provisos),
    )
    if outcome is Outcome.NO_MAXIMUM:
        return replace(solution, certainty=Certainty.PROVED, conditions=())
    if outcome is Outcome.NOT_IDENTIFIABLE:
        return _unidentified(
            search, values, replace(solution, certainty=Certainty.PROVED, conditions=())
        )

    estimators = {name: written(with_plain_means(value)) for name, value in values.items()}
    if not ending:
        _require_maximum(search, estimators)
    equations = ending.equations if ending else ()
    hats = {sym(name): hat(name) for name in search.model.parameters}
    results = [swap(equation, hats) for equation in equations]
    for name in search.model.parameters:
        if outcome is Outcome.NOT_UNIQUE and name in ties:
            sides = (ties[name][0], sym(name), ties[name][1])
            results.append(swap(Formula("rel", sides, ("<=", "<=")), hats))
        elif name in estimators:
            results.append(swap(equal(sym(name), estimators[name]), hats))
    slots: Slots = {
        **proviso_slots(provisos, replace(search, settled=search.model.parameters)),
        "proved": certainty is Certainty.PROVED,
        "several": len(search.model.parameters) > 1,
        "edge": bool(ending and ending.edge),
        "supremum": _touches_strict_end(search),
    }
    step = Step(
        Stage.MAXIMUM,
        outcome.value,
        slots,
        tuple(map(Line, results)),
        Layout.BOXED,
        conditions=solution.conditions,
    )
    explicit = tuple(result for result in results[len(equations) :])
    last = Claim(step, search.points, explicit, lines_hold=False).verified()
    known = {hat(name): estimators[name] for name in search.settled}
    return replace(
        solution,
        steps=(*solution.steps, last),
        estimators=estimators,
        unknowns=search.remaining,
        equations=tuple(_written_out(swap(e, known), estimators) for e in equations),
        profile=normal(_written_out(profile(search), estimators)) if ending else None,
        maximisers=ties,
    )


def _touches_strict_end(search: Search) -> bool:
    margins = strict_margins(search.model)
    return any(abs(v) < 1e-12 for p in search.points[:1] for m in margins for v in p.each(m))


def _written_out(formula: Formula, estimators: dict[str, Formula]) -> Formula:
    for name, value in reversed(estimators.items()):
        formula = swap(formula, {sym(name): value})
    return formula


def _final_values(search: Search) -> dict[str, Formula]:
    """Each later result is put into the earlier ones, unless that only makes them longer."""
    final: dict[str, Formula] = {}
    for name, value in search.values.items():
        best = search.tidy(value)
        table = {sym(other): normal(v) for other, v in final.items() if other in value.names}
        if table:
            inlined = search.tidy(substitute(value, table))
            small = all(length(v) <= _LONGEST_VALUE_PUT_IN for v in table.values())
            if length(inlined) <= length(best) + (
                _LONGEST_VALUE_PUT_IN if small and name not in search.settled else 0
            ):
                best = inlined
        final[name] = best
    return final


def _ties(search: Search, values: dict[str, Formula]) -> dict[str, tuple[Formula, Formula]]:
    """The intervals of equally good values that do not shrink to a point."""
    found = {}
    for move in search.moves:
        for name, ends in move.ties.items():
            for other, value in reversed(values.items()):
                low, high = ends = tuple(
                    substitute(end, {sym(other): normal(value)}) for end in ends
                )  # type: ignore[assignment]
            if not is_zero(subtract(high, low)):
                found[name] = written(expand(low)), written(expand(high))
    return found


def _needed(provisos: tuple[Formula, ...], search: Search) -> list[Formula]:
    """Without those that the others imply."""
    shorter = dict.fromkeys(map(search.tidy_with_sums, provisos)) if search.cells else provisos
    in_range = [c.margin for c in space_constraints(search.model) if c.margin in provisos]
    kept = [p for p in dict.fromkeys(shorter) if not _always_holds(p, search)]
    for proviso in reversed(kept[:] if len(kept) > 1 else []):
        others = (rel(other, ">", num(0)) for other in kept if other is not proviso)
        if len(kept) <= _MOST_PROVISOS_COMPARED and is_positive(
            proviso, search.model.facts.assuming(*others)
        ):
            kept.remove(proviso)
    return kept + in_range


def _always_holds(proviso: Formula, search: Search) -> bool:
    facts = search.model.facts
    opened = expand(open_sums(proviso, facts)) if proviso.op == "add" else proviso
    forms = dict.fromkeys((proviso, opened))
    return proviso == add(*search.cells) or any(is_positive(form, facts) for form in forms)


def _require_maximum(search: Search, estimators: dict[str, Formula]) -> None:
    """The estimate is allowed, and no allowed point beside it does better."""
    model = search.model
    closure = [_closure(condition) for condition in (*model.space, *moving_support(model))]
    likelihood = apply("L")
    for point in search.points[:2]:
        for name, value in estimators.items():
            point = point.moved({name: point(value)})
        require(node("and", *closure), [point])
        rivals = (point.moved({n: point.values[n] * k}) for n in estimators for k in _NUDGES)
        best = point(likelihood)
        if (
            not all(
                best >= r(likelihood) * (1 - 1e-9)
                for r in rivals
                if _allows(closure, r) and r(likelihood) == r(likelihood)
            )
            and best == best
        ):
            raise Unverified(estimators)


def _allows(conditions: list[Formula], point: Point) -> bool:
    return all(map(point.satisfies, conditions))


def _closure(condition: Formula) -> Formula:
    if condition.op != "rel":
        return condition
    return Formula("rel", condition.args, tuple(op + "=" * (op in "<>") for op in condition.value))


def _unidentified(search: Search, values: dict[str, Formula], solution: Solution) -> Solution:
    parameters = search.model.parameters
    results = []
    for name in (name for name in parameters if name in search.combinations or name in values):
        value = quantity = search.combinations.get(name, sym(name))
        for other, estimate in reversed(values.items()):
            value = substitute(value, {sym(other): normal(estimate)})
        if mentions(value, parameters):
            value = split_powers(open_sums(value, search.facts), search.facts)
            value = split_logs(value, search.facts)
        value = search.tidy(value)
        if not mentions(value, parameters) or not search.combinations:
            results.append(equal(written(quantity), written(value)))
        elif name in search.combinations:
            results.append(written(quantity))
    hats = {sym(name): hat(name) for name in parameters}
    settled = search.remaining == search.idle and all(move.argued for move in search.moves)
    solved = settled and bool(results) and all(result.op == "rel" for result in results)
    lines = tuple(Line(swap(result, hats)) for result in results) if solved else ()
    slots: Slots = {
        "solved": solved,
        "combinations": tuple(written(c) for c in search.combinations.values()),
        "involved": search.confounded,
        "idle": tuple(map(sym, search.idle)),
    }
    step = Claim(
        Step(Stage.MAXIMUM, "not_identifiable", slots, lines, Layout.BOXED), search.points
    ).verified()
    return replace(solution, steps=(*solution.steps, step), combinations=tuple(results))
