"""Cells as numbers. A cell that is not plainly one number is reported with its row."""

import math
import re
from collections.abc import Sequence
from numbers import Number
from typing import Any

import numpy as np

from derive.deadline import check_time
from derive.errors import DeriveError

_MISSING = re.compile(r"#?n[./]?[ad]\.?|nan|<na>|null|none|nil|missing|unknown|[-–—.?]*")
_DATE = re.compile(r"\d\d?\.\d\d?\.(\d\d){1,2}")
_TRUTHS = {"true": "1", "false": "0"}
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII)
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}([\s'’]\d{3})+([.,]\d*)?")
_NUMBER_LIKE = re.compile(r"[-+]?[\d.,\s'’]*\d[\d.,]*(e[-+]?\d+)?")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d*)?")
    for mark, other in (".,", ",.")
}


def _tidied(cell: str) -> str:
    text = cell.strip().lower().replace("−", "-")
    return re.sub(r"[\s'’]", "", text) if _SPACED.fullmatch(text) else _TRUTHS.get(text, text)


def is_blank(cell: Any) -> bool:
    return isinstance(cell, str) and not cell.strip()


def is_number(cell: Any) -> bool:
    """In some convention."""
    if isinstance(cell, str):
        return bool(_NUMBER_LIKE.fullmatch(_tidied(cell))) and not _DATE.fullmatch(cell)
    return isinstance(cell, Number | np.bool_) or hasattr(cell, "is_number")


def is_meant_as_value(cell: Any) -> bool:
    """It could be a spoilt or missing value, so it must not be passed over as a heading."""
    if not isinstance(cell, str):
        return is_number(cell)
    text = _tidied(cell)
    spoilt = re.fullmatch(
        r"[<>~$€£(=]?\s*[-+]?[.,]?\d[\d.,/]*\s?\S{0,3}|#\S+[!?]|[-+]?inf\w*", text
    )
    return is_number(cell) or bool(spoilt) or (text != "" and bool(_MISSING.fullmatch(text)))


def to_numbers(cells: Any, rows: Sequence[int], column: str, separator: str = "") -> np.ndarray:
    """Finite floats, in an array of their own."""
    numbers = _quickly(cells, separator)
    if numbers is None:
        tidied = [_tidied(cell) if isinstance(cell, str) else cell for cell in cells]
        mark = _decimal_mark(tidied, rows, column, separator)
        numbers = np.empty(len(cells))
        for k, cell in enumerate(tidied):
            if k % 10_000 == 0:
                check_time()
            if (number := _number(cell, mark)) is None:
                text = str(cells[k]).strip()[:40]
                raise DeriveError("data.not_a_number", cell=text, row=rows[k], column=column)
            numbers[k] = number
    if not np.isfinite(numbers).all():
        k = int(np.argmin(np.isfinite(numbers)))
        key = "data.missing" if np.isnan(numbers[k]) else "data.infinite"
        raise DeriveError(key, row=rows[k], column=column)
    return numbers


def _quickly(cells: Any, separator: str) -> np.ndarray | None:
    if isinstance(cells, np.ndarray):
        return cells.astype(float) if cells.dtype.kind in "biuf" else None
    try:
        if all(isinstance(cell, str) for cell in cells[:1]):
            if separator == ";" or any("_" in cell for cell in cells):
                return None
            return np.fromiter(map(float, cells), float, len(cells))
        return _quickly(np.array(cells), separator) if np.ndim(cells) == 1 else None
    except (ValueError, TypeError):
        return None


def _decimal_mark(cells: list[Any], rows: Sequence[int], column: str, separator: str) -> str:
    """A cell such as 1,234 can be read in two ways, so another cell has to settle it."""
    shown: dict[str, int] = {}
    doubtful: dict[str, int] = {}
    for k, cell in enumerate(cells):
        if not isinstance(cell, str) or not _NUMBER_LIKE.fullmatch(cell):
            continue
        for mark, other in (".,", ",."):
            if mark not in cell:
                continue
            if not _GROUPED[mark].fullmatch(cell):
                shown.setdefault(mark, k)
            elif cell.count(mark) > 1:
                shown.setdefault(other, k)
            else:
                doubtful.setdefault(mark, k)
    if len(shown) == 1:
        return next(iter(shown))
    if shown:
        first, second = sorted(shown.values())
        places = {"row": rows[second], "other_row": rows[first], "column": column}
        raise DeriveError("data.mixed_marks", cell=cells[second], other=cells[first], **places)
    usual = "," if separator == ";" else "."
    odd = "." if separator == ";" else ","
    hundreds = any(isinstance(c, str) and re.fullmatch(r"[-+]?\d{2,3}", c) for c in cells)
    if odd in doubtful and (odd == "," or hundreds or usual in doubtful):
        k = doubtful[odd]
        raise DeriveError("data.ambiguous_mark", cell=cells[k], row=rows[k], column=column)
    return next(iter(doubtful), usual)


def _number(cell: Any, mark: str) -> float | None:
    if cell is None or _MISSING.fullmatch(str(cell).lower()):
        return math.nan
    if isinstance(cell, str):
        grouping = "." if mark == "," else ","
        text = cell.replace(grouping, "") if _GROUPED[grouping].fullmatch(cell) else cell
        if grouping not in text and _PLAIN.fullmatch(text.replace(mark, ".")):
            return float(text.replace(mark, "."))
    elif is_number(cell) and not isinstance(cell, complex | np.complexfloating | np.timedelta64):
        try:
            return float(cell)
        except OverflowError:
            return math.inf
        except TypeError:
            pass
    return None
