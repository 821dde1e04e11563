"""No closed form: the fewest equations, Newton's update, and what is known of the solution."""

from collections.abc import Sequence
from itertools import product

from derive.algebra.derivative import NotDifferentiable, derivative
from derive.algebra.expansion import expand
from derive.algebra.interval import Sign
from derive.algebra.layout import written
from derive.algebra.normal import (
    normal,
    subtract,
)
from derive.algebra.tidy import shortest, termwise, with_short_sums
from derive.notation.tree import (
    ZERO,
    Formula,
    equal,
    hat,
    named,
    node,
    num,
    sym,
    walk,
    weight,
)
from derive.notation.tree import replace as swap
from derive.stages.arguments.reduction import reduce_equation
from derive.stages.arguments.unbounded import along, paths_to_ends
from derive.stages.arguments.uniqueness import ARGUMENTS
from derive.stages.constraints import mentions
from derive.stages.profile import profile
from derive.stages.search import Ending, Search
from derive.stages.verification import Claim
from derive.steps import Certainty, Line, Outcome, Slots, Stage, Step

_MOST_UNKNOWNS_WRITTEN_OUT, _LONGEST_MATRIX = 2, 200


def implicit(search: Search) -> Ending | None:
    names = search.remaining
    ranges = [search.smooth_range(name) for name in names]
    kinked = any(
        p.is_call("sign") and mentions(p, names)
        for s in search.scores.values()
        for p in walk(s.whole)
    )
    if kinked or not all(_varies_freely(name, search) for name in names):
        return None
    if not any(search.scores[name].collected.uses_data for name in names):
        return None  # The data act through the bounds alone, of which an equation says nothing.
    # An argument for the maximum needs one interval, with no rival at a bound from the data.
    falls = all(ranges) and _falls_at_the_data_bounds(search)
    claims, equations, residuals = [], [], []
    for name in names:
        claim, equation, residual = reduce_equation(name, search)
        claims.append(claim)
        equations.append(equation)
        residuals.append(residual)
    try:
        if not all(e.args[0].op == "sym" and not mentions(e.args[1], names) for e in equations):
            claims.append(_newton(equations, search))
        rules = ARGUMENTS if falls else ()
        argument = next(filter(None, (rule(search, residuals) for rule in rules)), None)
    except NotDifferentiable:
        return None
    closed = any(
        end.closed and not end.value.uses_data for r in ranges if r for side in r for end in side
    )
    slots: Slots = {"several": len(names) > 1, "closed": closed}
    if argument:
        claims += [argument, Claim(Step(Stage.MAXIMUM, "existence", slots))]
    else:
        claims.append(Claim(Step(Stage.MAXIMUM, "uniqueness_unknown", slots)))
    certainty = Certainty.PROVED if argument else Certainty.UNPROVED
    edge = closed or not falls
    return Ending(Outcome.IMPLICIT, tuple(claims), certainty, equations=tuple(equations), edge=edge)


def _varies_freely(name: str, search: Search) -> bool:
    """Then its derivative vanishes at a maximum inside the range, whatever shape that has."""
    discrete = search.is_whole(name) or sym(name) in search.facts.choices
    tied = any(c.sign is Sign.ZERO and name in c.margin.names for c in search.constraints)
    return name in search.scores and not discrete and not tied


def _falls_at_the_data_bounds(search: Search) -> bool:
    """Otherwise the maximum may lie at such a bound, where no derivative need vanish."""
    bounded = [
        n
        for n in search.remaining
        if any(c.margin.uses_data and n in c.margin.names for c in search.constraints)
    ]
    formula = profile(search) if bounded else ZERO
    for name in bounded:
        paths = [path for path in paths_to_ends(name, {}, search) if path.end.uses_data]
        limits = [along(path, formula, search) for path in paths]
        if not paths or not all(limit and limit[1] is Sign.NEGATIVE for limit in limits):
            return False
    return True


def _newton(equations: Sequence[Formula], search: Search) -> Claim:
    model, unknowns = search.model, tuple(map(sym, search.remaining))
    value_letter, slope_letter = model.unused("U", "G", "F"), model.unused("J", "D", "H")
    several = len(unknowns) > 1
    slots: Slots = {
        "parameters": unknowns,
        "several": several,
        "U": sym(value_letter),
        "J": sym(slope_letter),
    }
    slots["correction"] = node(
        "mul", node("pow", sym(slope_letter), written(num(-1))), sym(value_letter)
    )
    if len(unknowns) > _MOST_UNKNOWNS_WRITTEN_OUT:
        return Claim(Step(Stage.SOLVE, "newton_in_words", slots))
    settled = {hat(name): sym(name) for name in search.settled}
    residuals = [subtract(*(normal(swap(side, settled)) for side in e.args)) for e in equations]
    lines, implied = [], []
    for j, residual in enumerate(residuals):
        value = search.show(residual, in_order=True)
        lines.append(Line(equal(named(value_letter + f"_{j + 1}" * several, value), value)))
    for j, k in product(range(len(unknowns)), repeat=2):
        slope = derivative(residuals[j], unknowns[k])
        slope = shortest(slope, expand(slope), termwise(slope, search.facts))
        slope = search.show(with_short_sums(slope, search.facts), in_order=True)
        lines.append(Line(equal(named(slope_letter + f"_{j + 1}{k + 1}" * several, slope), slope)))
        implied.append(equal(node("derivative", lines[j].formula.args[1], unknowns[k]), slope))
    if several and sum(weight(line.formula) for line in lines) > _LONGEST_MATRIX:
        return Claim(Step(Stage.SOLVE, "newton_in_words", slots))
    step = node("div", sym(value_letter), sym(slope_letter))
    slots["update"] = node("add", unknowns[0], node("neg", step))
    return Claim(Step(Stage.SOLVE, "newton", slots, tuple(lines)), search.points, tuple(implied))
