"""Where a written formula needs brackets. The spelling is left to `latex.py` and `text.py`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar

from derive.notation.functions import FUNCTIONS
from derive.notation.names import parts
from derive.notation.style import Style
from derive.notation.tree import (
    INFINITY,
    ONE,
    SIZE,
    Formula,
    links,
    node,
    num,
    pairs,
    replace,
)

# How tightly a printed piece holds together. An OPERATOR (a sum) or an APPLIED function (ln x)
# would swallow a factor that followed it. A QUOTIENT has a slash, and a FRACTION has a bar.
EITHER, BOTH, RELATION, SUM, SIGNED, OPERATOR, QUOTIENT, APPLIED, PRODUCT = range(9)
FRACTION, POWER, ATOM = range(9, 12)

Printed = tuple[str, int]

# Marks of the places where a line may break: before a relation, a term, a factor or an item.
AT_RELATION, AT_TERM, AT_FACTOR, AT_ITEM = "\x01", "\x02", "\x03", "\x04"

_READ_AS_FUNCTIONS = frozenset(
    ["Gamma", "B", "Phi", "phi", "psi", "zeta", "I", "K", "E", "P", "f", "L", "ell"]
)
_SELF_CONTAINED = frozenset(
    [
        "abs",
        "sqrt",
        "binomial",
        "gamma",
        "beta",
        "normal_cdf",
        "normal_pdf",
        "bessel_i",
        "bessel_k",
        "zeta",
    ]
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


def _is_likelihood(formula: Formula) -> bool:
    return formula.op == "apply" and formula.value == "L"


def _without_log(formula: Formula) -> Formula:
    return formula.args[0] if formula.is_call("log") else formula


class Printer(ABC):
    """Prints the tree as it is given. One instance serves one thread."""

    signs: ClassVar[dict[str, str]]

    def __init__(self, style: Style) -> None:
        self.style = style
        self._position: str | None = None
        """What x_i is subscripted with inside a statistic."""
        self._rules: dict[str, Callable[[Formula], Printed]] = {}

    def __call__(self, formula: Formula) -> str:
        return unmarked(self.show(formula)[0])

    def show(self, formula: Formula) -> Printed:
        """With the marks of its breaks."""
        rule = self._rules.get(formula.op)
        if rule is None:
            rule = self._rules[formula.op] = getattr(self, f"_{formula.op}")
        return rule(formula)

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
    def _cases(self, formula: Formula) -> Printed: ...

    def group(self, text: str) -> str:
        """Square brackets go round round ones."""
        nested = "(" in text.replace("_{(", "") and "[" not in text
        return self.enclose("[", text, "]") if nested else self.enclose("(", text, ")")

    def slashed(self, top: Formula, bottom: Formula) -> Printed:
        text, level = self.show(top)
        if level < PRODUCT:
            text = self.group(text)
        return f"{text}/{self.at_least(POWER, bottom)}", QUOTIENT

    # Leaves

    def _num(self, formula: Formula) -> Printed:
        value = formula.value
        if value < 0:
            return self._neg(node("neg", num(-value)))
        if value.denominator == 1:
            return str(value), ATOM
        return self.fraction(num(value.numerator), num(value.denominator), False)

    def _decimal(self, formula: Formula) -> Printed:
        digits, _, exponent = formula.value.lower().partition("e")
        text, level = digits.lstrip("+-"), ATOM
        if exponent:
            scale = self.raised("10", str(int(exponent)).replace("-", self.signs["-"]))
            text, level = f"{text} {self.signs['times']} {scale}", APPLIED
        return (self.signs["-"] + text, SIGNED) if digits.startswith("-") else (text, level)

    def _const(self, formula: Formula) -> Printed:
        return self.signs["inf"] if formula.value == "inf" else self.name(formula.value), ATOM

    def _sym(self, formula: Formula, accent: str = "") -> Printed:
        text = self.name(formula.value, accent)
        return (self.raised(text, "2"), POWER) if formula.value.endswith("^2") else (text, ATOM)

    _named = _sym

    def _hat(self, formula: Formula) -> Printed:
        return self._sym(formula, "hat")

    def _size(self, _: Formula) -> Printed:
        return self.name(self.style.size), ATOM

    def _obs(self, formula: Formula) -> Printed:
        if self._position == "vector":
            return self.name(formula.value, "bold"), ATOM
        position = self.name(self.style.index) if self._position is None else self._position
        return self.name(formula.value, "", position), ATOM

    # Arithmetic

    def _add(self, formula: Formula) -> Printed:
        pieces: list[str] = []
        for term in formula.args:
            text, level = self.show(term)
            if level <= SUM:
                text = self.group(text)
            if pieces:
                signs = (self.signs["-"], self.signs["pm"]) if level == SIGNED else ()
                sign = next((sign for sign in signs if text.startswith(sign)), "")
                text = f" {AT_TERM}{sign or '+'} {text[len(sign) :].lstrip()}"
            pieces.append(text)
        return "".join(pieces), SUM

    def _neg(self, formula: Formula) -> Printed:
        return self.signs["-"] + self.at_least(OPERATOR, formula.args[0]), SIGNED

    def _pm(self, formula: Formula) -> Printed:
        sign, text = self.signs["pm"], self.at_least(OPERATOR, formula.args[0])
        return sign + " " * sign[-1].isalpha() + text, SIGNED

    def _mul(self, formula: Formula) -> Printed:
        factors = _flat(formula)
        first = factors[0]
        if first.op == "neg" or (first.op == "num" and first.value < 0):
            rest = first.args[0] if first.args else num(-first.value)
            return self._neg(node("neg", node("mul", rest, *factors[1:])))
        shown = [self._factor(factor) for factor in factors]
        pieces: list[str] = []
        for place, (text, level) in enumerate(shown):
            last = place == len(shown) - 1
            # ln x ln y cannot be misread.
            ends = last or (level == APPLIED and _is_applied(factors[place + 1], shown[place + 1]))
            if level < (PRODUCT if not ends else OPERATOR) or level == QUOTIENT:
                text, level = self.group(text), ATOM
            if pieces:
                before = pieces[-1]
                dotted = self._needs_dot(factors[place - 1], before, text, level)
                between = f" {self.signs['dot']} " if dotted else self.beside(before, text)
                pieces.append(AT_FACTOR + between)
            pieces.append(text)
        return "".join(pieces), min(level, PRODUCT)

    def _factor(self, factor: Formula) -> Printed:
        if factor.op == "div":
            return self.fraction(factor.args[0], factor.args[1], True)
        if factor.op == "num" and factor.value > 0 and factor.value.denominator > 1:
            return self.fraction(num(factor.value.numerator), num(factor.value.denominator), True)
        return self.show(factor)

    def _needs_dot(self, before: Formula, left: str, right: str, level: int) -> bool:
        if right[0] in "0123456789." or (left[-1] == "|" and "|" in right[:6]):
            return True
        if before.op in ("num", "decimal"):
            return level == FRACTION and left[-1].isdigit()  # not a mixed number
        return (
            before.op in ("sym", "named", "apply")
            and right.removeprefix("\\left")[0] in "(["
            and not left.endswith((")", "]"))
            and (
                parts(before.value)[0] in _READ_AS_FUNCTIONS
                or before.value in (self.style.density, self.style.likelihood)
            )
        )

    def _div(self, formula: Formula) -> Printed:
        return self.fraction(formula.args[0], formula.args[1], False)

    def _pow(self, formula: Formula) -> Printed:
        base, exponent = formula.args
        is_square = base.op in ("sym", "hat") and base.value.endswith("^2")
        if is_square and exponent.op == "num" and exponent.value.denominator == 1:
            root = Formula(base.op, (), base.value.removesuffix("^2"))
            return self.power(root, num(2 * exponent.value))
        return self.power(base, exponent)

    # Functions

    def _call(self, formula: Formula) -> Printed:
        function, args = formula.value, formula.args
        if function in ("sqrt", "binomial"):
            return self.special_call(formula)
        if function == "factorial":
            return self.at_least(ATOM, args[0]) + "!", POWER
        if function in ("abs", "floor", "ceil"):
            opening, closing = self.signs[function].split()
            return self.enclose(opening, self.show(args[0])[0], closing), ATOM
        if function == "log" and self.style.loglik == "ell" and _is_likelihood(args[0]):
            return self.name("ell") + self._arguments(args[0]), ATOM
        latex = f"\\{self.style.log}" if function == "log" else FUNCTIONS[function].latex
        name = self.function_name(latex)
        if function in ("bessel_i", "bessel_k"):
            name, args = self.lowered(name, self(args[0])), args[1:]
        elif function in ("polygamma", "zeta_derivative"):
            order, args = self(args[0]), args[1:]
            primed = order in ("0", "1", "2")
            name = (
                name + self.signs["prime"] * int(order)
                if primed
                else self.raised(name, f"({order})")
            )
        elif function in _TAKE_BARE_ARGUMENTS:
            return self._applied(name, args[0], function == "log")
        is_word = latex[-1] == "}" or function in ("exp", "min", "max")
        text = self.listed(args)
        text = self.group(text) if function == "exp" else self.enclose("(", text, ")")
        return name + text, POWER if is_word else ATOM

    def _applied(self, name: str, argument: Formula, is_log: bool) -> Printed:
        text, level = self.show(argument)
        whole = is_log and argument.op == "call" and argument.value in _SELF_CONTAINED
        if level >= POWER and (is_single(argument) or whole):
            return name + self.beside(name, text) + text, APPLIED
        return name + self.group(text), POWER

    def _apply(self, formula: Formula) -> Printed:
        letters = {"f": self.style.density, "L": self.style.likelihood}
        return self.name(letters.get(formula.value, formula.value)) + self._arguments(formula), ATOM

    def _arguments(self, formula: Formula) -> str:
        args = formula.args
        if not args:
            return ""
        if formula.value == "E":
            return self.enclose("[", self.listed(args), "]")
        if formula.value != "f":
            return self.enclose("(", self.listed(args), ")")
        responses = self.style.responses
        columns = responses + self.style.covariates
        text = self.listed(args[:responses])
        if args[responses:columns]:
            text += f" {self.signs['mid']} {self.listed(args[responses:columns])}"
        if args[columns:]:
            text += f"; {self.listed(args[columns:])}"
        return self.enclose("(", text, ")")

    def _derivative(self, formula: Formula) -> Printed:
        body, *variables = formula.args
        subject = _without_log(body)
        plain = not self.style.partial and _is_likelihood(subject)
        d = "d" if plain else self.signs["partial"]
        below = []
        for variable in dict.fromkeys(variables):
            times = variables.count(variable)
            text = (
                self.raised(self.at_least(ATOM, variable), str(times))
                if times > 1
                else self(variable)
            )
            below.append(d + " " * (len(d) > 1 and text[0] != "\\") + text)
        top = self.raised(d, str(len(variables))) if len(variables) > 1 else d
        bottom = self.signs["thin"].join(below)
        if subject.op == "apply":
            return self.differential(f"{top} {self.show(body)[0]}", bottom)
        return f"{self.differential(top, bottom)[0]} {self.at_least(APPLIED, body)}", OPERATOR

    def _given(self, formula: Formula) -> Printed:
        body, values = formula.args[0], dict(pairs(formula.args[1:]))
        subject = _without_log(body)
        if subject.op == "apply" and all(variable in subject.args for variable in values):
            return self.show(replace(body, values))
        where = ", ".join(f"{self(variable)} = {self(value)}" for variable, value in values.items())
        return self.evaluated(self.at_least(QUOTIENT, body), where), APPLIED

    # Statistics

    def _at_position(self, position: str | None, body: Formula, level: int) -> str:
        outer, self._position = self._position, position
        try:
            return self.at_least(level, body)
        finally:
            self._position = outer

    def _over_sample(self, op: str, body: Formula) -> Printed:
        outer = self.name(self.style.index)
        index = self.name(self.style.inner_index) if self._position == outer else outer
        operator, text = self.big_operator(op, index), self._at_position(index, body, OPERATOR)
        return f"{operator} {text}", OPERATOR

    def _ends(self, body: Formula, level: int) -> list[str]:
        return [self._at_position(self(end), body, level) for end in (ONE, SIZE)]

    def _sum(self, formula: Formula) -> Printed:
        if self.style.sums != "dots" or not formula.args[0].indexed:
            return self._over_sample("sum", formula.args[0])
        first, last = self._ends(formula.args[0], OPERATOR)
        return f"{first} + {self.signs['dots']} {AT_TERM}+ {last}", SUM

    def _prod(self, formula: Formula) -> Printed:
        if self.style.sums != "dots" or not formula.args[0].indexed:
            return self._over_sample("prod", formula.args[0])
        first, last = self._ends(formula.args[0], POWER)
        return f"{first} {self.signs['cdots']}{AT_FACTOR} {last}", OPERATOR

    def _mean(self, formula: Formula) -> Printed:
        body = formula.args[0]
        if body.op == "obs":
            return self.name(body.value, "bar"), ATOM
        return self._mul(node("mul", node("div", ONE, SIZE), node("sum", body)))

    def _smallest(self, formula: Formula) -> Printed:
        body = formula.args[0]
        if body.op == "obs":
            return self._order(node("order", body, ONE if formula.op == "smallest" else SIZE))
        return self._over_sample("min" if formula.op == "smallest" else "max", body)

    _largest = _smallest

    def _order(self, formula: Formula) -> Printed:
        body, rank = formula.args
        position = f"({self.small(rank)})"
        if body.op == "obs":
            return self.name(body.value, "", position), ATOM
        return self.lowered(
            self.enclose("(", self._at_position("", body, EITHER), ")"), position
        ), ATOM

    def small(self, formula: Formula) -> str:
        """As it is written in a subscript, an exponent or a sentence."""
        return self(formula)

    def _at(self, formula: Formula) -> Printed:
        outer, self._position = self._position, self.small(formula.args[1])
        try:
            return self.show(formula.args[0])
        finally:
            self._position = outer

    def _median(self, formula: Formula) -> Printed:
        items = f", {self.signs['dots']}, ".join(self._ends(formula.args[0], EITHER))
        name = self.function_name(f"\\mathrm{{{self.style.words.median}}}")
        return name + self.enclose("(", items, ")"), POWER

    def _regression(self, formula: Formula) -> Printed:
        weight, response = formula.args[:2]
        design = self.name("X", "bold")
        left = design + self.signs["transpose"] + f" {self.name('W', 'bold')}" * (weight != ONE)
        inverse = self.raised(f"({left} {design})", self.signs["-"] + "1")
        whole = f"{inverse} {left} {self._at_position('vector', response, APPLIED)}"
        return self.lowered(self.enclose("[", whole, "]"), str(formula.value + 1)), ATOM

    # Conditions

    def _rel(self, formula: Formula) -> Printed:
        return self.at_least(SUM, formula.args[0]) + self.after_first_side(formula), RELATION

    def after_first_side(self, relation: Formula) -> str:
        return "".join(
            f" {AT_RELATION}{self.signs[operator]} {self.at_least(SUM, side)}"
            for _, operator, side in links(relation)
        )

    def _and(self, formula: Formula) -> Printed:
        if not formula.args:
            return self.word(self.style.words.otherwise), ATOM
        words = self.style.words
        word, level = (words.both, BOTH) if formula.op == "and" else (words.either, EITHER)
        between = AT_RELATION + self.word(word, between=True)
        return between.join(self.at_least(RELATION, part) for part in formula.args), level

    _or = _and

    def _not(self, formula: Formula) -> Printed:
        word = self.word(self.style.words.negation + " ")
        return word + self.at_least(SUM, formula.args[0]), RELATION

    def _member(self, formula: Formula) -> Printed:
        element, members = (self.show(part)[0] for part in formula.args)
        return f"{element} {AT_RELATION}{self.signs['in']} {members}", RELATION

    def _set(self, formula: Formula) -> Printed:
        return self.enclose("{", self.listed(formula.args), "}"), ATOM

    def _run(self, formula: Formula) -> Printed:
        first, last = formula.args
        dots = self.signs["dots"]
        if first == node("neg", INFINITY) or first == node("mul", num(-1), INFINITY):
            if last == INFINITY:
                return self.signs["integers"], ATOM
            items = [dots, self(_shifted(last, -1)), self(last)]
        elif last == INFINITY:
            items = [*(self(_shifted(first, k)) for k in range(2 + (first.op == "num"))), dots]
        elif first.op == last.op == "num" and 0 <= last.value - first.value <= 3:
            items = [self(_shifted(first, k)) for k in range(int(last.value - first.value) + 1)]
        else:
            items = [self(first), self(_shifted(first, 1)), dots, self(last)]
        return self.enclose("{", ", ".join(items), "}"), ATOM

    def _reals(self, _: Formula) -> Printed:
        return self.signs["reals"], ATOM

    def _indicator(self, formula: Formula) -> Printed:
        return self.signs["indicator"] + self.enclose("{", self.show(formula.args[0])[0], "}"), ATOM


_TAKE_BARE_ARGUMENTS = frozenset(
    [
        "log",
        "sin",
        "cos",
        "tan",
        "sec",
        "csc",
        "cot",
        "sinh",
        "cosh",
        "tanh",
        "coth",
        "asin",
        "acos",
        "atan",
    ]
)


def _is_applied(factor: Formula, shown: Printed) -> bool:
    return factor.op == "call" and factor.value in _TAKE_BARE_ARGUMENTS and shown[1] < ATOM


def _flat(product: Formula) -> list[Formula]:
    return [part for arg in product.args for part in (_flat(arg) if arg.op == "mul" else (arg,))]


def _shifted(formula: Formula, by: int) -> Formula:
    if formula.op == "neg" and formula.args[0].op == "num":
        formula = num(-formula.args[0].value)
    if formula.op == "num":
        return num(formula.value + by)
    terms = formula.args if formula.op == "add" else (formula,)
    return node("add", *terms, num(by)) if by else formula
