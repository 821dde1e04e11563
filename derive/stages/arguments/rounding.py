"""A whole-number parameter on which the likelihood rises and then falls."""

from collections.abc import Iterator
from dataclasses import replace

from derive.algebra.normal import add, function, is_singular, normal, subtract
from derive.algebra.signs import is_positive
from derive.notation.tree import ONE, TRUE, apply, call, equal, named, node, sym
from derive.stages.arguments.stationary import stationary
from derive.stages.constraints import inequality, is_whole
from derive.stages.profile import put_in
from derive.stages.search import Move, Search
from derive.stages.verification import Claim
from derive.steps import Line, Slots, Stage, Step


def rounding(search: Search) -> Iterator[Move]:
    """The best whole number is one of the two around the peak of the continuous function."""
    name, *others = search.model.parameters
    ends = search.ranges[name] if not others and search.is_whole(name) else None
    if ends is None or not all(
        end.closed and is_whole(end.value, search.facts) for side in ends for end in side
    ):
        return
    widths = (subtract(high.value, low.value) for low in ends.lower for high in ends.upper)
    if not all(is_positive(width, search.facts) for width in widths):
        return
    peak = next(stationary(replace(search, relaxed=(name,))), None)
    if peak is None or not peak.argued:
        return
    below = function("floor", search.tidy_with_sums(peak.values[name]))
    if ends.upper:
        below = function("min", below, *(subtract(end.value, ONE) for end in ends.upper))
    k = named(search.model.unused("k", "c", "r"), search.show(below))
    heights = [put_in(search.log_likelihood, name, v, search.facts) for v in (k, add(k, ONE))]
    if any(map(is_singular, heights)):
        return
    lead = search.tidy(subtract(*heights))
    best = node("cases", k, inequality(lead, ">="), add(k, ONE), TRUE)
    symbols = [call("log", apply("L", search.show(value))) for value in (k, add(k, ONE))]
    difference = node("add", symbols[0], node("neg", symbols[1]))
    slots: Slots = {
        "parameter": sym(name),
        "below": equal(k, *k.args),
        "above": search.show(add(k, ONE)),
    }
    step = Step(Stage.MAXIMUM, "rounding", slots, (Line(equal(difference, search.show(lead))),))
    # The case split would name the continuous peak as the estimate.
    kept = (claim for claim in peak.claims if claim.step.rule != "case_split")
    claims = (*kept, Claim(step, search.points_where(peak.provisos)))
    yield Move({name: normal(best)}, claims, peak.provisos)
