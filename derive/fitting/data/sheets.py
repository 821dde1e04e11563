"""A text file or a workbook as rows of cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import Any, BinaryIO

import numpy as np

from derive.errors import DeriveError
from derive.fitting.data.workbooks import LARGEST_FILE, SIGNATURES, read_workbook

_LOOKED_AT = 100
_COMMENT = re.compile(r"\s*#(\s|#|$)|sep=.\s*$|```|\|?( ?:?-{3,}:? ?\|)+[-: ]*$")
"""Also a spreadsheet's note of its separator, and Markdown's fences and rules."""
_DECIMAL_COMMA = re.compile(r"\s*[-+−]?\d[\d.]*(,\d+([eE][-+]?\d+)?)?\s*")

Row = tuple[int, list[Any]]
"""Its number as an editor or a spreadsheet shows it, and its cells."""


@dataclass(frozen=True)
class Sheet:
    rows: Iterable[Row]
    separator: str = ""
    name: str = ""
    content: bytes = b""
    """Of a text, in UTF-8."""

    def last_rows(self, count: int) -> list[list[Any]]:
        """Of a text that `in_bulk` has read, and that therefore has one row on each line."""
        lines = self.content.rstrip().rsplit(b"\n", count)[1:]
        return [cells for _, cells in _rows(map(bytes.decode, lines), self.separator)]

    def in_bulk(self, after: int, width: int, wanted: Sequence[int]) -> np.ndarray | None:
        """These columns below a row, many times quicker. None unless all is plain numbers."""
        body, separator = self.content.split(b"\n", after)[-1].rstrip(), self.separator.strip(" ")
        if not body or b"#" in body or (separator == ";" and b"." in body):
            return None
        if separator == ";":
            body = body.replace(b",", b".")
        count = body.count(b"\n") + 1
        if separator:
            codes = np.frombuffer(body, np.uint8)
            marks = codes[(codes == ord(separator)) | (codes == ord("\n"))]
            if len(marks) != count * width - 1 or (marks[width - 1 :: width] != ord("\n")).any():
                return None
        try:
            table = np.loadtxt(
                io.BytesIO(body),
                delimiter=separator or None,
                usecols=wanted if separator else None,
                quotechar='"',
                ndmin=2,
                encoding="utf-8",
            )
        except ValueError:
            return None
        if not separator and table.shape[1] != width:
            return None
        table = table if separator else table[:, wanted]
        return table if len(table) == count and np.isfinite(table).all() else None


def read_sheets(file: BinaryIO) -> list[Sheet]:
    content = file.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise DeriveError("data.too_large", limit=LARGEST_FILE)
    if content.startswith(SIGNATURES):
        grids = read_workbook(content)
        return [Sheet(list(enumerate(grid, 1)), name=name) for name, grid in grids.items()]
    import chardet

    text = content.decode(chardet.detect(content)["encoding"] or "utf-8", errors="replace")
    if "\0" in text:
        raise DeriveError("data.not_a_table")
    del content
    return [_text(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").encode())]


def _text(content: bytes) -> Sheet:
    def lines() -> Iterator[str]:
        return map(bytes.decode, io.BytesIO(content))

    filled = (line.rstrip("\n") for line in lines() if line.strip() and not _COMMENT.match(line))
    first = list(islice(filled, _LOOKED_AT))
    separator = _separator(first)
    if len(first) == 1 and '"' not in first[0] and re.search(r"\d", first[0]):
        return Sheet(enumerate(([item] for item in listed(first[0])), 1), ";" * (";" in first[0]))
    return Sheet(_rows(lines(), separator), separator, content=content)


def _separator(lines: list[str]) -> str:
    """From the later lines alone, since titles and headings follow no rule. '' for one column."""
    body = [line for line in lines if re.search(r"\d", line)]
    body = body[len(body) // 2 :] if len(body) > 2 else body[-1:]
    start = next((k for k, line in enumerate(lines) if _DECIMAL_COMMA.fullmatch(line)), 0)
    one_heading = start > 0 and not re.search(r"\S,\S|^\w+, \w+$|,\s*$", lines[start - 1])
    if all(map(_DECIMAL_COMMA.fullmatch, body)) and (one_heading or "," not in "".join(body)):
        return ""
    sample = "\n".join(re.sub(" +", " ", line[:2000].strip(" ")) for line in body)
    # A semicolon or a tab among numbers is nothing else, as a comma or a space may be.
    plain = [mark for mark in ";\t|" if all(mark in line for line in body)]
    from clevercsv import Detector

    dialect = Detector().detect(
        sample, delimiters=plain or [",", " ", ";", "\t"], method="consistency"
    )
    return (dialect and dialect.delimiter) or "".join(plain[:1])


def _rows(lines: Iterator[str], separator: str) -> Iterator[Row]:
    lines = ("\n" if _COMMENT.match(line) else line for line in lines)
    if not separator:
        lines = _with_missing_values(lines)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator or "\x1f", skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise DeriveError("data.bad_quotes", row=reader.line_num, cause=error) from None


def _with_missing_values(lines: Iterator[str]) -> Iterator[str]:
    """One column is saved with "" for a missing value, or for an empty row above a heading."""
    for line, following in pairwise(chain(lines, [""])):
        yield "NA" if line.rstrip() == '""' and not re.match(r'"?[^\W\d]', following) else line


def listed(text: str) -> list[str]:
    """The items of `1.2, 3.4, 5`, of `1.2 3.4 5` or of `1,2; 3,4; 5`."""
    text = text.strip().strip("[]()").strip().rstrip(",;")
    if ";" in text:
        return text.split(";")
    if re.search(r"\d,\d", text) and re.search(r"\d,?\s+[-+]?\d", text) and "." not in text:
        raise DeriveError("data.ambiguous_list", text=text[:40])
    return re.split(r"\s*,\s*|\s+", text)
