"""Many workings of one problem, marked from their files and summed up."""

import csv
import io
import json
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from derive.checking.evidence import Evidence
from derive.checking.marks import Marking, Status
from derive.checking.working import mark_working
from derive.deadline import time_limit
from derive.errors import DeriveError, OutOfTime, message
from derive.export.files import read_stream, read_text
from derive.export.report import Report, printable
from derive.export.wording import load_wording
from derive.model.model import Model

SUFFIXES = {
    ".tex": "tex",
    ".ltx": "tex",
    ".md": "md",
    ".markdown": "md",
    ".rmd": "md",
    ".qmd": "md",
    ".txt": "txt",
}
_COUNTED = (Status.CORRECT, Status.FALSE, Status.FOLLOWS, Status.UNCHECKED)


@dataclass(frozen=True)
class Entry:
    path: str
    marking: Marking | None = None
    refusal: str = ""
    is_late: bool = False
    """Its time ran out."""

    @property
    def verdict(self) -> str:
        if self.marking:
            return self.marking.verdict.value
        return "undecided" if self.is_late else "unreadable"

    @property
    def first_error(self) -> int | None:
        return self.marking.first_error if self.marking else None


def format_of(path: str | Path) -> str:
    return SUFFIXES.get(Path(path).suffix.lower(), "tex")


def mark_file(path: str, evidence: Evidence, format: str | None, timeout: float) -> Entry:
    try:
        text = read_stream(sys.stdin.buffer, path) if path == "-" else read_text(path)
        with time_limit(timeout):
            return Entry(path, mark_working(text, format or format_of(path), evidence))
    except DeriveError as refusal:
        return Entry(path, refusal=str(refusal), is_late=isinstance(refusal, OutOfTime))
    except Exception as fault:  # Even a fault of ours must not cost a class its other marks.
        return Entry(path, refusal=message("checking.fault", fault=repr(fault)))


def render(entries: Sequence[Entry], model: Model, format: str) -> str:
    reports = [Report(model, entry.marking) if entry.marking else None for entry in entries]
    writer = {"text": _text, "csv": _csv, "json": _json, "html": _html}[format]
    return writer(list(zip(entries, reports, strict=True)))


Rows = list[tuple[Entry, Report | None]]


def _name(entry: Entry) -> str:
    """A file's name may hold bytes that are not text."""
    return printable(entry.path.encode("utf-8", "replace").decode()).replace("\n", " ")


def _headings() -> list[str]:
    return [load_wording().word(f"check_{key}") for key in ("file", "verdict", "first_error")]


def _totals(rows: Rows) -> str:
    totals = dict(sorted(Counter(entry.verdict for entry, _ in rows).items()))
    return load_wording().word("check_totals", count=len(rows), totals=totals)


def _line(entry: Entry) -> str:
    return load_wording().word("check_line", line=entry.first_error) if entry.first_error else ""


def _remark(entry: Entry, report: Report | None) -> str:
    """What its writer most needs to hear."""
    if report is None:
        return printable(entry.refusal.encode("utf-8", "replace").decode())
    first = next((mark for mark in report.marks if mark.status is Status.FALSE), None)
    return " ".join(report.feedback(first)) if first else report.summary


def _text(rows: Rows) -> str:
    if len(rows) == 1 and rows[0][1]:
        return f"{rows[0][1]}\n"
    table = [_headings(), *([_name(entry), entry.verdict, _line(entry)] for entry, _ in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table]
    refusals = [f"{_name(entry)}: {_remark(entry, None)}" for entry, report in rows if not report]
    return "\n".join([*lines, "", *refusals, _totals(rows), ""])


def _csv(rows: Rows) -> str:
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(["file", "verdict", "first_error", *_COUNTED, "feedback"])
    for entry, report in rows:
        counts = Counter(mark.status for mark in (report.marks if report else ()))
        figures = [entry.first_error, *(counts[status] for status in _COUNTED)]
        writer.writerow(
            [_inert(_name(entry)), entry.verdict, *figures, _inert(_remark(entry, report))]
        )
    return output.getvalue()


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip()[:1] in tuple("=+-@") or cell[:1] in tuple("\t\r") else cell


def _json(rows: Rows) -> str:
    records = [
        {"file": _name(entry), **report.to_dict()}
        if report
        else {
            "file": _name(entry),
            "verdict": entry.verdict,
            "first_error": None,
            "summary": _remark(entry, None),
            "marks": [],
        }
        for entry, report in rows
    ]
    return json.dumps(records, indent=2, ensure_ascii=False) + "\n"


def _html(rows: Rows) -> str:
    from derive.export.html import whole_page

    wording = load_wording()
    workings = [
        {
            "name": escape(_name(entry)),
            "verdict": entry.verdict,
            "first_error": escape(_line(entry)),
            **(report.html_parts() if report else {"summary": escape(_remark(entry, None))}),
        }
        for entry, report in rows
    ]
    title = wording.word("check_title")
    body = wording.layout(
        "report.html",
        workings=workings,
        summary=len(rows) > 1,
        title=escape(title),
        totals=escape(_totals(rows)),
        headings=list(map(escape, _headings())),
    )
    return whole_page(title, body, wording)
