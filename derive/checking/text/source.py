"""A working's text as TeX tokens, each with its source line. Comments and code are left out."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from derive.errors import DeriveError

LONGEST_WORKING = 300_000
FORMATS = ("tex", "md", "txt")


class Token(NamedTuple):
    text: str
    line: int


PARAGRAPH = "\n\n"
_TOKEN = re.compile(
    r"\\(?:begin|end)\s*\{[A-Za-z*]{1,30}\}|\\[A-Za-z]+|\\.|[A-Za-z]+|\s+|#[1-9]"
    r"|\$\$|<=>|<==>|==?>|-{1,3}>|[<>=:]=|=:|(?<=\s)!=|\.\s?\.\s?\.|.",
    re.DOTALL,
)
# A comment takes its line break with it, as in TeX, so that it does not end a paragraph.
_COMMENT = re.compile(r"(\\.)|%[^\n]*", re.DOTALL)
_UNREAD_IN_TEX = re.compile(
    r"\\begin\{(verbatim|comment|lstlisting|minted|tikzpicture)\*?\}.*?(?:\\end\{\1\*?\}|\Z)"
    r"|\\iffalse\b.*?(?:\\fi\b|\Z)|\\verb\*?([^a-zA-Z\s])[^\n]{0,200}?\2|\\end\{document\}.*",
    re.DOTALL,
)
_FENCE = re.compile(r"^ {0,3}(`{3,}|~{3,}) *(\w*)[^\n]*$(.*?)(?:^ {0,3}\1|\Z)", re.DOTALL | re.M)
_UNREAD_IN_MARKDOWN = re.compile(r"<!--.*?(?:-->|\Z)|`[^`\n]*`|~~[^~\n]+~~", re.DOTALL)
_CODE_MATH = re.compile(r"\$`([^`\n]*)`\$")
_PRICE = re.compile(r"\$(?=\d[\d,.]*(?:\s+[A-Za-z]{2,}[^$\\=\n]*)?(?:\$\d|$))", re.M)
_WIDE_SPACE = re.compile(r"(?<=\S)(?: {3,}| ?\t[ \t]*)(?=\S)")
_QUOTE_MARK = re.compile(r"^(?: {0,3}> ?)+", re.M)


def tokens_of(text: str, format: str) -> list[Token]:
    if format not in FORMATS:
        raise DeriveError("checking.unknown_format", format=format)
    if not isinstance(text, str):
        raise DeriveError("checking.not_text", kind=type(text).__name__)
    if len(text) > LONGEST_WORKING:
        raise DeriveError("checking.too_long", limit=LONGEST_WORKING)
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    if format == "md":
        text = _FENCE.sub(_fence, _CODE_MATH.sub(r"$\1$", _unquoted(text)))
        text = _PRICE.sub(" ", _UNREAD_IN_MARKDOWN.sub(_blank, text))
    else:
        text = _UNREAD_IN_TEX.sub(_blank, _COMMENT.sub(lambda m: m[1] or "%", text))
    if format == "txt" and "$" not in text:  # Wide spaces part two formulas, as \quad does.
        text = _WIDE_SPACE.sub(" & ", text)
    return scan(text)


def scan(text: str) -> list[Token]:
    """White space becomes one space, one line break, or `PARAGRAPH`."""
    tokens, line = [], 1
    for piece in _TOKEN.findall(text):
        breaks = piece.count("\n")
        if piece.isspace():
            piece = "\n" * min(breaks, 2) or " "
        elif piece[0] == "\\":
            piece = "".join(piece.split()) if piece[1:].strip() else "\\ "
        tokens.append(Token(piece, line))
        line += breaks
    return tokens


def _blank(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n") or " "


def _fence(match: re.Match[str]) -> str:
    if match[2] not in ("math", "latex", "tex"):
        return _blank(match)
    return match[3] if re.search(r"\$|\\\[", match[3]) else f"\\[{match[3]}\\]"


def _unquoted(text: str) -> str:
    """Without the marks of block quotes. A `>` that starts a row of a display is a relation."""
    lines, in_display, quoted = [], False, False
    for line in text.split("\n"):
        if not in_display:
            quoted = bool(_QUOTE_MARK.match(line))
        lines.append(_QUOTE_MARK.sub("", line) if quoted else line)
        in_display ^= line.count("$$") % 2 == 1
    return "\n".join(lines)


def text_of(tokens: Iterable[Token]) -> str:
    """The tokens as text again, on one line."""
    pieces: list[str] = []
    for text, _ in tokens:
        if pieces and text[0].isalpha() and pieces[-1][0] == "\\" and pieces[-1][-1].isalpha():
            pieces.append(" ")
        pieces.append(text)
    return " ".join("".join(pieces).split())


def brace_partners(tokens: Sequence[Token]) -> dict[int, int]:
    """For each opening brace that is closed, the position of its partner."""
    partners, waiting = {}, []
    for position, (text, _) in enumerate(tokens):
        if text == "{":
            waiting.append(position)
        elif text == "}" and waiting:
            partners[waiting.pop()] = position
    return partners


def next_visible(tokens: Sequence[Token], position: int) -> int:
    """The first position from this one on that is not white space, or the length."""
    while position < len(tokens) and tokens[position].text.isspace():
        position += 1
    return position
