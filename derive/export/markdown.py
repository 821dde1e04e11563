"""Markdown with dollar mathematics, as Jupyter, Jupyter Book, Quarto and GitHub read it."""

import re
from itertools import groupby
from urllib.parse import quote

from derive.export.document import Picture
from derive.export.rows import Rows
from derive.export.tex import Fragment
from derive.export.wording import Text
from derive.notation.latex import escape
from derive.notation.tree import Formula

_SPECIAL = re.compile(r"[\\`*_\[\]#|~^@{}]")
_OPENS_A_BLOCK = re.compile(r"^(\d*)([-+>=:]|(?<=\d)[.)](?= ))")
# Notebooks take a dollar for mathematics even after a backslash.
_ENTITIES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", "$": "<span>&#36;</span>", "\n": " ", "\r": ""}
)
# GitHub applies Markdown's escapes inside mathematics, and `|` would end the cell of a table.
_COMMANDS = {
    r"\{": r"\lbrace ",
    r"\}": r"\rbrace ",
    r"\,": "",
    "|": r"\vert ",
}
_FRAGILE = re.compile(r"\\\\|" + "|".join(map(re.escape, _COMMANDS)))

_MAY_OPEN_EMPHASIS = re.compile(r"(?<![A-Za-z0-9\\])_")
# GitHub keeps both backslashes of a row's end only at the end of a line.
_ROW_END = re.compile(r"\\\\(?:\[3pt\])?\s*")


def _sturdy(latex: str) -> str:
    latex = _FRAGILE.sub(lambda match: _COMMANDS.get(match[0], match[0]), latex)
    latex = _MAY_OPEN_EMPHASIS.sub(" _ ", latex)
    return re.sub(" +", " ", latex).strip()


class Markdown(Fragment):
    extension = "md"
    room = 38.0
    aligned = "aligned"

    def escape(self, words: str) -> str:
        return _SPECIAL.sub(r"\\\g<0>", words).translate(_ENTITIES)

    def paragraph(self, text: Text) -> str:
        return _OPENS_A_BLOCK.sub(r"\1\\\2", self.text(text).strip())

    def math(self, formula: Formula) -> str:
        return f"${_sturdy(self.page.printer.small(formula))}$"

    def reason(self, text: Text) -> str:
        """With no dollars, which would end the display."""
        runs = groupby(text, lambda part: isinstance(part, str))
        return " ".join(
            f"\\text{{{escape(''.join(map(str, run)))}}}"
            if are_words
            else " ".join(self.page.printer.small(f) for f in run if isinstance(f, Formula))
            for are_words, run in runs
        )

    def equation(self, latex: str) -> str:
        return "$$\n" + _ROW_END.sub("\\\\\\\\\n", _sturdy(latex)) + "\n$$"

    def environment(self, name: str, latex: str) -> str:
        return self.equation(super().environment(name, latex))

    def boxes(self, results: list[Rows]) -> str:
        """Each line is a display, since MathJax limits the length of one that holds a box."""
        return "\n\n".join(self.equation(self.boxes_in_line(s)) for s in self.shelved(results))

    def table(self, rows: list[list[str]]) -> str:
        lines = [rows[0], ["---", *["---:"] * (len(rows[0]) - 1)], *rows[1:]]
        return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)

    def picture(self, picture: Picture) -> str:
        return f"![]({quote(picture.path)})\n\n{self.text(picture.caption)}"
