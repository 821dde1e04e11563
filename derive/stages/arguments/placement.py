"""Fitting the peak of a function that rises and then falls into the parameter's range."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from derive.algebra.interval import Sign
from derive.algebra.normal import function, mul, subtract
from derive.algebra.signs import sign
from derive.notation.tree import Formula, equal, node, num, rel, sym
from derive.stages.constraints import End, Range, mentions
from derive.stages.provisos import provisos_for
from derive.stages.search import Search
from derive.stages.verification import Claim
from derive.steps import Line, Stage, Step


@dataclass(frozen=True)
class Placement:
    value: Formula
    provisos: tuple[Formula, ...]
    argued: bool
    """False if a proviso holds other parameters, for some of whose values it may fail."""
    clipped_at: tuple[tuple[int, End], ...]


def place(
    peak: Formula,
    name: str,
    ends: Range,
    search: Search,
    slope_at: Callable[[Formula], Formula | None] = lambda end: None,
) -> Placement | None:
    """`slope_at` may give something with the derivative's sign at an end; it is easier to sign."""
    others = [other for other in search.remaining if other != name]
    value, clipped_at = peak, []
    provisos: list[Formula] = []
    for direction in (-1, 1):
        for end in ends.side(direction):
            slope = slope_at(end.value)
            inside = mul(num(-direction), slope or subtract(peak, end.value))
            inside_sign = sign(inside, search.facts)
            if end.closed and Sign.NEGATIVE not in inside_sign:
                continue
            needs = provisos_for(inside, search.facts)
            if needs is None or (
                end.closed and mentions(inside, others) and _any_holds(needs, others)
            ):
                return None
            if end.closed:
                value = function("min" if direction > 0 else "max", value, end.value)
                clipped_at.append((direction, end))
            else:
                provisos += needs
    if clipped_at and mentions(value, others):
        return None
    return Placement(value, tuple(provisos), not _any_holds(provisos, others), tuple(clipped_at))


def _any_holds(formulas: Sequence[Formula], names: list[str]) -> bool:
    return any(mentions(formula, names) for formula in formulas)


def case_split(peak: Formula, name: str, placement: Placement, search: Search) -> tuple[Claim, ...]:
    """The step that says what happens when the peak lies beyond a closed end."""
    if not placement.clipped_at:
        return ()
    shown = search.show(search.tidy(peak))
    beyond = [
        (search.show(end.value), rel(shown, ">" if direction > 0 else "<", search.show(end.value)))
        for direction, end in placement.clipped_at
    ]
    within = [rel(c.args[0], "<=" if c.value == (">",) else ">=", c.args[1]) for _, c in beyond]
    inside = within[0] if len(within) == 1 else node("and", *within)
    if [direction for direction, _ in placement.clipped_at] == [-1, 1]:
        inside = Formula("rel", (beyond[0][0], shown, beyond[1][0]), ("<=", "<="))
    cases = node("cases", shown, inside, *(part for case in beyond for part in case))
    step = Step(
        Stage.MAXIMUM,
        "case_split",
        {"parameter": sym(name), "peak": shown},
        (Line(equal(Formula("hat", (), name), cases)),),
    )
    return (Claim(step, search.at({name: placement.value}, placement.provisos)),)
