"""Numbers that are not observations: a column that numbers the rows, or a row that adds them up."""

import datetime
import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from derive.errors import DeriveError
from derive.fitting.data.numbers import is_number

LOOKED_AT = 200
FOOT = 5
"""The most rows of summaries that are looked for below a table."""

_TOO_MANY_FOR_CHANCE = 5
_IDENTIFIER = re.compile(
    r"(.*[\W_])?(id|#)|.*(?-i:[a-z]I[Dd])|id[\W_].*|index|row|n[or]\.?|unnamed: 0"
    r"|(patient|subject|participant|student|case)([\W_]*(n[or]\.?|number))?",
    re.IGNORECASE,
)
_QUANTITY = re.compile(r"\W*\d.*|\D{1,8}\d+[.,:]\d+\D*|#\S+[!?]")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(
    rf"(\d{{1,4}}([-./])\d\d?\2\d{{1,4}}|(19|20)\d\d([-/][01]\d|\W?[qw]\d+))([\st].*)?"
    rf"|\d+\w{{0,2}}\W*{_MONTH}.*",
    re.IGNORECASE,
)


def _text(cell: Any) -> str:
    """Empty also for what a data frame puts in an empty cell."""
    text = str(cell).strip()
    return "" if not isinstance(cell, str) and text in ("None", "nan", "<NA>", "NaT") else text


def _numbers_rows(heading: str, cells: Sequence[Any]) -> bool:
    texts = [_text(cell).removesuffix(".0").removesuffix(".") for cell in cells]
    if not texts or not all(re.fullmatch(r"[0-9]{1,18}", text) for text in texts):
        return False
    values = list(map(int, texts))
    # The rows may have been sorted by another column since they were numbered.
    values = sorted(values) if len(values) >= _TOO_MANY_FOR_CHANCE else values
    is_run = all(value == values[0] + k for k, value in enumerate(values))
    return bool(_IDENTIFIER.fullmatch(heading)) or (is_run and len(values) > 1 + (values[0] > 1))


def _is_quantity(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(_QUANTITY.fullmatch(cell.strip())) and not _DATE.fullmatch(cell.strip())
    return isinstance(cell, datetime.timedelta | datetime.time)


def require_plain_choice(
    name: str, lone: int, headings: Sequence[str], spare: Mapping[int, Sequence[Any]]
) -> None:
    """The only numeric column is not taken unasked if the data may well be in another.

    `spare` holds the first cells of each column that nothing else was chosen for.
    """
    labels = {k: repr(headings[k][:30]) if headings[k] else str(k + 1) for k in spare}
    others = {k: list(filter(_text, cells)) for k, cells in spare.items() if k != lone}
    choice = {"name": name, "column": labels[lone], "position": lone + 1}
    for k, cells in others.items():
        spoilt = list(filter(_is_quantity, cells))
        is_damaged = 2 * len(spoilt) >= len(cells) > 0 or any(map(is_number, cells))
        if is_damaged and not _numbers_rows(headings[k], cells):
            cell = _text(next((cell for cell in spoilt + cells if not is_number(cell)), ""))
            raise DeriveError("data.damaged_column", other=labels[k], cell=cell[:40], **choice)
    has_others = any(cells or headings[k] for k, cells in others.items())
    if has_others and _numbers_rows(headings[lone], spare[lone]):
        raise DeriveError("data.row_numbers", **choice)


def refuse_unlabelled_summary(
    columns: Mapping[str, np.ndarray],
    rows: Sequence[int],
    first: Sequence[Sequence[Any]],
    last: Sequence[Sequence[Any]],
) -> None:
    """Closing rows that alone have no label, one of which is the sum or the mean of the rest.

    `first` and `last` hold the cells of the first `LOOKED_AT` and the last `FOOT + 1` rows.
    """
    for k in range(len(last[-1])):
        foot = next((j for j, cells in enumerate(reversed(last)) if _text(cells[k])), 0)
        count = len(rows) - foot
        if foot and count > 1 and all(_text(cells[k]) for cells in (*first[:count], *last[:-foot])):
            for column in columns.values():
                for row, value in zip(rows[count:], column[count:], strict=True):
                    if kind := _summary_of(column[:count], float(value)):
                        raise DeriveError(f"data.unlabelled_{kind}", row=row, value=f"{value:.15g}")


def _summary_of(values: np.ndarray, value: float) -> str:
    """A spreadsheet saves its numbers rounded as it shows them."""
    rounding = 10.0 ** int(Decimal(repr(value)).as_tuple().exponent) / 2 if value % 1 else 0
    with np.errstate(all="ignore"):
        total = float(values.sum())
    if math.isclose(value, total, abs_tol=rounding * math.sqrt(len(values))):
        return "sum"
    return "mean" if math.isclose(value, total / len(values), abs_tol=rounding) else ""


def refuse_bare_total(columns: Mapping[str, np.ndarray], row: int, cells: Sequence[Any]) -> None:
    """Where a file has no labels to go by, only the exact sum of many values gives it away."""
    if all(is_number(cell) for cell in cells if _text(cell)):
        for column in columns.values():
            above, value = column[:-1], float(column[-1])
            if value > above.max(initial=0) and np.count_nonzero(above) >= _TOO_MANY_FOR_CHANCE:
                with np.errstate(all="ignore"):
                    is_total = above.min() >= 0 and math.isclose(value, above.sum())
                if is_total:
                    raise DeriveError("data.unlabelled_sum", row=row, value=f"{value:.15g}")
