"""Sentences and layouts, from `templates/` and from a folder that overrides it."""

import difflib
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2

from derive.errors import DeriveError
from derive.export.files import read_text, write_file
from derive.notation.tree import Formula
from derive.resources import TEMPLATES

Text = tuple[str | Formula, ...]
"""Words and inline formulas, not yet escaped for any format."""

TABLES = ("steps", "reasons", "labels")
_MENTIONED = "mentioned formulas"  # no template can spell this name
_SEPARATOR = "\0"
_NUMBERED, _LONGEST_RUN = re.compile(r"(.+)_([0-9]+)"), 4
_SLOT = re.compile(r"\{\{ (\w+) \}\}")


class _Missing(jinja2.Undefined):
    """False in a test, and an error when it is printed."""

    __slots__ = ()
    __str__ = jinja2.Undefined._fail_with_undefined_error


@jinja2.pass_context
def _set_aside(context: jinja2.runtime.Context, value: Any) -> Any:
    """A formula or a list leaves only its number in the sentence."""
    if isinstance(value, Formula | tuple):
        mentioned = context[_MENTIONED]
        mentioned.append(value)
        return f"{_SEPARATOR}{len(mentioned) - 1}{_SEPARATOR}"
    return str(value).replace(_SEPARATOR, "")


def _runs(items: Sequence[Any]) -> Iterator[list[Any]]:
    """Each item alone, but a long run of numbered symbols as its ends: `p_1, …, p_9`."""

    def run_of(numbered: tuple[int, Any]) -> object:
        place, item = numbered
        match = isinstance(item, Formula) and item.op == "sym" and _NUMBERED.fullmatch(item.value)
        return (match[1], int(match[2]) - place) if match else place

    for _, group in groupby(enumerate(items), run_of):
        run = [item for _, item in group]
        if len(run) > _LONGEST_RUN:
            yield [run[0], "…", run[-1]]
        else:
            yield from ([item] for item in run)


def _phrases(items: tuple[Any, ...]) -> list[list[Any]]:
    """Lists that take only commas. Neighbours in one set share its name: `a, b in R`."""

    def set_of(item: Any) -> Formula | None:
        return item.args[1] if isinstance(item, Formula) and item.op == "member" else None

    phrases: list[list[Any]] = []
    for shared, group in groupby(items, set_of):
        run = list(group)
        if shared is None:
            phrases += _runs(run)
        else:
            names = [name for names in _runs([item.args[0] for item in run]) for name in names]
            phrases.append([*names[:-1], run[-1]])
    return phrases


