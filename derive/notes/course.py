"""The notes file: a title, a house style and a list of problems, in TOML."""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from derive.errors import DeriveError, message
from derive.export.files import read_text
from derive.export.house import CHOICES, House

MOST_PROBLEMS = 1000

_TEXT, _SWITCH, _NAMES, _TABLE = (str,), (bool,), (str, list), (dict,)
_COURSE_KEYS: dict[str, tuple[type, ...]] = {
    "title": _TEXT,
    "author": _TEXT,
    "date": (str, int, date),
    "method": _SWITCH,
    "problem": (list,),
    **dict.fromkeys(CHOICES, _TEXT),
}
_ENTRY_KEYS: dict[str, tuple[type, ...]] = {
    "density": _TEXT,
    "title": _TEXT,
    "text": _TEXT,
    "for": _NAMES,
    "var": _NAMES,
    "where": _TEXT,
    "likelihood": _SWITCH,
    "data": (str, list, dict),
    "given": _TABLE,
    "column": _TABLE,
    "weights": (str, list),
    "with": _NAMES,
    "of": _NAMES,
    "plot": _SWITCH,
}
_SYNONYMS = {
    "problem": "density",
    "problems": "problem",
    "params": "for",
    "name": "title",
    "question": "text",
}
# In double quotes TOML reads \theta as a tab and "heta", and \beta and \frac likewise.
_SWALLOWED_COMMAND = re.compile(r"[\b\f\r]|\t(?=heta|au|ext|an|imes|frac)|\n(?=u\b|u_|eq?\b)")


@dataclass(frozen=True)
class Entry:
    number: int
    fields: Mapping[str, Any]
    folder: Path
    """Where its data file is looked for."""

    @property
    def place(self) -> str:
        title = self.fields.get("title")
        key = "notes.titled_entry" if title else "notes.entry"
        return message(key, number=self.number, title=title)

    @property
    def topics(self) -> list[str]:
        return _listed(self.fields.get("with", []))

    @property
    def functions(self) -> list[str]:
        return _listed(self.fields.get("of", []))

    @property
    def data_file(self) -> Path | None:
        data = self.fields.get("data")
        is_name = isinstance(data, str) and re.search(r"[^\d\s,;.eE+−-]", data)
        return self.folder / str(data) if is_name else None

    @property
    def data(self) -> dict[str, Any]:
        """The arguments of a fit."""
        get = self.fields.get
        return {
            "data": self.data_file or self.fields["data"],
            "given": get("given"),
            "columns": get("column"),
            "weights": get("weights"),
        }


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


@dataclass(frozen=True)
class Course:
    path: Path
    title: str
    byline: tuple[str, ...]
    method: bool
    house: Mapping[str, str]
    entries: tuple[Entry, ...]


def read_course(path: Path) -> Course:
    text = read_text(path)
    try:
        content = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError, ValueError) as error:
        raise _not_toml(path, text, str(error)) from None
    top = _lower_case(content)
    mistakes = [f"{path}: {mistake}" for mistake in _mistakes(top, _COURSE_KEYS)]
    if mistakes:
        raise refusal(mistakes)
    problems = top.get("problem", [])
    if not problems or not all(isinstance(problem, dict) for problem in problems):
        raise DeriveError("notes.no_problems", path=path)
    if len(problems) > MOST_PROBLEMS:
        raise DeriveError("notes.too_many", path=path, limit=MOST_PROBLEMS)
    entries = tuple(Entry(k, _lower_case(p), path.parent) for k, p in enumerate(problems, 1))
    for entry in entries:
        found = _mistakes(entry.fields, _ENTRY_KEYS)
        if not found and "density" not in entry.fields:
            found = [message("notes.no_density")]
        if "data" not in entry.fields:
            idle = ["column", "weights"] + ["given"] * (not entry.fields.get("plot"))
            found += [message("notes.needs_data", key=key) for key in idle if key in entry.fields]
        mistakes += [f"{path}, {entry.place}: {mistake}" for mistake in found]
    house = {option: top[option] for option in CHOICES if option in top}
    try:
        House(**house)
    except DeriveError as error:
        mistakes.append(f"{path}: {error}")
    if mistakes:
        raise refusal(mistakes)
    byline = tuple(str(top[key]) for key in ("author", "date") if top.get(key))
    return Course(path, top.get("title", ""), byline, top.get("method", False), house, entries)


def refusal(mistakes: list[str], kind: type[DeriveError] = DeriveError) -> DeriveError:
    return kind("notes.mistakes", mistakes="\n".join(mistakes))


def _lower_case(table: dict[str, Any]) -> dict[str, Any]:
    """Keys that differ only in case stay as they are, and so are reported."""
    keys = [key.lower() for key in table]
    return {
        lower if keys.count(lower) == 1 else key: value
        for lower, (key, value) in zip(keys, table.items(), strict=True)
    }


def _mistakes(table: Mapping[str, Any], kinds: Mapping[str, tuple[type, ...]]) -> list[str]:
    found = []
    for key, value in table.items():
        if key not in kinds:
            near = difflib.get_close_matches(_SYNONYMS.get(key, key), kinds, 1)
            hint = "notes.unknown_key_near" if near else "notes.unknown_key"
            if key in _COURSE_KEYS and key not in _SYNONYMS:
                hint = "notes.misplaced_key"
            found.append(message(hint, key=key, near="".join(near), keys=", ".join(kinds)))
        elif key == "problem" and not isinstance(value, list):
            found.append(message("notes.single_brackets"))
        elif not isinstance(value, kinds[key]):
            wanted = " or ".join(message(f"notes.kind_{kind.__name__}") for kind in kinds[key])
            found.append(message("notes.wrong_kind", key=key, wanted=wanted))
        elif kinds[key] is _NAMES and any(type(item) is not str for item in table[key]):
            found.append(message("notes.wrong_kind", key=key, wanted=message("notes.kind_names")))
        elif isinstance(value, str) and _SWALLOWED_COMMAND.search(value):
            found.append(message("notes.double_quotes", key=key))
    return found


def _not_toml(path: Path, text: str, cause: str) -> DeriveError:
    line = re.search(r"at line (\d+), column (\d+)", cause)
    before = text.split("\n")[: int(line[1]) if line else None]
    number = sum(bool(re.match(r"\s*\[\[\s*problem\s*]]", row, re.IGNORECASE)) for row in before)
    place = f"{path}, {message('notes.entry', number=number)}" if number else path
    # Pasted text brings curly quotes, no-break spaces and Markdown's fences.
    found = before[-1][int(line[2]) - 1 :][:1] if line else ""
    if found == "`" or not found.isascii():
        name = unicodedata.name(found, repr(found)).lower()
        return DeriveError("notes.pasted", place=place, line=len(before), name=name, found=found)
    in_quotes = re.search(r'=\s*".*\\', before[-1])
    return DeriveError(
        "notes.backslash" if in_quotes else "notes.not_toml", place=place, cause=cause
    )
