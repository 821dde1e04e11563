"""Whether a working gets as far as its problem can be taken."""

import math
from collections.abc import Sequence
from itertools import combinations

from derive.algebra.normal import normal, power
from derive.checking.formulas.calculus import hats_in, is_elementary, solved_for, without_hats
from derive.checking.formulas.glossary import MULTIPLIER, Glossary, key_of
from derive.checking.marks import Status
from derive.checking.rules.identities import refuted
from derive.checking.rules.links import Chain, Finding, Kind, Knowledge, Link, kind_of
from derive.checking.rules.trials import holds
from derive.checking.surroundings import is_numeric
from derive.checking.text import cues
from derive.judge.verdict import magnitude
from derive.notation.tree import INFINITY, MINUS_ONE, ZERO, Formula, hat, node, replace, sym, walk
from derive.steps import Outcome

_LEAST_PIVOT = 1e-6


class Progress:
    def __init__(self, known: Knowledge, prose: str) -> None:
        self.known, self.prose = known, prose
        self.results: dict[tuple[str, frozenset[str]], frozenset[int]] = {}
        """For a parameter and those that its formula needs, the samples on which it is right."""
        self.ends: set[tuple[str, int]] = set()
        """The ends of the intervals of maximisers that it has named."""
        self.every = frozenset(range(len(known.trials.samples)))
        self.through: dict[str, Formula] = {}
        """The value of a parameter of which it has estimated only some function so far."""
        self.has_combination = False
        self.is_unbounded = False

    def note(self, link: Link, finding: Finding, equals: Sequence[Formula]) -> None:
        """Take in a true link. `equals` are the earlier sides that its right side is equal to."""
        known = self.known
        has_branches = any(part.op == "pm" for part in walk(link.right))
        for side in equals:
            explicit = known.explicit(side, link.right) or self._indirect(side, link)
            if explicit and not has_branches and MULTIPLIER not in explicit[1].names:
                name, value = explicit
                self.has_combination |= value.uses_data and bool(known.free(value))
                known.solved.setdefault(name, value)
                key = (name, frozenset(known.free(value)))
                covers = self.every if finding.covers is None else finding.covers
                self.results[key] = self.results.get(key, frozenset()) | covers
            for a, b in ((side, link.right), (link.right, side)):
                if known.involved(a) and not a.uses_data and b.uses_data and not known.involved(b):
                    self.has_combination = True
        is_written_out = all(part.op != "apply" for part in walk(link.residual))
        if finding.is_equation or (
            link.kind is Kind.PLAIN and known.involved(link.left, link.right)
        ):
            if is_written_out:
                known.equations.append(self._profiled(link))
            elif link.right == ZERO:
                slope = link.left.args[0] if link.left.op == "given" else link.left
                known.equations += filter(None, [known.written_out.get(slope)])
        elif link.kind is Kind.SLOPE and kind_of(link.right) is Kind.PLAIN:
            known.written_out[link.chain.head] = link.right
        if link.right == INFINITY and link.kind in (Kind.LIKELIHOOD, Kind.LOGARITHM):
            self.is_unbounded = True

    def _profiled(self, link: Link) -> Formula:
        """An estimator among parameters that have no hat stands for its formula in them."""
        solved, hatted = self.known.solved, hats_in(link.left) | hats_in(link.right)
        is_mixed = self.known.free(link.left, link.right) and not self.known.explicit(
            link.left, link.right
        )
        return replace(
            link.residual, {sym(n): solved[n] for n in solved if is_mixed and n in hatted}
        )

    def _indirect(self, side: Formula, link: Link) -> tuple[str, Formula] | None:
        """An estimator that is given by its reciprocal, or through another parameter's."""
        known, written = self.known, link.first.written
        names = known.involved(side)
        if len(names) != 1 or side.uses_data or kind_of(side) is not Kind.PLAIN:
            return None
        if side == hat(names[0]) and names[0] in self.through:
            return names[0], self.through[names[0]]
        if names[0] in known.involved(link.right) or not is_elementary(link.right):
            return None
        value = solved_for(
            names[0], without_hats(side), without_hats(link.right), known.model.facts
        )
        if not value:
            return None
        self.through[names[0]] = value
        is_reciprocal = written.op in ("div", "pow") and normal(side) == power(
            hat(names[0]), MINUS_ONE
        )
        return (names[0], value) if is_reciprocal else None

    def note_candidate(self, name: Formula, chain: Chain) -> None:
        """A new name such as theta_0, or any with a hat, may be given to the estimator."""
        known, value = self.known, chain.head
        stem = Glossary.stem(key_of(name).removeprefix("hat "))
        is_estimator = name.value == "hat" or chain.words.have(cues.MAXIMISING)
        for parameter in (
            known.model.parameters if is_numeric(value) and not known.free(value) else ()
        ):
            is_named = stem == parameter or (is_estimator and len(known.model.parameters) == 1)
            if is_named and holds(sym(parameter), "=", value, known.trials.at_estimate):
                self.results[parameter, frozenset()] = self.every

    def interval(self, link: Link, is_two_sided: bool) -> Finding | None:
        """A bound on a parameter that has a whole interval of maximisers."""
        known, words = self.known, link.chain.words
        is_bound = link.relation[0] in "<>" and is_numeric(link.residual)
        explicit = known.explicit(link.left, link.right) if is_bound else None
        if not explicit or explicit[0] not in known.solution.maximisers:
            return None
        name, bound = explicit
        is_left = name in known.involved(link.left)
        end = int((link.relation[0] == "<") == is_left)
        best = known.solution.maximisers[name][end]
        is_hatted = bool(hats_in(link.left) | hats_in(link.right))
        is_claim = is_two_sided and (
            is_hatted or (words.have(cues.MAXIMISING) and words.have(cues.ANY))
        )
        if holds(bound, "=", best, known.trials.at_estimate):
            if is_hatted or cues.ANY.search(self.prose):
                self.ends.add((name, end))
            return Finding(Status.CORRECT if is_claim else Status.CONDITION)
        if is_claim and bound.uses_data:
            return refuted(link.between(best, bound), known.trials.at_estimate, "wrong_end")
        return None

    def determined(self) -> set[str]:
        known = self.known
        count = len(known.trials.samples)
        found = {name for name in known.model.parameters if {(name, 0), (name, 1)} <= self.ends}
        for _ in known.model.parameters:
            covered: dict[str, set[int]] = {}
            for (name, needs), covers in self.results.items():
                if needs <= found:
                    covered.setdefault(name, set()).update(covers)
            found |= {name for name, covers in covered.items() if len(covers) == count}
        return found

    def missing(self) -> tuple[str, tuple[str, ...]]:
        """The kind of conclusion that it lacks, and the parameters concerned."""
        solution = self.known.solution
        found = self.determined()
        left = tuple(name for name in solution.model.parameters if name not in found)
        if solution.outcome is Outcome.NO_MAXIMUM or not self.known.trials.at_estimate:
            is_said = self.is_unbounded or bool(cues.NO_MAXIMUM.search(self.prose))
            return "" if is_said else "no_maximum", ()
        if solution.outcome is Outcome.NOT_IDENTIFIABLE:
            is_worked = self.known.equations or all(c.op != "rel" for c in solution.combinations)
            is_said = bool(is_worked and cues.NOT_IDENTIFIABLE.search(self.prose))
            return "" if self.has_combination or is_said else "combination", ()
        if solution.outcome is Outcome.NOT_UNIQUE:
            ends = {(name, end) for name in solution.maximisers for end in (0, 1)}
            is_said = bool(ends or cues.ANY.search(self.prose))
            if not ends <= self.ends or not is_said:
                return "set", ()
        if not left or (solution.outcome is not Outcome.CLOSED_FORM and self._is_reduced(left)):
            return "", ()
        return "equation" if solution.unknowns else "estimator", left

    def _is_reduced(self, left: tuple[str, ...]) -> bool:
        """Whether its equations pin down what is left, in as few unknowns as can be."""
        known = self.known
        unknowns = min(len(known.solution.unknowns) or len(left), len(left))
        if known.solution.outcome is Outcome.NOT_UNIQUE and not known.solution.unknowns:
            return False
        equations = list(dict.fromkeys(e for e in known.equations if not e.indexed))
        slopes = [({*known.free(e)} & {*left}, self._slopes(e, left)) for e in equations]
        if _rank([row for _, row in slopes]) < len(left):
            return False
        # The equations of a regression are by custom left as they are.
        if unknowns == len(left) or known.model.covariates or cues.NUMERICAL.search(self.prose):
            return True
        return any(
            _rank([row for names, row in slopes if names <= {*chosen}]) >= unknowns
            for chosen in combinations(left, unknowns)
        )

    def _slopes(self, residual: Formula, names: Sequence[str]) -> list[float]:
        trials = self.known.trials
        point = (trials.interior or trials.at_estimate)[0]
        size = magnitude(point, residual) or 1.0
        row = [point(node("derivative", residual, sym(name))) / size for name in names]
        scales = [abs(point.values[name]) + 0.1 for name in names]
        return [
            v * scale if math.isfinite(v) else 0.0 for v, scale in zip(row, scales, strict=True)
        ]


def _rank(rows: list[list[float]]) -> int:
    rank = 0
    while rows:
        size, k, pivot = max((abs(v), k, row) for row in rows for k, v in enumerate(row))
        if size < _LEAST_PIVOT:
            break
        rows = [
            [a - b * row[k] / pivot[k] for a, b in zip(row, pivot, strict=True)] for row in rows
        ]
        rank += 1
    return rank
