"""The token pass: every spelling of a thing becomes one token, which remembers its place."""

import re
import unicodedata
from collections.abc import Collection

from derive.errors import DeriveError
from derive.notation.reading import vocabulary as known
from derive.notation.reading.braces import without_idle_braces
from derive.notation.reading.limits import LONGEST_TEXT
from derive.notation.reading.runs import Runs
from derive.notation.reading.vocabulary import Token

SPACE, THIN, MEDIUM, WIDE = 1, 2, 3, 4

_RAISED = dict(
    zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿⁱᵃᵇᶜᵈᵏᵐᵖʳˢᵗˣʸᶻᵅᵝᵞᵟᶿ", "0123456789+-=()niabcdkmprstxyzαβγδθ", strict=True)
)
_LOWERED = dict(zip("₀₁₂₃₄₅₆₇₈₉₊ₐₑᵢⱼₖₗₘₙₒₚᵣₛₜₓᵧ", "0123456789+aeijklmnoprstxy", strict=True))
_STYLE = "|".join(sorted(known.TEXT_STYLES | known.MATH_STYLES))
_PATTERN = re.compile(
    rf"""(?P<space>\s+)
    |(?P<skip>[\u200b-\u200d\u2060-\u2064\ufeff]|(?<![\d\\])%[^\n]*
        |\\(?:label|tag\*?|(?:text)?color|[hv]?phantom)\s*\{{[^{{}}]*\}}|\\smash\[[tb]\]
        |\\(?:m?kern|[hm]skip)\s*-?[\d.]+\s*[a-z]{{2}}|\\mspace\{{[^{{}}]*\}}
        |(?:j?np|numpy|[mM]ath|scipy|stats|special|sympy|sp|sc|mp|mpmath|torch)\.
            (?=[A-Za-z])(?!where\()|(?<=\blambda)(?<!\\lambda)_(?![\w{{\\]))
    |(?P<choice>(?:j?np|numpy)\.where(?=\())
    |(?P<otherwise>\((?:\\text\s*\{{\s*)?otherwise(?:\s*\}})?\)|\b(?:if\s+not\b(?=\s*[.,}}]|\s*\Z)|(?:for\s+)?(?:all|any)\s+other\s+(?:values|cases)|everywhere\s+else)
        (?:\s+of(?:[\s$]+[a-z]\b)?)?)
    |(?P<comparison>\b(?:is\s+)?(?:(?P<above>greater|larger|bigger)|less|smaller)\s+than
        (?P<or_equal>\s+or\s+equal\s+to)?\b)
    |(?P<bound>\b(?:is\s+)?at\s+(?:least|most)\b)
    |(?P<within>\b(?:(?:is|lies|lying)\s+)?in\s+the\s+(?:open\s+|closed\s+)?(?:interval|range|set)\b)
    |(?P<slash>\\mathord\s*\{{\\left/.{{0,400}}?\\nulldelimiterspace\s*\}})
    |(?P<defined>\\(?:stackrel|overset)\s*\{{(?:\\(?:text|mathrm)\{{def\}}|def|\\Delta)\}}\s*\{{=\}})
    |(?P<vulgar>[¼-¾⅐-⅞])
    |(?P<wide>\\hspace\*?\s*\{{[^{{}}]*\}})
    |(?P<environment>\\(?P<edge>begin|end)\s*\{{(?P<name>[A-Za-z]+)\*?\}}
        (?:(?<=array\}})(?<!end\{{array\}})\s*\{{(?:[lcr|*@\s]|\{{[^{{}}]*\}})*\}})?)
    |(?P<styled>\\(?P<style>{_STYLE})(?![A-Za-z])\*?\s*
        (?:\{{(?P<body>(?:[^{{}}]|\{{[^{{}}]*\}})*)\}}|(?P<single>\w))?)
    |(?P<row>\\\\(?:\[\s*-?[\d.]+\s*[a-z]{{2}}\s*\])?)
    |(?P<command>\\(?:[A-Za-z]+|.|$))
    |(?P<dots>\.(?:\s?\.)+|···)
    |(?P<number>(?:[0-9]+(?:\.[0-9]+)?|(?<![A-Za-z)}}])\.[0-9]+)(?:[eE][-+]?[0-9]++(?![^\W\d]))?)
    |(?P<spaced>(?:l\ n|l\ o\ g|e\ x\ p|s\ i\ n(?:\ h)?|c\ o\ s(?:\ h)?|t\ a\ n(?:\ h)?|e\ r\ f
        |s\ q\ r\ t)(?![A-Za-z]))
    |(?P<run>norm\.[pc]df|s\.t\.|[oe]\.w\.|o/w\b|non-negative|(?:log1p|expm1|atan2|i[01])(?=\()
        |log(?:10|2)(?=\(|\ [A-Za-z])|[A-Za-z]+)
    |(?P<raised>[{"".join(_RAISED)}]+)
    |(?P<lowered>[{"".join(_LOWERED)}]+)
    |(?P<other>\[\\!\[|\]\\!\]|<=>|\*\*|\.[*/^]|[<>=:]=|(?<=\s)!=|!=(?!\s)|=[<>]|<>|->|&&|.)""",
    re.VERBOSE | re.DOTALL,
)


