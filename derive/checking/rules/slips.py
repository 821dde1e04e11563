"""The one small change that would make a false statement true."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from derive.deadline import check_time
from derive.notation.reading.operators import product_of
from derive.notation.tree import ONE, SIZE, TWO, E, Formula, call, node, num, walk

_MOST_CHANGES = 1500
_LARGEST_SIDE = 150
_OPAQUE = ("apply", "derivative", "given", "named", "obs", "rel", "member", "and", "or")
_ONE_LESS = node("add", SIZE, node("neg", ONE))
_OTHER_END = {"smallest": "largest", "largest": "smallest"}

Change = Callable[[Formula, str], Iterator[Formula]]
"""From a part, and the operation that holds it, to what the part perhaps should have been."""


class Slip(NamedTuple):
    kind: str
    was: Formula
    should_be: Formula
    left: Formula
    right: Formula
    """The two sides, repaired."""


def _times(factor: Formula, part: Formula) -> Formula:
    if part.op == "div":
        top = factor if part.args[0] == ONE else _times(factor, part.args[0])
        return node("div", top, part.args[1])
    return node("mul", factor, *(part.args if part.op == "mul" else (part,)))


def _over(part: Formula, factor: Formula) -> Formula:
    if part.op == "mul" and factor in part.args:
        rest = [f for f in part.args if f != factor]
        return node("mul", *rest) if len(rest) > 1 else rest[0] if rest else factor
    if part.op == "div":
        return node("div", part.args[0], _times(factor, part.args[1]))
    return ONE if part == factor else node("div", part, factor)


def _is_term(part: Formula, holder: str) -> bool:
    return part.op != "neg" and holder not in ("mul", "div")


def _one_less(part: Formula, holder: str) -> Iterator[Formula]:
    if part == _ONE_LESS:
        yield SIZE


def _sum_and_power(part: Formula, holder: str) -> Iterator[Formula]:
    if part.op == "pow":
        base, exponent = part.args
        if base.op == "mul" and len(base.args) == 2 and SIZE in base.args:
            mean = next((f for f in base.args if f.op == "mean"), None)
            base = node("sum", *mean.args) if mean else base
        if base.op in ("sum", "mean"):
            yield node(base.op, node("pow", base.args[0], exponent))
    elif part.op in ("sum", "mean") and part.args[0].op == "pow":
        yield node("pow", node(part.op, part.args[0].args[0]), part.args[0].args[1])


def _sum_and_logarithm(part: Formula, holder: str) -> Iterator[Formula]:
    if part.is_call("log") and part.args[0].op in ("sum", "mean"):
        yield node(part.args[0].op, call("log", part.args[0].args[0]))


def _other_extreme(part: Formula, holder: str) -> Iterator[Formula]:
    if part.op in _OTHER_END:
        yield node(_OTHER_END[part.op], *part.args)
    elif part.is_call("min", "max"):
        yield call("min" if part.value == "max" else "max", *part.args)


def _sign(part: Formula, holder: str) -> Iterator[Formula]:
    if part.op == "neg":
        yield part.args[0]
    elif holder in ("", "add", "exponent", "call"):
        yield node("neg", part)


def _inverted(part: Formula, holder: str) -> Iterator[Formula]:
    if part.op == "div":
        yield part.args[1] if part.args[0] == ONE else node("div", *reversed(part.args))
    elif not holder:
        yield node("div", ONE, part)


def _lost_size(part: Formula, holder: str) -> Iterator[Formula]:
    if _is_term(part, holder) and holder != "pow":
        yield SIZE if part == ONE else _times(SIZE, part)
    if holder in ("mul", "div") and part.op in ("sym", "num", "call") and part != ONE:
        yield node("pow", part, SIZE)


def _spare_size(part: Formula, holder: str) -> Iterator[Formula]:
    if _is_term(part, holder) and holder != "pow":
        yield _over(part, SIZE)


def _exponent(part: Formula, holder: str) -> Iterator[Formula]:
    if part.op == "pow" and part.args[0] != E:
        base, exponent = part.args
        for step in (1, -1, 2, -2) if exponent.op == "num" else (1, -1):
            if exponent.op != "num":
                yield node(
                    "pow", base, node("add", exponent, ONE if step > 0 else node("neg", ONE))
                )
            elif (power := exponent.value + step) > 0:
                yield base if power == 1 else node("pow", base, num(power))
    elif part.is_call("sqrt"):
        yield part.args[0]
    elif holder != "pow" and part.op in ("sym", "hat", "obs", "mean", "add"):
        yield node("pow", part, TWO)
    if not holder:
        yield call("sqrt", part)


def _number(part: Formula, holder: str) -> Iterator[Formula]:
    if part.op == "num" and holder != "exponent":
        values = (part.value + 1, part.value - 1, 2 * part.value, Fraction(part.value, 2))
        yield from (num(value) for value in values if value > 0 and value % 1 == 0)


def _factor(part: Formula, holder: str) -> Iterator[Formula]:
    if _is_term(part, holder) and holder not in ("pow", "exponent"):
        for factor in (TWO, num(3), num(4)):
            yield from (_times(factor, part), _over(part, factor))


_CHANGES: dict[str, Change] = {
    "one_less": _one_less,
    "square_of_sum": _sum_and_power,
    "log_of_sum": _sum_and_logarithm,
    "other_extreme": _other_extreme,
    "number": _number,
    "sign": _sign,
    "inverted": _inverted,
    "lost_size": _lost_size,
    "spare_size": _spare_size,
    "exponent": _exponent,
    "factor": _factor,
}


def _changed(
    formula: Formula, change: Change, holder: str = ""
) -> Iterator[tuple[Formula, Formula, Formula]]:
    """The part, its replacement, and the whole formula with it."""
    if formula.op in ("apply", "derivative", "given"):
        return
    for new in change(formula, holder):
        yield formula, new, new
    for k, arg in enumerate(() if formula.op in _OPAQUE else formula.args):
        place = "exponent" if formula.op == "pow" and k else formula.op
        for part, new, whole in _changed(arg, change, place):
            args = [*formula.args[:k], whole, *formula.args[k + 1 :]]
            if formula.op == "mul" and whole == ONE:
                yield formula, (rest := product_of(args[:k] + args[k + 1 :])), rest
            else:
                yield part, new, formula.with_args(tuple(args))


def find_slip(
    left: Formula, right: Formula, is_true: Callable[[Formula, Formula], bool], both: bool = False
) -> Slip | None:
    """The likeliest change to the right side, or with `both` to either, that passes the test."""
    if sum(1 for side in (left, right) for _ in walk(side)) > 2 * _LARGEST_SIDE:
        return None

    def candidates() -> Iterator[Slip]:
        for kind, change in _CHANGES.items():
            for part, new, whole in _changed(right, change):
                yield Slip(kind, part, new, left, whole)
            for part, new, whole in _changed(left, change) if both else ():
                yield Slip(kind, part, new, whole, right)

    for slip in islice(candidates(), _MOST_CHANGES):
        check_time()
        if is_true(slip.left, slip.right):
            return slip
    return None
