"""Beamer frames. Heights are estimated, and a section runs over as many frames as it needs."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from derive.export.document import Block, Display, Fold, Paragraph, Picture, Table
from derive.export.renderer import with_long_formulas_displayed
from derive.export.rows import Row, Rows, arrange
from derive.export.tex import Fragment
from derive.steps import Layout

# In ems, for `aspectratio=169` at 10pt.
_FRAME, _LINE, _AROUND_DISPLAY, _BETWEEN_ROWS, _TABLE_ROW = 20.0, 1.25, 2.2, 0.4, 1.6
_TALL = re.compile(r"\\frac|\\binom|\\sum|\\prod|\\bigg|\\sqrt|[{}]")


class _Item(NamedTuple):
    latex: str
    height: float
    leads: bool = False
    """It introduces the next item, and stays on its frame."""


class Slides(Fragment):
    extension = "frames.tex"
    room = 38.5
    most_cases = 6

    def section(self, blocks: Iterable[Block]) -> list[list[str]]:
        return _framed([item for block in blocks for item in self._items(block)])

    def _items(self, whole: Block) -> Iterator[_Item]:
        for block in with_long_formulas_displayed(whole):
            match block:
                case Paragraph():
                    yield from self._sentences(block)
                case Display(layout=Layout.BOXED):
                    for line in self.shelved(self.results(block)):
                        height = max(sum(map(_row_height, rows.rows)) for rows in line)
                        yield _Item(self.boxes(line), height + _AROUND_DISPLAY + 0.7)
                case Display():
                    yield from self._runs(arrange(block, self.page))
                case Table(rows=(heading, *rows)):
                    most = int(_FRAME / _TABLE_ROW) - 5
                    for start in range(0, len(rows), most):
                        part = Table((heading, *rows[start : start + most]))
                        yield _Item(self.block(part), _TABLE_ROW * len(part.rows) + _AROUND_DISPLAY)
                case Fold():
                    yield from (item for inner in block.blocks for item in self._items(inner))
                case Picture():
                    yield _Item(self.block(block), _FRAME)

    def _sentences(self, paragraph: Paragraph) -> Iterator[_Item]:
        latex = self.block(paragraph)
        lines = math.ceil(1.05 * self.page.measure_text(paragraph.text) / self.room)
        tall = min(lines, latex.count("\\frac") + latex.count("\\sum"))
        yield _Item(latex, lines * _LINE + 0.4 * tall, leads=not latex.endswith("."))

    def _runs(self, rows: Rows) -> Iterator[_Item]:
        """A display, cut into runs of rows that each fit under a sentence."""
        heights = list(map(_row_height, rows.rows))
        most = _FRAME - 4 * _LINE - _AROUND_DISPLAY
        share = sum(heights) / math.ceil(sum(heights) / most)
        start, used = 0, 0.0
        for place, height in enumerate([*heights, math.inf]):
            row = rows.rows[min(place, len(heights) - 1)]
            may_start = bool(row.right) and not row.continues
            if place > start and (used + height > most or (may_start and used >= share)):
                run = Rows(rows.rows[start:place], rows.in_column)
                yield _Item(self.display(run), used + _AROUND_DISPLAY)
                start, used = place, 0.0
            used += height


def _row_height(row: Row) -> float:
    latex = row.left + row.right
    if "\\begin{cases}" in latex:
        return (latex.count("\\\\") + 1) * (2.0 if "\\frac" in latex else 1.5) + 0.8
    depth, tallest = 0, _LINE
    for token in _TALL.findall(latex):
        if token in "{}":
            depth += 1 if token == "{" else -1
        elif token != "\\sqrt":
            own = 3.2 if token in ("\\sum", "\\prod") else 2.5
            tallest = max(tallest, own + 0.45 * depth)
    return tallest + _BETWEEN_ROWS


def _framed(items: list[_Item]) -> list[list[str]]:
    frames: list[list[str]] = [[]]
    used = 0.0
    for place, item in enumerate(items):
        led = items[place + 1].height if item.leads and place + 1 < len(items) else 0
        follows = place > 0 and items[place - 1].leads
        if frames[-1] and used + item.height + (0 if follows and not led else led) > _FRAME:
            frames.append([])
            used = 0.0
        frames[-1].append(item.latex)
        used += item.height
    return frames