def check_length(text: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise DeriveError("reading.too_long", length=len(text), limit=LONGEST_TEXT)


def tokenize(text: str, symbols: Collection[str] = ()) -> list[Token]:
    """The tokens of the text, then one of kind `end`. Nothing but its length is refused here.

    `symbols` are letters that are known from elsewhere to be symbols.
    """
    check_length(text)
    scanner = _Scanner(text, symbols)
    scanner.scan(0, len(text), prose=False)
    scanner.emit("end", "", len(text.rstrip()), len(text))
    return without_idle_braces(scanner.tokens)


def is_latex(text: str) -> bool:
    return "\\" in text or "^{" in text


def _plain_character(character: str) -> str:
    """Mathematical italics and full-width forms, which come from pasted PDFs, as ordinary ones."""
    if character.isascii() or character in known.SIGNS or character in known.UNICODE_LETTERS:
        return character
    plain = unicodedata.normalize("NFKC", character)
    return plain if len(plain) == 1 and character not in _RAISED | _LOWERED else character


class _Scanner:
    def __init__(self, text: str, symbols: Collection[str]) -> None:
        self.text = text if text.isascii() else "".join(map(_plain_character, text))
        self.latex = is_latex(text)
        self.runs = Runs(self.text, self.latex, symbols)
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
                case "choice":
                    self.emit("function", "ifelse", *place)
                case "otherwise":
                    self.emit("word", "otherwise", *place)
                case "comparison":
                    sign = (">" if match["above"] else "<") + "=" * bool(match["or_equal"])
                    self.emit("sign", sign, *place)
                case "bound":
                    self.emit("sign", ">=" if found.endswith("least") else "<=", *place)
                case "within":
                    self.emit("sign", r"\in", *place)
                case "slash" | "defined":
                    self.emit("sign", "/" if match["slash"] else "=", *place)
                case "vulgar":
                    self.emit("sign", r"\frac", *place)
                    for digits in unicodedata.normalize("NFKC", found).split("⁄"):
                        self.script("", digits, *place)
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
        before = self.tokens[-2] if len(self.tokens) > 1 else Token("", "", 0, 0)
        is_power = last and last.text == "e" and before.kind == "number" and not last.gap
        in_script = before.text in ("_", "^")
        if touches and not self.latex and digits.isdigit() and not in_script and not is_power:
            self.emit("sign", "_", start, start)  # beta0, x1
        self.emit("number", digits, start, end)

    def run(self, letters: str, start: int, prose: bool) -> None:
        after_underscore = bool(self.tokens) and self.tokens[-1].text == "_"
        if not after_underscore and self.runs.is_combination(letters):
            self.emit("sign", r"\binom", start, start)
            for k in (0, 2):
                self.script("", letters[k], start + k, start + k + 1)
            return
        for kind, text, length in self.runs.pieces(letters, start, prose, after_underscore):
            self.emit(kind, text, start, start + length)
            start += length

    def script(self, sign: str, characters: str, start: int, end: int) -> None:
        for opener in (*sign, "{"):
            self.emit("sign", opener, start, start)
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
        elif name in known.LETTER_COMMANDS:
            self.emit("letter", known.LETTER_COMMANDS[name], start, end)
        elif name in known.FUNCTION_NAMES and name not in ("sqrt", "binom", "choose", "ind"):
            self.emit("function", known.FUNCTION_NAMES[name], start, end)
        elif found in known.SIGN_WORDS:
            self.emit("word", known.SIGN_WORDS[found], start, end)
        elif text == "|" and self.size.endswith(("left", "l", "right", "r")):
            opens = self.size.endswith(("left", "l"))
            self.emit("sign", r"\lvert" if opens else r"\rvert", start, end)
        else:
            self.emit("sign", text, start, end)