class Wording:
    def __init__(self, folder: Path | None = None) -> None:
        self.sentences: dict[str, dict[str, str]] = {table: {} for table in TABLES}
        for path in sorted((TEMPLATES / "wording").glob("*.toml")):
            for table, sentences in tomllib.loads(path.read_text("utf-8")).items():
                self.sentences[table] |= sentences
        self._folder = folder
        environment = jinja2.Environment
        if folder:
            from jinja2.sandbox import SandboxedEnvironment

            environment = SandboxedEnvironment
            self._override(folder)
        self._words = environment(finalize=_set_aside, undefined=_Missing, optimized=False)
        self._layouts = environment(
            loader=jinja2.FunctionLoader(self._layout_source),
            undefined=_Missing,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        self._compiled: dict[str, jinja2.Template] = {}

    def _override(self, folder: Path) -> None:
        paths = sorted([*folder.glob("*.toml"), *folder.glob("wording/*.toml")])
        if not paths and not (folder / "layouts").is_dir():
            raise DeriveError("export.no_templates", folder=folder)
        defaults = {table: dict(sentences) for table, sentences in self.sentences.items()}
        for path in paths:
            try:
                content = tomllib.loads(read_text(path))
            except tomllib.TOMLDecodeError as error:
                raise DeriveError("export.bad_template", name=path, cause=error) from None
            for table, sentences in content.items():
                if table not in TABLES or not isinstance(sentences, dict):
                    raise DeriveError("export.unknown_table", path=path, table=table)
                for key, sentence in sentences.items():
                    if key not in defaults[table] or not isinstance(sentence, str):
                        near = difflib.get_close_matches(key, defaults[table], 1, 0)[0]
                        raise DeriveError(
                            "export.unknown_sentence", path=path, table=table, key=key, near=near
                        )
                    # An untouched copy of a default does not undo a change in another file.
                    if sentence != defaults[table][key]:
                        self.sentences[table][key] = sentence

    def _layout_source(self, name: str) -> str:
        own = self._folder and self._folder / "layouts" / name
        return read_text(own if own and own.is_file() else TEMPLATES / "layouts" / name)

    def sentence(self, table: str, key: str, slots: Mapping[str, Any]) -> Text:
        source = self.sentences[table][key]
        pieces = _SLOT.split(source.strip())
        if "{" not in "".join(pieces[::2]) and all(name in slots for name in pieces[1::2]):
            # Most sentences only name their slots, and compiling one takes a millisecond.
            return self._joined(pieces, slots.__getitem__)
        mentioned: list[Any] = []
        try:
            if source not in self._compiled:
                self._compiled[source] = self._words.from_string(source)
            filled = self._compiled[source].render({**slots, _MENTIONED: mentioned})
        except (jinja2.TemplateError, ArithmeticError, TypeError) as error:
            raise DeriveError("export.bad_template", name=f"{table}.{key}", cause=error) from None
        return self._joined(filled.strip().split(_SEPARATOR), lambda k: mentioned[int(k)])

    def _joined(self, pieces: list[str], slot: Callable[[str], Any]) -> Text:
        """Words and the keys of slots, by turns."""
        parts = (self.text(slot(p)) if place % 2 else (p,) for place, p in enumerate(pieces))
        return tuple(part for text in parts for part in text if part != "")

    def text(self, slot: Any) -> Text:
        """A slot alone. A list reads `a, b and c`."""
        if not isinstance(slot, tuple):
            return (slot if isinstance(slot, Formula) else str(slot),)
        text: list[str | Formula] = []
        phrases = _phrases(slot)
        for place, phrase in enumerate(phrases):
            if place:
                text.append(", " if place < len(phrases) - 1 else f" {self.word('and')} ")
            text += [part for item in phrase for part in (", ", *self.text(item))][1:]
        return tuple(text)

    def label(self, key: str, /, **slots: Any) -> Text:
        return self.sentence("labels", key, slots)

    def word(self, key: str, /, **slots: Any) -> str:
        """A label that holds no formula."""
        return "".join(map(str, self.label(key, **slots)))

    def layout(self, name: str, /, **values: Any) -> str:
        """A file of `layouts/`. The values are already escaped for its format."""
        try:
            return self._layouts.get_template(name).render(values)
        except (jinja2.TemplateError, ArithmeticError, TypeError) as error:
            raise DeriveError("export.bad_template", name=f"layouts/{name}", cause=error) from None


@cache
def _default_wording() -> Wording:
    return Wording()


def load_wording(folder: str | PathLike[str] | None = None) -> Wording:
    """A folder is read afresh each time, since its owner may be editing it."""
    return _default_wording() if folder is None else Wording(Path(folder))


def copy_defaults(folder: Path) -> list[Path]:
    """Never over a file that is there."""
    sources = sorted([*TEMPLATES.glob("wording/*.toml"), *TEMPLATES.glob("layouts/*.*")])
    targets = [folder / source.relative_to(TEMPLATES) for source in sources]
    if taken := next(filter(Path.exists, targets), None):
        raise DeriveError("export.templates_exist", path=taken)
    for source, target in zip(sources, targets, strict=True):
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise DeriveError("export.unwritable", path=folder, cause=error.strerror) from None
        write_file(target, source.read_bytes())
    return targets
