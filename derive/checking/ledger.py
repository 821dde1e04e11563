"""The marks so far, and what each of them adds to the writer's results or mistakes."""

from dataclasses import replace

from derive.checking.carrying import Beliefs
from derive.checking.conclusion import Progress
from derive.checking.document import Document
from derive.checking.feedback import explained
from derive.checking.marks import Mark, Marking, Status
from derive.checking.own_data import as_figures
from derive.checking.rules.judging import entries, judged
from derive.checking.rules.links import INEQUALITIES, Finding, Knowledge, Link
from derive.checking.statements import Place
from derive.checking.surroundings import is_numeric
from derive.checking.text import cues
from derive.notation.tree import Formula

MOST_EXPLAINED = 20
"""How many false statements get a counterexample, a correction and a slip."""


class Ledger:
    def __init__(self, document: Document, known: Knowledge) -> None:
        self.known, self.has_numbers = known, document.has_numbers
        self.beliefs = Beliefs(known)
        self.progress = Progress(known, document.prose)
        self.marks: list[Mark] = []
        self.doubts: dict[int, tuple[Link, Finding]] = {}
        """The marks that stand only if the working reaches its conclusion."""
        self.errors = 0

    def add(self, place: Place, status: Status, note: str = "", cause: str = "") -> None:
        """A mark that establishes nothing."""
        self.marks.append(Mark(*place, status, note, cause))

    def add_deduction(self, place: Place, finding: Finding) -> None:
        """A step that is judged by the line before it, which an earlier error may have spoilt."""
        if finding.status is Status.FALSE and self.beliefs.origin:
            self.marks.append(Mark(*place, Status.FOLLOWS, origin=self.beliefs.origin))
        else:
            self.add(place, finding.status, finding.note)

    def record(self, link: Link, finding: Finding, place: Place, equals: list[Formula]) -> None:
        """`equals` are the earlier sides of the chain that the right side is equal to."""
        chain = link.chain
        if finding.status is Status.FALSE:
            finding = self._excused(link, finding)
        mark = Mark(*place, finding.status, finding.note)
        is_true = finding.status is Status.CORRECT and link.relation not in INEQUALITIES
        if finding.status is Status.FALSE:
            mark = self._error(mark, link, finding)
        elif finding.verdict:
            self.doubts[len(self.marks)] = link, finding
        elif finding.note == "figure":
            is_list = link.right.op == "matrix"
            listed = as_figures(link.right.args, self.known.model)
            self.known.figures |= listed if is_list else {link.left: link.right}
        elif is_true and chain.origin:
            mark = replace(mark, status=Status.FOLLOWS, origin=chain.origin)
            self.beliefs.adopt(link, finding)
        if is_true and not chain.origin and finding.note != "other_root":
            self._advance(link, finding, equals)
        chain.pinned |= finding.pinned
        chain.has_equality |= link.relation == "="
        self.marks.append(mark)

    def _advance(self, link: Link, finding: Finding, equals: list[Formula]) -> None:
        if link.left.op == "matrix":
            for k, part in enumerate(entries(link)):
                earlier = [side.args[k] for side in equals if len(side.args) == len(link.left.args)]
                self.progress.note(part, finding, earlier)
        elif link.left.op == "limit":
            self.progress.note(link.between(link.left.args[0], link.right), finding, [])
        elif is_numeric(link.residual):
            if link.chain.covers is not None:
                finding = replace(finding, covers=link.chain.covers)
            link.chain.covers = finding.covers
            self.progress.note(link, finding, equals)

    def _excused(self, link: Link, finding: Finding) -> Finding:
        """What fails on our samples may be about the writer's own data, or another estimator."""
        has_data = self.known.figures or self.has_numbers
        if has_data and link.has_figures and not self.known.evidence.is_own:
            return Finding(Status.UNCHECKED, "own_data")
        is_aside = finding.note == "not_the_estimate" and link.chain.words.have(cues.ASIDE)
        if is_aside and finding.verdict and link.left.op != "matrix":
            return replace(finding, status=Status.UNCHECKED, note="aside")
        return finding

    def _error(self, mark: Mark, link: Link, finding: Finding) -> Mark:
        chain, beliefs = link.chain, self.beliefs
        if link.left.op == "matrix":
            pairs = ((part, judged(part, self.known)) for part in entries(link))
            link, finding = next(pair for pair in pairs if pair[1].status is Status.FALSE)
        if not is_numeric(link.residual):
            return mark
        if beliefs.explain(link, finding):
            origin = chain.origin or beliefs.origin
            mark = replace(mark, status=Status.FOLLOWS, note="", origin=origin)
        else:
            self.errors += 1
            beliefs.origin = mark.line
            if self.errors <= MOST_EXPLAINED:
                mark = explained(mark, link, finding, self.known)
        chain.origin = mark.origin or mark.line
        beliefs.adopt(link, finding)
        return mark

    def merge(self, start: int, count: int) -> None:
        """One mark for a link that was judged for each of several categories: the worst."""
        marks, length = self.marks[start:], (len(self.marks) - start) // count
        self.marks[start:] = [
            max(marks[k::length], key=lambda mark: mark.status.gravity) for k in range(length)
        ]
        for k in [k for k in self.doubts if k >= start + length]:
            self.doubts[start + (k - start) % (length or 1)] = self.doubts.pop(k)

    def closed(self) -> Marking:
        """Without a conclusion, a doubtful statement was the writer's answer, and so is false."""
        missing, unsolved = self.progress.missing()
        errors = [k for k, mark in enumerate(self.marks) if mark.status is Status.FALSE]
        for position, (link, finding) in self.doubts.items() if missing else ():
            is_firm = finding.note in ("no_stationary_point", "aside")
            is_last = position > max(errors, default=-1)
            is_open = not unsolved or {*self.known.involved(link.left, link.right)} & {*unsolved}
            if is_open and (is_firm or is_last) and position < len(self.marks):
                is_estimate = finding.note in ("other_root", "aside")
                note = "not_the_estimate" if is_estimate else finding.note
                mark = replace(self.marks[position], status=Status.FALSE, note=note)
                finding = replace(finding, is_equation=True)
                self.marks[position] = explained(mark, link, finding, self.known)
        return Marking(tuple(self.marks), missing, unsolved)
