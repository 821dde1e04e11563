"""Links that must hold whatever the parameters are."""

from collections.abc import Iterator, Sequence

from derive.checking.document import ADDED, FACTOR
from derive.checking.formulas.calculus import given, hats_in
from derive.checking.marks import Status
from derive.checking.rules.constants import (
    differ_by_constant,
    is_dropped,
    is_positive_multiple,
    paired,
)
from derive.checking.rules.links import Finding, Kind, Knowledge, Link, kind_of
from derive.checking.rules.trials import compare, holds, meeting
from derive.checking.text import cues
from derive.judge.verdict import Truth, Verdict
from derive.notation.tree import (
    INFINITY,
    ZERO,
    Formula,
    call,
    hat,
    node,
    replace,
    rewrite,
    sym,
    walk,
)
from derive.notation.value import Point

_NOTHING = (ZERO, node("neg", INFINITY))


def refuted(link: Link, points: Sequence[Point], note: str, relation: str = "=") -> Finding:
    """The last word on a link that no reading could save. It is taken at high precision."""
    left, right = link.left, link.right
    verdict = compare(left, relation, right, points, hasty=False)
    if verdict.truth is Truth.TRUE:
        return Finding(Status.CORRECT)
    if verdict.truth is Truth.UNKNOWN:
        sides = [(p, (p.each(left)[0], p.each(right)[0])) for p in points]
        ranks = any(part.op in ("order", "at") for part in walk(link.residual))
        lopsided = [(p, (a, b)) for p, (a, b) in sides if a == a and b != b]
        if ranks or not lopsided or len(lopsided) < len(sides):
            return Finding(Status.UNCHECKED, "no_value")
        verdict = Verdict(Truth.FALSE, *lopsided[0])
    return Finding(Status.FALSE, note, verdict, tuple(points))


def with_support(link: Link, known: Knowledge) -> Finding:
    """An identity between sides that both say where they vanish must hold there too."""
    outside = known.trials.outside
    kind = kind_of(link.left)
    is_whole = kind is Kind.LIKELIHOOD or (kind is Kind.LOGARITHM and INFINITY in walk(link.right))
    if not (outside and _is_gated(link.right, known) and (is_whole or _is_gated(link.left, known))):
        return Finding(Status.CORRECT)
    if compare(link.left, "=", link.right, outside).truth is not Truth.FALSE:
        return Finding(Status.CORRECT)
    for group in link.chain.surroundings().groups:
        if compare(link.left, "=", link.right, meeting(outside, group)).truth is not Truth.FALSE:
            return Finding(Status.CORRECT)
    return refuted(link, outside, "wrong_support")


def _is_gated(formula: Formula, known: Knowledge) -> bool:
    conditions = (part for part in walk(formula) if part.op == "rel")
    return any(part.uses_data and known.free(part) for part in conditions)


def identity(link: Link, known: Knowledge) -> Finding:
    """For a link that has failed as it stands: the ways in which a writer may still mean it."""
    trials, left, right = known.trials, link.left, link.right
    for pinned, a, b, points in substitutions(link, known):
        if holds(a, "=", b, points):
            return Finding(Status.CORRECT, pinned=pinned)
    around = link.chain.surroundings()
    vanishes = right in _NOTHING and link.kind in (Kind.LIKELIHOOD, Kind.LOGARITHM)
    is_the_rest = cues.THE_REST.match(link.chain.words.after) or link.chain.words.lead_with(
        cues.THE_REST
    )
    is_last_row = link.chain.position and link.chain.words.have(cues.THE_REST)
    if vanishes and trials.outside and (is_the_rest or is_last_row):
        return Finding(Status.CONDITION)
    for group in (g for g in around.groups if not _hides_a_parameter(g, link, known)):
        points = trials.everywhere + trials.outside * vanishes
        if holds(left, "=", right, under(points, group, known)):
            return Finding(Status.CORRECT)
    if vanishes and (trials.outside or (not link.left.uses_data and known.free(left))):
        is_hedged = link.chain.words.have(cues.OTHERWISE) or link.chain.words.have(cues.IN_PART)
        about_data = [g for g in around.groups if any(c.uses_data and known.free(c) for c in g)]
        if (trials.outside and not about_data) or (is_hedged and not around.groups):
            return Finding(Status.CONDITION)
    if link.kind in (Kind.LIKELIHOOD, Kind.LOGARITHM) and not vanishes:
        for pinned, a, b, points in [
            (frozenset[str](), left, right, []),
            *substitutions(link, known, True),
        ]:
            if _drops_a_constant(link, a, b, points or trials.everywhere, pinned, known):
                return Finding(Status.CORRECT, "constant_dropped", pinned=pinned)
    if around.unread or (vanishes and around.groups and not trials.outside):
        return Finding(Status.UNCHECKED, "unread_condition")
    return refuted(link, trials.anywhere, "not_an_identity")


