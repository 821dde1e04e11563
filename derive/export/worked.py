"""Anything made of steps, in every format."""

import json
from collections.abc import Sequence
from os import PathLike
from typing import Any, ClassVar, Unpack

from derive.export.abbreviation import abbreviated
from derive.export.document import Composer, Document, style_of
from derive.export.files import write_file
from derive.export.formats import DOCUMENTS, format_for, is_pdf, medium_for, renderer_for, wrapped
from derive.export.house import House, HouseOptions
from derive.export.record import Recorder
from derive.export.wording import load_wording
from derive.model.model import Model
from derive.notation.text import to_text
from derive.notation.tree import sym
from derive.steps import Step


class Worked:
    """Each method takes the house style: `detail`, `sums`, `log`, `loglik` and `templates`."""

    title_label: ClassVar[str] = "title"
    formats: ClassVar[tuple[str, ...]] = (*DOCUMENTS, "json")

    def __init__(self, model: Model, steps: Sequence[Step]) -> None:
        self.model = model
        self.steps = tuple(steps)

    def to_text(self, **house: Unpack[HouseOptions]) -> str:
        return self.render("text", House(**house))

    def to_latex(self, standalone: bool = False, sums: str = "sigma", **house: Any) -> str:
        return self.render("latex", House(sums=sums, **house), standalone)

    def to_beamer(self, standalone: bool = True, **house: Unpack[HouseOptions]) -> str:
        return self.render("beamer", House(**house), standalone)

    def to_markdown(self, **house: Unpack[HouseOptions]) -> str:
        return self.render("markdown", House(**house))

    def to_html(self, standalone: bool = True, **house: Unpack[HouseOptions]) -> str:
        return self.render("html", House(**house), standalone)

    def to_dict(self, **house: Unpack[HouseOptions]) -> dict[str, Any]:
        return self._record(House(**house))

    def save(
        self,
        path: str | PathLike[str],
        format: str | None = None,
        standalone: bool = True,
        **house: Unpack[HouseOptions],
    ) -> None:
        """The extension gives the format. `format="beamer"` makes slides, also of a PDF."""
        format = format_for(path, format, self.formats)
        write_file(path, self.content(format, House(**house), standalone, is_pdf(path, format)))

    def content(self, format: str, house: House, standalone: bool, pdf: bool) -> str | bytes:
        source = self.render(format, house, standalone or pdf)
        if not pdf:
            return source
        from derive.export.pdf import to_pdf

        return to_pdf(source, {})

    def render(self, format: str, house: House, standalone: bool = True) -> str:
        if format == "json":
            return json.dumps(self._record(house), indent=2, ensure_ascii=False) + "\n"
        medium = medium_for(format, standalone)
        renderer = renderer_for(medium)
        composer = self.composer(house, renderer.folds)
        document = self.document(composer)
        body = renderer(composer.style, composer.wording).document(document)
        if not standalone:
            return body
        title = "".join(p if isinstance(p, str) else to_text(p) for p in document.title)
        return wrapped(medium, body, title, composer.wording)

    def composer(self, house: House, folds: bool = False) -> Composer:
        wording = load_wording(house.templates)
        return Composer(style_of(self.model, house, wording), house, wording, folds)

    def document(self, composer: Composer) -> Document:
        parameters = tuple(map(sym, self.model.parameters))
        title = composer.words("labels", self.title_label, {"parameters": parameters})
        return Document(title, composer.sections(abbreviated(self.steps, self.model)))

    def summary(self, recorder: Recorder) -> dict[str, Any]:
        """What the steps found, for `to_dict`."""
        return {}

    def _record(self, house: House) -> dict[str, Any]:
        recorder = Recorder(self.composer(house))
        return {
            **self.summary(recorder),
            "model": recorder.model(self.model),
            "steps": list(map(recorder.step, self.steps)),
        }

    def __str__(self) -> str:
        return self.to_text()

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def _repr_latex_(self) -> str:
        """For a notebook that is converted to PDF. On screen, Markdown is preferred to it."""
        return self.to_latex()
