"""Undoing a function of one unknown, from the outside in."""

from dataclasses import dataclass

from derive.algebra.facts import Facts
from derive.algebra.normal import (
    add,
    depends,
    divide,
    function,
    is_integer,
    log,
    mul,
    negative,
    power,
    split,
    subtract,
    terms,
)
from derive.algebra.signs import is_positive, sign
from derive.notation.tree import MINUS_ONE, ONE, PI, TWO, E, Formula, num

_INVERSES = {"sinh": "asinh", "asinh": "sinh", "atanh": "tanh", "tanh": "atanh"}


@dataclass(frozen=True)
class Undone:
    """The equation `left = right` after one move."""

    left: Formula
    right: Formula
    move: str
    positive: tuple[Formula, ...] = ()
    """What must be positive for the move to have a result."""
    two_signs: bool = False
    """An even root was taken, and `right` has the sign that `left` is known to have."""


def invert(left: Formula, right: Formula, unknown: Formula, facts: Facts) -> list[Undone] | None:
    """The moves that turn `left = right` into `unknown = ...`, where `left` holds it once."""
    moves = []
    while left != unknown:
        move = _undo(left, right, unknown, facts)
        if move is None:
            return None
        moves.append(move)
        left, right = move.left, move.right
    return moves


def _undo(left: Formula, right: Formula, unknown: Formula, facts: Facts) -> Undone | None:
    holders = [arg for arg in left.args if depends(arg, unknown)]
    if len(holders) != 1:
        return None
    inner = holders[0]
    match left.op:
        case "add":
            rest = add(*(term for term in terms(left) if term is not inner))
            return Undone(inner, subtract(right, rest), "rearrange")
        case "mul":
            rest, _ = split(left, lambda factor: factor is inner)
            return Undone(inner, divide(right, rest), "rearrange")
        case "pow" if inner is left.args[0]:
            return _undo_power(inner, left.args[1], right, facts)
        case "pow":
            return Undone(inner, divide(log(right), log(left.args[0])), "take_logs", (right,))
        case "call" if left.value == "log":
            return Undone(inner, power(E, right), "exponentiate")
        case "call" if left.value == "tan":
            quarter = divide(PI, TWO)
            if all(is_positive(add(quarter, side), facts) for side in (inner, negative(inner))):
                return Undone(inner, function("atan", right), "invert")
        case "call" if left.value in _INVERSES:
            needs = (subtract(ONE, right), add(ONE, right)) if left.value == "tanh" else ()
            return Undone(inner, function(_INVERSES[left.value], right), "invert", needs)
    return None


def _undo_power(base: Formula, exponent: Formula, right: Formula, facts: Facts) -> Undone | None:
    if exponent == MINUS_ONE:
        direction = sign(base, facts).direction
        same_sign = (mul(num(direction), right),)
        return (
            Undone(base, power(right, MINUS_ONE), "reciprocals", same_sign) if direction else None
        )
    root = power(right, power(exponent, MINUS_ONE))
    direction = sign(base, facts).direction if is_integer(exponent) else 1
    if is_integer(exponent) and exponent.value % 2 == 0 and direction:
        move = "square_root" if exponent == TWO else "take_root"
        return Undone(base, root if direction > 0 else negative(root), move, (right,), True)
    if direction > 0:
        return Undone(base, root, "take_root" if is_integer(exponent) else "raise", (right,))
    return None