def _hides_a_parameter(group: Sequence[Formula], link: Link, known: Knowledge) -> bool:
    """A formula in a parameter is not right just because it is right at the value named nearby."""
    settings = [c for c in group if c.value == ("=",)]
    is_set = {name for setting in settings for name in known.involved(setting.args[0])}
    is_evaluated = link.chain.words.have(cues.AT_THE_ESTIMATE) or not any(map(hats_in, settings))
    if link.kind is Kind.CURVATURE and is_evaluated:
        return False
    return not is_set.isdisjoint(known.free(link.right))


def under(points: Sequence[Point], group: Sequence[Formula], known: Knowledge) -> list[Point]:
    """The points that meet some conditions. One such as `mu = 0` moves them there."""
    for condition in group:
        setting = condition.op == "rel" and condition.value == ("=",)
        if setting and (explicit := known.explicit(*condition.args)):
            points = [p.moved({explicit[0]: p.each(explicit[1])[0]}) for p in points]
        elif setting and condition.args[0].op == "sym" and not condition.args[1].indexed:
            points = [p.moved({condition.args[0].value: p(condition.args[1])}) for p in points]
    return meeting(points, group)


def _drops_a_constant(
    link: Link,
    left: Formula,
    right: Formula,
    points: Sequence[Point],
    pinned: frozenset[str],
    known: Knowledge,
) -> bool:
    if link.kind is Kind.LIKELIHOOD:
        if link.chain.head.op == "apply" and link.chain.head.value == "f":
            return False  # A density has no constant to spare.
        left, right = call("log", left), call("log", right)
    if not known.free(right):
        return False
    left, right, points = _without_estimates(left, right, list(points))
    for varying in _varying(link, known, pinned)[:1]:
        pairs = _pairs(points, varying, pinned, known)
        if differ_by_constant(left, right, pairs, "add").truth is Truth.TRUE:
            return is_dropped(left, right, known.solution, varying, points[::4])
    return False


def _pairs(
    points: Sequence[Point], varying: Sequence[str], pinned: frozenset[str], known: Knowledge
) -> list[Point]:
    return paired(points, [*varying, *(name for name in known.model.parameters if name in pinned)])


def _varying(link: Link, known: Knowledge, pinned: frozenset[str]) -> list[list[str]]:
    """The parameters that a constant must be free of, in the readings that the words allow."""
    names = [name for name in known.free(link.left, link.right) if name not in pinned]
    listed = known.free(*link.chain.signature)
    found = [[name for name in names if name in listed] or names]
    if link.chain.words.have(cues.HOLDING_OTHERS) and link.chain.words.lead_with(
        cues.ONE_AT_A_TIME
    ):
        found += [[name] for name in known.free(link.right)]
    return found


def up_to_a_constant(link: Link, known: Knowledge) -> Finding:
    """A link with the sign of proportion, or with a constant that is not spelled out."""
    constants = {link.first.constant, link.second.constant}
    is_proportion = link.relation == "propto"
    is_logarithm = link.kind is Kind.LOGARITHM or link.left.is_call("log")
    operation = "add" if ADDED in constants or (is_logarithm and FACTOR not in constants) else "div"
    plain = (frozenset[str](), link.left, link.right, known.trials.everywhere)
    for pinned, left, right, points in [plain, *substitutions(link, known, True)]:
        left, right, points = _without_estimates(left, right, points)
        for varying in _varying(link, known, pinned):
            pairs = _pairs(points, varying, pinned, known)
            if (
                not varying
                or differ_by_constant(left, right, pairs[::2], operation).truth is Truth.TRUE
            ):
                if operation == "add" or link.kind is Kind.SLOPE or _same_sign(left, right, points):
                    return _gated_proportion(link, known, pinned)
            elif is_proportion and is_logarithm and is_positive_multiple(left, right, pairs):
                return Finding(Status.CORRECT, pinned=pinned)
        if is_proportion and link.kind is Kind.SLOPE and _same_sign(left, right, points):
            return Finding(Status.CORRECT, "same_sign", pinned=pinned)
    left, right, points = _without_estimates(*plain[1:])
    pairs = paired(points, _varying(link, known, frozenset())[0])
    verdict = differ_by_constant(left, right, pairs, operation, hasty=False)
    if verdict.truth is Truth.FALSE and (left, right) != (link.left, link.right):
        return Finding(Status.FALSE, f"not_constant_{operation}")
    if verdict.truth is Truth.FALSE:
        return Finding(Status.FALSE, f"not_constant_{operation}", verdict, tuple(pairs[:3]))
    return refuted(link, known.trials.anywhere, "not_an_identity")


