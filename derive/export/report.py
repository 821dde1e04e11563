"""The report on one hand derivation: its marks, and what to tell its writer."""

import math
import re
import textwrap
from collections.abc import Mapping
from html import escape
from typing import Any

from derive.checking.marks import Counterexample, Mark, Marking, Status, Verdict
from derive.export.document import style_of
from derive.export.house import House
from derive.export.wording import Text, load_wording
from derive.model.model import Model
from derive.notation.latex import to_latex
from derive.notation.text import to_text
from derive.notation.tree import SIZE, Formula, equal, hat, node, sym

_WIDTH = 100
_LONGEST_SHOWN = 400
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_DEFINES = re.compile(r"\\(?:[a-z]*def|let|[a-z]*command)\b")


class Report:
    def __init__(self, model: Model, marking: Marking) -> None:
        self.model, self.marking = model, marking
        self.verdict = marking.verdict
        self.first_error = marking.first_error
        self.marks = marking.marks
        self._style = style_of(model, House(), load_wording())

    @property
    def summary(self) -> str:
        return self._plain(self._summary())

    def feedback(self, mark: Mark) -> list[str]:
        """The sentences that go with one mark."""
        return list(map(self._plain, self._feedback(mark)))

    def _summary(self) -> Text:
        label, marking = load_wording().label, self.marking
        if self.verdict is Verdict.INCOMPLETE:
            missing = label(
                f"missing_{marking.missing}", parameters=tuple(map(sym, marking.unsolved))
            )
            return (*label("verdict_incomplete"), " ", *missing)
        lines = tuple(dict.fromkeys(m.line for m in self.marks if m.status is Status.UNCHECKED))
        return label(
            f"verdict_{self.verdict}", line=self.first_error, lines=lines, several=lines[1:]
        )

    def _feedback(self, mark: Mark) -> list[Text]:
        label = load_wording().label
        sentences: list[Text] = [(mark.cause,)] if mark.cause else []
        if mark.status is Status.FOLLOWS:
            sentences.append(label("note_follows", line=mark.origin))
        elif mark.note:
            sentences.append(label(f"note_{mark.note}"))
        if mark.counterexample:
            sentences.append(label("counterexample", **_slots(mark.counterexample, mark.note)))
        if mark.correction:
            sentences.append(label("correction", formula=mark.correction))
        if mark.slip:
            sentences.append(label(f"slip_{mark.slip}", n=SIZE, **mark.slots))
        return sentences

    def _plain(self, text: Text) -> str:
        parts = (to_text(p, self._style) if isinstance(p, Formula) else p for p in text)
        return printable("".join(parts))

    def __str__(self) -> str:
        word = load_wording().word
        labels = [word(f"status_{mark.status}") for mark in self.marks]
        digits = len(str(max((mark.line for mark in self.marks), default=0)))
        width = max(map(len, labels), default=0)
        lines, indent = [], " " * (digits + width + 6)
        for mark, label in zip(self.marks, labels, strict=True):
            shown = printable(mark.statement)
            shown = shown if len(shown) <= _LONGEST_SHOWN else shown[:_LONGEST_SHOWN] + "…"
            lines.append(f"{mark.line:>{digits}}  {label:<{width}}  {shown}")
            for sentence in self.feedback(mark):
                lines += textwrap.wrap(
                    sentence,
                    _WIDTH,
                    initial_indent=indent,
                    subsequent_indent=indent + "  ",
                    break_long_words=False,
                    break_on_hyphens=False,
                )
        return "\n".join([*lines, *[""] * bool(lines), self.summary])

    def __repr__(self) -> str:
        place = f", first error on line {self.first_error}" if self.first_error else ""
        return f"<Report: {self.verdict}{place}>"

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict.value,
            "first_error": self.first_error,
            "summary": self.summary,
            "marks": list(map(self._record, self.marks)),
        }

    def _record(self, mark: Mark) -> dict[str, Any]:
        example = mark.counterexample
        return {
            "line": mark.line,
            "statement": mark.statement,
            "status": mark.status.value,
            "follows_from": mark.origin,
            "feedback": self.feedback(mark),
            "counterexample": example
            and {
                "data": {name: list(column) for name, column in example.data.items()},
                "values": dict(example.values),
                "estimates": dict(example.estimates),
                "sides": [side if math.isfinite(side) else None for side in example.sides],
            },
            "correction": mark.correction and to_latex(mark.correction, self._style),
            "slip": mark.slip or None,
        }

    def html_parts(self) -> dict[str, Any]:
        """What the layout of a page shows of it."""
        word = load_wording().word
        marks = [
            {
                "line": mark.line,
                "status": mark.status.value,
                "label": escape(word(f"status_{mark.status}")),
                "statement": _typeset(mark.statement),
                "feedback": list(map(self._html, self._feedback(mark))),
            }
            for mark in self.marks
        ]
        return {"summary": self._html(self._summary()), "marks": marks}

    def _html(self, text: Text) -> str:
        parts = (
            _typeset(to_latex(part, self._style), False)
            if isinstance(part, Formula)
            else _words(part)
            for part in text
        )
        return "".join(parts)

    def to_html(self) -> str:
        """A fragment with the marks beside the rendered statements."""
        return load_wording().layout("report.html", workings=[self.html_parts()])

    def _repr_html_(self) -> str:
        return f"<style>{load_wording().layout('style.css')}</style>{self.to_html()}"


def printable(text: str) -> str:
    """A working cannot send commands to the terminal of whoever marks it."""
    return _CONTROL.sub(" ", text)


def _words(text: str) -> str:
    # A notebook would look for mathematics between dollars.
    return escape(text).replace("$", "<span>$</span>")


def _typeset(latex: str, large: bool = True) -> str:
    from math_core import LatexError

    from derive.export.html import mathml

    is_plain_text = "\\" not in latex and re.search(r"[A-Za-z]{3}|\*|\^\(", latex)
    try:
        if not is_plain_text and len(latex) <= 5 * _LONGEST_SHOWN and not _DEFINES.search(latex):
            return mathml(latex, large)
    except LatexError:
        pass
    return f"<code>{_words(latex)}</code>"


def _number(value: float) -> Formula:
    if math.isinf(value):
        size = Formula("const", (), "inf")
    else:
        digits, _, power = f"{abs(value):.6g}".partition("e")
        size = Formula("decimal", (), f"{digits}e{int(power)}" if power else digits)
    return node("neg", size) if value < 0 else size


def _slots(example: Counterexample, note: str) -> dict[str, Any]:
    def settings(values: Mapping[str, float], name: Any = sym) -> tuple[Formula, ...]:
        return tuple(equal(name(key), _number(value)) for key, value in values.items())

    columns = tuple(
        f"{to_text(sym(name))} = ({', '.join(f'{value:.6g}' for value in column)})"
        for name, column in example.data.items()
    )
    is_pair = note.startswith("not_constant")
    left, right = (_number(side) if side == side else "" for side in example.sides)
    return {
        "values": columns
        + settings(example.values)
        + settings({} if is_pair else example.estimates, hat),
        "paired": is_pair,
        "ratio": note.endswith("div"),
        "moved": settings(example.estimates),
        "left": left,
        "right": right,
    }
