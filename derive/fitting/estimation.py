"""From a derivation and a sample to the maximum, or to the reason why there is none."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from derive.algebra.facts import comparisons
from derive.algebra.interval import Sign
from derive.errors import DeriveError, OutOfTime
from derive.fitting.accuracy import accurately
from derive.fitting.climb import polish
from derive.fitting.data.sources import Data
from derive.fitting.optimality import PLAINLY, checked
from derive.fitting.refusals import impossible, require_maximum, require_moderate
from derive.fitting.sample import Evaluation, Sample
from derive.fitting.search import search
from derive.fitting.stable import stable
from derive.fitting.summit import Summit
from derive.fitting.surface import Objective, Surface
from derive.notation.text import to_text
from derive.notation.tree import Formula, node, walk
from derive.stages.constraints import mentions
from derive.steps import Certainty, Outcome, Solution


class Method(StrEnum):
    FORMULA = "formula"
    EQUATIONS = "equations"
    SEARCH = "search"
    """The likelihood itself was maximised numerically."""


@dataclass(frozen=True)
class Estimate:
    summit: Summit
    method: Method
    surface: Surface
    """The log-likelihood in all the parameters."""
    unmet: tuple[Formula, ...] = ()
    """The derivation's conditions that this sample fails."""

    @property
    def point(self) -> np.ndarray:
        return self.surface.point(self.summit.values)


class Objectives:
    """What the fits of one derivation share: its formulas and their derivatives, and no data."""

    def __init__(self, solution: Solution) -> None:
        self.solution = solution

    @cached_property
    def whole(self) -> Objective:
        model = self.solution.model
        # Pieces that a derivation joined into one formula cancel each other in floats.
        joined = any(
            p.op == "cases" and mentions(node("or", *p.args[1::2]), model.parameters)
            for p in walk(model.density)
        )
        return Objective.of(model, None if joined else self.solution.log_likelihood)

    @cached_property
    def reduced(self) -> Objective:
        """In the unknowns alone."""
        solution, others = self.solution, tuple(self.solution.estimators)
        if not (others and solution.profile):
            return self.whole
        return Objective(solution.model, solution.profile, solution.unknowns, others)


def estimate(objectives: Objectives, data: Data) -> Estimate:
    solution = objectives.solution
    if solution.outcome in (Outcome.NO_MAXIMUM, Outcome.NOT_IDENTIFIABLE):
        listing = ", ".join(
            to_text(c.args[0] if c.op == "rel" else c) for c in solution.combinations
        )
        raise DeriveError(f"fitting.{solution.outcome}", listing=listing)
    try:
        with np.errstate(all="ignore"):
            found = _best(objectives, data)
        require_maximum(found.summit, found.surface, found.unmet, bool(solution.irregular))
    except DeriveError as refusal:
        if not isinstance(refusal, OutOfTime):
            require_moderate(data.sample)
        raise
    # Below the least normal float, digits are lost.
    if found.unmet or any(0 < abs(v) < sys.float_info.min for v in found.summit.values.values()):
        require_moderate(data.sample)
    return found


def _best(objectives: Objectives, data: Data) -> Estimate:
    solution, sample = objectives.solution, data.sample
    surface = Surface.on(objectives.whole, sample)
    derived = None
    values: dict[str, float] = {}
    if solution.outcome is Outcome.IMPLICIT:
        derived, values = _by_equations(objectives, surface)
    elif solution.estimators:
        values = accurately(solution.estimators, sample)
        derived = checked(surface, values)
    sound = derived and not derived.limits and not derived.level
    unmet = () if sound else _unmet(solution, sample, values)
    method = Method.EQUATIONS if solution.unknowns else Method.FORMULA
    if derived and (solution.certainty is Certainty.PROVED or solution.unknowns):
        return Estimate(derived, method, surface, unmet)
    hints = [values] if values and all(map(math.isfinite, values.values())) else []
    searched = search(surface, hints)
    if derived and not (searched and searched.loglik - searched.noise > derived.loglik + PLAINLY):
        return Estimate(
            replace(derived, rivals=searched.rivals if searched else ()), method, surface, unmet
        )
    if searched is None:
        raise impossible(surface, data)
    if solution.unknowns and not unmet and _solves(solution, sample, searched):
        return Estimate(searched, method, surface)
    return Estimate(searched, Method.SEARCH, surface, unmet)


def _solves(solution: Solution, sample: Sample, summit: Summit) -> bool:
    """The derivation does hold here, although rounding spoilt its reduced form."""
    if not summit.attained or summit.edges:
        return False
    found = accurately(solution.estimators, sample, summit.values)
    return all(math.isclose(v, summit.values[name], rel_tol=1e-7) for name, v in found.items())


def _by_equations(
    objectives: Objectives, surface: Surface
) -> tuple[Summit | None, dict[str, float]]:
    """The reduced equations say that the profile is flat, so Newton's method climbs it."""
    solution, sample = objectives.solution, surface.sample
    reduced = Surface.on(objectives.reduced, sample)
    found = search(reduced, widely=solution.certainty is not Certainty.PROVED)
    if found is None or found.stalled:
        return None, {}
    if reduced.objective is surface.objective:
        return found, found.values

    def completed(summit: Summit) -> Summit:
        return replace(
            summit, values=summit.values | accurately(solution.estimators, sample, summit.values)
        )

    found = replace(completed(found), rivals=tuple(map(completed, found.rivals)))
    point = surface.point(found.values)
    if found.limits or found.level:
        inside = (np.minimum(*surface.region.gaps(point[None])) >= 0).all()
        return found if inside else None, found.values
    values = found.values
    if found.noise > 1e-11 * sample.size and surface.heights(point[None])[1][0] < found.noise / 10:
        values = surface.named(polish(surface, point)[0])
    passed = checked(surface, values, found.loglik if found.noise < 1e-7 else None)
    return passed and replace(passed, rivals=found.rivals), values


def _unmet(solution: Solution, sample: Sample, values: Mapping[str, float]) -> tuple[Formula, ...]:
    known = {*values, *sample.constants}
    margins = [
        (condition, margin, its_sign)
        for condition in solution.conditions
        for margin, its_sign in comparisons(condition)
        if condition.names <= known and not margin.indexed
    ]
    found = Evaluation(sample, values).of([stable(margin) for _, margin, _ in margins])
    signs = (Sign.POSITIVE if v > 0 else Sign.NEGATIVE if v < 0 else Sign.ZERO for v in found)
    return tuple(
        c for (c, _, wanted), seen in zip(margins, signs, strict=True) if seen not in wanted
    )
