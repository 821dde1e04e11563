"""A notes file as one document: the solutions, or the question sheet."""

import re
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from derive import api
from derive.deadline import time_limit
from derive.errors import DeriveError, OutOfTime, message
from derive.export.document import Composer, Document, Paragraph, Section
from derive.export.formats import Target
from derive.export.house import House
from derive.export.wording import Text, Wording, load_wording
from derive.export.worked import Worked
from derive.export.workers import run_all
from derive.notation.style import Style
from derive.notes.course import Course, Entry, refusal
from derive.notes.exercise import exercise
from derive.notes.method import method
from derive.steps import Outcome

if TYPE_CHECKING:
    from derive.export.plot import Plot


@dataclass(frozen=True)
class Job:
    target: Target
    house: House
    exercises: bool
    timeout: float | None


@dataclass(frozen=True)
class _Part:
    body: str = ""
    images: dict[str, bytes] = field(default_factory=dict)
    unsolved: bool = False
    mistake: str = ""
    out_of_time: bool = False


@dataclass(frozen=True)
class Handout:
    """What `Target.finish` makes a file of, and the entries that are not finished."""

    body: str
    title: str
    images: dict[str, bytes]
    wording: Wording
    unsolved: list[Entry]


def build(course: Course, job: Job) -> Handout:
    target, house = job.target, job.house
    wording = load_wording(house.templates)
    parts = run_all(partial(_part, job), course.entries, message("notes.building"))
    built = list(zip(course.entries, parts, strict=True))
    failed = [(entry, part) for entry, part in built if part.mistake]
    if failed:
        kind = OutOfTime if all(part.out_of_time for _, part in failed) else DeriveError
        raise refusal([f"{course.path}, {entry.place}: {p.mistake}" for entry, p in failed], kind)

    style = Style(partial=False, sums=house.sums, log=house.log, loglik=house.loglik)
    renderer = target.renderer(style, wording)
    bodies = [part.body for part in parts]
    if course.method:
        bodies.insert(0, renderer.document(method(Composer(style, house, wording)), depth=1))
    title = course.title or wording.word("handout_title")
    body = wording.layout(
        f"handout.{renderer.extension}",
        title=renderer.text((title,)),
        byline=[renderer.paragraph((line,)) for line in course.byline],
        parts=bodies,
    )
    images = {name: image for part in parts for name, image in part.images.items()}
    return Handout(body, title, images, wording, [e for e, part in built if part.unsolved])


def _part(job: Job, entry: Entry) -> _Part:
    try:
        with time_limit(job.timeout):
            return _rendered(job, entry)
    except DeriveError as error:
        return _Part(mistake=str(error), out_of_time=isinstance(error, OutOfTime))


def _rendered(job: Job, entry: Entry) -> _Part:
    get, renderer = entry.fields.get, job.target.renderer
    derivation = api.mle(
        entry.fields["density"],
        get("for"),
        get("var"),
        get("where"),
        get("likelihood", False),
        timeout=None,
    )
    composer = derivation.composer(job.house, renderer.folds)
    if job.exercises:
        sections: tuple[Section, ...] = (
            Section((), exercise(entry, derivation.solution, composer)),
        )
    else:
        result, plot = _answered(entry, derivation, job.house)
        image_name = job.target.image_name(f"-{entry.number}")
        sections = result.document(composer, image_name, plot).sections
    document = Document(_title(entry, composer), _introduced(sections, get("text", "")))
    body = renderer(composer.style, composer.wording).document(document, depth=1)
    unsolved = derivation.outcome is Outcome.UNSOLVED and not job.exercises
    return _Part(body, document.images, unsolved)


def _answered(
    entry: Entry, derivation: api.Derivation, house: House
) -> tuple[Worked, "Plot | None"]:
    plots = entry.fields.get("plot")
    if entry.topics or entry.functions:
        derivation = derivation.extended(*entry.topics, of=entry.functions, timeout=None)
    if "data" in entry.fields:
        fit = derivation.fit(**entry.data, timeout=None)
        return fit, fit.plot(**vars(house)) if plots else None
    given = entry.fields.get("given")
    return derivation, derivation.plot(given, timeout=None, **vars(house)) if plots else None


def _title(entry: Entry, composer: Composer) -> Text:
    return composer.wording.label(
        "problem_title", number=entry.number, title=entry.fields.get("title")
    )


def _introduced(sections: tuple[Section, ...], text: str) -> tuple[Section, ...]:
    paragraphs = tuple(
        Paragraph((" ".join(p.split()),)) for p in re.split(r"\n\s*\n", text) if p.strip()
    )
    if not paragraphs:
        return sections
    if sections[0].heading:
        return (Section((), paragraphs), *sections)
    return (replace(sections[0], blocks=paragraphs + sections[0].blocks), *sections[1:])
