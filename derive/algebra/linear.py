"""Small square systems of linear equations whose coefficients are formulas."""

from derive.algebra.factoring import factor
from derive.algebra.normal import divide, mul, subtract
from derive.deadline import check_time
from derive.notation.tree import ZERO, Formula, weight


def solve_linear(rows: list[list[Formula]]) -> list[Formula] | None:
    """Each row holds its coefficients and then its right side. None if the system is singular."""
    pending = [[factor(entry) for entry in row] for row in rows]
    solved: dict[int, list[Formula]] = {}
    while pending:
        entries = [
            (sum(map(weight, row)), weight(entry), j, k)
            for j, row in enumerate(pending)
            for k, entry in enumerate(row[:-1])
            if entry != ZERO
        ]
        if not entries:
            return None
        *_, j, k = min(entries)
        row = pending.pop(j)
        pivot = [factor(divide(entry, row[k])) for entry in row]
        pending = [_cleared(other, pivot, k) for other in pending]
        solved = {column: _cleared(other, pivot, k) for column, other in solved.items()}
        solved[k] = pivot
    return [solved[k][-1] for k in range(len(rows))]


def _cleared(row: list[Formula], pivot: list[Formula], column: int) -> list[Formula]:
    check_time()
    return [factor(subtract(a, mul(row[column], b))) for a, b in zip(row, pivot, strict=True)]
