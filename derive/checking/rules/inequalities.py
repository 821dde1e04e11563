"""Inequalities, which are either claims or conditions, and limits."""

import math

import mpmath

from derive.checking.evidence import is_possible
from derive.checking.formulas.calculus import hats_in, solved_for
from derive.checking.marks import Status
from derive.checking.rules.identities import refuted, substitutions, under
from derive.checking.rules.links import Finding, Kind, Knowledge, Link
from derive.checking.rules.trials import compare, holds
from derive.checking.surroundings import is_numeric
from derive.checking.text import cues
from derive.judge.verdict import Truth, Verdict
from derive.notation.arithmetic import DIGITS, PRECISE
from derive.notation.tree import Formula, sym
from derive.notation.value import Point

_CONDITION = Finding(Status.CONDITION)
_OPPOSITE = {"<": ">", ">": "<", "<=": ">", ">=": "<", "!=": "="}
_NEAR, _FAR = (1e-4, 1e-8, 1e-16, 1e-32), (1e2, 1e4, 1e8, 1e12)


def inequality(link: Link, known: Knowledge) -> Finding:
    left, relation, right, words = link.left, link.relation, link.right, link.chain.words
    trials = known.trials
    is_claim = link.kind is not Kind.PLAIN
    is_hatted = bool(hats_in(left) | hats_in(right) | hats_in(link.chain.head))
    if (
        not is_claim
        and not link.chain.position
        and not is_hatted
        and words.lead_with(cues.SUPPOSING)
    ):
        return _CONDITION
    points = trials.everywhere if known.free(left, right) else trials.anywhere
    if holds(left, relation, right, points):
        is_range = not is_claim and "sym" in (left.op, right.op)
        return _CONDITION if is_range else Finding(Status.CORRECT)
    if not is_claim and not _is_asserted(link, known, is_hatted):
        return _CONDITION
    around = link.chain.surroundings()
    for group in around.groups:
        if holds(left, relation, right, under(points, group, known)):
            return Finding(Status.CORRECT)
    substituted = substitutions(link, known) if link.chain.pinned or is_hatted else ()
    if any(holds(a, relation, b, moved) for _, a, b, moved in substituted):
        return Finding(Status.CORRECT)
    is_local = link.kind is Kind.CURVATURE or is_hatted or not is_claim
    if (
        is_local
        and not words.touch(cues.EVERYWHERE)
        and holds(left, relation, right, trials.interior)
    ):
        return Finding(Status.CORRECT, "at_the_estimate" * bool(known.free(left, right)))
    is_nearly_so = relation in "<>" and holds(left, relation + "=", right, points)
    if is_nearly_so and not holds(left, "=", right, points):  # Equal only on a special sample.
        return Finding(Status.CORRECT)
    if words.lead_with(cues.SUPPOSING) or words.lead_with(cues.WANTING):
        return _CONDITION
    is_never = holds(left, _OPPOSITE[relation], right, points)
    narrowed = [found for group in around.groups if (found := under(points, group, known))]
    is_hedged = around.unread or (words.touch(cues.IN_PART) and not words.touch(cues.EVERYWHERE))
    is_vague = not is_never and not narrowed and (is_hedged or around.groups)
    if is_vague or (not is_claim and not is_never and not is_hatted):
        return Finding(Status.UNCHECKED, "unread_condition")
    return refuted(link, narrowed[0] if narrowed else points, "wrong_inequality", relation)


def _is_asserted(link: Link, known: Knowledge, is_hatted: bool) -> bool:
    """An inequality between plain expressions is a condition, unless it cannot be one."""
    words = link.chain.words
    if words.lead_with(cues.SUPPOSING) or words.touch(cues.DENYING):
        return False
    if is_hatted or link.chain.has_equality:
        return True
    is_about_a_sign = not link.right.names and not link.right.uses_data and len(link.left.args) > 0
    opposite = _OPPOSITE[link.relation]
    return (
        is_about_a_sign
        and bool(known.free(link.left))
        and link.left.op not in ("call", "pow")
        and holds(link.left, opposite, link.right, known.trials.everywhere + known.trials.outside)
    )


