"""Unicode text for a terminal."""

import re
import textwrap
from itertools import zip_longest

from derive.export.document import Picture
from derive.export.measure import columns
from derive.export.renderer import Renderer
from derive.export.rows import Page, Rows
from derive.export.wording import Text
from derive.notation.style import Style
from derive.notation.text import TextPrinter
from derive.notation.tree import Formula

WIDTH = 88
_INDENT, _GAP = "    ", "    "
_TIE = "\N{NO-BREAK SPACE}"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def _filled(text: str, width: float) -> str:
    return " " * int(width - columns(text))


class Plain(Renderer):
    extension = "txt"
    room = WIDTH - len(_INDENT) - 2

    def make_page(self, style: Style) -> Page:
        printer = TextPrinter(style)
        return Page(printer, printer, columns, self._columns, self.room, len(_GAP), 0)

    def _columns(self, text: Text) -> float:
        return columns(self.text(text))

    def escape(self, words: str) -> str:
        return _CONTROL.sub(" ", words)

    def math(self, formula: Formula) -> str:
        return self.page.printer(formula)

    def paragraph(self, text: Text) -> str:
        parts = [self.text((part,)) for part in text]
        tied = (
            shown.replace(" ", _TIE)
            if isinstance(part, Formula) and len(shown) < WIDTH / 2
            else shown
            for part, shown in zip(text, parts, strict=True)
        )
        lines = textwrap.wrap("".join(tied), WIDTH, break_long_words=False, break_on_hyphens=False)
        return "\n".join(lines).replace(_TIE, " ")

    def lines(self, rows: Rows) -> list[str]:
        left = max(columns(row.left) for row in rows.rows)
        lines = [
            _filled(row.left, left) + row.left + " " * bool(left) + _GAP * row.continues + row.right
            for row in rows.rows
        ]
        width = max(map(columns, lines))
        for place, row in enumerate(rows.rows):
            if row.reason and rows.in_column:
                lines[place] += _filled(lines[place], width) + _GAP + self.text(row.reason)
            elif row.reason:
                lines[place] += f"{_GAP}({self.text(row.reason)})"
        return lines

    def display(self, rows: Rows) -> str:
        return "\n".join(_INDENT + line for line in self.lines(rows))

    def boxes(self, results: list[Rows]) -> str:
        lines = [line for rows in results for line in self.lines(rows)]
        width = int(max(map(columns, lines)))
        inside = [f"│ {line}{_filled(line, width)} │" for line in lines]
        rule = "─" * (width + 2)
        return "\n".join(_INDENT + line for line in (f"┌{rule}┐", *inside, f"└{rule}┘"))

    def table(self, rows: list[list[str]]) -> str:
        widths = [int(max(map(columns, column))) for column in zip_longest(*rows, fillvalue="")]
        lines = [
            "   ".join(
                _filled(cell, width) + cell if place else cell + _filled(cell, width)
                for place, (cell, width) in enumerate(zip(row, widths, strict=False))
            )
            for row in (rows[0], ["─" * width for width in widths], *rows[1:])
        ]
        return "\n".join(_INDENT + line.rstrip() for line in lines)

    def picture(self, picture: Picture) -> str:
        return self.paragraph(
            (*self.wording.label("see_picture", path=picture.path), " ", *picture.caption)
        )
