"""What a printer must spell, and the levels that decide where brackets go."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar

from derive.notation.style import Style
from derive.notation.tree import (
    Formula,
    links,
)

# How tightly a printed piece holds together. An OPERATOR (a sum) or an APPLIED function (ln x)
# would swallow a factor that followed it. A QUOTIENT has a slash, and a FRACTION has a bar.
EITHER, BOTH, RELATION, SUM, SIGNED, OPERATOR, QUOTIENT, APPLIED, PRODUCT = range(9)
FRACTION, POWER, ATOM = range(9, 12)

Printed = tuple[str, int]
Rule = Callable[["Printer", Formula], Printed]

# Marks of the places where a line may break: before a relation, a term, a factor or an item.
AT_RELATION, AT_TERM, AT_FACTOR, AT_ITEM = "\x01", "\x02", "\x03", "\x04"

TAKE_BARE_ARGUMENTS = frozenset(
    {"log", "sin", "cos", "tan", "sec", "csc", "cot", "asin", "acos", "atan"}
    | {"sinh", "cosh", "tanh", "coth"}
)
_SINGLE = frozenset(["num", "decimal", "const", "sym", "hat", "obs", "size", "named", "apply"])


def unmarked(text: str) -> str:
    return (
        text.replace(AT_TERM, "")
        .replace(AT_FACTOR, "")
        .replace(AT_RELATION, "")
        .replace(AT_ITEM, "")
    )


def is_single(formula: Formula) -> bool:
    """It reads as one symbol."""
    if formula.op in ("mean", "smallest", "largest", "order", "at"):
        return formula.args[0].op == "obs"
    return formula.op in _SINGLE


class Printer(ABC):
    """Prints the tree as it is given. One instance serves one thread."""

    rules: ClassVar[dict[str, Rule]]
    signs: ClassVar[dict[str, str]]

    def __init__(self, style: Style) -> None:
        self.style = style
        self.position: str | None = None
        """What x_i is subscripted with inside a statistic."""

    def __call__(self, formula: Formula) -> str:
        return unmarked(self.show(formula)[0])

    def show(self, formula: Formula) -> Printed:
        """With the marks of its breaks."""
        return self.rules[formula.op](self, formula)

    def small(self, formula: Formula) -> str:
        """As it is written in a subscript, an exponent or a sentence."""
        return self(formula)

    def after_first_side(self, relation: Formula) -> str:
        return "".join(
            f" {AT_RELATION}{self.signs[operator]} {self.at_least(SUM, side)}"
            for _, operator, side in links(relation)
        )

    def at_least(self, level: int, formula: Formula) -> str:
        text, its_level = self.show(formula)
        return text if its_level >= level else self.group(text)

    def listed(self, formulas: Sequence[Formula]) -> str:
        return f", {AT_ITEM}".join([self.show(formula)[0] for formula in formulas])

    # Spelling

    @abstractmethod
    def name(self, name: str, accent: str = "", position: str = "") -> str:
        """A symbol, less the square of a name such as `sigma^2`."""

    @abstractmethod
    def enclose(self, opening: str, text: str, closing: str) -> str: ...

    @abstractmethod
    def raised(self, base: str, exponent: str) -> str: ...

    @abstractmethod
    def lowered(self, base: str, subscript: str) -> str: ...

    @abstractmethod
    def word(self, word: str, between: bool = False) -> str: ...

    @abstractmethod
    def function_name(self, latex: str) -> str: ...

    @abstractmethod
    def beside(self, left: str, right: str) -> str:
        """What stands between two pieces that are side by side."""

    @abstractmethod
    def big_operator(self, op: str, index: str) -> str: ...

    @abstractmethod
    def fraction(self, top: Formula, bottom: Formula, is_factor: bool) -> Printed: ...

    @abstractmethod
    def power(self, base: Formula, exponent: Formula) -> Printed: ...

    @abstractmethod
    def special_call(self, formula: Formula) -> Printed:
        """A root or a binomial coefficient."""

    @abstractmethod
    def differential(self, top: str, bottom: str) -> Printed: ...

    @abstractmethod
    def evaluated(self, body: str, where: str) -> str: ...

    @abstractmethod
    def cases(self, rows: list[tuple[str, str]]) -> Printed: ...

    def group(self, text: str) -> str:
        return self.enclose("(", text, ")")

    def slashed(self, top: Formula, bottom: Formula) -> Printed:
        text, level = self.show(top)
        if level < PRODUCT:
            text = self.group(text)
        return f"{text}/{self.at_least(POWER, bottom)}", QUOTIENT
