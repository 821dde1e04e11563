"""Links that hold at the estimate: the score equations, their rearrangements and their roots."""

import math
from collections.abc import Sequence
from dataclasses import replace

from derive.checking.evidence import is_possible
from derive.checking.formulas.calculus import hats_in, on_branch
from derive.checking.marks import Status
from derive.checking.rules.identities import refuted, under
from derive.checking.rules.links import Finding, Kind, Knowledge, Link, Surroundings
from derive.checking.rules.roots import roots
from derive.checking.rules.slips import find_slip
from derive.checking.rules.trials import compare, holds, is_root, roughly_equal
from derive.checking.text import cues
from derive.judge.verdict import Truth
from derive.notation.tree import SIZE, ZERO, Formula, node, sym, walk
from derive.notation.value import Point
from derive.steps import Outcome

_RIGHT = Finding(Status.CORRECT, is_equation=True)
_ONE_OBSERVATION = ("at", "smallest", "largest")
_SUPPOSED = Finding(Status.CONDITION)


def equation(link: Link, known: Knowledge) -> Finding:
    points, samples = known.trials.at_estimate, known.trials.samples
    if not points:
        return _without_a_maximum(link, known)
    explicit = known.explicit(link.left, link.right)
    truths = [_truth(link, explicit, point, known) for point in points]
    met = frozenset(k for k, truth in enumerate(truths) if truth is not Truth.FALSE)
    if Truth.TRUE in truths and len(met) == len(points):
        return _unless_a_false_identity(link, known)
    words, is_hatted = link.chain.words, bool(hats_in(link.left) | hats_in(link.right))
    if explicit and _is_chosen(link, explicit[1], is_hatted, known):
        return _SUPPOSED
    around = link.chain.surroundings()
    for group in around.groups if Truth.TRUE in truths or known.solution.combinations else ():
        chosen = {k: p for k, point in enumerate(points) for p in under([point], group, known)}
        if chosen and all(
            _truth(link, explicit, p, known) is not Truth.FALSE for p in chosen.values()
        ):
            return replace(_RIGHT, covers=frozenset(chosen))
    if explicit and known.solution.combinations and _is_one_of_a_pair(explicit, around, known):
        return _SUPPOSED
    failure = replace(refuted(link, _telling(points, met), _note(explicit)), is_equation=True)
    if failure.status is not Status.FALSE:
        return failure
    edges = {sample.edge for sample in samples}
    whole = {e for e in edges if all(k in met for k, s in enumerate(samples) if s.edge == e)}
    if () in whole and Truth.TRUE in truths:
        doubt = failure.verdict if is_hatted and explicit else None
        return replace(_RIGHT, note="interior_only" * bool(doubt), verdict=doubt, covers=met)
    if whole and explicit and words.have(cues.OTHERWISE) and not around.groups:
        return replace(_RIGHT, covers=met)
    if (
        explicit
        and _is_another_root(explicit, known)
        and (not is_hatted or words.touch(cues.REJECTING))
    ):
        return replace(failure, status=Status.CORRECT, note="other_root", is_equation=False)
    if not explicit and _holds_where_flat(link, known):
        return _RIGHT
    if _need_not_vanish(link, known):
        if words.have(cues.DENYING):
            return _SUPPOSED
        return replace(failure, status=Status.CONDITION, note="no_stationary_point")
    is_simple = explicit and (_is_a_number(explicit[1], known) or explicit[1].op == "at")
    if around.unread and (Truth.TRUE in truths or (is_simple and is_hatted)):
        return Finding(Status.UNCHECKED, "unread_condition")
    if is_simple and not is_hatted:
        return replace(failure, status=Status.CONDITION, note="not_the_estimate")
    return failure


def _note(explicit: tuple[str, Formula] | None) -> str:
    return "not_the_estimate" if explicit else "loses_the_solution"


def _telling(points: Sequence[Point], met: frozenset[int]) -> list[Point]:
    return [point for k, point in enumerate(points) if k not in met] or list(points)