def implication(premise: Formula, result: Formula, both_ways: bool, known: Knowledge) -> Finding:
    """Between two inequalities, as in `l'(t) > 0 <=> t < 1/m`."""
    for point in known.trials.everywhere:
        first, second = point.satisfies(premise), point.satisfies(result)
        if first != second and (first or both_ways):
            sides = tuple(point.each(side)[0] for side in result.args[:2])
            return Finding(Status.FALSE, "not_implied", Verdict(Truth.FALSE, point, sides))
    return Finding(Status.CORRECT)


def limit(link: Link, approaches: list[tuple[Formula, Formula, str]], known: Knowledge) -> Finding:
    """By following the left side a long way towards each limit that the sentence names."""
    if not is_numeric(link.residual) or not all(is_numeric(p) for a in approaches for p in a[:2]):
        return Finding(Status.UNCHECKED, "limit")
    starts = known.trials.anywhere[:2]
    groups = link.chain.surroundings().groups
    options = [starts, *(under(starts, group, known) for group in groups)]
    outcomes = [
        [_tends(link, approach, point, known, follow) for point in points]
        for approach in approaches
        for points in options
        for follow in (False, True)[: 1 + (len(known.model.parameters) > 1)]
        if points
    ]
    if any(all(outcome) for outcome in outcomes):
        return Finding(Status.CORRECT)
    is_plain = len(known.model.parameters) == 1 and outcomes
    if is_plain and all(found is False for outcome in outcomes for found in outcome):
        return Finding(Status.FALSE, "wrong_limit")
    return Finding(Status.UNCHECKED, "limit")


def _tends(
    link: Link, approach: tuple[Formula, Formula, str], start: Point, known: Knowledge, follow: bool
) -> bool | None:
    """None where the values settle nothing. With `follow`, solved parameters move along."""
    variable, target, direction = approach
    names = known.free(variable)
    setting = len(names) == 1 and solved_for(names[0], variable, sym("~"), known.model.facts)
    if not setting or link.left.indexed or link.right.indexed or target.indexed:
        return None
    with mpmath.workdps(DIGITS):
        point = start.in_arithmetic(PRECISE)
        end, claimed = point(target), point(link.right)
        if math.isinf(end):
            places = [math.copysign(size, end) for size in _FAR]
        else:
            is_above = direction == "down" or (direction == "to" and point(variable) > end)
            places = [end + mpmath.mpf(step if is_above else -step) for step in _NEAR]
        values = []
        for place in places:
            moved = point.moved({names[0]: point.moved({"~": mpmath.mpf(place)})(setting)})
            for name, formula in known.solved.items() if follow else ():
                moved = moved if name == names[0] else moved.moved({name: moved(formula)})
            if link.kind is not Kind.PLAIN and not is_possible(known.model, moved):
                return None
            values.append(moved(link.left))
        return _settles_at(values, claimed)


def _settles_at(values: list[float], claimed: float) -> bool | None:
    *_, a, b, c = values
    if any(value != value for value in (a, b, c, claimed)):
        return None
    if (math.isinf(c) and c == b) or ((c - b) * (b - a) > 0 and abs(c - b) >= 0.9 * abs(b - a)):
        return math.isinf(claimed) and (claimed > 0) == (c > b or c == math.inf)
    if abs(c - b) <= 1e-3 * max(abs(c), abs(values[0])) and not math.isinf(c):
        return bool(
            abs(c - claimed) <= 1e-5 * abs(claimed) + 2 * abs(c - b) and not math.isinf(claimed)
        )
    return None


def lies_at_the_estimate(formula: Formula, known: Knowledge) -> Truth:
    """Of an `arg max` or an `arg min`."""
    body, *variables = formula.args
    if not is_numeric(body):
        return Truth.UNKNOWN
    names = [variable.value for variable in variables]
    relation = ">=" if formula.value == "max" else "<="
    hats = [Formula("hat", (), name) for name in names]
    settings = [part for pair in zip(variables, hats, strict=True) for part in pair]
    at_best = Formula("given", (body, *settings))
    near = [
        point.moved({name: point.values[name] * (1 + step) + step / 10})
        for point in known.trials.at_estimate
        for name in names
        for step in (-0.01, 0.01, -0.3, 0.3)
    ]
    allowed = [point for point in near if is_possible(known.model, point)]
    return compare(at_best, relation, body, allowed).truth
