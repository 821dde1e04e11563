"""Steps and wording, put together as a document that belongs to no format."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

from derive.export.house import House
from derive.export.wording import Text, Wording
from derive.model.model import Model
from derive.notation.style import Style, Words
from derive.notation.tree import SIZE, Formula, apply, call, equal, sym
from derive.steps import Layout, Line, Step

_SHORT_PARAGRAPH = 150


@dataclass(frozen=True)
class Paragraph:
    text: Text


class Statement(NamedTuple):
    formula: Formula
    reason: Text = ()


@dataclass(frozen=True)
class Display:
    statements: tuple[Statement, ...]
    layout: Layout = Layout.LINES
    stop: str = "."
    """The punctuation after it."""
    ends: tuple[Statement, ...] = ()
    """What is left of a long calculation when it is folded."""


@dataclass(frozen=True)
class Table:
    rows: tuple[tuple[Text, ...], ...]
    """The first is the heading."""


@dataclass(frozen=True)
class Fold:
    """Working that the reader can skip."""

    blocks: tuple["Block", ...]
    shown: bool


@dataclass(frozen=True)
class Picture:
    caption: Text
    image: bytes
    path: str
    """Where a document that cannot hold the image finds it."""


Block = Paragraph | Display | Table | Fold | Picture


@dataclass(frozen=True)
class Section:
    heading: Text
    blocks: tuple[Block, ...]
    number: int | None = None


@dataclass(frozen=True)
class Document:
    title: Text
    sections: tuple[Section, ...]

    @property
    def images(self) -> dict[str, bytes]:
        blocks = (block for section in self.sections for block in section.blocks)
        return {block.path: block.image for block in blocks if isinstance(block, Picture)}


def style_of(model: Model, house: House, wording: Wording) -> Style:
    index = model.index_letter
    words = ("and", "or", "not", "if", "otherwise", "median")
    return Style(
        size=model.size_letter,
        index=index,
        inner_index=model.unused(*(letter for letter in "jklhuv" if letter != index)),
        density=model.letter,
        likelihood=model.likelihood_letter,
        responses=len(model.responses),
        covariates=len(model.covariates),
        several=len(model.parameters) > 1,
        partial=len(model.parameters) > 1 or "d" in model.symbols,
        sums=house.sums,
        log=house.log,
        loglik="lnL" if "ell" in model.symbols else house.loglik,
        words=Words(*map(wording.word, words)),
    )


class Composer:
    """Words the steps of one model."""

    def __init__(self, style: Style, house: House, wording: Wording, folds: bool = False) -> None:
        """With `folds`, normal detail keeps substeps too, for a format that can hide them."""
        self.style, self.detail, self.wording = style, house.detail, wording
        self._folds = folds
        likelihood = apply("L")
        self._everywhere = {
            "n": SIZE,
            "i": sym(style.index),
            "L": likelihood,
            "lnL": call("log", likelihood),
            "f": apply("f"),
        }

    def words(self, table: str, key: str, slots: Mapping[str, Any]) -> Text:
        return self.wording.sentence(table, key, {**self._everywhere, **slots})

    def sections(self, steps: Iterable[Step]) -> tuple[Section, ...]:
        """One for each run of steps of the same stage. A lone one needs no heading."""
        runs = [list(run) for _, run in groupby(steps, lambda step: step.stage)]
        if len(runs) == 1:
            return (Section((), self.blocks(runs[0])),)
        return tuple(
            Section(self._heading(run), self.blocks(run), number)
            for number, run in enumerate(runs, 1)
        )

    def _heading(self, steps: list[Step]) -> Text:
        slots = {"several": self.style.several, "rules": [step.rule for step in steps if step.rule]}
        return self.words("labels", steps[0].stage.value, slots)

    def blocks(self, steps: Sequence[Step]) -> tuple[Block, ...]:
        blocks: list[Block] = []
        for step in steps:
            if step.rule:
                _add_sentence(blocks, self.words("steps", step.rule, step.slots))
            if step.lines:
                blocks.append(self._display(step))
            if step.table:
                blocks.append(self.table(step))
            if step.substeps and self._folds and self.detail != "brief":
                blocks.append(Fold(self.blocks(step.substeps), self.detail == "full"))
            elif self.detail == "full":
                blocks += self.blocks(step.substeps)
        return tuple(blocks)

    def _display(self, step: Step) -> Display:
        def worded(lines: Sequence[Line]) -> tuple[Statement, ...]:
            return tuple(map(self.statement, lines))

        may_shrink = step.layout is not Layout.BOXED and (self.detail == "brief" or self._folds)
        ends = _brief(step) if may_shrink else step.lines
        if self.detail == "brief":
            return Display(worded(ends), step.layout)
        folded = worded(ends) if len(step.lines) - len(ends) > 1 else ()
        return Display(worded(step.lines), step.layout, ends=folded)

    def statement(self, line: Line) -> Statement:
        reason = self.words("reasons", line.reason, line.slots) if line.reason else ()
        return Statement(line.formula, reason)

    def table(self, step: Step) -> Table:
        text = self.wording.text
        heading = tuple(
            self.words("labels", cell, step.slots) if cell and isinstance(cell, str) else text(cell)
            for cell in step.table[0]
        )
        return Table((heading, *(tuple(map(text, row)) for row in step.table[1:])))


def substeps_apart(steps: Iterable[Step]) -> Iterator[Step]:
    """In a step of their own with no sentence, so that a definition can come before them."""
    for step in steps:
        if step.substeps:
            yield replace(step, substeps=())
            yield Step(step.stage, "", substeps=step.substeps)
        else:
            yield step


def _add_sentence(blocks: list[Block], sentence: Text) -> None:
    if not sentence:
        return
    last = blocks[-1] if blocks else None
    if isinstance(last, Paragraph) and not _deserves_a_break(last.text, sentence):
        blocks[-1] = Paragraph((*last.text, " ", *sentence))
        return
    if isinstance(last, Display) and isinstance(sentence[0], str) and sentence[0][0].islower():
        blocks[-1] = replace(last, stop=",")
    blocks.append(Paragraph(sentence))


def _deserves_a_break(paragraph: Text, sentence: Text) -> bool:
    before, after = (
        sum(len(p) if isinstance(p, str) else 8 for p in t) for t in (paragraph, sentence)
    )
    return min(before, after) > _SHORT_PARAGRAPH and str(paragraph[-1]).endswith(".")


def _brief(step: Step) -> Sequence[Line]:
    """The two ends of each run of moves. A reason would now speak of a line that is gone."""
    lines = step.lines
    if step.layout is Layout.CHAIN:
        relations = [line.formula for line in lines]
        operators = {operator for relation in relations for operator in relation.value}
        if len(lines) == 1 or len(operators - {"="}) > 1:
            return lines
        operator = min(operators - {"="}, default="=")
        return [Line(Formula("rel", (relations[0].args[0], relations[-1].args[-1]), (operator,)))]
    kept: list[Line] = []
    for place, line in enumerate(lines):
        is_move = place > 0 and bool(line.reason)
        leads_on = place + 1 < len(lines) and bool(lines[place + 1].reason)
        if not (is_move and leads_on and not lines[0].reason):
            follows_gap = bool(kept) and kept[-1].formula is not lines[place - 1].formula
            kept.append(Line(line.formula) if follows_gap else line)
    return [replace(line, formula=_ends(line.formula)) for line in kept]


def _ends(formula: Formula) -> Formula:
    is_chain = formula.op == "rel" and set(formula.value) == {"="}
    return equal(formula.args[0], formula.args[-1]) if is_chain else formula
