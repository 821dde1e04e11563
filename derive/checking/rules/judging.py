"""What kind of statement a link is, and so what it must satisfy."""

from dataclasses import replace

from derive.checking.document import Reading
from derive.checking.formulas.calculus import hats_in, logarithm
from derive.checking.formulas.matrices import matrix
from derive.checking.marks import Status
from derive.checking.rules.equations import equation, iteration
from derive.checking.rules.identities import (
    identity,
    refuted,
    under,
    up_to_a_constant,
    with_support,
)
from derive.checking.rules.inequalities import inequality, lies_at_the_estimate, limit
from derive.checking.rules.links import INEQUALITIES, Finding, Kind, Knowledge, Link, kind_of
from derive.checking.rules.trials import holds, meeting
from derive.checking.surroundings import is_numeric
from derive.checking.text import cues
from derive.judge.verdict import Truth
from derive.notation.tree import INFINITY, STATISTICS, ZERO, equal, hat, walk

_UNCHECKED = Finding(Status.UNCHECKED, "unsupported")


def judged(link: Link, known: Knowledge) -> Finding:
    left, right, relation = link.left, link.right, link.relation
    if left.op == "sym" and right.op == "matrix" and not right.names and not right.uses_data:
        return Finding(Status.CONDITION, "figure")
    if "matrix" in (left.op, right.op):
        return _entry_by_entry(link, known)
    if left.op == "next":
        return iteration(link, known)
    if left.op == "limit":
        body, variable, target = left.args
        return limit(link.between(body, right), [(variable, target, left.value)], known)
    is_the_estimate = left.op == "hat" and relation == "=" and right.op == "best"
    if is_the_estimate and lies_at_the_estimate(right, known) is Truth.FALSE:
        return Finding(Status.FALSE, "not_the_best")
    if not is_numeric(link.residual):
        return _UNCHECKED
    if right == INFINITY and link.first.written.op == "best" and not known.trials.at_estimate:
        return Finding(Status.CORRECT) if known.evidence.is_unbounded else _UNCHECKED
    if relation in INEQUALITIES:
        return _unless_a_special_case(link, inequality(link, known), known)
    if relation in ("to", "up", "down"):
        return _arrow(link, known)
    if relation == "propto" or link.first.constant or link.second.constant:
        return up_to_a_constant(link, known)
    if relation not in ("=", ":=", "~"):
        return _UNCHECKED
    finding = _equality(link, known)
    has_decimals = any(part.op == "decimal" for side in (left, right) for part in walk(side))
    if relation == "~" and not has_decimals and not finding.stands:
        return Finding(Status.UNCHECKED, "approximate")
    return _unless_a_special_case(link, finding, known)


def _unless_a_special_case(link: Link, finding: Finding, known: Knowledge) -> Finding:
    """What fails in general may be said of unusual samples only, as in "if all x_i = 0"."""
    words = link.chain.words
    if finding.stands and not finding.verdict:
        return finding
    if not words.have(cues.CASE) and not link.chain.surroundings().is_in_a_case:
        return finding
    trials, relation = known.trials, link.relation if link.relation in INEQUALITIES else "="
    groups = [
        group
        for group in link.chain.surroundings().groups
        if all(c.uses_data and not known.free(c) for c in group)
        and not meeting(trials.everywhere, group)
    ]
    options = [meeting(trials.degenerate, group) for group in groups]
    if words.have(cues.ALL_ALIKE) and not link.right.uses_data:
        options += [[point] for point in trials.degenerate]
    for points in filter(None, options):
        at_estimate = [point.moved(point.estimates) for point in points if finding.is_equation]
        if holds(link.left, relation, link.right, at_estimate or points):
            if link.right.uses_data:  # Too many wrong formulas are right on such a sample.
                return Finding(Status.UNCHECKED, "special_case")
            return Finding(Status.CORRECT, covers=frozenset())
    return Finding(Status.UNCHECKED, "special_case") if groups and not any(options) else finding


def with_places(reading: Reading, known: Knowledge) -> Reading:
    """An `arg max` that lies at the estimate is the estimate."""
    value = reading.value
    if value.op != "best" or lies_at_the_estimate(value, known) is not Truth.TRUE:
        return reading
    hats = [hat(variable.value) for variable in value.args[1:]]
    return replace(reading, value=matrix([[h] for h in hats]) if hats[1:] else hats[0])


def entries(link: Link) -> list[Link]:
    """A link between matrices or tuples, as links between their entries."""
    left, right = link.left, link.right
    if left.op != "matrix":
        return [] if right.op == "matrix" else [link]
    others = right.args if right.op == "matrix" else (right,) * len(left.args) * (right == ZERO)
    if len(others) != len(left.args):
        return []
    return [link.between(a, b) for a, b in zip(left.args, others, strict=True)]


