"""The conditions that stand next to a statement: `for theta < m`, `as sigma -> 0`."""

from derive.checking.document import Document
from derive.checking.formulas.calculus import without_hats
from derive.checking.formulas.indices import unless_refused
from derive.checking.rules.links import INEQUALITIES, Kind, Surroundings, kind_of
from derive.checking.text import cues
from derive.checking.text.clauses import Clause
from derive.notation.tree import Formula, walk

_REACH = 5
_CASE_CLAUSES, _CASE_SENTENCES = 8, 3
"""How long a supposition about the data lasts."""
_APPROACHES = ("to", "up", "down")
_ABSTRACT = ("matrix", "best", "limit", "next")


def surroundings_of(document: Document, k: int) -> Surroundings:
    clauses = document.clauses
    groups, approaches, unread = [], [], False
    for step in (1, -1):
        group: list[Formula] = []
        has_ended = False
        for at in range(k + step, k + step * _REACH, step):
            if not 0 <= at < len(clauses) or clauses[at].sentence != clauses[k].sentence:
                break
            clause = clauses[at]
            if not clause.relations:
                continue
            if len(clause.relations) == 1 and clause.relations[0] in _APPROACHES:
                sides = plain_sides(document, clause)
                if sides and not sides[0].uses_data and len(list(walk(sides[0]))) < 4:
                    approaches.append((sides[0], sides[1], clause.relations[0]))
                continue
            has_ended = has_ended or not _is_condition(clause, document.words[at])
            if has_ended:
                continue
            if condition := condition_of(document, clause):
                group.append(condition)
            elif _mentions_the_likelihood(document, clause):
                has_ended = True
                unread |= document.words[at].opens_a_case and clause.relations != ["="]
            else:
                unread = unread or (
                    document.words[at].lead_with(cues.SUPPOSING)
                    and not _is_an_index(document, clause)
                    and clause.relations != ["in"]
                )
        groups += [tuple(group[:count]) for count in dict.fromkeys((len(group), 1)) if group]
    for at in range(k - 1, max(k - _REACH, -1), -1):  # "Take mu = x_1" outlasts its sentence.
        is_choice = clauses[at].relations == ["="] and document.words[at].lead_with(cues.FIXING)
        if is_choice and (condition := condition_of(document, clauses[at])):
            groups.append((condition,))
    if case := _open_case(document, k):
        groups += [(case, *group) for group in ((), *groups)]
    beside = [
        c for c in (*clauses[max(k - 1, 0) : k], *clauses[k + 1 : k + 2]) if c.relations == ["="]
    ]
    equations = (condition_of(document, c) for c in beside if c.sentence == clauses[k].sentence)
    return Surroundings(
        tuple(groups), tuple(approaches), unread, tuple(filter(None, equations)), bool(case)
    )


def _open_case(document: Document, k: int) -> Formula | None:
    """What the latest "Case 2: ..." or "Suppose ..." says of the data."""
    clauses, parameters = document.clauses, document.glossary.parameters
    for at in range(k, max(k - _CASE_CLAUSES, -1), -1):
        if clauses[k].sentence - clauses[at].sentence > _CASE_SENTENCES:
            break
        is_opener = document.words[at].opens_a_case and clauses[at].relations
        condition = condition_of(document, clauses[at]) if is_opener else None
        if (
            condition
            and condition.uses_data
            and without_hats(condition).names.isdisjoint(parameters)
        ):
            # Too many wrong formulas in the data are right where a statistic has one value.
            is_too_narrow = condition.value == ("=",) and _has_statistics(document, clauses[k])
            return None if at == k or is_too_narrow else condition
        if any(cue.search(clauses[at].before) for cue in (cues.SUMMING_UP, cues.THE_REST)):
            break
    return None


def _has_statistics(document: Document, clause: Clause) -> bool:
    with unless_refused():
        return any(document.readings(side, {})[0].value.uses_data for side in clause.sides[1:])
    return True


def _is_condition(clause: Clause, words: cues.Words) -> bool:
    if clause.arrow or clause.fault:
        return False
    if clause.relations == ["="]:
        return words.lead_with(cues.SUPPOSING) or words.lead_with(cues.CHOOSING)
    return clause.relations == ["in"] or {*clause.relations} <= {*INEQUALITIES}


def _is_an_index(document: Document, clause: Clause) -> bool:
    names = [side[0].text for side in clause.sides if len(side) == 1]
    return any(map(document.glossary.is_index, names))


def _mentions_the_likelihood(document: Document, clause: Clause) -> bool:
    written = document.written(clause.sides[0])
    return bool(written and any(part.op in ("use", "slope") for part in walk(written)))


def plain_sides(document: Document, clause: Clause) -> list[Formula]:
    """The sides, if all can be read and are ordinary expressions."""
    sides = []
    with unless_refused():
        sides = [document.readings(side, {})[0].value for side in clause.sides]
    is_plain = all(kind_of(side) is Kind.PLAIN and is_numeric(side) for side in sides)
    return sides if is_plain else []


def is_numeric(formula: Formula) -> bool:
    return all(part.op not in _ABSTRACT for part in walk(formula))


def condition_of(document: Document, clause: Clause) -> Formula | None:
    if clause.relations != ["in"]:
        sides = plain_sides(document, clause)
        return Formula("rel", tuple(sides), tuple(clause.relations)) if sides else None
    element = document.written(clause.sides[0])
    condition = None
    with unless_refused():
        condition = element and document.membership(element, clause.sides[1])
    return condition if condition and is_numeric(condition) else None
