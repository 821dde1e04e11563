"""What surrounds a pasted density: markup, code, the name of a law, descriptions in words.

It is taken away, or turned into the header that it stands for, before the grammar sees it.
"""

import html
import re
from collections.abc import Iterator

from derive.notation.names import LETTERS
from derive.notation.reading.tokens import SPACE, WIDE, Token, check_length, is_latex
from derive.notation.reading.vocabulary import ADJECTIVES, CLOSERS, RELATIONS, SEPARATORS

_MARKUP = re.compile(
    r"^\s*(?::+\s*(?=<math)|=|\.\. math::)|</?math(?: [^<>]{0,80})?>|:math:|```\w*|`|(?<=PI)\(\)"
)
_ENTITY = re.compile(r"&#?\w{2,8};")
_EQUATION_NUMBER = re.compile(
    r"(?<![-+*/^=<>\s])\s*?(?:\\q?quad|\\hfill|(?<=\s)\s|[\t\n]|(?<=[,.;]) )\s?"
    r"\(\d{1,2}(?:\.\d{1,3}){0,2}[a-c]?\)(?=[\s$.]*\Z)"
)
_NAMES = r"(?P<names>\w+(?:\s*,\s*\w+)*)"
_CODE_HEADERS = (
    re.compile(rf"\s*(?:[\w.]+\s*(?:<-|=)\s*)?(?:function|@)\s*\(\s*{_NAMES}\s*\)"),
    re.compile(rf"\s*(?:\w+\s*=\s*)?lambda\s+{_NAMES}\s*:"),
    re.compile(rf"\s*def\s+\w+\s*\(\s*{_NAMES}\s*\)\s*:\s*return\b"),
    re.compile(r"[\s$]*(?:f\s*(?::|\\colon)\s*)?(?P<names>[a-z])\s*(?:\\mapsto\b|↦)"),
)
_LAW = re.compile(
    r"""(?P<lead>(?:[\s$]|\\[(\[]|\{?\\displaystyle\b)*+)
    (?:\\(?:text|math|operator)[a-z]*\s*\{(?P<styled>[A-Za-z][\w\\ -]{1,40})\}
        |(?P<plain>[A-Za-z]{3}[\w-]{0,40}))
    (?=\s*(?:\\!)?(?:\\left)?\()""",
    re.VERBOSE,
)
_NOT_DENSITIES = re.compile(
    r"(?i)cdf|^(?:log|ln|sf|logit)$|log.?(?:pdf|pmf|lik|p$|f$)|lu?p[dm]f|surv|hazard"
)
_ENDS_DESCRIPTION = "|".join(("and", "or", "with", "where", "for", "if", "such", *LETTERS))
_DESCRIPTION = rf"""\b(?P<verb>is|are|denotes?|being)\s+
    (?:the|an?(?=(?:\s+[a-z-]+){{0,2}}\s+(?:shape|scale|rate|location)\b))
    (?:\s+(?:(?:gamma|beta|zeta)(?=\s+function)|order\s+\d\b
        |and(?=\s+(?!{_ENDS_DESCRIPTION})[a-z]{{3,}}\b(?!\s*(?:[<>=]|is\b|are\b)))
        |(?!(?:{_ENDS_DESCRIPTION})\b)[A-Za-z][a-z'’-]+\b))++"""
_FUNCTION_WORDS = re.compile(r"(?i)function|density|distribution|[cp]df")
_FAMILIAR = re.compile(r"(?i)gamma|beta|zeta|modified bessel|error|standard normal|indicator")


def unwrapped(text: str) -> str:
    """Without markup, and with a header in place of a function's definition or a law's name."""
    check_length(text)
    text = _MARKUP.sub(lambda found: " " * len(found.group()), text)
    if re.search(r"\\\\[a-z]{2}", text) and not re.search(r"(?<!\\)\\(?!\\)", text):
        text = text.replace("\\\\", "\\")  # Copied from a string in a program.
    text = _ENTITY.sub(lambda found: html.unescape(found.group()), text)
    text = _EQUATION_NUMBER.sub("", text)
    for pattern in _CODE_HEADERS:
        if found := pattern.match(text):
            return f"f({found['names']}) = {text[found.end() :].strip()}"
    law = _LAW.match(text)
    if law and not _NOT_DENSITIES.search(law["styled"] or law["plain"]):
        is_header = re.match(r"[^=()]*\([^=()]*\)\s*&?(?:[:≡]?=|\\triangleq)", text[law.end() :])
        if is_header:
            return f"{law['lead']}f{text[law.end() :]}"
    return text


