"""No closed form: the fewest equations, Newton's update, and what is known of the solution."""

from collections.abc import Sequence
from itertools import product

from derive.algebra.derivative import NotDifferentiable, derivative
from derive.algebra.expansion import expand
from derive.algebra.interval import Sign
from derive.algebra.layout import written
from derive.algebra.normal import (
    add,
    base_and_exponent,
    divide,
    is_integer,
    looks_negative,
    mul,
    negative,
    normal,
    power,
    split,
    subtract,
    terms,
    times_each,
)
from derive.algebra.powers import split_logs
from derive.algebra.signs import is_positive
from derive.algebra.sums import with_means
from derive.algebra.tidy import length, shortest
from derive.notation.tree import ONE, SIZE, TWO, ZERO, Formula, equal, named, node, num, sym, walk
from derive.notation.tree import replace as swap
from derive.stages.arguments.equation import by_kernel, clear, context, multiplied
from derive.stages.arguments.unbounded import along, paths_to_ends
from derive.stages.arguments.uniqueness import ARGUMENTS
from derive.stages.constraints import mentions
from derive.stages.profile import profile
from derive.stages.score import is_inside_a_sum, partial
from derive.stages.search import Ending, Search
from derive.stages.verification import Claim
from derive.steps import Certainty, Line, Outcome, Slots, Stage, Step

_MOST_UNKNOWNS_WRITTEN_OUT = 2


def implicit(search: Search) -> Ending | None:
    names = search.remaining
    ranges = [search.smooth_range(name) for name in names]
    kinked = any(
        p.is_call("sign") and mentions(p, names)
        for s in search.scores.values()
        for p in walk(s.whole)
    )
    if not all(ranges) or kinked or not _falls_at_the_data_bounds(search):
        return None
    claims, equations, residuals = [], [], []
    for name in names:
        claim, equation, residual = _reduce(name, search)
        claims.append(claim)
        equations.append(equation)
        residuals.append(residual)
    try:
        claims.append(_newton(equations, search))
        argument = next(filter(None, (rule(search, residuals) for rule in ARGUMENTS)), None)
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
    return Ending(Outcome.IMPLICIT, tuple(claims), certainty, equations=tuple(equations))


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


def _reduce(name: str, search: Search) -> tuple[Claim, Formula, Formula]:
    """The step, the written equation, and the derivative times a positive multiplier."""
    score = search.scores[name].collected
    multiplier, residual = min(_scalings(score, name, search), key=lambda pair: length(pair[1]))
    left = add(*(term for term in terms(residual) if mentions(term, search.remaining)))
    right = subtract(left, residual)
    turned = _reads_better_turned(left, right)
    if turned:
        left, right = negative(left), negative(right)
    if right == ZERO and any(map(looks_negative, terms(left))):
        right = negative(add(*filter(looks_negative, terms(left))))
        left = add(left, right)
    equation = equal(search.show(left), search.show(right))
    first = equal(search.show(score, in_order=True), ZERO)
    lines = [Line(first)]
    if equation != first:
        line = multiplied(equation, multiplier, search)
        lines.append(line if multiplier != ONE else Line(equation, "rearrange"))
    # With no root at hand, what the lines claim is checked as an identity.
    implied = [
        equal(
            node("mul", search.plain(multiplier), first.args[0]),
            node("add", equation.args[turned], node("neg", equation.args[not turned])),
        )
    ]
    if search.is_enveloped:
        implied.append(equal(partial(name), first.args[0]))
    step = Step(Stage.SOLVE, "set_to_zero", context(name, search), tuple(lines))
    return Claim(step, search.points, tuple(implied), lines_hold=False), equation, normal(residual)


def _scalings(score: Formula, name: str, search: Search) -> list[tuple[Formula, Formula]]:
    """Positive multipliers, each with the product that it gives."""
    unknown, facts = sym(name), search.facts
    single = split(score, lambda part: part.uses_data)[0] if score.op == "mul" else ONE
    scales = [divide(ONE, SIZE), ONE, divide(ONE, single), negative(divide(ONE, single))]
    scales += [divide(unknown, SIZE), divide(power(unknown, TWO), SIZE)]
    sums = [
        part for term in terms(score) for part in term.args if part.op == "sum" and not part.names
    ]
    scales += [divide(ONE, part) for part in sums if not any(SIZE in t.args for t in terms(score))]
    found = []
    for scale in (scale for scale in dict.fromkeys(scales) if is_positive(scale, facts)):
        scaled = split_logs(with_means(times_each(scale, score)), facts)
        plain = times_each(scale, score)
        forms = (plain, scaled, expand(scaled)) if scale.names or SIZE in walk(scale) else (plain,)
        found.append((scale, shortest(*forms)))
    cleared = None if is_inside_a_sum(score, name) else clear(score, name, search)
    if cleared and not cleared.provisos:
        parts = by_kernel(cleared.numerator, name)
        degrees = {k: base_and_exponent(k)[1] for k in parts if base_and_exponent(k)[0] == unknown}
        if len(degrees) == len(parts) - (ONE in parts) and all(map(is_integer, degrees.values())):
            order = sorted(parts, key=lambda k: -degrees[k].value if k in degrees else 0)
            polynomial = add(*(mul(search.tidy(divide(parts[k], SIZE)), k) for k in order))
            if length(polynomial) <= 1.5 * min(length(form) for _, form in found):
                return [(divide(cleared.multiplier, SIZE), polynomial)]
    return found


def _reads_better_turned(left: Formula, right: Formula) -> bool:
    minus = [looks_negative(term) for side in (left, right) for term in terms(side) if term != ZERO]
    return 2 * sum(minus) > len(minus) or (
        2 * sum(minus) == len(minus) and looks_negative(terms(right)[0])
    )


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
    settled = {Formula("hat", (), name): sym(name) for name in search.settled}
    residuals = [subtract(*(normal(swap(side, settled)) for side in e.args)) for e in equations]
    lines, implied = [], []
    for j, residual in enumerate(residuals):
        value = search.show(residual, in_order=True)
        lines.append(Line(equal(named(value_letter + f"_{j + 1}" * several, value), value)))
    for j, k in product(range(len(unknowns)), repeat=2):
        slope = derivative(residuals[j], unknowns[k])
        slope = search.show(shortest(slope, expand(slope)), in_order=True)
        lines.append(Line(equal(named(slope_letter + f"_{j + 1}{k + 1}" * several, slope), slope)))
        implied.append(equal(node("derivative", lines[j].formula.args[1], unknowns[k]), slope))
    vector = unknowns[0]
    slots["update"] = node("add", vector, node("neg", node("div", slots["U"], slots["J"])))  # type: ignore[arg-type]
    return Claim(Step(Stage.SOLVE, "newton", slots, tuple(lines)), search.points, tuple(implied))
