"""From a working's text to its clauses, and from a side of a clause to what it may mean."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from derive.checking.formulas.calculus import free_names
from derive.checking.formulas.glossary import MULTIPLIER, Glossary, check_size, key_of
from derive.checking.formulas.grammar import WorkingParser
from derive.checking.formulas.indices import NeedsIndex, Unknown, unless_refused
from derive.checking.formulas.meaning import Resolver
from derive.checking.formulas.spelling import is_known_word, respelled, spells_product
from derive.checking.text import cues
from derive.checking.text.clauses import Clause, clauses_of
from derive.checking.text.macros import expand_macros
from derive.checking.text.passages import passages_of
from derive.checking.text.signs import set_of
from derive.checking.text.source import Token, text_of, tokens_of
from derive.errors import DeriveError, OutOfTime
from derive.model.model import Model
from derive.notation.names import LETTERS
from derive.notation.reading.operators import product_of
from derive.notation.tree import ZERO, Formula, node

ADDED, FACTOR = "added", "factor"

_MOST_READINGS = 12
_SHORT_WORDS = set_of(
    "an and as at be by do for if in is it its let no not of on or our put so set the to we "
    "all any has but get use now max min mean sum product minimum maximum sign power density "
    "constant likelihood score"
)
_COMMON_IN_WORDS = set_of("a d e f h i I l o")
"""Letters that stand alone in many workings, but are seldom factors."""
_AMBIGUOUS = set_of("max min mean sum product minimum maximum sign power constant")
_HEAD = re.compile(r"(?:\\(?:text\w*|mathrm|operatorname)\s*\{)?([A-Za-z]{2,})\}?(?:[(_].*)?")
_LAST_OBSERVATION = re.compile(r"(?:dots|\.\.\.|…)\W{0,4}[A-Za-z]_\{?([A-Za-z])\b")
_STATISTIC = re.compile(r"sum|prod|bar|overline|mean|[∑Σ∏Πᵢ\u0304]|[xXyY]_")
_NUMBER = r"-?\d{1,12}(?:\.\d{1,12})?"
_LIST = re.compile(
    rf"(?<![\w.^_-])(?<![_^]\{{){_NUMBER}(?:\$?(?:,? and|,)(?:[ $]|\\[,; ]){{0,6}}{_NUMBER}){{2,}}"
)
_CONSTANT_NAMES = ("C", "c", "K", "k", "kappa", "D")

Result = TypeVar("Result")
Choose = Callable[[int], int]


@dataclass(frozen=True)
class Reading:
    written: Formula
    value: Formula
    constant: str = ""
    """Whether an unnamed constant, which `value` leaves out, was added or was a factor."""
    signature: tuple[Formula, ...] = ()


class Document:
    def __init__(self, text: str, format: str, model: Model) -> None:
        self.glossary = Glossary(model)
        tokens = expand_macros(tokens_of(text, format))
        self.latex = any(token.text[0] in "\\$" for token in tokens)
        self.letters = self.glossary.letters | {t.text for t in tokens if len(t.text) == 1}
        self.long_names = {
            stem for stem in self.glossary.letters if len(stem) > 1 and stem not in LETTERS
        }
        passages = passages_of(tokens, format == "txt", self._is_word)
        self.clauses = clauses_of(passages)
        if not self.clauses:
            raise DeriveError("checking.no_mathematics")
        self.words = cues.words_around(self.clauses)
        self.prose = " ".join([self.clauses[0].before, *(c.after for c in self.clauses)])
        self.long_names |= set(filter(None, map(self._long_name, self.clauses)))
        self.numbers = [Formula("decimal", (), number) for number in _longest_list(text)]
        self.has_numbers = bool(self.numbers or cues.COUNTING.search(text))
        """It seems to have data of its own."""
        written = text_of(token for c in self.clauses for side in c.sides for token in side)
        self.has_statistics = bool(_STATISTIC.search(written))
        self.has_plain_observation = bool(
            re.search(rf"(?i)(?<![a-z]){re.escape(model.responses[0])}", written)
        )
        self._spellings = {t.text for c in self.clauses for side in c.sides for t in side}
        if not self.mentions(model.size_letter):  # Another letter may stand for the sample size.
            other = "N" if model.size_letter == "n" else "m"
            is_defined = any(text_of(side) == other for c in self.clauses for side in c.sides[:-1])
            if other not in self.glossary.letters and not is_defined:
                self.glossary.sizes.add(other)
        self.glossary.has_size = bool(re.search(rf"1\}}\^\{{?{model.size_letter}\b", written))
        for letter in _LAST_OBSERVATION.findall(text):
            if letter not in self.glossary.letters and letter not in "ijk":
                self.glossary.sizes.add(letter)

    def mentions(self, letter: str) -> bool:
        return not self._spellings.isdisjoint((letter, f"\\{letter}", LETTERS.get(letter, letter)))

    def _is_word(self, text: str) -> bool:
        if len(text) < 2 or text in self.long_names:
            return False
        if text.lower() in _SHORT_WORDS:
            return text not in _AMBIGUOUS
        if is_known_word(text) or (re.fullmatch(r"S[a-z]{2}", text) and text[1] in "xyz"):
            return False
        return not spells_product(text, self.letters - _COMMON_IN_WORDS | self.glossary.letters)

    def _long_name(self, clause: Clause) -> str:
        """RSS or Sxx, at the head of an equation."""
        head = _HEAD.fullmatch(text_of(clause.sides[0][:40])) if clause.relations else None
        if not head or is_known_word(head[1]):
            return ""
        is_styled = head[0].startswith("\\")
        is_acronym = (len(head[1]) > 2 and head[1][0].isupper()) or head[1] == "SS"
        is_product = spells_product(head[1], self.glossary.letters | {"L"})
        return head[1] if (is_styled or is_acronym) and not is_product else ""

    def parser(self, tokens: Sequence[Token], choose: Choose = lambda _: 0) -> WorkingParser:
        return WorkingParser(respelled(tokens, self.long_names, self.latex), self.glossary, choose)

    def written(self, tokens: Sequence[Token]) -> Formula | None:
        """The likeliest reading, with its names not looked up."""
        with unless_refused():
            return self.parser(tokens).side()
        return None

    def readings(self, tokens: Sequence[Token], bound: Mapping[str, Formula]) -> list[Reading]:
        """All that a side may mean, the likeliest first."""

        def read(choose: Choose) -> Reading:
            return self.resolved(self.parser(tokens, choose).side(), bound, choose)

        return list({r.value: r for r in _each_way(read)}.values())

    def resolved(
        self, written: Formula, bound: Mapping[str, Formula], choose: Choose = lambda _: 0
    ) -> Reading:
        resolver = Resolver(self.glossary, choose)
        resolver.bound = dict(bound)
        try:
            value, constant = resolver(written), ""
        except Unknown as unknown:
            rest, constant = _without_constant(written, unknown.name, resolver)
            if not constant:
                raise
            value = resolver(rest)
        check_size(value)
        known = {*self.glossary.model.symbols, MULTIPLIER, *bound}
        if stranger := min(free_names(value) - known, default=""):
            raise Unknown(stranger)
        return Reading(written, value, constant, resolver.signature)

    def membership(self, element: Formula, tokens: Sequence[Token]) -> Formula:
        parser = self.parser(tokens)
        condition = parser.membership()(element)
        parser.finish()
        return self.resolved(condition, {}).value


def _longest_list(text: str) -> list[str]:
    """Of numbers that could be data, which 0, 1, 2 and 1, 2, 3 are not."""
    lists = (re.findall(_NUMBER, found) for found in _LIST.findall(text))
    counting = ([str(k) for k in range(first, 12)] for first in (0, 1))
    runs = [run[:length] for run in counting for length in range(3, 12)]
    return max((numbers for numbers in lists if numbers not in runs), key=len, default=[])


def _each_way(read: Callable[[Choose], Result]) -> Iterator[Result]:
    """The results of every series of choices. If there is none, the first refusal is raised."""
    pending: list[tuple[int, ...]] = [()]
    refusals: list[DeriveError] = []
    tried = 0
    while tried < min(len(pending), _MOST_READINGS):
        fixed = pending[tried]
        made: list[int] = []
        tried += 1

        def choose(count: int, fixed: tuple[int, ...] = fixed, made: list[int] = made) -> int:
            if len(made) >= len(fixed):
                pending.extend((*made, other) for other in range(1, count))
            made.append(fixed[len(made)] if len(made) < len(fixed) else 0)
            return made[-1]

        try:
            yield read(choose)
        except (OutOfTime, NeedsIndex):
            raise
        except DeriveError as refusal:
            refusals.append(refusal)
    if len(refusals) == tried:
        raise refusals[0]


def _without_constant(written: Formula, name: str, resolver: Resolver) -> tuple[Formula, str]:
    """Without the C of `... + C` or `C ...`, which may also be a function of the data, h(x)."""

    def is_constant(part: Formula) -> bool:
        part = part.args[0] if part.op in ("neg", "pm") else part
        part = part.args[0] if part.is_call("log") and written.op == "add" else part
        if part.op == "use" and key_of(part.args[0]) == name:
            return all(map(resolver.is_observation, part.args[1:]))
        return key_of(part) == name and Glossary.stem(name) in _CONSTANT_NAMES

    if is_constant(written) and name == "C_const":
        return ZERO, ADDED
    rest = [part for part in written.args if not is_constant(part)]
    if written.op not in ("add", "mul") or len(rest) in (0, len(written.args)):
        return written, ""
    return (node("add", *rest), ADDED) if written.op == "add" else (product_of(rest), FACTOR)
