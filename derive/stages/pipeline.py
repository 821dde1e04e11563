"""From a model to a finished derivation."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from derive.errors import OutOfTime
from derive.judge.samples import draw_points
from derive.model.model import Model
from derive.notation.tree import sym, walk
from derive.stages.arguments.angle import angle
from derive.stages.arguments.candidates import candidates
from derive.stages.arguments.constrained import eliminate, lagrange
from derive.stages.arguments.flat import flat
from derive.stages.arguments.identifiability import hold_redundant, unidentified
from derive.stages.arguments.implicit import implicit
from derive.stages.arguments.kink import kink
from derive.stages.arguments.least_squares import least_squares
from derive.stages.arguments.moments import moments
from derive.stages.arguments.monotone import monotone, never_reached
from derive.stages.arguments.rounding import rounding
from derive.stages.arguments.stationary import stationary
from derive.stages.arguments.unbounded import unbounded
from derive.stages.arguments.weighted_kink import weighted_kink
from derive.stages.conclusion import conclude
from derive.stages.constraints import (
    UnreadSupport,
    moving_support,
    space_constraints,
    support_constraints,
)
from derive.stages.description import describe
from derive.stages.likelihood import likelihood_steps
from derive.stages.logarithm import take_logarithm
from derive.stages.profile import advance
from derive.stages.score import differentiate
from derive.stages.search import Ending, Move, Search, interior_facts
from derive.stages.verification import Claim, Unverified
from derive.steps import Outcome, Solution, Stage, Step

MOVES: tuple[Callable[[Search], Iterator[Move]], ...] = (
    lagrange,
    eliminate,
    flat,
    least_squares,
    stationary,
    monotone,
    kink,
    weighted_kink,
    angle,
    candidates,
    rounding,
)
"""Rules that maximise over some parameters, whatever the others are."""

ENDINGS: tuple[Callable[[Search], Ending | None], ...] = (
    unidentified,
    never_reached,
    unbounded,
    implicit,
)
"""Rules for the parameters that no move solves."""

_POINTS = 3
_STAGES = list(Stage)


def solve(model: Model) -> Solution:
    """A problem that is too hard ends as `unsolved`, after the steps that were verified."""
    run = _Run(model)
    try:
        return run.finish()
    except UnreadSupport:
        return run.stopped("unread_support")
    except Unverified:
        return run.stopped("unverified")
    except OutOfTime:
        return run.stopped("out_of_time")


class _Run:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.solution = Solution(model, tuple(describe(model)), Outcome.UNSOLVED)

    def add(self, steps: Iterable[Step]) -> None:
        # Solving and arguing alternate, but each has a section of its own.
        ordered = sorted((*self.solution.steps, *steps), key=lambda s: _STAGES.index(s.stage))
        self.solution = replace(self.solution, steps=tuple(ordered))

    def accept(self, claims: Iterable[Claim]) -> None:
        self.add([claim.verified() for claim in claims])

    def stopped(self, rule: str, **slots: tuple) -> Solution:
        self.add([Step(self.solution.steps[-1].stage, rule, slots)])
        return self.solution

    def finish(self) -> Solution:
        search = opening = self._open()
        opened = self.solution
        while search.remaining and (move := _best_move(search)):
            search = self._make(move, search)
        is_stuck = len(search.remaining) > 1 or not all(move.argued for move in search.moves)
        if is_stuck and (move := moments(opening)):
            self.solution = opened
            search = self._make(move, opening)
        ending = None
        if search.remaining:
            ending = next(filter(None, (rule(search) for rule in ENDINGS)), None)
            if ending is None:
                return self.stopped("unsolved", parameters=tuple(map(sym, search.remaining)))
            self.accept(ending.claims)
        return conclude(search, ending, self.solution)

    def _make(self, move: Move, search: Search) -> Search:
        # Later equations use this result, so all that leads to it has to come before them.
        early = not move.stationary and len(move.values) < len(search.remaining)
        self.accept(claim.in_stage(Stage.SOLVE) if early else claim for claim in move.claims)
        search, claims = advance(search, move)
        self.accept(claims)
        return search

    def _open(self) -> Search:
        """The stages up to the derivatives."""
        model = self.model
        self.solution = replace(self.solution, irregular=_irregular(model))
        bounds = support_constraints(model)
        points = tuple(draw_points(model, _POINTS))
        self.add(likelihood_steps(model, bounds, points))
        facts = interior_facts(model, model.parameters).witnessed(points)
        logarithm = take_logarithm(model, facts, points)
        self.add(logarithm.steps)
        log_density, log_likelihood = logarithm.log_density, logarithm.log_likelihood
        self.solution = replace(
            self.solution, log_density=log_density, log_likelihood=log_likelihood
        )
        steps, scores = differentiate(model, log_likelihood, facts, points)
        self.add(steps)
        constraints = tuple(dict.fromkeys((*space_constraints(model), *bounds)))
        search = Search(
            model,
            log_density,
            log_likelihood,
            model.parameters,
            scores,
            constraints,
            points,
            facts,
            scores,
        )
        search, steps = hold_redundant(search)
        self.add(steps)
        return search


def _best_move(search: Search) -> Move | None:
    """The first whose result is free of the other parameters, or else the first of all."""
    fallback = None
    for rule in MOVES:
        for move in rule(search):
            if search.is_independent(move):
                return move
            fallback = fallback or move
    return fallback


def _irregular(model: Model) -> tuple[str, ...]:
    corners = [
        part
        for part in walk(model.density)
        if (part.op == "rel" or part.is_call("abs", "sign", "min", "max", "floor", "ceil"))
        and not part.names.isdisjoint(model.columns)
    ]
    facts = model.facts
    return tuple(
        name
        for name in model.parameters
        if any(name in part.names for part in (*corners, *moving_support(model)))
        or sym(name) in facts.integers
        or sym(name) in facts.choices
    )
