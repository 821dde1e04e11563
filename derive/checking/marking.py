"""Going through a working once, from its first statement to its last."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial

from derive.checking import cues
from derive.checking.calculus import hats_in
from derive.checking.carrying import Beliefs
from derive.checking.conclusion import Progress
from derive.checking.definitions import Definer
from derive.checking.document import Document, Reading
from derive.checking.evidence import Evidence
from derive.checking.feedback import explained
from derive.checking.generalities import general_truth
from derive.checking.glossary import key_of
from derive.checking.indices import NeedsIndex, Unknown
from derive.checking.inequalities import implication
from derive.checking.judging import entries, judged, with_places
from derive.checking.links import INEQUALITIES, Chain, Finding, Knowledge, Link
from derive.checking.marks import Mark, Marking, Status
from derive.checking.own_data import as_figures
from derive.checking.roles import attempted, in_another_role
from derive.checking.statements import Place, Side, Statement, places_of, statement_of, subject
from derive.checking.surroundings import is_numeric, surroundings_of
from derive.checking.trials import Trials
from derive.deadline import check_time
from derive.errors import DeriveError, message
from derive.judge.verdict import Truth
from derive.notation.tree import ZERO, Formula, rel

_RANK = [
    Status.CORRECT,
    Status.DEFINITION,
    Status.CONDITION,
    Status.FOLLOWS,
    Status.UNCHECKED,
    Status.FALSE,
]
_MOST_EXPLAINED = 20
"""How many false statements get a counterexample, a correction and a slip."""


class Marker:
    def __init__(self, document: Document, evidence: Evidence, multiplier_sign: int) -> None:
        self.document, self.glossary = document, document.glossary
        self.known = Knowledge(evidence, Trials(evidence, multiplier_sign))
        self.definer = Definer(document)
        self.beliefs = Beliefs(self.known)
        self.progress = Progress(self.known, document.prose)
        self.marks: list[Mark] = []
        self.doubts: list[tuple[int, Link, Finding]] = []
        """The marks that stand only if the working reaches its conclusion."""
        self.errors = 0
        self.last_inequality: Formula | None = None

    def run(self) -> Marking:
        for k in range(len(self.document.clauses)):
            check_time()
            self._clause(k)
        missing, unsolved = self.progress.missing()
        for position, link, finding in self.doubts:
            is_firm = finding.note == "no_stationary_point" or finding.status is Status.UNCHECKED
            is_last = all(mark.status is not Status.FALSE for mark in self.marks[position:])
            is_open = not unsolved or {*self.known.involved(link.left, link.right)} & {*unsolved}
            if missing and is_open and (is_firm or is_last):
                note = (
                    "not_the_estimate" if finding.note in ("other_root", "aside") else finding.note
                )
                mark = replace(self.marks[position], status=Status.FALSE, note=note)
                self.marks[position] = explained(
                    mark, link, replace(finding, is_equation=True), self.known
                )
        return Marking(tuple(self.marks), missing, unsolved)

    def _clause(self, k: int) -> None:
        clause = self.document.clauses[k]
        if clause.fault:
            (place,) = places_of(clause, True)
            self.marks.append(
                _mark(place, Status.UNCHECKED, cause=message(f"checking.{clause.fault}"))
            )
            return
        self.definer.position = k
        if not clause.relations:
            self.definer.in_words(k)
        opens = self.definer.opening(k)
        closes = len(clause.relations) > opens and self.definer.closing(k)
        start = len(self.marks)
        if opens and len(clause.relations) == 1 and not self._claimed(k):
            self.marks.append(_mark(places_of(clause, self.document.latex)[0], Status.DEFINITION))
            return
        try:
            self._statement(k, {}, opens, closes)
        except NeedsIndex as needed:
            for member in needed.members:
                self._statement(k, {needed.index: member}, opens, closes)
            self._merge(start, len(needed.members))

    def _claimed(self, k: int) -> Formula | None:
        """The quantity that a new name is evidently meant for, so that its formula is a claim."""
        name = self.document.words[k].subject
        if name and name != "estimate":
            return subject(self.document, name, k)
        head = self.document.written(self.document.clauses[k].sides[0])
        function = head and head.op == "use" and self.glossary.functions.get(key_of(head.args[0]))
        return attempted(function.body, self.known) if function else None

    def _merge(self, start: int, count: int) -> None:
        """One mark for a statement about each of several categories: the worst."""
        marks = self.marks[start:]
        length = len(marks) // count
        self.marks[start:] = [
            max(marks[k::length], key=lambda mark: _RANK.index(mark.status)) for k in range(length)
        ]
        self.doubts = [
            (start + (k - start) % length if k >= start else k, *rest) for k, *rest in self.doubts
        ]  # type: ignore[misc]

    def _statement(self, k: int, bound: Mapping[str, Formula], opens: bool, closes: bool) -> None:
        statement = statement_of(self.document, k, bound)
        premise, self.last_inequality = self.last_inequality, None
        if statement is None:
            return
        words = self.document.words[k]
        chain = Chain(words, cache(partial(surroundings_of, self.document, k)), is_definition=opens)
        sides = statement.sides
        for side in sides:
            side.readings = [
                replace(r, value=with_places(r.value, self.known)) for r in side.readings
            ]
        if (
            opens
            and words.subject not in ("", "estimate")
            and (value := subject(self.document, words.subject, k))
        ):
            sides[0], opens = Side([Reading(value, value)]), False
        chain.has_zero = any(side.readings and side.readings[0].value == ZERO for side in sides)
        if self._is_an_implication(k, statement, premise):
            return
        equals: list[Formula] = []
        for position, relation in enumerate(statement.relations):
            chain.position, place = position, statement.places[position]
            left, right = sides[position : position + 2]
            if (opens and not position) or (closes and position == len(statement.relations) - 1):
                self.marks.append(_mark(place, Status.DEFINITION))
                chain.has_equality = True
                if right.readings:
                    chain.start_with(right.readings[0])
            elif refusal := left.refusal or right.refusal:
                self._unread(k, position, place, refusal)
                equals = []
            else:
                link, finding = self._best_reading(statement, chain)
                right.readings = [link.second, *(r for r in right.readings if r is not link.second)]
                is_equality = relation in ("=", ":=", "to") and finding.status is Status.CORRECT
                equals = [*equals[:1], link.left] if is_equality else []
                self._record(link, finding, place, equals)

    def _unread(self, k: int, position: int, place: Place, refusal: DeriveError) -> None:
        clause = self.document.clauses[k]
        if isinstance(refusal, Unknown) and clause.relations[position : position + 1] == ["="]:
            left, right = clause.sides[position : position + 2]
            truth = general_truth(self.document, left, right, self.known)
            if truth is not Truth.UNKNOWN:
                verdict = (
                    (Status.CORRECT, "")
                    if truth is Truth.TRUE
                    else (Status.FALSE, "not_an_identity")
                )
                self.marks.append(_mark(place, *verdict))
                return
        if isinstance(refusal, Unknown):
            self.definer.undefined.add(refusal.name)
        self.marks.append(_mark(place, Status.UNCHECKED, cause=_cause(refusal)))

    def _is_an_implication(self, k: int, statement: Statement, premise: Formula | None) -> bool:
        """Inequalities that arrows join are steps in solving one, and none is claimed alone."""
        clauses = self.document.clauses
        if len(statement.relations) != 1 or statement.relations[0] not in INEQUALITIES:
            return False
        if not all(
            side.readings and is_numeric(side.readings[0].value) for side in statement.sides
        ):
            return False
        left, right = (side.readings[0].value for side in statement.sides)
        this = self.last_inequality = rel(left, statement.relations[0], right)
        following = clauses[k + 1] if k + 1 < len(clauses) else None
        if premise and clauses[k].arrow in ("iff", "implies") and not hats_in(this):
            finding = implication(premise, this, clauses[k].arrow == "iff", self.known)
            mark = _mark(statement.places[0], finding.status, note=finding.note)
            if not finding.stands and self.errors:
                mark = replace(mark, status=Status.FOLLOWS, note="", origin=self.beliefs.origin)
            self.marks.append(mark)
            return True
        leads_on = (
            following and following.arrow in ("iff", "implies") and len(following.relations) == 1
        )
        if following and leads_on and following.relations[0] in INEQUALITIES:
            self.marks.append(_mark(statement.places[0], Status.CONDITION))
            return True
        return False

    def _best_reading(self, statement: Statement, chain: Chain) -> tuple[Link, Finding]:
        """A statement is right if it is right in any way that it can be read."""
        left, right = statement.sides[chain.position : chain.position + 2]
        relation = statement.relations[chain.position]
        is_two_sided = sum(r in INEQUALITIES for r in statement.relations) > 1
        tried: list[tuple[Link, Finding]] = []
        for first in left.readings[:4]:
            if not chain.position or chain.head == ZERO:
                chain.start_with(first)
            for second in right.readings:
                link = Link(first, relation, second, chain)
                finding = (
                    self.progress.interval(link, is_two_sided)
                    if relation in INEQUALITIES and is_numeric(link.residual)
                    else None
                )
                tried.append((link, finding or judged(link, self.known)))
                if tried[-1][1].status is Status.CORRECT and not tried[-1][1].verdict:
                    return tried[-1]
        link, finding = min(tried, key=lambda pair: _RANK.index(pair[1].status))
        if not chain.position:
            chain.start_with(link.first)
            if finding.status is Status.FALSE and (
                other := in_another_role(self.document, link, self.known)
            ):
                return other
        return link, finding

    def _record(self, link: Link, finding: Finding, place: Place, equals: list[Formula]) -> None:
        known, chain = self.known, link.chain
        if link.first.written.op == "use":
            self.glossary.settled.add(key_of(link.first.written.args[0]))
        if (signature := link.first.signature) and not chain.position:
            signatures = self.glossary.signatures
            signatures[1:] = [*(s for s in signatures[1:] if s != signature), signature]
        if finding.status is Status.FALSE:
            finding = self._excused(link, finding)
        mark = _mark(place, finding.status, note=finding.note)
        if finding.status is Status.FALSE:
            mark = self._error(mark, link, finding)
        elif finding.verdict:
            self.doubts.append((len(self.marks), link, finding))
        elif finding.note == "figure":
            is_list = link.right.op == "matrix"
            known.figures |= (
                as_figures(link.right.args, known.model) if is_list else {link.left: link.right}
            )
        elif (
            chain.origin and finding.status is Status.CORRECT and link.relation not in INEQUALITIES
        ):
            mark = replace(mark, status=Status.FOLLOWS, origin=chain.origin)
            self.beliefs.adopt(link, finding)
        if finding.status is Status.CORRECT and not chain.origin and finding.note != "other_root":
            self._advance(link, finding, equals)
        chain.pinned |= finding.pinned
        chain.has_equality |= link.relation == "="
        chain.is_loose |= bool(link.second.constant) or link.relation == "propto"
        self.marks.append(mark)

    def _advance(self, link: Link, finding: Finding, equals: list[Formula]) -> None:
        if link.relation in INEQUALITIES:
            return
        if link.left.op == "matrix":
            for k, part in enumerate(entries(link)):
                earlier = [side.args[k] for side in equals if len(side.args) == len(link.left.args)]
                self.progress.note(part, finding, earlier)
        elif is_numeric(link.residual):
            if link.chain.covers is not None:
                finding = replace(finding, covers=link.chain.covers)
            link.chain.covers = finding.covers
            self.progress.note(link, finding, equals)
        elif link.left.op == "limit":
            self.progress.note(link.between(link.left.args[0], link.right), finding, [])

    def _excused(self, link: Link, finding: Finding) -> Finding:
        """What fails on our samples may be about the writer's own data, or another estimator."""
        has_data = self.known.figures or self.document.has_numbers
        if has_data and link.has_figures and not self.known.evidence.is_own:
            return Finding(Status.UNCHECKED, "own_data")
        if (
            finding.note == "not_the_estimate"
            and link.chain.words.have(cues.ASIDE)
            and finding.verdict
        ):
            return replace(finding, status=Status.UNCHECKED, note="aside")
        return finding

    def _error(self, mark: Mark, link: Link, finding: Finding) -> Mark:
        chain, beliefs = link.chain, self.beliefs
        if link.left.op == "matrix":
            pairs = ((part, judged(part, self.known)) for part in entries(link))
            link, finding = next(pair for pair in pairs if pair[1].status is Status.FALSE)
        if not is_numeric(link.residual):
            self.errors += 1
            return mark
        if beliefs.explain(link, finding):
            mark = replace(
                mark, status=Status.FOLLOWS, note="", origin=chain.origin or beliefs.origin
            )
        else:
            self.errors += 1
            beliefs.origin = mark.line
            if self.errors <= _MOST_EXPLAINED:
                mark = explained(mark, link, finding, self.known)
        chain.origin = mark.origin or mark.line
        beliefs.adopt(link, finding)
        return mark


def _mark(place: Place, status: Status, note: str = "", cause: str = "") -> Mark:
    return Mark(place.line, place.last_line, place.text, status, note, cause)


def _cause(refusal: DeriveError) -> str:
    """Without the caret, which points into a respelled text."""
    return " ".join(message(refusal.key, **{**refusal.values, "place": " "}).split())
