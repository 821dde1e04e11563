"""The sheets of a workbook as grids of cells."""

import io
import re
import zipfile
from typing import Any

from derive.errors import DeriveError

LARGEST_FILE = 500_000_000
MOST_CELLS = 30_000_000
SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
# The library gives an error, or a formula that was saved without its value, as an empty cell.
_SPOILT = re.compile(
    rb'<c r="([A-Z]{1,3})(1?\d{1,6})"[^<>]*?(?: t="e"|><f[^<>]*>[^<>]*</f>(?:<v ?/>|<v></v>|</c>))'
)


def read_workbook(content: bytes) -> dict[str, list[list[Any]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        spoilt = _spoilt_cells(content) if content.startswith(b"PK") else []
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        grids = {
            n: book.get_sheet_by_name(n, load_merged_cells=False).to_python(False)
            for n in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise DeriveError("data.bad_workbook", cause=error) from None
    for grid, places in zip(grids.values(), spoilt, strict=False):
        for row, column in places:
            grid += [[] for _ in range(row - len(grid))]
            cells: list[Any] = grid[row - 1]
            cells += [""] * (column - len(cells))
            if cells[column - 1] == "":
                cells[column - 1] = "#ERROR!"
    return grids


def _spoilt_cells(content: bytes) -> list[list[tuple[int, int]]]:
    """Their rows and columns in each sheet, once the workbook is known not to be too large."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(part.file_size for part in archive.infolist()) > LARGEST_FILE:
        raise DeriveError("data.too_large", limit=LARGEST_FILE)
    names = [name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+", name)]
    found = []
    for name in sorted(names, key=lambda name: (len(name), name)):
        sheet = archive.read(name)
        extent = _EXTENT.search(sheet[:5000])
        if extent and _position(extent[1]) * int(extent[2]) > MOST_CELLS:
            raise DeriveError("data.too_many_cells", limit=MOST_CELLS)
        found.append([(int(row), _position(letters)) for letters, row in _SPOILT.findall(sheet)])
    return found


def _position(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**k for k, letter in enumerate(reversed(letters)))
