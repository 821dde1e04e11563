"""No step is shown until the judge has passed it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from derive.judge.verdict import Truth, judge
from derive.notation.tree import Formula, walk
from derive.notation.value import Point
from derive.steps import Stage, Step

# Derivatives are checked by differences, which are less exact than plain evaluation.
_TOLERANCE_WITH_DERIVATIVES = 1e-6


class Unverified(Exception):
    """A statement of ours was false, or could not be tested. The derivation stops before it."""


def require(statement: Formula, points: Sequence[Point]) -> None:
    if any(part.op == "derivative" for part in walk(statement)):
        verdict = judge(statement, points, _TOLERANCE_WITH_DERIVATIVES)
    else:
        verdict = judge(statement, points)
    if verdict.truth is not Truth.TRUE:
        raise Unverified(statement, verdict)


@dataclass(frozen=True)
class Claim:
    """A step, with the points at which its lines should hold."""

    step: Step
    points: Sequence[Point] = ()
    implied: tuple[Formula, ...] = ()
    """What its sentence asserts."""
    lines_hold: bool = True
    """False for equations whose solution is not at hand; `implied` then stands for them."""

    def in_stage(self, stage: Stage) -> "Claim":
        return replace(self, step=replace(self.step, stage=stage))

    def verified(self) -> Step:
        for statement in self.step.formulas if self.lines_hold else ():
            if any(part.op == "pm" for part in walk(statement)):
                # One of its two values is the one in hand.
                branches = [replace(point, branch=-1) for point in self.points]
                if judge(statement, branches).truth is Truth.TRUE:
                    continue
            require(statement, self.points)
        for statement in self.implied:
            require(statement, self.points)
        return self.step
