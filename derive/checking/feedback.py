"""What to tell the writer of a false statement: a counterexample, the right line, the slip."""

from dataclasses import replace

from derive.algebra.layout import written
from derive.algebra.normal import normal
from derive.checking.formulas.calculus import hats_in, is_elementary, spelled_out, with_hats
from derive.checking.formulas.glossary import MULTIPLIER
from derive.checking.marks import Counterexample, Mark
from derive.checking.rules.constants import change
from derive.checking.rules.links import INEQUALITIES, Finding, Kind, Knowledge, Link, kind_of
from derive.checking.rules.slips import Slip, find_slip
from derive.checking.rules.trials import holds, roughly_equal
from derive.notation.tree import ZERO, Formula, equal, hat, rel, walk
from derive.stages.properties.statistics import with_roots

_REVERSED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}


def explained(mark: Mark, link: Link, finding: Finding, known: Knowledge) -> Mark:
    mark = replace(mark, counterexample=_counterexample(link, finding, known))
    if link.relation in INEQUALITIES and finding.note != "wrong_end":
        turned = _REVERSED.get(link.relation)
        if turned and holds(link.left, turned, link.right, finding.points):
            return replace(mark, slip="direction", correction=rel(link.left, turned, link.right))
        return mark
    if finding.note == "wrong_end":
        name = next(name for name in known.involved(link.left, link.right))
        low, high = known.solution.maximisers[name]
        return replace(mark, correction=Formula("rel", (low, hat(name), high), ("<=", "<=")))
    slip = _slip(link, finding)
    if slip:
        mark = replace(mark, slip=slip.kind, slots={"was": slip.was, "right": slip.should_be})
    correction = _correction(link, finding, slip, known)
    return replace(mark, correction=correction and with_roots(correction))


def _counterexample(link: Link, finding: Finding, known: Knowledge) -> Counterexample | None:
    if not finding.verdict or not (point := finding.verdict.point):
        return None
    sides, model = (link.left, link.right), known.model
    is_pair = finding.note.startswith("not_constant")
    names = link.left.names | link.right.names
    if link.kind is not Kind.PLAIN:
        names |= {*model.constants}
    parts = [part for side in sides for part in walk(side)]
    uses_data = finding.is_equation or any(
        part.uses_data or part.op in ("hat", "size") or (part.op, part.value) == ("apply", "L")
        for part in parts
    )
    data = {name: tuple(point.data[name]) for name in model.columns if uses_data}
    shown = [*model.symbols, *[MULTIPLIER] * (MULTIPLIER in point.values)]
    hatted = point.estimates.keys() if is_pair else hats_in(link.left) | hats_in(link.right)
    values = {}
    for name in (name for name in shown if name in names):
        value = point.values[name]  # Beside its column, a plain x is named by its position.
        values[f"{name}_{data[name].index(value) + 1}" if value in data.get(name, ()) else name] = (
            value
        )
    return Counterexample(
        data,
        values,
        {name: point.estimates[name] for name in model.parameters if name in hatted},
        finding.verdict.sides,
    )


def _slip(link: Link, finding: Finding) -> Slip | None:
    points = finding.points[:4]
    if not points:
        return None
    if finding.note.startswith("not_constant"):
        varying, operation = list(points[0].estimates), finding.note.rpartition("_")[2]
        return find_slip(
            link.left,
            link.right,
            lambda a, b: roughly_equal(
                change(a, varying, operation), change(b, varying, operation), points
            ),
        )
    if link.left.op == "given" and link.kind is Kind.SLOPE:
        return None  # Any multiple of the right side would vanish at the estimate too.
    is_lone = link.left.op in ("sym", "hat") or link.kind is not Kind.PLAIN
    both = finding.is_equation and not (is_lone and link.right != ZERO)

    def is_true(left: Formula, right: Formula) -> bool:
        return roughly_equal(left, right, points) and holds(left, "=", right, finding.points)

    return find_slip(link.left, link.right, is_true, both)


def _correction(
    link: Link, finding: Finding, slip: Slip | None, known: Knowledge
) -> Formula | None:
    if slip and link.relation != "propto" and not link.second.constant:
        is_later = link.chain.position and slip.left is link.left and not finding.is_equation
        return slip.right if is_later else equal(slip.left, slip.right)
    if finding.is_equation:
        return _right_equation(link, known)
    left = link.left if kind_of(link.left) is not Kind.PLAIN else link.chain.head
    value = spelled_out(left, known.solution)
    if kind_of(left) is Kind.PLAIN or not is_elementary(value) or finding.note == "wrong_support":
        return None
    return equal(left, value if value.op == "prod" else written(normal(value)))


def _right_equation(link: Link, known: Knowledge) -> Formula | None:
    solution, names = known.solution, known.involved(link.left, link.right)
    explicit = known.explicit(link.left, link.right)
    if combinations := [c for c in solution.combinations if c.op == "rel"]:
        return with_hats(combinations[0], known.model.parameters)
    if explicit and (estimator := solution.estimators.get(explicit[0])):
        return equal(hat(explicit[0]), with_hats(estimator, known.model.parameters))
    if solution.equations and {*names} <= {*solution.unknowns}:
        return solution.equations[0]
    scores = [score for name, score in known.evidence.scores.items() if name in names]
    is_regular = len(scores) == 1 and names[0] not in solution.irregular
    return equal(written(scores[0]), ZERO) if is_regular and known.trials.at_estimate else None
