"""Beamer frames. Heights are estimated, and a section runs over as many frames as it needs."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from derive.export.document import Block, Display, Paragraph, Picture, Table
from derive.export.rows import Row, Rows, arrange
from derive.export.tex import Fragment
from derive.steps import Layout

# In ems, for `aspectratio=169` at 10pt.
_FRAME, _LINE, _AROUND_DISPLAY, _BETWEEN_ROWS, _TABLE_ROW = 21.0, 1.25, 2.2, 0.35, 1.6
_TALL = re.compile(r"\\frac|\\binom|\\sum|\\prod|\\bigg|\\right[])]\^|[{}]")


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
        items: list[_Item] = []
        for block in blocks:
            self._add(block, items)
        return _framed(items)

    def _add(self, whole: Block, items: list[_Item]) -> None:
        for block in self.with_long_formulas_displayed(whole):
            match block:
                case Paragraph():
                    items.append(self._sentences(block))
                case Display(layout=Layout.BOXED):
                    for line in self.shelved(self.results(block)):
                        height = max(sum(map(_row_height, rows.rows)) for rows in line)
                        items.append(_Item(self.boxes(line), height + _AROUND_DISPLAY + 0.7))
                case Display():
                    lead = items[-1].height if items and items[-1].leads else _LINE
                    items += self._runs(arrange(block, self.page), min(lead, _FRAME / 2))
                case Table(rows=(heading, *rows)):
                    most = int(_FRAME / _TABLE_ROW) - 5
                    for start in range(0, len(rows), most):
                        part = Table((heading, *rows[start : start + most]))
                        height = _TABLE_ROW * len(part.rows) + _AROUND_DISPLAY
                        items.append(_Item(self.block(part), height))
                case Picture():
                    items.append(_Item(self.block(block), _FRAME))

    def _sentences(self, paragraph: Paragraph) -> _Item:
        latex = self.block(paragraph)
        lines = math.ceil(1.05 * self.page.measure_text(paragraph.text) / self.room)
        tall = min(lines, latex.count("\\frac") + latex.count("\\sum"))
        return _Item(latex, lines * _LINE + 0.4 * tall, leads=not latex.endswith("."))

    def _runs(self, rows: Rows, lead: float) -> Iterator[_Item]:
        """A display, cut into even runs of rows that each fit under its sentence."""
        heights = list(map(_row_height, rows.rows))
        most = _FRAME - lead - _AROUND_DISPLAY
        share = sum(heights) / math.ceil(sum(heights) / most)
        start, used = 0, 0.0
        for place, height in enumerate([*heights, math.inf]):
            row = rows.rows[min(place, len(heights) - 1)]
            may_start = bool(row.right) and not row.continues
            if place > start and (used + height > most or (may_start and used >= share)):
                run = [_with_its_subject(rows.rows, start), *rows.rows[start + 1 : place]]
                yield _Item(self.display(Rows(run, rows.in_column)), used + _AROUND_DISPLAY)
                start, used = place, 0.0
            used += height


def _with_its_subject(rows: list[Row], place: int) -> Row:
    """A chain of equalities that runs on to a new frame says again what it is about."""
    for row in rows[place::-1] if rows[place].right.startswith("=") else ():
        if row.right and not row.continues and not row.right.startswith("="):
            break
        if row.left:
            return replace(rows[place], left=row.left)
    return rows[place]


def _row_height(row: Row) -> float:
    latex = row.left + row.right
    if "\\begin{cases}" in latex:
        return (latex.count("\\\\") + 1) * (2.0 if "\\frac" in latex else 1.5) + 0.8
    depth, tallest = 0, _LINE
    for token in _TALL.findall(latex):
        if token in "{}":
            depth += 1 if token == "{" else -1
        else:
            own = 3.0 if token in ("\\sum", "\\prod") else 2.75 if token[-1] == "^" else 2.4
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
            used = _LINE * item.latex.startswith("\\")  # TeX leaves an empty line above a display
        frames[-1].append(item.latex)
        used += item.height
    return frames