def _entry_by_entry(link: Link, known: Knowledge) -> Finding:
    if link.relation not in ("=", ":="):
        return _UNCHECKED
    pairs = tuple(equal(part.left, part.right) for part in entries(link))
    around = replace(link.chain.surroundings(), equations=pairs)
    link = replace(link, chain=replace(link.chain, surroundings=lambda: around))
    findings = [judged(part, known) for part in entries(link)]
    failure = next((f for f in findings if f.status is Status.FALSE), None)
    doubt = next((f for f in findings if not f.stands or f.verdict), None)
    return failure or doubt or (findings[0] if findings else _UNCHECKED)


def _equality(link: Link, known: Knowledge) -> Finding:
    left, right, chain = link.left, link.right, link.chain
    is_about_the_estimate = hats_in(left) | hats_in(right) and (
        known.explicit(left, right) or ZERO in (left, right)
    )
    if not is_about_the_estimate and holds(left, "=", right, known.trials.anywhere):
        return with_support(link, known)
    if link.kind is Kind.PLAIN and not known.involved(left, right):
        return _about_the_data(link, known)
    if link.kind is Kind.PLAIN:
        has_names = chain.is_definition or link.first.written.op == "use"
        if has_names and not chain.has_zero and known.free(left) and known.free(right):
            return identity(link, known)
        return equation(link, known)
    if is_about_the_estimate and holds(left, "=", right, known.trials.anywhere):
        return Finding(Status.CORRECT, is_equation=link.kind is Kind.SLOPE)
    if link.kind is Kind.SLOPE and _is_set_to_zero(link, known):
        return equation(link, known)
    finding = identity(link, known)
    if not finding.stands and link.kind is Kind.CURVATURE and right == ZERO:
        at_the_estimate = equation(link, known)
        return at_the_estimate if at_the_estimate.status is Status.CORRECT else finding
    return finding


def _is_set_to_zero(link: Link, known: Knowledge) -> bool:
    kinds = (kind_of(link.left), kind_of(link.right))
    if ZERO in (link.left, link.right) or (
        kinds == (Kind.SLOPE, Kind.SLOPE) and link.chain.has_zero
    ):
        return True
    is_tied = any(condition.value == ("=",) for condition in known.model.space)
    return (
        is_tied
        and not known.involved(link.right)
        and bool(link.right.names - {*known.model.symbols})
    )


def _about_the_data(link: Link, known: Knowledge) -> Finding:
    """With no parameter in it, what is not an identity is an assumption, a figure, or false."""
    left, right, words = link.left, link.right, link.chain.words
    points = known.trials.anywhere
    is_first = not link.chain.position
    is_number = not right.names and not right.uses_data and all(p.op != "size" for p in walk(right))
    is_supposed = words.opens_a_case or words.lead_with(cues.SUPPOSING)
    giving = cues.GIVING if is_number and right != ZERO else cues.RECALLING
    if is_first and is_supposed and not words.lead_with(giving):
        return Finding(Status.CONDITION)
    if is_number and len({round(point.each(left)[0], 9) for point in points}) > 1:
        if left.indexed or not left.names.isdisjoint(known.model.columns):
            return Finding(Status.CONDITION)
        # A compound of statistics that is set to zero is a lemma: sum(x_i - mean) = 0.
        is_lemma = right == ZERO and sum(part.op in STATISTICS for part in walk(left)) > 1
        if is_first and (not is_lemma or words.lead_with(cues.SUPPOSING)):
            return Finding(Status.CONDITION, "figure")
    for group in link.chain.surroundings().groups:
        if holds(left, "=", right, under(points, group, known)):
            return Finding(Status.CORRECT)
    if is_first and (left.indexed or left.op == "at") and words.have(cues.OTHERWISE):
        return Finding(Status.CONDITION)
    return refuted(link, points, "not_an_identity")


def _arrow(link: Link, known: Knowledge) -> Finding:
    """It joins equal expressions, or says what one tends to."""
    left, right = link.left, link.right
    is_variable = not left.uses_data and link.kind is Kind.PLAIN and len(list(walk(left))) < 4
    if is_variable and not link.chain.position and not {*known.free(left)} & {*known.free(right)}:
        return Finding(Status.CONDITION)
    if link.relation == "to" and holds(left, "=", right, known.trials.anywhere):
        return Finding(Status.CORRECT)
    approaches = list(link.chain.surroundings().approaches)
    is_an_end = not known.involved(right) and (right == ZERO or INFINITY in walk(right))
    if approaches or is_an_end or link.relation != "to":
        return limit(link, approaches, known)
    if holds(logarithm(left), "=", right, known.trials.anywhere):
        return Finding(Status.CORRECT)
    finding = identity(replace(link, relation="="), known)
    is_another_quantity = kind_of(right) is not Kind.PLAIN or not known.involved(right)
    return _UNCHECKED if not finding.stands and is_another_quantity else finding
