"""A text file or a workbook as rows of cells."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, BinaryIO

from derive.errors import DeriveError

LARGEST_FILE = 1_000_000_000
_LOOKED_AT = 100
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_COMMENT = re.compile(r"\s*#(\s|#|$)|sep=.\s*$")
_DECIMAL_COMMA = re.compile(r"\s*[-+−]?\d[\d.]*(,\d+([eE][-+]?\d+)?)?\s*")

Row = tuple[int, list[Any]]
"""Its number as an editor or a spreadsheet shows it, and its cells."""


@dataclass(frozen=True)
class Sheet:
    rows: Iterable[Row]
    separator: str = ""
    name: str = ""


def read_sheets(file: BinaryIO) -> list[Sheet]:
    content = file.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise DeriveError("data.too_large", limit=LARGEST_FILE)
    if content.startswith(_WORKBOOKS):
        return _workbook(content)
    import chardet

    text = content.decode(chardet.detect(content)["encoding"] or "utf-8", errors="replace")
    if "\0" in text:
        raise DeriveError("data.not_a_table")
    return [_text(text.removeprefix("\ufeff"))]


def _workbook(content: bytes) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if content.startswith(b"PK"):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            if sum(part.file_size for part in parts) > LARGEST_FILE:
                raise DeriveError("data.too_large", limit=LARGEST_FILE)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        grids = {n: book.get_sheet_by_name(n).to_python(False) for n in book.sheet_names}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise DeriveError("data.bad_workbook", cause=error) from None
    return [Sheet(list(enumerate(grid, 1)), name=name) for name, grid in grids.items()]


def _text(text: str) -> Sheet:
    def lines() -> Iterator[str]:
        return io.StringIO(text, newline=None)

    filled = (line.rstrip("\n") for line in lines() if line.strip() and not _COMMENT.match(line))
    first = list(islice(filled, _LOOKED_AT))
    separator = _separator(first)
    if len(first) == 1 and separator != "\t" and '"' not in first[0]:
        return Sheet(list(enumerate(([item] for item in listed(first[0])), 1)), ";" * (";" in text))
    return Sheet(_rows(lines(), separator), separator)


def _separator(lines: list[str]) -> str:
    """From the later lines alone, since titles and headings follow no rule. '' for one column."""
    from clevercsv import Detector

    body = [line for line in lines if re.search(r"\d", line)]
    body = body[len(body) // 2 :] if len(body) > 2 else body[-1:]
    start = next((k for k, line in enumerate(lines) if _DECIMAL_COMMA.fullmatch(line)), 0)
    one_heading = start > 0 and not re.search(r"\S,\S|^\w+, \w+$|,\s*$", lines[start - 1])
    if all(map(_DECIMAL_COMMA.fullmatch, body)) and (one_heading or "," not in "".join(body)):
        return ""
    sample = "\n".join(re.sub(" +", " ", line[:2000].strip(" ")) for line in body)
    # A semicolon or a tab among numbers is nothing else, as a comma or a space may be.
    plain = [mark for mark in ";\t|" if all(mark in line for line in body)]
    dialect = Detector().detect(
        sample, delimiters=plain or [",", " ", ";", "\t"], method="consistency"
    )
    return (dialect and dialect.delimiter) or "".join(plain[:1])


def _rows(lines: Iterator[str], separator: str) -> Iterator[Row]:
    lines = ("\n" if "#" in line and _COMMENT.match(line) else line for line in lines)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator or "\x1f", skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise DeriveError("data.bad_quotes", row=reader.line_num, cause=error) from None


def listed(text: str) -> list[str]:
    """The items of `1.2, 3.4, 5`, of `1.2 3.4 5` or of `1,2; 3,4; 5`."""
    text = text.strip().strip("[]()").strip().rstrip(",;")
    if ";" in text:
        return text.split(";")
    if re.search(r"\d,\d", text) and re.search(r"\d,?\s+[-+]?\d", text) and "." not in text:
        raise DeriveError("data.ambiguous_list", text=text[:40])
    return re.split(r"\s*,\s*|\s+", text)
