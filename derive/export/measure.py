"""How much room printed formulas take: ems of Computer Modern, or columns of a terminal."""

import re
import unicodedata

_TOKEN = re.compile(
    r"\\(?:text|mathrm)\{[^{}]*\}|\\(?:left|right)(?![A-Za-z])(?:\\[A-Za-z]+|\\?.)"
    r"|\\(?:sum|prod)_\{[^{}]*\}\^.|\\[A-Za-z]+|\\.|[^\s\x01-\x04]"
)
_CASES = re.compile(r"\\begin\{cases\}(.*?)\\end\{cases\}")
_SPACED = {
    **dict.fromkeys(("+", "-", r"\pm", r"\times"), 0.45),
    **dict.fromkeys(("=", "<", ">", r"\le", r"\ge", r"\ne", r"\approx", r"\in"), 0.56),
}
_WIDTHS = {
    **dict.fromkeys(_SPACED, 0.78),
    **dict.fromkeys("0123456789", 0.5),
    **dict.fromkeys("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 0.8),
    **dict.fromkeys("()", 0.39),
    **dict.fromkeys("[]|.!'", 0.28),
    **dict.fromkeys(",;ceijlrst", 0.44),
    **dict.fromkeys((r"\hat", r"\bar", r"\mathbf", r"\mathbb"), 0.03),
    **dict.fromkeys((r"\Gamma", r"\Phi", r"\Lambda", r"\psi", r"\cdot", r"\mid", "w"), 0.76),
    **dict.fromkeys((r"\log", r"\sin", r"\cos", r"\tan", r"\exp", r"\dots", r"\cdots"), 1.6),
    **dict.fromkeys((r"\min", r"\max", r"\sinh", r"\cosh", r"\tanh", r"\qquad"), 2.1),
    **dict.fromkeys((r"\arcsin", r"\arccos", r"\arctan"), 3.0),
    **dict.fromkeys((r"\sqrt", r"\infty", r"\quad", "m", "M", "W"), 1.0),
    r"\ln": 1.1,
    r"\,": 0.17,
}
_LETTER, _TEXT_LETTER, _BIG_BRACKET, _BIG_OPERATOR = 0.57, 0.45, 0.95, 1.65
_SCRIPT = 0.8  # small type is wide for its height


def latex_width(latex: str) -> float:
    """In display style. Brackets need not be matched."""
    if "\\begin" in latex:
        tables = _CASES.findall(latex)
        return latex_width(_CASES.sub("", latex)) + sum(map(_cases_width, tables))
    return _row(_TOKEN.findall(latex)[::-1], False)


def _cases_width(table: str) -> float:
    rows = [row.removeprefix("[3pt]").split(" & ") for row in table.split("\\\\")]
    return 2.5 + sum(max(map(latex_width, column)) for column in zip(*rows, strict=False))


def _row(tokens: list[str], in_script: bool, single: bool = False) -> float:
    """Takes tokens up to the closing brace, or just one."""
    width = 0.0
    while tokens:
        token = tokens.pop()
        if token in _WIDTHS:
            width += _WIDTHS[token] + (0 if in_script else _SPACED.get(token, 0))
        elif token == "}":
            break
        elif token == "{":
            width += _row(tokens, in_script)
        elif token in "^_":
            script = _row(tokens, True, single=True)
            if tokens and tokens[-1] in "^_":
                tokens.pop()
                script = max(script, _row(tokens, True, single=True))
            width += script * _SCRIPT + 0.05
        elif token in ("\\frac", "\\binom"):
            parts = _row(tokens, in_script, single=True), _row(tokens, in_script, single=True)
            width += max(parts) * (0.88 if in_script else 1) + (0.3 if token[1] == "f" else 1.5)
        elif token.startswith(("\\left", "\\right")):
            width += _BIG_BRACKET
        elif token.startswith(("\\sum", "\\prod")):
            width += _BIG_OPERATOR * (2 if in_script else 1)  # small, its limits stand beside it
        elif token[-1] == "}" and len(token) > 2:
            width += words_width(token[token.index("{") + 1 : -1])
        else:
            width += _LETTER
        if single:
            break
    return width


def words_width(words: str) -> float:
    return _TEXT_LETTER * len(words)


def columns(text: str) -> float:
    """In a terminal, where an accent and the mark of a break take no room."""
    return sum(character >= " " and not unicodedata.combining(character) for character in text)
