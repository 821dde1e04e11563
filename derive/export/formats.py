"""The output formats, and whole files in each of them."""

from collections.abc import Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from derive.errors import DeriveError

if TYPE_CHECKING:
    from derive.export.renderer import Renderer
    from derive.export.wording import Wording

EXTENSIONS = {
    ".txt": "text",
    ".tex": "latex",
    ".md": "markdown",
    ".qmd": "markdown",
    ".html": "html",
    ".htm": "html",
    ".json": "json",
    ".py": "python",
    ".pdf": "pdf",
}
DOCUMENTS = ("text", "latex", "beamer", "markdown", "html", "pdf")

_RENDERERS = {
    "text": "plain.Plain",
    "fragment": "tex.Fragment",
    "article": "tex.Article",
    "slides": "slides.Slides",
    "markdown": "markdown.Markdown",
    "html": "html.Html",
}
_WRAPPERS = {"article": "article.tex", "slides": "beamer.tex"}


def format_for(path: str | PathLike[str] | None, format: str | None, offered: Sequence[str]) -> str:
    """The format that was asked for, or else the one that the file's extension names."""
    if format is None and path is not None:
        format = EXTENSIONS.get(Path(path).suffix.lower())
        if format not in offered:
            known = ", ".join(suffix for suffix, name in EXTENSIONS.items() if name in offered)
            raise DeriveError("export.unknown_extension", path=path, known=known)
    if (format or "text") not in offered:
        raise DeriveError(
            "export.bad_choice", option="format", value=format, choices=", ".join(offered)
        )
    return format or "text"


def is_pdf(path: str | PathLike[str] | None, format: str) -> bool:
    named = path is not None and Path(path).suffix.lower() == ".pdf"
    if named and format not in ("pdf", "latex", "beamer"):
        raise DeriveError("export.not_a_pdf", path=path, format=format)
    return named or format == "pdf"


def medium_for(format: str, standalone: bool) -> str:
    """The renderer's name."""
    if format in ("latex", "pdf"):
        return "article" if standalone else "fragment"
    return "slides" if format == "beamer" else format


def renderer_for(medium: str) -> type["Renderer"]:
    module, name = _RENDERERS[medium].split(".")
    return getattr(import_module(f"derive.export.{module}"), name)


def wrapped(medium: str, body: str, title: str, wording: "Wording") -> str:
    """A whole file round rendered parts. `title` is plain text, for a browser's tab."""
    if medium == "html":
        from derive.export.html import whole_page

        return whole_page(title, body, wording)
    return wording.layout(_WRAPPERS[medium], body=body) if medium in _WRAPPERS else body
