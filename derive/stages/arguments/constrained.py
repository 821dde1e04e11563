"""Parameters tied by a linear equation: a Lagrange multiplier, or else elimination."""

from collections.abc import Iterator

from derive.algebra.derivative import derivative
from derive.algebra.expansion import collect, isolate
from derive.algebra.factoring import factor
from derive.algebra.interval import Sign
from derive.algebra.normal import add, divide, log, mul, negative, substitute
from derive.algebra.signs import is_nonnegative, is_positive
from derive.notation.tree import ZERO, Formula, equal, sym
from derive.stages.constraints import Constraint, inequality, mentions
from derive.stages.provisos import provisos_for
from derive.stages.search import Move, Search
from derive.stages.verification import Claim
from derive.steps import Line, Slots, Stage, Step


def lagrange(search: Search) -> Iterator[Move]:
    """For sum c_k ln p_k, where sum a_k p_k = b, or where the remainder has a term of its own."""
    for constraint in search.constraints:
        move = _by_multiplier(constraint, search)
        if move:
            yield move


def _by_multiplier(tie: Constraint, search: Search) -> Move | None:
    facts = search.facts
    names = [name for name in search.remaining if name in tie.margin.names]
    if len(names) < 2 or not all(n in search.scores and not search.is_whole(n) for n in names):
        return None
    remainder = tie.margin
    budget = substitute(remainder, {sym(name): ZERO for name in names})
    if tie.sign is Sign.ZERO and not is_positive(budget, facts):
        remainder, budget = negative(remainder), negative(budget)
    spare = ZERO
    if tie.sign is not Sign.ZERO:
        spare = collect(search.log_likelihood, log(remainder)).get(log(remainder), ZERO)
        if spare == ZERO or mentions(spare, search.model.parameters):
            return None
    prices, counts = {}, {}
    for name in names:
        prices[name] = derivative(negative(remainder), sym(name))
        own = add(search.scores[name].collected, divide(mul(prices[name], spare), remainder))
        counts[name] = factor(mul(own, sym(name)))
        if (
            any(mentions(part, search.remaining) for part in (prices[name], counts[name]))
            or not all(is_positive(p, facts) for p in (prices[name], budget, sym(name)))
            or not all(is_nonnegative(count, facts) for count in (counts[name], spare))
        ):
            return None
    whole = add(*counts.values(), spare)
    level = search.tidy_with_sums(divide(whole, budget))
    values = {name: divide(counts[name], mul(prices[name], level)) for name in names}
    provisos = _inside_the_other_constraints(tie, values, search)
    if provisos is None:
        return None
    if tie.sign is Sign.POSITIVE:
        provisos += provisos_for(spare, facts) or ()

    multiplier = sym(search.model.unused("lambda", "nu", "kappa"))
    balanced = (equal(divide(counts[n], sym(n)), mul(multiplier, prices[n])) for n in names)
    is_tie = tie.sign is Sign.ZERO
    link = (
        inequality(negative(remainder), "=")
        if is_tie
        else equal(multiplier, search.plain(divide(spare, remainder)))
    )
    slots: Slots = {
        "link": link,
        "multiplier": multiplier,
        "parameters": tuple(map(sym, names)),
        "tied": is_tie,
    }
    spent = Line(search.plain(equal(divide(whole, multiplier), budget)))
    steps = (
        Step(Stage.SOLVE, "lagrange", slots, tuple(Line(search.plain(e)) for e in balanced)),
        Step(
            Stage.SOLVE,
            "multiplier",
            slots,
            (spent, Line(equal(multiplier, search.plain(level)), "solve")),
        ),
        Step(Stage.MAXIMUM, "concave_under_constraint", slots),
    )
    filled = (*provisos, *(count for count in (*counts.values(), spare) if count != ZERO))
    points = [p.moved({multiplier.value: p(level)}) for p in search.at(values, filled)]
    return Move(
        values, tuple(Claim(step, points, (link,)) for step in steps), provisos, stationary=True
    )


def _inside_the_other_constraints(
    tie: Constraint, values: dict[str, Formula], search: Search
) -> tuple[Formula, ...] | None:
    table = {sym(name): value for name, value in values.items()}
    provisos: tuple[Formula, ...] = ()
    for constraint in search.constraints:
        if constraint is tie or not mentions(constraint.margin, values):
            continue
        margin = factor(substitute(constraint.margin, table))
        if mentions(margin, search.remaining) or not constraint.sign.direction:
            return None
        if not is_nonnegative(margin, search.facts):
            return None
        if constraint.sign is Sign.POSITIVE:
            provisos += provisos_for(margin, search.facts) or ()
    return provisos


def eliminate(search: Search) -> Iterator[Move]:
    for tie in (c for c in search.constraints if c.sign is Sign.ZERO):
        for name in reversed(search.remaining):
            value = isolate(tie.margin, sym(name))
            if value is None or search.is_whole(name):
                continue
            constraints = tuple(
                Constraint(substitute(c.margin, {sym(name): value}), c.sign)
                for c in search.constraints
                if c is not tie and name in c.margin.names
            )
            line = Line(equal(sym(name), search.show(value)))
            slots: Slots = {"constraint": inequality(tie.margin, "="), "parameter": sym(name)}
            claim = Claim(Step(Stage.SOLVE, "eliminate", slots, (line,)), search.points)
            yield Move({name: value}, (claim,), constraints=constraints)
            return
