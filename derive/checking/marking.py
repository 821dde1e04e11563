"""Going through a working once, from its first statement to its last."""

from collections.abc import Mapping
from functools import cache, partial

from derive.checking.definitions import Definer
from derive.checking.document import Document, Reading
from derive.checking.evidence import Evidence
from derive.checking.formulas.calculus import hats_in
from derive.checking.formulas.glossary import key_of
from derive.checking.formulas.indices import NeedsIndex, Unknown
from derive.checking.ledger import Ledger
from derive.checking.marks import Marking, Status
from derive.checking.rules.generalities import general_truth
from derive.checking.rules.inequalities import implication
from derive.checking.rules.judging import judged, with_places
from derive.checking.rules.links import INEQUALITIES, Chain, Finding, Knowledge, Link
from derive.checking.rules.roles import attempted, in_another_role
from derive.checking.rules.trials import Trials
from derive.checking.statements import Side, Statement, places_of, statement_of, subjects
from derive.checking.surroundings import is_numeric, surroundings_of
from derive.checking.text import cues
from derive.deadline import check_time
from derive.errors import DeriveError, message
from derive.judge.verdict import Truth
from derive.notation.tree import ZERO, Formula, rel

_GENERAL = ("=", "<=", ">=")
_ARROWS = ("iff", "implies")
_MOST_LEFT_READINGS = 4


