"""Numbers, symbols, sums of terms, products, fractions and powers."""

from derive.notation.names import parts
from derive.notation.printing.printer import (
    APPLIED,
    AT_FACTOR,
    AT_TERM,
    ATOM,
    FRACTION,
    OPERATOR,
    POWER,
    PRODUCT,
    QUOTIENT,
    SIGNED,
    SUM,
    TAKE_BARE_ARGUMENTS,
    Printed,
    Printer,
    Rule,
)
from derive.notation.tree import Formula, node, num

_READ_AS_FUNCTIONS = frozenset(
    ["Gamma", "B", "Phi", "phi", "psi", "zeta", "I", "K", "E", "P", "F", "f", "g", "h", "L", "ell"]
)


def _num(printer: Printer, formula: Formula) -> Printed:
    value = formula.value
    if value < 0:
        return printer.show(node("neg", num(-value)))
    if value.denominator == 1:
        return str(value), ATOM
    return printer.fraction(num(value.numerator), num(value.denominator), False)


def _decimal(printer: Printer, formula: Formula) -> Printed:
    digits, _, exponent = formula.value.lower().partition("e")
    text, level = digits.lstrip("+-"), ATOM
    if exponent:
        scale = printer.raised("10", str(int(exponent)).replace("-", printer.signs["-"]))
        text, level = f"{text} {printer.signs['times']} {scale}", APPLIED
    return (printer.signs["-"] + text, SIGNED) if digits.startswith("-") else (text, level)


def _const(printer: Printer, formula: Formula) -> Printed:
    return printer.signs["inf"] if formula.value == "inf" else printer.name(formula.value), ATOM


def _sym(printer: Printer, formula: Formula, accent: str = "") -> Printed:
    text = printer.name(formula.value, accent)
    return (printer.raised(text, "2"), POWER) if formula.value.endswith("^2") else (text, ATOM)


def _hat(printer: Printer, formula: Formula) -> Printed:
    return _sym(printer, formula, "hat")


def _size(printer: Printer, _: Formula) -> Printed:
    return printer.name(printer.style.size), ATOM


def _obs(printer: Printer, formula: Formula) -> Printed:
    if printer.position == "vector":
        return printer.name(formula.value, "bold"), ATOM
    position = printer.name(printer.style.index) if printer.position is None else printer.position
    return printer.name(formula.value, "", position), ATOM


def _add(printer: Printer, formula: Formula) -> Printed:
    pieces: list[str] = []
    for term in formula.args:
        text, level = printer.show(term)
        if level <= SUM:
            text = printer.group(text)
        if pieces:
            signs = (printer.signs["-"], printer.signs["pm"]) if level == SIGNED else ()
            sign = next((sign for sign in signs if text.startswith(sign)), "")
            text = f" {AT_TERM}{sign or '+'} {text[len(sign) :].lstrip()}"
        pieces.append(text)
    return "".join(pieces), SUM


def _neg(printer: Printer, formula: Formula) -> Printed:
    return printer.signs["-"] + printer.at_least(OPERATOR, formula.args[0]), SIGNED


def _pm(printer: Printer, formula: Formula) -> Printed:
    sign, text = printer.signs["pm"], printer.at_least(OPERATOR, formula.args[0])
    return sign + " " * sign[-1].isalpha() + text, SIGNED


def _mul(printer: Printer, formula: Formula) -> Printed:
    factors = _flat(formula)
    first = factors[0]
    if first.op == "neg" or (first.op == "num" and first.value < 0):
        rest = first.args[0] if first.args else num(-first.value)
        return printer.show(node("neg", node("mul", rest, *factors[1:])))
    shown = [_factor(printer, factor) for factor in factors]
    pieces: list[str] = []
    for place, (text, level) in enumerate(shown):
        last = place == len(shown) - 1
        # ln x ln y cannot be misread.
        ends = last or (level == APPLIED and _is_applied(factors[place + 1], shown[place + 1]))
        if level < (PRODUCT if not ends else OPERATOR) or level == QUOTIENT:
            text, level = printer.group(text), ATOM
        if pieces:
            before = pieces[-1]
            dotted = _needs_dot(printer, factors[place - 1], before, text, level)
            between = f" {printer.signs['dot']} " if dotted else printer.beside(before, text)
            pieces.append(AT_FACTOR + between)
        pieces.append(text)
    return "".join(pieces), min(level, PRODUCT)


def _factor(printer: Printer, factor: Formula) -> Printed:
    if factor.op == "div":
        return printer.fraction(factor.args[0], factor.args[1], True)
    if factor.op == "num" and factor.value > 0 and factor.value.denominator > 1:
        return printer.fraction(num(factor.value.numerator), num(factor.value.denominator), True)
    return printer.show(factor)


def _needs_dot(printer: Printer, before: Formula, left: str, right: str, level: int) -> bool:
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
            or before.value in (printer.style.density, printer.style.likelihood)
        )
    )


def _div(printer: Printer, formula: Formula) -> Printed:
    return printer.fraction(formula.args[0], formula.args[1], False)


def _pow(printer: Printer, formula: Formula) -> Printed:
    base, exponent = formula.args
    is_square = base.op in ("sym", "hat") and base.value.endswith("^2")
    if is_square and exponent.op == "num" and exponent.value.denominator == 1:
        root = Formula(base.op, (), base.value.removesuffix("^2"))
        return printer.power(root, num(2 * exponent.value))
    return printer.power(base, exponent)


def _is_applied(factor: Formula, shown: Printed) -> bool:
    return factor.op == "call" and factor.value in TAKE_BARE_ARGUMENTS and shown[1] < ATOM


def _flat(product: Formula) -> list[Formula]:
    return [part for arg in product.args for part in (_flat(arg) if arg.op == "mul" else (arg,))]


RULES: dict[str, Rule] = {
    "num": _num,
    "decimal": _decimal,
    "const": _const,
    "sym": _sym,
    "hat": _hat,
    "size": _size,
    "obs": _obs,
    "add": _add,
    "neg": _neg,
    "pm": _pm,
    "mul": _mul,
    "div": _div,
    "pow": _pow,
    "named": _sym,
}
