"""Taking out of a formula what only arranges it on the page."""

import re
from itertools import count, takewhile

from derive.checking.text.signs import ARROWS, GAPS, RELATIONS, ROW_BREAKS, THIN_SPACES
from derive.checking.text.source import PARAGRAPH, Token, brace_partners, next_visible, text_of

_LAYOUT = re.compile(r"\\(?:begin|end)\{(?!\w*cases|\w*matrix)(\w+)\*?\}")
_LAYOUT_WITH_COLUMNS = ("array", "alignat", "alignedat", "IEEEeqnarray")
_ROW_SPACING = re.compile(r"\[ ?-?[\d.]+ ?[a-z]{2} ?\]")
_OVER = (r"\stackrel", r"\overset", r"\underset")
_LABEL = re.compile(r"\((?:\d{1,2}(?:\.\d{1,2})?|\*+|\\ast|\\star|\\dagger)\)")
_LEADER = re.compile(r"\\[lc]?dots|\.\s?\.\s?\.|…")
_TAKES_AN_OPERAND = re.compile(r"(?:[-+*/^_'fLP]|l ?n|log|exp|sqrt|Gamma|Γ|psi|ell|cdot|times|^)$")
_FENCED = {r"\{": "cases", r"\lbrace": "cases", "(": "pmatrix", "[": "pmatrix"}
_WIDE_SPACES = (r"\;", "\\ ", "~", r"\enspace")
_TABLES = ("array", "aligned", "matrix")


def is_space(text: str) -> bool:
    return text.isspace() or text in THIN_SPACES or text in GAPS


def trimmed(tokens: list[Token]) -> list[Token]:
    kept = [k for k, token in enumerate(tokens) if not is_space(token.text)]
    return tokens[kept[0] : kept[-1] + 1] if kept else []


def without_label(tokens: list[Token]) -> list[Token]:
    """Without an equation number that was typed after it, as in `... - n (2)`."""
    texts = [token.text for token in tokens[-8:]]
    opening = max((k for k, text in enumerate(texts) if text == "("), default=0)
    if not opening or not _LABEL.fullmatch("".join(texts[opening:])):
        return tokens
    rest = tokens[: opening - len(texts)]
    kept = trimmed(rest)
    if kept and _LEADER.fullmatch(kept[-1].text):
        return trimmed(kept[:-1])
    is_argument = _TAKES_AN_OPERAND.search(text_of(kept[-4:]))
    return kept if len(kept) < len(rest) and not is_argument else tokens


def without_layout(tokens: list[Token]) -> list[Token]:
    """Without aligning environments, row spacing, empty groups and the notes over relations."""
    tokens = _with_tables_named(tokens)
    partners = brace_partners(tokens)
    kept: list[Token] = []
    position = 0
    while position < len(tokens):
        token = tokens[position]
        position += 1
        start = next_visible(tokens, position)
        following = tokens[start].text if start < len(tokens) else ""
        if layout := _LAYOUT.fullmatch(token.text):
            if token.text.startswith(r"\begin") and layout[1] in _LAYOUT_WITH_COLUMNS:
                position = partners.get(start, position - 1) + 1
            elif following == "[" and text_of(tokens[start : start + 3]) in ("[t]", "[b]"):
                position = start + 3
        elif token.text in _OVER and start in partners:
            second = next_visible(tokens, partners[start] + 1)
            end = partners.get(second, second)
            base = trimmed(tokens[second + 1 : end] if end > second else tokens[second : end + 1])
            if len(base) == 1 and (base[0].text in RELATIONS or base[0].text in ARROWS):
                kept.append(base[0])
                position = end + 1
            elif token.text == r"\underset":  # The limits of an operator such as arg max.
                kept += [*base, Token("_", token.line), *tokens[start : partners[start] + 1]]
                position = end + 1
            else:
                kept.append(token)
        elif token.text == "{" and following == "}" and _is_spacer(kept):
            position = start + 1
        elif token.text == r"\xrightarrow" and start in partners:
            kept.append(Token(r"\to", token.line))
            position = partners[start] + 1
        elif (
            token.text in _WIDE_SPACES
            and following in _WIDE_SPACES
            and _is_set_apart(tokens, start)
        ):
            kept.append(Token(r"\quad", token.line))
        elif token.text not in ("%", PARAGRAPH):
            kept.append(token)
            ahead = text_of(tokens[position : position + 12]) if token.text == "\\\\" else ""
            if _ROW_SPACING.match(ahead):
                position = next(k for k in count(position) if tokens[k].text == "]") + 1
    return kept


def _is_set_apart(tokens: list[Token], position: int) -> bool:
    """Whether another relation follows in this row, so that wide spaces here part two formulas."""
    row = takewhile(lambda token: token.text not in ROW_BREAKS, tokens[position : position + 60])
    return any(token.text in RELATIONS for token in row)


def _is_spacer(kept: list[Token]) -> bool:
    """Whether `{}` after these tokens is there only to space an operator."""
    last = next((t.text for t in reversed(kept) if not t.text.isspace()), "&")
    return last in GAPS or last in RELATIONS or last in ROW_BREAKS or last in ("+", "-")


def _with_tables_named(tokens: list[Token]) -> list[Token]:
    """An array that `\\left` and `\\right` fence is a case split or a matrix."""
    partners = brace_partners(tokens)
    kept: list[Token] = []
    opened: list[str] = []
    position = 0
    while position < len(tokens):
        token = tokens[position]
        position += 1
        edge, _, name = token.text.removesuffix("}").partition("{")
        if name in _TABLES and edge == r"\begin":
            last = [
                k for k in range(max(len(kept) - 4, 0), len(kept)) if not is_space(kept[k].text)
            ]
            signs = [kept[k].text for k in last[-2:]]
            opened.append(_FENCED.get(signs[-1], "") if signs[:-1] == [r"\left"] else "")
            if opened[-1] == "pmatrix" and name == "aligned":
                opened[-1] = ""
            if opened[-1]:
                del kept[last[-2] :]
                token = Token(f"\\begin{{{opened[-1]}}}", token.line)
                if name == "array":
                    position = partners.get(next_visible(tokens, position), position - 1) + 1
        elif name in _TABLES and edge == r"\end" and opened and (kind := opened.pop()):
            token = Token(f"\\end{{{kind}}}", token.line)
            position = next_visible(tokens, next_visible(tokens, position) + 1) + 1
        kept.append(token)
    return kept
