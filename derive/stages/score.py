"""The fourth stage: the derivative in each parameter, term by term and then collected."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from derive.algebra.derivative import NotDifferentiable, derivative
from derive.algebra.expansion import expand
from derive.algebra.facts import Facts
from derive.algebra.layout import join, written
from derive.algebra.normal import add, looks_negative, terms
from derive.algebra.sums import open_sums
from derive.algebra.tidy import factored, shortest
from derive.model.model import Model
from derive.notation.tree import ZERO, Formula, apply, call, equal, node, sym, walk
from derive.notation.value import Point
from derive.stages.verification import Claim, Unverified
from derive.steps import Line, Slots, Stage, Step

_MOST_ZEROS_SHOWN = 3


@dataclass(frozen=True)
class Score:
    """Two normal forms of one derivative."""

    whole: Formula
    """With the sums as they stand in the log-likelihood, where signs are easiest to see."""
    collected: Formula
    """With the parameter outside the sums, if it can be brought out."""


def partial(*names: str) -> Formula:
    return node("derivative", call("log", apply("L")), *map(sym, names))


def is_inside_a_sum(formula: Formula, name: str) -> bool:
    return any(part.op == "sum" and name in part.names for part in walk(formula))


def collect_score(slope: Formula, name: str, facts: Facts) -> Score:
    if is_inside_a_sum(slope, name):
        opened = open_sums(slope, facts, name)
        if not is_inside_a_sum(opened, name):
            return Score(slope, shortest(opened, expand(opened), factored(opened, facts)))
    return Score(slope, slope)


def differentiate(
    model: Model, log_likelihood: Formula, facts: Facts, points: Sequence[Point]
) -> tuple[list[Step], dict[str, Score]]:
    """A parameter in which the log-likelihood has no derivative is left out."""
    scores, lines, working = {}, [], []
    for name in model.parameters:
        try:
            slopes = [derivative(term, sym(name)) for term in terms(log_likelihood)]
        except NotDifferentiable:
            continue
        score = scores[name] = collect_score(add(*slopes), name, facts)
        with_zeros = score.collected != score.whole
        first = _term_by_term(terms(log_likelihood), slopes, with_zeros)
        sides = dict.fromkeys((first, written(score.collected, in_order=True)))
        lines.append(Line(equal(partial(name), *sides)))
        working += [
            Line(equal(node("derivative", written(term, True), sym(name)), written(slope, True)))
            for term, slope in zip(terms(log_likelihood), slopes, strict=True)
            if slope != ZERO
        ]
    if not lines or log_likelihood == ZERO:
        return [], scores
    whole = tuple(sym(name) for name in scores if sym(name) in facts.integers)
    slots: Slots = {
        "several": len(model.parameters) > 1,
        "whole": whole,
        "several_whole": len(whole) > 1,
        "kinked": any(p.is_call("sign") for s in scores.values() for p in walk(s.whole)),
    }
    substeps: tuple[Step, ...] = ()
    if len(working) > len(lines):
        # Their total is checked at every point, and the derivation stands without them.
        with suppress(Unverified):
            each = Step(Stage.SCORE, "each_term", {}, tuple(working))
            substeps = (Claim(each, points[:2]).verified(),)
    step = Step(Stage.SCORE, "score", slots, tuple(lines), substeps=substeps)
    return [Claim(step, points).verified()], scores


def _term_by_term(
    summands: tuple[Formula, ...], slopes: list[Formula], with_zeros: bool
) -> Formula:
    zeros = slopes.count(ZERO)
    if zeros == len(slopes):
        return ZERO
    return join(
        [
            node("neg", ZERO)
            if slope == ZERO and position and looks_negative(term)
            else written(slope, True)
            for position, (term, slope) in enumerate(zip(summands, slopes, strict=True))
            if slope != ZERO or (with_zeros and zeros <= _MOST_ZEROS_SHOWN)
        ]
    )
