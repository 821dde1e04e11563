"""Fitting the peak of a function that rises and then falls into the parameter's range."""

from collections.abc import Callable
from dataclasses import dataclass

from derive.algebra.interval import Sign
from derive.algebra.inversion import invert
from derive.algebra.normal import function, is_singular, mul, substitute, subtract
from derive.algebra.signs import is_nonnegative, is_positive, sign
from derive.notation.tree import Formula, equal, hat, node, num, rel, sym
from derive.stages.constraints import Range, mentions
from derive.stages.provisos import provisos_for
from derive.stages.search import Search
from derive.stages.verification import Claim
from derive.steps import Line, Stage, Step


@dataclass(frozen=True)
class Peak:
    """The peak lies where `kernel`, an increasing function of the parameter, equals `level`."""

    name: str
    value: Formula
    kernel: Formula
    level: Formula
    slope_at: Callable[[Formula], Formula] | None = None
    """Something with the derivative's sign at an end, which may be easier to tell."""

    def kernel_at(self, end: Formula) -> Formula:
        return substitute(self.kernel, {sym(self.name): end})


@dataclass(frozen=True)
class Placement:
    value: Formula
    provisos: tuple[Formula, ...]
    argued: bool
    """False if a proviso holds other parameters, for some of whose values the peak is outside."""
    clipped_at: tuple[tuple[int, Formula], ...]


def peak_at(name: str, value: Formula) -> Peak:
    return Peak(name, value, sym(name), value)


def place(peak: Peak, ends: Range, search: Search) -> Placement | None:
    """A closed end cuts the peak off; an open one makes a proviso."""
    others = [other for other in search.remaining if other != peak.name]
    level, clipped_at = peak.level, []
    provisos: list[Formula] = []
    for direction in (-1, 1):
        for end in ends.side(direction):
            height = peak.kernel_at(end.value)
            if is_singular(height):
                continue
            slope = peak.slope_at(end.value) if peak.slope_at else subtract(peak.level, height)
            inside = mul(num(-direction), slope)
            if end.closed and Sign.NEGATIVE not in sign(inside, search.facts):
                continue
            needs = provisos_for(inside, search.facts)
            if needs is None:
                return None
            if end.closed:
                level = function("min" if direction > 0 else "max", level, height)
                clipped_at.append((direction, end.value))
            else:
                provisos += needs
    value = peak.value
    if clipped_at:
        moves = invert(peak.kernel, level, sym(peak.name), search.facts)
        if moves is None or mentions(level, others):
            return None
        for move in moves:
            enough = is_positive if move.move == "take_logs" else is_nonnegative
            provisos += (margin for margin in move.positive if not enough(margin, search.facts))
        value = moves[-1].right if moves else level
    argued = all(is_nonnegative(p, search.facts) for p in provisos if mentions(p, others))
    return Placement(value, tuple(provisos), argued, tuple(clipped_at))


def case_split(peak: Peak, placement: Placement, search: Search) -> tuple[Claim, ...]:
    """The step that says what happens when the peak lies beyond a closed end."""
    if not placement.clipped_at:
        return ()
    value, level = (search.show(search.tidy(formula)) for formula in (peak.value, peak.level))
    beyond, within = [], []
    directions = list(dict.fromkeys(direction for direction, _ in placement.clipped_at))
    for direction in directions:
        ends = (end for side, end in placement.clipped_at if side == direction)
        end = function("min" if direction > 0 else "max", *ends)
        height = search.show(peak.kernel_at(end))
        beyond += [search.show(end), rel(level, ">" if direction > 0 else "<", height)]
        within.append(rel(level, "<=" if direction > 0 else ">=", height))
    inside = within[0]
    if len(directions) == 2:
        inside = Formula("rel", (within[0].args[1], level, within[1].args[1]), ("<=", "<="))
    line = Line(equal(hat(peak.name), node("cases", value, inside, *beyond)))
    step = Step(Stage.MAXIMUM, "case_split", {"parameter": sym(peak.name)}, (line,))
    return (Claim(step, search.at({peak.name: placement.value}, placement.provisos)),)
