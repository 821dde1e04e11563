"""What every format does in the same way. A subclass spells the blocks."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import ClassVar

from derive.export.document import (
    Block,
    Display,
    Document,
    Paragraph,
    Picture,
    Statement,
    Table,
)
from derive.export.measure import latex_width, words_width
from derive.export.rows import Page, Rows, arrange
from derive.export.wording import Text, Wording
from derive.notation.latex import LatexPrinter
from derive.notation.style import Style
from derive.notation.tree import Formula, walk, weight
from derive.steps import Layout

_LIGHTEST_DISPLAYED, _WIDEST_INLINE = 10, 0.45


class Renderer(ABC):
    extension: ClassVar[str]
    """Of its files in `templates/layouts/`."""
    folds: ClassVar[bool] = False
    room: float
    most_cases: ClassVar[int] = 16

    def __init__(self, style: Style, wording: Wording) -> None:
        self.wording = wording
        self.page = self.make_page(style)

    def make_page(self, style: Style) -> Page:
        def too_wide(latex: str) -> bool:
            return latex_width(latex) > 0.72 * self.room

        printers = LatexPrinter(style), LatexPrinter(style, too_wide)
        return Page(*printers, cache(latex_width), self._text_width, self.room, 2, self.most_cases)

    def _text_width(self, text: Text) -> float:
        return sum(
            words_width(part)
            if isinstance(part, str)
            else latex_width(self.page.printer.small(part))
            for part in text
        )

    def document(self, document: Document, depth: int = 0) -> str:
        """`depth` is 1 for a part of a handout."""
        sections = [
            {
                "heading": self.text(section.heading),
                "number": section.number,
                "content": self.section(section.blocks),
            }
            for section in document.sections
        ]
        return self.wording.layout(
            f"derivation.{self.extension}",
            title=self.text(document.title),
            sections=sections,
            depth=depth,
            continued=self.text(self.wording.label("continued")),
        )

    def section(self, blocks: Iterable[Block]) -> Sequence[object]:
        return self.blocks(blocks)

    def blocks(self, blocks: Iterable[Block]) -> list[str]:
        return [
            self.block(part)
            for block in blocks
            for part in self.with_long_formulas_displayed(block)
        ]

    def with_long_formulas_displayed(self, block: Block) -> Iterator[Block]:
        """A formula that is too long for a sentence gets a line of its own."""
        if not isinstance(block, Paragraph):
            yield block
            return
        pending = list(block.text)
        words: list[str | Formula] = []
        while pending:
            part = pending.pop(0)
            if isinstance(part, str) or not self._needs_display(part):
                words.append(part)
                continue
            after = pending.pop(0) if pending and isinstance(pending[0], str) else ""
            stop = after[0] if isinstance(after, str) and after.startswith(tuple(".,;:")) else ""
            if words:
                yield Paragraph(tuple(words))
            yield Display((Statement(part),), stop=stop.replace(":", ","))
            rest = str(after).removeprefix(stop).lstrip()
            words = [rest] if rest else []
        if words:
            yield Paragraph(tuple(words))

    def _needs_display(self, formula: Formula) -> bool:
        if weight(formula) < _LIGHTEST_DISPLAYED:
            return False
        stacked = (part for part in walk(formula) if part.op == "div")
        tall = any(inner.op == "sum" for part in stacked for inner in walk(part))
        widest = _WIDEST_INLINE * self.room * (0.6 if tall else 1)
        return self.page.measure_text((formula,)) > widest

    def block(self, block: Block) -> str:
        match block:
            case Paragraph():
                return self.paragraph(block.text)
            case Display(layout=Layout.BOXED):
                return self.boxes(self.results(block))
            case Display():
                return self.display(arrange(block, self.page))
            case Table():
                return self.table([[self.text(cell) for cell in row] for row in block.rows])
        assert isinstance(block, Picture)
        return self.picture(block)

    def results(self, display: Display) -> list[Rows]:
        page = replace(self.page, room=self.page.room - self.page.gap)
        return [arrange(Display((result,), stop=""), page) for result in display.statements]

    def text(self, text: Text) -> str:
        return "".join(
            [self.escape(part) if isinstance(part, str) else self.math(part) for part in text]
        )

    def paragraph(self, text: Text) -> str:
        return self.text(text)

    @abstractmethod
    def escape(self, words: str) -> str: ...

    @abstractmethod
    def math(self, formula: Formula) -> str:
        """Inline."""

    @abstractmethod
    def display(self, rows: Rows) -> str: ...

    @abstractmethod
    def boxes(self, results: list[Rows]) -> str: ...

    @abstractmethod
    def table(self, rows: list[list[str]]) -> str: ...

    @abstractmethod
    def picture(self, picture: Picture) -> str: ...
