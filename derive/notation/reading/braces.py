"""Braces that only help the typesetter, and group nothing."""

from derive.notation.reading.vocabulary import CLOSERS, RELATIONS, Token

_FENCES = {*CLOSERS, *CLOSERS.values(), "|"} - {"{", "}", r"\begin", r"\end"}
_LONE_SIGNS = frozenset((*RELATIONS, *_FENCES, ",", ";", "+", "-", "/", "*", r"\mid", r"\in"))
_TAKES_ONE = ("^", "_", r"\sqrt", r"\frac", r"\binom", r"\hat", r"\bar", r"\tilde")
_CELL_ENDS, _INFIXES = ("&", "\\\\"), (r"\over", r"\choose", r"\atop")
_TAKES_TWO = (r"\frac", r"\binom")


def without_idle_braces(tokens: list[Token]) -> list[Token]:
    r"""X{=}k, {\text{if }}, {\bigl (}, {\rm B}(a, b) and \left( {a, b} \right)."""
    kept: list[Token] = []
    opened: list[tuple[int, bool]] = []
    second_argument = -1
    for index, token in enumerate(tokens):
        if kept and kept[-1].text in _TAKES_TWO and token.text != "{":
            second_argument = len(kept) + 1
        if token.text == "{":
            is_argument = len(kept) == second_argument or _ends_with(kept, *_TAKES_ONE)
            opened.append((len(kept), is_argument))
        elif token.text == "}" and opened:
            start, is_argument = opened.pop()
            if start and kept[start - 1].text in _TAKES_TWO:
                second_argument = len(kept) + 1
            elif not is_argument and start + 1 == len(kept):
                if tokens[index + 1].text not in ("^", "_"):
                    kept.pop()
                    continue
            elif not is_argument and _is_idle(kept, start, tokens[index + 1]):
                first = kept[start + 1]
                kept[start : start + 2] = [first._replace(gap=max(first.gap, kept[start].gap))]
                second_argument = -1
                continue
        kept.append(token)
    return kept


def _ends_with(tokens: list[Token], *signs: str) -> bool:
    return bool(tokens) and tokens[-1].text in signs


def _is_idle(kept: list[Token], start: int, following: Token) -> bool:
    """The brace at `start` holds all of `kept` that comes after it."""
    first, before = kept[start + 1], kept[start - 1].text if start else ""
    fills_bracket = before in ("(", "[", r"\{") and following.text == CLOSERS[before]
    fills_cell = before in (*_CELL_ENDS, r"\begin") and following.text in (*_CELL_ENDS, r"\end")
    fills_cell = fills_cell and all(token.text not in _INFIXES for token in kept[start:])
    if (
        first.kind == "word"
        or fills_bracket
        or fills_cell
        or (before, first.text) == (r"\{", r"\begin")
    ):
        return True
    if len(kept) > start + 2:
        return False
    is_called = first.kind == "letter" and following.text in ("(", "_")
    is_argument = bool(start) and kept[start - 1].kind == "function"
    return (
        first.text in (*_LONE_SIGNS, r"\1")
        or first.kind == "function"
        or (is_called and not is_argument)
    )
