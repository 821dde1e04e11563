"""HTML whose mathematics is MathML, so that it needs no script, font file or network."""

from base64 import b64encode
from dataclasses import replace
from html import escape

from math_core import LatexToMathML

from derive.export.document import Block, Display, Fold, Picture
from derive.export.renderer import Renderer
from derive.export.rows import Rows
from derive.export.tex import alone
from derive.export.wording import Text, Wording
from derive.notation.tree import Formula

_CONVERTER = LatexToMathML()


def mathml(latex: str, display_style: bool = False) -> str:
    """One inline `<math>` element for LaTeX from our own printer."""
    # Browsers set a bar so low that it merges with its letter, and MathML has no row spacing.
    latex = latex.replace("\\bar{", "\\overline{").replace("\\\\[3pt]", "\\\\")
    latex = "\\displaystyle " * display_style + latex
    return _CONVERTER.convert_with_local_state(latex, displaystyle=False)


def whole_page(title: str, body: str, wording: Wording) -> str:
    """`title` is plain text and `body` is HTML."""
    return wording.layout("page.html", title=escape(title), body=body)


class Html(Renderer):
    extension = "html"
    folds = True
    room = 42.0
    most_cases = 8

    def escape(self, words: str) -> str:
        # A notebook would look for mathematics between dollars.
        return escape(words, quote=False).replace("$", "<span>$</span>")

    def math(self, formula: Formula) -> str:
        return mathml(self.page.printer.small(formula))

    def paragraph(self, text: Text) -> str:
        return f"<p>{self.text(text)}</p>"

    def _rows(self, rows: Rows) -> str:
        single = alone(rows)
        if single:
            return mathml(single, True)
        cells = []
        for row in rows.rows:
            right = mathml("\\qquad " * row.continues + "{}" + row.right, True)
            reason = self.text(row.reason)
            if reason and not rows.in_column:
                right, reason = f'{right}<span class="reason">({reason})</span>', ""
            cells += [
                f'<div class="left">{row.left and mathml(row.left, True)}</div>',
                f"<div>{right}</div>",
                f'<div class="reason">{reason}</div>' if reason else "<div></div>",
            ]
        return f'<div class="rows">{"".join(cells)}</div>'

    def display(self, rows: Rows) -> str:
        return f'<div class="display">{self._rows(rows)}</div>'

    def boxes(self, results: list[Rows]) -> str:
        boxes = "".join(f'<div class="boxed">{self._rows(rows)}</div>' for rows in results)
        return f'<div class="display">{boxes}</div>'

    def table(self, rows: list[list[str]]) -> str:
        lines = (
            "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in row) + "</tr>"
            for tag, row in zip(["th", *["td"] * len(rows)], rows, strict=False)
        )
        return f'<div class="display"><table>{"".join(lines)}</table></div>'

    def block(self, block: Block) -> str:
        if isinstance(block, Fold):
            return self._fold("working", "".join(self.blocks(block.blocks)), block.shown)
        whole = super().block(block)
        if isinstance(block, Display) and block.ends:
            # The style sheet shows the second only while the first is folded.
            ends = super().block(replace(block, statements=block.ends))
            return self._fold("calculation", whole, True) + ends
        return whole

    def _fold(self, kind: str, inside: str, shown: bool) -> str:
        summary = f"<summary>{self.text(self.wording.label(kind))}</summary>"
        return f'<details class="{kind}"{" open" * shown}>{summary}{inside}</details>'

    def picture(self, picture: Picture) -> str:
        source = "data:image/png;base64," + b64encode(picture.image).decode()
        alternative = escape(self.wording.word("pictures"))
        caption = f"<figcaption>{self.text(picture.caption)}</figcaption>"
        return f'<figure><img alt="{alternative}" src="{source}">{caption}</figure>'
