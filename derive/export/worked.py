"""Anything made of steps, in every format."""

import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

from derive.arguments import require_types
from derive.export.abbreviation import abbreviated
from derive.export.document import Composer, Document, Picture, Section, style_of, substeps_apart
from derive.export.files import write_file
from derive.export.formats import DOCUMENTS, Target, format_for
from derive.export.glossary import with_meanings
from derive.export.house import House, HouseOptions
from derive.export.record import Recorder
from derive.export.wording import load_wording
from derive.model.model import Model
from derive.notation.text import to_text
from derive.notation.tree import sym
from derive.steps import Step

if TYPE_CHECKING:
    from derive.export.plot import Plot


class Worked:
    """Each method takes the house style: `detail`, `sums`, `log`, `loglik` and `templates`."""

    title_label: ClassVar[str] = "title"
    formats: ClassVar[tuple[str, ...]] = (*DOCUMENTS, "json")

    def __init__(self, model: Model, steps: Sequence[Step]) -> None:
        self.model = model
        self.steps = tuple(steps)

    def to_text(self, **house: Unpack[HouseOptions]) -> str:
        return str(self.render(Target("text"), House(**house)))

    def to_latex(self, standalone: bool = False, sums: str = "sigma", **house: Any) -> str:
        return str(self.render(Target("latex", standalone), House(sums=sums, **house)))

    def to_beamer(self, standalone: bool = True, **house: Unpack[HouseOptions]) -> str:
        return str(self.render(Target("beamer", standalone), House(**house)))

    def to_markdown(self, **house: Unpack[HouseOptions]) -> str:
        return str(self.render(Target("markdown"), House(**house)))

    def to_html(self, standalone: bool = True, **house: Unpack[HouseOptions]) -> str:
        return str(self.render(Target("html", standalone), House(**house)))

    def to_dict(self, **house: Unpack[HouseOptions]) -> dict[str, Any]:
        return self._record(House(**house))

    def save(
        self,
        path: str | PathLike[str],
        format: str | None = None,
        standalone: bool = True,
        plot: "Plot | None" = None,
        **house: Unpack[HouseOptions],
    ) -> None:
        """The extension gives the format. `format="beamer"` makes slides, also of a PDF."""
        require_types(path=path, format="" if format is None else format, plot=plot)
        target = Target(format_for(path, format, self.formats), standalone, Path(path))
        write_file(path, self.render(target, House(**house), plot))

    def render(self, target: Target, house: House, plot: "Plot | None" = None) -> str | bytes:
        if target.format == "json":
            return json.dumps(self._record(house), indent=2, ensure_ascii=False) + "\n"
        composer = self.composer(house, target.renderer.folds)
        document = self.document(composer, target.image_name(), plot)
        body = target.renderer(composer.style, composer.wording).document(document)
        title = "".join(p if isinstance(p, str) else to_text(p) for p in document.title)
        return target.finish(body, title, document.images, composer.wording)

    def composer(self, house: House, folds: bool = False) -> Composer:
        wording = load_wording(house.templates)
        return Composer(style_of(self.model, house, wording), house, wording, folds)

    def document(self, composer: Composer, image_name: str, plot: "Plot | None") -> Document:
        parameters = tuple(map(sym, self.model.parameters))
        title = composer.words("labels", self.title_label, {"parameters": parameters})
        steps = list(with_meanings(substeps_apart(self.steps), self.model, composer))
        sections = composer.sections(abbreviated(steps, self.model))
        if plot:
            picture = Picture(plot.caption, plot.image(image_name.rpartition(".")[2]), image_name)
            sections += (
                Section(composer.wording.label("pictures"), (picture,), len(sections) + 1),
            )
        return Document(title, sections)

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
