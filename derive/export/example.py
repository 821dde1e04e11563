"""A seeded sample to draw when there are no data."""

from collections.abc import Mapping
from random import Random
from typing import NamedTuple

from derive.algebra.region import draw_values
from derive.errors import DeriveError
from derive.fitting.sample import Sample
from derive.fitting.search import maximise
from derive.model.model import Model
from derive.model.sampling import draw_sample
from derive.notation.value import Point
from derive.steps import Outcome, Solution

_ATTEMPTS = 12
_TYPICAL = 3.0  # smaller counts and shapes make dull or very skew pictures


class Example(NamedTuple):
    sample: Sample
    estimates: Mapping[str, float]
    truth: Mapping[str, float]


def example(solution: Solution, given: Mapping[str, float]) -> Example:
    if solution.outcome in (Outcome.NO_MAXIMUM, Outcome.NOT_IDENTIFIABLE):
        raise DeriveError("export.nothing_to_mark", outcome=solution.outcome)
    model, rng = solution.model, Random(1)
    open_names = [name for name in model.constants + model.parameters if name not in given]
    size = 20 + 20 * len(model.parameters)
    for _ in range(_ATTEMPTS):
        draws = filter(None, [draw_values(model.facts, open_names, rng, given) for _ in range(4)])
        drawn = min(draws, key=lambda d: sum(abs(v - _TYPICAL) for v in d.values()), default=None)
        if drawn is None:
            break
        truth = _rounded(model, drawn, given)
        constants = {name: truth[name] for name in model.constants}
        sample = Sample(draw_sample(model, truth, size, rng), constants)
        summit = maximise(model, sample)
        if summit and summit.attained:
            return Example(sample, summit.values, truth)
    raise DeriveError("export.no_example")


def _rounded(model: Model, drawn: dict[str, float], given: Mapping[str, float]) -> dict[str, float]:
    """As few decimals as the conditions allow."""
    for decimals in (1, 2, 3):
        values = {**{name: round(value, decimals) for name, value in drawn.items()}, **given}
        if all(map(Point(values).satisfies, model.space)):
            return values
    return {**drawn, **given}