def _truth(
    link: Link, explicit: tuple[str, Formula] | None, point: Point, known: Knowledge
) -> Truth:
    truth = Truth.UNKNOWN
    has_branches = any(part.op == "pm" for part in walk(link.residual))
    for branch in (1, -1)[: 1 + has_branches]:
        sides = [
            on_branch(side, branch) if has_branches else side for side in (link.left, link.right)
        ]
        found = compare(sides[0], "=", sides[1], [point]).truth
        if found is Truth.TRUE:
            return found
        truth = found if found is Truth.FALSE else truth
    if truth is Truth.FALSE and explicit and not has_branches:
        return Truth.TRUE if _is_as_good(*explicit, point, known) else truth
    if (
        truth is Truth.FALSE
        and link.kind is not Kind.CURVATURE
        and _jumps_across(link, point, known)
    ):
        return Truth.TRUE
    return truth


def _is_as_good(name: str, value: Formula, point: Point, known: Knowledge) -> bool:
    """Whether the value is another maximiser, as any point between the middle two may be."""
    if value.indexed or not (known.solution.maximisers or name in known.solution.irregular):
        return False
    moved, likelihood = point.moved({name: point(value)}), known.model.likelihood_symbol
    is_as_high = math.isclose(moved(likelihood), point(likelihood), rel_tol=1e-11)
    return is_as_high and is_possible(known.model, moved)


def _jumps_across(link: Link, point: Point, known: Knowledge) -> bool:
    """At a corner, a slope passes zero without taking that value."""
    residual = link.residual
    for name in known.free(residual):
        if name in known.solution.irregular and not residual.indexed:
            at = point.values[name]
            below, above = (point.moved({name: at + step})(residual) for step in (-1e-3, 1e-3))
            is_jump = abs(below - above) > 0.05 and any(
                part.op in ("indicator", "derivative") or part.is_call("sign")
                for part in walk(residual)
            )
            if is_jump and below * above <= 0:
                return True
    return False


def _unless_a_false_identity(link: Link, known: Knowledge) -> Finding:
    """A miscopied identity can still hold at the estimate, where the faulty term vanishes."""
    left, right, anywhere = link.left, link.right, known.trials.anywhere
    may_be_one = {*known.free(left)} & {*known.free(right)} and link.kind is Kind.PLAIN
    if not may_be_one or any(_is_flat(side, anywhere[:3], known) for side in (left, right)):
        return _RIGHT
    if _can_only_be_an_identity(link, known) or find_slip(
        left, right, lambda a, b: roughly_equal(a, b, anywhere[:3])
    ):
        return refuted(link, anywhere, "not_an_identity")
    return _RIGHT


def _is_flat(side: Formula, points: Sequence[Point], known: Knowledge) -> bool:
    return all(holds(node("derivative", side, sym(n)), "=", ZERO, points) for n in known.free(side))


def _can_only_be_an_identity(link: Link, known: Knowledge) -> bool:
    """No equation to be solved has a score on each side, or on one side what is to be maximised."""
    names, best = known.free(link.left), known.trials.interior
    if hats_in(link.left) | hats_in(link.right) or not known.solved.keys().isdisjoint(names):
        return False
    is_system = link.chain.has_zero and len(known.model.parameters) > 1
    if not is_system and holds(link.left, "=", ZERO, best):
        return True
    return _is_flat(link.left, best, known)


def _is_one_of_a_pair(
    explicit: tuple[str, Formula], around: Surroundings, known: Knowledge
) -> bool:
    """Where only a combination is identified, two values may be a maximiser together."""
    name, value = explicit
    likelihood = known.model.likelihood_symbol
    for other, partner in filter(None, (known.explicit(*e.args) for e in around.equations)):
        both = node("given", likelihood, sym(name), value, sym(other), partner)
        if other != name and holds(both, "=", likelihood, known.trials.at_estimate):
            return True
    return False


def _is_a_number(value: Formula, known: Knowledge) -> bool:
    return not (value.uses_data or known.free(value) or SIZE in walk(value))


def _is_chosen(link: Link, value: Formula, is_hatted: bool, known: Knowledge) -> bool:
    """As in "at p = 0", or "take mu = x_1"."""
    words = link.chain.words
    is_simple = _is_a_number(value, known) or value.op == "at"
    is_led = words.lead_with(cues.SUPPOSING) or words.lead_with(cues.CHOOSING)
    return is_simple and is_led and not is_hatted and not words.lead_with(cues.MAXIMISING)


def _is_another_root(explicit: tuple[str, Formula], known: Knowledge) -> bool:
    candidates = [*known.equations[-4:], *filter(None, [known.evidence.scores.get(explicit[0])])]
    return any(is_root(e, *explicit, known.trials.at_estimate[:3]) for e in candidates)


