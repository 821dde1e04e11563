"""Formulas as readable Unicode text."""

import re
from typing import ClassVar

from derive.notation.names import LETTERS, parts
from derive.notation.printing import RULES
from derive.notation.printing.printer import ATOM, POWER, QUOTIENT, Printed, Printer, is_single
from derive.notation.style import USUAL, Style
from derive.notation.tree import E, Formula, call

# Raised letters other than n are left out: terminals show them badly.
_RAISED = dict(zip("0123456789+−()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿ", strict=True))
_LOWERED = dict(
    zip("0123456789+−-(),aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₍₎,ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True)
)
_ACCENTS = {"hat": "\N{COMBINING CIRCUMFLEX ACCENT}", "bar": "\N{COMBINING MACRON}"}
_SCRIPTS = re.escape("".join([*_RAISED.values(), *_LOWERED.values(), *_ACCENTS.values()]))
_ONE_LETTER = re.compile(rf"[^\W\d_][{_SCRIPTS}]*")
_OPERATORS = {"sum": "∑", "prod": "∏"}


def to_text(formula: Formula, style: Style = USUAL) -> str:
    return TextPrinter(style)(formula)


def _script(text: str, characters: dict[str, str], sign: str) -> str:
    tight = text.replace(" ", "")
    if all(character in characters for character in tight):
        return "".join(characters[character] for character in tight)
    enclosed = text[0] == "(" and text.find(")") == len(text) - 1
    plain = _ONE_LETTER.fullmatch(text) or (sign == "_" and text.isalnum())
    return sign + (text if enclosed or plain else f"({text})")


class TextPrinter(Printer):
    rules = RULES
    signs: ClassVar[dict[str, str]] = {
        "-": "−",
        "pm": "±",
        "dot": "·",
        "times": "×",
        "inf": "∞",
        "prime": "′",
        "mid": "|",
        "partial": "∂",
        "thin": " ",
        "apart": "    ",
        "dots": "…",
        "cdots": "⋯",
        "transpose": "ᵀ",
        "abs": "| |",
        "floor": "⌊ ⌋",
        "ceil": "⌈ ⌉",
        "in": "∈",
        "reals": "ℝ",
        "integers": "ℤ",
        "indicator": "1",
        "=": "=",
        "!=": "≠",
        "<": "<",
        "<=": "≤",
        ">": ">",
        ">=": "≥",
        "~": "≈",
    }

    def name(self, name: str, accent: str = "", position: str = "") -> str:
        stem, subscript, _ = parts(name)
        text = LETTERS.get(stem, stem) + _ACCENTS.get(accent, "")
        below = ",".join(filter(None, (LETTERS.get(subscript, subscript), position)))
        if subscript.isalpha() and len(below) > 1 and not position:
            return f"{text}_{below}"  # so that S_xx and S_xy look alike
        return self.lowered(text, below) if below else text

    def enclose(self, opening: str, text: str, closing: str) -> str:
        return opening + text + closing

    def raised(self, base: str, exponent: str) -> str:
        return base + _script(exponent, _RAISED, "^")

    def lowered(self, base: str, subscript: str) -> str:
        return base + _script(subscript, _LOWERED, "_")

    def word(self, word: str, between: bool = False) -> str:
        return f" {word} " if between else word

    def function_name(self, latex: str) -> str:
        name = latex.removeprefix("\\mathrm").strip("\\{}")
        return LETTERS.get(name, name)

    def beside(self, left: str, right: str) -> str:
        short = left.isdigit() or _ONE_LETTER.fullmatch(left)
        if left[-1] + right[0] == ")(" and "/" not in left:
            return ""
        return "" if short and (right[0] in "([" or _ONE_LETTER.fullmatch(right)) else " "

    def big_operator(self, op: str, index: str) -> str:
        if op in _OPERATORS and index == self.name(self.style.index):
            return _OPERATORS[op]
        return self.lowered(_OPERATORS.get(op, op), index)

    def fraction(self, top: Formula, bottom: Formula, is_factor: bool) -> Printed:
        return self.slashed(top, bottom)

    def power(self, base: Formula, exponent: Formula) -> Printed:
        if base == E and not is_single(exponent):
            return self.show(call("exp", exponent))
        text = self.raised(self.at_least(ATOM, base), self(exponent))
        return text, POWER

    def special_call(self, formula: Formula) -> Printed:
        if formula.value == "binomial":
            return f"C({self.listed(formula.args)})", ATOM
        text, level = self.show(formula.args[0])
        bare = level == ATOM and is_single(formula.args[0])
        return "√" + (text if bare else self.group(text)), POWER

    def differential(self, top: str, bottom: str) -> Printed:
        return f"{top}/{bottom}", QUOTIENT

    def evaluated(self, body: str, where: str) -> str:
        return f"{body} |_({where})"

    def cases(self, rows: list[tuple[str, str]]) -> Printed:
        return "{" + "; ".join(map(" ".join, rows)) + "}", ATOM
