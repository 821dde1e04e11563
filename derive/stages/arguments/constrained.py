"""Parameters tied by a linear equation: a Lagrange multiplier, or else elimination."""

from collections.abc import Iterator

from derive.algebra.expansion import isolate, linear_parts
from derive.algebra.factoring import factor
from derive.algebra.interval import Sign
from derive.algebra.normal import add, divide, mul, negative, substitute
from derive.algebra.signs import is_nonnegative, is_positive
from derive.notation.tree import ZERO, Formula, equal, sym
from derive.stages.constraints import Constraint, inequality, mentions
from derive.stages.provisos import provisos_for
from derive.stages.search import Move, Search
from derive.stages.verification import Claim
from derive.steps import Line, Slots, Stage, Step


def _ties(search: Search) -> list[Constraint]:
    return [constraint for constraint in search.constraints if constraint.sign is Sign.ZERO]


def lagrange(search: Search) -> Iterator[Move]:
    """For sum c_k ln p_k under sum a_k p_k = b."""
    for tie in _ties(search):
        move = _by_multiplier(tie, search)
        if move:
            yield move


def _by_multiplier(tie: Constraint, search: Search) -> Move | None:
    facts = search.facts
    names = [name for name in search.remaining if name in tie.margin.names]
    budget = negative(substitute(tie.margin, {sym(name): ZERO for name in names}))
    margin = tie.margin if is_positive(budget, facts) else negative(tie.margin)
    budget = budget if margin is tie.margin else negative(budget)
    prices, counts = {}, {}
    for name in names:
        parts = linear_parts(margin, sym(name))
        if not parts or name not in search.scores or search.is_whole(name):
            return None
        prices[name], counts[name] = parts[0], factor(mul(search.scores[name].collected, sym(name)))
        if (
            any(mentions(part, search.remaining) for part in (prices[name], counts[name]))
            or not all(is_positive(p, facts) for p in (prices[name], budget, sym(name)))
            or not is_nonnegative(counts[name], facts)
        ):
            return None
    whole = add(*counts.values())
    values = {name: divide(mul(budget, counts[name]), mul(prices[name], whole)) for name in names}
    provisos = _inside_the_other_constraints(tie, values, search)
    if provisos is None:
        return None

    multiplier = sym(search.model.unused("lambda", "nu", "kappa"))
    level = search.tidy_with_sums(divide(whole, budget))
    values = {name: divide(counts[name], mul(prices[name], level)) for name in names}
    balanced = [equal(search.scores[n].collected, mul(multiplier, prices[n])) for n in names]
    spent = equal(divide(whole, multiplier), budget)
    tied = inequality(margin, "=")
    slots: Slots = {
        "constraint": tied,
        "multiplier": multiplier,
        "parameters": tuple(map(sym, names)),
    }
    steps = (
        Step(Stage.SOLVE, "lagrange", slots, tuple(Line(search.plain(e)) for e in balanced)),
        Step(
            Stage.SOLVE,
            "multiplier",
            slots,
            (Line(search.plain(spent)), Line(equal(multiplier, search.plain(level)), "solve")),
        ),
        Step(Stage.MAXIMUM, "concave_under_constraint", slots),
    )
    points = [p.moved({multiplier.value: p(level)}) for p in search.at(values, provisos)]
    claims = tuple(Claim(step, points, (tied,)) for step in steps)
    return Move(values, claims, provisos, stationary=True)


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
    for tie in _ties(search):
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
