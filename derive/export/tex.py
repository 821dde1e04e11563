"""LaTeX: a fragment to paste, or a whole article."""

from derive.export.document import Picture
from derive.export.measure import latex_width
from derive.export.renderer import Renderer
from derive.export.rows import Row, Rows
from derive.export.wording import Text
from derive.notation.latex import escape
from derive.notation.tree import Formula


class Fragment(Renderer):
    extension = "tex"
    room = 33.5  # the narrowest standard page: `article` at 10pt is 34.5 em wide
    aligned = "align*"

    def escape(self, words: str) -> str:
        return escape(words)

    def text(self, text: Text) -> str:
        return super().text(text).replace(f"$, {self.escape('…')}, $", ", \\dots, ")

    def math(self, formula: Formula) -> str:
        return f"${self.page.printer.small(formula)}$"

    def reason(self, text: Text) -> str:
        return f"\\text{{{self.text(text)}}}"

    def row(self, row: Row, in_column: bool) -> str:
        # After `\\`, a square bracket would be read as an optional argument.
        left = "{}" * row.left.startswith("[") + row.left
        latex = f"{left} &" + "\\qquad " * row.continues + row.right
        if not row.reason:
            return latex
        if in_column:
            return f"{latex} && {self.reason(row.reason)}"
        return f"{latex} \\qquad {self.reason(('(', *row.reason, ')'))}"

    def lines(self, rows: Rows) -> str:
        return " \\\\\n".join(self.row(row, rows.in_column) for row in rows.rows)

    def equation(self, latex: str) -> str:
        return f"\\[ {latex} \\]"

    def environment(self, name: str, latex: str) -> str:
        return f"\\begin{{{name}}}\n{latex}\n\\end{{{name}}}"

    def display(self, rows: Rows) -> str:
        single = alone(rows)
        return self.equation(single) if single else self.environment(self.aligned, self.lines(rows))

    def boxes(self, results: list[Rows]) -> str:
        lines = [self.boxes_in_line(line) for line in self.shelved(results)]
        if len(lines) == 1:
            return self.equation(lines[0])
        return self.environment("gather*", " \\\\[3pt]\n".join(lines))

    def boxes_in_line(self, results: list[Rows]) -> str:
        contents = (
            alone(rows) or f"\\begin{{aligned}}\n{self.lines(rows)}\n\\end{{aligned}}"
            for rows in results
        )
        return " \\qquad ".join(f"\\boxed{{{content}}}" for content in contents)

    def shelved(self, results: list[Rows]) -> list[list[Rows]]:
        """As many side by side as fit."""
        lines: list[list[Rows]] = []
        used = self.room
        for rows in results:
            single = alone(rows)
            width = latex_width(single) + 0.8 if single else self.room
            if used + self.page.gap + width > self.room:
                lines.append([])
                used = -self.page.gap
            lines[-1].append(rows)
            used += self.page.gap + width
        return lines

    def table(self, rows: list[list[str]]) -> str:
        return self.wording.layout("table.tex", heading=rows[0], rows=rows[1:]).rstrip()

    def picture(self, picture: Picture) -> str:
        caption = self.text(picture.caption)
        return self.wording.layout("picture.tex", path=picture.path, caption=caption).rstrip()


class Article(Fragment):
    room = 40.0  # A4 at 11pt with margins of 2.5 cm is 41.5 em wide


def alone(rows: Rows) -> str:
    """The formula, if the display is one row and has no reason."""
    first = rows.rows[0]
    return "" if len(rows.rows) > 1 or first.reason else f"{first.left} {first.right}".strip()
