"""The records of a marked working. They hold formulas and keys, and no wording."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from derive.notation.tree import Formula


class Status(StrEnum):
    CORRECT = "correct"
    FALSE = "false"
    FOLLOWS = "follows"
    """It carries an earlier error forward, and adds none."""
    UNCHECKED = "unchecked"
    DEFINITION = "definition"
    CONDITION = "condition"

    @property
    def gravity(self) -> int:
        return ["correct", "definition", "condition", "follows", "unchecked", "false"].index(self)


class Verdict(StrEnum):
    CORRECT = "correct"
    INCORRECT = "incorrect"
    INCOMPLETE = "incomplete"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Counterexample:
    data: Mapping[str, tuple[float, ...]]
    values: Mapping[str, float]
    estimates: Mapping[str, float]
    sides: tuple[float, ...]
    """The left and the right side there. NaN is a side that has no value."""


@dataclass(frozen=True)
class Mark:
    line: int
    last_line: int
    statement: str
    """As it was written, with macros expanded. A later link of a chain starts with its sign."""
    status: Status
    note: str = ""
    """A key of the wording."""
    cause: str = ""
    """Why it could not be read."""
    origin: int | None = None
    """The line of the error that it carries forward."""
    counterexample: Counterexample | None = None
    correction: Formula | None = None
    slip: str = ""
    """A key of the wording."""
    slots: Mapping[str, Formula] = field(default_factory=dict)
    """What the sentence of the slip mentions."""


@dataclass(frozen=True)
class Marking:
    marks: tuple[Mark, ...]
    missing: str = ""
    """The kind of conclusion that the working does not reach, as a key of the wording."""
    unsolved: tuple[str, ...] = ()
    """The parameters that it leaves without an estimator."""

    @property
    def first_error(self) -> int | None:
        return next((mark.line for mark in self.marks if mark.status is Status.FALSE), None)

    @property
    def verdict(self) -> Verdict:
        statuses = {mark.status for mark in self.marks}
        if Status.FALSE in statuses:
            return Verdict.INCORRECT
        if Status.UNCHECKED in statuses:
            return Verdict.UNDECIDED
        return Verdict.INCOMPLETE if self.missing else Verdict.CORRECT
