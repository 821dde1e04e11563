"""The state of the search for the maximum, and a move that advances it.

Parameters are maximised out one after another. That is sound because the maximum over (a, b) is
the maximum over b of the maximum over a.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from derive.algebra.expansion import expand
from derive.algebra.factoring import is_zero
from derive.algebra.facts import OPERATORS, Facts, comparisons
from derive.algebra.layout import written
from derive.algebra.normal import looks_negative, normal, terms
from derive.algebra.signs import is_positive, sign
from derive.algebra.sums import open_sums, with_plain_means
from derive.algebra.tidy import tidy
from derive.judge.samples import draw_points
from derive.model.model import Model
from derive.notation.tree import ZERO, Formula, equal, hat, rel, sym, walk, weight
from derive.notation.tree import replace as swap
from derive.notation.value import Point
from derive.stages.constraints import Constraint, Range, mentions, range_of
from derive.stages.likelihood import pieces
from derive.stages.score import Score
from derive.stages.verification import Claim
from derive.steps import Certainty, Outcome

_SPARE_POINTS = 40


@dataclass(frozen=True)
class Move:
    """The best values of some parameters, whatever the values of the others."""

    values: Mapping[str, Formula]
    """Normal formulas. One may hold those that come before it."""
    claims: tuple[Claim, ...]
    provisos: tuple[Formula, ...] = ()
    """Normal formulas that must be positive."""
    stationary: bool = False
    """The derivative vanishes there, so the other derivatives may simply be evaluated there."""
    argued: bool = True
    ties: Mapping[str, tuple[Formula, Formula]] = field(default_factory=dict)
    """Intervals of values that may be equally good."""
    flat: bool = False
    """Every value of the interval in `ties` is equally good, on every sample."""
    constraints: tuple[Constraint, ...] = ()
    """What the remaining parameters must now satisfy."""


@dataclass(frozen=True)
class Ending:
    """Where the search stops with parameters left."""

    outcome: Outcome
    claims: tuple[Claim, ...]
    certainty: Certainty = Certainty.PROVED
    provisos: tuple[Formula, ...] = ()
    equations: tuple[Formula, ...] = ()
    edge: bool = False
    """The maximum may lie on an edge of the range, where the equations need not hold."""


def interior_facts(model: Model, free: Sequence[str], known: Iterable[Formula] = ()) -> Facts:
    """The model's facts, with the parameters `free` strictly inside their ranges."""
    strict = [
        rel(margin, ">", ZERO)
        for condition in model.facts.conditions
        if mentions(condition, free)
        for margin, its_sign in comparisons(condition)
        if OPERATORS[its_sign] == ">="
        and mentions(margin, free)
        and not _is_discrete(margin, model)
    ]
    extra = (*strict, *known)
    return model.facts.assuming(*extra) if extra else model.facts


def in_working_order(values: Mapping[str, Formula]) -> dict[str, Formula]:
    """Each value after those that it holds."""
    pending, ordered = dict(values), {}
    while pending:
        name = next(name for name, value in pending.items() if not mentions(value, pending))
        ordered[name] = pending.pop(name)
    return ordered


def _is_discrete(margin: Formula, model: Model) -> bool:
    facts = model.facts
    return any(sym(n) in facts.integers or sym(n) in facts.choices for n in margin.names)