def _without_estimates(
    left: Formula, right: Formula, points: list[Point]
) -> tuple[Formula, Formula, list[Point]]:
    """With the hats as ordinary symbols, since the second half of a pair takes their place."""
    table = {hat(name): sym(f"^{name}") for name in hats_in(left) | hats_in(right)}
    if table:
        points = [p.moved({f"^{n}": value for n, value in p.estimates.items()}) for p in points]
    return replace(left, table), replace(right, table), points


def _gated_proportion(link: Link, known: Knowledge, pinned: frozenset[str]) -> Finding:
    """What is proportional to the likelihood, indicators and all, vanishes where it does."""
    if link.kind is Kind.LIKELIHOOD and _is_gated(link.right, known):
        whole = known.model.likelihood_symbol
        if not (found := with_support(link.between(whole, link.right), known)).stands:
            return found
    return Finding(Status.CORRECT, pinned=pinned)


def _same_sign(left: Formula, right: Formula, points: Sequence[Point]) -> bool:
    return holds(node("mul", left, right), ">=", ZERO, points)


def substitutions(
    link: Link, known: Knowledge, widely: bool = False
) -> Iterator[tuple[frozenset[str], Formula, Formula, list[Point]]]:
    """The link with earlier results put in, for parameters that one side no longer mentions."""
    left, right, chain = link.left, link.right, link.chain
    hatted = hats_in(left) | hats_in(right) | hats_in(chain.head)
    found = known.solved.keys() | hatted
    lost = {*known.free(left)} ^ {*known.free(right)}
    options = [chain.pinned | (lost & found)]
    if chain.words.have(cues.AT_THE_ESTIMATE) and link.kind is Kind.CURVATURE:
        options.append(frozenset(known.solved))
    points = known.trials.everywhere if widely else known.trials.anywhere
    moving = [name for name, value in known.solved.items() if known.free(value)]
    for pinned in dict.fromkeys(options):
        if pinned and known.trials.at_estimate:
            yield (
                pinned,
                left,
                right,
                [p.moved({n: p.estimates[n] for n in pinned}) for p in points],
            )
        if (pinned | hatted) & {*moving} or (pinned and not known.trials.at_estimate):
            moved = [_on_the_profile(point, pinned, hatted, known) for point in points]
            yield pinned, left, right, moved
            inside = [_profiled(side, pinned | hatted, known) for side in (left, right)]
            yield pinned, inside[0], inside[1], moved


def _on_the_profile(
    point: Point, pinned: frozenset[str], hatted: set[str], known: Knowledge
) -> Point:
    """With some parameters at the best values that go with the others."""
    names = [name for name in known.model.parameters if name in pinned | hatted]
    best = point.moved({name: point.estimates[name] for name in names})
    for name in [name for name in names if name in known.solved] * len(names):
        best = best.moved({name: best.each(known.solved[name])[0]})
    values = {**point.values, **{name: best.values[name] for name in pinned}}
    estimates = {**point.estimates, **{name: best.values[name] for name in names}}
    return Point(values, point.data, estimates, point.functions)


def _profiled(formula: Formula, names: frozenset[str], known: Knowledge) -> Formula:
    """With the results put into the likelihood before it is differentiated."""

    def put_in(part: Formula) -> Formula:
        if part.op == "apply":
            for name in (name for name in reversed(known.solved) if name in names):
                part = given(part, {name: known.solved[name]})
        return part

    return rewrite(formula, put_in)
