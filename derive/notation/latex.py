"""Formulas in the LaTeX that pdflatex, KaTeX and MathJax all take."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import ClassVar

from derive.notation.names import LETTERS, parts
from derive.notation.printing import RULES
from derive.notation.printing.printer import (
    ATOM,
    FRACTION,
    OPERATOR,
    POWER,
    QUOTIENT,
    Printed,
    Printer,
    is_single,
)
from derive.notation.style import USUAL, Style
from derive.notation.tree import HALF, ONE, E, Formula, call, node, num, walk, weight

_TALL = re.compile(r"\\(?:frac|sum|prod|binom|begin|left|min_|max_)")
_BRACED = re.compile(r"\{[^{}]*\}")
_WIDE = ("\\frac", "\\sum", "\\prod", "\\left", "\\ln", "\\log", "\\exp", "\\binom", "\\mathbf")
_LONGEST_EXPONENT = 15
_ACCENTS = {"hat": "\\hat", "bar": "\\bar", "bold": "\\mathbf"}
_ESCAPES = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "…": r"\dots{}",
    "–": "--",
    "é": r"\'e",
}
_SPECIAL = re.compile(r"[#$%&_{}\\^~<>|]|[^ -~]")
_COMMANDS = {character: name for name, character in LETTERS.items()}


def to_latex(formula: Formula, style: Style = USUAL) -> str:
    return LatexPrinter(style)(formula)


def escape(text: str) -> str:
    """Any text as LaTeX text."""
    return _SPECIAL.sub(lambda match: _ESCAPES.get(match[0]) or _encoded(match[0]), text)


def _encoded(character: str) -> str:
    if character in _COMMANDS:
        return f"\\ensuremath{{\\{_COMMANDS[character]}}}"
    if character.isspace() or character < " ":
        return " "
    if character.isalpha():
        return character  # the engine knows more of these than any table
    from pylatexenc.latexencode import unicode_to_latex

    return unicode_to_latex(
        character,
        unknown_char_policy="keep",
        replacement_latex_protection="braces-all",
        unknown_char_warning=False,
    )


def _braced(text: str) -> str:
    return text if len(text) == 1 else f"{{{text}}}"


def _letters(text: str, longest: int) -> str:
    """A stem or a subscript. More than `longest` letters make a word, which is set upright."""
    if text in LETTERS or text in ("min", "max"):
        return f"\\{text}"
    if not re.fullmatch(r"[A-Za-z0-9,.+'-]+", text):
        return f"\\text{{{escape(text)}}}"
    return f"\\mathrm{{{text}}}" if sum(map(str.isalpha, text)) > longest else text


@lru_cache(maxsize=512)
def _name(name: str, accent: str, position: str) -> str:
    stem, subscript, _ = parts(name)
    text = _letters(stem, 1)
    if accent:
        bare = accent == "hat" and stem in LETTERS
        text = _ACCENTS[accent] + (text if bare else f"{{{text}}}")
    below = ",".join(filter(None, (subscript and _letters(subscript, 2), position)))
    return f"{text}_{_braced(below)}" if below else text


def _is_tall(text: str) -> bool:
    return bool(_TALL.search(text))


class LatexPrinter(Printer):
    rules = RULES
    signs: ClassVar[dict[str, str]] = {
        "-": "-",
        "pm": r"\pm",
        "dot": r"\cdot",
        "times": r"\times",
        "inf": r"\infty",
        "prime": "'",
        "mid": r"\mid",
        "partial": r"\partial",
        "thin": r"\,",
        "apart": r" \qquad ",
        "dots": r"\dots",
        "cdots": r"\cdots",
        "transpose": r"^\top",
        "abs": "| |",
        "floor": r"\lfloor \rfloor",
        "ceil": r"\lceil \rceil",
        "in": r"\in",
        "reals": r"\mathbb{R}",
        "integers": r"\mathbb{Z}",
        "indicator": r"\mathbf{1}",
        "=": "=",
        "!=": r"\ne",
        "<": "<",
        "<=": r"\le",
        ">": ">",
        ">=": r"\ge",
        "~": r"\approx",
    }

    def __init__(self, style: Style, too_wide: Callable[[str], bool] | None = None) -> None:
        """A fraction, root or exponential that is `too_wide` takes a form that can be broken."""
        super().__init__(style)
        self._too_wide = too_wide or (lambda _: False)
        self._small = False

    def small(self, formula: Formula) -> str:
        outer, self._small = self._small, True
        try:
            return self(formula)
        finally:
            self._small = outer

    def name(self, name: str, accent: str = "", position: str = "") -> str:
        return _name(name, accent, position)

    def enclose(self, opening: str, text: str, closing: str) -> str:
        if opening == "{":
            opening, closing = r"\{", r"\}"
        elif opening[-1].isalpha():
            opening += " "
        unclear = opening == "|" and ("|" in text or text[0] == "-")
        if unclear or _is_tall(text):
            return f"\\left{opening}{text}\\right{closing}"
        return opening + text + closing

    def raised(self, base: str, exponent: str) -> str:
        return f"{base}^{_braced(exponent)}"

    def lowered(self, base: str, subscript: str) -> str:
        return f"{base}_{_braced(subscript)}"

    def word(self, word: str, between: bool = False) -> str:
        return f" \\text{{ {escape(word)} }} " if between else f"\\text{{{escape(word)}}}"

    def function_name(self, latex: str) -> str:
        return latex

    def beside(self, left: str, right: str) -> str:
        if left[-1] == "!" or right.startswith(("\\mathrm", "\\text", "\\mathbf")):
            return r"\, "
        if left.startswith(("\\sqrt", "\\frac", "\\mathrm")) and not right.startswith(_WIDE):
            return r"\, "
        if right.startswith(_WIDE) or len(left) > 8:
            return " "
        return "" if left.isdigit() or (right[0] in "\\([|" and "^" not in left) else " "

    def big_operator(self, op: str, index: str) -> str:
        if op in ("min", "max"):
            return self.lowered(f"\\{op}", index)
        return self.raised(f"\\{op}_{{{index}=1}}", self.name(self.style.size))

    def fraction(self, top: Formula, bottom: Formula, is_factor: bool) -> Printed:
        plain = is_single(bottom) or (bottom.op == "pow" and all(map(is_single, bottom.args)))
        if self._small and plain and not is_factor:
            slashed = self.slashed(top, bottom)
            if not _is_tall(slashed[0]) and "/" not in slashed[0].rpartition("/")[0]:
                return slashed
        above, below = self.small(top), self.small(bottom)  # a slash, not a second storey
        if self._too_wide(below):
            inverse = node("pow", bottom, num(-1))
            return self.show(inverse if top == ONE else node("mul", top, inverse))
        if self._too_wide(above):
            return self.show(node("mul", node("div", ONE, bottom), top))
        return f"\\frac{{{above}}}{{{below}}}", FRACTION

    def power(self, base: Formula, exponent: Formula) -> Printed:
        if base == E and _is_bulky(exponent):
            return self.show(call("exp", exponent))
        return self.raised(self.at_least(ATOM, base), self.small(exponent)), POWER

    def special_call(self, formula: Formula) -> Printed:
        texts = [self.show(argument)[0] for argument in formula.args]
        if formula.value == "binomial":
            return f"\\binom{{{texts[0]}}}{{{texts[1]}}}", POWER
        if self._too_wide(texts[0]):
            return self.power(formula.args[0], HALF)
        return f"\\sqrt{{{texts[0]}}}", POWER

    def differential(self, top: str, bottom: str) -> Printed:
        if self._small:
            return f"{top}/{bottom}", QUOTIENT
        return f"\\frac{{{top}}}{{{bottom}}}", FRACTION

    def evaluated(self, body: str, where: str) -> str:
        return f"\\left.{body}\\right|_{{{where}}}"

    def cases(self, rows: list[tuple[str, str]]) -> Printed:
        lines = ["{}" * value.startswith("[") + f"{value} & {when}" for value, when in rows]
        between = " \\\\[3pt] " if any(map(_is_tall, lines)) else " \\\\ "
        return f"\\begin{{cases}} {between.join(lines)} \\end{{cases}}", OPERATOR

    def group(self, text: str) -> str:
        """Square brackets go round round ones."""
        outside, found = text, text.count("(")
        while found:
            outside, found = _BRACED.subn("", outside)
        nested = "(" in outside and "[" not in outside
        return self.enclose("[", text, "]") if nested else self.enclose("(", text, ")")


def _is_bulky(exponent: Formula) -> bool:
    if weight(exponent) > _LONGEST_EXPONENT:
        return True
    return any(
        part.op in ("sum", "prod", "cases") or part == E or part.is_call("exp")
        for part in walk(exponent)
    )
