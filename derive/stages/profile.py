"""Carrying the search past a move: the result is put into everything that is left."""

from dataclasses import replace

from derive.algebra.derivative import NotDifferentiable, derivative
from derive.algebra.expansion import expand
from derive.algebra.facts import Facts
from derive.algebra.interval import Sign
from derive.algebra.normal import add, normal, substitute, subtract
from derive.algebra.powers import split_logs, split_powers
from derive.algebra.sums import open_sums
from derive.algebra.tidy import shortest, termwise
from derive.notation.tree import SIZE, Formula, apply, call, equal, node, sym, weight
from derive.stages.constraints import Constraint, mentions
from derive.stages.score import Score, collect_score, is_inside_a_sum
from derive.stages.search import Move, Search
from derive.stages.verification import Claim
from derive.steps import Line, Stage, Step

_LONGEST_VALUE_PUT_IN = 2


def put_in(formula: Formula, name: str, value: Formula, facts: Facts) -> Formula:
    """Substitute, and let cancel what will."""
    if name not in formula.names:
        return formula
    plain = substitute(formula, {sym(name): value})
    opened = open_sums(formula, facts, name)
    if is_inside_a_sum(opened, name):
        return plain
    apart = split_logs(split_powers(substitute(opened, {sym(name): value}), facts), facts)
    return shortest(plain, apart, expand(apart), termwise(apart, facts))


def profile(search: Search) -> Formula:
    """The log-likelihood with every result put in, but for the settled ones."""
    formula = search.log_likelihood
    for name, value in reversed(search.values.items()):
        if name not in search.settled:
            formula = put_in(formula, name, value, search.facts)
    return formula


def advance(search: Search, move: Move) -> tuple[Search, tuple[Claim, ...]]:
    """The search after the move, and the steps that its new derivatives need."""
    remaining = tuple(name for name in search.remaining if name not in move.values)
    independent = search.is_independent(move)
    short = {name: search.tidy(value) for name, value in move.values.items()}
    settled = [name for name, value in short.items() if independent and not _is_short(value)]
    values = {**move.values, **{n: normal(v) for n, v in short.items() if n not in settled}}
    after = replace(
        search,
        remaining=remaining,
        constraints=_projected(search, move, remaining),
        moves=(*search.moves, replace(move, values=values)),
        settled=(*search.settled, *settled),
        points=tuple(search.at(move.values, move.provisos)),
        is_enveloped=search.is_enveloped and (independent or move.stationary),
    )
    if not remaining:
        return after, ()
    if not (independent or move.stationary):
        return _differentiated_again(after)
    was_entangled = len(search.entangled) > len(search.remaining)
    if was_entangled and after.is_enveloped and len(after.entangled) == len(remaining):
        # The earlier results are now known, and read better by name than written out.
        scores = {name: after.opening_scores[name] for name in remaining if name in after.scores}
        return replace(after, scores=scores, settled=tuple(after.values)), ()

    def in_counts(formula: Formula) -> Formula:
        return substitute(formula, {SIZE: add(*search.cells)}) if search.cells else formula

    scores = {}
    for name in (name for name in remaining if name in search.scores):
        slope = search.scores[name].whole
        for solved, value in values.items():
            if not independent:
                slope = put_in(in_counts(slope), solved, in_counts(value), after.facts)
            elif solved not in settled:
                slope = substitute(slope, {sym(solved): value})
        scores[name] = collect_score(slope, name, after.facts)
    return replace(after, scores=scores), ()


def _is_short(value: Formula) -> bool:
    return weight(value) <= _LONGEST_VALUE_PUT_IN and value.op != "median"


def _projected(search: Search, move: Move, remaining: tuple[str, ...]) -> tuple[Constraint, ...]:
    """The remaining parameters must leave some room for the solved ones."""
    found = [c for c in search.constraints if not mentions(c.margin, move.values)]
    for name in move.values if remaining else ():
        lower, upper = search.ranges[name] or ((), ())
        found += [
            Constraint(
                expand(subtract(high.value, low.value)),
                Sign.NONNEGATIVE if low.closed and high.closed else Sign.POSITIVE,
            )
            for low in lower
            for high in upper
        ]
    found += move.constraints
    return tuple(c for c in dict.fromkeys(found) if mentions(c.margin, remaining))


def _differentiated_again(search: Search) -> tuple[Search, tuple[Claim, ...]]:
    """The solved parameter moves with the others and is at no flat point, so it adds a slope."""
    formula = profile(search)
    arguments = (
        search.show(search.values[name])
        if name in search.values and name not in search.settled
        else search.hatted(sym(name))
        for name in search.model.parameters
    )
    symbol = call("log", apply("L", *arguments))
    lines = [Line(equal(symbol, search.show(formula, in_order=True)))]
    scores: dict[str, Score] = {}
    for name in search.remaining:
        try:
            scores[name] = collect_score(derivative(formula, sym(name)), name, search.facts)
        except NotDifferentiable:
            continue
        slope = search.show(scores[name].collected, in_order=True)
        lines.append(Line(equal(node("derivative", symbol, sym(name)), slope)))
    step = Step(Stage.SOLVE, "profile", {}, tuple(lines))
    return replace(search, scores=scores), (Claim(step, search.points),)
