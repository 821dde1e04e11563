"""Finding the heading and the wanted columns of a table."""

import re
from array import array
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from derive.deadline import check_time
from derive.errors import DeriveError
from derive.fitting.data.doubts import (
    FOOT,
    LOOKED_AT,
    refuse_bare_total,
    refuse_unlabelled_summary,
    require_plain_choice,
)
from derive.fitting.data.numbers import is_blank, is_meant_as_value, is_number, to_numbers
from derive.fitting.data.sheets import Row, Sheet
from derive.notation.names import LETTERS, identifier

WEIGHTS = "--weights"
"""The key of the column of frequencies. No symbol has this name."""

_SUMMARY = re.compile(r"\s*(grand )?(totals?|sum|mean|average|summe|gesamt)\b", re.IGNORECASE)

Wanted = Mapping[str, str | int | None]
"""For each quantity, the heading or the position from 1 that the user gave, if any."""


@dataclass(frozen=True)
class Table:
    columns: dict[str, np.ndarray]
    rows: Sequence[int]
    headings: dict[str, str]
    """Of the columns that were taken, where they have one."""
    gaps: tuple[int, ...] = ()
    """The empty rows among the values."""
    titles: tuple[str, ...] = ()
    """The lines above the heading."""


def _matches(name: str, headings: Sequence[str]) -> list[int]:
    """The exact name, or else any that differs in case or in the way of writing a letter."""
    spellings = {
        name,
        identifier(name),
        LETTERS.get(name, name),
        name.replace("_", ""),
        f"{name}_i",
    }
    folded = {spelling.strip().casefold() for spelling in spellings}
    exact = [k for k, heading in enumerate(headings) if heading == name]
    return exact or [k for k, h in enumerate(headings) if h.lstrip("\\").casefold() in folded]


def choose(
    wanted: Wanted, headings: Sequence[str], numeric: Sequence[int], starts: Sequence[Sequence[Any]]
) -> dict[str, int]:
    """The position of each wanted column. `starts` holds the first cells of every column."""
    listing = ", ".join(repr(h[:30]) if h else str(k + 1) for k, h in enumerate(headings[:20]))
    chosen: dict[str, int] = {}
    for name, asked in wanted.items():
        label = name if asked is None else str(asked).strip()
        found = _matches(label, headings)
        if not found and label.isdecimal() and 1 <= int(label[:9]) <= len(headings):
            found = [int(label) - 1]
        if len(found) > 1:
            raise DeriveError("data.repeated_heading", heading=label, name=name)
        if not found and asked is not None:
            raise DeriveError("data.no_such_column", heading=label, listing=listing)
        chosen |= dict(zip([name], found, strict=False))
    spare = [k for k in numeric if k not in chosen.values()]
    for name in (name for name in wanted if name not in chosen):
        if len(spare) != 1 or len(wanted.keys() - {WEIGHTS}) > 1:
            raise DeriveError("data.which_column", name=name, listing=listing)
        free = {k: cells for k, cells in enumerate(starts) if k not in chosen.values()}
        require_plain_choice(name, spare[0], headings, free)
        chosen[name] = spare[0]
    if len(set(chosen.values())) < len(chosen):
        raise DeriveError("data.column_twice", listing=listing)
    return chosen


def from_sheets(sheets: Sequence[Sheet], wanted: Wanted) -> Table:
    """Of several sheets with numbers, the one whose heading names the wanted columns."""
    if len(sheets) > 1:
        sheets = [s for s in sheets if any(is_number(c) for _, cells in s.rows for c in cells)]
        named = [s for s in sheets if _named_heading(list(s.rows), wanted) is not None]
        if len(sheets) > 1 and len(named) != 1:
            raise DeriveError("data.which_sheet", listing=", ".join(repr(s.name) for s in sheets))
        sheets = named or sheets
    if not sheets:
        raise DeriveError("data.empty")
    return _from_sheet(sheets[0], wanted)


def _texts(cells: Sequence[Any]) -> list[str]:
    return [f"{cell:g}" if isinstance(cell, float) else str(cell).strip() for cell in cells]


def _named_heading(rows: Sequence[Row], wanted: Wanted) -> int | None:
    labels = [name if asked is None else str(asked).strip() for name, asked in wanted.items()]
    labels = [label for label in labels if not (label.isdecimal() and len(label) < 3)]
    for position, (_, cells) in enumerate(rows[:LOOKED_AT] if labels else ()):
        if all(_matches(label, _texts(cells)) for label in labels):
            return position
        if all(is_meant_as_value(cell) for cell in cells if not is_blank(cell)) and any(cells):
            break
    return None


