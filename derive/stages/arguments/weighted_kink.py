"""A sum of absolute values with unequal weights: the peak is a weighted median."""

from collections.abc import Iterator

from derive.algebra.expansion import linear_parts
from derive.algebra.normal import add, divide, factors, function, mul, negative, split, terms
from derive.algebra.powers import split_powers
from derive.algebra.signs import is_positive
from derive.notation.tree import ZERO, Formula, equal, node, rel, sym
from derive.stages.arguments.equation import context
from derive.stages.arguments.placement import case_split, peak_at, place
from derive.stages.constraints import mentions
from derive.stages.score import partial
from derive.stages.search import Move, Search
from derive.stages.verification import Claim
from derive.steps import Line, Slots, Stage, Step


def weighted_kink(search: Search) -> Iterator[Move]:
    for name in search.remaining:
        ends = search.smooth_range(name)
        found = _as_distances(name, search) if ends and search.is_enveloped else None
        if not ends or not found:
            continue
        scale, weight, centre = found
        value = node("weighted_median", centre, weight)
        placement = place(peak_at(name, value), ends, search)
        if placement is None:
            continue
        # An observation of no weight has no centre either.
        weighty = () if is_positive(weight, search.facts) else (node("smallest", weight),)
        unknown = sym(name)
        above, below = (
            node("sum", mul(weight, node("indicator", rel(centre, side, unknown)))) for side in "><"
        )
        slope = Line(equal(partial(name), search.show(mul(scale, add(above, negative(below))))))
        result = equal(unknown, search.show(value))
        slots: Slots = context(name, search) | {
            "centre": search.show(centre),
            "weight": search.show(weight),
            "result": result,
        }
        claims = (
            Claim(Step(Stage.SOLVE, "slope_by_weight", slots, (slope,)), search.points),
            Claim(
                Step(Stage.MAXIMUM, "weighted_median", slots), search.at({name: value}), (result,)
            ),
            *case_split(peak_at(name, value), placement, search),
        )
        yield Move({name: placement.value}, claims, (*weighty, *placement.provisos))


def _as_distances(name: str, search: Search) -> tuple[Formula, Formula, Formula] | None:
    """(c, w, u) where the parameter enters through -c w |u - parameter| alone, and c > 0."""
    holding = [term for term in terms(search.log_density) if name in term.names]
    moduli = [part for part in factors(holding[0]) if name in part.names] if holding else []
    if len(holding) != 1 or len(moduli) != 1 or not moduli[0].is_call("abs"):
        return None
    slope, rest = linear_parts(moduli[0].args[0], sym(name)) or (ZERO, ZERO)
    if slope == ZERO:
        return None
    steepness = split_powers(function("abs", slope), search.facts)
    scale, weight = split(
        negative(mul(divide(holding[0], moduli[0]), steepness)), lambda p: p.indexed
    )
    centre = search.tidy_with_sums(negative(divide(rest, slope)))
    usable = (
        weight.indexed
        and centre.indexed
        and not mentions(add(weight, centre), search.model.parameters)
        and is_positive(scale, search.facts)
        and all(is_positive(part, search.facts) or part.is_call("abs") for part in factors(weight))
    )
    return (scale, weight, centre) if usable else None
