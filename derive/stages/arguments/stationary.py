"""A score equation with a root in closed form, at which the derivative changes sign."""

from collections.abc import Iterator

from derive.algebra.derivative import NotDifferentiable, derivative
from derive.algebra.expansion import expand
from derive.algebra.interval import Sign
from derive.algebra.normal import base_and_exponent, mul, substitute, terms
from derive.algebra.signs import is_positive, sign
from derive.algebra.sums import open_sums
from derive.notation.tree import ZERO, Formula, equal, node, num, rel, sym
from derive.notation.value import Point
from derive.stages.arguments.equation import (
    Cleared,
    by_kernel,
    clear,
    context,
    distinct,
    from_kernels,
    multiplied,
    set_to_zero,
)
from derive.stages.arguments.placement import Peak, Placement, case_split, peak_at, place
from derive.stages.arguments.roots import Root, direction_of, find_root
from derive.stages.constraints import Range
from derive.stages.score import is_inside_a_sum, partial
from derive.stages.search import Move, Search
from derive.stages.verification import Claim
from derive.steps import Line, Stage, Step


def stationary(search: Search) -> Iterator[Move]:
    for name in search.remaining:
        move = _solve(name, search)
        if move:
            yield move


def _solve(name: str, search: Search) -> Move | None:
    ends = search.smooth_range(name)
    if ends is None or is_inside_a_sum(search.scores[name].collected, name):
        return None
    score = search.scores[name].collected
    cleared = clear(score, name, search)
    parts = by_kernel(cleared.numerator, name) if cleared else {}
    root = find_root(parts, name, ends, search) if parts else None
    if not cleared or not root:
        return None

    peak = _peak(name, root, cleared, search)
    placement = place(peak, ends, search)
    if placement is None:
        return None
    exists_if = _still_needed(root, peak, placement, ends, search)
    if exists_if is None:
        return None
    provisos = (*cleared.provisos, *root.provisos, *exists_if, *placement.provisos)
    at_root = search.at({name: root.value}, (*provisos, *root.exists_if))
    if not at_root:
        return None
    numerator = from_kernels(parts, search)
    first, *moves = root.lines
    if first.reason:
        first, moves = Line(equal(numerator, ZERO)), list(root.lines)
    multiplier = mul(num(root.turn), cleared.multiplier)
    lines = [set_to_zero(score, search), multiplied(first.formula, multiplier, search), *moves]
    claims = [
        *_solving(lines, root, name, search, at_root),
        _argument(name, cleared, numerator, root, (*provisos, *root.exists_if), search),
        *case_split(peak, placement, search),
    ]
    return Move(
        {name: placement.value},
        tuple(claims),
        provisos,
        stationary=not placement.clipped_at,
        argued=placement.argued,
    )


def _peak(name: str, root: Root, cleared: Cleared, search: Search) -> Peak:
    if direction_of(root.kernel, name, search) < 0:
        return peak_at(name, root.value)

    def slope_at(end: Formula) -> Formula:
        return expand(substitute(cleared.numerator, {sym(name): end}))

    return Peak(
        name, root.value, root.kernel, root.level, slope_at if root.kernel.op == "sym" else None
    )


def _still_needed(
    root: Root, peak: Peak, placement: Placement, ends: Range, search: Search
) -> tuple[Formula, ...] | None:
    """Where a closed end takes over, the equation need have no root. None if that is unclear."""
    if not root.exists_if or not any(end.closed for side in ends for end in side):
        return root.exists_if
    if peak.kernel != root.kernel:
        return None
    base, exponent = base_and_exponent(root.kernel)
    is_power = base.op == "sym" and is_positive(exponent, search.facts)
    return () if placement.clipped_at or (is_power and ends.lower) else root.exists_if


def _solving(
    lines: list[Line], root: Root, name: str, search: Search, points: list[Point]
) -> list[Claim]:
    short = search.show(search.tidy(root.value))
    last = lines[-1]
    if not root.remark and short != last.formula.args[-1]:
        lines[-1] = Line(equal(*last.formula.args, short), last.reason, last.slots)
    claims = [
        Claim(Step(Stage.SOLVE, "set_to_zero", context(name, search), distinct(lines)), points)
    ]
    if root.remark:
        rule, slots = root.remark
        chosen = (Line(equal(sym(name), short)),)
        claims.append(Claim(Step(Stage.SOLVE, rule, slots, chosen), points))
    return claims


def _argument(
    name: str,
    cleared: Cleared,
    numerator: Formula,
    root: Root,
    provisos: tuple[Formula, ...],
    search: Search,
) -> Claim:
    slots = context(name, search)
    points = search.points_where(provisos)
    curvature = None if search.earlier(name) else _evident_curvature(name, provisos, search)
    if curvature:
        sides = (partial(name, name), search.show(curvature, in_order=True), ZERO)
        lines = (Line(Formula("rel", sides, ("=", "<"))),)
        return Claim(Step(Stage.MAXIMUM, "concave", slots, lines), points)
    multiplier = search.plain(cleared.multiplier)
    implied = (
        equal(node("mul", partial(name), multiplier), numerator),
        rel(multiplier, ">", ZERO),
        rel(
            node("mul", numerator, node("add", sym(name), node("neg", search.plain(root.value)))),
            "<=",
            ZERO,
        ),
    )
    step = Step(Stage.MAXIMUM, "sign_change", slots | {"numerator": numerator})
    return Claim(step, points, implied if search.is_enveloped else implied[1:])


def _evident_curvature(name: str, provisos: tuple[Formula, ...], search: Search) -> Formula | None:
    """The second derivative, if each of its terms is plainly negative."""
    score = search.scores[name]
    try:
        second = derivative(score.whole, sym(name))
    except NotDifferentiable:
        return None
    if is_inside_a_sum(second, name):
        second = open_sums(second, search.facts, name)
    signs = [sign(term, search.facts) for term in terms(second)]
    if any(Sign.POSITIVE in each for each in signs):
        return None
    if Sign.NEGATIVE in signs:
        return second
    facts = search.facts.assuming(*(rel(proviso, ">", ZERO) for proviso in provisos))
    return second if sign(second, facts) is Sign.NEGATIVE else None
