"""The token pass: every spelling of a thing becomes one token, which remembers its place."""

import re
import unicodedata
from typing import NamedTuple

from derive.errors import DeriveError
from derive.notation.names import LETTERS
from derive.notation.reading import vocabulary as known
from derive.notation.reading.limits import LONGEST_TEXT
from derive.notation.reading.runs import Runs

SPACE, THIN, MEDIUM, WIDE = 1, 2, 3, 4


class Token(NamedTuple):
    kind: str
    """number, letter, function, word, sign (commands too), unknown (letters that spell nothing),
    or end."""
    text: str
    """Its one spelling: `mu`, `log`, `<=`, `\\frac`, `otherwise`."""
    start: int
    end: int
    gap: int = 0
    """The widest space before it, from 0 to `WIDE`."""


_RAISED = dict(
    zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿⁱᵃᵇᶜᵈᵏᵐᵖʳˢᵗˣʸᶻᵅᵝᵞᵟᶿ", "0123456789+-=()niabcdkmprstxyzαβγδθ", strict=True)
)
_LOWERED = dict(zip("₀₁₂₃₄₅₆₇₈₉₊ₐᵢⱼₖₘₙₓ", "0123456789+aijkmnx", strict=True))
_STYLE = "|".join(sorted(known.TEXT_STYLES | known.MATH_STYLES))
_PATTERN = re.compile(
    rf"""(?P<space>\s+)
    |(?P<skip>[\u200b-\u200d\u2060-\u2064\ufeff]|(?<![\d\\])%[^\n]*
        |\\(?:label|tag\*?|color|[hv]?phantom)\s*\{{[^{{}}]*\}}
        |(?:np|numpy|math|scipy\.special|special|sympy|sp|sc)\.(?=[A-Za-z]))
    |(?P<wide>\\hspace\*?\s*\{{[^{{}}]*\}})
    |(?P<environment>\\(?P<edge>begin|end)\s*\{{(?P<name>[A-Za-z]+)\*?\}}
        (?:(?<=array\}})\s*\{{[lcr|\s]*\}})?)
    |(?P<styled>\\(?P<style>{_STYLE})(?![A-Za-z])\*?\s*
        (?:\{{(?P<body>(?:[^{{}}]|\{{[^{{}}]*\}})*)\}}|(?P<single>\w))?)
    |(?P<row>\\\\(?:\[\s*-?[\d.]+\s*[a-z]{{2}}\s*\])?)
    |(?P<command>\\(?:[A-Za-z]+|.|$))
    |(?P<dots>\.(?:\s?\.)+|···)
    |(?P<number>(?:[0-9]+(?:\.[0-9]+)?|(?<![A-Za-z)}}])\.[0-9]+)(?:[eE][-+]?[0-9]++(?![^\W\d]))?)
    |(?P<spaced>(?:l\ n|l\ o\ g|e\ x\ p|s\ i\ n(?:\ h)?|c\ o\ s(?:\ h)?|t\ a\ n(?:\ h)?|e\ r\ f
        |s\ q\ r\ t)(?![A-Za-z]))
    |(?P<run>s\.t\.|o\.w\.|o/w\b|non-negative|(?:log(?:10|2|1p)|expm1|atan2|i[01])(?=\()|[A-Za-z]+)
    |(?P<raised>[{"".join(_RAISED)}]+)
    |(?P<lowered>[{"".join(_LOWERED)}]+)
    |(?P<other><=>|\*\*|\.[*/^]|[<>=:]=|(?<=\s)!=|!=(?!\s)|=[<>]|<>|->|&&|.)""",
    re.VERBOSE | re.DOTALL,
)


def tokenize(text: str) -> list[Token]:
    """The tokens of the text, then one of kind `end`. Nothing but its length is refused here."""
    if len(text) > LONGEST_TEXT:
        raise DeriveError("reading.too_long", length=len(text), limit=LONGEST_TEXT)
    scanner = _Scanner(text)
    scanner.scan(0, len(text), prose=False)
    scanner.emit("end", "", len(text.rstrip()), len(text))
    return _without_idle_braces(scanner.tokens)


