"""A clause as a chain of sides that have been read, with the line and the text of each link."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from derive.checking import cues
from derive.checking.calculus import logarithm, slope, with_hats
from derive.checking.clauses import Clause
from derive.checking.document import Document, Reading
from derive.checking.glossary import key_of
from derive.checking.indices import NeedsIndex, Unknown
from derive.checking.links import INEQUALITIES
from derive.checking.source import text_of
from derive.checking.surroundings import condition_of
from derive.errors import DeriveError, OutOfTime
from derive.notation.tree import Formula, hat, sym, walk

_SIGNS = {
    "<=": r"\le",
    ">=": r"\ge",
    "!=": r"\ne",
    "~": r"\approx",
    "not in": r"\notin",
    "follows": r"\sim",
    "up": r"\uparrow",
    "down": r"\downarrow",
    **{name: f"\\{name}" for name in ("propto", "in", "to", "gets")},
}
_PLAIN_SIGNS = {"~": "≈", "propto": "∝", "to": "->", "gets": "<-", "follows": "~"}


@dataclass
class Side:
    readings: list[Reading] = field(default_factory=list)
    refusal: DeriveError | None = None


@dataclass(frozen=True)
class Place:
    line: int
    last_line: int
    text: str


@dataclass
class Statement:
    sides: list[Side]
    relations: list[str]
    places: list[Place]
    """One for each link."""


def places_of(clause: Clause, latex: bool) -> list[Place]:
    if not clause.relations:
        tokens = clause.sides[0]
        return [Place(tokens[0].line, tokens[-1].line, text_of(tokens))]
    places: list[Place] = []
    for k, relation in enumerate(clause.relations):
        left, right = clause.sides[k : k + 2]
        sign = (_SIGNS if latex else _PLAIN_SIGNS).get(relation, relation)
        text = f"{'' if k else text_of(left)} {sign} {text_of(right)}".strip()
        lines = [token.line for token in right or left[-1:]] or [clause.line]
        places.append(Place(lines[0], lines[-1], text))
    return places


def statement_of(document: Document, k: int, bound: Mapping[str, Formula]) -> Statement | None:
    """None for mathematics that asserts nothing."""
    clause, words = document.clauses[k], document.words[k]
    places = places_of(clause, document.latex)
    if not clause.relations:
        return _named_in_words(document, k, places)
    if "follows" in clause.relations or _is_a_list(document, clause):
        return None
    if clause.relations in (["in"], ["not in"]) and r"\arg" not in text_of(clause.sides[1]):
        condition = condition_of(document, clause) if clause.relations == ["in"] else None
        if not condition or condition.op != "rel":
            return None
        sides = [Side([Reading(side, side)]) for side in condition.args]
        return Statement(sides, list(condition.value), places * len(condition.value))
    if "in" in clause.relations and r"\arg" not in text_of(clause.sides[-1]):
        if not (count := clause.relations.index("in")):
            return None
        clause = replace(
            clause, sides=clause.sides[: count + 1], relations=clause.relations[:count]
        )
    sides = [_side(document, k, position, bound) for position in range(len(clause.sides))]
    head = document.written(clause.sides[0]) if sides[0].refusal else None
    name = key_of(head.args[0] if head.op == "use" else head) if head else ""
    if cues.is_estimate(name) and (value := subject(document, "estimate", k)):
        sides[0] = Side([Reading(value, value)])
    relations = ["=" if relation == "in" else relation for relation in clause.relations]
    if {*relations} <= {*INEQUALITIES} and _is_an_unread_range(document, clause, sides, words):
        return None
    return Statement(sides, relations, places)


def _side(document: Document, k: int, position: int, bound: Mapping[str, Formula]) -> Side:
    try:
        return Side(document.readings(document.clauses[k].sides[position], bound))
    except OutOfTime:
        raise
    except DeriveError as refusal:
        if isinstance(refusal, NeedsIndex) and not bound and refusal.members:
            raise
        return Side(refusal=refusal)


def _is_a_list(document: Document, clause: Clause) -> bool:
    """`i = 1, ..., n`, `x = (x_1, ..., x_n)` or `x_(1) <= ... <= x_(n)`."""
    texts = [text_of(side) for side in clause.sides]
    has_dots = [any(sign in text for sign in ("dots", "...", "…", "⋯")) for text in texts]
    if any(dots and len(side) == 1 for dots, side in zip(has_dots, clause.sides, strict=True)):
        return {*clause.relations} <= {*INEQUALITIES} or not clause.sides[0][0].text.startswith(
            "\\"
        )
    is_index = any(map(document.glossary.is_index, texts[:2]))
    if is_index and all(len(side) < 4 for side in clause.sides):
        return True
    written = document.written(clause.sides[0]) if len(texts) == 2 and has_dots[1] else None
    name = (
        written.args[0]
        if written and written.op == "accent" and written.value == "whole"
        else written
    )
    is_column = name and name.op == "sym" and document.glossary.column(name.value)
    return bool(is_column) and texts[1].removeprefix(r"\left")[0] in "(\\"


def _is_an_unread_range(
    document: Document, clause: Clause, sides: list[Side], words: cues.Words
) -> bool:
    """A bound on a symbol that we do not know, such as `epsilon > 0`."""
    if not any(isinstance(side.refusal, Unknown) for side in sides):
        return False
    written = [document.written(side) for side in clause.sides]
    return all(
        part
        and (part.op in ("sym", "num") or words.lead_with(cues.SUPPOSING))
        and all(p.op not in ("use", "slope") for p in walk(part))
        for part in written
    )


def subject(document: Document, name: str, k: int) -> Formula | None:
    """The quantity that a sentence such as "the score is" speaks of."""
    model, glossary = document.glossary.model, document.glossary
    if name in ("likelihood", "log_likelihood"):
        return (
            model.likelihood_symbol if name == "likelihood" else logarithm(model.likelihood_symbol)
        )
    if name == "estimate" and "§" in document.words[k].before[-24:]:
        named = _side(document, k - 1, 0, {}).readings
        names = named[0].value.names if named else frozenset()
        if named and names and names <= {*model.parameters}:
            return with_hats(named[0].value, model.parameters)
        return None
    if len(model.parameters) > 1 or len(glossary.signatures[-1]) > 1:
        return None
    variable = glossary.signatures[-1][0]
    if name == "score":
        return slope(logarithm(model.likelihood_symbol), [variable], glossary.signatures)
    return (
        hat(variable.value) if name == "estimate" and variable == sym(model.parameters[0]) else None
    )


def _named_in_words(document: Document, k: int, places: list[Place]) -> Statement | None:
    """An expression that the words before it call the likelihood, the score or the estimator."""
    name = document.words[k].subject
    value = subject(document, name, k) if name else None
    side = _side(document, k, 0, {"": sym("")}) if value else None
    if not value or not side:
        return None
    if side.readings:
        first = side.readings[0]
        if first.written.op in ("use", "slope") or (
            not first.value.uses_data and name == "estimate"
        ):
            return None
    elif len(document.clauses[k].sides[0]) < 8:
        return None
    return Statement([Side([Reading(value, value)]), side], ["="], places)