def _numeric_columns(rows: Sequence[Row]) -> list[int]:
    """Those in which the later rows hold numbers at least as often as other things."""
    later = [cells for _, cells in rows[len(rows) // 2 :]]
    width = max((len(cells) for _, cells in rows), default=0)
    filled = [[c[k] for c in later if k < len(c) and not is_blank(c[k])] for k in range(width)]
    meant = [k for k, f in enumerate(filled) if f and 2 * sum(map(is_meant_as_value, f)) >= len(f)]
    # Dates and times of day only look like spoilt numbers.
    return [k for k in meant if any(map(is_number, filled[k]))] or meant


def _first_values(rows: Sequence[Row], numeric: Sequence[int]) -> int:
    for position, (_, cells) in enumerate(rows):
        if any(is_meant_as_value(cells[k]) for k in numeric if k < len(cells)):
            return _below_heading(rows, position, numeric)
    raise DeriveError("data.empty")


def _below_heading(rows: Sequence[Row], position: int, numeric: Sequence[int]) -> int:
    """A title fills one cell, so rows under a fuller line are data, even with no number in them."""
    columns = {0, *numeric}
    for above, (_, cells) in enumerate(rows[:position] if len(columns) > 1 else ()):
        named = all(k < len(cells) and not is_blank(cells[k]) for k in columns)
        unbroken = rows[position][0] - rows[above][0] == position - above
        if named and unbroken and len({len(row[1]) for row in rows[above : position + 1]}) == 1:
            return above + 1
    return position


def _counts_rows(k: int, headings: Sequence[str], rows: Sequence[Row]) -> bool:
    """A first column with no heading that runs 0, 1, 2 or 1, 2, 3, as data frames are saved."""
    labels = [text for _, cells in rows for text in _texts(cells[:1])]
    runs = ([str(j + first) for j in range(len(labels))] for first in (0, 1))
    return k == 0 and not headings[0] and any(headings) and labels in runs


def _from_sheet(sheet: Sheet, wanted: Wanted) -> Table:
    rest = iter(sheet.rows)
    top = list(islice(rest, LOOKED_AT))
    while len(top) % LOOKED_AT == 0 and all(map(is_blank, top[-1][1] if top else "x")):
        more = list(islice(rest, LOOKED_AT))
        top += more
        if not more:
            break
    filled = [row for row in top if not all(map(is_blank, row[1]))]
    named = _named_heading(filled, wanted)
    numeric = _numeric_columns(filled if named is None else filled[named + 1 :])
    start = _first_values(filled, numeric) if named is None else named + 1
    if start == len(filled):
        raise DeriveError("data.empty")
    headings = _texts(filled[start - 1][1]) if start else []
    width = len(filled[start][1])
    if sheet.separator == " " and len(headings) != width:
        # R leaves out the heading of its row names. Any other such line is a title.
        headings = ["", *headings] if len(headings) == width - 1 > 0 else []
    if sum(map(bool, headings)) == 1 and len(numeric) > 1 and named is None and headings[0]:
        headings = []
    headings = headings or [""] * width
    headings += [""] * (not sheet.separator) * (width - len(headings))
    numeric = [k for k in numeric if not _counts_rows(k, headings, filled[start:])]
    if named is None and any(k >= len(headings) for k in numeric):
        headings += [""] * (max(numeric) + 1 - len(headings))
    first = [_padded(cells, len(headings)) for _, cells in filled[start:]]
    numeric = [k for k in numeric if k < len(headings)]
    chosen = choose(wanted, headings, numeric, list(zip(*first, strict=True)))
    after = filled[start - 1][0] if start else 0
    taken = {name: headings[k] for name, k in chosen.items() if headings[k]}
    above = filled[: max(start - any(headings), 0)]
    titles = tuple(" ".join(filter(None, _texts(cells)))[:60] for _, cells in above)
    bulk = (
        sheet.in_bulk(after, len(headings), list(chosen.values())) if top[LOOKED_AT - 1 :] else None
    )
    if bulk is not None and not _SUMMARY.search(sheet.content[-500:].decode(errors="ignore")):
        columns = dict(zip(chosen, map(np.ascontiguousarray, bulk.T), strict=True))
        table = Table(columns, range(after + 1, after + 1 + len(bulk)), taken, (), titles)
        last = [_padded(cells, len(headings)) for cells in sheet.last_rows(FOOT + 1)]
    else:
        body = chain((row for row in top if row[0] > after), rest)
        cells, rows, gaps, last = _gather(body, chosen, len(headings), sheet.separator)
        labels = {name: headings[k] or str(k + 1) for name, k in chosen.items()}
        columns = {
            name: to_numbers(cells[name], rows, labels[name], sheet.separator) for name in chosen
        }
        among = tuple(gap for gap in gaps if (after or rows[0]) < gap < rows[-1])
        table = Table(columns, rows, taken, among, titles)
    refuse_unlabelled_summary(columns, table.rows, first, last)
    refuse_bare_total(columns, table.rows[-1], last[-1])
    return table


def _padded(cells: list[Any], width: int) -> list[Any]:
    return cells[:width] + [""] * (width - len(cells))


def _gather(
    body: Iterable[Row], chosen: dict[str, int], width: int, separator: str
) -> tuple[dict[str, list[Any]], Sequence[int], list[int], list[list[Any]]]:
    """The chosen columns, the numbers of the rows and of the empty rows, and the last rows."""
    columns: dict[str, list[Any]] = {name: [] for name in chosen}
    takers = [(columns[name].append, k) for name, k in chosen.items()]
    rows, gaps = array("q"), []
    first: list[Row] = []
    last: deque[Row] = deque(maxlen=FOOT + 1)
    for number, cells in body:
        if number % 10_000 == 0:
            check_time()
        if (not cells or is_blank(cells[0])) and all(map(is_blank, cells)):
            gaps.append(number)
            continue
        if len(cells) != width:
            if not all(map(is_blank, cells[width:])) or separator == " ":
                raise DeriveError("data.ragged", row=number, found=len(cells), expected=width)
            cells = _padded(cells, width)
        for take, k in takers:
            take(cells[k])
        rows.append(number)
        last.append((number, cells))
        if len(first) < LOOKED_AT:
            first.append((number, cells))
    _refuse_summary(first, last)
    return columns, rows, gaps, [cells for _, cells in last]


def _refuse_summary(first: Sequence[Row], last: Iterable[Row]) -> None:
    """A word that other rows have too, as in Good, Average and Poor, names a category."""
    for number, cells in last:
        for cell in (cell for cell in cells if isinstance(cell, str) and _SUMMARY.match(cell)):
            if not any(cell in others for row, others in first if row != number):
                raise DeriveError("data.summary_row", row=number, cell=cell.strip()[:40])
