"""Statements in letters that nothing defines, such as ln(ab) = ln a + ln b."""

from random import Random

from derive.checking.document import Document
from derive.checking.formulas.indices import Unknown
from derive.checking.rules.links import Knowledge
from derive.checking.rules.trials import compare
from derive.checking.surroundings import is_numeric
from derive.checking.text import cues
from derive.checking.text.source import Token
from derive.errors import DeriveError, OutOfTime
from derive.judge.verdict import Truth
from derive.notation.tree import Formula, sym, walk

_MOST_LETTERS = 4


def general_truth(
    document: Document,
    left: list[Token],
    relation: str,
    right: list[Token],
    words: cues.Words,
    known: Knowledge,
) -> Truth:
    """True if it holds whatever the letters are; false only if it is plainly meant to."""
    bound: dict[str, Formula] = {}
    for _ in range(_MOST_LETTERS + 1):
        try:
            first, second = (document.readings(side, bound) for side in (left, right))
            break
        except Unknown as unknown:
            if " " in unknown.name or unknown.name in bound:
                return Truth.UNKNOWN
            bound[unknown.name] = sym(unknown.name)
        except OutOfTime:
            raise
        except DeriveError:
            return Truth.UNKNOWN
    else:
        return Truth.UNKNOWN
    rng = Random(5)
    points = [p.moved({n: rng.uniform(0.15, 0.85) for n in bound}) for p in known.trials.anywhere]
    sides = [
        (a.value, b.value)
        for a in first
        for b in second
        if is_numeric(a.value) and is_numeric(b.value)
    ]
    truths = {compare(a, relation, b, points).truth for a, b in sides}
    if Truth.TRUE in truths:
        _adopt_letter(document, first[0].written, bound)
        return Truth.TRUE
    is_a_rule = all(
        side.names == bound.keys()
        and not side.uses_data
        and any(p.is_call("log") for p in walk(side))
        for side in (first[0].value, second[0].value)
    )
    is_universal = is_a_rule or (len(bound) == 1 and words.lead_with(cues.FOR_ANY))
    is_refuted = is_universal and relation == "=" and truths == {Truth.FALSE}
    return Truth.FALSE if is_refuted else Truth.UNKNOWN


def _adopt_letter(document: Document, head: Formula, bound: dict[str, Formula]) -> None:
    """A true L(t) = ..., where the parameter is never named, shows that t stands for it."""
    glossary = document.glossary
    uses = [part for part in walk(head) if part.op == "use" and glossary.role(part.args[0].value)]
    if (
        len(bound) == len(glossary.parameters) == 1
        and uses
        and uses[0].args[1:2] == (*bound.values(),)
    ):
        (letter,), (parameter,) = bound, glossary.parameters
        if not document.mentions(glossary.stem(parameter)):
            glossary.define(letter, sym(parameter))
