"""From a derivation and a sample to the maximum, or to the reason why there is none."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from derive.algebra.facts import comparisons
from derive.algebra.interval import Sign
from derive.algebra.layout import written
from derive.errors import DeriveError, message
from derive.fitting.accuracy import accurately
from derive.fitting.climb import newton, polish
from derive.fitting.data.sources import Data
from derive.fitting.neighbours import better_neighbour
from derive.fitting.sample import Evaluation, Sample
from derive.fitting.search import search
from derive.fitting.stable import stable
from derive.fitting.starts import starts
from derive.fitting.summit import Summit, is_strict_maximum
from derive.fitting.surface import EPSILON, Objective, Surface
from derive.notation.text import to_text
from derive.notation.tree import Formula, node, walk
from derive.stages.constraints import mentions
from derive.steps import Certainty, Outcome, Solution

# A formula gives way to a numerical result only if that is plainly higher.
_PLAINLY = 1e-5
_LONG = 20_000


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
    with np.errstate(all="ignore"):
        found = _best(objectives, data)
    _require_maximum(found, solution)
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
        derived = _checked(surface, values)
    sound = derived and not derived.limits and not derived.level
    unmet = () if sound else _unmet(solution, sample, values)
    method = Method.EQUATIONS if solution.unknowns else Method.FORMULA
    if derived and (solution.certainty is Certainty.PROVED or solution.unknowns):
        return Estimate(derived, method, surface, unmet)
    hints = [values] if values and all(map(math.isfinite, values.values())) else []
    searched = search(surface, hints)
    if derived and not (searched and searched.loglik - searched.noise > derived.loglik + _PLAINLY):
        return Estimate(
            replace(derived, rivals=searched.rivals if searched else ()), method, surface, unmet
        )
    if searched is None:
        raise _impossible(surface, data)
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
    checked = _checked(surface, values, found.loglik if found.noise < 1e-7 else None)
    return checked and replace(checked, rivals=found.rivals), values


def _checked(
    surface: Surface, values: dict[str, float], loglik: float | None = None
) -> Summit | None:
    """The values as a maximum, or as the limit on an open end. None if they are neither."""
    region, names = surface.region, surface.objective.names
    given = surface.point(values)
    if not np.isfinite(given).all():
        return None
    point = region.clipped(given[None])[0]
    spread = np.max(np.abs(given), initial=0.0) if region.coupled else np.abs(given)
    if (np.abs(point - given) > 64 * EPSILON * spread).any() or not region.allows(point[None])[0]:
        return None
    for k in range(len(point) * region.coupled):  # 1/3 falls just short of 1 - 2/3.
        for (end,) in region.ends(k, point[None]):
            if region.follows[k] and abs(point[k] - end) <= 2 * EPSILON * np.max(
                np.abs(point[: k + 1])
            ):
                point[k] = end
    below, above = (np.maximum(gaps[0], 0.0) for gaps in region.gaps(point[None]))
    values = values | dict(zip(names, point.tolist(), strict=True))
    ends = [
        (k, side) for side, gaps in ((-1, below), (1, above)) for k, g in enumerate(gaps) if not g
    ]
    surface = _quickest(surface, point)
    (height,), (noise,) = surface.heights(point[None], ahead=not surface.objective.corners)
    if limits := {
        names[k]: float(point[k]) for k, side in ends if not region.is_closed(k, point, side)
    }:
        return Summit(values, height, limits=limits, unbounded=not math.isfinite(height))
    if not math.isfinite(height):
        return None
    if len(point) and not _is_highest_nearby(surface, point, height + 2 * noise):
        return None
    if loglik is None:
        loglik = height + noise
        if noise > 1e-9 * max(1.0, abs(loglik)) and (precise := surface.in_many_digits()):
            loglik = np.sum(precise.heights(point[None]))
    return Summit(values, float(loglik), noise, edges=tuple(names[k] for k, _ in ends))


def _quickest(surface: Surface, point: np.ndarray) -> Surface:
    """On a long sample, the form whose sums are already known, if it loses few digits."""
    if surface.cost < _LONG or surface.objective.corners:
        return surface
    opened = replace(surface, objective=surface.objective.opened)
    (height,), (noise,) = opened.heights(point[None], ahead=True)
    return opened if math.isfinite(height) and noise < 1e-13 * surface.sample.size else surface


def _is_highest_nearby(surface: Surface, point: np.ndarray, height: float) -> bool:
    if surface.objective.separate:
        tried = _separate_neighbours(surface, point)
        better = tried[(surface.region.clipped(tried) == tried).all(axis=1)]
    elif not surface.objective.corners and is_strict_maximum(newton(surface, point[None]))[0]:
        return True
    elif surface.cost > _LONG:
        better = _a_step_away(surface, point)
    else:
        neighbour = better_neighbour(surface, point)
        better = np.empty((0, len(point))) if neighbour is None else neighbour[None]
    if not len(better) or surface.heights(better)[0].max() <= height + _PLAINLY:
        return True
    precise = surface.in_many_digits()
    return bool(
        precise
        and precise.heights(better)[0].max() <= precise.heights(point[None])[0][0] + _PLAINLY
    )


def _a_step_away(surface: Surface, point: np.ndarray) -> np.ndarray:
    """Each way along each axis, by a part of a standard error. A long sample allows no more."""
    spread = np.std(surface.sample.thinned(200).columns[surface.objective.model.responses[0]])
    steps = (
        np.minimum(np.where(point == 0, spread, np.abs(point)), spread) / surface.sample.size**0.5
    )
    return np.vstack(
        [
            surface.region.placed(point, k, point[k] + step * np.array([-1, 1]))
            for k, step in enumerate(steps)
        ]
    )


def _separate_neighbours(surface: Surface, point: np.ndarray) -> np.ndarray:
    """One parameter at a time takes its other listed values, or moves by 1."""
    objective, found = surface.objective, []
    for name in objective.separate:
        k = objective.names.index(name)
        listed = [surface.sample(choice) for choice in objective.choices(name)]
        for value in listed or (point[k] - 1, point[k] + 1):
            found.append(np.where(np.arange(len(point)) == k, value, point))
    return np.array(found)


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


def _impossible(surface: Surface, data: Data) -> DeriveError:
    """Name a row that no parameter values allow, if one row alone is to blame."""
    model, table = surface.objective.model, data.table
    rows = Sample({name: table.columns[name] for name in model.columns}, data.sample.constants)
    for k in dict.fromkeys(
        int(pick(c)) for c in rows.columns.values() for pick in (np.argmin, np.argmax)
    ):
        alone = Sample({name: column[[k]] for name, column in rows.columns.items()}, rows.constants)
        if not len(starts(Surface.on(surface.objective, alone), 1)):
            values = ", ".join(
                f"{name} = {column[k]:.15g}" for name, column in rows.columns.items()
            )
            return DeriveError("fitting.impossible_row", row=table.rows[k], values=values)
    conditions = ", ".join(map(to_text, (*model.support, *model.space)))
    return DeriveError("fitting.impossible", conditions=conditions)


def _require_maximum(found: Estimate, solution: Solution) -> None:
    summit = found.summit
    if summit.limits:
        ways = [
            message("fitting.tends", name=name, limit=_limit(found, name)) for name in summit.limits
        ]
        raise DeriveError(
            "fitting.unbounded" if summit.unbounded else "fitting.not_attained",
            ways=message("fitting.and").join(ways),
            cause=_cause(found) + _local(summit),
        )
    if summit.stalled or not math.isfinite(summit.loglik):
        cause = _cause(found) + _local(summit)
        raise DeriveError("fitting.stalled", values=_listing(summit), cause=cause)
    if summit.level and not (solution.irregular or found.surface.objective.corners):
        raise DeriveError("fitting.level", listing=", ".join(summit.level), cause=_cause(found))


def _limit(found: Estimate, name: str) -> str:
    """An end that moves with other parameters is given as its formula."""
    surface, limit = found.surface, found.summit.limits[name]
    for side in surface.objective.chart.ranges.get(name, ()):
        for end in (end.value for end in side if mentions(end.value, surface.objective.names)):
            if math.isclose(surface.sample(end, found.summit.values), limit):
                return to_text(written(end))
    return f"{limit + 0.0:.6g}".replace("inf", "infinity")


def _listing(summit: Summit) -> str:
    return ", ".join(f"{name} = {value:.6g}" for name, value in summit.values.items())


def _local(summit: Summit) -> str:
    rivals = summit.rivals
    return " " + message("fitting.local", values=_listing(rivals[0])) if rivals else ""


def _cause(found: Estimate) -> str:
    sample = found.surface.sample
    for name, column in sample.columns.items():
        if column.min() == column.max():
            key = "fitting.one_observation" if sample.size == 1 else "fitting.all_equal"
            return " " + message(key, name=name, value=f"{column[0]:.15g}")
    if found.unmet:
        return " " + message("fitting.unmet", condition=to_text(found.unmet[0]))
    if found.summit.limits and found.surface.objective.model.covariates and len(sample.columns) > 1:
        response = sample.columns[found.surface.objective.model.responses[0]]
        if np.isin(response, (0, 1)).all():
            return " " + message("fitting.separated")
    return ""
