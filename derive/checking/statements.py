"""A clause as a chain of sides that have been read, with the line and the text of each link."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from derive.checking.document import Document, Reading
from derive.checking.formulas.calculus import hats_in, logarithm, slope, with_hats
from derive.checking.formulas.glossary import key_of
from derive.checking.formulas.indices import NeedsIndex, Unknown, unless_refused
from derive.checking.rules.links import INEQUALITIES, Kind, kind_of
from derive.checking.surroundings import condition_of, is_numeric
from derive.checking.text import cues
from derive.checking.text.clauses import Clause
from derive.checking.text.signs import CLOSING, OPENING, RELATIONS
from derive.checking.text.source import Token, text_of
from derive.errors import DeriveError, OutOfTime
from derive.notation.tree import ZERO, Formula, hat, node, sym, walk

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
_DOTS = re.compile(r"dots|\.\s?\.\s?\.|…|⋯")
_REMARK = re.compile(r"\\text\w*\s*\{[A-Za-z .,!]{3,}\}")
_PLACE = re.compile(r".{0,24}arg\W{0,4}max|\\(?:wide)?hat")
_CLOSED = re.compile(r"(?:\\\w+)?\[.*,.*\]")
_LONG = 12
"""In tokens."""
_PLAIN_SIGNS = {"~": "≈", "propto": "∝", "to": "->", "gets": "<-", "follows": "~"}


@dataclass
class Side:
    readings: list[Reading]
    tokens: list[Token] = field(default_factory=list)
    refusal: DeriveError | None = None


class Place(NamedTuple):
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
        lines = [token.line for token in tokens] or [clause.line]
        return [Place(lines[0], lines[-1], text_of(tokens))]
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
    clause = document.clauses[k]
    if clause.relations[-1:] == ["to"] and _REMARK.fullmatch(text_of(clause.sides[-1])):
        clause = replace(clause, sides=clause.sides[:-1], relations=clause.relations[:-1])
    places = places_of(clause, document.latex)
    if "follows" in clause.relations or _is_a_list(document, clause):
        return None
    if maximisers := _maximisers(document, k):
        return _inequalities(maximisers, places)
    if {"in", "not in"} & {*clause.relations} and r"\arg" not in text_of(clause.sides[-1]):
        if clause.relations[0] in ("in", "not in"):
            is_alone = clause.relations == ["in"]
            return _inequalities(condition_of(document, clause), places) if is_alone else None
        count = next(k for k, relation in enumerate(clause.relations) if relation.endswith("in"))
        clause = replace(
            clause, sides=clause.sides[: count + 1], relations=clause.relations[:count]
        )
    if not clause.relations and not document.words[k].subject:
        return _unreadable_display(document, clause, places)
    sides = [_side(document, tokens, bound) for tokens in _without_inverse(document, clause)]
    relations = ["=" if relation == "in" else relation for relation in clause.relations]
    head = document.written(clause.sides[0]) if sides[0].refusal else None
    if head and cues.is_estimate(key_of(head.args[0] if head.op == "use" else head)):
        sides[0] = Side(meant) if (meant := subjects(document, k, "estimate")) else sides[0]
    if _is_only_described(document, k, sides[0]) and (meant := subjects(document, k)):
        first = places_of(replace(clause, relations=[]), document.latex)
        return Statement([Side(meant), *sides], ["=", *relations], first + places[: len(relations)])
    if not relations or _is_an_unread_range(document, k, sides):
        return None
    return Statement(sides, relations, places)


def _without_inverse(document: Document, clause: Clause) -> list[list[Token]]:
    """The sides, with `a = g^{-1}(b)` as `g(a) = (b)`."""
    if clause.relations != ["="]:
        return clause.sides
    left, right = clause.sides[0], [token for token in clause.sides[1] if not token.text.isspace()]
    if [token.text for token in right[1:6]] != [*"^{-1}"]:
        return clause.sides
    name, argument = right[0], clause.sides[1][clause.sides[1].index(right[5]) + 1 :]
    applied = document.written([name, *argument])
    if not applied or not (applied.op == "use" or applied.is_call("digamma")):
        return clause.sides
    return [[name, Token("(", name.line), *left, Token(")", name.line)], argument]


def _side(document: Document, tokens: list[Token], bound: Mapping[str, Formula]) -> Side:
    try:
        return Side(document.readings(tokens, bound), tokens)
    except OutOfTime:
        raise
    except DeriveError as refusal:
        if isinstance(refusal, NeedsIndex) and not bound and refusal.members:
            raise
        return Side([], tokens, refusal)


def _maximisers(document: Document, k: int) -> Formula | None:
    """That the estimate lies in the interval of `arg max L = [a, b]`, or "any point in [a, b]"."""
    clause, words, names = document.clauses[k], document.words[k], document.glossary.parameters
    if clause.relations:
        is_meant = clause.relations == ["="] and bool(_PLACE.match(text_of(clause.sides[0])))
    else:
        is_meant = words.lead_with(cues.ANY_POINT_IN) and words.have(cues.MAXIMISING)
    if is_meant and len(names) == 1 and _CLOSED.fullmatch(text_of(clause.sides[-1])):
        with unless_refused():
            estimate = Formula("accent", (sym(names[0]),), "hat")
            condition = document.membership(estimate, clause.sides[-1])
            return condition if condition.uses_data else None
    return None


def _inequalities(condition: Formula | None, places: list[Place]) -> Statement | None:
    """Membership of an interval, as the inequalities that it means."""
    if not condition or condition.op != "rel":
        return None
    sides = [Side([Reading(side, side)]) for side in condition.args]
    return Statement(sides, list(condition.value), places * len(condition.value))


def _unreadable_display(
    document: Document, clause: Clause, places: list[Place]
) -> Statement | None:
    """What cannot even be parsed may hide a relation, behind a macro or an open bracket."""
    (tokens,) = clause.sides
    texts = [token.text for token in tokens]
    is_open = sum((text in OPENING) - (text in CLOSING) for text in texts) > 0
    is_wrapped = texts[0][0] == "\\" and texts[1:2] == ["{"] and texts[-1] == "}"
    has_relation = (is_open or is_wrapped) and any(text in RELATIONS for text in texts)
    is_long = clause.display and len(tokens) >= _LONG and r"\{" not in texts[:2]
    if not (has_relation or is_long) or document.written(tokens):
        return None
    side = _side(document, tokens, {"": ZERO})
    return Statement([side, side], ["?"], places) if side.refusal else None


def _is_a_list(document: Document, clause: Clause) -> bool:
    """`i = 1, ..., n`, `x = (x_1, ..., x_n)` or `x_(1) <= ... <= x_(n)`."""
    texts = [text_of(side) for side in clause.sides]
    has_dots = [bool(_DOTS.search(text)) for text in texts]
    if any(dots and len(side) == 1 for dots, side in zip(has_dots, clause.sides, strict=True)):
        return {*clause.relations} <= {*INEQUALITIES} or "_" in texts[0][:2]
    is_short = all(len(side) < 4 for side in clause.sides)
    if is_short and any(map(document.glossary.is_index, texts[:2])):
        return True
    name = document.written(clause.sides[0]) if len(texts) == 2 and has_dots[1] else None
    if name and name.op == "accent" and name.value == "whole":
        name = name.args[0]
    is_column = name and name.op == "sym" and document.glossary.column(name.value)
    return bool(is_column) and texts[1].removeprefix(r"\left").startswith(("(", r"\{", "["))


def _is_an_unread_range(document: Document, k: int, sides: list[Side]) -> bool:
    """A bound on a symbol that we do not know, such as `epsilon > 0`."""
    is_unknown = any(isinstance(side.refusal, Unknown) for side in sides)
    if not is_unknown or not {*document.clauses[k].relations} <= {*INEQUALITIES}:
        return False
    is_supposed = document.words[k].lead_with(cues.SUPPOSING)
    return all(
        written
        and (written.op in ("sym", "num") or is_supposed)
        and all(part.op not in ("use", "slope") for part in walk(written))
        for written in (document.written(side.tokens) for side in sides)
    )


def _is_only_described(document: Document, k: int, side: Side) -> bool:
    """Whether it is a formula whose name stands in the words before it: "the score is ..."."""
    subject, clause = document.words[k].subject, document.clauses[k]
    if not subject or not side.readings:
        return bool(subject) and not clause.relations and len(side.tokens) >= _LONG
    written, value = side.readings[0].written, side.readings[0].value
    name = written.args[0] if written.op == "pow" else written
    has_parameters = bool(hats_in(value) | (value.names & {*document.glossary.parameters}))
    if kind_of(value) is not Kind.PLAIN or not is_numeric(value) or written.op == "use":
        return False
    is_an_equation = (
        any(text_of(tokens) == "0" for tokens in clause.sides) and "=" in clause.relations
    )
    if (
        subject in ("logarithm", "derivative")
        and clause.relations
        and (is_an_equation or subject == "logarithm")
    ):
        return False  # An equation may have been differentiated, or its logarithm taken.
    if subject == "estimate":
        return (
            value.uses_data and not has_parameters and not (clause.relations and name.op == "sym")
        )
    return has_parameters and written.op not in ("sym", "accent")


def subjects(document: Document, k: int, name: str = "") -> list[Reading]:
    """The quantities that words such as "the score is" may speak of, the likeliest first."""
    words, glossary = document.words[k], document.glossary
    name, model, coordinates = name or words.subject, glossary.model, glossary.signatures[-1]
    whole = model.likelihood_symbol
    found: list[Formula] = []
    may_be_one = name == "logarithm" or words.have(cues.EACH_OBSERVATION)
    likelihoods = [whole, *(model.density_symbol, model.indexed(model.density_symbol)) * may_be_one]
    if name == "likelihood":
        found = likelihoods
    elif name in ("log_likelihood", "logarithm"):
        found = list(map(logarithm, likelihoods))
    elif name == "estimate" and "§" in words.before[-24:]:
        named = _side(document, document.clauses[k - 1].sides[0], {"": ZERO}).readings[:1]
        values = [r.value for r in named if r.value.names and r.value.names <= {*model.parameters}]
        found = [with_hats(value, model.parameters) for value in values]
    elif name == "estimate" and len(model.parameters) == 1:
        found = [hat(model.parameters[0]), with_hats(coordinates[0], model.parameters)]
    elif len(model.parameters) == len(coordinates) == 1:
        bodies = list(map(logarithm, likelihoods))
        if name != "score":
            bodies += [whole, node("neg", bodies[0])][
                : 1 + bool(cues.MINIMISING.search(document.prose))
            ]
        variables = coordinates * (1 + (name == "second_derivative"))
        found = [slope(body, variables, glossary.signatures) for body in bodies]
    return [Reading(value, value) for value in dict.fromkeys(found)]
