"""The last step: the results in their final form, checked against the likelihood itself."""

from dataclasses import replace

from derive.algebra.expansion import expand
from derive.algebra.factoring import is_zero
from derive.algebra.layout import written
from derive.algebra.normal import normal, substitute, subtract
from derive.algebra.powers import split_logs, split_powers
from derive.algebra.sums import open_sums, with_plain_means
from derive.algebra.tidy import length
from derive.notation.tree import Formula, equal, hat, sym
from derive.notation.tree import replace as swap
from derive.stages.constraints import mentions, strict_margins
from derive.stages.profile import profile
from derive.stages.provisos import needed, proviso_slots, statement
from derive.stages.rivals import require_maximum
from derive.stages.search import Ending, Search
from derive.stages.verification import Claim
from derive.steps import Certainty, Layout, Line, Outcome, Slots, Solution, Stage, Step

_LONGEST_VALUE_PUT_IN = 6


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
    provisos = needed((*search.provisos, *(ending.provisos if ending else ())), search)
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
        require_maximum(search, estimators)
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
    explicit = tuple(results[len(equations) :])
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


def _in_data(formula: Formula, values: dict[str, Formula]) -> Formula:
    """Like `_written_out`, for a normal formula."""
    for name, value in reversed(values.items()):
        formula = substitute(formula, {sym(name): normal(value)})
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
            low, high = (_in_data(end, values) for end in ends)
            if not is_zero(subtract(high, low)):
                found[name] = written(expand(low)), written(expand(high))
    return found


def _unidentified(search: Search, values: dict[str, Formula], solution: Solution) -> Solution:
    parameters = search.model.parameters
    results = []
    for name in (name for name in parameters if name in search.combinations or name in values):
        quantity = search.combinations.get(name, sym(name))
        value = _in_data(quantity, values)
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
