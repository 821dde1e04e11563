"""The output formats, and whole files in each of them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from derive.errors import DeriveError
from derive.export.files import write_file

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

_THROUGH_TEX = ("latex", "beamer", "pdf")
_RENDERERS = {
    "text": "plain.Plain",
    "latex": "tex.Fragment",
    "article": "tex.Article",
    "beamer": "slides.Slides",
    "markdown": "markdown.Markdown",
    "html": "html.Html",
}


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


@dataclass(frozen=True)
class Target:
    """Where a document goes, and as what."""

    format: str
    standalone: bool = True
    path: Path | None = None

    def __post_init__(self) -> None:
        if self.is_pdf and self.format not in _THROUGH_TEX:
            raise DeriveError("export.not_a_pdf", path=self.path, format=self.format)

    @property
    def is_pdf(self) -> bool:
        return self.format == "pdf" or (self.path or Path()).suffix.lower() == ".pdf"

    @property
    def renderer(self) -> type["Renderer"]:
        is_article = self.is_pdf or (self.standalone and self.format == "latex")
        key = "article" if is_article and self.format != "beamer" else self.format
        module, name = _RENDERERS[key].split(".")
        return getattr(import_module(f"derive.export.{module}"), name)

    def image_name(self, suffix: str = "") -> str:
        """A picture is saved beside a document that cannot hold it, under a name that TeX takes."""
        stem = (
            re.sub(r"[^\w-]+", "-", self.path.stem) if self.path and not self.is_pdf else "derive"
        )
        return f"{stem}-plot{suffix}.{'pdf' if self.format in _THROUGH_TEX else 'png'}"

    def finish(
        self, body: str, title: str, images: Mapping[str, bytes], wording: "Wording"
    ) -> str | bytes:
        """The whole file round a rendered body. `title` is plain text, for a browser's tab."""
        if self.format == "html":
            from derive.export.html import whole_page

            return whole_page(title, body, wording) if self.standalone else body
        if self.format in _THROUGH_TEX and (self.standalone or self.is_pdf):
            body = wording.layout(
                "beamer.tex" if self.format == "beamer" else "article.tex", body=body
            )
        elif self.format == "latex":
            body = wording.layout("fragment.tex", body=body)
        if self.is_pdf:
            from derive.export.pdf import to_pdf

            return to_pdf(body, images)
        for name, image in images.items():
            write_file((self.path or Path()).parent / name, image)
        return body
