"""The records that a derivation is made of. They hold formulas and keys, and no wording."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from derive.model.model import Model
from derive.notation.tree import Formula

Slot = Formula | tuple[Formula, ...] | str | int | bool
"""What a sentence mentions: a formula, a list of them, plain text, or a switch."""
Slots = dict[str, Slot]


class Stage(StrEnum):
    MODEL = "model"
    LIKELIHOOD = "likelihood"
    LOGARITHM = "logarithm"
    SCORE = "score"
    SOLVE = "solve"
    MAXIMUM = "maximum"
    INFORMATION = "information"
    SUFFICIENCY = "sufficiency"
    BIAS = "bias"
    INVARIANCE = "invariance"
    DATA = "data"
    EVALUATION = "evaluation"


class Outcome(StrEnum):
    CLOSED_FORM = "closed_form"
    IMPLICIT = "implicit"
    NOT_UNIQUE = "not_unique"
    NO_MAXIMUM = "no_maximum"
    NOT_IDENTIFIABLE = "not_identifiable"
    UNSOLVED = "unsolved"


class Certainty(StrEnum):
    PROVED = "proved"
    LOCAL = "local"
    UNPROVED = "unproved"


class Layout(StrEnum):
    CHAIN = "chain"
    """One quantity transformed. Each line is a relation that starts with the last side of the
    line above, which is not printed again."""
    LINES = "lines"
    """Statements one under another, aligned on their first relation."""
    BOXED = "boxed"
    """Results."""


@dataclass(frozen=True)
class Line:
    formula: Formula
    reason: str = ""
    """A key of the wording, for the few words beside the line."""
    slots: Mapping[str, Slot] = field(default_factory=dict)


@dataclass(frozen=True)
class Step:
    """A sentence (the wording of `rule`, filled from `slots`), its lines, then its substeps."""

    stage: Stage
    rule: str
    slots: Mapping[str, Slot] = field(default_factory=dict)
    lines: tuple[Line, ...] = ()
    layout: Layout = Layout.LINES
    substeps: tuple["Step", ...] = ()
    """Working that the reader can do without."""
    conditions: tuple[Formula, ...] = ()
    """What it asks of the data."""
    table: tuple[tuple[Slot, ...], ...] = ()
    """Rows under the lines. The first row is the heading, and its strings are wording keys."""

    @property
    def formulas(self) -> tuple[Formula, ...]:
        return tuple(line.formula for line in self.lines)

    def with_substeps(self) -> Iterator["Step"]:
        yield self
        for substep in self.substeps:
            yield from substep.with_substeps()


@dataclass(frozen=True)
class Solution:
    """A finished derivation. Its formulas mention the data through statistics of x_i."""

    model: Model
    steps: tuple[Step, ...]
    outcome: Outcome
    certainty: Certainty = Certainty.UNPROVED
    log_density: Formula | None = None
    """ln f at observation i inside the support, in normal form; None if it was not reached."""
    log_likelihood: Formula | None = None
    """Its sum over the observations, in normal form."""
    estimators: Mapping[str, Formula] = field(default_factory=dict)
    """Written formulas in the data, the constants, the `unknowns`, and the parameters that come
    earlier in this mapping (all as plain symbols). For `not_unique`, one of the maximisers."""
    unknowns: tuple[str, ...] = ()
    """The parameters that are left to be found numerically."""
    equations: tuple[Formula, ...] = ()
    """The reduced equations `left = right`, one for each unknown, in the unknowns alone."""
    profile: Formula | None = None
    """The log-likelihood with `estimators` put in, in normal form, if there are unknowns."""
    conditions: tuple[Formula, ...] = ()
    """What the argument for the maximum asks of the data. Where one fails, the maximum may lie on
    a closed edge, or there may be none. They may mention parameters, meaning their estimates."""
    maximisers: Mapping[str, tuple[Formula, Formula]] = field(default_factory=dict)
    """The interval of equally good values, for each parameter that can have one."""
    combinations: tuple[Formula, ...] = ()
    """For `not_identifiable`, the equations `combination = its estimator` (or the bare
    combination, where it has no closed form)."""
    irregular: tuple[str, ...] = ()
    """The parameters in which the likelihood has a jump or a kink, or that are whole numbers."""
