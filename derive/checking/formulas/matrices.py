"""Small matrices and tuples, worked out entry by entry into ordinary formulas.

A `matrix` node holds its entries row by row, and its value is the number of columns.
"""

from collections.abc import Sequence

from derive.errors import DeriveError
from derive.notation.tree import MINUS_ONE, ONE, Formula, node

LARGEST_DETERMINANT = 5

Rows = Sequence[Sequence[Formula]]


def matrix(rows: Rows) -> Formula:
    if len({len(row) for row in rows}) != 1 or any(e.op == "matrix" for r in rows for e in r):
        raise DeriveError("checking.shapes")
    return Formula("matrix", tuple(entry for row in rows for entry in row), len(rows[0]))


def rows_of(formula: Formula) -> Rows:
    width = formula.value
    return [formula.args[k : k + width] for k in range(0, len(formula.args), width)]


def determinant(rows: Rows) -> Formula:
    if not rows:
        return ONE
    if len(rows) != len(rows[0]) or len(rows) > LARGEST_DETERMINANT:
        raise DeriveError("checking.shapes")
    return node("add", *(node("mul", e, _cofactor(rows, 0, k)) for k, e in enumerate(rows[0])))


def _cofactor(rows: Rows, row: int, column: int) -> Formula:
    rest = [[*r[:column], *r[column + 1 :]] for k, r in enumerate(rows) if k != row]
    return node("neg", determinant(rest)) if (row + column) % 2 else determinant(rest)


def transposed(formula: Formula) -> Formula:
    return matrix(list(zip(*rows_of(formula), strict=True)))


def worked_out(formula: Formula) -> Formula:
    """An operation on matrices as one matrix. Any other node is returned as it is."""
    args = formula.args
    if not any(arg.op == "matrix" for arg in args):
        if formula.op == "det":
            raise DeriveError("checking.shapes")
        return formula
    first = args[0]
    if formula.op == "mul":
        for factor in args[1:]:
            first = _product(first, factor)
        return first
    if formula.op == "add" and len({(arg.op, len(arg.args)) for arg in args}) == 1:
        entries = zip(*(arg.args for arg in args), strict=True)
        return first.with_args(tuple(node("add", *terms) for terms in entries))
    if formula.op == "det" or formula.is_call("abs"):
        return determinant(rows_of(first))
    if any(arg.op == "matrix" for arg in args[1:]):
        raise DeriveError("checking.shapes")
    if formula.op == "pow" and args[1] in (MINUS_ONE, node("neg", ONE)):
        rows, size = rows_of(first), range(first.value)
        whole = determinant(rows)
        return matrix([[node("div", _cofactor(rows, c, r), whole) for c in size] for r in size])
    if formula.op in ("neg", "div", "sum", "given"):
        return first.with_args(tuple(formula.with_args((e, *args[1:])) for e in first.args))
    raise DeriveError("checking.shapes")


def _product(left: Formula, right: Formula) -> Formula:
    if left.op != "matrix" or right.op != "matrix":
        scalar, other = (right, left) if left.op == "matrix" else (left, right)
        if other.op != "matrix":
            return node("mul", left, right)
        return other.with_args(tuple(node("mul", scalar, entry) for entry in other.args))
    columns = rows_of(transposed(right))
    if left.value != len(columns[0]):
        raise DeriveError("checking.shapes")
    return matrix(
        [
            [node("add", *(node("mul", *p) for p in zip(row, c, strict=True))) for c in columns]
            for row in rows_of(left)
        ]
    )
