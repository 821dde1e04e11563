"""Whether a written statement holds, by evaluating it as it is written."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

import mpmath

from derive.deadline import check_time
from derive.notation.arithmetic import DIGITS, PRECISE, Value
from derive.notation.tree import Formula, links, pairs
from derive.notation.value import Point

TOLERANCE = 1e-8
_WIDE_TOLERANCE = 1e-4
# Near a root of these, the rounding of the argument is far larger than the value.
_CROSSING_ZERO = ("log", "digamma", "sin", "cos", "tan")


class Truth(StrEnum):
    TRUE = "true"
    FALSE = "false"
    UNKNOWN = "unknown"
    """A side is undefined at every point."""


@dataclass(frozen=True)
class Verdict:
    truth: Truth
    point: Point | None = None
    """For a false statement, a counterexample."""
    sides: tuple[float, ...] = ()
    """The two sides there."""


def judge(
    statement: Formula, points: Iterable[Point], tolerance: float = TOLERANCE, hasty: bool = False
) -> Verdict:
    """False if some link fails at some point; true if none does and each could be tested.

    Floats decide what is true. Nothing is called false until it has failed at high precision too,
    unless `hasty`, which trusts floats where they differ widely and is for sifting guesses.
    """
    points = list(points)
    if statement.op != "rel":
        failure = next((point for point in points if not point.satisfies(statement)), None)
        return Verdict(Truth.FALSE, failure) if failure else _passed(bool(points))
    every_link_tested = True
    for left, operator, right in links(statement):
        tested = False
        for point in points:
            check_time()
            verdict = _at(point, left, operator, right, tolerance)
            if hasty and _is_plainly_false(verdict, left, operator, right):
                return verdict
            if verdict.truth is not Truth.TRUE:
                with mpmath.workdps(DIGITS):
                    verdict = _at(point.in_arithmetic(PRECISE), left, operator, right, tolerance)
            if verdict.truth is Truth.FALSE:
                return Verdict(Truth.FALSE, point, verdict.sides)
            tested = tested or verdict.truth is Truth.TRUE
        every_link_tested = every_link_tested and tested
    return _passed(every_link_tested)


def _is_plainly_false(verdict: Verdict, left: Formula, operator: str, right: Formula) -> bool:
    if verdict.point is None or not all(map(math.isfinite, verdict.sides)):
        return False
    return _at(verdict.point, left, operator, right, _WIDE_TOLERANCE).truth is Truth.FALSE


def _passed(tested: bool) -> Verdict:
    return _TRUE if tested else _UNKNOWN


_TRUE, _UNKNOWN = Verdict(Truth.TRUE), Verdict(Truth.UNKNOWN)


def _at(point: Point, left: Formula, operator: str, right: Formula, tolerance: float) -> Verdict:
    if left.indexed or right.indexed:
        sides = zip(point.each(left), point.each(right), strict=True)
    else:
        sides = zip([point(left)], [point(right)], strict=True)
    tested = False
    for a, b in sides:
        if a != a or b != b:
            continue
        tested = True
        if not _holds(a, operator, b, tolerance * max(abs(a), abs(b))):
            # Against zero, rounding is measured by the size of what cancelled.
            slack = tolerance * max(magnitude(point, left), magnitude(point, right))
            if not _holds(a, operator, b, slack):
                return Verdict(Truth.FALSE, point, (float(a), float(b)))
    return _passed(tested)


def _holds(a: Value, operator: str, b: Value, slack: Value) -> bool:
    close = a == b or abs(a - b) <= slack < math.inf
    if operator in ("=", "~", "!="):
        return close != (operator == "!=")
    beyond = a < b if operator[0] == "<" else a > b
    return beyond or (close and operator[-1] == "=")


def magnitude(point: Point, formula: Formula) -> Value:
    """How large the formula would be if none of its terms cancelled."""
    size = _sizes(point, formula)
    size = max(size) if type(size) is list else size
    return size if size < math.inf else 0.0


def _sizes(point: Point, formula: Formula) -> Value:
    arithmetic = point.arithmetic
    match formula.op:
        case "add" | "mul":
            result, *others = (_sizes(point, arg) for arg in formula.args)
            for other in others:
                result = arithmetic.apply(formula.op, result, other)
            return result
        case "neg" | "pm" | "named":
            return _sizes(point, formula.args[0])
        case "div":
            bottom = arithmetic.apply("abs", point(formula.args[1]))
            return arithmetic.apply("div", _sizes(point, formula.args[0]), bottom)
        case "sum" | "mean":
            size = arithmetic.total(arithmetic.spread(_sizes(point, formula.args[0]), point.size))
            return size / point.size if formula.op == "mean" else size
        case "derivative":
            return arithmetic.apply(
                "add", arithmetic.apply("abs", point(formula)), _sizes(point, formula.args[0])
            )
        case "given":
            values = {name.value: point(value) for name, value in pairs(formula.args[1:])}
            return _sizes(point.moved(values), formula.args[0])
        case "pow" if formula.args[1].op == "num" and formula.args[1].value > 0:
            return arithmetic.apply("pow", _sizes(point, formula.args[0]), point(formula.args[1]))
        case "call" if formula.value in _CROSSING_ZERO:
            return arithmetic.apply("add", arithmetic.apply("abs", point(formula)), 1)
    return arithmetic.apply("abs", point(formula))
