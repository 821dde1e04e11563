"""Telling a document's mathematics from its prose."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from derive.checking.text.signs import ARROWS, CLOSING, OPENING, OPERATORS, RELATIONS, TEXT, set_of
from derive.checking.text.source import PARAGRAPH, Token, brace_partners, next_visible, text_of
from derive.notation.names import LETTERS

PROSE, INLINE, DISPLAY, UNCLOSED, INCLUDED = "prose", "inline", "display", "unclosed", "included"

_ENVIRONMENTS = set_of(
    "equation align alignat flalign gather multline eqnarray displaymath math dmath "
    "IEEEeqnarray aligned gathered split"
)
_DELIMITERS = {"$": "$", r"\(": r"\)", "$$": "$$", r"\[": r"\]"} | {
    f"\\begin{{{name}{star}}}": f"\\end{{{name}{star}}}"
    for name in _ENVIRONMENTS
    for star in ("", "*")
}
_INCLUSIONS = (r"\input", r"\include", r"\subfile")
_ARTICLES = set_of("the its this sample natural")
_LONGEST_REMARK = 80
_ENUMERATOR = re.compile(r"(?:\(?\d{1,2}[.)]|\(?[a-h]\)|#+|•) (?![-+=*/^<>])")


class Passage(NamedTuple):
    kind: str
    tokens: list[Token]


def passages_of(
    tokens: list[Token], by_line: bool, is_word: Callable[[str], bool]
) -> list[Passage]:
    """With `by_line`, or where nothing is marked as mathematics, a line may be a statement."""
    body = next((k + 1 for k, t in enumerate(tokens) if t.text == r"\begin{document}"), 0)
    passages = list(delimited(tokens[body:]))
    if not by_line and any(passage.kind != PROSE for passage in passages):
        return passages
    beside_math = {p.tokens[k].line for p in passages if p.kind == INLINE for k in (0, -1)}
    return [
        part
        for passage in passages
        for part in (
            _lines(passage.tokens, beside_math, is_word) if passage.kind == PROSE else [passage]
        )
    ]


def delimited(tokens: list[Token]) -> Iterator[Passage]:
    """Prose, and the mathematics between dollars, brackets or the ends of an environment."""
    partners = brace_partners(tokens)
    start = position = 0
    while position < len(tokens):
        text = tokens[position].text
        if text in _INCLUSIONS:
            yield Passage(INCLUDED, [tokens[position]])
        if text not in _DELIMITERS:
            position += 1
            continue
        yield Passage(PROSE, tokens[start:position])
        inline = text in ("$", r"\(")
        end = _closing(tokens, position + 1, _DELIMITERS[text], inline, partners)
        closed = end < len(tokens) and tokens[end].text != PARAGRAPH
        if not closed:
            yield Passage(UNCLOSED, tokens[position:end])
        elif end > position + 1:
            skip = 0 if text.startswith(r"\begin") else 1
            yield Passage(INLINE if inline else DISPLAY, tokens[position + skip : end])
        if closed and inline and tokens[end].text == "$$":  # Two inline formulas side by side.
            tokens[end] = Token("$", tokens[end].line)
            end -= 1
        start = position = end + closed
    yield Passage(PROSE, tokens[start:])


def _closing(
    tokens: list[Token], position: int, closing: str, inline: bool, partners: dict[int, int]
) -> int:
    ends = (closing, PARAGRAPH, "$$") if inline else (closing,)
    while position < len(tokens) and tokens[position].text not in ends:
        if tokens[position].text in TEXT:
            position = partners.get(next_visible(tokens, position + 1), position)
        position += 1
    return position


def _lines(
    tokens: list[Token], beside_math: set[int], is_word: Callable[[str], bool]
) -> Iterator[Passage]:
    for line, group in groupby(tokens, lambda token: token.line):
        row = list(group)
        visible = [token.text for token in row if not token.text.isspace()]
        is_math = any(text in RELATIONS or text in ARROWS for text in visible) or (
            len(visible) > 1 and visible[0] in OPERATORS
        )
        is_rule = not any(text[-1].isalnum() for text in visible)
        if line in beside_math or is_rule or not is_math:
            yield Passage(PROSE, row)
        else:
            yield Passage(DISPLAY, _with_words_marked(_without_number(row), is_word))


def _without_number(row: list[Token]) -> list[Token]:
    start = next_visible(row, 0)
    number = _ENUMERATOR.match(text_of(row[: start + 8]))
    while number and not row[start].text.isspace():
        start += 1
    return row[start:]


def _with_words_marked(row: list[Token], is_word: Callable[[str], bool]) -> list[Token]:
    """The row with each run of English words set in `\\text`, as if it had been typeset."""
    words: set[int] = set()
    depth = 0
    for position, (text, _) in enumerate(row):
        depth += (text in OPENING and text != "(") - (text in CLOSING and text != ")")
        touching = [row[k].text for k in (position - 1, position + 1) if 0 <= k < len(row)]
        if depth or not text.isalpha() or "_" in touching or "^" in touching:
            continue
        if is_word(text) and touching[-1:] != ["("]:
            words.add(position)
    for position, (text, _) in enumerate(row):
        if text in ("a", "A", "I", "log", "max", "min", "-", "'", "s") and _in_a_phrase(
            row, position, words
        ):
            words.add(position)
        is_named = position > 1 and row[position - 2].text.lower() in _ARTICLES
        is_called = [token.text for token in row[position + 1 : position + 2]] in (["("], ["_"])
        if is_named and text.isalpha() and len(text) > 2 and text not in LETTERS and not is_called:
            words.add(position)
    words |= _in_remarks(row, is_word)
    marked = []
    for position, token in enumerate(row):
        wrapped = (
            (r"\text", "{", token.text, "}")
            if position in words and token.text.strip()
            else (token.text,)
        )
        marked += [Token(text, token.line) for text in wrapped]
    return marked


def _in_remarks(row: list[Token], is_word: Callable[[str], bool]) -> set[int]:
    """The positions in each bracket that starts with a word and holds no relation."""
    found: set[int] = set()
    for start, (opening, first) in enumerate(pairwise(row)):
        is_apart = not start or row[start - 1].text.isspace()
        if opening.text in "([" and is_apart and first.text.isalpha() and is_word(first.text):
            depth = 0
            for position in range(start, min(start + _LONGEST_REMARK, len(row))):
                depth += (row[position].text in OPENING) - (row[position].text in CLOSING)
                if not depth or row[position].text in RELATIONS:
                    break
            if not depth:
                found |= {k for k in range(start, position + 1) if row[k].text not in "{}"}
    return found


def _in_a_phrase(row: list[Token], position: int, words: set[int]) -> bool:
    """A short word that could be mathematics is prose between other words."""
    after = next_visible(row, position + 1)
    if after < len(row) and row[after].text in ("-", "s"):
        after = next_visible(row, after + 1)
    before = position - 1 - (position > 0 and row[position - 1].text.isspace())
    return after in words and (before < 0 or before in words)
