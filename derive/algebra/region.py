"""Seeded values from inside the region that some conditions mark out."""

import math
from collections.abc import Mapping, Sequence
from random import Random

from derive.algebra.facts import Bound, Facts
from derive.deadline import check_time
from derive.notation.tree import Formula, sym
from derive.notation.value import Point

_ATTEMPTS = 120


def draw_values(
    facts: Facts,
    names: Sequence[str],
    rng: Random,
    given: Mapping[str, float] | None = None,
    centre: float = 0.0,
) -> dict[str, float] | None:
    """Moderate values for `names` that, with `given`, meet every condition on those symbols.

    A symbol with no bounds is drawn around `centre`. None if no values were found.
    """
    values = dict(given or {})
    available = {*values, *names}
    conditions = [
        c
        for c in facts.conditions
        if not c.uses_data and c.names <= available and not c.names.isdisjoint(names)
    ]
    for attempt in range(_ATTEMPTS):
        check_time()
        for name in names:
            values.pop(name, None)
        # Later attempts try other scales: many shares of one total need small values.
        stretch = 1.0 if attempt < 8 else 2.0 ** rng.uniform(-8, 4)
        for name in names:
            values[name] = _draw(facts, sym(name), values, rng, centre, stretch)
        if all(map(Point(values).satisfies, conditions)):
            return {name: values[name] for name in names}
    return None


def _draw(
    facts: Facts,
    variable: Formula,
    values: dict[str, float],
    rng: Random,
    centre: float,
    stretch: float,
) -> float:
    point = Point(values)

    def ends(bounds: tuple[Bound, ...]) -> list[float]:
        ready = (
            b.value for b in bounds if not b.value.uses_data and b.value.names <= values.keys()
        )
        return [value for value in map(point, ready) if value == value]

    choices = facts.choices.get(variable, ())
    if choices and all(choice.names <= values.keys() for choice in choices):
        return point(rng.choice(choices))
    span = facts.interval(variable)
    low = max([span.low, *ends(facts.lower.get(variable, ()))])
    high = min([span.high, *ends(facts.upper.get(variable, ()))])
    whole = variable in facts.integers
    reach = stretch * (rng.uniform(0, 7) if whole else math.exp(rng.uniform(-0.9, 1.1)))
    if math.isfinite(low) and math.isfinite(high):
        share = rng.random() if whole else rng.uniform(0.08, 0.92)
        value = low + (high - low) * share * min(stretch, 1.0)
    elif math.isfinite(low) or math.isfinite(high):
        value = low + reach if math.isfinite(low) else high - reach
    else:
        value = centre + stretch * rng.uniform(-2.0, 2.0) * (2 if whole else 1)
    return float(round(value)) if whole and math.isfinite(value) else value
