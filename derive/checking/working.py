"""Marking a working, once more on other samples where it turns out to need them."""

import math
from dataclasses import replace

from derive.checking.document import Document
from derive.checking.evidence import Evidence
from derive.checking.marking import Marker
from derive.checking.marks import Marking, Status, Verdict
from derive.checking.own_data import as_figures, of_one_observation, with_figures
from derive.checking.text import cues


def mark_working(text: str, format: str, evidence: Evidence) -> Marking:
    model = evidence.solution.model

    def marked(evidence: Evidence, reading: int = 0) -> tuple[Marker, Marking]:
        marker = Marker(Document(text, format, model), evidence, reading)
        return marker, marker.run()

    marker, marking = marked(evidence)
    if marking.verdict is Verdict.CORRECT:
        return marking
    if marker.definer.has_multiplier or (marker.definer.has_other_reading and _faults(marking)):
        other = marked(evidence, 1)[1]
        if _faults(other) < _faults(marking):
            return other
    if _is_about_one_observation(marker.document) and (single := of_one_observation(evidence)):
        marking = marked(single)[1]
        noted = [replace(mark, note=mark.note or "one_observation") for mark in marking.marks[:1]]
        return replace(marking, marks=(*noted, *marking.marks[1:]))
    stated, guessed = marker.known.figures, as_figures(marker.document.numbers, model)
    is_unsettled = any(mark.note in ("own_data", "figure") for mark in marking.marks)
    for figures in [{**guessed, **stated}, stated][: 1 + bool(guessed)] if is_unsettled else ():
        if figures and (own := with_figures(evidence, figures)):
            can_refute = figures == stated and _have_one_estimate(own)
            marking = _merged(marking, marked(replace(own, is_own=True))[1], can_refute)
    return marking


def _faults(marking: Marking) -> int:
    return sum(mark.status in (Status.FALSE, Status.FOLLOWS) for mark in marking.marks)


def _is_about_one_observation(document: Document) -> bool:
    """It says so, or the problem has an n of its own, and it never mentions a sample."""
    has_own_size = document.glossary.model.size_letter != "n"
    is_said = has_own_size or cues.ONE_OBSERVATION.search(document.prose)
    return bool(is_said) and document.has_plain_observation and not document.has_statistics


def _have_one_estimate(evidence: Evidence) -> bool:
    first, *others = (sample.estimates for sample in evidence.samples)
    return bool(first and others) and all(
        math.isclose(value, other[name], rel_tol=1e-7)
        for name, value in first.items()
        for other in others
    )


def _merged(general: Marking, own: Marking, can_refute: bool) -> Marking:
    """Figures that are guessed from the prose, or incomplete, can only confirm a statement."""
    if len(general.marks) != len(own.marks):
        return general
    marks, has_figures = [], False
    for first, second in zip(general.marks, own.marks, strict=True):
        is_open = first.note in ("own_data", "special_case")
        is_faulted = has_figures and first.status in (Status.FALSE, Status.FOLLOWS)
        is_confirmed = (is_open or is_faulted) and second.status is Status.CORRECT
        marks.append(second if is_confirmed or (is_open and can_refute) else first)
        has_figures = has_figures or first.note == "figure"
    return replace(own if general.missing else general, marks=tuple(marks))