class Marker:
    def __init__(self, document: Document, evidence: Evidence, reading: int) -> None:
        """Reading 1 takes the other way to read a definition, and a multiplier's other sign."""
        self.document, self.glossary = document, document.glossary
        self.known = Knowledge(evidence, Trials(evidence, -1 if reading else 1))
        self.definer = Definer(document, reading)
        self.ledger = Ledger(document, self.known)
        self.last_inequality: Formula | None = None

    def run(self) -> Marking:
        for k in range(len(self.document.clauses)):
            check_time()
            self._clause(k)
        return self.ledger.closed()

    def _clause(self, k: int) -> None:
        clause, ledger = self.document.clauses[k], self.ledger
        if clause.fault:
            cause = message(f"checking.{clause.fault}")
            ledger.add(places_of(clause, True)[0], Status.UNCHECKED, cause=cause)
            return
        self.definer.position = k
        if cues.RANKED.match(self.document.words[k].after):
            self.definer.ranks_in_words(k)
        if not clause.relations:
            self.definer.in_words(k)
        opens = self.definer.opening(k)
        closes = len(clause.relations) > opens and self.definer.closing(k)
        claimed = self._claimed(k) if opens else []
        start = len(ledger.marks)
        try:
            self._statement(k, {}, claimed, (opens and not claimed, closes))
        except NeedsIndex as needed:
            for member in needed.members:
                self._statement(k, {needed.index: member}, claimed, (opens and not claimed, closes))
            ledger.merge(start, len(needed.members))

    def _claimed(self, k: int) -> list[Reading]:
        """What a new name is evidently meant for, so that its formula is a claim."""
        if self.document.words[k].subject not in ("", "estimate"):
            return subjects(self.document, k)
        head = self.document.written(self.document.clauses[k].sides[0])
        function = head and head.op == "use" and self.glossary.functions.get(key_of(head.args[0]))
        quantity = attempted(function.body, self.known) if function else self.definer.root_of(k)
        return [Reading(quantity, quantity)] if quantity else []

    def _statement(
        self,
        k: int,
        bound: Mapping[str, Formula],
        claimed: list[Reading],
        defines: tuple[bool, bool],
    ) -> None:
        """`defines` says whether the first link, and whether the last, introduces a name."""
        statement = statement_of(self.document, k, bound)
        premise, self.last_inequality = self.last_inequality, None
        if statement is None or self._is_an_implication(k, statement, premise):
            return
        sides, last = statement.sides, len(statement.relations) - 1
        sides[0] = Side(claimed) if claimed else sides[0]
        for side in sides:
            side.readings = [with_places(reading, self.known) for reading in side.readings]
        chain = Chain(self.document.words[k], cache(partial(surroundings_of, self.document, k)))
        chain.is_definition = defines[0]
        chain.has_zero = any(side.readings and side.readings[0].value == ZERO for side in sides)
        equals: list[Formula] = []
        for position, relation in enumerate(statement.relations):
            chain.position, (left, right) = position, sides[position : position + 2]
            if (defines[0] and not position) or (defines[1] and position == last):
                self._definition(statement, chain)
            elif refusal := left.refusal or right.refusal:
                self._unread(statement, chain, refusal)
                equals = []
            else:
                link, finding = self._best_reading(statement, chain)
                right.readings = [link.second, *(r for r in right.readings if r is not link.second)]
                is_equality = relation in ("=", ":=", "to") and finding.status is Status.CORRECT
                equals = [*equals[:1], link.left] if is_equality else []
                self._settle_names(link)
                self.ledger.record(link, finding, statement.places[position], equals)

    def _definition(self, statement: Statement, chain: Chain) -> None:
        self.ledger.add(statement.places[chain.position], Status.DEFINITION)
        name, body = statement.sides[chain.position : chain.position + 2]
        chain.has_equality = True
        if name.readings and body.readings:
            chain.start_with(body.readings[0])
            self.ledger.progress.note_candidate(name.readings[0].written, chain)

    def _settle_names(self, link: Link) -> None:
        if link.first.written.op == "use":
            self.glossary.settled.add(key_of(link.first.written.args[0]))
        if (signature := link.first.signature) and not link.chain.position:
            signatures = self.glossary.signatures
            signatures[1:] = [*(s for s in signatures[1:] if s != signature), signature]

    def _unread(self, statement: Statement, chain: Chain, refusal: DeriveError) -> None:
        position = chain.position
        left, right = (side.tokens for side in statement.sides[position : position + 2])
        place, truth = statement.places[position], Truth.UNKNOWN
        if isinstance(refusal, Unknown) and (relation := statement.relations[position]) in _GENERAL:
            truth = general_truth(self.document, left, relation, right, chain.words, self.known)
        if truth is Truth.TRUE:
            self.ledger.add(place, Status.CORRECT)
        elif truth is Truth.FALSE:
            self.ledger.add(place, Status.FALSE, "not_an_identity")
        else:
            # The caret would point into a respelled text.
            cause = message(refusal.key, **{**refusal.values, "place": " "})
            self.ledger.add(place, Status.UNCHECKED, cause=" ".join(cause.split()))
            self.definer.undefined |= {refusal.name} if isinstance(refusal, Unknown) else set()

    def _is_an_implication(self, k: int, statement: Statement, premise: Formula | None) -> bool:
        """Inequalities that arrows join are steps in solving one, and none is claimed alone."""
        sides = [side.readings[0].value for side in statement.sides if side.readings]
        (relation, *others), place = statement.relations, statement.places[0]
        if others or relation not in INEQUALITIES or len(sides) < 2:
            return False
        this, clauses = rel(sides[0], relation, sides[1]), self.document.clauses
        if not is_numeric(this):
            return False
        self.last_inequality = this
        if premise and clauses[k].arrow in _ARROWS and not hats_in(this):
            finding = implication(premise, this, clauses[k].arrow == "iff", self.known)
            self.ledger.add_deduction(place, finding)
            return True
        for following in clauses[k + 1 : k + 2]:
            if following.arrow in _ARROWS and "".join(following.relations) in INEQUALITIES:
                self.ledger.add(place, Status.CONDITION)
                return True
        return False

    def _best_reading(self, statement: Statement, chain: Chain) -> tuple[Link, Finding]:
        """A statement is right if it is right in any way that it can be read."""
        left, right = statement.sides[chain.position : chain.position + 2]
        relation = statement.relations[chain.position]
        nearby = statement.relations[max(chain.position - 1, 0) : chain.position + 2]
        is_two_sided = sum(r in INEQUALITIES for r in nearby) > 1
        is_head = not chain.position or chain.head == ZERO
        tried: list[tuple[Link, Finding]] = []
        for first in left.readings[:_MOST_LEFT_READINGS]:
            if is_head:
                chain.start_with(first)
            for second in right.readings:
                link = Link(first, relation, second, chain)
                finding = self.ledger.progress.interval(link, is_two_sided)
                finding = finding or judged(link, self.known)
                if finding.status is Status.CORRECT and not finding.verdict:
                    return link, finding
                tried.append((link, finding))
        link, finding = min(tried, key=lambda pair: pair[1].status.gravity)
        if is_head:
            chain.start_with(link.first)
        may_be_renamed = not chain.position and finding.status is Status.FALSE
        other = in_another_role(self.document, link, self.known) if may_be_renamed else None
        return other or (link, finding)
