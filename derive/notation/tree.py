"""The one immutable tree for formulas. Nothing here rewrites what it is given.

| op                 | value          | args                      | written                     |
| ------------------ | -------------- | ------------------------- | --------------------------- |
| num                | int, Fraction  |                           | 3                           |
| decimal            | its digits     |                           | 0.250, 1.5e-8               |
| const              | pi, e, inf     |                           |                             |
| sym                | name           |                           | mu, x_m, sigma^2            |
| hat                | name           |                           | the estimate of a parameter |
| add, mul           |                | terms, factors            |                             |
| neg, pm            |                | operand                   | -a, ±a                      |
| div, pow           |                | two operands              |                             |
| call               | function name  | arguments                 | see `functions.py`          |
| size               |                |                           | n, the sample size          |
| obs                | column         |                           | x_i                         |
| sum, prod, mean    |                | body                      | over the observations       |
| smallest, largest  |                | body                      | x_(1), max_i abs(x_i)       |
| median             |                | body                      |                             |
| weighted_median    |                | body, weight              | the lower one, in a tie     |
| order              |                | body, rank from 1         | x_(k)                       |
| at                 |                | body, position from 1     | x_1, x_n                    |
| regression         | index from 0   | weight, response, columns | a least-squares coefficient |
| named              | name           | definition                | S_xx, n_0                   |
| apply              | f, L, ...      | arguments, perhaps none   | L(mu, sigma)                |
| derivative         |                | body, variables           | partial derivatives         |
| given              |                | body, (variable, value)*  | body evaluated at values    |
| rel                | operators      | sides                     | 0 < x <= 1                  |
| and, or, not       |                | conditions                | `and` of nothing is true    |
| member             |                | element, set              |                             |
| set, run, reals    |                | items; first, last; none  | {0,1}; 1, 2, ..., N; R      |
| cases              |                | (value, condition)*       | the first that holds, or 0  |
| indicator          |                | condition                 |                             |

Relations use `=`, `!=`, `<`, `<=`, `>`, `>=` and `~` (approximately equal).
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any

Rational = int | Fraction

STATISTICS = frozenset(
    {"sum", "prod", "mean", "smallest", "largest", "median", "order", "at", "regression"}
) | {"weighted_median"}
_COMMUTATIVE = frozenset({"add", "mul"})
_NO_NAMES: frozenset[str] = frozenset()


class Formula:
    """A node. Terms and factors keep their written order, but equality ignores that order."""

    __slots__ = ("_hash", "args", "indexed", "names", "op", "uses_data", "value")

    op: str
    args: tuple["Formula", ...]
    value: Any
    names: frozenset[str]
    """The names of the `sym` nodes in it."""
    indexed: bool
    """It holds an x_i that no sum or other statistic binds."""
    uses_data: bool

    def __init__(self, op: str, args: tuple["Formula", ...] = (), value: Any = None) -> None:
        self.op, self.args, self.value = op, args, value
        names = frozenset((value,)) if op == "sym" else _NO_NAMES
        indexed = uses_data = op == "obs"
        for arg in args:
            if arg.names:
                names = names | arg.names if names else arg.names
            if arg.uses_data:
                uses_data = True
                indexed = indexed or arg.indexed
        self.names, self.uses_data = names, uses_data
        self.indexed = indexed and op not in STATISTICS
        hashes = [arg._hash for arg in args]
        self._hash: int = hash((op, value, sum(hashes) if op in _COMMUTATIVE else tuple(hashes)))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if not isinstance(other, Formula) or self._hash != other._hash:
            return False
        if self.op != other.op or self.value != other.value:
            return False
        return self.args == other.args or (
            self.op in _COMMUTATIVE and Counter(self.args) == Counter(other.args)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # Hashes of strings differ between processes, so a copy is built anew.
        return Formula, (self.op, self.args, self.value)

    def __repr__(self) -> str:
        if not self.args:
            return self.op if self.value is None else f"{self.value}{'_i' * (self.op == 'obs')}"
        return f"{self.value or self.op}({', '.join(map(repr, self.args))})"

    def with_args(self, args: tuple["Formula", ...]) -> "Formula":
        same = len(args) == len(self.args) and all(map(_identical, args, self.args))
        return self if same else Formula(self.op, args, self.value)

    def is_call(self, *names: str) -> bool:
        return self.op == "call" and self.value in names


def _identical(first: Formula, second: Formula) -> bool:
    return first is second


def num(value: Rational) -> Formula:
    return Formula("num", (), value.numerator if value.denominator == 1 else value)


def sym(name: str) -> Formula:
    return Formula("sym", (), name)


def obs(column: str) -> Formula:
    return Formula("obs", (), column)


def hat(name: str) -> Formula:
    return Formula("hat", (), name)


def node(op: str, *args: Formula) -> Formula:
    return Formula(op, args)


def call(function: str, *args: Formula) -> Formula:
    return Formula("call", args, function)


def named(name: str, definition: Formula) -> Formula:
    return Formula("named", (definition,), name)


def apply(function: str, *args: Formula) -> Formula:
    return Formula("apply", args, function)


def rel(left: Formula, operator: str, right: Formula) -> Formula:
    return Formula("rel", (left, right), (operator,))


def equal(*sides: Formula) -> Formula:
    return Formula("rel", sides, ("=",) * (len(sides) - 1))


def links(relation: Formula) -> Iterator[tuple[Formula, str, Formula]]:
    """Each neighbouring pair of a chain such as `a = b < c`."""
    return zip(relation.args, relation.value, relation.args[1:], strict=False)


def pairs(args: tuple[Formula, ...]) -> Iterator[tuple[Formula, Formula]]:
    """The (value, condition) pairs of `cases`, or the (variable, value) pairs of `given`."""
    return zip(args[::2], args[1::2], strict=True)


ZERO, ONE, TWO, MINUS_ONE, HALF = num(0), num(1), num(2), num(-1), num(Fraction(1, 2))
PI, E, INFINITY = (Formula("const", (), name) for name in ("pi", "e", "inf"))
SIZE, REALS, TRUE = Formula("size"), Formula("reals"), Formula("and")


def walk(formula: Formula) -> Iterator[Formula]:
    """Every node, parents first, in written order."""
    pending = [formula]
    while pending:
        current = pending.pop()
        yield current
        pending.extend(reversed(current.args))


def weight(formula: Formula) -> int:
    """How long it is on the page, for choosing the shorter of two forms."""
    if formula.op == "named" or (formula.op == "mean" and formula.args[0].op == "obs"):
        return 1
    return 1 + sum(map(weight, formula.args))


def names_in_order(*formulas: Formula) -> list[str]:
    return list(dict.fromkeys(n.value for f in formulas for n in walk(f) if n.op == "sym"))


def rewrite(formula: Formula, change: Callable[[Formula], Formula]) -> Formula:
    """Apply `change` to every node, children first."""
    if formula.args:
        formula = formula.with_args(tuple(rewrite(arg, change) for arg in formula.args))
    return change(formula)


def replace(formula: Formula, table: Mapping[Formula, Formula]) -> Formula:
    """Swap subtrees, with no simplification."""
    if formula in table:
        return table[formula]
    if not formula.args:
        return formula
    return formula.with_args(tuple(replace(arg, table) for arg in formula.args))
