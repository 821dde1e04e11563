"""A kink that moves with a parameter, written through |u| however it was given."""

from derive.algebra.expansion import expand, isolate, linear_parts
from derive.algebra.factoring import factor, is_zero
from derive.algebra.facts import Facts, comparisons
from derive.algebra.interval import Sign
from derive.algebra.normal import (
    add,
    function,
    mul,
    negative,
    split,
    substitute,
    subtract,
    times_each,
    transform,
)
from derive.algebra.powers import split_powers
from derive.algebra.signs import sign, trend
from derive.algebra.tidy import shortest
from derive.model.model import Model
from derive.notation.tree import HALF, ONE, Formula, num, sym, walk
from derive.stages.constraints import mentions


def with_moduli(log_density: Formula, model: Model, facts: Facts) -> Formula | None:
    """None if there is nothing to rewrite, or if the density jumps instead of bending."""
    switches: list[Formula] = []

    def switch(gap: Formula) -> Formula:
        turned = function("sign", negative(gap))
        if turned in switches:
            return negative(turned)
        switches.append(function("sign", gap))
        return switches[-1]

    def rewrite(part: Formula) -> Formula:
        if not mentions(part, model.parameters):
            return part
        if part.is_call("abs"):
            return split_powers(part, facts)
        if part.is_call("sign"):
            return switch(part.args[0])
        if part.is_call("min", "max") and len(part.args) == 2:
            modulus = split_powers(function("abs", factor(subtract(*part.args))), facts)
            spread = modulus if part.value == "max" else negative(modulus)
            return times_each(HALF, add(*part.args, spread))
        compared = comparisons(part.args[0]) if part.op == "indicator" else ()
        margins = [
            (gap, its)
            for gap, its in compared
            if mentions(gap, model.parameters) or Sign.NEGATIVE in sign(gap, model.facts)
        ]
        if len(margins) == 1 and margins[0][1].direction:
            return times_each(HALF, add(ONE, switch(margins[0][0])))
        return part

    rewritten = transform(log_density, rewrite)
    if not switches:
        return rewritten if rewritten != log_density else None
    parts = linear_parts(rewritten, switches[0]) if len(set(switches)) == 1 else None
    bend = parts and _as_modulus(parts[0], switches[0].args[0], model, facts)
    return add(shortest(parts[1], expand(parts[1])), bend) if parts and bend else None


def _as_modulus(height: Formula, gap: Formula, model: Model, facts: Facts) -> Formula | None:
    """height * sign(gap), where the height passes through zero just where the gap does."""
    observation = sym(model.responses[0])
    scale, bend = split(factor(height), lambda part: mentions(part, model.columns))
    crossing = isolate(gap, observation)
    if not crossing or not is_zero(substitute(bend, {observation: crossing})):
        return None
    slope = trend(bend, observation, facts)
    agreement = slope.times(trend(gap, observation, facts))
    if agreement not in (Sign.POSITIVE, Sign.NEGATIVE) or any(
        p.is_call("sign") for p in walk(bend)
    ):
        return None
    rises = slope is Sign.POSITIVE
    return mul(num(agreement.direction), scale, function("abs", bend if rises else negative(bend)))
