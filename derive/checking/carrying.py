"""What the writer believes after an error, so that later lines are not blamed for it again."""

from collections.abc import Iterator
from dataclasses import replace

from derive.checking.formulas.calculus import hats_in, without_hats
from derive.checking.rules.constants import differ_by_constant, paired
from derive.checking.rules.links import INEQUALITIES, Finding, Kind, Knowledge, Link
from derive.checking.rules.roots import roots
from derive.checking.rules.trials import holds, is_root
from derive.judge.verdict import Truth
from derive.notation.tree import ZERO, Formula, call, node, sym
from derive.notation.value import Point

_REMEMBERED = 3


class Beliefs:
    def __init__(self, known: Knowledge) -> None:
        self.known = known
        self.quantities: dict[Formula, Formula] = {}
        """The likelihood, its logarithm or a derivative, and what the writer takes it to be."""
        self.zeros: list[Formula] = []
        self.values: dict[str, Formula] = {}
        self.origin: int | None = None
        """The line of the latest error."""

    def adopt(self, link: Link, finding: Finding) -> None:
        """The link is wrong, or carries an error, and the writer goes on from it."""
        known, head = self.known, link.chain.head
        if finding.is_equation:
            self.zeros.append(link.residual)
            if explicit := known.explicit(link.left, link.right):
                self.values[explicit[0]] = explicit[1]
        elif link.relation not in INEQUALITIES and not hats_in(head) and link.right != ZERO:
            value = link.right
            head, value = (head.args[0], node("neg", value)) if head.op == "neg" else (head, value)
            if head == known.model.likelihood_symbol:
                head, value = call("log", head), call("log", value)
            self.quantities[head] = value
            if link.kind is Kind.SLOPE:
                self.zeros.append(without_hats(value))
            elif head == call("log", known.model.likelihood_symbol):
                self.zeros += [node("derivative", value, sym(n)) for n in known.free(value)]

    def explain(self, link: Link, finding: Finding) -> bool:
        """Whether a false link would be right if the earlier errors were."""
        if self.origin is None:
            return False
        if link.chain.origin and link.kind is Kind.SLOPE and link.right == ZERO:
            return True
        left, right = self._believed(link.left), self._believed(link.right)
        relation = link.relation if link.relation in INEQUALITIES else "="
        anywhere = self.known.trials.anywhere[:4]
        if finding.is_equation:
            residual = without_hats(node("add", left, node("neg", right)))
            explicit = self.known.explicit(left, right)
            return self._follows(residual, explicit) or bool(explicit and self._is_best(*explicit))
        options = [anywhere, self._at_believed_values(anywhere)]
        if any(holds(left, relation, right, points) for points in options):
            return True
        if link.kind is not Kind.LOGARITHM or (left, right) == (link.left, link.right):
            return False
        pairs = paired(self.known.trials.everywhere[:8], self.known.model.parameters)
        is_loose = link.relation == "propto" or bool(link.second.constant)
        return is_loose and differ_by_constant(left, right, pairs, "add").truth is Truth.TRUE

    def _believed(self, formula: Formula) -> Formula:
        likelihood = self.known.model.likelihood_symbol
        logarithm = self.quantities.get(call("log", likelihood))

        def swap(part: Formula) -> Formula:
            if part in self.quantities:
                return self.quantities[part]
            if part.op == "derivative" and len(part.args) > 2:
                lower = swap(node("derivative", *part.args[:-1]))
                if lower.op != "derivative":
                    return node("derivative", lower, part.args[-1])
            if part == likelihood and logarithm:
                return call("exp", logarithm)
            return part.with_args(tuple(map(swap, part.args)))

        return swap(formula)

    def _at_believed_values(self, points: list[Point], but: str = "") -> list[Point]:
        for name, value in self.values.items():
            if name != but:
                points = [point.moved({name: point.each(value)[0]}) for point in points]
        return [replace(point, estimates=point.values) for point in points]

    def _is_best(self, name: str, value: Formula) -> bool:
        """Whether the likelihood, as the writer has it, peaks at an edge there."""
        believed = self.quantities.get(call("log", self.known.model.likelihood_symbol))
        if not believed or name not in self.known.solution.irregular or believed.indexed:
            return False
        for point in self.known.trials.at_estimate[:3]:
            at = point.each(value)[0]
            peak, *beside = (point.moved({name: at + step})(believed) for step in (0, -0.01, 0.01))
            if not all(peak > height for height in beside):
                return False
        return True

    def _follows(self, residual: Formula, explicit: tuple[str, Formula] | None) -> bool:
        known = self.known
        starts = (known.trials.at_estimate or known.trials.anywhere)[:3]
        anywhere = known.trials.anywhere[:3]
        for zero in self._sources():
            if any(holds(residual, "=", side, anywhere) for side in (zero, node("neg", zero))):
                return zero in self.zeros
            for name in [explicit[0]] if explicit else known.free(residual):
                if name not in known.free(zero) or zero.indexed:
                    continue
                if zero not in self.zeros and not self.values.keys() - {name}:
                    continue
                believed = [self._at_believed_values(starts, name)] * bool(
                    self.values.keys() - {name}
                )
                for points in (*believed, starts):
                    if self._shares_a_root(zero, residual, name, explicit, points):
                        return True
        return False

    def _shares_a_root(
        self,
        zero: Formula,
        residual: Formula,
        name: str,
        explicit: tuple[str, Formula] | None,
        points: list[Point],
    ) -> bool:
        results = {**self.known.solved, **self.values}
        for other, value in results.items():
            if other != name and name in value.names and other not in self.known.free(residual):
                zero = node("given", zero, sym(other), value)
        if explicit:
            return is_root(zero, *explicit, points)
        found = filter(None, (roots(zero, point, name) for point in points))
        shared = (any(holds(residual, "=", ZERO, [root]) for root in each) for each in found)
        return next(shared, False) and all(shared)

    def _sources(self) -> Iterator[Formula]:
        yield from reversed(self.zeros[-_REMEMBERED:])
        if self.values:
            yield from self.known.evidence.scores.values()
