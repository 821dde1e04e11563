"""Cutting mathematics into clauses: chains of relations, each with the words around it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from derive.checking.text import signs
from derive.checking.text.layout import is_space, trimmed, without_label, without_layout
from derive.checking.text.passages import DISPLAY, INLINE, PROSE, Passage, delimited
from derive.checking.text.rows import (
    LONGEST_ROW,
    bracketed_statement,
    closes_a_bracket,
    first_sign,
    relation_follows,
)
from derive.checking.text.signs import (
    ARROWS,
    GAPS,
    MINUS,
    OPERATORS,
    RELATIONS,
    ROW_BREAKS,
    THIN_SPACES,
)
from derive.checking.text.source import Token, brace_partners, next_visible, text_of
from derive.deadline import check_time
from derive.errors import DeriveError

_DEEP, _DEEPEST = 9, 20
_SIZES = re.compile(r"\\(?:left|right|[bB]igg?[lr]?)$")
_SENTENCE_END = re.compile(r"(?<!i\.e)(?<!e\.g)(?<!w\.r\.t)[.!?](?:\s|$)|\n\n")
_EARLY_STOP = re.compile(r"^\s*\.(?=\s*\((?:if|when|for)\b)")
_NEW_SENTENCE = re.compile(r"\s*[A-Z][a-z]")
_REASON = re.compile(
    r"\b(?:since|because|as|using|use|by|where|with|recall\w*|writing)(?: that| the \w+)?\W*$"
)
_LIKELIHOOD = re.compile(r"\b[Ll]\b|\\ell|ℓ")
_NAME_IN_TEXT = re.compile(r"[A-Za-z]|const(?:ant)?s?\.?|ln|log|exp|sgn|sign|med|median|min|max")


@dataclass
class Clause:
    """`sides[0] relations[0] sides[1] ...`; with no relation, a bare expression."""

    sides: list[list[Token]]
    relations: list[str] = field(default_factory=list)
    display: bool = False
    before: str = ""
    """The prose since the clause before, in lower case."""
    after: str = ""
    sentence: int = 0
    arrow: str = ""
    """The meaning of the arrow that leads to it."""
    line: int = 1
    indent: int = 0
    fault: str = ""
    """Why it cannot be read at all."""


def clauses_of(passages: Iterable[Passage]) -> list[Clause]:
    cutter = _Cutter()
    cutter.read(passages)
    cutter.close_prose()
    return [part for clause in cutter.clauses for part in _at_implications(clause)]


class _Cutter:
    def __init__(self) -> None:
        self.clauses: list[Clause] = []
        self.prose: list[str] = []
        self.sentence = 0
        self.main: Clause | None = None
        """The chain that a row such as `= ...` or `+ ...` goes on with."""
        self.bare: Clause | None = None
        """The inline expression just before, if it has no relation."""
        self.columns: dict[int, Clause] = {}
        """The chains that stand side by side in the latest row that began any."""
        self.tabs = self.column = 0
        self.aside = 0
        self.display = False
        self.arrow = ""
        self.indent = 0
        """How many gaps the present row starts with."""
        self.is_interrupted = False
        """Words have come between the main chain and here."""
        self.piece: list[Token] = []
        self.cuts: list[tuple[int, str]] = []
        self.depth = 0
        self.line = 1
        self.nesting = 0
        self.is_new_row = True
        self.open_braces = 0

    def read(self, passages: Iterable[Passage]) -> None:
        for kind, tokens in passages:
            check_time()
            if kind == PROSE:
                self.prose += (token.text for token in tokens)
                self.is_interrupted |= not self.aside and any(t.text.isalpha() for t in tokens)
            elif kind in (INLINE, DISPLAY):
                self.display, self.indent = kind == DISPLAY, 0
                self.is_new_row |= not self.aside
                self.tabs *= bool(self.aside)
                self._mathematics(without_layout(tokens))
            elif kind != "unclosed" or any(token.text in RELATIONS for token in tokens):
                self._add(Clause([tokens], fault=kind))

    def close_prose(self) -> str:
        prose = _EARLY_STOP.sub(" ", "".join(self.prose))
        self.prose = []
        follows_a_display = bool(self.clauses) and self.clauses[-1].display
        if follows_a_display and _NEW_SENTENCE.match(prose):  # Its full stop was left off.
            prose = f". {prose}"
        self.sentence += bool(_SENTENCE_END.search(prose))
        words = " ".join(re.sub(r"\\[A-Za-z]+|[{}*_%]", " ", prose).lower().split())
        if self.clauses:
            self.clauses[-1].after += f" {words}"
        return words

    def _mathematics(self, tokens: list[Token]) -> None:
        self.nesting += 1
        if self.nesting > _DEEPEST:
            raise DeriveError("checking.too_deep", line=self.line, limit=_DEEPEST)
        partners = brace_partners(tokens)
        position, inner = 0, 0
        while position < len(tokens):
            check_time()
            token = tokens[position]
            text = token.text
            position += 1
            is_system = text.endswith("cases}") and not inner and not self.depth
            if is_system and (text.startswith(r"\end") or not (self.piece or self.cuts)):
                self._finish()  # The brace only gathers some equations.
                continue
            inner += text.startswith(r"\begin") + (text == r"\substack")
            inner -= inner > 0 and text.startswith(r"\end")
            if text in ROW_BREAKS and not inner:
                self._end_row(tokens, position)
            elif text in GAPS and not inner and self.depth:
                continue
            elif self.depth or inner:
                self._take(token)
            elif text in signs.TEXT and (end := partners.get(next_visible(tokens, position))):
                words = tokens[next_visible(tokens, position) + 1 : end]
                if text != r"\intertext" and self._is_operand(words, tokens, end + 1):
                    self._take(token)
                else:
                    self._words(words)
                    position = end + 1
            else:
                self._top_level(token, tokens, position)
        self._finish()
        self.nesting -= 1

    def _top_level(self, token: Token, tokens: list[Token], position: int) -> None:
        text = token.text
        following, self.line = first_sign(tokens, position), token.line
        if text in RELATIONS:
            self.column = self.column if self.cuts else self.tabs // 2
            self.cuts.append((len(self.piece), RELATIONS[text]))
        elif text in ARROWS:
            self._finish()
            self.arrow = ARROWS[text]
        elif text in GAPS:
            if not (self.piece or self.cuts):
                self.indent = 1 if text == "&" else self.indent + 1
            starts_anew = following in MINUS and bool(self.cuts) and text != "&"
            joined = following in RELATIONS or (following in OPERATORS and not starts_anew)
            self.tabs += text == "&"
            joined &= not (
                text == "&" and self.cuts and self.tabs // 2 in self.columns.keys() - {self.column}
            )
            if not joined and not self._awaits_operand() and (self.piece or self.cuts):
                self._finish()
                self.indent = _DEEP * (starts_anew and not relation_follows(tokens, position))
        elif text in signs.WORDS or text in (",", ";", ":") or self._is_stop(tokens, position):
            self._finish()
            self.prose.append(f" {signs.WORDS.get(text, text)} ")
        elif self.piece or not (text.isspace() or text in THIN_SPACES):
            self._take(token)

    def _is_stop(self, tokens: list[Token], position: int) -> bool:
        if tokens[position - 1].text != ".":
            return False
        is_fence = bool(self.piece) and bool(_SIZES.match(self.piece[-1].text))
        return not is_fence and not (position < len(tokens) and tokens[position].text.isdigit())

    def _take(self, token: Token) -> None:
        self.depth += token.text in signs.OPENING
        self.depth -= self.depth > 0 and token.text in signs.CLOSING
        self.open_braces += (token.text == "{") - (token.text == "}")
        if not (self.piece and is_space(token.text) and self.piece[-1].text == token.text):
            self.piece.append(token)

    def _awaits_operand(self) -> bool:
        start = self.cuts[-1][0] if self.cuts else 0
        for k in range(len(self.piece) - 1, max(start, len(self.piece) - LONGEST_ROW) - 1, -1):
            if not is_space(self.piece[k].text):
                return self.piece[k].text in OPERATORS
        return bool(self.cuts)

    def _is_operand(self, words: list[Token], tokens: list[Token], position: int) -> bool:
        """Text such as `+ \\text{const}` or `\\text{median}(x)`, which is not prose."""
        text = text_of(words)
        if not text or "$" in text or text in "()[]":
            return False
        if self._awaits_operand() or (self.piece and self.piece[-1].text in (r"\hat", r"\bar")):
            return True
        is_tight = not words[0].text.isspace() and not words[-1].text.isspace()
        heads_a_chain = not self.piece and RELATIONS.get(first_sign(tokens, position)) == "="
        is_applied = position < len(tokens) and tokens[position].text in ("(", r"\left", "_", "'")
        return is_tight and (
            is_applied
            or (bool(self.piece) and text.isupper() and text.isalpha())
            or (heads_a_chain and " " not in text)
            or (bool(_NAME_IN_TEXT.fullmatch(text)) and text not in ("a", "A", "I", "s"))
        )

    def _words(self, words: list[Token]) -> None:
        self._finish()
        display, arrow = self.display, self.arrow
        self.aside += 1
        self.prose.append(" ")
        self.read(delimited(words))
        self.prose.append(" ")
        self.aside -= 1
        self.display, self.arrow = display, arrow

    def _end_row(self, tokens: list[Token], position: int) -> None:
        """A bracket or an operator that is left open goes on in the next row."""
        is_new = relation_follows(tokens, position) and not closes_a_bracket(tokens, position)
        runs_on = self.depth and not self.open_braces and not is_new
        self.tabs = 0
        if not runs_on and (self.depth or not self._awaits_operand()):
            self._finish()
            self.indent, self.is_new_row = 0, True

    def _finish(self) -> None:
        piece, cuts, indent = self.piece, self.cuts, self.indent
        self.piece, self.cuts, self.depth, self.indent = [], [], 0, 0
        self.open_braces = 0
        ends = [0, *(position for position, _ in cuts), len(piece)]
        sides = [trimmed(piece[a:b]) for a, b in pairwise(ends)]
        sides[-1] = without_label(sides[-1]) if cuts else sides[-1]
        if not cuts and not sides[0]:
            self.indent = indent
        elif not cuts and (inside := bracketed_statement(sides[0])):
            self._mathematics(inside)
        else:
            self._place(
                Clause(sides, [relation for _, relation in cuts], self.display, indent=indent)
            )
            self.is_new_row = False

    def _place(self, clause: Clause) -> None:
        if not (clause.sides[0] or self.display or self.aside) and self.bare:
            self.main = self.bare  # $L(t)$ $= ...$
        elif not (clause.sides[0] or self.aside) and self.display and len(self.columns) > 1:
            self.main = self.columns.get(self.column, self.main)
        is_bare = not (clause.relations or self.display or self.aside)
        main, self.bare = self.main, clause if is_bare else None
        if main and not self.aside and (not clause.sides[0] or self._goes_on(clause)):
            main.sides[-1] += clause.sides[0]
            main.sides += clause.sides[1:]
            main.relations += clause.relations
            self.prose, self.is_interrupted = [], False
            return
        self._add(clause)
        is_equation = bool({"=", "propto", ":=", "to"} & {*clause.relations})
        is_range = len(clause.sides) == 2 and [t.text for t in clause.sides[1]] in (["0"], ["1"])
        opens_a_row = not main or _last_line(main) < _last_line(clause)
        if main and self._is_a_reason(clause, main):
            self.bare = None if self.display or self.aside else clause
        elif not self.aside and (
            (is_equation and (opens_a_row or not is_range)) or (self.display and opens_a_row)
        ):
            self.main, self.is_interrupted = clause, False
            is_beside = not self.is_new_row and not clause.arrow
            self.columns = {**(self.columns if is_beside else {}), self.column: clause}

    def _is_a_reason(self, clause: Clause, main: Clause) -> bool:
        """Whether it only explains the displayed chain, which a row `= ...` may then resume."""
        is_cued = clause.arrow == "since" or bool(_REASON.search(clause.before))
        if self.is_new_row:
            return is_cued and main.display and not self.display
        head = text_of(main.sides[0][:20])
        names_a_letter = len(text_of(clause.sides[0][:3])) == 1 and not clause.arrow
        is_a_note = names_a_letter and clause.before in ("", ",") and _has_left_column(main)
        is_of_the_likelihood = self.column in self.columns and _LIKELIHOOD.search(head)
        return is_cued or self.nesting > 1 or bool(is_a_note and is_of_the_likelihood)

    def _goes_on(self, clause: Clause) -> bool:
        """Whether it is the rest of a formula that was broken over rows."""
        main = self.main
        if not main or not self.display or not main.display or self.arrow:
            return False
        if not self.is_new_row and any(map(str.isalpha, "".join(self.prose))):
            return False  # It belongs to the words beside the row: "divide by -n".
        first, indented = clause.sides[0][0].text, clause.indent > main.indent
        if not main.sides[-1] or main.sides[-1][-1].text in OPERATORS:
            return indented or not clause.relations or text_of(clause.sides[1]) == "0"
        if first in OPERATORS and first not in MINUS:
            return True
        is_parted = re.search(r"[.,;:]|\n\n", "".join(self.prose))
        if self.is_interrupted or (is_parted and (clause.relations or not indented)):
            return False
        if first not in MINUS:
            is_next_row = _last_line(main) < clause.sides[0][0].line
            return indented and is_next_row and not clause.relations and not self.prose
        if not clause.relations:
            return indented or not (main.indent or "".join(self.prose).strip())
        return not main.relations or (indented and self.is_new_row and _has_left_column(main))

    def _add(self, clause: Clause) -> None:
        clause.before, clause.line = self.close_prose(), self.line
        clause.sentence, clause.arrow, self.arrow = self.sentence, self.arrow, ""
        self.clauses.append(clause)


def _last_line(clause: Clause) -> int:
    return max((side[-1].line for side in clause.sides[-2:] if side), default=0)


def _has_left_column(clause: Clause) -> bool:
    """It names a quantity, as in `L(t) &= ...`, and is not yet an equation with zero."""
    return text_of(clause.sides[-1][:2]) != "0" and len(clause.sides[0]) < len(clause.sides[-1])


def _at_implications(clause: Clause) -> Iterator[Clause]:
    """An arrow between two equations separates them."""
    relations, start = clause.relations, 0
    last = max((k for k, relation in enumerate(relations) if relation == "="), default=0)
    has_equation = False
    for k, relation in enumerate(relations[:last]):
        has_equation = has_equation or relation == "="
        if relation == "to" and has_equation:
            sides = clause.sides[start : k + 1]
            yield replace(clause, sides=sides, relations=relations[start:k], after="")
            clause, start, has_equation = replace(clause, before="", arrow="implies"), k + 1, False
    yield replace(clause, sides=clause.sides[start:], relations=relations[start:])
