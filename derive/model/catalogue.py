"""Named distributions. The catalogue holds the text of problems, and no answers."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from derive.errors import DeriveError

_NAME = re.compile(r"[A-Za-zé]{3}[\w\s'’–-]{0,60}|[a-zA-Z](?:-[a-z]{3,}| distribution)?")
_FILLER = re.compile(r"\b(?:the|distribution|law|density)\b|['’]s\b|[\W_]")


class Entry(NamedTuple):
    name: str
    problem: str
    aliases: tuple[str, ...]


@cache
def entries() -> tuple[Entry, ...]:
    table = tomllib.loads((files("derive.model") / "catalogue.toml").read_text("utf-8"))
    return tuple(
        Entry(name, entry["problem"], tuple(entry.get("aliases", ())))
        for name, entry in table.items()
    )


def _key(name: str) -> str:
    return _FILLER.sub("", name.casefold().replace("é", "e"))


def expand(text: str) -> str:
    """The problem that a name stands for. Any other text comes back as it is."""
    name = text.strip().removeprefix("\ufeff")
    if not _NAME.fullmatch(name):
        return text
    known = {_key(alias): entry for entry in entries() for alias in (entry.name, *entry.aliases)}
    if _key(name) in known:
        return known[_key(name)].problem
    if re.search(r"\b[xyztk]\b", name):
        return text
    from difflib import get_close_matches

    close = dict.fromkeys(known[key].name for key in get_close_matches(_key(name), known, 3))
    key = "model.misspelt_name" if close else "model.unknown_name"
    raise DeriveError(key, name=name, close=" or ".join(close))