def _holds_where_flat(link: Link, known: Knowledge) -> bool:
    """Whether it is a form of a score equation whose roots need not be the maximum."""
    if known.trials.interior and not known.solution.irregular:
        return False
    reduced = [node("add", e.args[0], node("neg", e.args[1])) for e in known.solution.equations]
    for form in [*reduced, *known.evidence.scores.values()] if reduced else ():
        if _is_multiple(link.residual, form, known.trials.everywhere[:4]):
            return True
    for name in known.free(link.residual):
        score = known.evidence.scores.get(name)
        found = (
            [roots(score, point, name)[:1] for point in known.trials.at_estimate[:6]]
            if score
            else []
        )
        flat = [replace(point, estimates=point.values) for each in found for point in each]
        if flat and holds(link.left, "=", link.right, flat):
            return True
    return False


def _need_not_vanish(link: Link, known: Knowledge) -> bool:
    """Whether it sets to zero a score that the maximum, at an edge, leaves other than zero."""
    trials, parameters = known.trials, known.model.parameters
    at_an_edge = parameters if all(s.edge for s in trials.samples) else known.solution.irregular
    if link.kind is Kind.SLOPE:
        variables = [part.args[1] for part in walk(link.chain.head) if part.op == "derivative"]
        return any(variable.value in at_an_edge for variable in variables)
    scores = (score for name, score in known.evidence.scores.items() if name in at_an_edge)
    return any(_is_multiple(link.residual, score, trials.everywhere[:4]) for score in scores)


def _is_multiple(first: Formula, second: Formula, points: Sequence[Point]) -> bool:
    return any(roughly_equal(first, side, points) for side in (second, node("neg", second)))


def _without_a_maximum(link: Link, known: Knowledge) -> Finding:
    """An equation must then follow from setting some of the scores to zero."""
    words, residual = link.chain.words, link.residual
    explicit = known.explicit(link.left, link.right)
    points = known.trials.anywhere[:4]
    if link.kind is Kind.SLOPE or any(
        _is_multiple(residual, score, points) for score in known.evidence.scores.values()
    ):
        return _RIGHT
    is_led = words.lead_with(cues.CHOOSING) or words.lead_with(cues.SUPPOSING)
    if explicit and is_led and (not explicit[1].uses_data or explicit[1].op in _ONE_OBSERVATION):
        return _SUPPOSED
    options = [points]
    for name, formula in known.solved.items():
        options.append([point.moved({name: point.each(formula)[0]}) for point in options[-1]])
    for start in (points, options[-1]):
        for name in known.free(residual):
            if (score := known.evidence.scores.get(name)) and name not in known.solved:
                options.append([root for p in start for root in roots(score, p, name)[:1]])
    options = [[replace(p, estimates=p.values) for p in option] for option in options if option]
    for option in reversed(options):
        if all(_truth(link, None, point, known) is Truth.TRUE for point in option):
            return _RIGHT
    if explicit and explicit[0] in known.solution.irregular and not words.have(cues.DENYING):
        return Finding(Status.FALSE, "no_maximum") if hats_in(link.left) else _SUPPOSED
    if (
        explicit
        and explicit[0] in known.evidence.scores
        and known.solution.outcome is Outcome.NO_MAXIMUM
    ):
        score, (name, value) = known.evidence.scores[explicit[0]], explicit
        tried = [[p.moved({name: p.each(value)[0]}) for p in option] for option in options]
        if not words.have(cues.DENYING) and not any(holds(score, "=", ZERO, at) for at in tried):
            return Finding(Status.FALSE, "not_stationary", is_equation=True)
    return Finding(Status.UNCHECKED, "no_estimate")


def iteration(link: Link, known: Knowledge) -> Finding:
    """A step of a numerical method must leave the estimate where it is, and draw points to it."""
    variable, update = link.left.args[0], link.right
    fixed = link.between(variable, update)
    points = known.trials.interior
    if not holds(variable, "=", update, points):
        return refuted(fixed, points, "loses_the_solution")
    if variable.op == "sym":
        rates = [abs(point.each(node("derivative", update, variable))[0]) for point in points]
        if all(rate > 1 for rate in rates):
            return Finding(Status.FALSE, "diverges")
    return Finding(Status.CORRECT)
