"""Looking ahead in a row of mathematics."""

from itertools import accumulate, takewhile

from derive.checking.text import signs
from derive.checking.text.layout import is_space
from derive.checking.text.signs import RELATIONS, ROW_BREAKS
from derive.checking.text.source import Token

LONGEST_ROW = 600
_WRAPPERS = (r"\left", r"\mathbf", r"\boldsymbol", r"\mathrm", r"\pmb")


def first_sign(tokens: list[Token], position: int) -> str:
    for k in range(position, min(position + 40, len(tokens))):
        if not is_space(tokens[k].text):
            return tokens[k].text
    return ""


def relation_follows(tokens: list[Token], position: int, open_bracket: bool = False) -> bool:
    """Whether the rest of the row has a relation, before any open bracket is closed."""
    depth = 0
    for k in range(position, min(position + LONGEST_ROW, len(tokens))):
        text = tokens[k].text
        depth += (text in signs.OPENING) - (text in signs.CLOSING)
        if text in ROW_BREAKS or (depth < 0 and open_bracket):
            break
        if text in RELATIONS and depth <= 0:
            return True
    return False


def closes_a_bracket(tokens: list[Token], position: int) -> bool:
    row = takewhile(lambda t: t.text not in ROW_BREAKS, tokens[position : position + LONGEST_ROW])
    steps = ((t.text in signs.OPENING) - (t.text in signs.CLOSING) for t in row)
    return min(accumulate(steps), default=0) < 0


def bracketed_statement(tokens: list[Token]) -> list[Token]:
    """The inside of `(a > 0)` or `{a = b}`."""
    tokens = tokens[tokens[0].text in _WRAPPERS :]
    if len(tokens) < 3 or tokens[0].text + tokens[-1].text not in ("()", "{}", "[]"):
        return []
    inside = tokens[1 : -1 - (tokens[-2].text == r"\right")]
    return inside if relation_follows(inside, 0, open_bracket=True) else []