@dataclass(frozen=True)
class Search:
    model: Model
    log_density: Formula
    log_likelihood: Formula
    """As it was at the start."""
    remaining: tuple[str, ...]
    scores: Mapping[str, Score]
    """With the moves so far put in."""
    constraints: tuple[Constraint, ...]
    points: tuple[Point, ...]
    """The solved parameters have their best values here."""
    opening_facts: Facts
    """With every parameter inside its range."""
    opening_scores: Mapping[str, Score]
    moves: tuple[Move, ...] = ()
    is_enveloped: bool = True
    """The `scores` are still the partial derivatives, evaluated at the results so far."""
    settled: tuple[str, ...] = ()
    """Solved parameters that stay in formulas, under a hat, because their values are long."""
    combinations: Mapping[str, Formula] = field(default_factory=dict)
    """The function of several parameters that one stands for, while the others are held fixed."""
    relaxed: tuple[str, ...] = ()
    """Whole-number parameters that are treated as real for the moment."""

    @cached_property
    def provisos(self) -> tuple[Formula, ...]:
        return tuple(dict.fromkeys(p for move in self.moves for p in move.provisos))

    @cached_property
    def values(self) -> dict[str, Formula]:
        return in_working_order({n: v for move in self.moves for n, v in move.values.items()})

    @cached_property
    def entangled(self) -> tuple[str, ...]:
        """The remaining parameters, and the solved ones that follow them."""
        names = set(self.remaining)
        for name, value in self.values.items():
            if mentions(value, names):
                names.add(name)
        return tuple(name for name in self.model.parameters if name in names)

    @cached_property
    def facts(self) -> Facts:
        # Where the likelihood is positive, so is all that a logarithm was taken of.
        logged = dict.fromkeys(p.args[0] for p in walk(self.log_density) if p.is_call("log"))
        unsigned = (
            argument
            for argument in logged
            if not mentions(argument, self.values) and not is_positive(argument, self.opening_facts)
        )
        known = [rel(formula, ">", ZERO) for formula in (*unsigned, *self.provisos)]
        known += [
            rel(c.margin, ">" if mentions(c.margin, self.remaining) else ">=", ZERO)
            for c in self.constraints
            if c.margin.uses_data and c.sign.direction and not _is_discrete(c.margin, self.model)
        ]
        if not self.moves and not known:
            return self.opening_facts
        return interior_facts(self.model, self.remaining, known).witnessed(self.points)

    @cached_property
    def idle(self) -> tuple[str, ...]:
        """The remaining parameters with which the likelihood no longer changes."""
        slopes = {
            name: self.scores[name].collected for name in self.remaining if name in self.scores
        }
        return tuple(
            name
            for name, slope in slopes.items()
            if not any(abs(point(slope)) > 1e-6 for point in self.points)
            and is_zero(open_sums(slope, self.facts))
        )

    @cached_property
    def confounded(self) -> tuple[Formula, ...]:
        """The parameters that are held fixed, and those that stand for a combination."""
        free = {*self.remaining, *self.values} - self.combinations.keys()
        return tuple(sym(name) for name in self.model.parameters if name not in free)

    @cached_property
    def cells(self) -> tuple[Formula, ...]:
        return tuple(piece.count for piece in pieces(self.model))

    @cached_property
    def ranges(self) -> dict[str, Range | None]:
        return {
            name: None
            if any(c.op == "or" and name in c.names for c in self.model.space)
            or sym(name) in self.facts.choices
            or self._may_pass_a_pole(name)
            else range_of(name, self.constraints, self.facts)
            for name in self.remaining
        }

    def _may_pass_a_pole(self, name: str) -> bool:
        """Then the sign of a derivative says nothing about the two sides of the pole."""
        score = self.scores.get(name)
        poles = (
            part.args[0]
            for part in (walk(score.whole) if score else ())
            if part.op == "pow" and looks_negative(part.args[1])
        )
        return any(
            name in base.names and not base.uses_data and not sign(base, self.facts).direction
            for base in poles
        )

    def smooth_range(self, name: str) -> Range | None:
        """The ends that bind, if the parameter varies continuously and has a derivative."""
        every = self.ranges[name]
        usable = every and name in self.scores and not self.is_whole(name)
        return every.tightest(self.facts) if every and usable else None

    def is_whole(self, name: str) -> bool:
        return sym(name) in self.facts.integers and name not in self.relaxed

    def others(self, name: str) -> tuple[Formula, ...]:
        return tuple(sym(other) for other in self.remaining if other != name)

    def is_independent(self, move: Move) -> bool:
        left = [name for name in self.remaining if name not in move.values]
        return not any(mentions(value, left) for value in move.values.values())

    def show(self, formula: Formula, in_order: bool = False) -> Formula:
        return self.hatted(written(with_plain_means(formula), in_order))

    def plain(self, formula: Formula) -> Formula:
        """Like `show`, but a sum over n stays a sum over n unless it stands inside another."""
        inner = {part: with_plain_means(part) for part in walk(formula) if part.op == "sum"}
        return self.hatted(written(swap(formula, inner)))

    def hatted(self, formula: Formula) -> Formula:
        return (
            swap(formula, {sym(name): hat(name) for name in self.settled})
            if self.settled
            else formula
        )

    def tidy(self, formula: Formula) -> Formula:
        if formula not in self._tidied:
            self._tidied[formula] = tidy(formula, self.facts, self.cells)
        return self._tidied[formula]

    @cached_property
    def _tidied(self) -> dict[Formula, Formula]:
        return {}

    def tidy_with_sums(self, formula: Formula) -> Formula:
        short = normal(self.tidy(formula))
        return min(short, expand(short), key=lambda form: weight(written(form)))

    def earlier(self, name: str) -> tuple[Formula, ...]:
        """The earlier results that the derivative in `name` needs."""
        needed = {
            n for term in terms(self.log_likelihood) if name in term.names for n in term.names
        }
        order = self.model.parameters.index
        needed -= set(self.settled) - self.scores[name].collected.names
        return tuple(
            hat(other) if other in self.settled else equal(sym(other), self.show(self.tidy(value)))
            for other, value in sorted(self.values.items(), key=lambda item: order(item[0]))
            if other in needed or not self.is_enveloped
        )

    def placed(self, point: Point, values: Mapping[str, Formula]) -> Point:
        """The point with these parameters at these values, and the solved ones following them."""
        point = point.following((*values.items(), *self.values.items()))
        return replace(point, estimates=point.values)

    def points_where(self, provisos: Sequence[Formula]) -> list[Point]:
        """Points that meet the provisos. More are drawn if none of the usual ones does."""

        def meeting(points: Iterable[Point]) -> list[Point]:
            return [p for p in points if all(p(f) > 1e-9 for f in provisos)]

        found = meeting(self.points)
        if not found:
            spare = draw_points(self.model, _SPARE_POINTS, seed=1)
            found = meeting(self.placed(point, {}) for point in spare)[:3]
        return found

    def at(self, values: Mapping[str, Formula], provisos: Sequence[Formula] = ()) -> list[Point]:
        return [self.placed(point, values) for point in self.points_where(provisos)]