def _without_idle_braces(tokens: list[Token]) -> list[Token]:
    """Typesetting habits such as X{=}k and {\\text{if }} group nothing."""
    kept: list[Token] = []
    opened: list[int] = []
    for token in tokens:
        if token.text == "{":
            opened.append(len(kept))
        elif token.text == "}" and opened:
            start = opened.pop()
            first, count = kept[min(start + 1, len(kept) - 1)], len(kept) - start - 1
            is_sign = count == 1 and first.text in (*known.RELATIONS, ",", ";", "|", "+", "-")
            is_script = start > 0 and kept[start - 1].text in ("^", "_")
            if (is_sign or first.kind == "word") and not is_script:
                kept[start : start + 2] = [first._replace(gap=max(first.gap, kept[start].gap))]
                continue
        kept.append(token)
    return kept


def is_latex(text: str) -> bool:
    return "\\" in text or "^{" in text


def _plain_character(character: str) -> str:
    """Mathematical italics and full-width forms, which come from pasted PDFs, as ordinary ones."""
    if character.isascii() or character in known.SIGNS or character in known.UNICODE_LETTERS:
        return character
    plain = unicodedata.normalize("NFKC", character)
    return plain if len(plain) == 1 and character not in _RAISED | _LOWERED else character


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text if text.isascii() else "".join(map(_plain_character, text))
        self.latex = is_latex(text)
        self.runs = Runs(self.text, self.latex)
        self.tokens: list[Token] = []
        self.gap = 0
        self.size = ""
        """The \\left or \\big that stands before the next token."""
        self.open_tables = 0

    def emit(self, kind: str, text: str, start: int, end: int) -> None:
        self.tokens.append(Token(kind, text, start, end, self.gap))
        self.gap, self.size = 0, ""

    def widen(self, gap: int) -> None:
        self.gap = max(self.gap, gap)

    def scan(self, start: int, stop: int, prose: bool) -> None:
        for match in _PATTERN.finditer(self.text, start, stop):
            found, place = match.group(), match.span()
            match match.lastgroup:
                case "space":
                    self.space(found, place[0])
                case "wide":
                    self.widen(WIDE)
                case "environment":
                    self.environment(match)
                case "styled":
                    self.styled(match)
                case "row":
                    self.sign("\\\\", *place)
                case "dots":
                    self.emit("sign", r"\dots", *place)
                case "number":
                    self.number(found, *place)
                case "spaced":
                    self.emit("function", known.FUNCTION_NAMES[found.replace(" ", "")], *place)
                case "run":
                    self.run(found, place[0], prose)
                case "raised":
                    self.script("^", "".join(map(_RAISED.__getitem__, found)), *place)
                case "lowered":
                    self.script("_", "".join(map(_LOWERED.__getitem__, found)), *place)
                case "command" | "other":
                    prose = prose and found != "$"
                    self.sign(found, *place)

    def space(self, found: str, start: int) -> None:
        last = self.tokens[-1] if self.tokens else None
        ends_command = last and last.end == start and self.text[last.start] == "\\"
        if "\n" in found or "\r" in found:
            self.widen(WIDE)
        elif found != " ":
            self.widen(MEDIUM)
        elif not (ends_command and self.text[start - 1].isalpha()):
            self.widen(SPACE)

    def number(self, digits: str, start: int, end: int) -> None:
        last = self.tokens[-1] if self.tokens else None
        touches = last and last.kind == "letter" and last.end == start
        in_subscript = len(self.tokens) > 1 and self.tokens[-2].text in ("_", "^")
        if touches and not self.latex and digits.isdigit() and not in_subscript:
            self.emit("sign", "_", start, start)  # beta0, x1
        self.emit("number", digits, start, end)

    def run(self, letters: str, start: int, prose: bool) -> None:
        after_underscore = bool(self.tokens) and self.tokens[-1].text == "_"
        for kind, text, length in self.runs.pieces(letters, start, prose, after_underscore):
            self.emit(kind, text, start, start + length)
            start += length

    def script(self, sign: str, characters: str, start: int, end: int) -> None:
        self.emit("sign", sign, start, start)
        self.emit("sign", "{", start, start)
        for piece in re.findall(r"\d+|.", characters):
            kind = "number" if piece.isdigit() else "letter" if piece.isalpha() else "sign"
            self.emit(kind, known.UNICODE_LETTERS.get(piece, piece), start, end)
        self.emit("sign", "}", end, end)

    def environment(self, match: re.Match[str]) -> None:
        name, opens = match["name"], match["edge"] == "begin"
        if name in known.PIECE_ENVIRONMENTS or (self.open_tables and name == "aligned"):
            self.open_tables = max(0, self.open_tables + (1 if opens else -1))
            self.emit("sign", "\\" + match["edge"], *match.span())
        elif name == "aligned" and opens and self.tokens and self.tokens[-1].text == r"\{":
            self.open_tables += 1
            self.emit("sign", r"\begin", *match.span())
        elif name in known.LINE_ENVIRONMENTS:
            self.widen(WIDE)
        else:
            self.emit("sign", match.group(), *match.span())

    def styled(self, match: re.Match[str]) -> None:
        group = "body" if match["body"] is not None else "single"
        style, body = match["style"], (match[group] or "").strip()
        double = "bb" in style or style == "mathds"
        if body in ("1", "I") and (double or (body == "1" and style not in known.TEXT_STYLES)):
            self.emit("sign", r"\1", *match.span())
        elif body in ("R", "N", "Z") and (double or style == "mathbf"):
            self.emit("sign", "\\" + body, *match.span())
        elif body.isalnum() and self.tokens and self.tokens[-1].text == "_":
            self.emit("letter", body, *match.span())
        elif style == "operatorname" and len(body) > 1 and body.isalpha():
            kind, text, _ = self.runs.whole(body) or ("unknown", body, 0)
            self.emit(kind, text, *match.span())
        elif match[group] and match.start(group) - match.start() < 40 and "\\" + style not in body:
            self.scan(*match.span(group), prose=style in known.TEXT_STYLES or style == "mathrm")
        elif match[group]:
            self.emit("sign", "\\" + style, *match.span())

    def sign(self, found: str, start: int, end: int) -> None:
        name = found[1:] if found[0] == "\\" else ""
        text = known.SIGNS.get(found, found)
        if found == "~" and not self.latex:
            self.emit("sign", r"\sim", start, end)
        elif found in known.GAPS:
            self.widen(known.GAPS[found])
        elif found in known.SIZES:
            self.size = found
        elif found in known.IGNORED or (found == "." and self.size):
            self.size = ""
        elif text in ("&", "\\\\") and not self.open_tables:
            self.widen(WIDE)
        elif found in known.UNICODE_LETTERS:
            self.emit("letter", known.UNICODE_LETTERS[found], start, end)
        elif name in LETTERS or name in ("Pr", "P"):
            self.emit("letter", known.DENSITY_NAMES.get(name, name), start, end)
        elif name in known.FUNCTION_NAMES and name not in ("sqrt", "binom", "choose", "ind"):
            self.emit("function", known.FUNCTION_NAMES[name], start, end)
        elif found in known.SIGN_WORDS:
            self.emit("word", known.SIGN_WORDS[found], start, end)
        elif text == "|" and self.size.endswith(("left", "l", "right", "r")):
            opens = self.size.endswith(("left", "l"))
            self.emit("sign", r"\lvert" if opens else r"\rvert", start, end)
        else:
            self.emit("sign", text, start, end)