def without_descriptions(text: str, tokens: list[Token]) -> list[Token]:
    """Of "n is the known number of trials", only "n is known" says anything about the model."""
    has_verb = any(token.text == "is" for token in tokens)
    for found in re.finditer(_DESCRIPTION, text, re.VERBOSE) if has_verb else ():
        inside = [k for k, token in enumerate(tokens) if found.start() <= token.start < found.end()]
        if not inside or tokens[inside[0]].text != "is":
            continue
        start, stop = inside[0], inside[-1] + 1
        kept = [t for t in tokens[start:stop] if t.kind == "word" and t.text in ADJECTIVES]
        if _FUNCTION_WORDS.search(found.group().partition(" of ")[0]):
            if not _FAMILIAR.search(found.group()):
                continue
            kept, start = [], _subject_start(tokens, start, several=found["verb"] == "are")
            while start < inside[0] and start > 1 and tokens[start - 1].text in ("for", "and"):
                start -= 1
        tokens = tokens[:start] + kept + tokens[stop:]
    return tokens


def _subject_start(tokens: list[Token], verb: int, several: bool) -> int:
    depth, start = 0, verb
    for index in range(verb - 1, 0, -1):
        text = tokens[index].text
        depth += (text in CLOSERS.values()) - (text in CLOSERS)
        if depth == 0 and text in RELATIONS:
            break
        if depth == 0 and text in SEPARATORS:
            start = index + 1
            if not several or text not in (",", "and"):
                break
    return start


def with_habits_undone(text: str, tokens: list[Token]) -> list[Token]:
    tokens = _with_rows_parted(_without_arguments(_without_differentials(tokens)))
    first_equals = next((k for k, token in enumerate(tokens) if token.text == "="), 0)
    in_wolfram = not is_latex(text) and bool(re.search(r"\b[A-Z][a-z]+\[", text))
    found = []
    for index, token in enumerate(tokens):
        if token.text == r"\mid" and index > first_equals:
            token = token._replace(text="|")
        elif in_wolfram and token.text == "E" and tokens[index + 1].text == "^":
            token = token._replace(text="e")
        found.append(token)
    return found


def _with_rows_parted(tokens: list[Token]) -> list[Token]:
    """After a condition, a line or a clause that starts with "=" is another piece."""
    parted, depth, has_condition = list(tokens), 0, False
    for index, token in enumerate(tokens):
        depth += (token.text in CLOSERS) - (token.text in CLOSERS.values())
        starts_row = token.gap == WIDE or tokens[index - 1].text in SEPARATORS
        if token.text == "=" and not depth and has_condition and starts_row:
            is_definition = (
                tokens[index - 1].kind == "letter" and tokens[index - 2].text in SEPARATORS
            )
            parted[index] = token if is_definition else token._replace(text=";")
        has_condition |= not depth and token.text in ("for", "<", "<=", ">", ">=", r"\in")
    return parted


def _without_differentials(tokens: list[Token]) -> list[Token]:
    """p(x) dx = ... dx."""
    places = [k for k, token in enumerate(tokens) if token[:2] == ("letter", "d")]
    for k in places:
        before, name, after = (tokens[min(k + step, len(tokens) - 1)] for step in (-1, 1, 2))
        follows = before.kind in ("letter", "number") or before.text in CLOSERS.values()
        repeated = sum(token[:2] == name[:2] for token in tokens) > len(places)
        is_apart = tokens[k].gap >= SPACE and not name.gap and name.kind == "letter"
        if not (follows and repeated and is_apart and after.text in ("", "=", *SEPARATORS)):
            return tokens
    return [token for k, token in enumerate(tokens) if k not in places and k - 1 not in places]


def _without_arguments(tokens: list[Token]) -> list[Token]:
    """In "c(a) x^a, where c(a) = a + 1", c(a) is one more symbol that has a definition."""
    uses = list(_calls(tokens))
    if len(uses) < 2:
        return tokens
    dropped: set[int] = set()
    for spelling in dict.fromkeys(spelling for spelling, _ in uses):
        starts = [start for other, start in uses if other == spelling]
        defined = [tokens[start + len(spelling)].text == "=" for start in starts]
        alone = sum(token[:2] == ("letter", spelling[0]) for token in tokens) == len(starts)
        if alone and not defined[0] and defined.count(True) == 1:
            dropped.update(k for start in starts for k in range(start + 1, start + len(spelling)))
    return [token for k, token in enumerate(tokens) if k not in dropped]


def _calls(tokens: list[Token]) -> Iterator[tuple[tuple[str, ...], int]]:
    """Each letter with a bracket of plain names after it: its tokens, and where it starts."""
    for start, token in enumerate(tokens[:-1]):
        if token.kind == "letter" and tokens[start + 1].text == "(":
            stop = start + 2
            while tokens[stop].kind == "letter" or tokens[stop].text in (",", ";"):
                stop += 1
            if tokens[stop].text == ")":
                yield tuple(part.text for part in tokens[start : stop + 1]), start
